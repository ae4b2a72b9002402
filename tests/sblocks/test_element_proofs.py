"""Each element is proved in a small graph, and its spec refutes the bugs planted in its C."""

import pytest
from blocks_kit import EXAMPLES, written
from marks import slow
from planted_kit import assert_refuted, findings, planted
from vigil.toolchain.graphs.catalogue import KINDS
from vigil.toolchain.graphs.graph import read_graph
from vigil.toolchain.locate import locate


def watching(elements):
    return f"FromDevice(0) -> {elements} -> ToOtherDevice; it[1] -> Alert -> Discard;"


GRAPHS = {
    "bytes": watching("it :: Classifier(12/0800 !47/02%12, -)"),
    "shaper": (EXAMPLES / "shaper.click").read_text(),
    "floods": watching("it :: SYNFlood -> u :: UDPFlood -> i :: ICMPFlood")
    + "u[1] -> d :: Discard; i[1] -> d;",
    "firewall": watching("it :: StatefulFirewall") + "FromDevice(1) -> it;",
    "signatures": watching("it :: Signatures") + "it[2] -> Discard;",
    "volume": watching("it :: FlowMonitor"),
    "scans": watching("it :: ScannerDetector"),
    "requests": watching("HTTPAnalyzer -> it :: HTTPMonitor"),
    "cookies": watching("HTTPAnalyzer -> it :: CookieHijackDetector"),
    "tunnels": watching("DNSAnalyzer -> it :: DNSTunnelDetector"),
    "trojans": watching("HTTPAnalyzer -> SSHAnalyzer -> FTPAnalyzer -> it :: TrojanDetector"),
    "encrypt": watching("it :: Encrypt(1)"),
    "decrypt": watching("it :: Decrypt(1)"),
    "sealed": (EXAMPLES / "sealed.click").read_text(),
}
# The first of each graph's is always tried, but for `sealed`, and the rest are slow tests.
BUGS = {
    "bytes": [
        ("value & tests[at].mask", "value | tests[at].mask"),
        (" != tests[at].is_negated", ""),
    ],
    "shaper": [
        ("due > now)", "due >= now)"),
        ("len > most", "len >= most"),
        ("last + (is_new && is_kept)", "last + is_kept"),
        ("it->src_port > it->dst_port", "false"),
        ("it->pkt->data, quoted)", "it->pkt->data, quoted - 1)"),
        ("  cell_set(next, &due);\n", ""),
        ("return it->traffic.dst_port;", "return it->traffic.src_port;"),
    ],
    "floods": [
        ("version == 6 ?", "version == 4 ?"),
        ("now - limit.slack - limit.interval", "now - limit.slack"),
        ("(*due > now ? *due : now)", "*due"),
        ("record.dst_port, it->traffic.dst_port", "record.dst_port, it->traffic.src_port"),
    ],
    "firewall": [
        ("is_known && held.era == era", "is_known"),
        ("vig_ipv6_is_extension(", "it->traffic.protocol != 51 && vig_ipv6_is_extension("),
        ("STAGE_RULE && era % 2)", "STAGE_RULE)"),
        ("VIG_PROTOCOL_TCP || opens_tcp(it)", "VIG_PROTOCOL_TCP || it->flags"),
        ("inbound != (held.inbound != 0)", "false"),
        ("emap_erase(flows, &key);", "(void)0;"),
    ],
    "signatures": [
        ("it->payload, it->size)", "it->payload, it->size - (it->size > 1400))"),
        ("it->flags, it->payload", "it->flags & 63, it->payload"),
        ("== ACTION_ALERT", ">= ACTION_PASS"),
        ("it.at.end - start", "pkt->len - start"),
    ],
    "volume": [("before.bytes <= limit", "before.bytes < limit")],
    "scans": [("SCAN, hosts, it->traffic.src,", "SCAN, hosts, it->traffic.dst,")],
    "requests": [("WORD('P', 'U', 'T', ' ')", "WORD('P', 'U', 'T', 'S')")],
    "cookies": [("size < SHORTEST_COOKIE", "size <= SHORTEST_COOKIE")],
    "tunnels": [
        ("it->payload[2] >> 3", "it->payload[2] >> 7"),
        ("size >= length", "size > length"),
    ],
    "trojans": [
        ("stage == ARMED &&", "stage >= BROWSED &&"),
        ("src_port < it->traffic.dst_port", "src_port <= it->traffic.dst_port"),
        ("it->size - 6) | EITHER_CASE", "it->size - 6)"),
    ],
    "encrypt": [
        ("pkt->data, pkt->data, size)", "pkt->data, pkt->data, size - 1)"),
        ("  cell_set(sent, &own);\n", ""),
        ("  own.count++;\n", ""),
        ("own.count == UINT64_MAX", "false"),
        ("  vig_store64(iv + 4, own.count);\n", ""),
        ("by, channel, FOR_MAC)", "by, channel, FOR_CIPHER)"),
        (" | (uint64_t)channel << 8", ""),
        ("(uint64_t)it->now & 0xffffffffffff", "0"),
        ("pkt->data, covered, false", "pkt->data, covered - 1, false"),
        ("size > VIG_MAX_FRAME", "size >= VIG_MAX_FRAME"),
    ],
    "decrypt": [
        ("pkt->data + covered) != 0", "pkt->data + covered) > VIG_GMAC_WRONG"),
        ("pkt->data + covered) != 0", "pkt->data + covered) == VIG_GMAC_WRONG"),
        ("behind >= WINDOW", "behind >= WINDOW - 1"),
        ("count > it->highest", "count >= it->highest"),
        ("  it->seen |= (uint64_t)1 << behind;\n", ""),
        ("it->now - 2 * skew", "it->now - skew"),
        ("time < it->now - skew", "time <= it->now - skew"),
        ("outer->channel != channel", "false"),
        ("    return flag(it, REPLAYED, NO_ROOM);\n", ""),
        ("pkt->data, pkt->data, pkt->len)", "pkt->data, pkt->data, pkt->len - 1u)"),
    ],
    "sealed": [
        ("  it->alarm = alarm;\n", "  (void)alarm;\n"),
        ("  *it = passage_of(it->pkt, it->now);\n", ""),
        ("SCAN, hosts, it->traffic.src,", "SCAN, hosts, it->traffic.dst,"),
    ],
}


