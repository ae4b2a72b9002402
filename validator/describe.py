"""Concrete frames and numbers, as people read them."""

from ipaddress import IPv4Address, IPv6Address

from vigil.validator.buffers import Buffer
from vigil.validator.interface import BROADCAST, DROP, TableType
from vigil.validator.models import Model
from vigil.validator.shapes import Numbers
from vigil.validator.structures import CELL, INDEXED_EMAP, LPM
from vigil.validator.tables import Entry
from vigil.validator.terms import Term

_DURATIONS = (("h", 3600 * 10**9), ("m", 60 * 10**9), ("s", 10**9), ("ms", 10**6), ("us", 1000))


def show_number(value: int, unit: str) -> str:
    match unit:
        case "mac":
            return value.to_bytes(8)[0 if value >> 48 else 2 :].hex(":")
        case "ipv4":
            return str(IPv4Address(value))
        case "ipv6":
            return str(IPv6Address(value))
        case "hex":
            return f"{value:#06x}"
        case "time":
            whole = (f"{value // size}{name}" for name, size in _DURATIONS if value % size == 0)
            return next(whole, f"{value}ns") if value else "0"
        case "bool":
            return "true" if value else "false"
        case "bitrate":
            return f"{value}bit"
    return str(value)


def show_verdict(verdict: int) -> str:
    return {DROP: "drop", BROADCAST: "broadcast"}.get(verdict, f"forward to port {verdict}")


def show_bytes(data: bytes, most: int = 32) -> str:
    return data[:most].hex(" ") + (f" ... ({len(data)} bytes)" if len(data) > most else "")


def bytes_of(model: Model, buffer: Buffer, length: Term) -> bytes:
    return bytes(model(buffer.read(at)) for at in range(model(length)))


def show_entry(model: Model, kind: TableType, key: Numbers, entry: Entry) -> str:
    structure, name = kind.structure, f"{kind.label}[{kind.key.show([*map(model, key)])}]"
    if not model(entry.present):
        return f"{name} is absent"
    text = f"{kind.label}.value" if structure is CELL else name
    text += f" = {kind.value.show([*map(model, entry.value)])}" if entry.value else " is taken"
    if structure.stamped:
        text += f", stamped {show_number(model(entry.stamp), 'time')}"
    if entry.data:
        return f"{text}, with the frame {show_bytes(bytes_of(model, entry.data, entry.extra))}"
    extra = {INDEXED_EMAP: ", at index {}", LPM: ", by a /{} route"}.get(structure, "")
    return text + extra.format(model(entry.extra))
