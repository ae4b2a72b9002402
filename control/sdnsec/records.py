"""Reads a switch's records as events and answers, as docs/sdnsec/format.md gives them."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from vigil.control.sdnsec.routes import Flow

_SEEN, _ASK, _COUNTS, _STATUS = 1, 2, 16, 17
_HEAD_SIZE = 2  # which no quote and no answer has
_FLOW = struct.Struct(">BB6s6s")
_COUNTS_ANSWER, _STATUS_ANSWER = struct.Struct(">x3s?QQ"), struct.Struct(">xQ")
_PORTS = 64


class Reason(IntEnum):
    MALFORMED = 3
    BAD_MAC = 4
    EXPIRED = 5
    BAD_PORT = 6
    UNKNOWN_TREE = 7
    NO_STATION = 8


@dataclass(frozen=True, slots=True)
class Seen:
    """A report, whose quote is for path validation. An event's port is the one it came by."""

    port: int
    quote: bytes


@dataclass(frozen=True, slots=True)
class Asked:
    """A host's frame had no path."""

    flow: Flow


@dataclass(frozen=True, slots=True)
class Refused:
    reason: Reason
    port: int
    quote: bytes


@dataclass(frozen=True, slots=True)
class Counts:
    """`diverted` are those of `passed` whose next link was dead."""

    id: int
    counted: bool
    passed: int
    diverted: int


@dataclass(frozen=True, slots=True)
class Status:
    alive: frozenset[int]  # ports


@dataclass(frozen=True, slots=True)
class Garbled:
    """What no honest switch logs."""

    data: bytes


Event = Seen | Asked | Refused | Counts | Status | Garbled


class RecordReader:
    """Reads one stream of one switch's records, which may hold any bytes, in pieces of any size.

    A stream may start after an event's first record. Its quote is then dropped, unless it has the
    very form of an answer: so heed only the answers that you asked for.
    """

    def __init__(self) -> None:
        self._head = b""
        self._started = False

    def read(self, records: Iterable[bytes]) -> list[Event]:
        events: list[Event] = []
        for record in records:
            head, self._head = self._head, b""
            if len(record) == _HEAD_SIZE:
                self._head = record
                events += [Garbled(head)] if head else []
            elif head:
                events.append(_event(head, record))
            elif answer := _answer(record):
                events.append(answer)
            elif self._started:
                events.append(Garbled(record))
            self._started = True
        return events


def _event(head: bytes, quote: bytes) -> Event:
    kind, port = head
    if kind == _SEEN:
        return Seen(port, quote)
    if kind == _ASK and len(quote) == _FLOW.size and quote[0] == port:
        return Asked(Flow(*_FLOW.unpack(quote)))
    if Reason.MALFORMED <= kind <= Reason.NO_STATION:
        return Refused(Reason(kind), port, quote)
    return Garbled(head + quote)


def _answer(record: bytes) -> Counts | Status | None:
    if len(record) == _COUNTS_ANSWER.size and record[0] == _COUNTS:
        route_id, *counts = _COUNTS_ANSWER.unpack(record)
        return Counts(int.from_bytes(route_id), *counts)
    if len(record) == _STATUS_ANSWER.size and record[0] == _STATUS:
        (bits,) = _STATUS_ANSWER.unpack(record)
        return Status(frozenset(port for port in range(_PORTS) if bits >> port & 1))
    return None
