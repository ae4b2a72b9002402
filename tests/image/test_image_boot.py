"""Images boot through GRUB in QEMU, and forward as `vigil run` does."""

import random
import signal
import subprocess

import pytest
from image_kit import command, machines, padded, refused
from kit import VIGIL, write_nf
from leftovers import is_alive
from marks import slow
from nf_kit import START, build_nf, read_pcap, replay_captures, running, wait_until, write_pcap
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.l2 import ARP, Dot1Q, Ether

PUBLIC, CLIENT, SERVER = "203.0.113.9", "10.0.0.2", "198.51.100.7"
ETHER = Ether(src="02:00:00:00:01:0a", dst="02:00:00:00:01:0c")
SETTING = "--set", f"EXT_IP={PUBLIC}"


@pytest.fixture(scope="module")
def nat(tmp_path_factory):
    path = tmp_path_factory.mktemp("image") / "nat, it's.iso"
    command("image", "nat", "--unproved", *SETTING, "-o", path)
    return path


def conversations():
    """Each reply comes twice, and only the one after its request may pass. So order matters."""
    steps = []
    for flow, size in enumerate((0, 1, 17, 18, 19, 1472, 1473, 4000, 9174)):
        data = random.Random(size).randbytes(size)
        request = ETHER / IP(src=CLIENT, dst=SERVER) / UDP(sport=4000 + flow, dport=9) / data
        reply = ETHER / IP(src=SERVER, dst=PUBLIC) / UDP(sport=9, dport=1024 + flow) / data
        steps += [(2 * flow, 1, reply), (2 * flow + 1, 0, request), (2 * flow + 1, 1, reply)]
    others = [
        ETHER / IP(src=CLIENT, dst=SERVER) / TCP(flags="S"),
        ETHER / IP(src=CLIENT, dst=SERVER) / ICMP() / b"ping",
        ETHER / Dot1Q(vlan=7) / IP(src=CLIENT, dst=SERVER) / UDP(),
        bytes(13),
        bytes(9217),
    ]
    steps += [(30, 0, packet) for packet in others]
    asking = ARP(hwsrc=ETHER.src, psrc="203.0.113.254", pdst=PUBLIC)
    steps.append((29, 1, Ether(src=ETHER.src, dst="ff:ff:ff:ff:ff:ff") / asking))
    inputs = {0: [], 1: []}
    for at, port, packet in steps:
        frame = bytes(packet)
        inputs[port].append((START + at * 1000, padded(frame) if len(frame) >= 14 else frame))
    inputs[0].append((START, bytes(60), 100))  # cut by the snap length
    return inputs


def assert_as_on_linux(image, nf, inputs, folder, *options, linux=()):
    files = {port: write_pcap(folder / f"{port}.pcap", frames) for port, frames in inputs.items()}
    expected = replay_captures(build_nf(nf), files, *linux)
    given = (f"{port}={file}" for port, file in reversed(files.items()))
    done = command("boot", image, "--in", *given, "--out", folder / "out", *options)
    assert not machines()
    assert done.stdout == expected.stdout
    names = sorted(path.name for path in expected.out.iterdir())
    assert sorted(path.name for path in (folder / "out").iterdir()) == names
    for port, name in enumerate(names):
        sent = [padded(frame) for _, frame in read_pcap(folder / "out" / name)]
        assert sent == list(map(padded, expected.sent(port)))
    return expected


@pytest.mark.parametrize(
    "machine",
    [
        "--firmware bios --nic e1000",
        "--firmware bios --nic e1000e --usb --no-kvm",
        "--firmware uefi --nic e1000 --usb",
        "--firmware uefi --nic e1000e",
    ],
)
def test_the_nat_boots_and_forwards_as_on_linux(nat, tmp_path, machine):
    done = assert_as_on_linux(
        nat, "nat", conversations(), tmp_path, *machine.split(), linux=SETTING
    )
    assert [len(done.sent(port)) for port in (0, 1)] == [9, 12]


