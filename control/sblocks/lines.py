"""The lines of a file of rules, however it was saved."""

from pathlib import Path

from vigil.validator.errors import InputError, Location
from vigil.validator.spec.source import read_text

_MOST_BYTES = 64 << 20


def lines_of(path: Path) -> list[tuple[Location, str]]:
    """Each without the blanks before and after it."""
    if "\0" in (text := read_text(path, _MOST_BYTES, "a file of rules")):
        raise InputError(f"{path} is not text", remedy="save it as UTF-8")
    lines = enumerate(text.split("\n"), 1)
    return [(Location(str(path), number), line.lstrip("\ufeff").strip()) for number, line in lines]
