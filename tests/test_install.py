"""Vigil works when installed far from its checkout."""

import shutil
import subprocess
import sys

import pytest
from kit import ROOT, vigil


def call(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_proves_refutes_and_builds(tmp_path, source):
    copy, venv = tmp_path / "copy", tmp_path / "venv"
    junk = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    shutil.copytree(ROOT, copy, ignore=junk)
    if source == "wheel":
        call(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, copy)
        (package,) = tmp_path.glob("*.whl")
    else:
        git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in (["init"], ["add", "."], ["commit", "-m", "copy"]):
            call(*git, *step)
        package = f"git+file://{copy}"
    call(sys.executable, "-m", "venv", venv)
    call(venv / "bin/pip", "install", "--no-compile", package)
    shutil.rmtree(copy)

    def installed(*args):
        return vigil(*args, command=venv / "bin/vigil", cwd=tmp_path)

    assert installed("new", "demo").returncode == 0
    assert installed("verify", "demo").returncode == 0
    assert installed("verify", "bridge").returncode == 0
    assert installed("build", "demo").returncode == 0
    (tmp_path / "wrong.py").write_text("return DROP")
    assert "Confirmed by a native run" in installed("verify", "demo", "wrong.py").stdout
