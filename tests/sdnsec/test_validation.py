"""Path validation accepts what the paper's model makes, and finds each way of departing from it."""

import random
import struct
import subprocess
from dataclasses import replace
from pathlib import Path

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
    SWITCHES,
    A,
    B,
    C,
    D,
    E,
    F,
    frame_of,
    hops,
    journey,
    tree_packets,
    tree_reports,
)
from vigil.control.sdnsec.routes import FailoverPath, FlowPath, Fork, Keys, Tree
from vigil.control.sdnsec.validation import Fault, Finding, Validator, native
from vigil.control.sdnsec.validation.reports import describe
from vigil.toolchain.clang import find_clang

WRAP = 1 << 24
STRICT = replace(LONG, id=5, no_detour=True)
ELSEWHERE = FailoverPath(24, EXPIRY, hops((C, 2), (F, 0), (A, 255)), 1)
OTHER_PORT = replace(AROUND_CD, id=25, dead_port=3)
AT_ONCE = FailoverPath(26, EXPIRY, hops((C, 0), (E, 255)), AROUND_CD.hops[0].port)
ONWARD = FailoverPath(27, EXPIRY, hops((E, 0), (D, 1), (E, 255)), LONG.hops[-1].port)
TREE = Tree(
    31,
    EXPIRY,
    (Fork(A, None, 2, ()), Fork(B, A, 0, ()), Fork(F, A, 0, ()), Fork(E, F, 0, ())),
    replace(FLOW, dst=b"\xff" * 6),
)
DETOURS = AROUND_AB, AROUND_CD, AROUND_FE, ELSEWHERE, OTHER_PORT, AT_ONCE, ONWARD
ROUTES = LONG, SHORT, STRICT, *DETOURS, TREE
ARRIVED = journey(LONG)[-1].packet
DETOURED = journey(LONG, 1, [(AROUND_CD, 1)])[-1].packet


@pytest.fixture(scope="module")
def shared():
    return Validator(KEYS)


@pytest.fixture
def validator(shared):
    for route in ROUTES:
        shared.add(route)
    return shared


def random_journey(dice, failures, length=None):
    """The routes, and the visits. A failover path may lead back through any switch but the last."""
    egress, *others = dice.sample(SWITCHES, len(SWITCHES))
    ids = iter(dice.sample(range(32, WRAP), failures + 1))

    def way(first):
        count = (length or dice.randint(3, 16)) - 2
        switches = [first, *dice.sample([s for s in others if s != first], count), egress]
        return hops(*((switch, dice.randrange(64)) for switch in switches))

    flow = replace(FLOW, dst=dice.randbytes(6), src=dice.randbytes(6))
    routes = [FlowPath(next(ids), EXPIRY, way(others[0]), flow)]
    for route_id in ids:
        hop = routes[-1].hops[-2] if length else dice.choice(routes[-1].hops[len(routes) > 1 : -1])
        routes.append(FailoverPath(route_id, EXPIRY, way(hop.switch), hop.port))
    detours = [(route, dice.randrange(WRAP)) for route in routes[1:]]
    frame = frame_of(flow, dice.choice([14, 60, 200]))
    return routes, journey(routes[0], dice.randrange(WRAP), detours, frame)


def random_tree(dice, size):
    switches = dice.sample(SWITCHES, size)
    above = [dice.choice(switches[max(at - 3, 0) : at] or [None]) for at in range(size)]
    forks = tuple(Fork(*pair, 0, ()) for pair in zip(switches, above, strict=True))
    return Tree(dice.randrange(32, WRAP), EXPIRY, forks, FLOW)


def faults(validator, switch, *quotes):
    return [finding.fault for finding in validator.validate(switch, quotes)]


def check_report(validator, dice, switch, report):
    """It passes once, and never with a bit of its PVF or a sequence number changed."""
    legs = (report[0] & 63) + 1
    spoilt = []
    for at in (6 + 8 * legs + dice.randrange(8), 9 + 8 * dice.randrange(legs) + dice.randrange(3)):
        spoilt.append(report[:at] + bytes([report[at] ^ 1 << dice.randrange(8)]) + report[at + 1 :])
    findings = validator.validate(switch, [*spoilt, report])
    assert [(f.fault, f.quote) for f in findings] == [(Fault.WRONG_PVF, quote) for quote in spoilt]
    assert faults(validator, switch, report) == [Fault.REPLAY]


def test_each_switch_of_any_path_and_its_failover_paths_is_validated(validator):
    dice = random.Random(1)
    journeys = [random_journey(dice, number % 5) for number in range(100)]
    for routes, visits in [*journeys, random_journey(dice, 63, length=16)]:
        for route in routes:
            validator.add(route)
        for visit in visits:
            check_report(validator, dice, visit.switch, visit.report)


