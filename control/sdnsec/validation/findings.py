"""What can be wrong with one report."""

from dataclasses import dataclass
from enum import IntEnum


class Fault(IntEnum):
    """Numbered as in validator.h."""

    MALFORMED = 1
    UNKNOWN_ID = 2
    FORBIDDEN_DETOUR = 3
    WRONG_DETOUR = 4
    OFF_PATH = 5
    WRONG_EGRESS = 6
    WRONG_FLAG = 7
    WRONG_FRAME = 8
    WRONG_PVF = 9
    REPLAY = 10


_TEXTS = {
    Fault.MALFORMED: "the report is not one that a switch makes",
    Fault.UNKNOWN_ID: "no such route was issued",
    Fault.FORBIDDEN_DETOUR: "the packet took a failover path, which its flow must not",
    Fault.WRONG_DETOUR: "this is not a failover path from the packet's path to its egress switch",
    Fault.OFF_PATH: "the switch is not at that place on the route",
    Fault.WRONG_EGRESS: "the egress ID is not the flow's",
    Fault.WRONG_FLAG: "the do-not-detour flag is not the flow's",
    Fault.WRONG_FRAME: "the frame's addresses are not the flow's",
    Fault.WRONG_PVF: "the PVF is not that of the route",
    Fault.REPLAY: "the switch has reported this sequence number before",
}


@dataclass(frozen=True)
class Finding:
    """The reporter need not be the culprit. The IDs are None if the quote is too short for them."""

    fault: Fault
    reporter: int
    flow: int | None  # the first leg's ID
    route: int | None  # the ID of the leg that is at fault
    seq: int | None  # that leg's
    skipped: tuple[int, ...]  # the switches without whose marks a wrong PVF would be right
    quote: bytes

    @property
    def problem(self) -> str:
        return _TEXTS[self.fault]

    @property
    def text(self) -> str:
        """One line, which names no switch."""
        place = "" if self.route is None else f"route {self.route}, packet {self.seq}: "
        count = len(self.skipped)
        why = f"; it skipped {count} switch{'es' * (count > 1)}" if count else ""
        return place + self.problem + why
