"""The real switch and boxes as coprocesses, on seeded wires, under the real controller's moves."""

import random
from collections import defaultdict, deque
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from nf_kit import START, build_nf
from vigil.control.box import Ask, Requests
from vigil.control.sblocks import lanes
from vigil.control.sblocks.entries import entries_in
from vigil.control.sblocks.moving import Mover, Sharing
from vigil.control.sblocks.nodes import FailedError, Node
from vigil.control.steps import Frame, Logged, Message, Steps, Tick
from vigil.toolchain.box.layout import layouts
from vigil.toolchain.build import build
from vigil.toolchain.locate import locate
from vigil.toolchain.program import compile_nf

HERE = Path(__file__).parent
NUMBERING, ALL, UPPER = HERE / "numbering", range(lanes.LANES), range(2048, lanes.LANES)
ROUND, SWITCH, OWN = 10**6, 0, b"\x88\xb6"


@cache
def boxed(nf):
    """The program, under sanitizers, and its tables' layouts."""
    program = compile_nf(locate(str(nf)))
    return build(program, sanitize=True, boxed=True), layouts(program.interface)


class Box:
    """One box with no switch."""

    def __init__(self, steps, tables, now=START):
        self.steps, self.tables, self.now = steps, tables, now
        self._requests = Requests(bytes(range(16)))

    def ask(self, ask, data=b""):
        _, messages = self._requests.messages(ask, data)
        steps = [Message(self.now, 0, it) for it in messages]
        for _ in range(99):
            for it in self.steps.run(steps):
                is_reply = isinstance(it, Logged) and self._requests.is_reply(it.data)
                if is_reply and (reply := self._requests.take(it.data)):
                    return reply
            steps = [Tick(self.now)]
        raise AssertionError("no reply")

    def entries(self, table=None):
        found = entries_in(self.ask(Ask.READ, lanes.bitmap(ALL) + b"\1").data, self.tables)
        return [it for it in found if table in (None, it.layout.name)]


class Fleet(ExitStack):
    """In each round, each process gets the first few frames of each of its wires."""

    def __init__(self, nf, seed=0, skews=(0, 0), settings=((), ()), loss=0.0):
        super().__init__()
        self.rng, self.now, self.loss, self._skews = random.Random(seed), START, loss, (0, *skews)
        self._nf, self._settings, self.tables = nf, settings, boxed(nf)[1]
        self.wires, self._messages = defaultdict(deque), defaultdict(list)
        self.left, self.logged, self.between, self.spoil = [], [], [], lambda frame: frame
        self.nodes = {n: Node(n, self) for n in range(1 + len(skews))}
        self._requests = {n: Requests(self.rng.randbytes(16)) for n in self.nodes}
        self.have_forwarded = set()
        self.steps, self.frozen, self.saved = {}, set(), Sharing()

    def __enter__(self):
        for number in self.nodes:
            self.start(number)
        self.new_controller()
        self.finish(self.mover.steer())
        return self

    def new_controller(self):
        instances = {n: node for n, node in self.nodes.items() if n}
        for number in self.steps:
            self.nodes[number].connect()
            self.nodes[number].is_ready = number != SWITCH
            self._messages[number].clear()
        save = lambda sharing: setattr(self, "saved", sharing)  # noqa: E731
        self.mover = Mover(self.saved, save, self.nodes[SWITCH], instances)

    def start(self, number):
        words = [f"PORTS={2 * len(self.nodes)}"] if number == SWITCH else self._settings[number - 1]
        program = build_nf("sblocks/switch") if number == SWITCH else boxed(self._nf)[0]
        options = [f"--set={it}" for it in words]
        self.steps[number] = self.enter_context(Steps(program, options, self.clock(number), 1))
        self.nodes[number].connect()
        self.nodes[number].is_ready = number != SWITCH

    def kill(self, number):
        self.steps.pop(number).__exit__()
        self.nodes[number].lose()
        self._messages[number].clear()

    def clock(self, number):
        return self.now + self._skews[number]

    def send(self, name, message):
        self._messages[name].append((message, True))

    def request(self, name, ask, data=b""):
        serial, messages = self._requests[name].messages(ask, data)
        self._messages[name] += ((it, False) for it in messages)
        return serial

    def give(self, side, frame):
        self.wires[SWITCH, side].append(frame)

    def _carry(self, number, port, frame):
        if frame[12:14] == OWN:
            self.between.append(frame)
            if self.rng.random() < self.loss or not (frame := self.spoil(frame)):
                return
        else:
            self.have_forwarded.add(number)
        if number != SWITCH:
            self.wires[SWITCH, 2 * number + port].append(frame)
        elif port < 2:
            self.left.append((port, frame))
        else:
            self.wires[divmod(port, 2)].append(frame)

    def _turn(self, number):
        now, node, messages = self.clock(number), self.nodes[number], self._messages.pop(number, [])
        steps = [Message(now, 0, it) for it, _ in messages] + [Tick(now)] * (now % 10**7 < ROUND)
        ports = [port for owner, port in self.wires if owner == number]
        for port in self.rng.sample(ports, len(ports)):
            wire = self.wires[number, port]
            count = min(len(wire), self.rng.choice((0, 3, 200, 200)))
            steps += (Frame(now, port, wire.popleft()) for _ in range(count))
        node.unapplied -= sum(counts for _, counts in messages)
        for it in self.steps[number].run(steps) if steps else ():
            if not isinstance(it, Logged):
                self._carry(number, it.port, it.data)
            elif self._requests[number].is_reply(it.data):
                node.reply = self._requests[number].take(it.data) or node.reply
            else:
                self.logged.append(it.data)

    def round(self):
        self.now += ROUND
        for number in self.nodes.keys() - self.frozen:
            if number in self.steps:
                self._turn(number)
            else:
                for port in range(2 * len(self.nodes)):
                    self.wires.pop((number, port), None)

    def finish(self, task, meanwhile=lambda turn: None):
        """What the task returns, or the text of its failure."""
        for turn in range(20000):
            try:
                next(task)
            except StopIteration as stop:
                return stop.value
            except FailedError as error:
                return str(error)
            meanwhile(turn)
            self.round()
        raise AssertionError("the task does not end")

    def drain(self):
        quiet = 0
        while quiet < 12:
            before = len(self.left)
            self.round()
            quiet = 0 if any(self.wires.values()) or len(self.left) > before else quiet + 1

    def box(self, number):
        return Box(self.steps[number], self.tables, self.clock(number))
