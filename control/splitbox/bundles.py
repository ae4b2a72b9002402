"""Bundles as files, one for each party."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from vigil.control import stored
from vigil.control.splitbox.dealing import Bundle, Deal
from vigil.control.splitbox.model import CLIENT, MOST_PROCESSORS, Box
from vigil.validator.errors import InputError

VERSION = 1
_AGAIN = "make them all again, with `vigil splitbox compile`"


@dataclass(frozen=True)
class _File:
    sha256: str
    bundle: Bundle


def _digest(bundle: Bundle) -> str:
    text = json.dumps(asdict(bundle), default=bytes.hex, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def path_of(folder: Path, party: str) -> Path:
    return folder / f"{party}.json"


def load_bundle(path: Path) -> Bundle:
    if not (found := stored.load(path, VERSION, _File)):
        raise InputError(f"there is no bundle {path}", remedy=_AGAIN)
    if found.sha256 != _digest(found.bundle):
        raise InputError(f"{path} is damaged: it does not match its checksum", remedy=_AGAIN)
    return found.bundle


def load(folder: Path) -> Deal:
    if not (client := load_bundle(path_of(folder, CLIENT))).box:
        raise InputError(
            f"{path_of(folder, CLIENT)} is the bundle of {client.party}", remedy=_AGAIN
        )
    bundles = []
    for party in client.box.parties:
        bundles.append(found := load_bundle(path := path_of(folder, party)))
        if (found.party, found.deal) != (party, client.deal):
            raise InputError(f"{path} does not belong with the client's bundle", remedy=_AGAIN)
    return Deal(tuple(bundles))


def save(folder: Path, deal: Deal) -> None:
    """It replaces older bundles, and no other file."""
    possible = (path_of(folder, party) for party in Box("", (), MOST_PROCESSORS).parties)
    for path in (older := [path for path in possible if path.exists()]):
        try:
            stored.load(path, VERSION, _File)
        except InputError:
            message = f"{path} is in the way, and is not a bundle"
            raise InputError(message, remedy="remove it, or give another --out") from None
    for bundle in deal.bundles:
        stored.save(path_of(folder, bundle.party), VERSION, _File(_digest(bundle), bundle))
    for path in (path for path in older if path.stem not in deal.box.parties):
        path.unlink()
