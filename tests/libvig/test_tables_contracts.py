"""The compiled C does as its contracts say, and every state that it reaches meets the axioms."""

from collections import Counter
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables_kit import call, call_all, contracts_of, create, word
from vigil.toolchain.contracts import INTEGERS, shape_of
from vigil.validator import structures, world
from vigil.validator.describe import bytes_of
from vigil.validator.errors import Location
from vigil.validator.interface import BEFORE, NOW, TableType
from vigil.validator.models import Model, applications
from vigil.validator.shapes import Group, Scalar, Shape
from vigil.validator.spec.contracts import Output, OutputBytes, Situation
from vigil.validator.spec.regions import literal
from vigil.validator.spec.structures import reference
from vigil.validator.spec.values import Collection
from vigil.validator.structures import LPM, MAGLEV, POOL, QUEUE
from vigil.validator.tables import Table
from vigil.validator.terms import FALSE, TRUE, const

ADDRESSES = [0, 0x0A000000, 0x0A000001, 0x0A000080, 0x0A008000, 0x0A800000, 0xFFFFFFFF]
LIFETIMES = (3, 0, 5, 1)
LONGEST, UNTOUCHED = 20, b"\xee"


def number_shape(size):
    return Shape("a number", Scalar(0, 8 * size, "unsigned"))


def number(data):
    return int.from_bytes(data, "little")


