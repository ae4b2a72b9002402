"""The real switches send, byte for byte, what a model written from the paper says."""

import random
from dataclasses import replace

import pytest
from paper_model import (
    AROUND_AB,
    AROUND_CD,
    AROUND_FE,
    EXPIRY,
    FLOW,
    KEYS,
    LONG,
    SHORT,
    START,
    SWITCHES,
    A,
    B,
    C,
    D,
    E,
    F,
    forwarding_entries,
    frame_of,
    hops,
    journey,
    tree_packets,
    tree_reports,
)
from switch_kit import SECOND, Switches
from vigil.control.sdnsec import messages
from vigil.control.sdnsec.records import Asked, Counts, Reason, Refused, Seen, Status
from vigil.control.sdnsec.routes import FlowPath, Fork, Tree
from vigil.control.sdnsec.validation import CountFinding, Fault, Validator, compare_counts
from vigil.control.steps import Frame, Tick

FRAME = frame_of()
TREE = Tree(
    31,
    EXPIRY,
    (Fork(A, None, 2, (1, 3)), Fork(F, A, 0, (1, 2)), Fork(C, F, 2, ()), Fork(E, F, 1, (2, 3))),
    replace(FLOW, dst=b"\xff" * 6),
)


@pytest.fixture(scope="module")
def running():
    with Switches() as switches:
        switches.start()
        yield switches


@pytest.fixture
def net(running):
    running.reset()
    return running


def wire(visits):
    return [(visit.switch, visit.port, visit.sent) for visit in visits]


def reasons(net, switch):
    return [event.reason for event in net.events.pop(switch) if isinstance(event, Refused)]


def counts(net, route, switches=(A, B, C, D, E, F)):
    return {switch: net.ask(switch, messages.ask_counts(route.id)) for switch in switches}


def findings(net, *routes):
    validator = Validator(KEYS, routes)
    return [
        finding
        for switch, events in net.events.items()
        for finding in validator.validate(switch, [e.quote for e in events if isinstance(e, Seen)])
    ]


def test_every_link_carries_the_models_bytes_and_the_host_gets_its_frame(net):
    net.install(LONG)
    for seq, size in enumerate((14, 60, 1514, 9216 - 54), 1):
        frame = frame_of(size=size)
        sent = net.send(A, 2, frame)
        assert sent == wire(journey(LONG, seq, frame=frame))
        assert sent[-1] == (E, 2, frame)
    assert not net.send(A, 2, frame_of(size=9216 - 53))
    assert not any(net.events.values())


def test_the_controllers_entries_are_the_models():
    dice = random.Random(1)
    for length in range(1, 17):
        way = hops(*((switch, dice.randrange(64)) for switch in dice.sample(SWITCHES, length)))
        path = FlowPath(dice.getrandbits(24), dice.getrandbits(32), way, FLOW)
        assert messages.entries(path, KEYS) == b"".join(forwarding_entries(path))


def test_the_overheads_are_those_of_table_1(net):
    def overhead(size):
        (_, _, sent), *_ = net.send(A, 2, frame_of(size=size))
        return f"{len(sent) / size - 1:.1%}"

    for path, row in ((SHORT, "19.0% 4.5% 2.7%"), (LONG, "27.0% 6.4% 3.9%")):
        net.install(path)
        assert list(map(overhead, (200, 850, 1400))) == row.split()


def test_sequence_numbers_wrap(net):
    message = bytearray(messages.set_flow(SHORT, KEYS))
    message[25:28] = b"\xff\xff\xfe"
    net.tell(A, bytes(message))
    for seq in (0xFFFFFF, 0, 1):
        assert net.send(A, 2, FRAME) == wire(journey(SHORT, seq))


def test_hosts_of_one_switch_need_no_header(net):
    local = replace(LONG, hops=hops((A, 3)))
    net.install(local)
    net.tell(A, messages.watch(local.id, reports=True))
    assert net.send(A, 2, FRAME) == [(A, 3, FRAME)]
    assert net.events[A] == [Seen(2, journey(local)[0].report)]
    assert findings(net, local) == []


def test_any_change_to_what_an_entrys_mac_covers_is_refused(net):
    sound = journey(LONG)[1].sent
    for at in [*range(2, 9), *range(22, 38)]:  # the expiry, the ID, and B's and C's entries
        for bit in range(8):
            forged = bytearray(sound)
            forged[at] ^= 1 << bit
            assert not net.send(C, 0, bytes(forged))
    assert reasons(net, C) == [Reason.BAD_MAC] * 23 * 8


