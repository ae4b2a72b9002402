"""Real images boot under UEFI with a TPM, and meet the controller's gate."""

import json
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import forked
import pytest
from blocks_kit import FAR, HOST, tcp
from marks import slow
from nf_kit import wait_until
from vigil.control import box, gate, link
from vigil.control.box import Ask, Reply
from vigil.control.gate import Gate, Refused
from vigil.control.quotes import Expected, fault_of
from vigil.control.sblocks.policies import packed
from vigil.toolchain.image import machine, qemu, swtpm

SECRET, LINK = bytes(range(32)), 2
RULE = "allow in tcp any any any 8443"
POLICY = packed([[RULE]])


class Booted:
    def __init__(self, running):
        self.machine, self.gate, self.events, self.heard, self.left = running, None, [], [], []
        running.on_frame = self._take

    def _take(self, nic, frame):
        if nic != LINK:
            self.left.append(frame)
        elif self.gate:
            self.heard.append(frame)
            self.events += self.gate.receive(frame)

    def until(self, *kinds):
        deadline = time.monotonic() + 120
        while not (found := [it for it in self.events if isinstance(it, kinds)]):
            assert time.monotonic() < deadline
            self.machine.send(LINK, self.gate.frame())
            due = time.monotonic() + link.TICK
            while time.monotonic() < due:
                self.machine.turn(link.TICK)
        self.events.clear()
        return found[0]

    def meet(self, expected, secret=SECRET, **more):
        """The reason for which a new controller refuses it, if any."""
        self.gate = Gate(secret, expected, **more)
        return getattr(self.until(Refused, link.Connected), "reason", None)

    def ask(self, ask, data=b""):
        self.gate.request(ask, data)
        return self.until(Reply)

    def lets_in(self, port):
        self.left.clear()
        before = self.machine.totals()[0]
        self.machine.send(1, tcp(FAR, HOST, port, flags="S").ljust(60, b"\0"))
        wait_until(lambda: self.machine.totals()[0] != before)
        self.machine.turn(0.05)
        return bool(self.left)


@contextmanager
def booted(image, tpm):
    hardware = qemu.Hardware(uefi=True, memory=512, tpm=tpm)
    with image.open("rb") as file, machine.powered(file, 3, hardware) as running:
        it = Booted(running)
        machine.boot(running)
        yield it


@dataclass
class FirstBoot:
    folder: Path
    expected: Expected

    @property
    def image(self):
        return self.folder / "firewall.iso"

    def changed(self, old, new):
        data = self.image.read_bytes()
        assert old in data and len(old) == len(new)
        (path := self.folder / "changed.iso").write_bytes(data.replace(old, new))
        return path


