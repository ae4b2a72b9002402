"""An NF, compiled once for both its proof and its build."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vigil.toolchain import ir
from vigil.toolchain.addresses import has_undeclared_locals, may_hide_arrays
from vigil.toolchain.clang import compile_c, unfold_addresses
from vigil.toolchain.declarations import read_interface
from vigil.toolchain.linker import Linked, link
from vigil.toolchain.locate import NfSource
from vigil.toolchain.paths import PLAIN_LIBC
from vigil.validator.errors import Location
from vigil.validator.interface import Interface

# How the names start of libVig's functions that need AES-NI, and are tested and not proved.
USING_AES = GMAC, BLOCK_MAC, CTR = "vig_gmac_", "vig_block_mac", "vig_ctr"


@dataclass(frozen=True)
class Program:
    source: NfSource
    module: ir.Module
    bitcode: bytes  # the same module, not yet optimised
    interface: Interface
    doubts: tuple[tuple[str, Location], ...]  # clang's own findings of undefined behaviour

    @property
    def name(self) -> str:
        return self.source.name

    def calls(self, *prefixes: str) -> bool:
        return any(name.startswith(prefixes) for name in self.module.functions)


def compile_nf(
    source: NfSource,
    flags: tuple[str, ...] = (),
    link: Callable[[Sequence[bytes], Location], Linked] = link,
) -> Program:
    """`flags` tell clang where to read the NF's files, if not where they lie."""
    compiled = [compile_c(path, flags) for path in source.files]
    first_file = Location(str(source.files[0]))
    bitcodes = [unit.bitcode for unit in compiled]
    linked = link(bitcodes, first_file)
    undeclared = has_undeclared_locals(linked.module)
    hidden = undeclared or may_hide_arrays(linked.module)
    unfolded = [
        unfold_addresses(path, unit, undeclared, flags).bitcode
        if hidden or unit.drops_const
        else unit.bitcode
        for path, unit in zip(source.files, compiled, strict=True)
    ]
    if unfolded != bitcodes:
        bitcodes, linked = unfolded, link(unfolded, first_file)
    missing = {name for name, function in linked.module.functions.items() if not function.blocks}
    if missing & set(re.findall(r"^OFFERED .*?(\w+)\(", PLAIN_LIBC.read_text(), re.M)):
        linked = link([*bitcodes, compile_c(PLAIN_LIBC).bitcode], first_file)
    interface = read_interface(linked.module, linked.text, first_file)
    doubts = tuple(doubt for unit in compiled for doubt in unit.doubts)
    return Program(source, linked.module, linked.bitcode, interface, doubts)
