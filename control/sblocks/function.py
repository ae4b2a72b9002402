"""A security function: a graph, with the rules of each element that takes any."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vigil.control.launch import Launch, Proof
from vigil.control.output import warn
from vigil.control.programs import SECONDS, Progress, built, proof_of, refusal
from vigil.control.sblocks import firewall
from vigil.control.sblocks.records import Legend
from vigil.control.sblocks.snort import read as snort
from vigil.toolchain.graphs.elements import Element
from vigil.toolchain.graphs.graph import read_graph
from vigil.toolchain.graphs.writing import least_ports, number_of
from vigil.toolchain.locate import GRAPH, NfSource, locate
from vigil.toolchain.paths import SHIPPED_NFS
from vigil.toolchain.supervise import supervise
from vigil.validator.errors import InputError

_SHIPPED = SHIPPED_NFS / "sblocks"


@dataclass(frozen=True)
class Table:
    name: str
    element: int
    is_firewall: bool  # whose rules can change while it runs
    is_given: bool
    rows: tuple[str, ...]

    @property
    def text(self) -> bytes:
        return "".join(f"{row}\n" for row in self.rows).encode()


@dataclass(frozen=True)
class Function:
    source: NfSource
    ports: int
    legend: Legend
    tables: tuple[Table, ...]
    origins: tuple[tuple[str, str], ...]  # the file of each firewall's table


def _graph_file(text: str) -> Path:
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob(f"*{GRAPH}"))}
    if (path := Path(text)).suffix.lower() == GRAPH:
        return path
    if found := shipped.get(text.lower().removeprefix("sblocks/")):
        return found
    remedy = f"name a {GRAPH} file, or one of: {', '.join(shipped)}"
    raise InputError(f"{text!r} is not a graph", remedy=remedy)


def _shared_out(given: Sequence[str], takers: Sequence[Element]) -> dict[Element, list[Path]]:
    """From options such as `--rules FILE` and `--rules ELEMENT=FILE`."""
    found: dict[Element, list[Path]] = {it: [] for it in takers}
    for text in given:
        name, equals, file = text.partition("=")
        if named := [it for it in takers if equals and it.name == name.lower()]:
            found[named[0]].append(Path(file).expanduser())
        elif len(takers) == 1:
            found[takers[0]].append(Path(text).expanduser())
        elif takers:
            remedy = f"write ELEMENT=FILE, with one of: {', '.join(it.name for it in takers)}"
            raise InputError(f"--rules {text} names no element that takes rules", remedy=remedy)
        else:
            raise InputError("no element of this graph takes rules", remedy="leave out --rules")
    return found


def left_out(rules: snort.Rules) -> Iterator[str]:
    return (f"{where}: not honoured: {reason}" for where, reason in rules.left_out)


def read_function(graph: str, rules: Sequence[str]) -> Function:
    """It warns of each rule that is left out."""
    elements = read_graph(path := _graph_file(graph))
    takers = [it for it in elements if any(state.is_loaded for state in it.kind.tables.values())]
    tables, origins, messages = [], [], dict[str, str]()
    for it, files in _shared_out(rules, takers).items():
        name = f"{it.name}_rules"
        if it.kind.listener:
            if len(files) > 1:
                raise InputError(f"{it.name} takes one file of rules", remedy="join them")
            rows = [
                row for file in files for row in firewall.read_rules(file, it.arguments["RULES"])
            ]
            origins += [(name, str(file)) for file in files]
        else:
            warn(left_out(read := snort.read_rules(files, it.arguments["CAPACITY"])))
            if read.left_out and not read.honoured:
                raise InputError(f"no rule of {it.name} is honoured", remedy="correct them")
            rows = read.rows
            for sid, rule in read.honoured.items():
                if messages.setdefault(str(sid), rule.message) != rule.message:
                    raise InputError("another element's rule has this sid", rule.where, "change it")
        tables.append(
            Table(name, number_of(it, elements), bool(it.kind.listener), bool(files), tuple(rows))
        )
    names = tuple(it.name for it in sorted(elements, key=lambda it: number_of(it, elements)))
    legend, ports = Legend(names, messages), max(2, least_ports(elements))
    return Function(locate(str(path)), ports, legend, tuple(tables), tuple(origins))


def prepare(it: Function, prove: bool) -> tuple[Launch, Proof]:
    def work(tell: Progress) -> tuple[Launch, Proof]:
        tell(f"building {it.source.name}")
        tables = {table.name: table.text for table in it.tables if any(table.rows)}
        launch = Launch(built(it.source), {"PORTS": str(it.ports)}, tables)
        if problem := refusal(launch, it.origins):
            raise InputError(problem)
        return launch, proof_of(it.source.name, it.source, prove, tell)

    return supervise(work, SECONDS)
