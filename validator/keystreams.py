"""The keystream of AES-128-CTR. A proof knows only that each of its bytes is some function.

It must not be a digest. A MAC of ciphertext reads it at the bound `PLACE`, and a digest there would
be named as one number, the same at every place.
"""

from collections.abc import Iterator
from functools import lru_cache

from vigil.validator.bits import bitwise
from vigil.validator.buffers import Buffer, Unknown
from vigil.validator.interface import FRAME_BYTE, MESSAGE_BYTE
from vigil.validator.models import Model, applications, reasons
from vigil.validator.terms import Function, Term

KEYSTREAM = Function("keystream", 0, 255)  # of a key, an IV and a place
_BLOCK, _FIRST_COUNT = 16, 2


def with_keystream(data: Buffer, key: Term, iv: Term) -> Buffer:
    return Unknown(lambda at: bitwise("bitxor", data.read(at), KEYSTREAM(key, iv, at)))


@lru_cache(1024)
def _real_block(key: int, iv: int, number: int) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes  # rarely needed

    counter = iv.to_bytes(12) + ((_FIRST_COUNT + number) % 2**32).to_bytes(4)
    return Cipher(algorithms.AES(key.to_bytes(16)), modes.ECB()).encryptor().update(counter)


def real_byte(key: int, iv: int, place: int) -> int:
    return _real_block(key, iv, place // _BLOCK)[place % _BLOCK]


def _decrypted(condition: Term, model: Model) -> Iterator[tuple[Term, Term]]:
    """Each byte of an input that the condition reads through the keystream, with that of it."""
    for term in reasons(condition, model, lambda it: it.op == "digest"):
        for byte, stream in (term.args, term.args[::-1]) if term.op == "bitxor" else ():
            while byte.op == "ite":
                byte = byte.args[1 if model(byte.args[0]) else 2]
            if stream.param == KEYSTREAM and byte.param in (FRAME_BYTE, MESSAGE_BYTE):
                yield byte, stream


def with_real_keystream(made_up: Model, real: Model, condition: Term) -> list[Model]:
    """`real` with AES's keystream: first with the input changed to decrypt as before, then not."""
    real = Model(real.points, real.rules | {KEYSTREAM: real_byte})
    if KEYSTREAM not in applications([condition]):
        return [real]  # the step's output may still be encrypted
    cells = {}
    for byte, stream in _decrypted(condition, made_up):
        key, iv, place = stream.args
        change = made_up(stream) ^ real_byte(real(key), real(iv), made_up(place))
        cells[byte.param, made_up(byte.args[0])] = made_up(byte) ^ change
    return [real.with_cells(cells), real]
