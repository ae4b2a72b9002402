import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from runtime_kit import PROBE, build_nf, execute, write_pcap


@pytest.fixture(scope="session")
def nop():
    return build_nf("nop")


@pytest.fixture(scope="session")
def bridge():
    return build_nf("bridge")


@pytest.fixture(scope="session")
def probe():
    return build_nf(PROBE)


@pytest.fixture
def replay(tmp_path):
    """Replays {port: a capture, or frames for write_pcap} into a new folder."""
    numbers = itertools.count()

    def run(program, inputs, *arguments, out=None, **options):
        out = out or tmp_path / f"out{next(numbers)}"
        command = [program, "--out", out]
        for port, given in inputs.items():
            if isinstance(given, list):
                given = write_pcap(tmp_path / f"in{next(numbers)}.pcap", given, nano=True)
            command += ["--in", f"{port}={given}"]
        return execute(*command, *arguments, out=out, **options)

    return run


@pytest.fixture
def unprivileged(nop):
    """A folder with a copy of nop, and the options that run a command there as a plain user."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        shutil.copy(nop, folder / "nop")
        (folder / "nop").chmod(0o755)
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        yield folder, {"cwd": folder, "env": {}, **user}
