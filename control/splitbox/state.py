"""A live system's state folder. It has a box for the way in, and perhaps one for the way back."""

from dataclasses import dataclass
from pathlib import Path

from vigil.control import deployment, stored
from vigil.control.launch import Proof
from vigil.control.splitbox.dealing import Deal
from vigil.control.splitbox.model import Box
from vigil.control.state import require_own
from vigil.validator.errors import InputError

VERSION, FILE = 1, "box.json"
IN, BACK = "in", "back"


@dataclass(frozen=True)
class Running:
    """As it was last started. Rules and blinds are kept only while it is up."""

    name: str
    ways: tuple[str, ...]
    proofs: tuple[Proof, ...]


def node_name(way: str, party: str) -> str:
    return party if way == IN else f"{way}-{party}"


def load(state: Path) -> Running:
    return stored.require(state / FILE, VERSION, Running, "box", "`vigil splitbox up`")


def check_fit(state: Path) -> None:
    require_own(state, FILE, "box")


def begin_run(state: Path, running: Running) -> None:
    state.chmod(0o700)
    stored.save(state / FILE, VERSION, running)


def _path(state: Path, way: str, what: str) -> Path:
    return state / deployment.FOLDER / f"{way}-{what}.json"


def load_deal(state: Path, way: str) -> Deal:
    if not (deal := stored.load(path := _path(state, way, "deal"), VERSION, Deal)):
        raise InputError(f"{path} is missing", remedy="run `vigil splitbox down`, and then `up`")
    return deal


def save_deal(state: Path, way: str, deal: Deal) -> None:
    stored.save(_path(state, way, "deal"), VERSION, deal)


def offer_rules(state: Path, way: str, box: Box | None) -> None:
    """For the controller to take, when it is next asked to renew."""
    _path(state, way, "rules").unlink(missing_ok=True)
    if box:
        stored.save(_path(state, way, "rules"), VERSION, box)


def offered_rules(state: Path, way: str) -> Box | None:
    return stored.load(_path(state, way, "rules"), VERSION, Box)