def test_a_packet_that_is_sent_the_wrong_way_is_refused(net):
    packet = journey(LONG)[0].sent
    assert not net.send(F, 0, packet)
    assert net.events[F] == [Refused(Reason.BAD_MAC, 0, packet[: 30 + 96])]


def test_a_shortcut_passes_enforcement_and_validation_names_the_skipped_switch(net):
    net.tell(E, messages.watch(LONG.id, reports=True))
    shortcut = replace(journey(LONG)[1].packet, pointer=3)
    assert net.send(D, 0, bytes(shortcut))[-1] == (E, 2, FRAME)
    assert [(f.fault, f.skipped) for f in findings(net, LONG)] == [(Fault.WRONG_PVF, (C,))]


def test_a_replay_passes_enforcement_and_validation_finds_it(net):
    net.tell(E, messages.watch(LONG.id, reports=True))
    for _ in range(2):
        assert net.send(B, 0, journey(LONG, 7)[0].sent)[-1] == (E, 2, FRAME)
    assert [(f.fault, f.seq) for f in findings(net, LONG)] == [(Fault.REPLAY, 7)]


def test_a_path_ends_at_its_expiry(net):
    brief = replace(LONG, expiry=net.now // SECOND + 5)
    net.install(brief)
    net.wait(brief.expiry * SECOND - 1 - net.now)
    sent = net.send(A, 2, FRAME)
    assert sent == wire(journey(brief))
    net.wait(1)
    assert not net.send(A, 2, FRAME) and net.events[A] == [Asked(FLOW)]
    for switch, port, packet in sent[:-1]:
        following, by = net.peers[switch, port]
        assert not net.send(following, by, packet)
        assert reasons(net, following) == [Reason.EXPIRED]


@pytest.mark.parametrize(
    "detours",
    [(), (AROUND_CD,), (AROUND_AB,), (AROUND_CD, AROUND_FE), (AROUND_AB, AROUND_FE)],
    ids=["none", "one", "first link", "two", "first link and another"],
)
def test_failures_give_the_models_packets_and_reports_and_they_validate(net, detours):
    routes = LONG, AROUND_AB, AROUND_CD, AROUND_FE
    net.install(*routes)
    net.tell_all(*(messages.watch(route.id, reports=True) for route in routes))
    assert net.send(A, 2, FRAME) == wire(journey(LONG))
    net.cut(*((way.hops[0].switch, way.dead_port) for way in detours))
    for seq in (2, 3):
        visits = journey(LONG, seq, [(way, seq - 1) for way in detours])
        assert net.send(A, 2, FRAME) == wire(visits)
        assert [net.events[v.switch][-1].quote for v in visits] == [v.report for v in visits]
    assert findings(net, *routes) == []
    for route in routes:
        poll = counts(net, route)
        assert compare_counts(route, poll, poll) == []
    diverted = {switch: it.diverted for switch, it in counts(net, LONG).items() if it.diverted}
    assert diverted == {way.hops[0].switch: 2 for way in detours[:1]}


@pytest.mark.parametrize(("dead", "reached"), [((A, 0), 0), ((C, 1), 2)])
def test_a_do_not_detour_flow_ends_at_a_dead_link(net, dead, reached):
    strict = replace(LONG, no_detour=True)
    net.install(strict, AROUND_AB, AROUND_CD)
    assert net.send(A, 2, FRAME) == wire(journey(strict))
    net.cut(dead)
    net.tell(dead[0], messages.watch(strict.id, reports=False))
    assert net.send(A, 2, FRAME) == wire(journey(strict, 2))[:reached]
    assert counts(net, strict)[dead[0]] == Counts(strict.id, True, 1, 1)


def test_no_box_would_take_a_hello_for_its_own(net):
    hellos = [frame for _, frame in net.step(C, Tick(net.now))]
    assert {frame[12:14].hex() for frame in hellos} == {"88b5"}


def test_a_failover_path_serves_only_while_it_is_given_alive_and_needed(net):
    def last_switch():
        return net.send(A, 2, FRAME)[-1][0]

    net.install(LONG)
    net.cut((C, 1))
    assert net.ask(C, messages.ask_status()) == Status(frozenset({0, 2}))
    assert last_switch() == B
    net.install(replace(AROUND_CD, expiry=START))
    assert last_switch() == B
    net.install(AROUND_CD)
    assert last_switch() == E
    net.tell(C, messages.forget_detour(E, 1))
    assert last_switch() == B
    net.install(AROUND_CD)
    net.cut((C, 2))
    assert last_switch() == B
    net.mend()
    assert net.send(A, 2, FRAME) == wire(journey(LONG, 6))


def test_a_tree_gives_the_models_packets_and_reports_and_they_validate(net):
    net.install(TREE)
    net.tell_all(messages.watch(TREE.id, reports=True))
    frame = frame_of(TREE.flow)
    for seq in (1, 2):
        packets = tree_packets(TREE, seq)
        assert sorted(net.send(A, 2, frame)) == sorted(
            (fork.switch, port, bytes(packets[fork.switch]) if is_link else frame)
            for fork in TREE.forks
            for port in fork.branches
            for is_link in [(fork.switch, port) in net.peers]
        )
        reports = {switch: events[-1].quote for switch, events in net.events.items() if events}
        assert reports == tree_reports(TREE, seq)
    assert findings(net, TREE) == []
    poll = counts(net, TREE)
    assert poll[E].passed == 2 and compare_counts(TREE, poll, poll) == []


def test_a_tree_never_changes_and_is_followed_only_from_its_parent_until_it_ends(net):
    brief = replace(TREE, expiry=net.now // SECOND + 5)
    net.install(brief)
    packet = tree_packets(brief)[A]
    net.tell(F, messages.add_tree(brief, Fork(F, A, 0, (3,))))
    assert [port for switch, port, _ in net.send(F, 0, bytes(packet)) if switch == F] == [1, 2]
    assert not net.send(F, 3, bytes(packet))
    assert not net.send(F, 0, bytes(replace(packet, expiry=brief.expiry + 1)))
    assert not net.send(F, 0, bytes(replace(packet, legs=((brief.id + 1, 1, A),))))
    net.wait(brief.expiry * SECOND - net.now)
    assert not net.send(F, 0, bytes(packet))
    net.tell(F, messages.forget_tree(brief.id))
    assert not net.send(F, 0, bytes(packet))
    assert reasons(net, F) == [*[Reason.UNKNOWN_TREE] * 3, Reason.EXPIRED, Reason.UNKNOWN_TREE]


def test_only_named_flows_are_counted(net):
    others = [replace(LONG, id=number) for number in range(20)]
    net.tell(B, messages.watch(LONG.id, reports=False))
    for path in (LONG, *others, LONG):
        assert net.send(B, 0, journey(path)[0].sent)
    assert net.events[B] == []
    assert counts(net, LONG, [B, C]) == {
        B: Counts(LONG.id, True, 2, 0),
        C: Counts(LONG.id, False, 0, 0),
    }
    assert not any(counts(net, path, [B])[B].counted for path in others)
    net.tell(B, messages.unwatch(LONG.id), messages.watch(LONG.id, reports=False))
    assert counts(net, LONG, [B])[B].passed == 0


def test_counts_point_to_the_link_that_drops(net):
    net.install(LONG)
    net.tell_all(messages.watch(LONG.id, reports=False))
    net.send(A, 2, FRAME)
    del net.peers[C, 1]  # with no time for C to notice
    for _ in range(3):
        net.send(A, 2, FRAME)
    poll = counts(net, LONG)
    assert compare_counts(LONG, poll, poll) == [CountFinding("dropped", LONG.id, (C, D), 3)]


def test_one_hosts_flood_of_new_flows_holds_up_no_other(net):
    def ports_that_asked(port, count):
        flows = (replace(FLOW, dst=number.to_bytes(6)) for number in range(count))
        assert not net.step(A, *(Frame(net.now, port, frame_of(flow)) for flow in flows))
        return [event.flow.port for event in net.events.pop(A)]

    assert ports_that_asked(2, 1000) == [2] * 16
    assert ports_that_asked(3, 1) == [3]
    net.wait(SECOND // 20)
    assert ports_that_asked(2, 1000) == [2] * 5


def test_a_forgotten_flow_is_asked_for_and_an_unknown_host_is_refused(net):
    astray = replace(SHORT, flow=replace(FLOW, dst=bytes(6)))
    net.install(LONG, astray)
    net.tell(A, messages.forget_flow(FLOW))
    assert not net.send(A, 2, FRAME) and net.events[A] == [Asked(FLOW)]
    assert net.send(A, 2, frame_of(astray.flow)) == wire(journey(astray))[:-1]
    assert reasons(net, E) == [Reason.NO_STATION]
