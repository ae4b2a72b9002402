"""Builds and proves the programs of a box's parties."""

from vigil.control.launch import Launch, Proof
from vigil.control.programs import Progress, built, proof_of
from vigil.control.splitbox.addresses import ROLES, role_of, settings_of
from vigil.control.splitbox.model import Box
from vigil.toolchain.locate import shipped


def launches(box: Box, progress: Progress) -> dict[str, Launch]:
    found = {}
    for party in box.parties:
        progress(f"building the {role_of(party)}")
        source = shipped(f"splitbox/{role_of(party)}")
        found[party] = Launch(built(source), settings_of(box, party), {})
    return found


def proofs(prove: bool, progress: Progress) -> tuple[Proof, ...]:
    sources = (shipped(f"splitbox/{role}") for role in ROLES)
    return tuple(proof_of(it.name, it, prove, progress) for it in sources)
