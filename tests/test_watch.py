"""`vigil verify --watch`, beside someone who edits."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree as Xml

from kit import VIGIL, write_nf
from marks import slow
from nf_kit import wait_until
from vigil.toolchain.inputs import inputs_of
from vigil.toolchain.paths import SHIPPED_NFS, SHIPPED_SPECS
from vigil.toolchain.request import Request

IDLE = "Watching for changes"


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link] * (link.readlink() == folder)
    return found


@contextmanager
def watching(folder, *args):
    """It gives what has been printed so far, and ends with Ctrl-C."""
    command, log = [VIGIL, "verify", "nf", "--watch", "--junit", "nf/it.xml", *args], folder / "log"
    with log.open("wb") as file:
        process = subprocess.Popen(command, cwd=folder, stdout=file, stderr=file)
    try:
        yield log.read_text
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    finally:
        process.kill()
    wait_until(lambda: not processes_in(folder))
    assert "Traceback" not in log.read_text()
    assert not list(folder.rglob(".vigil-*"))


def save(path, text):
    """As many editors do."""
    path.parent.mkdir(exist_ok=True)
    (draft := path.with_name(f".{path.name}.new")).write_text(text)
    draft.replace(path)


def verdict_in(junit):
    return Xml.parse(junit).find(".//property[@name='verdict']").get("value")


def test_each_change_to_an_input_is_verified_and_nothing_else_is(tmp_path):
    nf = write_nf(tmp_path / "nf", "return ANSWER;", '#include "../my $lib/outer.h"')
    lib = tmp_path / "my $lib"
    edits = [
        (None, "", "error"),
        (lib / "outer.h", '#include "inner.h"', "error"),
        (lib / "inner.h", "#define ANSWER VIG_DROP", "proved"),
        (nf / "spec.py", "from ..shared import *", "error"),
        (tmp_path / "shared.py", "if pkt.len < 5:\n    return DROP", "vacuous"),
        (tmp_path / "shared.py", "return DROP", "proved"),
    ]
    with watching(tmp_path, "--report", "nf/it.html") as printed:
        for runs, (path, text, verdict) in enumerate(edits, 1):
            if path:
                save(path, text)
            wait_until(lambda runs=runs: printed().count(IDLE) == runs)
            assert verdict_in(nf / "it.xml") == verdict, printed()
            assert f": {verdict}</title>" in (nf / "it.html").read_text()
        save(nf / "notes.txt", "no input")
        time.sleep(1)
        assert printed().count("changed: ") == len(edits) - 1
        assert "changed: my $lib/inner.h" in printed()


@slow
def test_a_run_that_is_stopped_leaves_no_earlier_pass_and_a_change_stops_one(tmp_path):
    nf, junit = write_nf(tmp_path / "nf"), tmp_path / "nf/it.xml"
    os.mkfifo(never_written := tmp_path / "spec.py")
    writers = []

    def is_being_read():
        with suppress(OSError):
            writers.append(os.open(never_written, os.O_WRONLY | os.O_NONBLOCK))
            return True

    with watching(tmp_path) as printed:
        for runs in (1, 2):
            wait_until(lambda runs=runs: printed().count(IDLE) == runs)
            assert verdict_in(junit) == "proved"
            (nf / "spec.py").symlink_to(never_written)
            wait_until(is_being_read)
            assert verdict_in(junit) == "undecided"
            if runs == 1:
                (nf / "spec.py").unlink()
    for writer in writers:
        os.close(writer)
    assert "has not finished" in junit.read_text()


def test_a_graph_depends_on_its_elements_and_a_protocol_on_its_nodes(tmp_path):
    (tmp_path / "it.click").write_text("FromDevice(0) -> Discard;\n")
    (graph,) = inputs_of(Request(str(tmp_path / "it.click")))
    assert {tmp_path / "it.click", SHIPPED_NFS / "sblocks/elements/passage.h"} <= {*graph.files}
    (tmp_path / "it.py").write_text('import more\na = node("bridge")\n')
    (protocol,) = inputs_of(Request(str(tmp_path / "it.py")))
    wanted = (
        tmp_path / "more.py",
        SHIPPED_NFS / "bridge/bridge.c",
        SHIPPED_SPECS / "bridge/learn.py",
    )
    assert {*wanted} <= {*protocol.files}