def graph_of(name, folder):
    return written(folder, f"{name}.click", GRAPHS[name])


def test_these_graphs_have_every_element_and_a_bug_each(tmp_path):
    kinds = {it.kind.name for name in GRAPHS for it in read_graph(graph_of(name, tmp_path))}
    assert kinds == {kind.name for kind in KINDS.values()} and BUGS.keys() == GRAPHS.keys()


# The shipped functions' proofs, in test_shipped.py, have all the other elements.
UNSHIPPED = "bytes", "shaper", "encrypt", "decrypt"


@pytest.mark.parametrize(
    "name", [it if it in UNSHIPPED else pytest.param(it, marks=slow) for it in GRAPHS]
)
def test_a_graph_is_proved_whole(tmp_path, name):
    found = findings(graph_of(name, tmp_path))
    assert {it["verdict"] for it in found} == {"proved"} and found[-1]["complete"]
    assert not found[-1]["unreached"] and not found[-1]["assumptions"]


@pytest.mark.parametrize("name", BUGS)
def test_every_planted_bug_has_its_place(tmp_path, name):
    graph = graph_of(name, tmp_path)
    assert all(planted(graph, tmp_path, *bug).is_dir() for bug in BUGS[name])


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        pytest.param(name, *bug, marks=slow if at or name == "sealed" else ())
        for name, bugs in BUGS.items()
        for at, bug in enumerate(bugs)
    ],
)
def test_a_planted_bug_is_refuted_and_confirmed(tmp_path, name, right, wrong):
    graph = graph_of(name, tmp_path)
    assert_refuted(planted(graph, tmp_path, right, wrong), *locate(str(graph)).specs)


@slow
@pytest.mark.parametrize(
    ("right", "wrong"),
    [("it->event.size, 0,", "it->event.size - 1, 0,"), ("size < it->size", "size <= it->size")],
)
def test_a_wrong_fingerprint_is_refuted(tmp_path, right, wrong):
    """Its table holds a made-up tag, so a native run cannot confirm it."""
    graph = graph_of("cookies", tmp_path)
    last = findings(planted(graph, tmp_path, right, wrong), *locate(str(graph)).specs)[-1]
    assert last["verdict"] == "refuted" and last["subject"] != "safety"
