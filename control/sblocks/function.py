"""A security function: a graph, with the rules of each element that takes any; or any other NF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vigil.control.launch import Launch, Proof, table_of
from vigil.control.machines import Image
from vigil.control.output import warn
from vigil.control.programs import SECONDS, Progress, built, compiled, image_of, proof_of, refusal
from vigil.control.sblocks import firewall
from vigil.control.sblocks.lines import lines_of
from vigil.control.sblocks.records import Legend
from vigil.control.sblocks.snort import read as snort
from vigil.control.sblocks.state import Housing
from vigil.toolchain import values
from vigil.toolchain.box.layout import Layout, layouts
from vigil.toolchain.graphs.elements import Element
from vigil.toolchain.graphs.graph import read_graph
from vigil.toolchain.graphs.writing import least_ports, number_of
from vigil.toolchain.image.recipe import Recipe, one_line
from vigil.toolchain.image.stack import Shape
from vigil.toolchain.key_files import read_key
from vigil.toolchain.locate import GRAPH, NfSource, locate, shipped
from vigil.toolchain.paths import SHIPPED_NFS
from vigil.toolchain.supervise import supervise
from vigil.validator.errors import InputError
from vigil.validator.interface import MAX_PORTS

LINK_RATE = 4
_SHIPPED, _SWITCH, _KEY_BYTES = SHIPPED_NFS / "sblocks", "sblocks/switch", 16


@dataclass(frozen=True)
class Table:
    name: str
    firewall: int  # the element's number, if its rules can change while it runs; or 0
    is_given: bool
    rows: tuple[str, ...]

    @property
    def text(self) -> bytes:
        return table_of(self.rows)


@dataclass(frozen=True)
class Function:
    source: NfSource
    ports: int
    legend: Legend
    tables: tuple[Table, ...]
    origins: tuple[tuple[str, str], ...]  # the file of each table whose rows are its lines
    settings: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Given:
    """A command's options."""

    rules: Sequence[str] = ()
    keys: Sequence[str] = ()
    settings: Sequence[str] = ()


@dataclass(frozen=True)
class Prepared:
    """All that a live function runs."""

    launch: Launch
    proof: Proof
    layouts: tuple[Layout, ...]
    tables: tuple[Table, ...]  # each that the NF loads, in its order
    image: Image | None
    switch: Launch | None


def _graph_file(text: str) -> Path | None:
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob(f"*{GRAPH}"))}
    if (path := Path(text)).suffix.lower() == GRAPH:
        return path
    return shipped.get(text.lower().removeprefix("sblocks/"))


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


def _rows(it: Element, files: Sequence[Path], messages: dict[str, str]) -> Sequence[str]:
    """It warns of each rule that is left out, and adds the others' messages."""
    if it.kind.listener:
        if len(files) > 1:
            raise InputError(f"{it.name} takes one file of rules", remedy="join them")
        return [row for file in files for row in firewall.read_rules(file, it.arguments["RULES"])]
    warn(left_out(read := snort.read_rules(files, it.arguments["CAPACITY"])))
    if read.left_out and not read.honoured:
        raise InputError(f"no rule of {it.name} is honoured", remedy="correct them")
    for sid, rule in read.honoured.items():
        if messages.setdefault(str(sid), rule.message) != rule.message:
            raise InputError("another element's rule has this sid", rule.where, "change it")
    return read.rows


def _keys(elements: Sequence[Element], given: Sequence[str]) -> Iterator[Table]:
    """A file with no element's name is for all that have none of their own."""
    takers = [it for it in elements if "key" in it.kind.tables]
    if given and not takers:
        raise InputError("no element of this graph takes a key", remedy="leave out --key")
    files = {}
    for text in given:
        name, _, file = text.partition("=")
        is_named = any(it.name == name.lower() for it in takers) and bool(file)
        if (owner := name.lower() * is_named) in files:
            raise InputError(f"--key {text}: {owner or 'the graph'} has a key already")
        files[owner] = Path(file if is_named else text).expanduser()
    for it in takers:
        if not (path := files.get(it.name) or files.get("")):
            remedy = "make one with `openssl rand -hex 16`, and give it with --key FILE"
            raise InputError(f"{it.name} has no key", it.where, remedy)
        yield Table(f"{it.name}_key", 0, True, (read_key(path, _KEY_BYTES).hex(),))