class Subject:
    """A real table, beside the abstract one that the contracts have made of it in this step."""

    def __init__(self, structure, capacity, key_size, value_size, seed):
        keyed = structure.c_type in ("map", "emap", "tmap", "maglev")
        key, value = number_shape(key_size if keyed else 4), number_shape(value_size)
        bounds = (FALSE, const(200))
        if structure is POOL:
            value, bounds = Shape("nothing", Group((), ())), None
        if structure is MAGLEV:
            value, bounds = number_shape(4), (FALSE, const(capacity - 1))
        limit = const(capacity)
        self.kind = TableType("t", structure, ("t",), key, value, limit, bounds, Location(""))
        if structure.timed:
            self.kind = replace(self.kind, bounds=None, lifetimes=tuple(map(const, LIFETIMES)))
        top = 8 * key.size - 8  # keys that differ only in their first byte, or in their last
        self.keys = sorted({0, 1, 2, 3, 4, 5, 1 << top, 255 << top})
        if not keyed:
            self.keys = ADDRESSES if structure is LPM else [*range(capacity + 1), 2**32 - 1]
        create(structure, capacity, key.size * keyed, value.size, seed, LIFETIMES * structure.timed)
        self.now, self.names, self.routes = 0, count(), []
        self.observe()
        self.begin_step()
        assert self.model(world.as_created(self.kind, self.uses(self.keys)))

    def _found(self, name, keys):
        answers = call_all((name, key, bytes(self.kind.value.size)) for key in keys)
        pairs = zip(self.keys, answers, strict=True)
        return {key: number(answer.buffers[-1]) for key, answer in pairs if answer.result}

    def observe(self):
        """The real table, as {key: (value, stamp, extra, frame)}."""
        structure, size = self.kind.structure, self.kind.key.size
        blank, used = bytes(self.kind.value.size), call("used").result
        keys = [word(key, size) for key in self.keys]
        match structure.c_type:
            case "map" | "maglev":
                found = self._found("map_get" if structure is not MAGLEV else "maglev_pick", keys)
                rows = {key: (value, 0, 0, b"") for key, value in found.items()}
            case "emap" | "tmap" as prefix:
                rows, time = {}, "tmap_deadline" if structure.timed else "emap_stamp"
                for key, value in self._found(f"{prefix}_get", keys).items():
                    stamp, index = call_all((f, word(key, size)) for f in (time, f"{prefix}_index"))
                    rows[key] = (value, stamp.result, index.result * structure.indexed, b"")
            case "pool":
                answers = call_all(("pool_stamp", key) for key in self.keys)
                pairs = zip(self.keys, answers, strict=True)
                rows = {key: (0, a.result - 1, 0, b"") for key, a in pairs if a.result}
            case "vector":
                answers = call_all(("vector_get", at, blank) for at in range(used))
                rows = {at: (number(a.buffers[0]), 0, 0, b"") for at, a in enumerate(answers)}
            case "queue":
                answers = call_all(("queued", at, blank, bytes(LONGEST)) for at in range(used))
                rows = {
                    at: (number(a.buffers[0]), 0, a.result, a.buffers[1][: a.result])
                    for at, a in enumerate(answers)
                }
            case "shelf":
                rows = {}
                for at, a in enumerate(call_all(("shelf_peek", at, blank) for at in range(used))):
                    data = call("shelf_get", at, bytes(a.result), a.result).buffers[0]
                    rows[at] = number(a.buffers[0]), 0, a.result, data
            case "lpm":  # it does not tell a route's length
                rows = {
                    key: (value, 0, max(n for p, n in self.routes if (p ^ key) >> 32 - n == 0), b"")
                    for key, value in self._found("lpm_lookup", self.keys).items()
                }
        self.rows = rows
        self.size = {LPM: used, MAGLEV: min(used, 1)}.get(structure, len(rows))

    def real_rules(self):
        start, rows, size = Table.at_start(self.kind).start, self.rows, self.size
        stamped = self.kind.structure.stamped

        def part(at, function):
            return lambda key: rows[key][at] if key in rows else function.lo

        parts = [*((0, f) for f in start.values), (1, start.stamp), (2, start.extra)]
        owners = {row[2]: key for key, row in rows.items()}
        return {
            start.has: lambda key: int(key in rows),
            start.count: lambda t: sum(row[1] >= t for row in rows.values()) if stamped else size,
            start.byte: lambda key, at: number(rows[key][3][at : at + 1]) if key in rows else 0,
            **{function: part(at, function) for at, function in parts},
            **{function: lambda index: owners.get(index, 0) for function in start.key_at},
        }

    def begin_step(self):
        self.table, self.rules = Table.at_start(self.kind), self.real_rules()

    @property
    def model(self):
        return Model({}, self.rules).with_values({NOW: self.now})

    def uses(self, keys):
        start = self.table.start
        cutoffs = (0, self.now - 1, self.now, self.now + 1) if self.kind.structure.stamped else ()
        counts = [start.count(max(cutoff, 0)) for cutoff in (0, *cutoffs)]
        at_indices = [start.has(f(key)) for f in start.key_at for key in keys]
        return applications([*(start.has(key) for key in keys), *counts, *at_indices])

    def check(self, some_keys):
        model = self.model
        assert model(self.table.size) == self.size
        for key in self.keys:
            entry = self.table.entry((const(key),))
            assert model(entry.present) == (key in self.rows)
            if key in self.rows:
                frame = bytes_of(model, entry.data, entry.extra) if entry.data else b""
                numbers = (sum(map(model, entry.value)), model(entry.stamp), model(entry.extra))
                assert (*numbers, frame) == self.rows[key]
        real = Model({}, self.real_rules()).with_values({BEFORE: self.now})
        for keys in (self.keys, some_keys):
            assert real(world.table_axioms(self.kind, self.uses(keys)))

    def _argument(self, parameter, drawn, draw):
        """What the contract is given, and what the C is."""
        kind = self.kind
        match parameter.kind:
            case "Key" | "Value":
                there = [key for key in self.keys if key in self.rows]  # many calls need one
                choices = [*there * 4, *self.keys] if parameter.kind == "Key" else (1, 2, 200, 201)
                chosen = draw(st.sampled_from(choices))
                return const(chosen), word(chosen, shape_of(parameter.kind, kind).size)
            case "Out":
                shape = shape_of(parameter.detail, kind)
                return Output(parameter.name, shape), UNTOUCHED * shape.size
            case "OutBytes":
                return OutputBytes(const(drawn["length"])), UNTOUCHED * drawn["length"]
            case "Bytes":
                data = draw(st.binary(min_size=drawn["length"], max_size=drawn["length"]))
                return literal(data), data
            case "Words":
                ids = [draw(st.sampled_from((0, 1, 7, 2**64 - 1))) for _ in range(drawn["count"])]
                return Collection([(TRUE, const(i)) for i in ids]), b"".join(
                    word(i, 8) for i in ids
                )
        return const(drawn[parameter.name]), drawn[parameter.name]

    def _integer(self, name):
        lengths = (0, 1, 8, 9, 16, 17, 24, 25, 31, 32, 33)
        return {
            "stamp": [self.now],
            "start": [self.now],
            "timer": [*range(len(LIFETIMES) + 1), 2**32],
            "cutoff": [self.now - 3, self.now - 1, self.now, self.now + 1, -(2**63)],
            "index": [*range(self.kind.capacity.lo + 1), 2**32, 2**64 - 1],
            "length": (14, 15, LONGEST, 0) if self.kind.structure is QUEUE else lengths,
            "count": range(self.kind.capacity.lo + 1, -1, -1),
            "will_put": (0, 1),
        }.get(name, ADDRESSES)

    def apply(self, contract, draw):
        """Makes the call if its preconditions allow it."""
        parameters, chosen = contract.parameters[1:], []
        integers = (parameter.name for parameter in parameters if parameter.kind in INTEGERS)
        drawn = {name: draw(st.sampled_from(self._integer(name))) for name in integers}
        pairs = [self._argument(parameter, drawn, draw) for parameter in parameters]

        def choice(function):
            chosen.append(replace(function, name=f"choice {next(self.names)}"))
            return chosen[-1]

        args = [reference(self.kind), *(abstract for abstract, _ in pairs)]
        effect = contract.apply(args, Situation(FALSE, {"t": self.table}, FALSE, FALSE), choice)
        if any(self.model(broken) for broken, _ in effect.broken):
            return False
        answer = call(contract.name, *(real for _, real in pairs))
        if "prefetch" in contract.name:
            call(f"vig_{self.kind.structure.c_type}_fetch")
        if contract.name == "lpm_add" and answer.result:
            self.routes.append((drawn["prefix"], drawn["length"]))
        self.observe()
        self.table = effect.tables["t"]
        self.rules |= dict.fromkeys(chosen, self._choice(answer))
        model = self.model
        assert model(effect.ensured)
        assert effect.result is None or model(effect.result) == answer.result
        buffers = [pair for pair in pairs if isinstance(pair[1], bytes)]
        for (abstract, expected), actual in zip(buffers, answer.buffers, strict=True):
            if isinstance(abstract, Output) and model(abstract.when):
                expected = abstract.shape.to_bytes([*map(model, abstract.numbers)])
            if isinstance(abstract, OutputBytes) and model(abstract.when):
                expected = bytes_of(model, abstract.data, abstract.size)
            assert actual == expected
        return True

    def _choice(self, answer):
        """What the C chose in the call that it has just made."""
        rows, at = self.rows, 0 if self.kind.structure is MAGLEV else 2
        if self.kind.structure is POOL:
            return lambda: number(answer.buffers[0])
        return lambda key: rows[key][at] if key in rows else 0


