"""Frozen dataclasses as versioned JSON, in a state folder and in its controller's log."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Generic, TypeVar, cast, get_args, get_origin, get_type_hints

from vigil.control import files
from vigil.validator.errors import InputError

Value = TypeVar("Value")
_DAMAGE = ValueError, TypeError, KeyError, AttributeError, RecursionError


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    """What makes a value of this type from its JSON."""
    if isinstance(kind, type) and is_dataclass(kind):
        parts = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
        return lambda data: kind(**{name: parts[name](value) for name, value in data.items()})
    if get_origin(kind) is UnionType:
        (present,) = (_reader(it) for it in get_args(kind) if it is not NoneType)
        return lambda data: None if data is None else present(data)
    if get_origin(kind) is tuple:
        items = [_reader(it) for it in get_args(kind) if it is not ...]
        if ... in get_args(kind):
            return lambda data: tuple(map(items[0], data))
        return lambda data: tuple(read(it) for read, it in zip(items, data, strict=True))
    if get_origin(kind) is dict:
        read = _reader(get_args(kind)[1])
        return lambda data: {name: read(value) for name, value in data.items()}
    return bytes.fromhex if kind is bytes else lambda data: data


def decode(kind: type[Value], data: object) -> Value:
    return cast(Value, _reader(cast(Any, kind))(data))


def _encode(heading: dict[str, object], value: Any, indent: int | None = None) -> bytes:
    return json.dumps(heading | asdict(value), indent=indent, default=bytes.hex).encode()


def load(path: Path, version: int, kind: type[Value], remedy: str = "") -> Value | None:
    """None if there is no such file. The remedy is for a damaged one."""
    try:
        data = json.loads(path.read_bytes())
        if (found := data.pop("version")) != version:
            raise InputError(f"{path} has version {found!r}, and this Vigil reads {version}")
        return decode(kind, data)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except _DAMAGE:
        raise InputError(f"{path} is damaged", remedy=remedy) from None


def require(path: Path, version: int, kind: type[Value], noun: str, makers: str) -> Value:
    """A state folder's first file, which the commands `makers` write."""
    if (found := load(path, version, kind)) is None:
        remedy = f"name the folder of {makers} with --state"
        raise InputError(f"{path.parent} holds no {noun}", remedy=remedy)
    return found


def save(path: Path, version: int, value: object) -> None:
    files.make_folder(path.parent)
    files.replace(path, _encode({"version": version}, value, indent=2))


@dataclass(frozen=True)
class Events(Generic[Value]):
    """The kinds of event in one controller's log, by name. Each is a JSON object."""

    version: int
    kinds: Mapping[str, type[Value]]

    def name_of(self, event: Value) -> str:
        return next(name for name, kind in self.kinds.items() if kind is type(event))

    def build(self, event: Value) -> bytes:
        return _encode({"version": self.version, "event": self.name_of(event)}, event)

    def parse(self, data: bytes) -> Value | None:
        """None for an event of another version, or of a kind that is not known."""
        try:
            fields = json.loads(data)
            if fields.pop("version") != self.version:
                return None
            return decode(self.kinds[fields.pop("event")], fields)
        except _DAMAGE:
            return None
