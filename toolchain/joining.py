"""Links bitcode into one module, which the optimiser can then see whole."""

from collections.abc import Iterable, Mapping

from vigil.toolchain import llvm
from vigil.toolchain.bitcode import bitcode_of, linked, run_passes
from vigil.toolchain.linker import drop_promises

# The first two leave nothing for the optimiser to decide that the prover would have to guess.
_PASSES = b"function(lower-constant-intrinsics,lower-expect),globaldce"


def join(bitcodes: Iterable[bytes], exports: Mapping[str, str]) -> bytes:
    """One module, without what the exports cannot reach. They get their new names; all else is
    hidden. It is not optimised, and makes the optimiser no promises."""
    c = llvm.api()
    with linked(bitcodes) as module:
        for symbol in llvm.symbols(module):
            name = llvm.name_of(symbol)
            if name in exports and not c.IsDeclaration(symbol):
                c.SetValueName2(symbol, exports[name].encode(), len(exports[name]))
            elif not c.IsDeclaration(symbol) and not name.startswith("llvm."):
                c.SetVisibility(symbol, 0)
                c.SetLinkage(symbol, llvm.INTERNAL)
        run_passes(module, _PASSES)
        drop_promises(module)
        return bitcode_of(module)
