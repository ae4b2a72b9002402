"""Readies a state folder for a new run of a chain."""

from pathlib import Path

from vigil.control import keys
from vigil.control.auditbox import chain as stored
from vigil.control.auditbox import ledger
from vigil.control.auditbox.chain import Chain
from vigil.control.logs import replace_policy
from vigil.control.state import ELSEWHERE, require_own
from vigil.validator.errors import InputError


def check_fit(state: Path, chain: Chain, how: str) -> ledger.Ledger:
    """The ledger for a new run. Old logs are read under the new policy, so it must suit them."""
    require_own(state, stored.FILE, "chain")
    if (state / stored.FILE).exists():
        before, after = (
            (it.mode, [(node.name, node.nf is None) for node in it.nodes])
            for it in (stored.load(state), chain)
        )
        if before != after and keys.epochs(state):
            message = f"{state} has the logs of a chain with another mode, or other nodes or order"
            raise InputError(message, remedy=ELSEWHERE)
    return ledger.for_new_nodes(ledger.load(state, how), len(chain.nodes))


def begin_run(state: Path, chain: Chain, how: str) -> ledger.Ledger:
    fresh = check_fit(state, chain, how)
    names = [node.name for node in chain.nodes]
    replace_policy(state, names, stored.FILE, lambda: stored.save(state, chain))
    ledger.save(state, fresh)
    return fresh