# A set of signatures takes values of one type, so test_snort.py has it.
@pytest.mark.parametrize("name", [name for name in structures.STRUCTURES if name != "signatures"])
def test_the_c_meets_its_contracts_and_the_axioms(name):
    structure, made = structures.STRUCTURES[name], Counter()
    functions = contracts_of(structure)
    adding = [f for f in functions if f.name.endswith(("put", "take", "append", "push", "add"))]

    @settings(max_examples=16)
    @given(
        st.sampled_from((1,) if name == "cell" else (2, 1, 0, 3, 5)),
        st.sampled_from((1, 3, 8, 13, 17)),
        st.sampled_from((1, 5, 8)),
        st.tuples(*[st.integers(0, 2**64 - 1)] * 2),
        st.data(),
    )
    def run(capacity, key_size, value_size, seed, data):
        subject = Subject(structure, capacity, key_size, value_size, seed)
        for _ in range(6):
            subject.now += data.draw(st.integers(0, 2))
            subject.begin_step()
            for _ in range(5):
                contract = data.draw(st.sampled_from(functions + 2 * adding))
                if subject.apply(contract, data.draw):
                    made[contract.name] += 1
                    subject.check(subject.keys[made.total() % 3 :: 3])

    run()
    assert made.keys() == {function.name for function in functions}
