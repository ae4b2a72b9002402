"""A live function's state folder."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vigil.control import deployment, stored
from vigil.control.launch import Proof
from vigil.control.log_check import Check
from vigil.control.logs import Logs, Retention
from vigil.control.sblocks.records import Legend, Report, report_of
from vigil.control.state import require_own
from vigil.validator.errors import InputError

VERSION, FILE, NODE = 1, "function.json", "function"
_LEGENDS = "legends"
_RETENTION = Retention(size=1 << 30)


@dataclass(frozen=True)
class Running:
    """As it was last started."""

    name: str
    ports: int
    proof: Proof
    signatures: str  # a digest of the tables that only a restart can change
    ruled: tuple[str, ...]  # the tables that were given a file


@dataclass(frozen=True)
class Firewalls:
    """The rules that are to be in force, by element."""

    generation: int
    rules: tuple[tuple[int, tuple[str, ...]], ...]


def load(state: Path) -> Running:
    if running := stored.load(state / FILE, VERSION, Running):
        return running
    remedy = "name the folder of `vigil sblocks create` with --state"
    raise InputError(f"{state} holds no function", remedy=remedy)


def save(state: Path, running: Running) -> None:
    stored.save(state / FILE, VERSION, running)


def check_fit(state: Path) -> None:
    require_own(state, FILE, "function")


def begin_run(state: Path, running: Running, legend: Legend, now: int) -> None:
    """The legend is that of the records from now on."""
    state.chmod(0o700)
    save(state, running)
    stored.save(state / _LEGENDS / f"{now}.json", VERSION, legend)


def _firewalls(state: Path) -> Path:
    return state / deployment.FOLDER / "firewalls.json"


def load_firewalls(state: Path) -> Firewalls:
    return stored.load(_firewalls(state), VERSION, Firewalls) or Firewalls(0, ())


def save_firewalls(state: Path, firewalls: Firewalls) -> None:
    stored.save(_firewalls(state), VERSION, firewalls)


def open_logs(state: Path) -> Logs:
    legends = sorted(f"{_LEGENDS}/{path.name}" for path in (state / _LEGENDS).glob("[0-9]*.json"))
    return Logs(state, [NODE], _RETENTION, legends)


def reports(state: Path, check: Check) -> Iterator[Report]:
    files = [it for it in (state / _LEGENDS).glob("*.json") if it.stem.isdecimal()]
    legends = {int(it.stem): stored.load(it, VERSION, Legend) for it in files}
    times = sorted(legends)
    for _, index, entry in check.entries(NODE):
        try:
            if legend := legends[times[max(0, bisect_right(times, entry.time) - 1)]]:
                yield report_of(entry.time, entry.data, legend)
        except (ValueError, IndexError):
            remedy = f"restore {state / _LEGENDS}, or use the release of Vigil that wrote it"
            raise InputError(f"cannot make out entry {index} of the log", remedy=remedy) from None
