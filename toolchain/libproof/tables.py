"""The goals that make a table function meet its contract.

The proof file says which abstract table the C's memory stands for. The contract runs on the one
before the call, and must leave the one after it.
"""

from copy import copy
from dataclasses import dataclass, replace

from vigil.toolchain import ir
from vigil.toolchain.contracts import INTEGERS
from vigil.toolchain.engine.state import State
from vigil.toolchain.libproof import rule_lists
from vigil.toolchain.libproof.arguments import Arguments, Case, any_word
from vigil.toolchain.libproof.clauses import Clause, Goal
from vigil.toolchain.libproof.opaque import check_opaque
from vigil.toolchain.libproof.records import TableVerifier
from vigil.toolchain.libproof.searches import SEARCH, Search
from vigil.toolchain.libproof.views import Array
from vigil.validator import world
from vigil.validator.bits import ones
from vigil.validator.buffers import shifted
from vigil.validator.errors import Location, UndecidedError
from vigil.validator.interface import BEFORE, MAX_FRAME, NOW, TIME_END, TableType
from vigil.validator.models import Substitution, applications, replacing
from vigil.validator.rules import RULE
from vigil.validator.shapes import Group, Scalar, Shape
from vigil.validator.spec import values as spec
from vigil.validator.spec.contracts import Contract, Output, OutputBytes, Situation
from vigil.validator.spec.structures import reference
from vigil.validator.structures import LPM, MAGLEV, MAX_TIMERS, POOL, Structure
from vigil.validator.tables import Contents, Definitions, Entry, Table
from vigil.validator.terms import (
    FALSE,
    TRUE,
    Term,
    all_of,
    const,
    eq,
    nonzero,
    total,
    unknown,
    within,
)

CAPACITY = unknown("capacity", 0, 1 << 30)
# A table that declares fewer has zeros for the rest, and a stricter bound on its timers.
_LIFETIMES = tuple(unknown(f"lifetime {timer}", 0, TIME_END - 1) for timer in range(MAX_TIMERS))
_SMALL = 3
_ANY, _INDEX = Scalar(0, 64, "unsigned"), INTEGERS["uint32_t"]


def table_type(structure: Structure) -> TableType:
    """A key or value of any C type is one number here, as records.py explains."""
    numbered = structure.dense or structure in (POOL, LPM)
    key = Shape("Key", _INDEX if numbered else _ANY)
    value = Shape("Value", Group((), ()) if structure is POOL else _ANY)
    kind = TableType("table", structure, ("table",), key, value, CAPACITY, None, Location(""))
    return replace(kind, lifetimes=_LIFETIMES) if structure.timed else kind


@dataclass(frozen=True)
class Abstraction:
    """The abstract table that one state stands for."""

    verifier: TableVerifier
    kind: TableType
    state: State

    def _ask(self, function: str, *args: Term) -> list[Term]:
        # A state must stand for the same table when the next call comes, however late that is.
        names = {n: value for n, value in self.verifier.names(self.state).items() if n != "now"}
        return self.verifier.annotations.numbers(function, [*args], names)

    @property
    def is_counted(self) -> bool:
        """The C keeps no count of its entries, so its size is known only through its records."""
        return self.kind.structure.finite and not self.kind.structure.dense

    def entry(self, key: Term) -> Entry:
        present, value, stamp, extra = self._ask("entry", key)
        start = Contents.of(self.kind, "")
        is_rule = self.kind.value is RULE
        numbers = rule_lists.fields_of(value) if is_rule else (value,) * len(start.values)
        stamp, extra = (
            n if f.hi else FALSE for n, f in ((stamp, start.stamp), (extra, start.extra))
        )
        return Entry(nonzero(present), numbers, stamp, extra)

    def byte(self, key: Term, at: Term) -> Term:
        frames = self.verifier.names(self.state).get("frames")
        if not self.kind.structure.framed or not isinstance(frames, Array):
            return FALSE
        return shifted(frames.contents.data, self._ask("frame_start", key)[0]).read(at)

    def size(self) -> Term:
        return self._ask("size")[0]

    def definitions(self, moment: str) -> Definitions:
        contents = Contents.of(self.kind, moment)
        found: Definitions = {contents.has: lambda key: self.entry(key).present}
        for at, function in enumerate(contents.by_key[1:]):
            found[function] = lambda key, at=at: self.entry(key).numbers[at]
        found |= {f: lambda index: self._ask("key_of", index + 1)[0] for f in contents.key_at}
        found[contents.byte] = self.byte
        if not self.is_counted:
            found[contents.count] = lambda _: self.size()
        return found

    def _holds_entry(self, slot: Term) -> Term:
        key = self._ask("key_of", slot)[0]
        return (
            self.kind.key.holds((key,))
            & self.entry(key).present
            & eq(self._ask("slot_of", key)[0], slot)
        )

    def lemmas(self, key: Term) -> list[Clause]:
        """What an NF's proof takes to be true of every table, and what `counting` rests on."""
        axioms = world.entry_axioms(Table.at_start(self.kind), (key,))
        name = "the abstract table meets the validator's axioms"
        found = [Clause((), Substitution(self.definitions("old"))(axioms), name)]
        if not self.is_counted:
            return [*found, Clause((), within(self.size(), 0, CAPACITY), "the size is in range")]
        slot = self._ask("slot_of", key)[0]
        placed = within(slot, 1, CAPACITY) & eq(self._ask("key_of", slot)[0], key)
        return [
            *found,
            Clause((), ~self.entry(key).present | placed, "each entry has its own record"),
        ]

    def is_small(self) -> Term:
        """With so few records, the size is simply counted."""
        if not self.is_counted:
            return CAPACITY <= _SMALL
        held = (
            (slot <= CAPACITY) & self._holds_entry(const(slot)) for slot in range(1, _SMALL + 1)
        )
        return (CAPACITY <= _SMALL) & eq(Contents.of(self.kind, "old").count(0), total(held))

    def counting(self) -> list[Clause]:
        """Entries and the records that hold one pair off. A table is full when all records do."""
        if not self.is_counted:
            return []
        size, slot = Contents.of(self.kind, "old").count(0), unknown("any record", 0, ones(32))
        free = unknown("a free record", 0, ones(32))
        return [
            Clause((), size <= CAPACITY),
            Clause((), eq(size, CAPACITY) | (within(free, 1, CAPACITY) & ~self._holds_entry(free))),
            Clause(
                (slot,), (size < CAPACITY) | ~within(slot, 1, CAPACITY) | self._holds_entry(slot)
            ),
        ]


