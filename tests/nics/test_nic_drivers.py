"""DPDK's real drivers on the models, in the interpreter. test_nic_qemu.py has the usual e1000s."""

import re
from functools import partial

import pytest
from kit import ROOT
from marks import slow
from nic_kit import DEPARTURES, DUAL_RATE_OPTICS
from qemu_excuses import EXCUSES, NO_RESET
from replay_kit import started
from vigil.toolchain.nics import departures
from vigil.toolchain.nics.e1000 import Intel82540, Intel82574
from vigil.toolchain.nics.ixgbe import Intel82599
from vigil.toolchain.stack.values import FaultError


def names(found):
    return {entry.name for entry in found}


@slow
@pytest.mark.parametrize(
    ("model", "options", "unneeded"),
    [
        (Intel82599, {}, set()),
        (Intel82599, {"cable": False}, set()),
        (Intel82599, {"module": DUAL_RATE_OPTICS}, set()),
        (Intel82599, {"module": DUAL_RATE_OPTICS, "cable": False}, set()),
        (Intel82599, {"module": None}, {"link-settings-wiped"}),
        (Intel82540, {"cable": False}, set()),
        (Intel82574, {"cable": False}, set()),
    ],
)
def test_the_driver_starts_each_board(model, options, unneeded):
    nic = started("ixgbe" if model is Intel82599 else "e1000", partial(model, **options))
    assert nic.running().longest_frame >= 9216
    assert names(nic.departures) == DEPARTURES[model] - unneeded


@slow
def test_without_its_exception_the_driver_is_rejected():
    class Strict(Intel82540):
        def depart(self, departure):
            self.allowed = departures.ALL - {departures.DRIVER_LOADED}
            super().depart(departure)

    with pytest.raises(FaultError, match="sets CTRL_EXT bit 28"):
        started("e1000", Strict)


def test_the_manual_gives_every_exception_and_excuse():
    assert names(departures.ALL) == set().union(*DEPARTURES.values())
    page = (ROOT / "docs/nic-models.md").read_text()
    listed = set(re.findall(r"^\| `([a-z-]+)` \|", page, re.M))
    assert listed == names(departures.ALL) | names(EXCUSES) | {NO_RESET}
    for departure in departures.ALL:
        assert departure.what in page and departure.why in page
