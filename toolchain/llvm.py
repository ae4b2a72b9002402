"""LLVM's C API, through ctypes."""

import ctypes
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from vigil.toolchain.clang import INSTALL
from vigil.validator.errors import InputError

Ref = int  # a pointer to something of LLVM's
EXTERNAL, INTERNAL = 0, 8  # linkages
_TYPES = {
    "p": ctypes.c_void_p,
    "u": ctypes.c_uint,
    "q": ctypes.c_uint64,
    "s": ctypes.c_char_p,
    "v": None,
}
# Each function without its LLVM prefix, under its result and parameter types.
_SIGNATURES = {
    "p": "ContextCreate CreatePassBuilderOptions",
    "pp": """GetFirstFunction GetNextFunction GetFirstGlobal GetNextGlobal GetFirstGlobalAlias
        GetFirstGlobalIFunc GetFirstBasicBlock GetNextBasicBlock GetFirstInstruction
        GetNextInstruction GetFirstParam GetNextParam TypeOf GlobalGetValueType GetInitializer
        GetAllocatedType GetGEPSourceElementType GetCalledValue GetCalledFunctionType
        GetElementType GetReturnType GetModuleDataLayout PrintTypeToString PrintValueToString
        PrintModuleToString WriteBitcodeToMemoryBuffer GetBufferStart GetIndices
        GetTypeAttributeValue GetDiagInfoDescription IsAInlineAsm IsAConstantExpr IsACallInst
        GetFirstUse GetNextUse GetUser IsAAllocaInst IsAFunction IsAGetElementPtrInst
        GetModuleContext IsAConstant IsAConstantPointerNull CreateBuilderInContext ConstNull
        VoidTypeInContext BasicBlockAsValue InstructionGetDebugLoc DILocationGetScope
        DILocationGetInlinedAt DIScopeGetFile GetTypeContext IsAGlobalVariable""",
    "ppu": """GetOperand GetSuccessor GetIncomingBlock StructGetTypeAtIndex GetAggregateElement
        IntTypeInContext PointerTypeInContext""",
    "ppqu": "ConstInt",
    "ppps": "AddGlobal BuildAlloca BuildNot",
    "pppp": "BuildStore",
    "pppps": "BuildMul BuildSub BuildOr BuildShl BuildLShr BuildPtrToInt",
    "ppppps": "BuildSelect",
    "ppppus": "BuildIntCast2",
    "pppppus": "BuildCall2",
    "pppuu": "FunctionType",
    "pppupup": "BuildMemCpy",
    "ppupps": "BuildICmp",
    "ppsp": "AddFunction",
    "ppuq": "CreateEnumAttribute",
    "ppsssuuu": "CreateTargetMachine",
    "ps": "GetTargetFromName",
    "ppp": """GetValueName2 GetModuleInlineAsm GetDebugLocFilename GetDebugLocDirectory GetAsString
        GetStringAttributeValue InstructionGetAllMetadataOtherThanDebugLoc ConstIntToPtr
        DIFileGetDirectory DIFileGetFilename""",
    "pps": "GetNamedFunction",
    "ppspp": "RunPasses",
    "ppusu": "GetStringAttributeAtIndex",
    "psqsu": "CreateMemoryBufferWithMemoryRange",
    "sp": "GetSection",
    "up": """GetValueKind GetTypeKind GetIntTypeWidth CountStructElementTypes GetInstructionOpcode
        GetConstOpcode GetNumOperands GetNumSuccessors CountIncoming GetICmpPredicate GetNSW GetNUW
        GetExact GetAlignment IsInBounds GetOrdering GetNumArgOperands GetNumOperandBundles
        GetNumIndices IsDeclaration IsGlobalConstant GetDebugLocLine GetDebugLocColumn
        GetFunctionCallConv GetInstructionCallConv IsFunctionVarArg CountParams IsStringAttribute
        GetEnumAttributeKind GetPointerAddressSpace TypeIsSized IsConstantString GetIntrinsicID
        GetLinkage StripModuleDebugInfo GetVolatile GetAtomicRMWBinOp
        GetUnnamedAddress DILocationGetLine DILocationGetColumn""",
    "upp": "LinkModules2",
    "uppp": "ParseBitcodeInContext2",
    "upu": "GetAttributeCountAtIndex GetCallSiteAttributeCount ValueMetadataEntriesGetKind",
    "upsu": "GetMDKindIDInContext",
    "usq": "GetEnumAttributeKindForName",
    "qp": "GetArrayLength2 ConstIntGetZExtValue GetBufferSize GetEnumAttributeValue",
    "qpp": "ABISizeOfType StoreSizeOfType",
    "qppu": "OffsetOfElement",
    "v": "InitializeX86TargetInfo InitializeX86Target InitializeX86TargetMC",
    "vp": """ContextDispose DisposeMessage DisposeMemoryBuffer DisposeValueMetadataEntries
        DisposePassBuilderOptions InstructionEraseFromParent InstructionRemoveFromParent
        DisposeBuilder DeleteFunction DeleteGlobal""",
    "vpu": "SetLinkage SetVisibility ContextSetDiscardValueNames",
    "vpp": "SetComdat ReplaceAllUsesWith PositionBuilderBefore InsertIntoBuilder",
    "vppp": "ContextSetDiagnosticHandler",
    "vpsq": "SetValueName2",
    "vpup": "GetAttributesAtIndex GetCallSiteAttributes AddAttributeAtIndex SetOperand",
    "vpuu": "RemoveEnumAttributeAtIndex RemoveCallSiteEnumAttribute",
}
FUNCTION_INDEX = 0xFFFFFFFF  # of attributes; parameters count from 1


