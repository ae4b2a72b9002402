"""Runs work in a fork of a process that has loaded Vigil and done nothing else.

To start Python and load Vigil takes longer than most commands' own work. A fork of pytest would
bring along all the terms that earlier tests have made.
"""

import os
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from subprocess import CompletedProcess

from kit import report_of

_SECONDS = 700  # so that a hang fails a test
_CONTEXT = get_context("forkserver")
_CONTEXT.set_forkserver_preload(["vigil.control.cli", "vigil.toolchain.mutate.command"])


def _main(words, cwd, environment, outputs, alone):
    from vigil.control.cli import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    for number, path in enumerate(outputs, 1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), number)
    if alone:
        os.sched_getaffinity = lambda _: {0}  # Vigil counts them, and may still run on any
    sys.argv = words
    main()


def vigil(*args, cwd=".", alone=False):
    """As kit's, for tests that are not about how the command starts.

    With `alone` it sees one core. A proof does least work so, and other tests use the rest.
    """
    words = ["vigil", *map(str, args)]
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        given = words, cwd, dict(os.environ), outputs, alone
        process = _CONTEXT.Process(target=_main, args=given)
        process.start()
        try:
            process.join(_SECONDS)
            assert process.exitcode is not None, f"{words} did not end"
        finally:
            process.kill()
        stdout, stderr = (path.read_text(errors="replace") for path in outputs)
    assert "Traceback" not in stdout + stderr, stderr
    assert "fault in Vigil" not in stdout + stderr, stdout + stderr
    return CompletedProcess(words, process.exitcode, stdout, stderr)


def verify(*args, **options):
    return report_of(vigil("verify", "--json", *args, **options))
