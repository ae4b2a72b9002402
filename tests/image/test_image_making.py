"""`vigil image`: its bytes, its manifest, and what it refuses."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from functools import partial

import pytest
from image_kit import command, refused
from kit import ROOT, write_nf
from marks import slow
from vigil.toolchain.image import making, tools

KEY = "5ec2e7" + "a1" * 29


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def manifest_of(image):
    return json.loads(image.with_suffix(".manifest.json").read_text())


def test_the_same_inputs_give_the_same_bytes_from_anywhere(tmp_path, monkeypatch):
    def made(place):
        nf = write_nf(tmp_path / place / "mine", before='#include "own header.h"')
        (nf / "own header.h").write_text("// nothing")
        monkeypatch.chdir(nf.parent)
        assert "NOT PROVED" in command("image", "mine", "--unproved").stdout
        return nf.parent / "mine.iso"

    for place in ("one", "another"):
        (tmp_path / place).mkdir()
    first = made("one")
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    mask = os.umask(0o077)
    try:
        second = made("another")
    finally:
        os.umask(mask)
    assert sha256(first) == sha256(second)
    manifest = manifest_of(second)
    assert manifest["image"] == {"sha256": sha256(first), "bytes": first.stat().st_size}
    assert manifest["verdict"] == "unproved"
    assert manifest["stack"]["proof"] is manifest["nfs"][0]["proof"] is None
    sources = manifest["nfs"][0]["sources"]
    assert sources["own header.h"] == sha256(tmp_path / "one/mine/own header.h")
    assert sources["libvig/include/vigil/nf.h"] == sha256(ROOT / "libvig/include/vigil/nf.h")
    assert manifest["stack"]["sources"]["runtime/loop.c"] == sha256(ROOT / "runtime/loop.c")
    assert str(tmp_path) not in json.dumps(manifest) and str(ROOT) not in json.dumps(manifest)
    tools.run("xorriso", "-osirrox", "on", "-indev", first, "-extract", "/", tmp_path / "tree")
    (kernel,) = tmp_path.glob("tree/*/kernel")
    assert manifest["kernel"]["sha256"] == sha256(kernel)
    assert b"multiboot2 '/nfos-" in (tmp_path / "tree/EFI/BOOT/BOOTX64.EFI").read_bytes()


@slow
@pytest.mark.parametrize("nic", ["e1000", "ixgbe"])
def test_a_copy_of_vigil_with_an_empty_cache_gives_the_same_bytes(tmp_path, nic):
    words = "image", "nat", "--nic", nic, "--unproved", "-o"
    command(*words, tmp_path / "here.iso")
    junk = shutil.ignore_patterns(".*", "__pycache__", "build", "tests")
    shutil.copytree(ROOT, tmp_path / "a copy/vigil", ignore=junk)
    code = "from vigil.toolchain import cli, paths; assert 'a copy' in str(paths.ROOT); cli.main()"
    own = {"VIGIL_CACHE": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path / "a copy")}
    run = sys.executable, "-c", code, *words, "there.iso"
    subprocess.run(run, cwd=tmp_path, env=os.environ | own, check=True)
    assert sha256(tmp_path / "here.iso") == sha256(tmp_path / "there.iso")
    here, there = manifest_of(tmp_path / "here.iso"), manifest_of(tmp_path / "there.iso")
    assert here | {"nfs": None} == there | {"nfs": None}


def test_an_nf_that_is_refuted_gets_no_image(tmp_path):
    nf, image = write_nf(tmp_path / "wrong", spec="return DROP"), tmp_path / "wrong.iso"
    image.write_text("earlier")
    done = command("image", nf, "-o", image, status=1)
    assert "refuted" in done.stdout and "wrong is not proved" in done.stderr
    assert "--unproved" in command("boot", nf, status=1).stderr
    assert image.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["wrong", "wrong.iso"]


def test_a_proved_image_says_what_is_proved_and_has_the_same_bytes(tmp_path):
    nf = write_nf(tmp_path / "nf", spec="from ..far import *\nreturn far(), pkt")
    (tmp_path / "far.py").write_text("def far():\n    return 1 if port == 0 else 0")
    assert "proved down to" in command("image", nf, "-o", tmp_path / "a.iso").stdout
    command("image", nf, "--unproved", "-o", tmp_path / "b.iso")
    manifest = manifest_of(tmp_path / "a.iso")
    assert manifest["image"]["sha256"] == sha256(tmp_path / "b.iso")
    (own,), stack = manifest["nfs"], manifest["stack"]
    assert manifest["verdict"] == own["proof"]["verdict"] == stack["proof"]["verdict"] == "proved"
    assert own["specs"] == {name: sha256(nf / name) for name in ("spec.py", "../far.py")}
    assert [found["subject"] for found in own["proof"]["findings"]] == ["safety", "spec.py"]
    assert stack["proof"]["bitcode_sha256"] == stack["bitcode_sha256"]
    assert {"nic", "machine", "compiler"} <= manifest["assumptions"].keys()
    assert str(tmp_path) not in json.dumps(manifest) and str(ROOT) not in json.dumps(manifest)


def test_a_proved_nf_gets_no_image_if_the_stack_under_it_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(making, "verify_stack", partial(making.verify_stack, seconds=0))
    done = command("image", "nop", "--no-cache", "-o", tmp_path / "nop.iso", status=3)
    assert "undecided" in done.stdout and "under the NF is not proved" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_link_key_stays_private(tmp_path):
    key, image = tmp_path / "key", tmp_path / "node.iso"
    key.write_bytes(f"# mine\r\n{KEY.upper()}\r\n".encode("utf-8-sig"))
    image.write_text("an earlier one, which all may read")
    words = "image", "auditbox/shim", "--wrap", "nat", "--unproved", "-o", image, "--link-key"
    key.chmod(0o640)
    refused("other users have access", *words, key)
    assert KEY not in refused("never the key itself", *words, KEY).message
    key.chmod(0o600)
    done = command(*words, key)
    assert image.stat().st_mode & 0o777 == 0o600 and KEY.encode() in image.read_bytes()
    public = [image.with_suffix(".manifest.json").read_bytes(), done.output.encode()]
    assert manifest_of(image)["holds_link_key"]
    assert not any(KEY[:12].encode() in data.lower() for data in public)
    key.write_text(KEY[1:])
    assert KEY[1:9] not in refused("is not a key file", *words, key).message


@pytest.mark.parametrize(
    ("phrase", "options"),
    [
        ("out of range", ["--set", "PORTS=1"]),
        ("has no setting 'NOPE'", ["--set", "NOPE=1"]),
        ("/rows.txt:2: ", ["--table", "statics={}/rows.txt"]),
        ("cannot read", ["--table", "statics={}/absent"]),
        ("conflicts", ["--ports", "3", "--set", "PORTS=4"]),
        ("from 1 to 8 ports", ["--ports", "9"]),
        ("only port 0", ["--wrap", "nop", "--ports", "2"]),
        ("needs --link-key", ["--link-rate", "2"]),
        ("control character", ["--set", "CAPACITY=1\x1b"]),
        ("in a file", ["--set", "statics=" + "02:00:00:00:00:01 1;" * 250]),
        ("cannot write", ["-o", "{}/absent/x.iso"]),
        ("is a folder", ["-o", "{}"]),
        ("not a regular file", ["-o", "{}/pipe"]),
        ("would overwrite", ["--table", "statics={}/good.txt", "-o", "{}/good.txt"]),
    ],
)
def test_bad_input_is_refused_before_any_proof(tmp_path, monkeypatch, phrase, options):
    (tmp_path / "good.txt").write_text("02:00:00:00:00:01 1\n")
    (tmp_path / "rows.txt").write_text("02:00:00:00:00:01 1\nnonsense 1\n")
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("vigil.toolchain.proofs.prove")
    refused(phrase, "image", "bridge", *(word.format(tmp_path) for word in options))
    assert len(list(tmp_path.iterdir())) == 3


def test_a_missing_tool_is_named(tmp_path, monkeypatch):
    which = shutil.which
    absent = ("xorriso", tools.QEMU)
    monkeypatch.setattr(shutil, "which", lambda it, **_: None if it in absent else which(it))
    refused("apt-get install xorriso", "image", "nop", "-o", tmp_path / "nop.iso")
    refused("apt-get install qemu-system-x86", "boot", "nop")
    checks = json.loads(command("doctor", "--json", status=2).stdout)
    missing = {check["name"] for check in checks if not check["found"]}
    assert missing - {"KLEE"} == {"xorriso", "QEMU"}  # which is optional
