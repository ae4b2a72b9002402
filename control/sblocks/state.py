"""A live function's state folder."""

import heapq
import struct
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vigil.control import box, deployment, stored
from vigil.control.launch import Proof
from vigil.control.log_check import Check
from vigil.control.logs import CONTROLLER, Logs, Retention
from vigil.control.sblocks.moving import Sharing
from vigil.control.sblocks.records import Legend, Report, report_of
from vigil.control.state import require_own
from vigil.toolchain.box.layout import Layout
from vigil.validator.errors import InputError

VERSION, FILE, SWITCH = 1, "function.json", "switch"
_LEGENDS, _SHARING = "legends", "sharing.json"
_RETENTION = Retention(size=1 << 30)


def instance_name(number: int) -> str:
    return f"instance{number}"


@dataclass(frozen=True)
class Housing:
    """What is fixed when a function is created."""

    name: str
    most_instances: int = 1
    memory: int = 0  # of each machine in MiB, if its instances boot on NFOS

    @property
    def slots(self) -> range:
        return range(1, self.most_instances + 1)

    @property
    def nodes(self) -> list[str]:
        return [*map(instance_name, self.slots), *[SWITCH] * (self.most_instances > 1)]


@dataclass(frozen=True)
class Running:
    """As it was last started."""

    housing: Housing
    ports: int
    proof: Proof
    signatures: str  # a digest of all that only a restart can change
    ruled: tuple[str, ...]  # the tables that were given a file
    layouts: tuple[Layout, ...]
    commands: tuple[tuple[str, ...], ...] = ()  # of each instance, whether it runs or not

    @property
    def name(self) -> str:
        return self.housing.name


def load(state: Path) -> Running:
    return stored.require(state / FILE, VERSION, Running, "function", "`vigil sblocks create`")


def save(state: Path, running: Running) -> None:
    stored.save(state / FILE, VERSION, running)


def check_fit(state: Path) -> None:
    require_own(state, FILE, "function")


def begin_run(state: Path, running: Running, legend: Legend, now: int) -> None:
    """The legend is that of the records from now on."""
    state.chmod(0o700)
    save(state, running)
    stored.save(state / _LEGENDS / f"{now}.json", VERSION, legend)


def load_sharing(state: Path) -> Sharing:
    return stored.load(state / deployment.FOLDER / _SHARING, VERSION, Sharing) or Sharing()


def save_sharing(state: Path, sharing: Sharing) -> None:
    stored.save(state / deployment.FOLDER / _SHARING, VERSION, sharing)


def open_logs(state: Path, housing: Housing) -> Logs:
    legends = sorted(f"{_LEGENDS}/{path.name}" for path in (state / _LEGENDS).glob("[0-9]*.json"))
    return Logs(state, housing.nodes, _RETENTION, legends)


def _reports(state: Path, check: Check, node: str) -> Iterator[Report]:
    files = [it for it in (state / _LEGENDS).glob("*.json") if it.stem.isdecimal()]
    legends = {int(it.stem): stored.load(it, VERSION, Legend) for it in files}
    times = sorted(legends)
    for _, index, entry in check.entries(node):
        try:
            legend = legends[times[max(0, bisect_right(times, entry.time) - 1)]]
            if legend and entry.channel != box.CHANNEL:
                yield report_of(entry.time, entry.data, legend) | {"instance": node}
        except (ValueError, IndexError, struct.error):
            remedy = f"restore {state / _LEGENDS}, or use the release of Vigil that wrote it"
            raise InputError(f"cannot make out entry {index} of the log", remedy=remedy) from None


def reports(state: Path, check: Check) -> Iterator[Report]:
    """Of all instances, by time."""
    each = (_reports(state, check, node) for node in check.logs if node != CONTROLLER)
    return heapq.merge(*each, key=lambda report: report["time"])
