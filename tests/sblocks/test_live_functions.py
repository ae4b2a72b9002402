"""Rules change under traffic, and live functions are created, updated and destroyed."""

import itertools
import random

from blocks_kit import EXAMPLES, FAR, FAR6, HOST, HOST6, OTHER, tcp, udp, written
from kit import VIGIL
from live_kit import NAME
from nf_kit import execute, replay
from vigil.control.namespaces import interfaces
from vigil.control.sblocks import firewall
from vigil.control.sblocks.function import Given, read_function

SERVER, CLIENT = "10.0.0.5", "10.0.0.99"
GENERATIONS = itertools.count(1)


def change(seconds, *rows):
    (table,) = read_function("firewall", Given()).tables
    return [(seconds, it) for it in firewall.messages(table.firewall, rows, next(GENERATIONS))]


def test_messages_put_in_force_what_the_program_makes_of_the_same_file(tmp_path):
    rng = random.Random(2)
    addresses = [("any", "*", "10.0.0.0/8", OTHER), ("ANY", "2001:DB8:1::/48", FAR6)]

    def row():
        src, dst = rng.choices(rng.choice(addresses), k=2)
        sport, dport = rng.choices(("any", "53", "50-80", "81:443"), k=2)
        head = rng.choice(("allow", "Deny")), rng.choice(("in", "out", "any"))
        return ",".join([*head, rng.choice(("tcp", "17", "any")), src, sport, dst, dport])

    def frame():
        ends = rng.sample(rng.choice([(HOST, OTHER, FAR), (HOST6, FAR6)]), 2)
        sport, dport = rng.choices((53, 80, 81, 444), k=2)
        return rng.choice([udp(*ends, dport, sport=sport), tcp(*ends, dport, b"", "S", sport)])

    traffic = [(1 + n, rng.randrange(2), frame()) for n in range(300)]
    rows = firewall.read_rules(
        written(tmp_path, "rules", *(lines := [row() for _ in range(30)])), 99
    )
    older = change(0, *["allow any any any any any any"] * 40) * 2
    loaded = replay("sblocks/firewall", traffic, firewall_rules=lines).by_time
    assert replay("sblocks/firewall", traffic, control=older + change(0, *rows)).by_time == loaded
    assert loaded != replay("sblocks/firewall", traffic).by_time


def test_a_change_is_all_at_once_and_ends_only_the_flows_that_it_forbids():
    web, mail = (f"allow in tcp any any any {port}" for port in (80, 25))
    opened = [(0, 1, tcp(FAR, HOST, port, flags="S")) for port in (80, 25)]
    replies = [tcp(HOST, FAR, 40000, sport=port) for port in (80, 25)]
    *staged, (_, commit) = change(1, "deny in tcp any any any 25", web)
    traffic = opened + [(t, 0, it) for t in (2, 4) for it in replies]
    control = [*staged, (3, commit)]
    done = replay("sblocks/firewall", traffic, control=control, firewall_rules=[web, mail])
    assert done.at(2) == [(1, it) for it in replies] and done.at(4) == [(1, replies[0])]


def test_a_function_is_created_updated_and_destroyed(it, tmp_path):
    office = "--rules", EXAMPLES / "office.txt"
    assert "is up" in it.command("create", "firewall", *office, "--name", NAME)
    assert "has the function" in it.command("create", "ddos", status=2)
    inside, outside = it.host("inside", SERVER), it.host("outside", CLIENT)
    inside.serve_http(), inside.serve_http(8080)

    def is_open(port, path="", seconds=0.4):
        return bool(outside.curl(f"http://{SERVER}:{port}/{path}", seconds=seconds))

    assert is_open(80, seconds=30) and inside.ping(CLIENT) and not is_open(8080)
    before, moved = it.pid("instance1"), written(tmp_path, "moved", "allow in tcp * * * 8080")
    assert "would leave" in it.command("update", "firewall", status=2)
    assert "no restart" in it.command("update", "firewall", "--rules", moved, "--unproved")
    assert is_open(8080, seconds=30) and not is_open(80) and it.pid("instance1") == before
    it.kill("instance1")
    assert is_open(8080, seconds=30) and not is_open(80)
    it.kill("controller")
    assert "no controller" in it.command("status", status=1)
    assert "no restart" in it.command("update", "firewall", *office, "--unproved")
    assert is_open(80, seconds=30) and "not proved" not in it.command("status")

    web = "--rules", EXAMPLES / "web.rules"
    assert "Restarted" in it.command("update", "ids", *web, "--unproved")
    assert is_open(8080, seconds=30) and not is_open(80, "etc/passwd")
    assert "is down." in it.command("destroy") and "already" in it.command("destroy")
    seen = {(each["cause"], each["message"], each["dst_port"]) for each in it.alerts()}
    assert {("denied", "", 8080), ("denied", "", 80), ("signature", "password file", 80)} <= seen
    log = next((it.state / "logs" / "instance1").iterdir())
    log.write_bytes(log.read_bytes()[:-1])
    it.command("alerts", status=1)


def test_interfaces_are_borrowed_and_given_back(it, network):
    box, hosts = network.host("box"), {side: network.host(side) for side in ("near", "far")}
    for (side, host), address in zip(hosts.items(), (SERVER, CLIENT), strict=True):
        network.wire(host, "eth0", box, side)
        host.address("eth0", f"{address}/24")

    def command(*words):
        """`ip netns exec` would hide the namespaces that it makes."""
        inside = "nsenter", f"--net=/run/netns/{box.namespace}"
        return execute(*inside, VIGIL, "sblocks", *words, "--state", it.state)

    words = "create", "ddos", "--unproved", "--name", NAME
    command(*words, "--iface", "lo").assert_refused("no Ethernet interface lo")
    assert "port 1: far" in command(*words, "--iface", "near", "--iface", "far").stdout
    assert hosts["near"].ping(CLIENT) and not hosts.keys() & interfaces(box.namespace).keys()
    assert command("destroy").status == 0
    assert hosts.keys() <= interfaces(box.namespace).keys()
