"""Linux hosts in network namespaces, for live tests. The `network` fixture gives a Network.

    client, box, server = network.host("client"), network.host("box"), network.host("server")
    network.wire(client, "eth0", box, "inside")
    network.wire(server, "eth0", box, "outside", mtu=1400)
    client.address("eth0", "192.0.2.1/24")         # and client.route("default via 192.0.2.254")
    server.address("eth0", "192.0.2.2/24")
    server.serve_http()
    nf = box.start_nf("bridge", "inside", "outside", EXP_TIME="30s")
    arrivals = client.capture("eth0")
    assert client.ping("192.0.2.2")
    assert client.curl("http://192.0.2.2/big") == big_file()
    assert_checksums(arrivals.frames())
    assert nf.stop().counts()["flooded"] > 0

A router is `network.host("r", router=True)`, and a switch is a host after `.bridge("p0", "p1")`.
No host has a way to the machine's own network. All that a test starts ends with it.
"""

import ctypes
import functools
import http.server
import itertools
import json
import os
import random
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from nf_kit import (
    PATIENCE,
    Outcome,
    Running,
    build_nf,
    execute,
    running,
    setting_options,
    wait_until,
)

SOL_PACKET, PACKET_STATISTICS, PACKET_AUXDATA, PACKET_IGNORE_OUTGOING = 263, 6, 8, 23
SO_RCVBUFFORCE, ETH_P_ALL, VLAN_VALID = 33, 3, 0x10
LIFETIME = 10 * PATIENCE  # of a background command, should the tests be killed before they end it

_serial_numbers = itertools.count()


@functools.cache
def big_file() -> bytes:
    """The 10 MB that `serve_http` has at /big."""
    return random.Random(0).randbytes(10_000_000)


class Network(ExitStack):
    """Hosts and the wires between them. Leaving its `with` block removes them all."""

    def host(self, name, *, router=False, ipv6=False) -> "Host":
        """A new host. Without IPv6 it sends nothing unasked, which suits an NF's own host."""
        if os.geteuid() != 0:
            pytest.skip("network namespaces need root")
        host = Host(name, f"vigil-{os.getpid()}-{next(_serial_numbers)}-{name}", self)
        done = execute("ip", "netns", "add", host.namespace)
        if done.status != 0:
            pytest.skip(f"cannot make a network namespace: {done.stderr}")
        self.callback(execute, "ip", "netns", "delete", host.namespace)
        switches = {"ipv4/ip_forward": router, "ipv4/icmp_ratelimit": 0}
        switches |= {f"ipv4/conf/{which}/rp_filter": 0 for which in ("all", "default")}
        if Path("/proc/sys/net/ipv6").exists():
            switches |= {
                "ipv6/conf/default/disable_ipv6": not ipv6,
                "ipv6/conf/default/accept_dad": 0,
                "ipv6/conf/all/forwarding": router,
                "ipv6/icmp/ratelimit": 0,
            }
        elif ipv6:
            pytest.skip("this kernel has no IPv6")
        for switch, value in switches.items():
            host.sysctl(switch, int(value))
        host.run("ip link set dev lo up")
        return host

    def wire(self, one, one_name, other, other_name, *, mtu=1500, offloads=False):
        """A veth pair. With no offloads, its frames are as they would be on a real wire."""
        peer = f"peer name {other_name} mtu {mtu} netns {other.namespace}"
        one.run(f"ip link add name {one_name} mtu {mtu} type veth {peer}")
        ends = ((one, one_name), (other, other_name))
        for host, name in ends:
            if not offloads:
                host.run(f"ethtool -K {name} rx off tx off tso off gso off gro off")
            host.run(f"ip link set dev {name} up")
        for host, name in ends:
            host.wait_for_link(name)


