"""The programs of a box's parties, with their addresses."""

from vigil.control.launch import Launch, Proof
from vigil.control.programs import Progress, built, proof_of
from vigil.control.splitbox.model import CLIENT, ENTRY, Box
from vigil.toolchain.locate import NfSource, locate
from vigil.toolchain.paths import SHIPPED_NFS

ROLES = ENTRY, "processor", CLIENT
TO_CLOUD = {ENTRY: 0, "processor": 0, CLIENT: 1}  # the port; the other is for frames


def role_of(party: str) -> str:
    return party.partition("-")[0]


def source_of(role: str) -> NfSource:
    return locate(str(SHIPPED_NFS / "splitbox" / role))


def _number(party: str) -> int:
    return {ENTRY: 100, CLIENT: 200}.get(party) or int(party.partition("-")[2])


def mac_of(party: str) -> str:
    return f"02:53:42:00:00:{_number(party):02x}"


def settings_of(box: Box, party: str) -> dict[str, str]:
    processors = box.parties[1:-1]
    peers = {ENTRY: (CLIENT, *processors), CLIENT: (ENTRY, *processors)}.get(party, (CLIENT, ENTRY))
    rows = "; ".join(f"{mac_of(it)} 198.18.0.{_number(it)}" for it in peers)
    settings = {"MAC": mac_of(party), "ADDRESS": f"198.18.0.{_number(party)}", "peers": rows}
    return settings | ({"DUMMIES": str(box.dummies)} if party == ENTRY else {})


def launches(box: Box, progress: Progress) -> dict[str, Launch]:
    found = {}
    for party in box.parties:
        progress(f"building the {role_of(party)}")
        found[party] = Launch(built(source_of(role_of(party))), settings_of(box, party), {})
    return found


def proofs(prove: bool, progress: Progress) -> tuple[Proof, ...]:
    return tuple(proof_of(it.name, it, prove, progress) for it in map(source_of, ROLES))
