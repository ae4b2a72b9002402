"""Looks for a real state and input that meet a condition.

Facts about all keys or all bytes are given to the solver only at the terms in use. So "none" is a
proof, but a model is only a candidate: it is checked against the whole facts before it counts.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import prod

from vigil.validator import real_sums, world
from vigil.validator.blasting import has_nonlinear
from vigil.validator.conjuncts import given
from vigil.validator.detours import (
    GLANCE,
    Question,
    by_merging,
    on_a_packet_walk,
    on_a_table_walk,
    with_fewer_products,
)
from vigil.validator.digests import Naming, digests_in
from vigil.validator.errors import UndecidedError
from vigil.validator.hops import walks_far
from vigil.validator.interface import (
    BEFORE,
    NOW,
    Interface,
    TableType,
)
from vigil.validator.lengths import by_lengths
from vigil.validator.models import (
    Model,
    Substitution,
    applications,
    replacing,
    specialise,
    subterms,
)
from vigil.validator.obligations import Comparison, Invariant
from vigil.validator.places import by_places
from vigil.validator.query import Query
from vigil.validator.settling import moves_bytes, settled
from vigil.validator.shapes import Numbers
from vigil.validator.solver import Solver
from vigil.validator.tables import Contents
from vigil.validator.terms import FALSE, TRUE, Term, all_of, const, unknown
from vigil.validator.walks import needs_guessing
from vigil.validator.world import Snapshot

_MOST_ROUNDS, _MOST_INSTANCES, _MOST_CHECKS = 24, 2000, 300_000
_MANY_KEYS = 32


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
    likeliest: Sequence[Invariant] = ()  # those of them to try first
    most_checks: int = _MOST_CHECKS  # of one invariant, on an example's tables

    def _instances(self, condition: Term, invariants: Sequence[Invariant]) -> Term:
        """The invariants at the keys in use, which may bring more keys into use."""
        uses, facts = applications([condition]), []
        for invariant in invariants:
            choices = [world.keys_in(uses, kind) for kind, _ in invariant.keys]
            if prod(map(len, choices)) > _MOST_INSTANCES:
                raise UndecidedError("an invariant relates too many keys")
            facts += [_at(invariant, keys) for keys in product(*choices)]
        return all_of(facts)

    def _axioms(self, condition: Term) -> Term:
        """What is true of the inputs that it uses."""
        uses, tables = applications([condition]), self.interface.tables
        facts = [world.table_axioms(kind, uses) for kind in tables]
        facts += [world.as_created(kind, uses) for kind in tables if self.at_start]
        return all_of(facts) & real_sums.axioms(uses)

    def _tiers(self, condition: Term, with_invariants: bool, named: Naming) -> Iterator[Term]:
        """What may be assumed, the likeliest to be needed first."""
        facts = named(self.facts)
        congruences = list(named.congruences())
        condition &= facts & all_of(congruences)
        yield facts & self._axioms(condition)
        yield from congruences
        for invariants in (self.likeliest, self.invariants) if with_invariants else ():
            if invariants:
                instances = self._instances(condition, invariants)
                yield instances & self._axioms(condition & instances)

    def trying_first(self, invariants: Container[Invariant]) -> "Search":
        """It assumes no others than before."""
        return replace(self, likeliest=[each for each in self.invariants if each in invariants])

    def possible(self, condition: Term, patience: float | None = None) -> bool:
        """False is certain. True may not be, since invariants and comparisons are left out."""
        if walks_far(condition):
            condition = self.solver.walk_ends.exact(condition)
            plainer = with_fewer_products(self, Question(condition, ())).condition
            with suppress(UndecidedError):
                if plainer is not condition and self.rough_model(plainer, GLANCE):
                    return True
        return self.rough_model(condition, patience) is not None

    def rough_model(
        self, condition: Term, patience: float | None, invariants: bool = False
    ) -> Model | None:
        """None is certain."""
        named = Naming()
        condition = named(condition)
        query = Query(self.solver, condition, self._tiers(condition, invariants, named), patience)
        if invariants and has_nonlinear(condition):
            query.assume_all()
        return (model := query.rough_model()) and named.explained(model)

    def find(
        self,
        condition: Term,
        comparisons: Sequence[Comparison] = (),
        patience: float | None = None,
        likely: bool = False,
    ) -> Witness | None:
        """A witness, or None if there is certainly none. Raises UndecidedError otherwise.

        If one is likely, the solver gets all the axioms at once, as its model must meet them.
        """
        question = Question(condition, _in(condition, comparisons), patience, likely)
        return on_a_packet_walk(self, question) if walks_far(condition) else self.plainly(question)

    def plainly(self, question: Question) -> Witness | None:
        """As `find`, with no regard to walks through the packet."""
        condition, patience = question.condition, question.patience
        if needs_guessing(condition):
            if found := on_a_table_walk(self, question):
                return found
            if patience is not None and patience <= GLANCE:  # its gates alone take longer
                raise UndecidedError("no example of a long walk was found")
            if not digests_in([condition]):
                return self.directly(question)
        if question.likely:
            return self.directly(question)
        if lengths := [term.args[-2] for term in digests_in([condition])]:
            cases = (question.after(narrow, inside) for inside, narrow in by_lengths(lengths))
            return next(filter(None, map(self.directly, cases)), None)
        return by_merging(self, question) if patience is None else self.directly(question)

    def directly(self, question: Question) -> Witness | None:
        """As `find`, with no detour."""
        condition, comparisons = question.condition, question.comparisons
        patience, likely = question.patience, question.likely
        if condition is FALSE:
            return None
        if (comparisons := _in(condition, comparisons)) and moves_bytes(condition, comparisons):
            example = partial(self.rough_model, patience=GLANCE)
            condition, comparisons = settled(condition, comparisons, example)
        elif comparisons:
            split = Substitution({})
            split.fix({c.same: by_places(c.same, c.witness) for c in comparisons})
            condition = split(condition)
        for round_ in range(_MOST_ROUNDS):
            named = Naming()
            plain = named(condition)
            asked = Query(self.solver, plain, self._tiers(plain, True, named), patience)
            if likely or round_:
                asked.assume_all()
            elif has_nonlinear(plain) and all(len(each.keys) <= 1 for each in self.invariants):
                asked.assume_first(2)  # Z3 starts afresh each time, so it pays to save rounds
            model = self._with_no_hits(asked.whole(), patience) if likely else None
            if (model := model or asked.model()) is None:
                return None
            query = asked.whole()
            if not model(short := named.short()) and (nearer := self._also(query, short, patience)):
                query, model = query & short, nearer
            uses = applications([query])
            tables = tuple(world.snapshot(kind, uses, model) for kind in self.interface.tables)
            if round_ or any(t.fillers and not t.kind.structure.always_full for t in tables):
                model = self._with_few_entries(query, plain & named(self.facts), patience) or model
            if (real := self._with_real_sums(query, uses, model, patience)) is None:
                condition &= real_sums.lessons(uses, model)
                continue
            lessons = []
            for witness in self._witnesses(uses, real, named):
                if not witness.model(query):
                    continue  # a search has found a copied rule
                unequal = all_of(self._unequal(c, witness, query) for c in comparisons)
                broken = all_of(
                    self._broken(invariant, witness, uses, f"{round_}.{at}")
                    for at, invariant in enumerate(self.invariants)
                )
                lessons.append(unequal & broken)
                if lessons[-1] is TRUE:
                    return witness
            if not lessons:
                raise RuntimeError("a model's tables do not meet the condition")
            condition &= lessons[0]
        raise UndecidedError("the solver's examples keep breaking an invariant, comparison or sum")

    def _witnesses(self, uses: world.Uses, model: Model, named: Naming) -> Iterator[Witness]:
        """The entries that do not matter are copies of one that does, or else zeros."""
        kinds = self.interface.tables
        ways = [[True] * len(kinds), [not kind.structure.always_full for kind in kinds]]
        snapshots = (
            tuple(
                world.snapshot(k, uses, model, alike) for k, alike in zip(kinds, way, strict=True)
            )
            for way in (*ways, [False] * len(kinds))
        )
        for tables in dict.fromkeys(snapshots):
            yield Witness(named.explained(world.with_tables(model, tables)), tables)

    def _with_no_hits(self, query: Term, patience: float | None) -> Model | None:
        """Counting many keys compares each with each, but not if the table has none of them."""
        uses = applications([query])
        kinds = (kind for kind in self.interface.tables if not kind.structure.always_full)
        lookups = (uses.get(Contents.of(kind, "old").has, ()) for kind in kinds)
        misses = all_of(~hit for hits in lookups if len(hits) > _MANY_KEYS for hit in hits)
        return None if misses is TRUE else self._also(given(misses)(query), misses, patience)

    def _also(self, query: Term, wish: Term, patience: float | None) -> Model | None:
        with suppress(UndecidedError):
            return Query(self.solver, query & wish, iter(()), patience or 5).model()
        return None

    def _with_few_entries(
        self, query: Term, condition: Term, patience: float | None
    ) -> Model | None:
        """Such tables are easier to read. At the condition's own keys, the invariants are known."""
        kinds = [kind for kind in self.interface.tables if not kind.structure.always_full]
        wishes = [
            all_of(world.holds_only(kind, world.keys_in(uses, kind)) for kind in kinds)
            for uses in (applications([condition]), applications([query]))
        ]
        sizes = [Contents.of(kind, "old").count(0) for kind in kinds]
        wishes += [all_of(size <= most for size in sizes) for most in (2, 16)]
        with suppress(UndecidedError):
            for wish in dict.fromkeys(wishes):
                if found := Query(self.solver, query & wish, iter(()), patience or 5).model():
                    return found
        return None

    def _with_real_sums(
        self, query: Term, uses: world.Uses, model: Model, patience: float | None
    ) -> Model | None:
        """A model like this one in which each sum is that of the bytes, if one is soon found."""
        if (real := real_sums.filled_in(uses, model))(query):
            return real
        near = self._also(query, real_sums.same_layout(uses, model), patience)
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
        if prod(len(t.rows) + t.filler_count for t in tables) > self.most_checks:
            raise UndecidedError("an example is too large to check against the invariants")
        model = witness.model
        variables = [term for _, key in invariant.keys for term in key]
        body = specialise(replacing({NOW: BEFORE})(invariant.body), model, variables)
        for rows in product(*(_newest_first(table) for table in tables)):
            numbers = (number for row in rows for number in row.key)
            if not model.with_values(dict(zip(variables, numbers, strict=True)))(body):
                keys = [
                    _named(table.kind, row, uses, model, f"{tag}.{at}")
                    for at, (table, row) in enumerate(zip(tables, rows, strict=True))
                ]
                return _at(invariant, [key for key, _ in keys]) & all_of(f for _, f in keys)
        return TRUE


