"""What the tests of images share. Most commands run in this process, which starts sooner."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from chain_kit import invoke
from leftovers import children_of
from vigil.toolchain.cli import app
from vigil.validator.errors import InputError


def command(*words, status=0):
    handler = signal.getsignal(signal.SIGINT)
    done = invoke(app, *words)
    assert done.exit_code == status, done.output
    assert signal.getsignal(signal.SIGINT) is handler
    return done


def refused(phrase, *words) -> InputError:
    with pytest.raises(InputError) as caught:
        command(*words)
    assert phrase in f"{caught.value.message}; {caught.value.remedy}"
    return caught.value


def machines(parent=None) -> list[int]:
    """The QEMUs that a process has started."""
    found = []
    for pid in children_of(parent or os.getpid()):
        with suppress(OSError):
            found += [pid] * ("qemu" in Path(f"/proc/{pid}/comm").read_text())
    return found


def padded(frame: bytes) -> bytes:
    return frame.ljust(60, b"\0")
