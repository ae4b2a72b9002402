"""What earlier runs found out about one NF, and what each such result depends on.

Every key is made from what this run has compiled and parsed, so no file is read a second time.
"""

import pickle
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from vigil.toolchain import ir
from vigil.toolchain.built_files import raw_digest
from vigil.toolchain.linker import Linked, link
from vigil.toolchain.locate import NfSource
from vigil.toolchain.program import Program, compile_nf
from vigil.toolchain.store import Store
from vigil.validator.errors import Location
from vigil.validator.models import subterms
from vigil.validator.obligations import Invariant, Spec
from vigil.validator.packing import pack, unpack
from vigil.validator.reach import UNKNOWN_REACH
from vigil.validator.results import Finding, Verdict
from vigil.validator.terms import Function, Term
from vigil.validator.trace import Exploration

Kept = TypeVar("Kept")
TRACES = "traces"


def _once(
    store: Store | None,
    parts: Sequence[bytes],
    work: Callable[[], Kept],
    keep: Callable[[Kept], bool],
) -> tuple[Kept, bool]:
    """Of plain data. It also tells whether the result is an earlier one."""
    if store is None:
        return work(), False
    if data := store.read(key := store.key(parts)):
        return pickle.loads(data), True
    if keep(found := work()):
        with suppress(RecursionError):
            store.write({key: pickle.dumps(found)})
    return found, False


def proved_once(
    store: Store | None, parts: Sequence[bytes], work: Callable[[], Finding]
) -> tuple[Finding, bool]:
    return _once(store, parts, work, lambda finding: finding.verdict is Verdict.PROVED)


def compiled(source: NfSource, store: Store | None) -> Program:
    """clang always runs, since only it knows what it reads. Linking its output takes longer."""

    def linked(bitcodes: Sequence[bytes], first_file: Location) -> Linked:
        work = partial(link, bitcodes, first_file)
        return _once(store, [b"module", *bitcodes], work, lambda _: True)[0]

    return compile_nf(source, link=linked)


def _promises(module: ir.Module) -> bytes:
    """What the engine checks, but the linker takes out of the bitcode."""
    found = [
        (name, function.parameters, [each.indices for body in function.blocks for each in body])
        for name, function in module.functions.items()
    ]
    return repr(found).encode()


def _meaning(invariant: Invariant) -> bytes:
    """The same whichever spec imports it, though that spec's path is in its keys' names."""
    variables = [term for _, key in invariant.keys for term in key]
    found: dict[Term, bytes] = {}
    for term in subterms([invariant.body, *variables]):
        param, args = term.param, [found[arg] for arg in term.args]
        if isinstance(param, Function):
            param = variables.index(term) if term in variables else param.name
        args = sorted(args) if term.op == "and" else args
        found[term] = raw_digest([repr((term.op, param, term.lo, term.hi)).encode(), *args])
    keys = [(kind.name, [found[term] for term in key]) for kind, key in invariant.keys]
    return raw_digest([repr((invariant.where, keys)).encode(), found[invariant.body]])


def _is_portable(term: Term, entries: Sequence[str]) -> bool:
    """The engine numbers each entry point's unknowns from 1, in every run. Other numbers in names
    are terms' serials, which would stand for something else in a later process."""
    name = term.param.name if isinstance(term.param, Function) else ""
    return "#" not in name or name.partition(" #")[0] in entries


def _is_final(finding: Finding) -> bool:
    """More time could change any other, or else it has a counterexample to show."""
    settled = all(note.text != UNKNOWN_REACH for note in finding.unreached)
    return settled and finding.verdict in (Verdict.PROVED, Verdict.VACUOUS)


@dataclass
class Earlier:
    """With no store it has nothing, and keeps nothing."""

    store: Store | None
    program: Program
    specs: Sequence[Spec]
    on_cluster: bool = False  # its verdicts rest on one more assumption, so they are kept apart
    used: list[str] = field(default_factory=list)  # TRACES, and the subjects of findings

    def __post_init__(self) -> None:
        self._shared = {f"table {kind.name}": kind for kind in self.program.interface.tables}
        self._traces, self._keys = b"", dict[str, bytes]()
        if self.store:
            code = self.program.bitcode, _promises(self.program.module)
            self._traces = self.store.key([TRACES.encode(), *code])
            # Each proof may assume the invariants of every spec in the run.
            assumed = sorted({_meaning(each) for spec in self.specs for each in spec.invariants})
            start = raw_digest([self._traces, bytes([self.on_cluster]), *assumed])
            texts = {spec.file: repr((spec.file, spec.text)) for spec in self.specs}
            texts |= {name: name for name in ("safety", *["invariants"] * bool(assumed))}
            self._keys = {name: raw_digest([start, text.encode()]) for name, text in texts.items()}

    def _read(self, key: bytes) -> object:
        if self.store and (data := self.store.read(key)):
            with suppress(Exception):
                return unpack(data, self._shared)
        return None

    def explorations(self) -> list[Exploration] | None:
        if not isinstance(found := self._read(self._traces), list):
            return None
        self.used.append(TRACES)
        return found

    def keep_explorations(self, explorations: Sequence[Exploration]) -> None:
        if self.store:
            with suppress(pickle.PicklingError, RecursionError, TypeError):
                data, terms = pack(list(explorations), self._shared)
                entries = [each.entry for each in explorations]
                if all(_is_portable(term, entries) for term in terms):
                    self.store.write({self._traces: data})

    def findings(self) -> dict[str, Finding]:
        """By subject. Safety and the invariants each assume the other, and the specs need both."""
        read = {subject: self._read(key) for subject, key in self._keys.items()}
        found = {subject: it for subject, it in read.items() if isinstance(it, Finding)}
        if not self._keys.keys() & {"safety", "invariants"} <= found.keys():
            return {}
        self.used += found
        return found

    def keep_findings(self, findings: Iterable[Finding]) -> None:
        final = {f.subject: f for f in findings if _is_final(f)}
        if self.store and "safety" in final and final["safety"].verdict is Verdict.PROVED:
            new = (finding for finding in final.values() if finding.subject not in self.used)
            self.store.write({self._keys[f.subject]: pack(f, {})[0] for f in new})
