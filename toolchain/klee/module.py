"""Makes the module that KLEE runs, from the very bitcode that is shipped."""

import re
from dataclasses import dataclass
from pathlib import Path

from vigil.toolchain import llvm
from vigil.toolchain.bitcode import bitcode_of, linked, run_passes
from vigil.toolchain.clang import compile_c
from vigil.toolchain.contracts import contracts
from vigil.toolchain.klee.editing import Editor, editing, rename
from vigil.toolchain.klee.hooks import add_hooks
from vigil.toolchain.klee.models import Global, models_source
from vigil.toolchain.klee.simplify import simplify
from vigil.toolchain.linker import drop_promises
from vigil.toolchain.llvm import Ref
from vigil.toolchain.program import Program
from vigil.validator.errors import Location

HOST = Path(__file__).with_name("host")
_HOST_FLAGS = ("-fno-sanitize=all", "-ffreestanding", "-g0", f"-I{HOST}")
_HOST_PASSES = b"function(sroa,early-cse,simplifycfg)"
_FIRST_POINTER, _POINTER_STEP = 1 << 62, 1 << 32  # as in memory.c
# All that an older LLVM may not know is a hint or a promise. Strings are matched, to be kept.
_HINTS = re.compile(
    r'("[^"]*")|^(?:attributes #|!).*$|,? ![\w.]+ !\d+| #\d+'
    r"| (?:nneg|disjoint|nuw|nusw|nsw|exact|inbounds)(?= )",
    re.M,
)


@dataclass(frozen=True)
class Prepared:
    text: str  # LLVM's assembly, which an older LLVM can read, as it cannot newer bitcode
    sites: list[Location | None]


def _hide(module: Ref, entries: list[Ref]) -> None:
    """Only the entry points stay. No name of the NF's is left for KLEE to print."""
    c = llvm.api()
    for symbol in llvm.symbols(module):
        if symbol not in entries and not c.IsDeclaration(symbol):
            rename(symbol, "nf.own")
            c.SetLinkage(symbol, llvm.INTERNAL)
    run_passes(module, b"globaldce")


def _replace_globals(editor: Editor) -> list[Global]:
    """Each becomes the pointer that the host will make for it."""
    c, found = llvm.api(), list[Global]()
    for at, variable in enumerate(list(llvm.walk(editor.module, "Global"))):
        number = editor.number(_FIRST_POINTER + at * _POINTER_STEP)
        c.ReplaceAllUsesWith(variable, c.ConstIntToPtr(number, editor.pointer))
        if c.IsDeclaration(variable):
            found.append(Global(llvm.name_of(variable), 0, ""))
            c.DeleteGlobal(variable)
        else:
            size = editor.size_of(c.GlobalGetValueType(variable), padded=True)
            found.append(Global("", size, f"vig_klee_global_{at}"))
            rename(variable, found[-1].defined_as)
            c.SetLinkage(variable, llvm.EXTERNAL)
    return found


def prepare(program: Program, folder: Path) -> Prepared:
    c, interface = llvm.api(), program.interface
    with linked([program.bitcode]) as module, editing(module) as editor:
        entries = [c.GetNamedFunction(module, name.encode()) for name in interface.entry_points]
        _hide(module, entries)
        simplify(editor, entries, contracts())
        variables, sites = _replace_globals(editor), add_hooks(editor)
        called = [
            it for name, it in contracts().items() if c.GetNamedFunction(module, name.encode())
        ]
        c.StripModuleDebugInfo(module)
        hooked = bitcode_of(module)
    (models := folder / "models.c").write_text(
        models_source(interface, called, variables, len(sites))
    )
    sources = [models, *sorted(HOST.glob("*.c"))]
    with linked(compile_c(path, _HOST_FLAGS).bitcode for path in sources) as module:
        run_passes(module, _HOST_PASSES)
        host = bitcode_of(module)
    with linked([hooked, host]) as module:
        drop_promises(module)
        text = llvm.owned_text(c.PrintModuleToString(module))
    return Prepared(_HINTS.sub(lambda found: found[1] or "", text), sites)
