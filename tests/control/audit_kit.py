"""State folders for the audit tests, with records packed here from docs/auditbox/format.md."""

import json
import struct
from collections import Counter
from functools import partial

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from typer.testing import CliRunner
from vigil.control import keys
from vigil.control.auditbox import chain, events
from vigil.control.auditbox.audit.cli import app
from vigil.control.auditbox.chain import SECOND, Chain, Edge, Node, Sampling, TrafficClass
from vigil.control.auditbox.records import Joiner
from vigil.control.logs import Entry, Logs

START = 1_700_000_000 * SECOND
RECEIVED, SENT, TOO_SHORT, UNKNOWN_EPOCH, BAD_TAG, MISROUTED, NO_LINK, LATE, GAP = range(1, 10)
NODES = (
    Node("lan", 1),
    Node("fw", 2, "firewall", 2),
    Node("ids", 3, "nop", 2),
    Node("nat", 4, "nat", 2, (("EXTERNAL_IP", "203.0.113.1"),)),
    Node("wan", 5),
)
IDS = {node.name: node.id for node in NODES}
EDGES = (
    Edge("out", "lan", 0, "fw", 0, line=10),
    Edge("out", "fw", 1, "ids", 0, "web", line=11),
    Edge("out", "fw", 1, "nat", 0, line=12),
    Edge("out", "ids", 1, "nat", 0, line=13),
    Edge("out", "nat", 1, "wan", 0, line=14),
    Edge("back", "wan", 0, "nat", 1, action="drop", line=17),
    Edge("back", "nat", 0, "fw", 1, line=18),
    Edge("back", "fw", 0, "lan", 0, line=19),
)


def udp(source="10.0.0.2", port=4000, payload=b"a question for the far side", ttl=64):
    addresses = bytes(map(int, f"{source}.198.51.100.7".split(".")))
    ip = struct.pack(">BBHHHBBH", 0x45, 0, 28 + len(payload), 1, 0, ttl, 17, 0) + addresses
    link = bytes.fromhex("020000000002 020000000001 0800")
    return link + ip + struct.pack(">HHHH", port, 4001, 8 + len(payload), 0) + payload


def flip(frame, at):
    changed = bytearray(frame)
    changed[at] ^= 1
    return bytes(changed)


class Run:
    """Plays the nodes of a chain, and its controller."""

    def __init__(self, state, mode="flow", **policy):
        self.flow_mode, self.now = mode == "flow", START
        web = (TrafficClass("web", "tcp", target_ports="80"),)
        policy = {"name": "office", "classes": web, "sampling": Sampling(0.01)} | policy
        chain.save(state, Chain(mode=mode, nodes=NODES, edges=EDGES, **policy))
        self.key = keys.create(keys.epoch_path(state, 1), 16)
        self.logs = Logs(state, IDS, vouch_for=[chain.FILE])
        self.numbers, self.counters = Counter(), Counter()
        self.joiners = {name: Joiner() for name in IDS}
        self.note(events.Started("live"))
        self.note(events.KeyRotated(1))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.note(events.Stopped())
        self.logs.close()

    def note(self, event):
        events.write(self.logs, self.now, event)

    def record(self, node, data, channel=0):
        for entry in self.joiners[node].add(
            Entry(b"boot", self.numbers[node], channel, self.now, data)
        ):
            self.logs.append(node, entry)
        self.numbers[node] += 1

    def event(self, node, kind, frame, port=0, expected=0):
        self.record(node, struct.pack(">BBI", kind, port, expected))
        self.record(node, frame)

    def overflow(self, node, violations, samples):
        self.record(node, struct.pack(">BQQ", 16, violations, samples))

    def signed(self, source, target, packet, plain=None, flow=7, sequence=0, sampled=True):
        self.counters[source] += 2
        counter, sender = self.counters[source].to_bytes(6), IDS[source].to_bytes(2)
        covered = (plain or udp()) + packet.to_bytes(6) + sender + IDS[target].to_bytes(2)
        covered += b"\0\1" + counter + struct.pack(">II", flow, sequence) * self.flow_mode
        gmac = Cipher(
            algorithms.AES(self.key), modes.GCM(sender + b"\0\1\0\0" + counter)
        ).encryptor()
        gmac.authenticate_additional_data(covered + bytes([sampled]))
        gmac.finalize()
        return covered + gmac.tag

    def send(self, source, *args, **options):
        frame = self.signed(source, *args, **options)
        self.event(source, SENT, frame, 1)
        return frame

    def hop(self, source, target, *args, **options):
        frame = self.send(source, target, *args, **options)
        self.event(target, RECEIVED, frame, 1)
        return frame

    def through(self, packet, **options):
        hop = partial(self.hop, packet=packet, **options)
        hop("lan", "fw")
        hop("fw", "nat")
        return hop("nat", "wan", plain=udp("203.0.113.1", 1024))


def audit(state, *args):
    return CliRunner().invoke(app, [*map(str, args), "--state", str(state)], catch_exceptions=False)


def audit_data(state, *args):
    result = audit(state, *args, "--json")
    data = json.loads(result.stdout)
    assert (data["format"], data["exit_code"]) == (1, result.exit_code)
    return data
