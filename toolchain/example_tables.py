"""Writes the part of a counterexample's program that sets up its tables, and checks them."""

from collections.abc import Iterator

from vigil.toolchain.glue import c_bytes, c_integer
from vigil.validator.describe import bytes_of
from vigil.validator.interface import TableType
from vigil.validator.models import Model
from vigil.validator.results import Counterexample
from vigil.validator.structures import LPM, MAGLEV
from vigil.validator.tables import Entry, Table
from vigil.validator.terms import const
from vigil.validator.world import Filler, Ints, Snapshot

MOST_FILLERS = 1 << 21
_READINGS = {"signed": "SIGNED", "bytes": "BIG_END_FIRST"}


def _name(kind: TableType) -> str:
    return f"&vig_state_{kind.name}"


def _entry(kind: TableType, key: Ints, entry: Entry, model: Model) -> str:
    value = kind.value.to_bytes([*map(model, entry.value)])
    fields = [f".key = {c_bytes(kind.key.to_bytes(key))}", f".value = {c_bytes(value)}"]
    fields += [f".stamp = {model(entry.stamp)}"] if kind.structure.stamped else []
    if entry.data:
        fields.append(f".frame = {c_bytes(bytes_of(model, entry.data, entry.extra))}")
    elif kind.structure.extra[1]:
        fields.append(f".extra = {model(entry.extra)}")
    return f"(entry){{{', '.join(fields)}}}"


def _declaration(kind: TableType, model: Model) -> str:
    fields = f".table = {_name(kind)}, .kind = {kind.structure.name.upper()}"
    if kind.bounds and (scalar := kind.value.scalars[0]).width <= 64:
        limits = (model(bound) for bound in kind.bounds)
        least, most = map(c_integer, limits)
        reading = _READINGS.get(scalar.kind, "UNSIGNED")
        fields += f", .values = {reading}, .least = {least}, .most = {most}"
    fields += f", .timers = {len(kind.lifetimes)}" if kind.lifetimes else ""
    return f"declare((declaration){{{fields}}});"


def needed_fillers(table: Snapshot) -> list[Filler]:
    """The zeros of a vector, a list, a shelf or signatures are there from the start."""
    zeroed = table.kind.structure.c_type in ("vector", "shelf", "signatures")
    return [filler for filler in table.fillers if not zeroed or any(filler.value)]


def filler_file(table: Snapshot) -> bytes:
    key = table.kind.key
    return b"".join(
        key.to_bytes(r.key) + r.extra.to_bytes(4, "little") for r in table.filler_rows()
    )


def _has_size(kind: TableType) -> bool:
    """Whether the C keeps the size, and it does not follow from the entries that were put."""
    return kind.structure.dense or not kind.structure.finite


def setting_up(table: Snapshot, model: Model) -> Iterator[str]:
    kind, name, calls = table.kind, _name(table.kind), {}
    for row in table.rows:
        entry = Table.at_start(kind).entry(tuple(map(const, row.key)))
        # One route may serve several of the addresses.
        key = (
            (row.key[0] >> 32 - row.extra << 32 - row.extra,) if kind.structure is LPM else row.key
        )
        calls[f"put({name}, {_entry(kind, key, entry, model)});"] = row.stamp
    for filler in needed_fillers(table):
        like = f".value = {c_bytes(kind.value.to_bytes(filler.value))}, .stamp = {filler.stamp}"
        if kind.structure.framed:
            like += f", .frame = {c_bytes(bytes(kind.structure.extra[0]))}"
        keys = f'"{kind.name}.keys", {filler.first}, {filler.count}'
        calls[f"put_many({name}, {keys}, (entry){{{like}}});"] = filler.stamp
    yield _declaration(kind, model)
    yield from sorted(calls, key=calls.__getitem__)
    if _has_size(kind):
        yield f"set_size({name}, {table.size});"


def choices(example: Counterexample) -> Iterator[str]:
    """Makes libVig choose as it does in the example."""
    rings = [table.kind for table in example.witness.tables if table.kind.structure is MAGLEV]
    builds = 0
    for step in example.steps:
        points = example.witness.model.points.get(step.chosen[0], {}) if step.chosen else {}
        if step.call in ("emap_put", "tmap_put", "pool_take"):
            yield f"choose_index({next(iter(points.values()), 0)});"
        elif step.call == "maglev_build":
            # A step does not name its table, so each that the key fits is told.
            for kind, key in ((kind, key) for kind in rings for key in points):
                if len(key) == len(kind.key.scalars) and kind.key.holds(tuple(map(const, key))).lo:
                    data = c_bytes(kind.key.to_bytes(key))
                    yield f"choose_member({builds}, {_name(kind)}, {data}, {points[key]});"
            builds += 1


def predictions(before: Snapshot, after: Table, model: Model) -> Iterator[str]:
    kind, name = before.kind, _name(before.kind)
    keys = [*(row.key for row in before.rows), *before.absent]
    keys += [tuple(map(model, key)) for when, key in after.written() if model(when)]
    keys += [(0,)] if kind.structure.dense else []
    for key in dict.fromkeys(keys):
        numbers = tuple(map(const, key))
        if not model(kind.key.holds(numbers)):
            continue
        if model((entry := after.entry(numbers)).present):
            yield f"predict_entry({name}, {_entry(kind, key, entry, model)});"
        else:
            yield f"predict_absent({name}, {c_bytes(kind.key.to_bytes(key))});"
    if _has_size(kind) and kind.structure is not MAGLEV:
        yield f"predict_size({name}, {model(after.size)});"
