"""The entries of a box's tables: from a snapshot, as people read them, and as edits."""

import hashlib
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

from vigil.control.sblocks.lanes import lane_of
from vigil.toolchain.box.layout import FLOW, GROUP, Field, Layout
from vigil.validator.errors import InputError

_HEADING, _ROW = struct.Struct("<16s16sqB"), struct.Struct("<qIB")
_COUNT, _EDIT = struct.Struct("<I"), struct.Struct("<HIB")
_FORMAT, _WITH_PORTS = b"vigil-state 1\n\0\0", (6, 17)
_STAMPED = ("emap", "tmap", "pool")


def _size(fields: Sequence[Field]) -> int:
    return sum(field.width for field in fields) // 8


def _number(field: Field, data: bytes) -> int:
    if field.kind == "bytes":
        return int.from_bytes(data[field.offset // 8 : (field.offset + field.width) // 8])
    word = int.from_bytes(data, "little") >> field.offset & (1 << field.width) - 1
    return word - (word >> field.width - 1 << field.width) if field.kind == "signed" else word


def _is_address(field: Field) -> bool:
    return field.unit == "ipv4" or (field.width == 128 and field.kind == "unsigned")


def _shown(field: Field, data: bytes) -> int | str:
    number = _number(field, data)
    if _is_address(field):
        return str(IPv6Address(number) if number >> 32 else IPv4Address(number))
    if field.unit == "mac" and 0 <= number < 1 << 48:
        return number.to_bytes(6).hex(":")
    return f"0x{number:0{field.width // 4}x}" if field.kind == "bytes" else number


@dataclass(frozen=True)
class Entry:
    table: int
    layout: Layout
    index: int
    key: bytes
    value: bytes
    stamp: int  # from the snapshot's time

    @property
    def ends(self) -> tuple[int, ...]:
        """A flow's two addresses, two ports, and any protocol."""
        return tuple(_number(field, self.key) for field in self.layout.ends)

    @property
    def addresses(self) -> set[int]:
        return {_number(field, self.key) for field in self.layout.key if _is_address(field)}

    @property
    def id(self) -> str:
        """A flow has one in every table and either direction, and it starts with its lane."""
        if self.layout.role != FLOW:
            named = self.layout.name.encode(), self.key or self.index
            letter = "g" if self.layout.role == GROUP else "s"
            return letter + hashlib.sha256(repr(named).encode()).hexdigest()[:11]
        src, dst, src_port, dst_port, *protocol = self.ends
        has_ports = not protocol or protocol[0] in _WITH_PORTS
        lane = lane_of(src, dst, src_port * has_ports, dst_port * has_ports)
        either_way = sorted([(src, src_port), (dst, dst_port)]), protocol
        return f"{lane:03x}{hashlib.sha256(repr(either_way).encode()).hexdigest()[:9]}"

    def data(self) -> dict[str, Any]:
        it = self.layout
        key = {field.name: _shown(field, self.key) for field in it.key} or {"index": self.index}
        value = {field.name: _shown(field, self.value) for field in it.value}
        stamp = self.stamp if it.kind in _STAMPED else None
        return {
            "id": self.id,
            "table": it.name,
            "role": it.role,
            "key": key,
            "value": value,
            "stamp": stamp,
        }

    def _edit(self, erases: bool, value: int, mask: int) -> bytes:
        parts = (word.to_bytes(len(self.value), "little") for word in (value, mask))
        return _EDIT.pack(self.table, self.index, erases) + self.key + b"".join(parts)

    def erasure(self) -> bytes:
        if self.layout.kind not in ("map", *_STAMPED):
            remedy = "`vigil sblocks change` can give it another value"
            raise InputError(f"an entry of {self.layout.name} cannot be deleted", remedy=remedy)
        return self._edit(True, 0, 0)

    def change(self, texts: Mapping[str, str]) -> bytes:
        """Of those fields that it has; or nothing."""
        value = mask = 0
        for field in (field for field in self.layout.value if field.name.lower() in texts):
            value |= _encoded(field, texts[field.name.lower()]) << field.offset
            mask |= (1 << field.width) - 1 << field.offset
        return self._edit(False, value, mask) if mask else b""


def _parsed(field: Field, text: str) -> int:
    if _is_address(field):
        return int(ip_address(text))
    if field.unit == "mac":
        return int(text.replace(":", ""), 16)
    return {"false": 0, "true": 1}[text] if text in ("false", "true") else int(text, 0)


def _encoded(field: Field, text: str) -> int:
    least = -(1 << field.width - 1) * (field.kind == "signed")
    most = 1 if field.kind == "bool" else least + (1 << field.width) - 1
    try:
        if not least <= (number := _parsed(field, text.strip().lower())) <= most:
            raise ValueError
    except ValueError:
        wanted = (
            "an address that fits" if _is_address(field) else f"a number from {least} to {most}"
        )
        raise InputError(f"{field.name}={text}: expected {wanted}") from None
    if field.kind == "bytes":
        return int.from_bytes(number.to_bytes(field.width // 8), "little")
    return number % (1 << field.width)


def entries_in(snapshot: bytes, layouts: Sequence[Layout]) -> Iterator[Entry]:
    """In the order of their tables, which edits must keep."""
    form, _, now, _ = _HEADING.unpack_from(snapshot)
    if form != _FORMAT:
        raise InputError("the function is of another release", remedy="use that release's vigil")
    at = _HEADING.size
    for table, layout in enumerate(layouts):
        (count,), at = _COUNT.unpack_from(snapshot, at), at + _COUNT.size
        key_size, value_size = _size(layout.key), _size(layout.value)
        for _ in range(count):
            stamp, index, _ = _ROW.unpack_from(snapshot, at)
            middle = at + _ROW.size + key_size
            key, value = snapshot[at + _ROW.size : middle], snapshot[middle : middle + value_size]
            yield Entry(table, layout, index, key, value, stamp - now)
            at = middle + value_size
