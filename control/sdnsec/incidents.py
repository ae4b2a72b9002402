"""What happens to the network during a replay, from options such as `--at '2s cut a b'`."""

import re
from dataclasses import dataclass
from pathlib import Path

from vigil.control.sdnsec.state import check_reload
from vigil.control.sdnsec.topology.model import Topology
from vigil.control.sdnsec.topology.read import read_topology
from vigil.toolchain import values
from vigil.validator.errors import InputError

_FORM = re.compile(r"(?is)\s*(\S+)\s+(cut|mend|restart|reload)\s+(\S.*?)\s*")
_REMEDY = "write a time, and then `cut A B`, `mend A B`, `restart SWITCH` or `reload FILE`"


@dataclass(frozen=True)
class Rewire:
    link: frozenset[str]
    works: bool


@dataclass(frozen=True)
class Restart:
    switch: str


Incident = Rewire | Restart | Topology


def _incident(verb: str, rest: str, topology: Topology) -> Incident:
    if verb == "reload":
        check_reload(topology, new := read_topology(path := Path(rest).expanduser()), path)
        return new
    if verb == "restart":
        if rest.lower() not in topology.by_name:
            raise ValueError(f"there is no switch {rest}")
        return Restart(rest.lower())
    ends = frozenset(rest.lower().split()) - {"--"}
    if not any(ends == {a.name, b.name} for a, b in topology.links):
        raise ValueError(f"there is no link {rest}")
    return Rewire(ends, works=verb == "mend")


def read_incident(text: str, topology: Topology) -> tuple[int, Incident]:
    """With its time, from that of the first frame."""
    try:
        if not (found := _FORM.fullmatch(text)):
            raise ValueError("this is no incident")
        time = values.duration(found[1], "0s", "3650d")
        return time, _incident(found[2].lower(), found[3], topology)
    except ValueError as error:
        raise InputError(f"--at {text!r}: {error}", remedy=_REMEDY) from None
