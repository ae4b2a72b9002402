"""Compiles the validator's C into the cache, and loads it."""

import ctypes
from ctypes import c_bool, c_char_p, c_size_t, c_uint16, c_void_p, py_object
from pathlib import Path

from vigil.toolchain.built_files import cached, digest
from vigil.toolchain.clang import C_FLAGS, find_clang
from vigil.toolchain.native_tools import run_tool
from vigil.toolchain.paths import INCLUDE, LIBVIG, cache_folder
from vigil.validator.errors import InputError

SOURCE = Path(__file__).with_name("validator.c")
FLAGS = (*C_FLAGS, f"-I{LIBVIG}")
# As validator.h declares them: the result, and then the arguments.
_FUNCTIONS = {
    "validator_can_run": (c_bool,),
    "validator_new": (c_void_p,),
    "validator_free": (None, c_void_p),
    "validator_set_key": (None, c_void_p, c_uint16, c_char_p),
    "validator_add": (c_bool, c_void_p, c_char_p),
    "validator_check": (
        *(c_size_t, c_void_p, c_uint16, c_void_p),
        *(py_object, c_size_t, c_size_t, c_void_p),
    ),
}


def list_reader() -> ctypes.Array[c_void_p]:
    """validator.h's, for a list of bytes."""
    functions = ctypes.pythonapi.PyList_GetItem, ctypes.pythonapi.PyBytes_AsStringAndSize
    return (c_void_p * 2)(*(ctypes.cast(function, c_void_p) for function in functions))


def load() -> ctypes.PyDLL:
    """Its calls keep the interpreter's lock, and raise any error that the list's reader sets."""
    clang, flags = find_clang(), (*FLAGS, "-fPIC", "-shared")
    inputs = [*SOURCE.parent.glob("*.[ch]"), LIBVIG / "aes.h", *INCLUDE.rglob("*.h")]
    key = digest([run_tool(clang, "--version"), *flags, *map(Path.read_bytes, sorted(inputs))])
    path = cached(
        cache_folder("build") / key / "validator.so",
        lambda output: run_tool(clang, *flags, "-o", output, SOURCE),
    )
    try:
        library = ctypes.PyDLL(str(path))
    except OSError as error:
        raise InputError(
            f"cannot load {error}", remedy="delete it, or set VIGIL_CACHE to another folder"
        ) from error
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    if not library.validator_can_run():
        raise InputError("path validation needs a processor with AES-NI")
    return library