def test_each_switch_of_any_tree_is_validated(validator):
    dice = random.Random(2)
    for size in range(1, len(SWITCHES) + 1):
        tree = random_tree(dice, size)
        validator.add(tree)
        for switch, report in tree_reports(tree, dice.randrange(WRAP)).items():
            check_report(validator, dice, switch, report)


def test_findings_in_a_large_mixed_batch_are_of_the_right_reports(validator):
    dice, quotes, expected = random.Random(3), [], []
    ways = [(SHORT, []), (LONG, []), (LONG, [AROUND_CD]), (LONG, [AROUND_AB, AROUND_FE])]
    for seq in range(2100):
        path, detours = dice.choice(ways)
        packet = journey(path, seq, [(way, seq) for way in detours])[-1].packet
        wrong = {Fault.MALFORMED: b"", Fault.WRONG_PVF: packet.marked(B).quote}
        fault = dice.choice([*wrong, None, None, None])
        quotes.append(wrong.get(fault, packet.quote))
        expected += [(fault, quotes[-1])] if fault else []
    assert [(f.fault, f.quote) for f in validator.validate(E, quotes)] == expected


@pytest.mark.parametrize(
    ("detours", "skipped"),
    [([], (B,)), ([], (C, D)), ([], (B, C, D)), ([], (E,)), ([(AROUND_CD, 1)], (F,))],
)
def test_a_shortcut_is_explained(validator, detours, skipped):
    report = journey(LONG, 1, detours, skipping=skipped)[-1].report
    (finding,) = validator.validate(E, [report])
    newest = detours[0][0] if detours else LONG
    assert finding == Finding(Fault.WRONG_PVF, E, LONG.id, newest.id, 1, skipped, report)
    assert f"it skipped {len(skipped)} switch" in finding.text


def test_marks_out_of_order_or_from_another_switch_are_wrong_and_unexplained(validator):
    for order in ((A, C, B, D, E), (A, B, F, C, D, E), (A, B, F, D, E)):
        packet = replace(ARRIVED, pvf=b"")
        for switch in order:
            packet = packet.marked(switch)
        (finding,) = validator.validate(E, [packet.quote])
        assert (finding.fault, finding.skipped) == (Fault.WRONG_PVF, ())


def with_legs(packet, *ids):
    return replace(packet, legs=tuple((route_id, 1, E) for route_id in ids)).quote


def with_egress(packet, leg):
    legs = [(i, seq, D if at == leg else E) for at, (i, seq, _) in enumerate(packet.legs)]
    return replace(packet, legs=tuple(legs)).quote