def _of_graph(path: Path, given: Given) -> Function:
    if given.settings:
        raise InputError("a graph has no settings", remedy="change its elements' arguments")
    elements = read_graph(path)
    tables, origins, messages = list(_keys(elements, given.keys)), [], dict[str, str]()
    takers = [it for it in elements if "rules" in it.kind.tables]
    for it, files in _shared_out(given.rules, takers).items():
        name, number = f"{it.name}_rules", number_of(it, elements) * bool(it.kind.listener)
        tables.append(Table(name, number, bool(files), tuple(_rows(it, files, messages))))
        origins += [(name, str(file)) for file in files if number]
    names = tuple(it.name for it in sorted(elements, key=lambda it: number_of(it, elements)))
    legend, ports = Legend(names, messages), max(2, least_ports(elements))
    return Function(locate(str(path)), ports, legend, tuple(tables), tuple(origins))


def _pairs(option: str, texts: Sequence[str], form: str) -> Iterator[tuple[str, str]]:
    for name, _, value in (text.partition("=") for text in texts):
        if not value:
            raise InputError(f"{option} {name}: for an NF that is no graph, write {form}")
        yield name, value


def _of_nf(source: NfSource, given: Given) -> Function:
    if given.keys:
        raise InputError("only a graph takes --key", remedy="use --rules TABLE=FILE")
    origins = tuple(_pairs("--rules", given.rules, "TABLE=FILE"))
    tables = (
        Table(name, 0, True, tuple(line for _, line in lines_of(Path(file).expanduser())))
        for name, file in origins
    )
    settings = {name.upper(): it for name, it in _pairs("--set", given.settings, "NAME=VALUE")}
    try:
        ports = values.number(settings.pop("PORTS", "2"), 2, MAX_PORTS, "PORTS")
    except ValueError as error:
        raise InputError(str(error)) from None
    return Function(source, ports, Legend((), {}), tuple(tables), origins, tuple(settings.items()))


def read_function(text: str, given: Given) -> Function:
    """`nf/firewall` is the shipped NF of that name, and not the graph."""
    graph = _graph_file(text)
    text = text if Path(text).exists() else text.removeprefix("nf/")
    return _of_graph(graph, given) if graph else _of_nf(locate(text), given)


def _launch(it: Function, boxed: bool) -> Launch:
    tables = {table.name: table.text for table in it.tables if any(table.rows)}
    launch = Launch(
        built(it.source, None, boxed), {"PORTS": str(it.ports), **dict(it.settings)}, tables
    )
    if problem := refusal(launch, it.origins):
        raise InputError(problem)
    return launch


def prepare(it: Function, prove: bool) -> tuple[Launch, Proof]:
    def work(tell: Progress) -> tuple[Launch, Proof]:
        tell(f"building {it.source.name}")
        return _launch(it, boxed=False), proof_of(it.source.name, it.source, prove, tell)

    return supervise(work, SECONDS)


def _image(it: Function, prove: bool, tell: Progress) -> Image:
    settings = tuple(one_line(f"{name}={value}") for name, value in it.settings)
    shape = Shape("e1000", it.ports, link=True)
    recipe = Recipe(compiled(it.source), None, shape, settings, (), LINK_RATE, moves=True)
    return image_of(recipe, prove, tell)


def _switch(it: Function, prove: bool, tell: Progress) -> Launch:
    proof_of(_SWITCH, source := shipped(_SWITCH), prove, tell)
    return Launch(built(source), {"SIDES": str(it.ports)}, {})


def prepare_live(it: Function, housing: Housing, prove: bool) -> Prepared:
    def work(tell: Progress) -> Prepared:
        tell(f"building {it.source.name}")
        launch, interface = _launch(it, boxed=True), compiled(it.source).interface
        given = {table.name.lower(): table for table in it.tables}
        loaded = tuple(
            next(
                (given[n.lower()] for n in (own.name, *own.spec_names) if n.lower() in given),
                Table(own.name, 0, False, ()),
            )
            for own in interface.tables
            if own.loaded
        )
        return Prepared(
            launch,
            proof_of(it.source.name, it.source, prove, tell),
            layouts(interface),
            loaded,
            _image(it, prove, tell) if housing.memory else None,
            _switch(it, prove, tell) if housing.most_instances > 1 else None,
        )

    return supervise(work, SECONDS)
