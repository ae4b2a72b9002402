"""The compiled `vig_find` agrees with Python, and the prover knows the headers' types and limits.

tests/sblocks/test_snort.py compares the search of signatures with plain evaluation.
"""

import random
import re

from kit import write_nf
from nf_kit import build_nf, replay_captures
from vigil.toolchain.locate import locate
from vigil.toolchain.paths import INCLUDE
from vigil.toolchain.program import compile_nf
from vigil.validator import searching, structures

FINDS = """
uint32_t size = pkt->data[0] % 17;
if (pkt->len < 17)
  return VIG_DROP;
uint32_t at = vig_find(pkt->data + 17, pkt->len - 17, pkt->data + 1, size);
vig_store16(pkt->data, at);
return vig_forward(1);
"""


def test_find_gives_the_first_place_in_either_case(tmp_path):
    rng, cases = random.Random(1), []
    for _ in range(3000):
        letters = rng.choice((b"aA", b"aAbB", b"zZ[{", b"@`aA", b"\xc1\xe1\0 "))
        text = bytes(rng.choices(letters, k=rng.choice((0, 1, 5, 16, 17, 300))))
        cases.append((bytes(rng.choices(letters, k=rng.choice((0, 1, 2, 3, 16)))), text))
    frames = [bytes([len(needle)]) + needle.ljust(16) + text for needle, text in cases]
    done = replay_captures(build_nf(write_nf(tmp_path, FINDS), sanitize=True), {0: frames})
    expected = [text.lower().find(needle.lower()) % (len(text) + 1) for needle, text in cases]
    assert [int.from_bytes(frame[:2]) for frame in done.sent(1)] == expected


def test_the_prover_mirrors_the_headers(tmp_path):
    text = "".join((INCLUDE / "vigil" / f"{name}.h").read_text() for name in ("find", "signatures"))
    limits = {name: int(n) for name, n in re.findall(r"#define VIG_MAX_(\w+) (\d+)", text)}
    assert limits == {
        "NEEDLE": searching.MAX_NEEDLE,
        "CONTENT": searching.MAX_CONTENT,
        "SIGNATURES": structures.MAX_SIGNATURES,
    }
    nf = write_nf(tmp_path, before="NF_STATE(set, signatures, 4);")
    (table,) = compile_nf(locate(str(nf))).interface.tables
    expected = []  # it has a content's bytes one by one
    for it in table.value.scalars:
        width = 8 if it.kind == "bytes" else it.width
        expected += ((at, width) for at in range(it.offset, it.offset + it.width, width))
    assert [(it.offset, it.width) for it in searching.SIGNATURE.scalars] == expected
