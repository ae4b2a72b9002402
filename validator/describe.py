"""Concrete frames and numbers, as people read them."""

from ipaddress import IPv4Address, IPv6Address

from vigil.validator.buffers import Buffer
from vigil.validator.interface import BROADCAST, DROP
from vigil.validator.models import Model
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
