"""Decides a condition, with the SAT solver of circuit.py or with Z3. All others ask here."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from functools import cached_property, lru_cache
from math import inf

import pysat
import z3
from vigil.validator.bits import BITWISE
from vigil.validator.blasting import has_nonlinear, is_nonlinear
from vigil.validator.circuit import Circuit
from vigil.validator.digests import Naming
from vigil.validator.errors import UndecidedError
from vigil.validator.lemmas import Lemmas
from vigil.validator.lifting import Lifting
from vigil.validator.models import Model, subterms
from vigil.validator.pace import Pace
from vigil.validator.smtlib import BitVectors, Encoding, Integers, Slices, name
from vigil.validator.terms import FALSE, Function, Term, all_of, eq
from vigil.validator.walk_ends import WalkEnds

VERSION = f"Z3 {z3.get_version_string()}, MiniSat 2.2 from PySAT {pysat.__version__}"
_FIRST_TRY = 0.5  # seconds; each round of tries is four times as long
_MOST_MEGABYTES, _MOST_CIRCUITS = 4096, 8
_MOST_MISSES = 3
_FOR_A_WALK = 20.0  # seconds, for a fact that all later conditions may use
_FEW_TERMS, _GLANCE = 1500, 0.2  # the latter in seconds
_VALUE = re.compile(r"\((t\d+)\s+(?:#x(\w+)|#b(\d+)|\(-\s+(\d+)\)|(\w+))\)")


class _InexactError(UndecidedError):
    """The gates' model gets a product or quotient wrong, so more time will not help them."""


class Way(Enum):
    BY_TURNS = auto()
    INTEGERS_FIRST = auto()  # for conditions that do little but order and subtract wide numbers
    GATES_ONLY = auto()  # for questions that are only worth a quick answer


class Solver:
    """Decides conditions until a deadline. It checks each model against our own evaluation."""

    def __init__(self, seconds: float, seed: int = 0) -> None:
        self._seed, self._way = seed, Way.BY_TURNS
        self._lifting, self.lemmas = Lifting(), Lemmas()
        self._circuits: list[Circuit] = []  # the last used first
        self._misses = 0  # how much more often the gates have failed than not, on products
        self.needed_cases = False  # for some condition, and so it is likely to for others
        self._pace = Pace()
        self.walk_ends = WalkEnds(self._for_a_walk)
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        """Moves the deadline to so long from now."""
        self._seconds, self._deadline = seconds, time.monotonic() + seconds

    @contextmanager
    def within_share(self, share: float, most: float = inf) -> Iterator[None]:
        """Brings the deadline nearer for a while, to so much of the whole limit from now."""
        deadline, seconds = self._deadline, min(share * self._seconds, most)
        self._deadline = min(deadline, time.monotonic() + self._pace.by_the_clock(seconds))
        try:
            yield
        finally:
            self._deadline = deadline

    @contextmanager
    def preferring(self, way: Way) -> Iterator[None]:
        before, self._way = self._way, way
        try:
            yield
        finally:
            self._way = before

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """With new gates for a while. An easy model is hard to find among those of a hard proof."""
        circuits, self._circuits = self._circuits, []
        try:
            yield
        finally:
            self._circuits = circuits

    @cached_property
    def _context(self) -> z3.Context:
        z3.set_param(ctrl_c=False, memory_max_size=_MOST_MEGABYTES)
        return z3.Context()

    def is_late(self) -> bool:
        return time.monotonic() >= self._deadline

    def check_time(self) -> None:
        if self.is_late():
            raise UndecidedError(f"no answer within the time limit of {self._seconds:g} s")

    def solve(
        self,
        condition: Term,
        patience: float | None = None,
        order: Sequence[Encoding] | None = None,
    ) -> Model | None:
        """A model of the condition, or None if it has none. Raises UndecidedError otherwise."""
        if condition is FALSE:
            return None
        if Model()(condition):
            return Model()
        if order is None and self._lifting(condition) is FALSE:
            return None
        started, paced = time.monotonic(), self._pace.by_the_clock
        if self._way is Way.GATES_ONLY:
            self.check_time()
            return self.solve_by_gates(condition, paced(patience or _FIRST_TRY))
        exact, shaped = True, self._lifting(condition) if order is None else condition
        attempts = _attempts(order, shaped, self._way is Way.INTEGERS_FIRST)
        hopeful = order is None and self._way is Way.BY_TURNS and has_nonlinear(shaped)
        hopeful = hopeful and not is_large(shaped)
        if hopeful and self._misses >= _MOST_MISSES:
            next(attempts)  # the gates' first try, which leaves products out
        turns = Counter[type]()
        for encoding, seconds in attempts:
            self.check_time()
            end = self._deadline if patience is None else started + paced(patience)
            if (left := min(end, self._deadline) - time.monotonic()) <= 0:
                break
            try:
                with self._pace.measuring():
                    if encoding:
                        turn = turns[type(encoding)]
                        turns[type(encoding)] += 1
                        return self.solve_as(encoding, condition, min(paced(seconds), left), turn)
                    if exact:
                        self._misses += hopeful
                        model = self.solve_by_gates(condition, min(paced(seconds), left))
                        self._misses -= 2 * hopeful
                        return model
            except _InexactError:
                exact = False
            except UndecidedError:
                continue
        self.check_time()
        raise UndecidedError("the solver gave no answer")

    def _for_a_walk(self, condition: Term) -> Model | None:
        """Any model, if the solver stalls. So only the deadline is an error."""
        with suppress(UndecidedError):
            return self.solve(Naming()(condition), _FOR_A_WALK)
        self.check_time()
        return Model()

    def solve_by_gates(self, condition: Term, seconds: float) -> Model | None:
        """One try, with the SAT solver."""
        end, lifted = time.monotonic() + seconds, self._lifting(condition)
        terms = _terms_of(lifted)
        wanted = set(terms)
        costs = {circuit: circuit.cost(wanted) for circuit in self._circuits}
        circuit = min(costs, key=costs.__getitem__, default=None)
        if circuit is None or costs[circuit] > len(terms):
            circuit = Circuit(self._lifting)
        others = (other for other in self._circuits if other is not circuit)
        self._circuits = [circuit, *others][:_MOST_CIRCUITS]
        model = circuit.solve(lifted, terms, end)
        if model and not model(condition):
            if has_nonlinear(lifted):
                with suppress(UndecidedError):
                    pinned = lifted & self._lifting(_same_products(terms, model))
                    if (other := circuit.solve(pinned, _terms_of(pinned), end)) and other(
                        condition
                    ):
                        return other
                raise _InexactError("the solver gave no answer")
            raise RuntimeError("the solver's model does not meet the condition")
        return model

    def solve_as(
        self, encoding: Encoding, condition: Term, seconds: float, turn: int = 0
    ) -> Model | None:
        """One try, in one encoding. Each turn has a seed of its own."""
        whole, condition = condition, encoding.prepared(condition)
        self._run(f"(reset)(set-option :timeout {int(seconds * 1000) + 1})")
        self._run(f"(set-option :random-seed {(self._seed + turn) % 2**32})")
        self._run(encoding.script([condition]))
        try:
            answer = self._run(encoding.check)
        except z3.Z3Exception as error:
            raise UndecidedError("the solver gave up") from error
        if answer == "unsat":
            return None
        if answer != "sat":
            raise UndecidedError("the solver gave no answer")
        model = self._model(encoding, [t for t in subterms([condition]) if t.op == "apply"])
        if not model(whole):
            raise RuntimeError("the solver's model does not meet the condition")
        return model

    def _run(self, commands: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(self._context.ref(), commands)).strip()

    def _model(self, encoding: Encoding, unknowns: list[Term]) -> Model:
        raw = {}
        text = self._run(f"(get-value ({' '.join(map(name, unknowns))}))") if unknowns else ""
        for symbol, hexadecimal, binary, negative, word in _VALUE.findall(text):
            if hexadecimal or binary:
                raw[symbol] = int(hexadecimal, 16) if hexadecimal else int(binary, 2)
            else:
                raw[symbol] = int({"true": 1, "false": 0}.get(word, word or f"-{negative}"))
        points: dict[Function, dict[tuple[int, ...], int]] = {u.param: {} for u in unknowns}
        partial = Model(points)
        for use in unknowns:  # arguments come before the uses that hold them
            value = encoding.decode(use, raw[name(use)])
            points[use.param][tuple(map(partial, use.args))] = value
        return Model(points)


