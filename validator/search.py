"""Looks for a real state and input that meet a condition.

Facts about all keys or all bytes are given to the solver only at the terms in use. So "none" is a
proof, but a model is only a candidate: it is checked against the whole facts before it counts.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod

from vigil.validator import real_sums, residues, world
from vigil.validator.errors import UndecidedError
from vigil.validator.interface import (
    BEFORE,
    NOW,
    Interface,
    TableType,
)
from vigil.validator.models import Model, applications, replacing, specialise, subterms
from vigil.validator.obligations import Comparison, Invariant
from vigil.validator.shapes import Numbers
from vigil.validator.solver import Solver
from vigil.validator.tables import Contents
from vigil.validator.terms import FALSE, TRUE, Term, all_of, const, unknown
from vigil.validator.world import Snapshot

_MOST_ROUNDS, _MOST_INSTANCES, _MOST_CHECKS = 24, 2000, 300_000
_MOST_OUTLINES = 200


@dataclass(frozen=True)
class Witness:
    model: Model
    tables: tuple[Snapshot, ...]


@dataclass(frozen=True)
class Search:
    interface: Interface
    solver: Solver
    invariants: Sequence[Invariant] = ()  # assumed of the starting state
    facts: Term = TRUE
    at_start: bool = False  # the tables are as start-up makes them

    def _instances(self, condition: Term) -> Term:
        """The invariants at the keys in use, which may bring more keys into use."""
        uses, facts = applications([condition]), []
        for invariant in self.invariants:
            choices = [world.keys_in(uses, kind) for kind, _ in invariant.keys]
            if prod(map(len, choices)) > _MOST_INSTANCES:
                raise UndecidedError("an invariant relates too many keys")
            facts += [_at(invariant, keys) for keys in product(*choices)]
        return all_of(facts)

    def _closed(self, condition: Term) -> Term:
        condition &= self.facts
        uses, tables = applications([condition]), self.interface.tables
        facts = [world.table_axioms(kind, uses) for kind in tables]
        facts += [world.as_created(kind, uses) for kind in tables if self.at_start]
        return condition & world.STEP_AXIOMS & all_of(facts) & real_sums.axioms(uses)

    def possible(self, condition: Term, patience: float | None = None) -> bool:
        """False is certain. True may not be, since invariants and comparisons are left out."""
        return self.solver.solve(self._closed(condition), patience) is not None

    def _solve(self, query: Term, patience: float | None) -> Model | None:
        """Leaves the solver only as much of the arithmetic of checksums as algebra cannot do."""
        outline = residues.Outline({})
        for _ in range(_MOST_OUTLINES):
            if not (used := residues.outer_residues(query)):
                break
            if (rough := self.solver.solve(outline(query), patience)) is None:
                return None
            if rough(query):
                return rough
            model = residues.OutlineModel(rough.points)
            lemma = all_of(residues.lemmas(used, model))
            query &= lemma
            if model(lemma):
                break
        return self.solver.solve(query, patience)

    def find(
        self,
        condition: Term,
        comparisons: Sequence[Comparison] = (),
        patience: float | None = None,
    ) -> Witness | None:
        """A witness, or None if there is certainly none. Raises UndecidedError otherwise."""
        if condition is FALSE:
            return None
        comparisons = _in(condition, comparisons)
        condition &= self.facts
        for round_ in range(_MOST_ROUNDS):
            condition &= self._instances(condition) if round_ < 3 else TRUE
            query = self._closed(condition)
            if (model := self._solve(query, patience)) is None:
                return None
            uses = applications([query])
            tables = tuple(world.snapshot(kind, uses, model) for kind in self.interface.tables)
            if any(table.fillers for table in tables):
                # A table with few entries is easier to read, and to check.
                few = all_of(world.holds_only(t.kind, world.keys_in(uses, t.kind)) for t in tables)
                small = all_of(Contents.of(t.kind, "old").count(0) <= 16 for t in tables)
                with suppress(UndecidedError):
                    found = self.solver.solve(query & few, patience or 5)
                    model = found or self.solver.solve(query & small, patience or 5) or model
            if (real := self._with_real_sums(query, uses, model, patience)) is None:
                condition &= real_sums.lessons(uses, model)
                continue
            tables = tuple(world.snapshot(kind, uses, real) for kind in self.interface.tables)
            witness = Witness(world.with_tables(real, tables), tables)
            if not witness.model(query):
                raise RuntimeError("a model's tables do not meet the condition")
            lessons = [self._unequal(c, witness, query) for c in comparisons]
            lessons += [
                self._broken(invariant, witness, uses, f"{round_}.{at}")
                for at, invariant in enumerate(self.invariants)
            ]
            if (lesson := all_of(lessons)) is TRUE:
                return witness
            condition &= lesson
        raise UndecidedError("the solver's examples keep breaking an invariant, comparison or sum")

    def _with_real_sums(
        self, query: Term, uses: world.Uses, model: Model, patience: float | None
    ) -> Model | None:
        """A model like this one in which each sum is that of the bytes, if one is soon found."""
        if (real := real_sums.filled_in(uses, model))(query):
            return real
        with suppress(UndecidedError):
            near = self.solver.solve(query & real_sums.same_layout(uses, model), patience or 5)
            if near and (real := real_sums.filled_in(uses, near))(query):
                return real
        return None

    def respects(
        self, witness: Witness, condition: Term, comparisons: Sequence[Comparison]
    ) -> bool:
        """Whether a witness whose input was changed is still one."""
        lessons = (self._unequal(c, witness, condition) for c in _in(condition, comparisons))
        return bool(witness.model(condition & self.facts)) and all(
            lesson is TRUE for lesson in lessons
        )

    def _unequal(self, comparison: Comparison, witness: Witness, query: Term) -> Term:
        """The comparison at a byte where the witness gets it wrong, or TRUE."""
        model, index = witness.model, comparison.index
        body = specialise(comparison.body, model, [index])
        for at in range(0 if body is TRUE else min(model(comparison.length), index.hi + 1)):
            if not model.with_values({index: at})(body):
                # Terms with that value stand for every case like this one.
                parts = subterms([query, comparison.body])
                sums = [t - index for t in parts if t.op == "sum" and index in t.args]
                sums = [t for t in sums if index not in subterms([t])]
                guesses = [g + at - model(g) for t in sums for g in (t, -t)]
                guesses += [t.args[0] for t in parts if t.op == "apply" and len(t.args) == 1]
                places = [g for g in guesses if index not in subterms([g]) and model(g) == at]
                return all_of(
                    (place < 0) | (place > index.hi) | replacing({index: place})(comparison.body)
                    for place in dict.fromkeys([const(at), *places[:8]])
                )
        return TRUE

    def _broken(self, invariant: Invariant, witness: Witness, uses: world.Uses, tag: str) -> Term:
        """The invariant at keys where the witness breaks it, or TRUE."""
        by_name = {table.kind.name: table for table in witness.tables}
        tables = [by_name[kind.name] for kind, _ in invariant.keys]
        if prod(len(t.rows) + t.filler_count for t in tables) > _MOST_CHECKS:
            raise UndecidedError("an example is too large to check against the invariants")
        model = witness.model
        variables = [term for _, key in invariant.keys for term in key]
        body = specialise(replacing({NOW: BEFORE})(invariant.body), model, variables)
        for rows in product(*(table.all_rows() for table in tables)):
            numbers = (number for row in rows for number in row.key)
            if not model.with_values(dict(zip(variables, numbers, strict=True)))(body):
                keys = [
                    _named(table.kind, row.key, uses, model, f"{tag}.{at}")
                    for at, (table, row) in enumerate(zip(tables, rows, strict=True))
                ]
                return _at(invariant, [key for key, _ in keys]) & all_of(f for _, f in keys)
        return TRUE


def _in(condition: Term, comparisons: Iterable[Comparison]) -> list[Comparison]:
    used = set(subterms([condition]))
    return [comparison for comparison in comparisons if comparison.witness in used]


def _at(invariant: Invariant, keys: Iterable[Numbers]) -> Term:
    values = {NOW: BEFORE}
    for (_, variables), key in zip(invariant.keys, keys, strict=True):
        values |= dict(zip(variables, key, strict=True))
    return replacing(values)(invariant.body)


def _named(
    kind: TableType, key: world.Ints, uses: world.Uses, model: Model, tag: str
) -> tuple[Numbers, Term]:
    """A term for a key of a model. For a filler it is a new key, which the table has if it can."""
    keys = world.keys_in(uses, kind)
    for candidate in keys:
        if tuple(map(model, candidate)) == key:
            return candidate, TRUE
    scalars = enumerate(kind.key.scalars)
    new = tuple(unknown(f"{kind.name} key {tag}.{at}", s.lo, s.hi) for at, s in scalars)
    return new, world.holds_only(kind, keys) | world.is_another(kind, new, keys)
