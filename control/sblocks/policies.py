"""A function's policy, which is its tables' rows, and how each instance comes by it.

A machine seals the policy, and the state folder then keeps it only so. One that has no sealed
copy gets the policy from another.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vigil.control import box, deployment, files, machines, stored
from vigil.control.box import Ask
from vigil.control.gate import EMPTY_POLICY
from vigil.control.launch import table_of
from vigil.control.sblocks import firewall
from vigil.control.sblocks.nodes import Node, Task
from vigil.control.sblocks.state import VERSION
from vigil.validator.errors import InputError

_MOST_BYTES = box.MOST_GIVEN - 44  # what sealing adds


@dataclass(frozen=True)
class Policy:
    generation: int = 0
    firewalls: tuple[int, ...] = ()  # the elements whose rules can change
    # For each table that the NF loads, in its order: its firewall's number or 0, and its rows.
    tables: tuple[tuple[int, tuple[str, ...]], ...] | None = None  # None once all have sealed it


def packed(tables: Iterable[Sequence[str]]) -> bytes:
    texts = map(table_of, tables)
    data = EMPTY_POLICY + b"".join(struct.pack(">I", len(text)) + text for text in texts)
    if len(data) > _MOST_BYTES:
        raise InputError(f"the rules take {len(data)} bytes, and a machine takes under 8 MiB")
    return data


def _path(state: Path, generation: int = 0) -> Path:
    """Only a generation's own file has its rows."""
    return state / deployment.FOLDER / f"policy{generation or ''}.json"


def load(state: Path) -> Policy:
    outline = stored.load(_path(state), VERSION, Policy) or Policy()
    return stored.load(_path(state, outline.generation), VERSION, Policy) or outline


def save(state: Path, policy: Policy) -> None:
    stored.save(_path(state, policy.generation), VERSION, policy)
    stored.save(_path(state), VERSION, replace(policy, tables=None))
    forget(state, policy.generation - 1)


def forget(state: Path, generation: int) -> None:
    if generation:
        _path(state, generation).unlink(missing_ok=True)


def sealed_path(state: Path, name: str, generation: int) -> Path:
    return deployment.folder_of(state, name) / f"policy-{generation}.sealed"


def _put_rules_in_force(node: Node, policy: Policy) -> Task[None]:
    for element, rows in policy.tables or ():
        yield from node.deliver(
            firewall.messages(element, rows, policy.generation) if element else ()
        )


def _borrowed(others: Iterable[Node]) -> Task[bytes]:
    while not (lender := next((it for it in others if it.is_ready), None)):
        yield
    return (yield from lender.ask(Ask.POLICY))


def _provide_machine(state: Path, node: Node, policy: Policy, others: Iterable[Node]) -> Task[None]:
    if (path := sealed_path(state, node.name, policy.generation)).exists():
        yield from node.ask(Ask.START, path.read_bytes()[: box.MOST_GIVEN])
    else:
        plain = b"" if policy.tables is None else packed(rows for _, rows in policy.tables)
        plain = plain or (yield from _borrowed(others))
        if (yield from node.ask(Ask.START, plain)):  # it was running already
            yield from _put_rules_in_force(node, policy)
        files.replace(path, (yield from node.ask(Ask.SEAL, plain)))
        for older in set(path.parent.glob("policy-*.sealed")) - {path}:
            older.unlink()
    yield from node.deliver(firewall.naming(it, policy.generation) for it in policy.firewalls)


def provide(state: Path, node: Node, policy: Policy, others: Iterable[Node]) -> Task[None]:
    if machines.is_machine(state, node.name):
        return _provide_machine(state, node, policy, others)
    return _put_rules_in_force(node, policy)