@lru_cache(1)
def _terms_of(condition: Term) -> Sequence[Term]:
    return subterms([condition])


def is_large(condition: Term) -> bool:
    return len(_terms_of(condition)) > _FEW_TERMS


def _same_products(terms: Sequence[Term], model: Model) -> Term:
    """That each has the operands of a model, and its true value. The rest can often make way."""
    parts = (part for term in terms if is_nonlinear(term) for part in (*term.args, term))
    return all_of(eq(part, model(part)) for part in parts)


def _has_twin_products(terms: Sequence[Term]) -> bool:
    """Whether two divide by the same, as where an NF and its spec work out one thing apart."""
    uses = Counter(term.args[1] for term in terms if term.op == "div" and term.args[0].args)
    return max(uses.values(), default=0) > 1


def _attempts(
    order: Sequence[Encoding] | None, condition: Term, integers_first: bool
) -> Iterator[tuple[Encoding | None, float]]:
    """The ways by turns, for longer each time. None is the SAT solver, which mostly does best."""
    terms = _terms_of(condition)
    scale = min(max(len(terms) / 500, 1), 4)  # even an easy large one takes time
    ways: Sequence[tuple[Encoding | None, float]]
    if order is not None:
        ways = [(encoding, scale) for encoding in order]
    elif integers_first:
        ways = [(Slices(), scale), (None, scale * 2), (BitVectors(), scale / 2)]
    elif not has_nonlinear(condition):
        ways = [(None, scale * max(scale, 2)), (BitVectors(), scale), (Slices(), scale / 2)]
        ways = [*ways, (Integers(), scale / 4)]
        if len(terms) <= _FEW_TERMS:  # where gates stall on these, integers often answer at once
            yield from ((None, _GLANCE), (Slices(), _GLANCE * scale))
    elif len(terms) > _FEW_TERMS:  # its products are a small part, and mostly need only matching
        ways = [(None, scale * scale), (Integers(), scale), (BitVectors(), scale)]
    elif _has_twin_products(terms):
        ways = [(None, scale / 50), (Integers(), scale / 2), (None, scale * 4)]
        ways = [*ways, (Integers(), scale), (Integers(), scale / 2), (BitVectors(), scale)]
    elif any(term.op in BITWISE for term in terms):
        ways = [(None, scale / 50), (BitVectors(), scale), (Integers(), scale)]
    else:
        again = Integers(), scale / 2  # on products Z3 is quick or it stalls, by its seed's luck
        ways = [(None, scale / 50), (Integers(), scale), again, again, (BitVectors(), scale), again]
    for power in range(10):
        yield from ((way, _FIRST_TRY * share * 4**power) for way, share in ways)