class _Api:
    def __init__(self) -> None:
        try:
            library = ctypes.CDLL("libLLVM.so.19.1")
        except OSError as error:
            raise InputError(f"cannot load LLVM 19: {error}", remedy=INSTALL) from error
        for signature, names in _SIGNATURES.items():
            for name in names.split():
                function = getattr(library, f"LLVM{name}")
                function.restype = _TYPES[signature[0]]
                function.argtypes = [_TYPES[letter] for letter in signature[1:]]
                setattr(self, name, function)


@cache
def api() -> Any:
    return _Api()


def walk(parent: Ref, what: str) -> Iterator[Ref]:
    """A module's Functions or Globals, a function's Params or BasicBlocks, and so on."""
    item, get_next = getattr(api(), f"GetFirst{what}")(parent), getattr(api(), f"GetNext{what}")
    while item:
        yield item
        item = get_next(item)


def sized_bytes(getter: Callable[..., Ref], ref: Ref) -> bytes:
    """The result of a call that also gives a length."""
    length = ctypes.c_size_t(0)
    start = getter(ref, ctypes.byref(length))
    return ctypes.string_at(start, length.value) if start else b""


def sized_text(getter: Callable[..., Ref], ref: Ref) -> str:
    return sized_bytes(getter, ref).decode(errors="surrogateescape")


def name_of(value: Ref) -> str:
    return sized_text(api().GetValueName2, value)


def owned_text(start: Ref) -> str:
    """A string that LLVM leaves to its caller to free."""
    text = ctypes.string_at(start).decode(errors="replace")
    api().DisposeMessage(start)
    return text


@cache
def attribute_kind(name: str) -> int:
    return int(api().GetEnumAttributeKindForName(name.encode(), len(name)))


def add_attribute(function: Ref, index: int, name: str, value: int = 0) -> None:
    c = api()
    made = c.CreateEnumAttribute(c.GetTypeContext(c.TypeOf(function)), attribute_kind(name), value)
    c.AddAttributeAtIndex(function, index, made)


def symbols(module: Ref) -> list[Ref]:
    return [*walk(module, "Function"), *walk(module, "Global")]


def attributes(holder: Ref, index: int, is_call: bool) -> dict[int, Ref]:
    """The attributes at one index of a function or call, by kind. Free-text ones are left out."""
    c = api()
    count = (c.GetCallSiteAttributeCount if is_call else c.GetAttributeCountAtIndex)(holder, index)
    if not count:
        return {}
    found = (ctypes.c_void_p * count)()
    (c.GetCallSiteAttributes if is_call else c.GetAttributesAtIndex)(holder, index, found)
    return {c.GetEnumAttributeKind(ref): ref for ref in found if not c.IsStringAttribute(ref)}


def metadata_kinds(instruction: Ref) -> set[int]:
    count = ctypes.c_size_t(0)
    entries = api().InstructionGetAllMetadataOtherThanDebugLoc(instruction, ctypes.byref(count))
    kinds = {api().ValueMetadataEntriesGetKind(entries, at) for at in range(count.value)}
    api().DisposeValueMetadataEntries(entries)
    return kinds
