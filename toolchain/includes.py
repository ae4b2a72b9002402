"""The headers that a C file includes, but for the system's, as clang finds them."""

import os
import re
import subprocess
from pathlib import Path

from vigil.toolchain.clang import C_FLAGS, find_clang
from vigil.validator.errors import InputError

_SECONDS = 20
_MAKE_WORD = re.compile(rb"(?:\\[ #]|[^ \n])+")


def with_headers(source: Path, may_be_broken: bool = False) -> list[Path]:
    """The file comes first. A broken one's missing headers are named as they are written."""
    options = "-MM", *["-MG"] * may_be_broken, "-MT", "nf", "-w", "-xc"
    command = [find_clang(), *C_FLAGS, *options, str(source)]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"clang took too long to list the headers of {source}") from None
    if done.returncode and not may_be_broken:
        raise InputError(f"cannot list the headers of {source}: {os.fsdecode(done.stderr).strip()}")
    words = _MAKE_WORD.findall(done.stdout.replace(b"\\\n", b" "))[1:]
    return [Path(os.fsdecode(re.sub(rb"\\([ #])|\$(\$)", rb"\1\2", word))) for word in words]