def _any_key(kind: TableType) -> Term:
    return (
        any_word("any key")
        if kind.structure is LPM
        else unknown("any key", 0, kind.key.scalars[0].hi)
    )


def _lifetimes(structure: Structure) -> dict[str, Term]:
    """The fields that a host fills in before it creates a table."""
    return {f"lifetimes{at}": each for at, each in enumerate(table_type(structure).lifetimes)}


def _declared(structure: Structure) -> dict[str, Term]:
    return {"capacity": CAPACITY, **_lifetimes(structure)}


def _invariant(verifier: TableVerifier, state: State) -> list[Clause]:
    return verifier.annotations.call("invariant", [], verifier.names(state)).clauses


def _demand_invariant(verifier: TableVerifier, state: State, structure: Structure) -> None:
    verifier.demand_numbers(state)
    for name, number in _declared(structure).items():
        same = eq(verifier.fields(state).field(name), number)
        verifier.demand(state, Clause((), same, f"the state's {name} is the declared one"))
    for clause in _invariant(verifier, state):
        verifier.demand(state, clause)


def _keeps_declaration(contract: Contract, kind: TableType, values: list[spec.Value]) -> Clause:
    """The axioms that come from NF_STATE. The C never sees it, so the contract must keep them."""
    if kind.structure is MAGLEV:
        kind = replace(kind, bounds=(FALSE, CAPACITY - 1))
    elif kind.value.scalars and not kind.structure.timed:
        least, most = (unknown(f"the {end} value", -1, 1 << 64) for end in ("least", "greatest"))
        kind = replace(kind, bounds=(least, most))
    # An output is written only once, so this run has its own.
    own = [copy(v) if isinstance(v, Output | OutputBytes) else v for v in values[1:]]
    effect = contract.apply([reference(kind), *own], _situation(kind), lambda choice: choice)
    table = effect.tables[kind.name]
    entry = table.entry((_any_key(kind),))
    kept = ~entry.present | table.admits(entry.value)
    kept &= eq(table.size, CAPACITY) if kind.structure.always_full else TRUE
    wrong = ~kept & effect.ensured & all_of(~broken for broken, _ in effect.broken)
    wrong &= world.table_axioms(kind, applications([wrong])) & (kind.structure.most >= CAPACITY)
    return Clause((), ~wrong, "the contract keeps the table as NF_STATE declares it")


def _situation(kind: TableType) -> Situation:
    tables = {kind.name: Table.at_start(kind)}
    return Situation(unknown("in nf_process", 0, 1), tables, FALSE, FALSE)


