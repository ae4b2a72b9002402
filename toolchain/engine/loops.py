"""Decides, each time round a loop, which states go round again."""

from dataclasses import dataclass, field

from vigil.toolchain.engine.machine import Machine, PathEndsError
from vigil.toolchain.engine.state import State
from vigil.toolchain.engine.values import Pointer, Value
from vigil.validator.errors import UndecidedError
from vigil.validator.search import Search
from vigil.validator.terms import FALSE, TRUE, Term, all_of, eq
from vigil.validator.trace import Severity
from vigil.validator.walks import is_long_walk

MOST_TURNS = 100_000
MOST_OPEN_TURNS = 10_000  # of those that depend on the input: enough for each byte of a frame
_PATIENCE = 3.0
_LONG_WALK = 512  # turns


def possible(search: Search, condition: Term) -> bool:
    """False only if it certainly is not."""
    try:
        return search.possible(condition, _PATIENCE)
    except UndecidedError:
        search.solver.check_time()
        return True


def _same_value(a: Value, b: Value | None) -> Term:
    if isinstance(a, Term) and isinstance(b, Term):
        return eq(a, b)
    if isinstance(a, Pointer) and isinstance(b, Pointer) and a.target is b.target:
        return eq(a.offset, b.offset)
    return TRUE if a == b else FALSE


def _same_state(a: State, b: State) -> Term:
    if (a.memory, a.tables, len(a.emitted), len(a.logs)) != (
        b.memory,
        b.tables,
        len(b.emitted),
        len(b.logs),
    ):
        return FALSE
    return all_of(_same_value(value, b.registers.get(n)) for n, value in a.registers.items())


@dataclass
class Loop:
    """One stay in a loop."""

    turns: int = 0
    open_turns: int = 0
    previous: list[State] = field(default_factory=list)

    def again(self, machine: Machine, search: Search, states: list[State]) -> list[State]:
        self.turns += 1
        is_open = [s.path for s in states] != [s.path for s in self.previous]
        self.open_turns += is_open
        count = self.open_turns if is_open else self.turns
        look = count >= 4 and count.bit_count() == 1
        if look and count < _LONG_WALK and any(is_long_walk(it.path.term) for it in states):
            look = False  # an example is slow to find, and the loop's own counter may end it
        kept = []
        for state in states:
            try:
                if look and not self._goes_on(machine, search, state):
                    continue
                if self.turns > MOST_TURNS or self.open_turns > MOST_OPEN_TURNS:
                    message = f"a loop may run more than {count - 1} times"
                    remedy = "give the loop a smaller bound"
                    machine.fail(state, "", message, remedy, Severity.UNFINISHED)
                kept.append(state)
            except PathEndsError:
                continue
        self.previous = [state.fork(TRUE) for state in kept]
        return kept

    def _goes_on(self, machine: Machine, search: Search, state: State) -> bool:
        for before in self.previous:
            stuck = before.path.term & _same_state(state, before)
            if stuck is not FALSE and possible(search, state.path.term & stuck):
                machine.require(state, ~stuck, "termination", "goes round a loop for ever")
                state.path = state.path.assuming(~stuck)
        return possible(search, state.path.term)