class Host:
    def __init__(self, name, namespace, cleanup):
        self.name, self.namespace, self._cleanup = name, namespace, cleanup
        self.inside = ("ip", "netns", "exec", namespace)  # put before a command to run it here

    def attempt(self, command) -> Outcome:
        """Runs a command, which is split at its blanks."""
        return execute(*self.inside, *command.split())

    def run(self, command) -> str:
        """The output of a command that must succeed."""
        done = self.attempt(command)
        assert done.status == 0, f"{self.name}: {command}\n{done.stdout}{done.stderr}"
        return done.stdout

    def start(self, command) -> subprocess.Popen:
        """Runs a command in the background, until `.terminate()` or the end of the test."""
        bounded = [*self.inside, "timeout", "--kill-after=5", str(LIFETIME), *command.split()]
        process = self._cleanup.enter_context(subprocess.Popen(bounded, stdout=subprocess.DEVNULL))
        self._cleanup.callback(process.terminate)
        return process

    def call(self, function):
        """Runs a Python function in the namespace. A socket stays in the one where it was made."""

        def enter():
            with Path("/run/netns", self.namespace).open() as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
            return function()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter).result()

    def sysctl(self, name, value):
        """Sets a file under /proc/sys/net, such as ipv4/ip_forward."""
        self.call(lambda: Path("/proc/sys/net", name).write_text(str(value)))

    def address(self, interface, *prefixes):
        for prefix in prefixes:
            self.run(f"ip address add {prefix} dev {interface}" + " nodad" * (":" in prefix))

    def route(self, *routes):
        """Each is as `ip route add` takes it: "default via 10.0.0.1"."""
        for route in routes:
            self.run(f"ip {'-6' if ':' in route else '-4'} route add {route}")

    def mac(self, interface="eth0") -> str:
        return json.loads(self.run(f"ip -json link show dev {interface}"))[0]["address"]

    def bridge(self, *interfaces, name="br0"):
        """Joins interfaces in a Linux bridge, which forwards at once."""
        self.run(f"ip link add name {name} up type bridge forward_delay 0 mcast_snooping 0")
        for interface in interfaces:
            self.run(f"ip link set dev {interface} master {name}")
        self.run(f"ethtool -K {name} tx off tso off gso off gro off")
        self.wait_for_link(name)

    def wait_for_link(self, interface):
        wait_until(lambda: "state UP" in self.run(f"ip link show dev {interface}"))

    def socket(self, *arguments) -> socket.socket:
        made = self._cleanup.enter_context(self.call(lambda: socket.socket(*arguments)))
        made.settimeout(PATIENCE)
        return made

    def capture(self, interface="eth0", *, outgoing=False) -> "Tap":
        """Keeps all that arrives on an interface from now on, and all that leaves if asked."""
        made = self.socket(socket.AF_PACKET, socket.SOCK_RAW)
        made.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
        made.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, int(not outgoing))
        made.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 256 << 20)
        made.bind((interface, ETH_P_ALL))
        return Tap(made)

    def start_nf(self, nf, *interfaces, arguments=(), **settings) -> Running:
        """An NF whose ports are these interfaces, in order. Settings are as for `replay`."""
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
        ports = [word for name in interfaces for word in ("--iface", name)]
        command = [build_nf(nf), *ports, *setting_options(settings, folder), *arguments]
        return self._cleanup.enter_context(running(*self.inside, *command))

    def serve_http(self, port=80) -> "WebServer":
        """/big is `big_file()`. Any other page is this host's name and the client's address."""
        server = self.call(lambda: WebServer(self.name, port))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self._cleanup.callback(server.stop)
        return server

    def serve_iperf3(self, port=5201) -> subprocess.Popen:
        process = self.start(f"iperf3 --server --port {port}")
        wait_until(lambda: self.run(f"ss -Hltn sport = {port}"))
        return process

    def iperf3(self, address, options) -> dict:
        """The client's report. Under ["end"]["sum_received"] is what arrived."""
        return json.loads(self.run(f"iperf3 --client {address} --json {options}"))

    def curl(self, url, options="", *, seconds=PATIENCE) -> bytes | None:
        """The page, or None if it did not come whole in time."""
        command = f"curl --disable --silent --fail --globoff --noproxy * --max-time {seconds}"
        done = subprocess.run(
            [*self.inside, *f"{command} {options} {url}".split()], stdout=subprocess.PIPE
        )
        assert done.returncode != 2, f"curl does not take: {options}"
        return done.stdout if done.returncode == 0 else None

    def ping(self, address, options="", *, seconds=PATIENCE // 2) -> bool:
        """Whether a reply comes in time. It asks five times a second, until one or an error."""
        done = self.attempt(f"ping -n -c 1 -i 0.2 -w {seconds} {options} {address}")
        assert "transmitted" in done.stdout, done.stderr
        return done.status == 0

    def traceroute(self, address, options="", *, hops=8) -> list[str]:
        """Each hop's address, or "*". It probes with UDP, or as "-I" or "-T" in the options say."""
        report = self.run(f"traceroute -n -q 1 -N 1 -w 5,0,0 -m {hops} {options} {address}")
        return [line.split()[1] for line in report.splitlines()[1:]]


class Tap:
    """Raw frames on an interface. They wait in the kernel until they are asked for."""

    def __init__(self, raw_socket):
        self._socket, self._frames = raw_socket, []

    def send(self, packet):
        self._socket.send(bytes(packet))

    def receive(self) -> bytes:
        """Waits for the next frame, and puts back the VLAN tag that the kernel took off."""
        data, ((_, _, extra),), _, _ = self._socket.recvmsg(65536, 64)
        status, _, _, _, _, tag, tag_type = struct.unpack("IIIHHHH", extra)
        if status & VLAN_VALID:
            data = data[:12] + struct.pack(">HH", tag_type, tag) + data[12:]
        self._frames.append(data)
        return data

    def frames(self) -> list[bytes]:
        """Every frame so far."""
        self._socket.setblocking(False)
        with suppress(BlockingIOError):
            while True:
                self.receive()
        self._socket.settimeout(PATIENCE)
        _, lost = struct.unpack("II", self._socket.getsockopt(SOL_PACKET, PACKET_STATISTICS, 8))
        assert lost == 0, "the capture overflowed"
        return list(self._frames)


class WebServer(socketserver.ThreadingTCPServer):
    """Listens on IPv4 and IPv6. Unlike http.server's own, it asks DNS nothing."""

    address_family = socket.AF_INET6 if Path("/proc/sys/net/ipv6").exists() else socket.AF_INET
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, name, port):
        super().__init__(("", port), _Pages)
        self.name = name

    def stop(self):
        self.shutdown()
        self.server_close()


class _Pages(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = PATIENCE

    def do_GET(self):
        client = self.client_address[0].removeprefix("::ffff:")
        body = big_file() if self.path == "/big" else f"{self.server.name} {client}".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        with suppress(OSError):  # a test may cut the client off
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
