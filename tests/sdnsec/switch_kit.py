"""Six real switches, whose frames are carried from one to the next.

A to E stand in a line, and F is linked to A, C, D and E. A and E have hosts on ports 2 and 3.
"""

from collections import defaultdict
from contextlib import ExitStack

from nf_kit import SECOND, build_nf
from paper_model import FLOW, KEYS, START, A, B, C, D, E, F
from vigil.control.sdnsec import messages
from vigil.control.sdnsec.records import RecordReader
from vigil.control.sdnsec.routes import FailoverPath, FlowPath
from vigil.control.steps import Frame, Logged, Message, Sent, Steps, Tick

LINKS = (
    *(((A, 0), (B, 0)), ((B, 1), (C, 0)), ((C, 1), (D, 0)), ((D, 1), (E, 0))),
    *(((A, 1), (F, 0)), ((C, 2), (F, 1)), ((F, 2), (E, 1)), ((F, 3), (D, 2))),
)
_EDGE = "UPLINKS=2", f"stations={FLOW.dst.hex(':')} 2"
_KEY_SIZES = {2: 3, 4: 3, 6: 3, 10: 14}  # of the messages that the next kind undoes


class Switches(ExitStack):
    def __init__(self):
        super().__init__()
        self.now = START * SECOND
        self.peers, self._undoing = {}, []
        self.events = defaultdict(list)
        self._nodes, self._readers = {}, defaultdict(RecordReader)

    def start(self):
        for switch in (A, B, C, D, E, F):
            kind, settings = ("edge", _EDGE) if switch in (A, E) else ("core", ())
            steps = Steps(build_nf(f"sdnsec/{kind}"), ["--set", "PORTS=4", *settings], self.now)
            self._nodes[switch] = self.enter_context(steps)
            self.tell(switch, messages.set_keys(KEYS[switch]))

    def reset(self):
        """Empties the tables and mends the links, which is much faster than a new start."""
        while self._undoing:
            self.tell(*self._undoing.pop())
        self.mend()
        self.events.clear()

    def mend(self):
        self.peers = dict(LINKS) | {b: a for a, b in LINKS}
        self.wait(SECOND)

    def step(self, switch, *steps):
        """The frames that the switch sent, each with its port. Its records go to `events`."""
        outputs = self._nodes[switch].run(steps)
        records = (output.data for output in outputs if isinstance(output, Logged))
        self.events[switch] += self._readers[switch].read(records)
        return [(output.port, output.data) for output in outputs if isinstance(output, Sent)]

    def tell(self, switch, *words):
        for kind, *rest in words:
            if kind in _KEY_SIZES:
                self._undoing.append((switch, bytes([kind + 1, *rest[: _KEY_SIZES[kind]]])))
        self.step(switch, *(Message(self.now, 0, message) for message in words))

    def tell_all(self, *words):
        for switch in self._nodes:
            self.tell(switch, *words)

    def ask(self, switch, question):
        self.tell(switch, question)
        return self.events[switch].pop()

    def install(self, *routes):
        for route in routes:
            if isinstance(route, FlowPath):
                self.tell(route.hops[0].switch, messages.set_flow(route, KEYS))
            elif isinstance(route, FailoverPath):
                self.tell(route.hops[0].switch, messages.set_detour(route, KEYS))
            else:
                for fork in route.forks:
                    self.tell(fork.switch, messages.add_tree(route, fork))
                self.tell(route.forks[0].switch, messages.use_tree(route))

    def wait(self, nanoseconds):
        """Then the switches say hello on the links that are left."""
        self.now += nanoseconds
        for switch in self._nodes:
            for port, hello in self.step(switch, Tick(self.now)):
                if (switch, port) in self.peers:
                    assert not self.send(*self.peers[switch, port], hello)

    def cut(self, *ends):
        for end in ends:
            del self.peers[self.peers.pop(end)]
        self.wait(SECOND)

    def send(self, switch, port, frame):
        """Each frame that any switch sends as a result, as (switch, port, bytes)."""
        sent = []
        for out, data in self.step(switch, Frame(self.now, port, frame)):
            sent.append((switch, out, data))
            if (switch, out) in self.peers:
                sent += self.send(*self.peers[switch, out], data)
        return sent
