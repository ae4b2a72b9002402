"""`vigil new`: a folder with a small NF and its spec."""

import shlex
import shutil
import sys
from pathlib import Path

from vigil.toolchain.paths import TEMPLATE
from vigil.validator.errors import InputError

FILES = ("nf.c", "spec.py", "Makefile")


def _command() -> str:
    """This very vigil, as make should call it."""
    own = Path(sys.argv[0]).absolute()
    found = shutil.which("vigil")
    if own.name != "vigil" or (found and Path(found).resolve() == own.resolve()):
        return "vigil"
    return shlex.quote(str(own)).replace("$", "$$").replace("#", "\\#")


def create(folder: Path) -> None:
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file", remedy="name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder} is not empty", remedy="name a new folder")
        for name in FILES:
            (folder / name).write_text((TEMPLATE / name).read_text().replace("@VIGIL@", _command()))
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from error
