"""libVig's contracts: functions in the spec language, in a file beside the C that they describe.

A parameter's annotation says how its C argument reads. Each `assert` is a precondition.
"""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vigil.validator.interface import NOW, PORTS
from vigil.validator.models import Model
from vigil.validator.shapes import Numbers, Shape
from vigil.validator.spec.expressions import Scope
from vigil.validator.spec.library import standard_names
from vigil.validator.spec.run import Run
from vigil.validator.spec.source import load
from vigil.validator.spec.state import to_numbers
from vigil.validator.spec.statements import Definition
from vigil.validator.spec.values import NONE, Builtin, Collection, Object, Value, number
from vigil.validator.tables import Table
from vigil.validator.terms import FALSE, Term
from vigil.validator.trace import Sent


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str  # a C integer type, or Emap, Counter, Key, Value, Out or Bytes
    detail: str  # the Value of Out[Value], or the length of Bytes[length]


@dataclass(eq=False)
class Output(Object):
    """An object of the caller's that the function may write."""

    shape: Shape
    when: Term = FALSE
    numbers: Numbers = ()

    def attribute(self, run: Run, name: str) -> Value:
        return (
            Builtin(name, self._write, (1, 1)) if name == "write" else super().attribute(run, name)
        )

    def _write(self, run: Run, value: Value) -> Value:
        if self.numbers:
            raise run.error("a contract writes each output in one place")
        self.when, self.numbers = run.active, to_numbers(run, self.shape, value)
        return NONE


@dataclass(frozen=True)
class Effect:
    broken: tuple[tuple[Term, str], ...]  # when each precondition fails, and its text
    result: Term | None
    tables: dict[str, Table]
    emitted: tuple[Sent, ...]
    logs: tuple[Sent, ...]


@dataclass(frozen=True)
class Contract:
    name: str
    parameters: tuple[Parameter, ...]
    returns: str
    definition: Definition

    def apply(
        self,
        args: Sequence[Value],
        tables: Mapping[str, Table],
        emitted: Sequence[Sent],
        logs: Sequence[Sent],
    ) -> Effect:
        """What a call does, after the step has sent those frames and records."""
        run = Run(self.name, dict(tables))
        names = {
            "emitted": Collection([(item.when, NONE) for item in emitted]),
            "logs": Collection([(item.when, NONE) for item in logs]),
        }
        written = self.definition
        scope = Scope(dict(names), written.scope)
        result = Definition(written.node, written.source, scope, {}).call(run, args, {})
        return Effect(
            tuple((o.violation, o.explain(Model()).message) for o in run.obligations),
            None if result is NONE else number(run, result),
            run.tables,
            *(tuple(item for item, _ in run.sent[noun]) for noun in ("frame", "record")),
        )


def _parameter(node: ast.arg) -> Parameter:
    kind, _, detail = ast.unparse(node.annotation or ast.Name("")).partition("[")
    return Parameter(node.arg, kind, detail.removesuffix("]"))


def load_contracts(paths: Iterable[Path]) -> dict[str, Contract]:
    scope = Scope(standard_names() | {"now": NOW, "PORTS": PORTS})
    return {
        node.name: Contract(
            node.name,
            tuple(map(_parameter, node.args.args)),
            ast.unparse(node.returns or ast.Constant(None)),
            Definition(node, source, scope, {}),
        )
        for source in map(load, paths)
        for node in source.tree.body
        if isinstance(node, ast.FunctionDef)
    }
