"""The GMAC benchmark gives figures only for code that makes the right tags."""

import pytest

from bench import gmac
from bench.dataplane import CheckFailed

NO_WORK = """
#include <vigil/gmac.h>
uint32_t vig_gmac_check(const uint8_t *key, const uint8_t *iv, const void *data, size_t length,
                        const uint8_t *tag) { return RESULT; }
void vig_gmac_sign(const uint8_t *key, const uint8_t *iv, const void *data, size_t length, bool bit,
                   uint8_t *tag) {}
"""


def test_each_work_agrees_with_ipsec_mb():
    rows = gmac.rows(0)
    assert [len(row) for row in rows] == [len(gmac.COLUMNS)] * 11


@pytest.mark.parametrize(
    ("result", "why"), [("0", "sign, 64 bytes: .* not ipsec-mb's"), ("2", "check, 64 .* refused")]
)
def test_wrong_code_gets_no_figures(tmp_path, result, why):
    source = tmp_path / "wrong.c"
    source.write_text(NO_WORK.replace("RESULT", result))
    with pytest.raises(CheckFailed, match=why):
        list(gmac.measure(gmac.build_timing(tmp_path, source), 0))
