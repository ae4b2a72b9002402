"""Finds, changes and deletes the entries of a live function's tables, by their IDs."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from vigil.control.sblocks import jobs, lanes
from vigil.control.sblocks import state as stored
from vigil.control.sblocks.entries import Entry, entries_in
from vigil.control.sblocks.scaling import running_instances
from vigil.toolchain.box.layout import ELEMENT, FLOW, GROUP
from vigil.validator.errors import InputError

Found = dict[int, list[Entry]]  # by instance


def _is_of_flows(name: str) -> bool:
    return not re.fullmatch(r"[gs][0-9a-f]{0,11}", name)


def _matches(name: str, entry_id: str) -> bool:
    if "-" in name:
        return _is_of_flows(entry_id) and int(entry_id[: lanes.DIGITS], 16) in lanes.named(name)
    return entry_id.startswith(name)


def find(state: Path, names: Sequence[str], table: str | None, with_groups: bool = False) -> Found:
    """With no names, all flows; or all of a table. A flow's groups have one of its addresses."""
    layouts, names = stored.load(state).layouts, [name.lower() for name in names]
    known = [it.name for it in layouts]
    if table is not None and table.lower() not in map(str.lower, known):
        raise InputError(f"there is no table {table!r}", remedy=f"name one of: {', '.join(known)}")
    wanted = [lane for it in filter(_is_of_flows, names) for lane in lanes.named(it)]
    is_element = any(it.role == ELEMENT and it.name.lower() == str(table).lower() for it in layouts)
    is_whole = is_element or any(name.startswith("s") for name in names)
    request, found = lanes.bitmap(wanted if names else range(lanes.LANES)) + bytes([is_whole]), {}
    for number in running_instances(state):
        every = list(
            entries_in(jobs.run(state, jobs.Job(jobs.READ, number, request)).data, layouts)
        )
        if names:
            own = [it for it in every if any(_matches(name, it.id) for name in names)]
        else:
            own = [it for it in every if table or it.layout.role == FLOW]
        hosts = {host for it in own if it.layout.role == FLOW for host in it.ends[:2]}
        if with_groups and names:
            groups = (it for it in every if it.layout.role == GROUP and it.addresses & hosts)
            own += [it for it in groups if not any(_matches(name, it.id) for name in names)]
        found[number] = [
            it for it in own if table is None or it.layout.name.lower() == table.lower()
        ]
    return found


def _edit(state: Path, found: Found, edit: Callable[[Entry], bytes]) -> int:
    """Each instance takes all its edits, or none. It gives how many entries they were of."""
    edits = {number: list(filter(None, map(edit, entries))) for number, entries in found.items()}
    for number, own in edits.items():
        if own:
            jobs.run(state, jobs.Job(jobs.EDIT, number, b"".join(own)))
    return sum(map(len, edits.values()))


def _require(state: Path, names: Sequence[str], table: str | None) -> Found:
    if not any((found := find(state, names, table)).values()):
        remedy = "`vigil sblocks flows` lists them"
        raise InputError(f"no entry has the ID {' or '.join(names)}", remedy=remedy)
    return found


def delete(state: Path, names: Sequence[str], table: str | None) -> int:
    return _edit(state, _require(state, names, table), Entry.erasure)


def change(state: Path, name: str, table: str | None, texts: Mapping[str, str]) -> int:
    found = _require(state, [name], table)
    fields = {
        field.name.lower() for own in found.values() for it in own for field in it.layout.value
    }
    for unknown in sorted(texts.keys() - fields):
        remedy = f"name one of: {', '.join(sorted(fields))}"
        raise InputError(f"no value of {name} has the field {unknown!r}", remedy=remedy)
    return _edit(state, found, lambda entry: entry.change(texts))
