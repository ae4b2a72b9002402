"""Runs a protocol's top level. Only the nodes' functions are steps, so all else must be plain."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from vigil.validator.errors import InputError, Location
from vigil.validator.interface import ENTRY_POINTS, Interface
from vigil.validator.models import replacing
from vigil.validator.protocol.declared import Declared
from vigil.validator.protocol.ghosts import ghost_reference
from vigil.validator.protocol.lemmas import lemma
from vigil.validator.protocol.nodes import Node
from vigil.validator.spec.claims import base_scope
from vigil.validator.spec.expressions import STEP_ONLY, Scope
from vigil.validator.spec.library import standard_names
from vigil.validator.spec.run import Run
from vigil.validator.spec.source import Source
from vigil.validator.spec.statements import Definition, Names
from vigil.validator.spec.toplevel import Declarations, Files, is_invariant
from vigil.validator.spec.values import Builtin, Value, number
from vigil.validator.terms import FALSE

RESTART = "restart"
STEP_NAMES = ("pkt", "port", "out", "now", "log_room", "PORTS")
_MOST_NUMBERS = 64
_INTO_A_STEP = "move it into a node's function, such as sender_process()"


def handler_name(node: Node, entry: str) -> str:
    return f"{node.name}_{entry.removeprefix('nf_')}"


def _named(run: Run, value: Value) -> Value:
    """The same number. A proof about ghosts alone first tries to forget where it came from."""
    run.need_step("named()")
    term = replacing(run.named)(number(run, value))
    name = run.fresh(term.lo, term.hi)
    run.named[name] = term
    return name


@dataclass
class _Files(Files):
    set_once: frozenset[str] = frozenset()


@dataclass(eq=False, kw_only=True)
class _TopLevel(Declarations):
    """A spec's top level runs again for each packet. What this one skipped would be lost."""

    def statement(self, node: ast.stmt) -> bool:
        assert isinstance(self.files, _Files)
        before = dict(self.scope.names)
        goes_on, run = super().statement(node), self.run
        failing = any(obligation.violation is not FALSE for obligation in run.obligations)
        if isinstance(node, ast.Assert | ast.Return) or run.reach or failing:
            where = self.source.where(node)
            raise InputError("a protocol has no step at top level", where, _INTO_A_STEP)
        for name in self.files.set_once & before.keys():
            if self.scope.names[name] is not before[name]:
                raise InputError(f"`{name}` is already set", self.source.where(node), "rename one")
        return goes_on

    def call_for_effect(self, call: ast.Call) -> None:
        if not is_invariant(call):
            where = self.source.where(call)
            raise InputError("a protocol has no step at top level", where, _INTO_A_STEP)
        super().call_for_effect(call)

    def _names_set_by(self, node: ast.stmt) -> list[str]:
        where = self.source.where(node)
        raise InputError("this has no meaning outside a step", where, _INTO_A_STEP)


def _refuse_strays(names: Names, nodes: Sequence[Node], known: set[str], top: Location) -> None:
    prefixes = tuple(f"{node.name}_" for node in nodes)
    for name, value in names.items():
        stray = (name in ENTRY_POINTS or name.startswith(prefixes)) and name not in known
        if stray if isinstance(value, Definition) else name in known:
            where = value.source.where(value.node) if isinstance(value, Definition) else top
            remedy = f"a protocol's steps are the functions {', '.join(sorted(known))}"
            raise InputError(f"`{name}` is not a function for a node's step", where, remedy)


def refuse_unused(scope: Scope, source: Source) -> None:
    """It may be meant for a step, under a wrong name."""
    for name, value in scope.names.items():
        if isinstance(value, Definition) and value.source is source and not value.was_called:
            remedy = "remove it, or name it after a node and a step, as in sender_process"
            raise InputError(f"`{name}` never runs", source.where(value.node), remedy)


def read_top_level(
    declared: Declared, nodes: Sequence[Node], interface: Interface
) -> tuple[Files, Scope]:
    source, scope = declared.source, base_scope(interface)
    entries = ((n, entry) for n in nodes for entry in (*(b.entry for b in n.behaviours), RESTART))
    handlers = {handler_name(*pair) for pair in entries}
    for name, where in declared.places.items():
        if name in {*STEP_NAMES, *standard_names(), *handlers, "named", "invariant", "lemma"}:
            raise InputError(f"`{name}` has a meaning of its own", where, "choose another name")
    scope.names |= dict.fromkeys(STEP_NAMES, STEP_ONLY)
    scope.names["named"] = Builtin("named", _named, (1, 1))
    scope.names["lemma"] = Builtin("lemma", lemma, (1, _MOST_NUMBERS))
    scope.names |= {node.name: node for node in nodes}
    scope.names |= {kind.name: ghost_reference(kind) for kind in declared.ghosts}
    set_once = frozenset((*STEP_NAMES, *handlers, *declared.places))
    files = _Files(interface, {source.path: source}, set_once=set_once)
    between_steps = Run(f"{source.path} declarations", {}, in_step=False)
    _TopLevel(between_steps, source, scope, files=files).run_all(source.tree.body)
    _refuse_strays(scope.names, nodes, handlers, Location(str(source.path)))
    return files, scope
