"""A protocol as moves: each is one step of one node, or its restart, with the file's function."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from vigil.validator import outputs
from vigil.validator.conjuncts import contradictory, given
from vigil.validator.errors import InputError, Location
from vigil.validator.interface import (
    CONTROL,
    LOG_ROOM,
    PORT,
    PORTS,
    PORTS_SETTING,
    PROCESS,
    Interface,
    Setting,
    TableType,
    step_input,
)
from vigil.validator.models import Definitions, Substitution, replacing
from vigil.validator.obligations import Comparison, Gap, Invariant, Obligation
from vigil.validator.protocol.declared import Declared
from vigil.validator.protocol.ghosts import ghost_reference
from vigil.validator.protocol.nodes import LOCAL_NOW, Behaviour, Node
from vigil.validator.protocol.top_level import (
    RESTART,
    STEP_NAMES,
    handler_name,
    read_top_level,
    refuse_unused,
)
from vigil.validator.shapes import Numbers
from vigil.validator.spec import headers
from vigil.validator.spec.claims import claim_sites
from vigil.validator.spec.expressions import STEP_ONLY, Scope
from vigil.validator.spec.outcome import Out
from vigil.validator.spec.regions import Region, Store
from vigil.validator.spec.run import Run
from vigil.validator.spec.statements import Definition
from vigil.validator.spec.toplevel import COMMON
from vigil.validator.spec.values import NONE, Value
from vigil.validator.tables import Contents, Table, redefining
from vigil.validator.terms import FALSE, TRUE, Function, Term, all_equal, any_of, const, eq

_FEW = 8


@dataclass(frozen=True)
class Move:
    title: str
    entry: str
    obligations: Sequence[Obligation]
    possible: Term
    outputs: Substitution  # from `out` to what the node's spec does
    meanings: Substitution  # from what named() gave to what it was given
    after: Substitution  # from the tables before the move to those after it
    goes_on: Term  # it meets every assumption, and with it what its lemmas show
    comparisons: Sequence[Comparison]
    reach: dict[Location, Term]
    assumptions: Sequence[Gap]
    written: dict[str, list[Numbers]]  # the keys, for each table

    @cached_property
    def _known(self) -> Substitution:
        return given(self.possible)

    def define(self, term: Term) -> Term:
        """The same value in a real move, over the inputs and the tables before it."""
        return self._known(self.outputs(self.meanings(term)))


@dataclass(frozen=True)
class Protocol:
    file: str
    interface: Interface
    invariants: Sequence[Invariant]
    moves: Sequence[Move]
    claims: Sequence[Location]
    of_nodes: frozenset[Function]  # the unknowns for their tables and clocks
    text: str  # its own and its nodes', as in a Spec
    constants: Sequence[Setting]

    def reaching(
        self, sites: Container[Location]
    ) -> Iterator[tuple[Move, dict[Location, Term], list[Comparison]]]:
        """When each move reaches those claims, which may grow fewer meanwhile.

        First with each constant at its least, where most of a large assumption may fold away.
        """
        least = {it.value: const(it.least) for it in self.constants}
        for values, move in product((least, {}) if len(least) > 1 else ({},), self.moves):
            fix = replacing(values)
            possible = fix(move.possible) & all_equal(values, values.values())
            own = ((site, when) for site, when in move.reach.items() if site in sites)
            wanted = {site: possible & fix(move.define(when)) for site, when in own}
            yield move, wanted, [comparison.after(move.define) for comparison in move.comparisons]


def _interface(declared: Declared, nodes: Sequence[Node]) -> Interface:
    own = (replace(s, name=s.owner + s.name, owner="") for n in nodes for s in n.settings.values())
    tables = dict.fromkeys(kind for n in nodes for kind in (*n.tables.values(), n.clock))
    settings = (PORTS_SETTING, *own, *declared.constants)
    return Interface(settings, (*tables, *declared.ghosts), (), ())


def _run(title: str, handler: Value | None, tables: dict[str, Table], args: list[Value]) -> Run:
    run = Run(title, tables)
    if isinstance(handler, Definition):
        run.where = handler.source.where(handler.node)
        if handler.call(run, args, {}) is not NONE or any(run.sent.values()):
            raise run.error("a protocol's function returns and sends nothing", "only watch `out`")
    for gap in run.holes:
        run.forbid(gap.condition, gap.where, f"the protocol needs that {gap.assumption}")
    return run


def _wiped(kind: TableType) -> Definitions:
    """A table as start-up leaves it."""
    old, new = Contents.of(kind, "old"), Contents.of(kind, "reloaded")
    if kind.loaded:
        return dict(zip(old.functions, new.functions, strict=True))
    cleared = (*old.values, old.extra) if kind.structure.always_full else (old.has, old.count)
    return dict.fromkeys(cleared, lambda *_: FALSE)


def _gathered(obligations: Sequence[Obligation]) -> list[Obligation]:
    """One for all that a line of a long loop gives."""
    groups: dict[object, list[Obligation]] = {}
    for it in obligations:
        groups.setdefault(it.site or it, []).append(it)

    def joined(group: list[Obligation]) -> Obligation:
        violation = any_of(it.violation for it in group)
        return Obligation(violation, group[0].explain)

    parts = ([joined(group)] if len(group) > _FEW else group for group in groups.values())
    return [it for part in parts for it in part]


def _move(
    title: str, entry: str, run: Run, declared: Declared, possible: Term, define: Substitution
) -> Move:
    ghosts = {kind.name for kind in declared.ghosts}
    for name, when, where in run.writes:
        run.reach[where] = run.reach.get(where, FALSE) | when
        if name not in ghosts:
            raise InputError(f"a protocol cannot change {name}", where, "write only to ghosts")
    meanings = replacing(run.named)
    return Move(
        title,
        entry,
        _gathered([o for o in run.obligations if not contradictory(o.violation)]),
        possible,
        define,
        meanings,
        Substitution(redefining(run.tables.values())),
        ~run.discarded & run.shown,
        run.comparisons,
        run.reach,
        [gap for gap in run.gaps if gap not in run.holes],
        {name: [key for _, key in table.written()] for name, table in run.tables.items()},
    )


def _step(
    node: Node, does: Behaviour, scope: Scope, declared: Declared, tables: dict[str, Table]
) -> Move:
    title, data, args = f"{node.name}, as {does.nf}", step_input(does.entry), list[Value]()
    scope.names |= dict.fromkeys(STEP_NAMES, STEP_ONLY)
    scope.names |= {"out": Out(does.entry), "now": LOCAL_NOW, "log_room": LOG_ROOM}
    if does.entry == PROCESS and data:
        packet = Region(Store("pkt", *data, is_input=True), headers.ETHERNET, port=PORT)
        scope.names |= {"pkt": packet, "port": PORT}
    elif does.entry == CONTROL and data:
        args.append(Region(Store("msg", *data, is_input=True), headers.BYTES))
    ticking, clock = Run(title, tables | dict(does.trace.tables)), ghost_reference(node.clock)
    (before,) = tables[node.clock.name].entry((FALSE,)).value
    clock.set_attribute(ticking, "value", LOCAL_NOW)
    run = _run(title, scope.names.get(handler_name(node, does.entry)), ticking.tables, args)
    possible = (before <= LOCAL_NOW) & eq(PORTS, node.settings["PORTS"].value)
    possible &= does.trace.condition
    # A spec does not say what libVig answered, so that stays unknown.
    unsaid = {f for answers in outputs.ANSWERS.values() for f in (answers.count, answers.value)}
    said = outputs.definitions(replace(does.trace, tables={})).items()
    define = Substitution({function: d for function, d in said if function not in unsaid})
    return _move(title, does.entry, run, declared, possible, define)


def _restart(node: Node, scope: Scope, declared: Declared, tables: dict[str, Table]) -> Move:
    """Its function sees the tables before they are lost. nf_init is then a step like any other."""
    scope.names |= dict.fromkeys(STEP_NAMES, STEP_ONLY)
    run = _run(node.name, scope.names.get(handler_name(node, RESTART)), dict(tables), [])
    move = _move(node.name, RESTART, run, declared, TRUE, Substitution({}))
    changes = dict(move.after.definitions)
    for kind in (*node.tables.values(), node.clock):
        changes |= _wiped(kind)
    return replace(move, after=Substitution(changes))


def read_protocol(declared: Declared, nodes: Sequence[Node]) -> Protocol:
    interface = _interface(declared, nodes)
    files, scope = read_top_level(declared, nodes, interface)
    tables, moves = {kind.name: Table.at_start(kind) for kind in interface.tables}, []
    for node in nodes:
        moves += [_step(node, does, scope, declared, tables) for does in node.behaviours]
        moves.append(_restart(node, scope, declared, tables))
    refuse_unused(scope, declared.source)
    own = (tables[kind.name].start for kind in interface.tables if kind not in declared.ghosts)
    of_nodes = frozenset(function for contents in own for function in contents.functions)
    ghosts = [kind.name for kind in declared.ghosts if not kind.loaded]
    written = (file for file in files.sources.values() if file.path.parent != COMMON)
    claims = sorted({site for file in written for site in claim_sites(file, ghosts)})
    file, text = str(declared.source.path), repr([files.text, *(node.text for node in nodes)])
    rest = claims, of_nodes, text, declared.constants
    return Protocol(file, interface, files.invariants, moves, *rest)