@pytest.mark.parametrize("nic", ["e1000", pytest.param("e1000e", marks=slow)])
def test_100000_frames_pass_with_none_lost(nat, tmp_path, nic):
    count, run = 100_000, 1000  # the direction changes after each run
    request = bytes(
        ETHER / IP(src=CLIENT, dst=SERVER) / UDP(sport=4, dport=9, chksum=0) / bytes(22)
    )
    reply = bytes(
        ETHER / IP(src=SERVER, dst=PUBLIC) / UDP(sport=9, dport=1024, chksum=0) / bytes(22)
    )
    inputs = {0: [], 1: []}
    for number in range(count):
        port = number // run % 2
        frame = (request, reply)[port][:-4] + number.to_bytes(4)
        inputs[port].append((START + number * 1000, frame))
    done = assert_as_on_linux(nat, "nat", inputs, tmp_path, "--nic", nic, linux=SETTING)
    assert done.port(0)["sent"] == done.port(1)["sent"] == count // 2


@pytest.mark.parametrize("port", [1, pytest.param(7, marks=slow)])  # each shape is a new kernel
def test_an_nf_boots_with_its_ports_tables_and_seed(tmp_path, port):
    before = """#include <vigil/random.h>
        #include <vigil/map.h>
        NF_STATE(first, map, 4, uint8_t, uint8_t);
        NF_STATE(second, map, 4, uint8_t, uint8_t);
        NF_LOAD(first);
        NF_LOAD(second);"""
    body = """uint8_t key = pkt->data[0];
        uint64_t drawn = vig_random();
        map_get(&first, &key, pkt->data + 1);
        map_get(&second, &key, pkt->data + 2);
        memcpy(pkt->data + 4, &drawn, 8);
        return VIG_BROADCAST;"""
    nf = write_nf(tmp_path / "it's $mine", body, before)
    (table := tmp_path / "a b.txt").write_bytes("1 10\r\n2 20\r\n".encode("utf-16"))
    rows = 'second=1 11 # it\'s \\ "$x"; 3 33\n#\n2\t22'
    options = "--table", f"FIRST={table}", "--set", rows, "--seed", "7"
    inputs = {port: [bytes([1] * 60), bytes([2] * 1514)]}
    done = assert_as_on_linux(nf, nf, inputs, tmp_path, "--unproved", *options, linux=options)
    assert [frame[:3] for frame in done.sent(0)] == [bytes([1, 10, 11]), bytes([2, 20, 22])]


def test_what_qemus_e1000e_will_not_send_is_counted(tmp_path):
    good = bytes(ETHER / IP(src=CLIENT, dst=SERVER) / bytes(40))
    capture = write_pcap(tmp_path / "in.pcap", [good, good[:14] + bytes(46), good])
    places = "--in", f"0={capture}", "--out", tmp_path
    done = command("boot", "nop", "--unproved", "--nic", "e1000e", *places)
    assert "discarded 1 of the frames" in done.stderr
    assert done.stdout.splitlines()[2].split() == ["1", "0", "2", "1", "0"]
    assert [frame for _, frame in read_pcap(tmp_path / "port1.pcap")] == [good, good]


def test_a_failure_is_a_clear_error_and_leaves_the_output_as_it_was(nat, tmp_path):
    state = "NF_CONFIG(SIZE, uint32_t, 1, 1, 1 << 24);\nNF_STATE(t, map, SIZE, uint64_t, uint64_t);"
    nf = write_nf(tmp_path / "nf", "if (pkt->data[0]) __builtin_trap();\nreturn 1;", state)
    capture = write_pcap(tmp_path / "in.pcap", [bytes(60), bytes([1] * 60)])
    (out := tmp_path / "out").mkdir()
    (out / "port1.pcap").write_text("earlier")
    places = "--in", f"0={capture}", "--out", out
    assert "the machine stopped: " in command("boot", nf, "--unproved", *places, status=1).stderr
    small = "--unproved", "--memory", "128", "--set", "SIZE=16000000"
    refused("--memory", "boot", nf, *small, *places)
    capture.write_bytes(capture.read_bytes()[:-1])
    refused("damaged at frame 2", "boot", nat, *places)
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("port1.pcap", "earlier")]
    assert not machines()


