"""Links an NF's files into one module, and seals it: that module is both proved and shipped.

Sealing leaves the NF no way to act but through its entry points, and the optimiser no promise
that the engine does not check.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vigil.toolchain import ir, llvm
from vigil.toolchain.bitcode import bitcode_of, linked
from vigil.toolchain.ir_reader import read_module, source_location
from vigil.toolchain.llvm import Ref
from vigil.toolchain.local_variables import describe_locals
from vigil.validator.errors import InputError, Location
from vigil.validator.interface import ENTRY_POINTS, PREFETCH

_CALL_OPCODES = (45, 5, 67)  # call, invoke and callbr
_DECLARED = ("vig_setting_", "vig_state_", "vig_counter_")
_KEPT_ATTRIBUTES = (
    *("zeroext", "signext", "inreg", "sret", "byval", "align"),  # the calling convention
    *("nounwind", "uwtable", "inlinehint", "alwaysinline", "noinline", "optnone", "cold", "hot"),
)
_BASE_FEATURES = {
    *("cmov", "crc32", "cx16", "cx8", "fxsr", "mmx", "popcnt", "sahf", "x87"),
    *("sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2"),
}


@dataclass(frozen=True)
class Linked:
    module: ir.Module
    text: str
    bitcode: bytes


def link(bitcodes: Sequence[bytes], first_file: Location) -> Linked:
    with linked(bitcodes, first_file) as module:
        c = llvm.api()
        text = llvm.owned_text(c.PrintModuleToString(module))
        _refuse_side_doors(module, text, first_file)
        contents = read_module(c.GetModuleContext(module), module)
        contents = describe_locals(contents, text, first_file)
        drop_promises(module)
        _hide_names(module)
        return Linked(contents, text, bitcode_of(module))


def _calls(function: Ref) -> Iterator[Ref]:
    for block in llvm.walk(function, "BasicBlock"):
        for instruction in llvm.walk(block, "Instruction"):
            if llvm.api().GetInstructionOpcode(instruction) in _CALL_OPCODES:
                yield instruction


def _refuse_side_doors(module: Ref, text: str, first_file: Location) -> None:
    """These act even if no step reaches them."""
    c = llvm.api()

    def refuse(what: str, where: Location | None = None) -> InputError:
        remedy = "remove it: an NF is plain C that runs only from its entry points"
        return InputError(f"{what} is not supported", where or first_file, remedy)

    if llvm.sized_bytes(c.GetModuleInlineAsm, module):
        raise refuse("assembly")
    if c.GetFirstGlobalAlias(module) or c.GetFirstGlobalIFunc(module):
        raise refuse("an alias or ifunc attribute")
    # `#pragma clang section` gives globals attributes, which the C API has no way to read.
    if placed := re.search(r"^@(.+?) = .* #\d+$", text, re.M):
        named = (s for s in llvm.symbols(module) if llvm.name_of(s) == placed[1])
        raise refuse("a section attribute", next(map(source_location, named), None))
    for symbol in llvm.symbols(module):
        name = llvm.name_of(symbol)
        if name.startswith(_DECLARED) and not c.IsDeclaration(symbol):
            # The proof would take it for the declared one, and the build for the NF's own.
            problem = f"the NF defines `{name}`, a name that Vigil keeps for its declarations"
            raise InputError(problem, source_location(symbol) or first_file, "rename it")
        if name in ("llvm.global_ctors", "llvm.global_dtors"):
            first = c.GetAggregateElement(c.GetAggregateElement(c.GetInitializer(symbol), 0), 1)
            raise refuse("a constructor or destructor", source_location(first))
        if name not in ("llvm.used", "llvm.compiler.used") and c.GetSection(symbol):
            raise refuse("a section attribute", source_location(symbol))
    for function in llvm.walk(module, "Function"):
        key = b"target-features"
        found = c.GetStringAttributeAtIndex(function, llvm.FUNCTION_INDEX, key, len(key))
        features = llvm.sized_text(c.GetStringAttributeValue, found) if found else ""
        if {f[1:] for f in features.split(",") if f.startswith("+")} - _BASE_FEATURES:
            raise refuse("a target attribute", source_location(function))
        for call in _calls(function):
            if c.IsAInlineAsm(c.GetCalledValue(call)):
                raise refuse("inline assembly", source_location(call, True))


def drop_promises(module: Ref) -> None:
    """A false `pure` or `returns_nonnull` would let the optimiser change what was proved."""
    c = llvm.api()
    kept = set(map(llvm.attribute_kind, _KEPT_ATTRIBUTES))
    align, byval = llvm.attribute_kind("align"), llvm.attribute_kind("byval")

    def strip(holder: Ref, count: int, is_call: bool) -> None:
        remove = c.RemoveCallSiteEnumAttribute if is_call else c.RemoveEnumAttributeAtIndex
        for index in (llvm.FUNCTION_INDEX, *range(count + 1)):
            kinds = llvm.attributes(holder, index, is_call).keys()
            for kind in kinds - (kept if byval in kinds else kept - {align}):
                remove(holder, index, kind)

    for function in llvm.walk(module, "Function"):
        if not c.GetIntrinsicID(function):
            strip(function, c.CountParams(function), False)
        for call in _calls(function):
            strip(call, c.GetNumArgOperands(call), True)


def _hide_names(module: Ref) -> None:
    """Otherwise an NF's own `memcpy` or `rte_eth_rx_burst` would replace the real one."""
    c = llvm.api()
    for symbol in llvm.symbols(module):
        name = llvm.name_of(symbol)
        if c.IsDeclaration(symbol) or name in ("llvm.used", "llvm.compiler.used"):
            continue
        c.SetComdat(symbol, None)
        if name in (*ENTRY_POINTS, PREFETCH) or name.startswith("vig_declare_numbers_"):
            c.SetLinkage(symbol, llvm.EXTERNAL)
        else:
            hidden = f"nf.{name}".encode(errors="surrogateescape")
            c.SetVisibility(symbol, 0)
            c.SetLinkage(symbol, llvm.INTERNAL)
            c.SetValueName2(symbol, hidden, len(hidden))
