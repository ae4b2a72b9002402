"""What it is to find a string, or the first signature that a packet matches.

An NF's proof knows of each only that it is a function of its arguments, with a result in range.
libVig's proof shows that the C gives the one result that these definitions allow.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vigil.validator import rules
from vigil.validator.bits import bits, concat
from vigil.validator.buffers import Buffer
from vigil.validator.digests import digest
from vigil.validator.interface import TableType
from vigil.validator.models import Digest
from vigil.validator.rules import Fields, struct_of
from vigil.validator.shapes import Numbers, Shape
from vigil.validator.structures import MAX_SIGNATURES
from vigil.validator.terms import TRUE, Term, all_of, eq, ite, least, nonzero, within

# These mirror <vigil/find.h> and <vigil/signatures.h>; a test holds them together.
MAX_NEEDLE, MAX_CONTENT = 16, 64
CONTENTS = "first", "second", "third", "fourth"
_CONTENT: Fields = {"length": 8, "nocase": 8, "is_absent": 8, "offset": 16, "end": 16}
_CONTENT |= {"bytes": {f"at{at}": 8 for at in range(MAX_CONTENT)}}
_OWN: Fields = {"id": 32, "action": 8, "header": rules.FIELDS, "flags_mask": 8, "flags": 8}
_OWN |= {"shortest": 16, "longest": 16}
SIGNATURE = Shape("vig_signature", struct_of(_OWN | dict.fromkeys(CONTENTS, _CONTENT)))
_NOWHERE = 65535


class Text(NamedTuple):
    data: Buffer
    length: Term


def _lowered(byte: Term) -> Term:
    return ite(within(byte, ord("A"), ord("Z")), byte + ord("a") - ord("A"), byte)


def _lies_at(text: Text, at: Term, wanted: Sequence[Term], size: Term, nocase: Term) -> Term:
    def same(one: Term, other: Term) -> Term:
        return ite(nocase, eq(_lowered(one), _lowered(other)), eq(one, other))

    alike = ((size <= n) | same(text.data.read(at + n), byte) for n, byte in enumerate(wanted))
    return (at + size <= text.length) & all_of(alike)


def _padded(needle: Text) -> list[Term]:
    most = min(needle.length.hi, MAX_NEEDLE)
    return [ite(needle.length > at, needle.data.read(at), 0) for at in range(most)]


def needle_lies_at(text: Text, needle: Text, at: Term) -> Term:
    return _lies_at(text, at, _padded(needle), needle.length, TRUE)


def _really_find(needle: int, size: int, data: bytes) -> int:
    return data.lower().find(needle.to_bytes(MAX_NEEDLE, "little")[:size].lower()) % (_NOWHERE + 1)


_FIND = Digest("find", 0, _NOWHERE, _really_find)


def find(text: Text, needle: Text) -> Term:
    """The first place at which the needle lies, or the text's length."""
    number = concat((byte, 8) for byte in _padded(needle))
    at = digest(_FIND, (number, needle.length), *text)
    return least(ite(at + needle.length <= text.length, at, text.length), text.length)


def content_of(signature: Numbers, which: int) -> Numbers:
    size = len(_CONTENT) - 1 + MAX_CONTENT
    return signature[len(signature) - (len(CONTENTS) - which) * size :][:size]


def content_lies_at(text: Text, content: Numbers, at: Term) -> Term:
    length, nocase, _, offset, end, *wanted = content
    return within(at, offset, end - length) & _lies_at(text, at, wanted, length, nonzero(nocase))


def is_met(
    signature: Numbers, traffic: Numbers, flags: Term, length: Term, occurs: Callable[[int], Term]
) -> Term:
    """`occurs` says of each content, by its number, whether it lies at some place."""
    end = 2 + len(rules.RULE.scalars)
    mask, wanted, shortest, longest = signature[end : end + 4]
    flagged = (~bits(mask, n, 1) | eq(bits(flags, n, 1), bits(wanted, n, 1)) for n in range(8))
    contents = (eq(occurs(n), eq(content_of(signature, n)[2], 0)) for n in range(len(CONTENTS)))
    header = rules.matches(signature[2:end], traffic) & within(length, shortest, longest)
    return header & all_of(flagged) & all_of(contents)


def _matches_none(*_: object) -> int:
    return MAX_SIGNATURES


def search(kind: TableType, size: Term, traffic: Numbers, flags: Term, payload: Text) -> Term:
    """The first position that is met, in the set that the step began with, or the set's size."""
    function = Digest(f"search of {kind.name}", 0, MAX_SIGNATURES, _matches_none)
    return least(digest(function, (*traffic, flags), *payload), size)