def _any_table(verifier: TableVerifier, structure: Structure) -> State:
    """Any state that meets the invariant, which last held at some time up to now."""
    state, earlier = verifier.start(False, _declared(structure)), replacing({NOW: BEFORE})
    verifier.assume(state, Clause((), (BEFORE <= NOW) & (structure.most >= CAPACITY)))
    for clause in _invariant(verifier, state):
        verifier.assume(state, Clause(clause.variables, earlier(clause.body)))
    return state


def prove_creation(
    verifier: TableVerifier, function: ir.Function, structures: list[Structure]
) -> list[State]:
    """It makes the invariant true of a new table."""
    if function.signature != "void (ptr, i64)":
        raise UndecidedError(f"{function.name} has the wrong type")
    start = verifier.start(True, _lifetimes(structures[0]))
    verifier.assume(start, Clause((), structures[0].most >= CAPACITY))
    verifier.small = CAPACITY <= _SMALL
    states = verifier.call(function, start, [verifier.table, CAPACITY])
    for state in states:
        _demand_invariant(verifier, state, structures[0])
        for kind in map(table_type, structures):
            table, key = Abstraction(verifier, kind, state), _any_key(kind)
            entry = table.entry(key)
            if kind.structure.always_full:
                zeroed = eq(entry.value[0], 0) & eq(entry.extra, 0)
                new = eq(table.size(), CAPACITY) & (~entry.present | zeroed)
            else:
                new = ~entry.present & (TRUE if table.is_counted else eq(table.size(), 0))
            verifier.demand(
                state, Clause((), new, "a new table is as the validator takes it to be")
            )
    return states


def prove_lemmas(verifier: TableVerifier, structures: list[Structure]) -> list[State]:
    """They follow from the invariant."""
    state, verifier.small = _any_table(verifier, structures[0]), CAPACITY <= _SMALL
    for kind in map(table_type, structures):
        for clause in Abstraction(verifier, kind, state).lemmas(_any_key(kind)):
            verifier.demand(state, clause)
    return [state]


def prove_function(
    verifier: TableVerifier,
    function: ir.Function,
    contract: Contract,
    structure: Structure,
    case: Case,
) -> list[State]:
    kind, start = table_type(structure), _any_table(verifier, structure)
    verifier.value_type = rule_lists.value_type(contract)
    searches = rule_lists.searches_rules(contract)
    kind = replace(kind, value=RULE) if searches else kind
    before = Abstraction(verifier, kind, start.fork(TRUE))
    counting, verifier.small = before.counting(), before.is_small()
    for clause in counting:
        verifier.assume(start, clause)
    arguments = Arguments(verifier, start, contract, case, kind)
    check_opaque(contract, structure)
    # It uses none of the facts, which are about the C.
    verifier.goals().append(Goal(_keeps_declaration(contract, kind, arguments.values), 0))
    effect = contract.apply(arguments.values, _situation(kind), lambda choice: choice)
    old = before.definitions("old")
    for broken, _ in effect.broken:
        verifier.assume(start, Clause((), ~Substitution(old)(broken)))
    search = Search(verifier, start, arguments.values) if contract.name == SEARCH else None
    states = verifier.call(function, start, arguments.c_values)
    # A new record is written without being read, so no term would bring it into the count.
    for clause in (clause for clause in counting if clause.variables):
        verifier.assume(
            start, Clause((), all_of(clause.at((i,)) for i in (*verifier.touched, CAPACITY)))
        )
    for state in states:
        if verifier.pointers(state) != verifier.pointers(start):
            raise UndecidedError("the table's arrays are not the ones that it had")
        _demand_invariant(verifier, state, structure)
        after, wanted = Abstraction(verifier, kind, state), effect.tables[kind.name]
        concrete = Substitution(old | after.definitions("new") | arguments.choices(state))
        key, left = (_any_key(kind),), Table.at_start(kind, "new")
        same = wanted.entry(key).same(left.entry(key), unknown("any byte", 0, MAX_FRAME - 1))
        same &= TRUE if after.is_counted else eq(wanted.size, left.size)
        verifier.demand(
            state, Clause((), concrete(same), "the table ends as the contract leaves it")
        )
        if searches:
            result = arguments.result(state)
            for clause in rule_lists.first_match_goals(kind, effect.result, result, *key, old):
                verifier.demand(state, clause)
        else:
            claims = arguments.claims(state, effect)
            if search:
                claims = search.claims(kind, effect, arguments.result(state), *key)
            for name, claim in claims:
                verifier.demand(state, Clause((), concrete(claim), name))
        if effect.emitted or effect.logs or state.emitted or state.logs:
            verifier.demand(state, Clause((), FALSE, "a table function sends nothing"))
    return states
