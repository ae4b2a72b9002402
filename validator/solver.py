"""The one module that talks to a solver."""

import re
import time
from collections.abc import Iterator, Sequence

import z3
from vigil.validator.bits import BITWISE
from vigil.validator.errors import UndecidedError
from vigil.validator.models import Model, subterms
from vigil.validator.residues import is_residue
from vigil.validator.smtlib import BitVectors, Encoding, Integers, LinearIntegers, name
from vigil.validator.terms import FALSE, Function, Term

VERSION = f"Z3 {z3.get_version_string()}"
_FIRST_TRY = 0.5  # seconds; each round of tries is four times as long
_MOST_MEGABYTES = 4096
_VALUE = re.compile(r"\((t\d+)\s+(?:#x(\w+)|#b(\d+)|\(-\s+(\d+)\)|(\w+))\)")


class Solver:
    """Decides conditions until a deadline. It checks each model against our own evaluation."""

    def __init__(self, seconds: float, seed: int = 0) -> None:
        self._seconds, self._seed = seconds, seed
        self._deadline = time.monotonic() + seconds
        z3.set_param(ctrl_c=False, memory_max_size=_MOST_MEGABYTES)
        self._context = z3.Context()

    def check_time(self) -> None:
        if time.monotonic() >= self._deadline:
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
        end = self._deadline if patience is None else time.monotonic() + patience
        for encoding, seconds in _attempts(order or _likely_order(condition), condition):
            self.check_time()
            left = min(end, self._deadline) - time.monotonic()
            if left <= 0:
                break
            try:
                return self.solve_as(encoding, condition, min(seconds, left))
            except UndecidedError:
                continue
        raise UndecidedError("the solver gave no answer")

    def solve_as(self, encoding: Encoding, condition: Term, seconds: float) -> Model | None:
        """One try, in one encoding."""
        self._run(f"(reset)(set-option :timeout {int(seconds * 1000) + 1})")
        self._run(f"(set-option :random-seed {self._seed})")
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
        if not model(condition):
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


def _likely_order(condition: Term) -> list[Encoding]:
    terms = subterms([condition])
    # What search.py leaves of a checksum is mostly to find an example, which bits do well, unless
    # the NF adds the carries itself.
    carries = any(t.op == "bits" and t.param[0] == 16 and t.args[0].op == "sum" for t in terms)
    arithmetic = any(t.op in ("mul", "div", "rem") and not is_residue(t) for t in terms)
    logic = any(term.op in BITWISE for term in terms)
    if carries and not arithmetic and not logic:
        return [LinearIntegers(), BitVectors(), Integers()]
    return [Integers(), BitVectors()] if arithmetic and not logic else [BitVectors(), Integers()]


def _attempts(order: Sequence[Encoding], condition: Term) -> Iterator[tuple[Encoding, float]]:
    """The encodings by turns, for longer each time."""
    scale = min(max(len(subterms([condition])) / 500, 1), 4)  # even an easy large one takes time
    for power in range(10):
        for encoding in order:
            yield encoding, _FIRST_TRY * scale * 4**power
