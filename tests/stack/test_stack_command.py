"""`vigil verify --layer`, and the proof that `vigil image` makes."""

import hashlib
import json

import pytest
from forked import verify, vigil
from marks import slow
from stack_bugs import AT_START_UP, E1000, planted
from vigil.toolchain.image.stack import Shape, build_stack
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf
from vigil.toolchain.report_text import print_data
from vigil.toolchain.stack import verify as stack
from vigil.toolchain.stack.command import deepen, depth_of, with_stacks


def test_the_full_layer_is_proved_and_an_image_holds_what_was_proved(tmp_path):
    data = verify("bridge", "--layer", "full", "--nic", "e1000")
    (under,) = data["stacks"]
    assert (data["verdict"], data["layer"]) == ("proved", "full")
    assert [it["subject"] for it in under["findings"]] == ["82540EM", "82574L", stack.CONFIGURATION]
    assert {"start-up", "eth_em_xmit_pkts", "vig_run"} <= under["findings"][0]["parts"].keys()
    assert list(data["assumptions"]) == [
        "libvig",
        "compiler",
        "prover",
        "cache",
        *stack.ASSUMPTIONS,
    ]
    lines = under["lines"]
    assert all(lines[layer]["proved"] > 100 for layer in ("runtime", "DPDK", "driver", "NFOS"))
    assert lines["driver"]["dead"] > lines["driver"]["proved"]
    assert [layer for layer, it in lines.items() if it["trusted"]] == ["NFOS"]
    assert 200 < lines["NFOS"]["trusted"] < 500

    text = vigil("verify", "nop", "--layer", "full", "--nic", "e1000e").stdout
    assert "That does not cover `vigil run`" in " ".join(text.split())

    assert (
        vigil("image", "bridge", "--set", "CAPACITY=77", "-o", tmp_path / "it.iso").returncode == 0
    )
    manifest = json.loads((tmp_path / "it.manifest.json").read_text())
    built = hashlib.sha256(build_stack(Shape("e1000")).bitcode).hexdigest()
    assert manifest["verdict"] == manifest["stack"]["proof"]["verdict"] == "proved"
    assert manifest["stack"]["bitcode_sha256"] == under["bitcode_sha256"] == built
    assert manifest["assumptions"] == data["assumptions"]


def test_a_wrapped_nf_with_a_link_is_proved_on_the_82599():
    words = "nop", "--wrap", "bridge", "--link", "--layer", "full", "--nic", "ixgbe"
    data = verify(*words, alone=True)
    (under,) = data["outer"]["stacks"]
    assert data["verdict"] == under["verdict"] == "proved"
    assert {"go_inward", "take", "ixgbe_recv_pkts"} <= under["findings"][0]["parts"].keys()
    assert "link" in under["assumptions"]


@slow
@pytest.mark.parametrize("ports", [1, 3, 8])
def test_the_dpdk_layer_trusts_nfos(ports):
    data = verify("bridge", "--layer", "dpdk", "--nic", "ixgbe", "--ports", str(ports))
    (under,) = data["stacks"]
    assert (data["verdict"], data["layer"]) == ("proved", "dpdk")
    assert "nfos" in data["assumptions"]
    assert under["lines"]["NFOS"]["proved"] == under["lines"]["NFOS"]["dead"] == 0
    assert "vig_run" not in under["findings"][0]["parts"]


def test_an_nf_that_is_refuted_goes_no_deeper(tmp_path):
    (spec := tmp_path / "wrong.py").write_text("return DROP\n")
    data = verify("nop", spec, "--layer", "full")
    assert (data["verdict"], data["layer"], "stacks" in data) == ("refuted", "nf", False)


def test_too_little_time_is_no_proof():
    depth = depth_of(["ixgbe"], None, False, False, False, False)
    data = deepen(verify("nop"), [locate("nop")], depth, 0, lambda _: None)
    assert (data["verdict"], data["stacks"][0]["lines"]) == ("undecided", None)


def test_a_refutation_names_the_rule_the_line_and_the_calls(capsys):
    bug, nop = AT_START_UP[0], compile_nf(locate("nop"))
    under = stack.verify_stack(planted(E1000, [bug]), [nop], stack.Boot())
    data = with_stacks(verify("nop"), [under], 0)
    assert (data["verdict"], data["exit_code"]) == ("refuted", 1)
    print_data(data)
    text = capsys.readouterr().out
    assert all(it in text for it in ("82540EM: start-up", "RCTL", "reserved", "eth_em_rx_init"))
    assert "This covers" not in text
