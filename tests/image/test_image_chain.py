"""An AuditBox chain, one of whose nodes boots on NFOS."""

import os
import signal
from collections import Counter

import pytest
from chain_kit import (
    BAD_SWITCH,
    PUBLIC,
    Attack,
    alerts,
    example,
    violations,
)
from image_kit import machines
from leftovers import is_alive
from marks import slow
from test_chain_live import NAME, Live, wait_until
from vigil.control.auditbox import live
from vigil.control.auditbox.audit import commands as audit
from vigil.control.auditbox.audit.trails import samples_of
from vigil.control.auditbox.policy.read import read_policy
from vigil.validator.errors import InputError


@pytest.fixture
def booted(network, tmp_path):
    network.host("probe")  # it skips the test if there can be no namespaces
    state = tmp_path / "state"

    def make(line):
        sample = 'all packets matching "udp port 1"'
        it = Live(network, example("office", tmp_path, line, chain=NAME, sample=sample), state)
        assert "on NFOS" in it.up("--switch", BAD_SWITCH)
        it.tap()
        return it

    yield make
    if state.exists():
        live.down(state, force=True)


def test_a_node_on_nfos_forwards_leaves_trails_and_alerts(booted):
    it = booted("boot nat on nfos")
    (machine,) = machines(it.status()["pids"]["nat"])
    assert (it.state / "run/nat/attested").exists() and not (
        it.state / "keys/link-nat.key"
    ).exists()
    assert "NFOS under nat" in it.status()["unproved"]
    assert it.through(1) == "abcd"
    it.attack(Attack.MODIFY, "fw", skip=1)
    assert it.through(2) == "acd"
    it.command("down")
    assert not is_alive(machine)
    assert violations(it.state) == Counter([(2, "bad_tag", "nat"), (2, "gap", "nat")])
    assert alerts(it.state) == {("bad_tag", "nat"), ("gap", "nat"), ("missing", "nat")}
    assert "counter outer.samples: 8" in (it.state / "output/nat.txt").read_text()
    source = audit.Source(it.state, None)
    first = audit.trails("trail", source, None, 10, None)[0]["sampled"][0]
    (trail,) = audit.trails("trail", source, str(first["packet"]), 10, None)[0]["trails"]
    path = [(hop["source"], hop["target"]) for hop in trail["hops"]]
    assert path == [("lan", "fw"), ("fw", "nat"), ("nat", "wan")]
    assert [seen["tag"] for seen in samples_of(trail)] == ["valid"] * 6
    assert PUBLIC in trail["hops"][-1]["summary"]


@slow
def test_a_gateway_on_nfos_is_booted_again_if_it_dies(booted):
    it = booted("boot lan on nfos with 512MiB")
    assert it.through(1) == "abcd"
    os.kill(*machines(it.status()["pids"]["lan"]), signal.SIGKILL)
    wait_until(lambda: it.status()["epoch"] == 3 and it.status()["ready"])
    assert it.through(2) == "abcd"
    it.command("down")
    assert ("node_restarted", "lan") in alerts(it.state) and not violations(it.state)


@slow
def test_a_changed_image_gets_no_key(booted):
    it = booted("boot nat on nfos")
    image = it.state / "run/nat/node.iso"
    image.write_bytes(image.read_bytes().replace(b"the clock runs", b"THE clock runs"))
    os.kill(*machines(it.status()["pids"]["nat"]), signal.SIGKILL)
    wait_until(lambda: it.status()["refused"])
    assert it.status()["refused"] == {"nat": "it has not booted the image of its manifest"}
    assert not it.status()["healthy"] and it.status()["nodes"]["nat"]["restarts"] == 0


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("boot nut on nfos", "there is no node nut"),
        ("boot nat on linux", "expected `nfos`"),
        ("boot nat on nfos with 1MB", "not from 128MiB"),
        ("boot fw on NFOS", "how fw boots too"),
    ],
)
def test_a_wrong_boot_is_refused_by_its_line(tmp_path, line, phrase):
    policy = example("office", tmp_path, "boot fw on nfos with 1GiB")
    assert read_policy(policy).chain.node("fw").nfos_memory == 1024
    policy.write_text(text := f"{policy.read_text()}\n{line}")
    with pytest.raises(InputError, match=phrase) as caught:
        read_policy(policy)
    assert caught.value.where.line == len(text.splitlines())