def _in(condition: Term, comparisons: Sequence[Comparison]) -> list[Comparison]:
    used = set(subterms([condition])) if comparisons else ()
    return [comparison for comparison in comparisons if comparison.witness in used]


def _at(invariant: Invariant, keys: Iterable[Numbers]) -> Term:
    values = {NOW: BEFORE}
    for (_, variables), key in zip(invariant.keys, keys, strict=True):
        values |= dict(zip(variables, key, strict=True))
    return replacing(values)(invariant.body)


def _newest_first(table: Snapshot) -> list[world.Row]:
    """An entry that has not expired tells the solver more than one that has."""
    return [*table.rows, *sorted(table.filler_rows(), key=lambda row: -row.stamp)]


def _named(
    kind: TableType, row: world.Row, uses: world.Uses, model: Model, tag: str
) -> tuple[Numbers, Term]:
    """A term for a key of a model. For a filler it is a new key, which the table has if it can."""
    keys = world.keys_in(uses, kind)
    for candidate in keys:
        if tuple(map(model, candidate)) == row.key:
            return candidate, TRUE
    scalars = enumerate(kind.key.scalars)
    new = tuple(unknown(f"{kind.name} key {tag}.{at}", s.lo, s.hi) for at, s in scalars)
    cutoffs = (use.args[0] for use in uses.get(Contents.of(kind, "old").count, ()))
    since = max(
        (cutoff for cutoff in cutoffs if model(cutoff) <= row.stamp), key=model, default=FALSE
    )
    return new, world.holds_only(kind, keys, since) | world.is_another(kind, new, keys, since)
