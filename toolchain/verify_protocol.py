"""One protocol's verification, from its file to a report."""

import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from vigil.toolchain.confirm import Confirmation
from vigil.toolchain.earlier import compiled, proved_once
from vigil.toolchain.locate import files_in, locate, shipped_names
from vigil.toolchain.paths import SHIPPED_NFS, SHIPPED_SPECS
from vigil.toolchain.store import Store
from vigil.toolchain.verify import ASSUMPTIONS, OF_CLUSTER, Report
from vigil.validator.errors import InputError, Location
from vigil.validator.parallel import Spread, answers, cores
from vigil.validator.protocol.declared import is_protocol, read_declared
from vigil.validator.solver import Solver

_NOT_RUN = Confirmation(False, "it is a step of the nodes' specs, and not of a program", None)


def locate_protocol(text: str) -> Path | None:
    """A file that declares a node, or a shipped one by its path under spec/."""
    for path in (Path(text), SHIPPED_SPECS / f"{text.lower()}.py"):
        try:
            if path.suffix.lower() == ".py" and path.is_file():
                return path.resolve() if is_protocol(path) else None
        except OSError:
            continue
    return None


def locate_node(protocol: Path, text: str) -> str:
    """The path of an NF that a protocol names. One beside it comes before a shipped one."""
    beside = protocol.parent / text
    shipped = text in shipped_names() and not any(files_in(beside, ".c"))
    return str(SHIPPED_NFS / text if shipped else beside)


def verify_protocol(
    name: str,
    path: Path,
    seconds: float,
    tell: Callable[[str], None],
    store: Store | None = None,
    cluster: Spread | None = None,
) -> Report:
    from vigil.validator.protocol.moves import read_protocol  # an NF's proof starts sooner
    from vigil.validator.protocol.nodes import Nf, make_node
    from vigil.validator.protocol.prove import prove_protocol

    started, solver, declared = time.monotonic(), Solver(seconds), read_declared(path)
    bitcodes = []

    @cache
    def nf_named(text: str) -> Nf:
        source = locate(locate_node(path, text))
        program = compiled(source, store)
        bitcodes.append(program.bitcode)
        return Nf(text, program.interface, source.specs)

    def found(text: str, where: Location) -> Nf:
        try:
            return nf_named(text)
        except InputError as error:
            raise InputError(error.message, error.where or where, error.remedy) from None

    tell("reading the nodes' specs")
    nodes = [
        make_node(node, [found(text, where) for text in texts], where)
        for node, (texts, where) in declared.nodes.items()
    ]
    protocol = read_protocol(declared, nodes)
    tell("proving the protocol")
    work = partial(prove_protocol, protocol, solver, cores(), cluster or answers)
    kind = b"protocol, on a cluster" if cluster else b"protocol"
    finding, known = proved_once(store, [kind, protocol.text.encode(), *bitcodes], work)
    nfs = ", ".join(dict.fromkeys(text for texts, _ in declared.nodes.values() for text in texts))
    assumptions = {
        "nodes": f"{nfs} are assumed to meet their complete specs; `vigil verify` proves each",
        "prover": ASSUMPTIONS["prover"],
        "cache": ASSUMPTIONS["cache"],
        **(OF_CLUSTER if cluster else {}),
    }
    spent, confirmations = time.monotonic() - started, {finding.subject: _NOT_RUN}
    rest = True, spent, None, assumptions, [finding.subject] * known
    return Report(name, [finding], protocol.interface, confirmations, *rest, protocol=protocol)