def make_image(folder, *options):
    (key := folder / "key").write_text(SECRET.hex())
    key.chmod(0o600)
    done = forked.vigil(
        "image", "sblocks/firewall", "--attest", key, "-o", folder / "firewall.iso", *options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    manifest = json.loads((folder / "firewall.manifest.json").read_text())
    assert (
        not manifest["holds_link_key"] and "runtime/box/tpm/attest.c" in manifest["trusted_sources"]
    )
    assert SECRET.hex().encode() not in (folder / "firewall.iso").read_bytes()
    return manifest


def first_boot(folder):
    manifest = make_image(folder, "--unproved")
    expected = Expected(swtpm.identity(folder / "tpm"), manifest["pcrs"], manifest["command_line"])
    return FirstBoot(folder, expected)


def checks_with_tpm2_tools(folder, quote, expected, binding):
    size = 2 + int.from_bytes(quote[:2])
    parts = {"public": expected.tpm, "message": quote[2:size], "signature": quote[size:]}
    for name, data in parts.items():
        (folder / name).write_bytes(data)
    words = [f"--{name}={folder / name}" for name in parts]
    command = [
        "tpm2_checkquote",
        *words,
        "--hash-algorithm=sha256",
        f"--qualification={binding.hex()}",
    ]
    return subprocess.run(command, capture_output=True).returncode == 0


def assert_quotes_count_once(first, it, monkeypatch):
    expected, hello, nonce = first.expected, link.hello_of(it.heard[-1]), bytes(32)
    quote = it.ask(Ask.QUOTE, nonce).data
    assert fault_of(quote, expected, hello, nonce) is None
    assert checks_with_tpm2_tools(first.folder, quote, expected, expected.binding(hello, nonce))
    assert not checks_with_tpm2_tools(first.folder, quote, expected, bytes(32))
    assert "another key" in fault_of(quote, expected, hello[::-1], nonce)
    assert "command line" in fault_of(
        quote, replace(expected, command_line="--seed=1"), hello, nonce
    )
    for at in range(len(quote)):
        assert fault_of(quote[:at], expected, hello, nonce)
        assert fault_of(
            quote[:at] + bytes([quote[at] ^ 1]) + quote[at + 1 :], expected, hello, nonce
        )

    fresh = Gate(SECRET, expected)
    assert not [event for frame in it.heard for event in (fresh.frame(), *fresh.receive(frame))[1:]]
    take = box.Requests.take
    with monkeypatch.context() as patch:  # the machine answers with the quote that it has
        patch.setattr(
            box.Requests, "take", lambda *args: (got := take(*args)) and replace(got, data=quote)
        )
        assert "not fresh" in it.meet(expected)
    with pytest.raises(RuntimeError):
        it.gate.send(link.OUTER, b"a key")


def test_only_the_right_image_on_the_right_tpm_gets_or_opens_the_policy(tmp_path, monkeypatch):
    """It is one test, since each boot takes seconds."""
    first = first_boot(tmp_path)
    expected, own, other = first.expected, tmp_path / "tpm", tmp_path / "other"
    with booted(first.image, own) as it:
        assert it.meet(expected) is None and not it.lets_in(8443)
        assert it.ask(Ask.START, POLICY).refusal is None
        assert it.lets_in(8443) and not it.lets_in(8444)
        sealed = it.ask(Ask.SEAL, POLICY).data
        assert sealed.startswith(b"vigil-sealed 1\n") and b"8443" not in sealed
        assert_quotes_count_once(first, it, monkeypatch)

    with booted(first.changed(b"vigil: the clock runs", b"vigil: THE clock runs"), own) as it:
        assert it.meet(expected) == "it has not booted the image of its manifest"
        assert it.meet(expected, trusted=link.hello_of(it.heard[-1])) is None
        assert "sealed in another image or on another TPM" in it.ask(Ask.START, sealed).refusal

    identity = swtpm.identity(other)
    with booted(first.image, other) as it:
        assert it.meet(expected) == "its quote is not signed by its TPM"
        assert it.meet(replace(expected, tpm=identity)) is None
        assert "sealed in another image or on another TPM" in it.ask(Ask.START, sealed).refusal
        assert not it.lets_in(8443)
        assert "wrong row" in it.ask(Ask.START, packed([[RULE, "allow sideways"]])).refusal
        assert "boot again" in it.ask(Ask.START, POLICY).refusal and not it.lets_in(8443)

    with booted(first.image, own) as it:
        assert it.meet(expected) is None
        assert "damaged" in it.ask(Ask.START, sealed[:-1] + bytes([sealed[-1] ^ 1])).refusal
        assert (
            "another format" in it.ask(Ask.START, sealed.replace(b"sealed 1", b"sealed 2")).refusal
        )
        assert it.ask(Ask.START, sealed).refusal is None and it.lets_in(8443)
        assert it.ask(Ask.POLICY).data == POLICY


@slow
def test_a_changed_command_line_is_refused(tmp_path):
    manifest = make_image(tmp_path, "--unproved", "--link-rate=2")
    expected = Expected(
        swtpm.identity(tmp_path / "tpm"),
        manifest["pcrs"],
        "--link-rate=3" + manifest["command_line"][13:],
    )
    image = FirstBoot(tmp_path, expected).changed(b"--link-rate=2", b"--link-rate=3")
    with booted(image, tmp_path / "tpm") as it:
        assert it.meet(expected) == "it has not booted the image of its manifest"


@slow
def test_an_image_that_attests_is_proved_and_names_what_it_assumes(tmp_path):
    manifest = make_image(tmp_path)
    assert manifest["verdict"] == "proved" and "box" in manifest["assumptions"]


def test_frames_with_any_public_key_are_ignored():
    it = Gate(SECRET, Expected(b"", {}, ""))
    for fill in (0, 1, 9, 255):
        assert it.receive(bytes([fill]) * link.FRAME_SIZE) == it.receive(bytes([fill])) == []
    with pytest.raises(ValueError):
        gate.link_key(SECRET, bytes(32))
