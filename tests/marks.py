"""The marks that tests share."""

import os

import pytest
from kit import CAPTURES

slow = pytest.mark.skipif(not os.environ.get("VIGIL_SLOW_TESTS"), reason="set VIGIL_SLOW_TESTS=1")
needs_captures = pytest.mark.skipif(not CAPTURES.is_dir(), reason="there are no public captures")
no_fsync = pytest.mark.usefixtures("_no_waiting_for_the_disk")
