"""Tab, in real shells."""

import os
import pty
import re
import select
import subprocess
import sys

import pytest
from kit import VIGIL, vigil
from vigil.toolchain.cli_proving import EngineName
from vigil.toolchain.engines import Engine

PATH = f"{VIGIL.parent}:{os.environ['PATH']}"
STARTS = {
    "bash": ["bash", "--norc", "-i"],
    "zsh": ["zsh", "-f", "-i"],
}
TYPED = {
    "mut\tbrid\t": "mutate|bridge",
    "verify splitbox/mer\t": "verify|splitbox/merging",
    "verify my\tn\t": "verify|my nf/nf.c",
    "verify nop wro\t--lay\tf\t": "verify|nop|wrong.py|--layer|full",
    "run poli\t": "run|policer",
    "image nop --wrap sblocks/id\t": "image|nop|--wrap|sblocks/ids",
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my nf").mkdir()
    for name in ("my nf/nf.c", "wrong.py", "nat64.c", "nat.txt"):
        (tmp_path / name).touch()
    return tmp_path


def script(shell):
    return vigil(env={**os.environ, "_VIGIL_COMPLETE": f"source_{shell}"}).stdout


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes_commands_options_shipped_names_and_files(folder, shell):
    start = "autoload -Uz compinit; compinit -u -D\n" * (shell == "zsh")
    # The function stands in for the command when a line is entered, but not at a Tab.
    echo = "vigil() { local IFS='|'; echo \"<<$*>>\"; }"
    (folder / ".start").write_text(f"{start}{script(shell)}\n{echo}\n")
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", *STARTS[shell]],
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        cwd=folder,
        env={"PATH": PATH, "HOME": str(folder), "TERM": "dumb"},
    )
    try:
        os.write(keyboard, b". ./.start\n")
        for keys, words in {"ready": "ready", **TYPED}.items():
            os.write(keyboard, f"vigil {keys}\n".encode())
            shown = ""
            while not (found := re.search("<<(.*)>>", shown)):
                assert select.select([keyboard], [], [], 60)[0], shown
                shown += os.read(keyboard, 4096).decode(errors="replace")
            assert found[1] == words
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)


def test_fish_offers_shipped_names_and_files(folder):
    asks = "complete -C 'vigil verify nat'; complete -C 'vigil verify nop wro'"
    environment = {"PATH": PATH, "HOME": str(folder / "my nf")}
    run = vigil(
        "-N", "-c", f"{script('fish')}\n{asks}", command="fish", cwd=folder, env=environment
    )
    assert run.stdout.split() == ["nat", "nat64.c", "wrong.py"]


def test_shipped_names_and_files_come_together_with_no_prover_loaded(folder):
    asked = {
        "_VIGIL_COMPLETE": "complete_bash",
        "COMP_WORDS": "vigil verify nat",
        "COMP_CWORD": "2",
    }
    run = vigil(
        "-X", "importtime", VIGIL, command=sys.executable, cwd=folder, env=os.environ | asked
    )
    assert run.stdout.split() == ["nat", "nat64.c"]
    loaded = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"z3", "vigil.validator.terms", "jinja2"}


def test_every_engine_can_be_named():
    assert list(EngineName) == list(Engine)
