"""`out`, and the claims that `return`, `emit`, `log` and table writes make about it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from vigil.validator import interface, outputs
from vigil.validator.buffers import Computed
from vigil.validator.describe import bytes_of, show_bytes, show_entry, show_verdict
from vigil.validator.errors import Location
from vigil.validator.fan_out import how_many
from vigil.validator.interface import INIT, MAX_PORTS, PORT, PORTS, PROCESS
from vigil.validator.models import Model
from vigil.validator.obligations import Explanation, Obligation
from vigil.validator.outputs import ANSWERS, EMITTED, LOGGED, Answers, Stream
from vigil.validator.spec import headers
from vigil.validator.spec.regions import Region, Store, as_bytes, same_bytes
from vigil.validator.spec.run import Run
from vigil.validator.spec.values import (
    BROADCAST,
    DROP,
    FREE,
    NONE,
    Collection,
    Object,
    Record,
    Value,
    as_object,
    each,
    number,
)
from vigil.validator.structures import LPM, MAGLEV
from vigil.validator.tables import Table, Total
from vigil.validator.terms import FALSE, TRUE, Term, all_of, any_of, const, eq, ite
from vigil.validator.trace import Sent

_VERDICT = outputs.RESULT()
_DROPPED, _FLOODED = eq(_VERDICT, interface.DROP), eq(_VERDICT, interface.BROADCAST)
Details = tuple[tuple[str, str], ...]


def _output() -> Store:
    return Store("out.pkt", outputs.frame(), outputs.LENGTH())


class Ports(Object):
    """The set of ports that the frame left by."""

    noun = "a set of ports"

    def _has(self, port: Term) -> Term:
        return (port >= 0) & ite(_FLOODED, (port < PORTS) & ~eq(port, PORT), eq(_VERDICT, port))

    def contains(self, run: Run, element: Value) -> Term:
        return self._has(number(run, element))

    def items(self, run: Run) -> Iterator[tuple[Term, Value]]:
        return ((self._has(const(port)), const(port)) for port in range(MAX_PORTS))

    def length(self, run: Run) -> Term:
        return ite(_FLOODED, PORTS - 1, ~_DROPPED)

    def truth(self, run: Run) -> Term:
        return ~_DROPPED

    def equals(self, run: Run, other: Value) -> Term | None:
        if other is DROP:
            return _DROPPED
        if other is BROADCAST:
            return eq(self.length(run), PORTS - 1) & ~self._has(PORT)
        if not isinstance(other, Record | Collection):
            return None
        wanted = Collection(list(other.items(run)), is_set=True)
        all_there = all_of(~when | self.contains(run, port) for when, port in wanted.elements)
        return all_there & eq(self.length(run), wanted.length(run))

    def show(self, model: Model) -> str:
        return str([port for port in range(MAX_PORTS) if model(self._has(const(port)))])


def _place(run: Run, index: Value, count: Term, if_absent: str) -> Term:
    """As in Python, a negative index counts from the end."""
    place = number(run, index)
    place = ite(place < 0, place + count, place)
    run.require((place >= 0) & (place < count), f"the spec reads {if_absent}")
    return place


@dataclass(eq=False)
class SentList(Object):
    """`out.emitted` or `out.logs`."""

    stream: Stream
    noun = "a list of what was sent"

    def at(self, place: Term) -> Region:
        stream = self.stream
        store = Store(f"the {stream.noun}", stream.data(place), stream.length(place))
        if stream is LOGGED:
            return Region(store, headers.BYTES)
        return Region(store, headers.ETHERNET, port=stream.port(place))

    def item(self, run: Run, index: Value) -> Value:
        what = f"a {self.stream.noun} that the NF did not send"
        return self.at(_place(run, index, self.stream.count(), what))

    def items(self, run: Run) -> Iterator[tuple[Term, Value]]:
        count = self.stream.count()
        return ((count > place, self.at(const(place))) for place in range(count.hi))

    def length(self, run: Run) -> Term:
        return self.stream.count()

    def truth(self, run: Run) -> Term:
        return self.stream.count() > 0

    def equals(self, run: Run, other: Value) -> Term | None:
        return ~self.truth(run) if isinstance(other, Record) and not other.values else None

    def show(self, model: Model) -> str:
        return f"{model(self.stream.count())} {self.stream.noun}(s)"


@dataclass(eq=False)
class AnswerList(Object):
    """`out.draws` or `out.filtered`."""

    answers: Answers
    noun = "a list of results"

    def item(self, run: Run, index: Value) -> Value:
        what = f"the result of a {self.answers.call} that the NF did not call"
        return self.answers.value(_place(run, index, self.answers.count(), what))

    def length(self, run: Run) -> Term:
        return self.answers.count()

    def truth(self, run: Run) -> Term:
        return self.answers.count() > 0


@dataclass(eq=False)
class Out(Object):
    entry: str
    noun = "`out`"

    def field_names(self) -> Iterable[str]:
        own = {PROCESS: ("dropped", "ports", "pkt"), INIT: ("started",)}
        return (*own.get(self.entry, ()), "emitted", "logs", *ANSWERS)

    def attribute(self, run: Run, name: str) -> Value:
        match name if name in self.field_names() else "":
            case "dropped":
                return _DROPPED
            case "ports":
                return Ports()
            case "pkt":
                run.require(~_DROPPED, "the spec reads out.pkt, but the NF dropped the packet")
                return Region(_output(), headers.ETHERNET)
            case "started":
                return eq(_VERDICT, 1)
            case "emitted" | "logs":
                return SentList(EMITTED if name == "emitted" else LOGGED)
            case listed if listed in ANSWERS:
                return AnswerList(ANSWERS[listed])
        return super().attribute(run, name)


def _oblige(run: Run, broken: Term, message: str, details: Callable[[Model], Details]) -> None:
    where = run.where
    run.on_output.append(
        Obligation(broken, lambda model: Explanation(where, message, details(model)), where=where)
    )


def _differences(wanted: Store, got: Store) -> Callable[[Model], Details]:
    def details(model: Model) -> Details:
        a, b = (bytes_of(model, store.buffer, store.length) for store in (wanted, got))
        if len(a) != len(b):
            return ("expected", f"{len(a)} bytes"), ("actual", f"{len(b)} bytes")
        wrong = [at for at in range(len(a)) if a[at] != b[at]]
        first, last = wrong[0], max(at for at in wrong if at < wrong[0] + 8)
        name = headers.name_of_byte(a, first)
        place = f"from byte {first}" + (f" ({name})" if name else "")
        return (
            ("expected", f"{show_bytes(a[first : last + 1])} {place}"),
            ("actual", f"{show_bytes(b[first : last + 1])}; {len(wrong)} byte(s) differ in all"),
        )

    return details


def _expect_ports(run: Run, ports: Value, packet: Store) -> Value:
    if ports is FREE:
        right, wanted = ~_DROPPED, None
    elif ports is DROP or ports is BROADCAST:
        right = _same_ports(run, ports)
        wanted = const(interface.DROP if ports is DROP else interface.BROADCAST)
    else:
        wanted = number(run, ports)
        right = _same_ports(run, Record((wanted,)))
    verdict = _VERDICT if wanted is None else wanted
    run.verdicts.append(Sent(run.active, packet.buffer, packet.length, verdict))

    def details(model: Model) -> Details:
        expected = "forward" if wanted is None else show_verdict(model(wanted))
        return ("expected", expected), ("actual", show_verdict(model(_VERDICT)))

    _oblige(run, run.active & ~right, "the NF's verdict is not the one in the spec", details)
    return NONE


def _same_ports(run: Run, ports: Value) -> Term:
    same = Ports().equals(run, ports)
    assert same is not None
    return same


def expect_output(run: Run, returned: Value) -> Value:
    """The claim of a `return` at top level."""
    if returned is NONE:
        run.unreturned.append((run.active, run.where))
        return NONE
    if returned is not DROP and (not isinstance(returned, Record) or len(returned.values) != 2):
        raise run.error(
            f"a spec cannot return {as_object(returned).noun}",
            "write `return DROP`, `return port, pkt` or `return BROADCAST, pkt`",
        )
    ports, packet = returned.values if isinstance(returned, Record) else (DROP, FREE)
    wanted = None if packet is FREE else as_bytes(run, packet).store
    run.claim()
    each(run, ports, lambda alternative: _expect_ports(run, alternative, wanted or _output()))
    if wanted is not None:
        wrong = run.active & ~_DROPPED & ~same_bytes(run, wanted, _output())
        message = "the NF sends other bytes than the spec does"
        _oblige(run, wrong, message, _differences(wanted, _output()))
    return NONE


def state_sent(run: Run, stream: Stream, data: Value, port: Value | None = None) -> Value:
    """`emit` and `log`. What is given as `...` is taken from what the NF sent."""
    run.need_step(f"sending a {stream.noun}")
    stated = run.sent[stream.noun]
    place = sum((item.when for item, _ in stated), FALSE)
    actual = SentList(stream).at(place)
    store = actual.store if data is FREE else as_bytes(run, data).store
    target = actual.port if port is FREE or port is None else number(run, port)
    stated.append((Sent(run.active, store.buffer, store.length, target), run.where))
    return NONE


def expect_sent(run: Run, stream: Stream, complete: bool, default: Location) -> None:
    """A branch that states frames or records states all of them, in order."""
    stated = run.sent[stream.noun]
    items, noun = [item for item, _ in stated], stream.noun
    applies = ~run.discarded & (TRUE if complete else any_of(item.when for item in items))
    count = how_many([item.when for item in items])
    last = stated[-1][1] if stated else default

    def miscount(model: Model) -> Explanation:
        where = next((where for item, where in reversed(stated) if model(item.when)), default)
        numbers = ("expected", str(model(count))), ("actual", str(model(stream.count())))
        return Explanation(where, f"the NF sends another number of {noun}s than the spec", numbers)

    run.obligations.append(Obligation(applies & ~eq(count, stream.count()), miscount, where=last))
    for item, where in stated:
        run.reach[where] = run.reach.get(where, FALSE) | (item.when & ~run.discarded)
    if stated:
        _expect_contents(run, stream)


def _expect_contents(run: Run, stream: Stream) -> None:
    """One unknown place stands for all: a claim for each would make a fan-out quadratic."""
    items, wheres = zip(*run.sent[stream.noun], strict=True)
    place, parts = run.fresh(0, len(items) - 1), stream.defined_by(items)
    applies, actual = ~run.discarded & (place < parts[stream.count]()), SentList(stream).at(place)

    def oblige(broken: Term, message: str, details: Callable[[Model], Details]) -> None:
        def explain(model: Model) -> Explanation:
            taken = [where for item, where in zip(items, wheres, strict=True) if model(item.when)]
            return Explanation(taken[model(place)], message, details(model))

        run.on_output.append(Obligation(applies & broken, explain, where=wheres[0]))

    if actual.port is not None:
        port = parts[stream.port](place)
        message = "the NF emits a frame on another port than the spec does"
        oblige(~eq(port, actual.port), message, _pair(port, actual.port))
    data = Computed(lambda index: parts[stream.byte](place, index))
    wanted = Store(stream.noun, data, parts[stream.length](place))
    message = f"the NF sends a {stream.noun} with other bytes than the spec does"
    oblige(~same_bytes(run, wanted, actual.store), message, _differences(wanted, actual.store))


def _pair(expected: Term, actual: Term) -> Callable[[Model], Details]:
    return lambda model: (("expected", str(model(expected))), ("actual", str(model(actual))))


def expect_table(run: Run, table: Table, complete: bool, default: Location) -> None:
    """A table that a branch writes ends as the branch leaves it. One unknown key stands for all."""
    kind = table.kind
    writes = [(when & ~run.discarded, at) for name, when, at in run.writes if name == kind.name]
    for when, where in writes:
        run.reach[where] = run.reach.get(where, FALSE) | when
    applies = ~run.discarded if complete else any_of(when for when, _ in writes)
    key = tuple(run.fresh(scalar.lo, scalar.hi) for scalar in kind.key.scalars)
    left = Table.at_start(kind, "new")
    wanted, got = table.entry(key), left.entry(key)
    same = wanted.same(got, run.fresh(0, interface.MAX_FRAME - 1))
    aside = "{} routes", table.size, left.size  # what else must match, that no entry shows
    if isinstance(table, Total) and kind.structure is MAGLEV:
        place = run.fresh(0, (1 << 32) - 1)
        aside = "a member's id is {}", table.member_id(place), left.start.member_id(place)
    rest = eq(*aside[1:]) if kind.structure in (LPM, MAGLEV) else TRUE

    def explain(model: Model) -> Explanation:
        where = next((where for when, where in reversed(writes) if model(when)), None)
        message = f"the NF leaves {kind.label} otherwise than the spec does"
        if where is None:
            message = f"the NF changes {kind.label} on a branch where the spec does not"
        sides = ("expected", wanted), ("actual", got)
        details = tuple((label, show_entry(model, kind, key, entry)) for label, entry in sides)
        if model(same):
            expected, actual = (aside[0].format(model(number)) for number in aside[1:])
            details = ("expected", expected), ("actual", actual)
        elif wanted.data and got.data and details[0][1] == details[1][1]:
            frames = Store("", wanted.data, wanted.extra), Store("", got.data, got.extra)
            details = (("in", details[0][1]), *_differences(*frames)(model))
        return Explanation(where or default, message, details)

    last = writes[-1][1] if writes else default
    run.obligations.append(Obligation(applies & ~(same & rest), explain, where=last))
