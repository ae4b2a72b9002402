"""Reads the controller's own log."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vigil.control.log_check import Check
from vigil.control.logs import CONTROLLER
from vigil.control.sdnsec import events
from vigil.toolchain.values import SECOND
from vigil.validator.errors import InputError

_UNLOGGED = 1 << 14  # more IDs than a controller can have prepared since it last wrote its log


@dataclass(frozen=True)
class Legacy:
    """What earlier controllers leave to a new one."""

    last_id: int = 0
    issued: tuple[events.Issued, ...] = ()  # and not expired, the oldest first


def read_events(check: Check) -> Iterator[tuple[int, events.Event]]:
    """Each with its time."""
    for _, index, entry in check.entries(CONTROLLER):
        if (event := events.FORMAT.parse(entry.data)) is None:
            message = (
                f"entry {index} of the controller's log in {check.state} is of another release"
            )
            raise InputError(message, remedy="use that release's vigil")
        yield entry.time, event


def legacy(state: Path, now: int | None) -> Legacy:
    """A replay has no `now` in common with earlier runs, and so inherits no route."""
    last_id, issued, stopped = 0, [], True
    for _, event in read_events(Check(state)):
        stopped = isinstance(event, events.Stopped)
        if isinstance(event, events.Issued):
            last_id = event.route.id
            if now is not None and now < event.route.expiry * SECOND:
                issued.append(event)
    return Legacy(last_id + (0 if stopped else _UNLOGGED), tuple(issued))