def test_real_hosts_talk_through_it(network):
    client, box, server = map(network.host, ("client", "box", "server"))
    network.wire(client, "eth0", box, "inside")
    network.wire(server, "eth0", box, "outside", mtu=1400)
    client.address("eth0", "192.0.2.1/24")
    server.address("eth0", "192.0.2.2/24")
    server.serve_http()
    links = box.run("ip -details link")
    booting = VIGIL, "boot", "bridge", "--unproved", "--iface", "inside", "--iface", "outside"
    with running(*box.inside, *booting) as nf:
        (machine,) = machines(nf.process.pid)
        assert client.curl("http://192.0.2.2/") == b"server 192.0.2.1"
        near, far = client.capture(), server.capture()
        tagged = bytes(ETHER / Dot1Q(vlan=7, prio=3) / IP(src=CLIENT, dst=SERVER) / bytes(50))
        near.send(bytes(ETHER / IP(src=CLIENT, dst=SERVER) / bytes(1480)))  # over the far MTU
        near.send(tagged)
        while far.receive() != tagged:
            pass
        done = nf.stop()
    assert done.status == 0 and not is_alive(machine)
    assert done.port(1)["unsent"] == 1
    assert done.port(1)["sent"] == done.port(0)["received"] - 1
    assert box.run("ip -details link") == links


def test_qemu_ends_with_a_command_that_is_killed(nat):
    with subprocess.Popen([VIGIL, "boot", nat], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line == "vigil: ready\n" for line in process.stderr)
            (machine,) = machines(process.pid)
        finally:
            process.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_alive(machine))


def test_a_boot_that_cannot_work_is_refused(nat, tmp_path):
    capture = write_pcap(tmp_path / "port0.pcap", [bytes(60)])
    replaying = "--in", f"0={capture}", "--out", tmp_path / "out"
    (cut := tmp_path / "cut.iso").write_bytes(nat.read_bytes()[:100_000])
    (foreign := tmp_path / "foreign.iso").write_bytes(bytes(100_000))
    (changed := tmp_path / "changed.iso").write_bytes(nat.read_bytes()[:-1] + b"x")
    manifest = nat.with_suffix(".manifest.json").read_bytes()
    changed.with_suffix(".manifest.json").write_bytes(manifest)
    for phrase, *words in [
        ("QEMU has no NIC for the driver ixgbe", "nat", "--nic", "ixgbe"),
        ("one or the other", nat, *replaying, "--iface", "lo"),
        ("needs --out", nat, "--in", f"0={capture}"),
        ("for a replay", nat, "--out", tmp_path),
        ("expected PORT=FILE", nat, "--in", capture, "--out", tmp_path / "out"),
        ("cannot read", nat, "--in", f"0={tmp_path / 'absent'}", "--out", tmp_path / "out"),
        ("ports go from 0 to 1", nat, *replaying, "--in", f"2={capture}"),
        ("would overwrite the input", nat, "--in", f"0={capture}", "--out", tmp_path),
        ("is not a folder", nat, "--in", f"0={capture}", "--out", capture / "out"),
        ("are fixed", nat, *replaying, *SETTING),
        ("no interface", nat, "--iface", "vigil-absent"),
        ("given twice", nat, "--iface", "vigil-absent", "--link", "vigil-absent"),
        ("cut short", cut, *replaying),
        ("not an image that", foreign, *replaying),
        ("is not the image that", changed, *replaying),
        ("No such file", tmp_path / "absent.iso", *replaying),
    ]:
        refused(phrase, "boot", *words)
    assert not (tmp_path / "out").exists()
