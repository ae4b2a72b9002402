"""What the controller must not forget: the epochs and pktIDs that it has given out."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from vigil.control import keys, stored
from vigil.validator.errors import InputError

VERSION, FILE = 1, "ledger.json"
LAST_EPOCH = 65535
BLOCK = 2**32  # pktIDs are given out so many at a time
BLOCKS = 2**48 // BLOCK - 1


@dataclass(frozen=True)
class Life:
    """A node, from its last start."""

    boot: str
    least: int  # it is never given an older epoch
    given: tuple[int, ...] = ()  # the keys that it may hold


@dataclass(frozen=True)
class Ledger:
    how: str  # "live" or "replay"
    newest: int = 0  # no later epoch has ever existed
    sending: int = 0  # no node has been told to send with a later one
    accepted: tuple[int, ...] = ()  # the keys that nodes should hold
    rotated: int = 0  # when `sending` last changed
    blocks: int = 0
    lives: dict[str, Life] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)  # by "SOURCE TARGET COLOUR"

    @property
    def fresh_epoch(self) -> int:
        """The least that a node may be given once it has lost its counter."""
        return self.newest + 2 if self.newest else 1


def load(state: Path, how: str) -> Ledger:
    path, used = state / FILE, max(keys.epochs(state), default=0)
    remedy = "keep this state folder for its logs, and use another"
    ledger = stored.load(path, VERSION, Ledger, remedy) or Ledger(how)
    try:
        behind = ledger.newest < max(used, ledger.sending, *ledger.accepted)
    except TypeError:
        raise InputError(f"{path} is damaged", remedy=remedy) from None
    if behind:
        raise InputError(f"{path} is missing, or older than the keys beside it", remedy=remedy)
    if ledger.how != how:
        message = f"{state} is the state of a {ledger.how} run"
        raise InputError(message, remedy="keep live chains and replays apart, with --state")
    return ledger


def save(state: Path, ledger: Ledger) -> None:
    stored.save(state / FILE, VERSION, ledger)


def for_new_nodes(ledger: Ledger, count: int) -> Ledger:
    """As a run begins, when no node of an earlier one is left."""
    if ledger.fresh_epoch > LAST_EPOCH or ledger.blocks + count > BLOCKS:
        spent = "epochs" if ledger.fresh_epoch > LAST_EPOCH else "pktIDs"
        remedy = "keep it for its logs, and name another with --state"
        raise InputError(f"this state folder has used up its {spent}", remedy=remedy)
    return replace(ledger, accepted=(), lives={}, missing={})