STRAYED = journey(STRICT, 1, [(AROUND_CD, 1)])[-1].packet
STOLEN = journey(LONG, frame=frame_of(replace(FLOW, src=bytes(6))))
SPREAD = tree_packets(TREE)[E]
WRONG = {
    "no header": (E, ARRIVED.quote[:21], Fault.MALFORMED, None),
    "legs beyond the quote": (E, b"\x3f" + ARRIVED.quote[1:], Fault.MALFORMED, None),
    "frame left out": (E, ARRIVED.quote[:67], Fault.MALFORMED, LONG.id),
    "egress quoting as an ingress": (E, ARRIVED.quote[:22], Fault.MALFORMED, LONG.id),
    "pointer 0": (A, replace(ARRIVED, pointer=0).quote, Fault.MALFORMED, LONG.id),
    "tree with a pointer": (E, replace(SPREAD, pointer=1).quote, Fault.MALFORMED, TREE.id),
    "unknown flow": (E, with_legs(ARRIVED, 4), Fault.UNKNOWN_ID, 4),
    "failover path as a flow": (E, with_legs(ARRIVED, 22), Fault.UNKNOWN_ID, 22),
    "tree as a flow": (E, with_legs(ARRIVED, TREE.id), Fault.UNKNOWN_ID, TREE.id),
    "flow as a tree": (E, with_legs(SPREAD, LONG.id), Fault.UNKNOWN_ID, LONG.id),
    "unknown failover path": (E, with_legs(DETOURED, LONG.id, 4), Fault.UNKNOWN_ID, 4),
    "detour against the flag": (E, STRAYED.quote, Fault.FORBIDDEN_DETOUR, 22),
    "detour with the flag cleared": (
        E,
        replace(STRAYED, flags=0).quote,
        Fault.FORBIDDEN_DETOUR,
        22,
    ),
    "flow as a detour": (E, with_legs(DETOURED, LONG.id, SHORT.id), Fault.WRONG_DETOUR, SHORT.id),
    "detour from off the path": (E, with_legs(DETOURED, LONG.id, 23), Fault.WRONG_DETOUR, 23),
    "detour to another egress": (A, with_legs(DETOURED, LONG.id, 24), Fault.WRONG_DETOUR, 24),
    "detour for another port": (E, with_legs(DETOURED, LONG.id, 25), Fault.WRONG_DETOUR, 25),
    "second detour": (E, with_legs(DETOURED, LONG.id, 22, 21), Fault.WRONG_DETOUR, 21),
    "detour at a detour's start": (E, with_legs(DETOURED, LONG.id, 22, 26), Fault.WRONG_DETOUR, 26),
    "detour at the egress": (E, with_legs(DETOURED, LONG.id, 27), Fault.WRONG_DETOUR, 27),
    "ingress with a later pointer": (A, ARRIVED.quote[:22], Fault.MALFORMED, LONG.id),
    "reporter off the path": (F, ARRIVED.quote, Fault.OFF_PATH, LONG.id),
    "reporter at another's place": (D, ARRIVED.quote, Fault.OFF_PATH, LONG.id),
    "pointer beyond the path": (E, replace(ARRIVED, pointer=5).quote, Fault.OFF_PATH, LONG.id),
    "reporter off the detour": (D, DETOURED.quote, Fault.OFF_PATH, 22),
    "reporter off the tree": (C, SPREAD.quote, Fault.OFF_PATH, TREE.id),
    "another branch's packet": (B, SPREAD.quote, Fault.WRONG_PVF, TREE.id),
    "flow's egress": (E, with_egress(DETOURED, 0), Fault.WRONG_EGRESS, LONG.id),
    "detour's egress": (E, with_egress(DETOURED, 1), Fault.WRONG_EGRESS, 22),
    "flag set": (E, replace(ARRIVED, flags=0x40).quote, Fault.WRONG_FLAG, LONG.id),
    "flag cleared": (E, with_legs(ARRIVED, STRICT.id), Fault.WRONG_FLAG, STRICT.id),
    "another's frame at the egress": (E, STOLEN[-1].report, Fault.WRONG_FRAME, LONG.id),
    "another's frame in the core": (B, STOLEN[1].report, Fault.WRONG_FRAME, LONG.id),
    "another's frame on a tree": (
        E,
        replace(SPREAD, frame=frame_of()).quote,
        Fault.WRONG_FRAME,
        31,
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_report_gets_its_finding_and_spoils_no_number(validator, name):
    reporter, quote, fault, route = WRONG[name]
    (finding,) = validator.validate(reporter, [quote])
    assert (finding.fault, finding.route, finding.reporter) == (fault, route, reporter)
    assert finding.text and not faults(validator, E, DETOURED.quote, SPREAD.quote)


def test_the_addresses_are_checked_as_far_from_the_egress_as_a_quote_reaches(validator):
    (path,), _ = random_journey(random.Random(7), 0, length=16)
    validator.add(path)
    found = [bool(faults(validator, v.switch, v.report)) for v in journey(path, frame=frame_of())]
    assert found == [False] * 5 + [True] * 11


def replays(validator, numbers):
    quotes = {n: journey(SHORT, n % WRAP)[-1].report for n in set(numbers)}
    findings = validator.validate(E, [quotes[number] for number in numbers])
    assert all(finding.fault == Fault.REPLAY for finding in findings)
    return [finding.seq for finding in findings]


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([0, 1, 2, 1, 0, 2], [1, 0, 2]),
        ([5, 3, 4, 1, 2, 100_000, 6, 50_000], []),
        ([WRAP - 2, 0, WRAP - 1, 1, WRAP - 1, 0], [WRAP - 1, 0]),
        ([1, WRAP - 1, 0, WRAP - 1], [WRAP - 1]),
        ([n * WRAP // 4 + step for n in range(13) for step in (0, 1)], []),
        ([*range(1000), 3], [3]),
        ([513, 1, 514, 2], []),
        ([*range(0, 448, 2), 0], [0]),
        ([1, 3, 2, *range(1000, 7000, 1000), 1, 2, 3], [1, 2, 3]),
        ([*range(0, 2000, 10), 0, 2000, 0, 2010, 0], [0, 0]),
    ],
    ids=[
        *("repeats", "reordering and gaps", "across the wrap", "back across the wrap", "laps"),
        *("long after", "a ring apart", "among gaps", "runs join", "forgotten, but then repeated"),
    ],
)
def test_replays(validator, numbers, expected):
    assert replays(validator, numbers) == expected


def test_a_flood_of_numbers_that_push_each_other_out_of_the_history_is_found(validator):
    assert replays(validator, [*range(1, 1001), *range(1002, 1015, 2), *range(1001, 1015, 2)]) == []
    assert len(replays(validator, [*range(2, 17, 2)] * 100)) == 800 - 513


def test_random_traffic_has_each_recent_repeat_found_and_nothing_else(validator):
    dice = random.Random(4)
    for spread, loss in [(1, 0), (5, 0.1), (300, 0.5), (3000, 0.2), (50, 0.99)] * 2:
        validator.add(SHORT)
        start = WRAP - dice.randrange(1000)
        sent = [start + n for n in range(int(400 / (1 - loss))) if dice.random() >= loss]
        sent.sort(key=lambda number: number + dice.uniform(0, spread))
        for at, number in enumerate(sent):
            assert replays(validator, [number]) == []
            old = dice.choice(sent[max(at - 20, 0) : at + 1])
            if max(sent[: at + 1]) - old <= 448:
                assert replays(validator, [old]) == [old % WRAP]


def test_each_leg_and_each_reporter_has_its_own_numbers(validator):
    for seq, detours in ((1, []), (2, [(AROUND_CD, 1)]), (3, [(AROUND_CD, 2), (AROUND_FE, 1)])):
        for visit in journey(LONG, seq, detours):
            assert not faults(validator, visit.switch, visit.report)
    before = journey(LONG, 1, [(AROUND_CD, 3)])[-1].report  # so the detour's number is fresh
    within = journey(LONG, 4, [(AROUND_CD, 2)])[-1].report
    assert [(f.fault, f.route, f.seq) for f in validator.validate(E, [before, within])] == [
        (Fault.REPLAY, LONG.id, 1),
        (Fault.REPLAY, AROUND_CD.id, 2),
    ]


def test_routes_are_replaced_whatever_their_ids_share(validator):
    dice, known = random.Random(5), set()
    paths = [replace(SHORT, id=number << 20 | 77) for number in range(8)]
    reports = [journey(path)[-1].report for path in paths]
    for _ in range(200):
        at = dice.randrange(len(paths))
        validator.add(paths[at])
        assert not faults(validator, E, reports[at])
        known.add(at)
        expected = [Fault.REPLAY if n in known else Fault.UNKNOWN_ID for n in range(len(paths))]
        assert faults(validator, E, *reports) == expected


def test_a_new_key_replaces_the_old():
    validator = Validator(KEYS, [LONG])
    validator.set_keys(C, KEYS[F])
    assert faults(validator, E, ARRIVED.quote) == [Fault.WRONG_PVF]


@pytest.mark.parametrize(
    "route",
    [
        replace(LONG, id=WRAP),
        replace(LONG, hops=()),
        replace(LONG, hops=LONG.hops * 4),
        replace(LONG, hops=hops((A, 0), (1, 0))),
        replace(AROUND_CD, hops=hops((C, 255))),
        replace(TREE, forks=()),
        replace(TREE, forks=TREE.forks[::-1]),
        replace(TREE, forks=TREE.forks + TREE.forks[1:]),
    ],
)
def test_an_impossible_route_is_refused(validator, route):
    with pytest.raises(ValueError, match=str(route.id)):
        validator.add(route)


def test_a_wrong_call_is_refused(validator):
    with pytest.raises(ValueError, match="no keys"):
        validator.validate(1, [])
    with pytest.raises(ValueError, match="16 bytes"):
        validator.set_keys(A, Keys(b"", b""))
    with pytest.raises(TypeError, match="expected bytes"):
        validator.validate(E, [ARRIVED.quote, "text"])


def test_damaged_reports_reach_every_fault_and_trip_no_sanitizer(tmp_path):
    program, dice = tmp_path / "fuzz", random.Random(6)
    checks = "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"
    sources = native.SOURCE, Path(__file__).with_name("fuzz_validator.c")
    subprocess.run([find_clang(), *native.FLAGS, *checks, "-o", program, *sources], check=True)
    longest, visits = random_journey(dice, 63, length=16)
    wide = random_tree(dice, len(SWITCHES))
    routes = [*ROUTES, *longest, wide]
    reports = [
        *((visit.switch, visit.report) for visit in [*visits[::60], visits[-1], *journey(LONG)]),
        *tree_reports(wide).items(),
        *(case[:2] for case in WRONG.values()),
        *((E, dice.randbytes(size)) for size in (0, 22, 100, 9216)),
    ]
    items = [
        *((0, switch, keys.pvf) for switch, keys in KEYS.items()),
        *((1, 0, describe(route)) for route in routes * 2),
        *((2, *report) for report in reports),
        *((1, 0, describe(route)) for route in (AROUND_CD, wide, longest[30])),
        *((2, *report) for report in reports),
    ]
    given = b"".join(struct.pack(">BHH", *head, len(data)) + data for *head, data in items)
    done = subprocess.run([program], input=given, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    totals = list(map(int, done.stdout.split()))
    assert len(totals) == 1 + len(Fault) and all(totals)
