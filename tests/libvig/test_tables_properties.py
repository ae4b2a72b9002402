"""What the tables do that no contract says, or that an outside model can check."""

import random
from collections import Counter
from ipaddress import IPv4Address, IPv4Network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables_kit import SEED, call, call_all, create, word
from vigil.validator.structures import EMAP, LIST, LPM, MAGLEV, MAP, POOL, QUEUE

BYTE = st.sampled_from((0, 1, 127, 128, 255))
ADDRESS = st.tuples(BYTE, BYTE, BYTE, BYTE).map(lambda parts: int.from_bytes(bytes(parts)))
NETWORK = st.tuples(ADDRESS, st.integers(0, 32)).map(lambda pair: IPv4Network(pair, strict=False))
SLOTS = 65537


@settings(max_examples=60)
@given(st.lists(NETWORK, max_size=25, unique=True), st.randoms())
def test_lpm_agrees_with_ipaddress_in_any_order(networks, chance):
    edges = [int(edge) for n in networks for edge in (n.network_address, n.broadcast_address)]
    addresses = sorted({(edge + step) % 2**32 for edge in [0, *edges] for step in (-1, 0, 1)})
    routes = list(enumerate(networks, 1))
    expected = [
        max(((n.prefixlen, at) for at, n in routes if IPv4Address(a) in n), default=(0, 0))[1]
        for a in addresses
    ]
    for _ in range(2):
        create(LPM, len(routes), 0, 4)
        adding = (("lpm_add", int(n.network_address), n.prefixlen, word(at)) for at, n in routes)
        assert all(answer.result for answer in call_all(adding))
        answers = call_all(("lpm_lookup", address, word(0)) for address in addresses)
        assert [answer.buffers[0] for answer in answers] == [*map(word, expected)]
        chance.shuffle(routes)


@pytest.mark.parametrize("seed", [SEED, (0, 0x9E3779B97F4A7C15)], ids=["spread", "one chain"])
@pytest.mark.parametrize("structure", [MAP, EMAP], ids=lambda s: s.name)
def test_an_insert_fails_only_at_capacity(structure, seed):
    create(structure, 50, 3, 1, seed)
    chance, held, calls, expected = random.Random(1), set(), [], []
    for now in range(3000):
        key = word(chance.randrange(90), 3)
        if key in held and chance.random() < 0.7:
            held.remove(key)
            calls.append((f"{structure.name}_erase", key))
            expected.append(0)
        else:
            held |= {key} if len(held) < 50 else set()
            calls.append((f"{structure.name}_put", key, b"v", now))
            expected.append(int(key in held))
    assert [answer.result for answer in call_all(calls)] == expected


def _owners(ids, keys=6000):
    create(MAGLEV, len(ids), 4, 4)
    call("maglev_build", b"".join(word(i, 8) for i in ids), len(ids))
    answers = call_all(("maglev_pick", word(key), word(0)) for key in range(keys))
    return [ids[int.from_bytes(answer.buffers[1], "little")] for answer in answers]


BACKENDS = [0x0A000001 + at for at in range(10)]


@pytest.mark.parametrize("members", [1, 3, 10, 256])
def test_maglev_gives_each_member_as_many_slots_as_another(members):
    _owners(range(1, members + 1), keys=0)
    shares = [answer.result for answer in call_all(("slots_of", at) for at in range(members))]
    assert sum(shares) == SLOTS
    assert max(shares) - min(shares) <= 1


def test_maglev_spreads_keys_and_moves_few_when_a_member_leaves():
    before, after = _owners(BACKENDS), _owners([0, *BACKENDS[1:]])
    assert all(500 < share < 700 for share in Counter(before).values())
    assert 0 not in after
    moved = sum(old != new for old, new in zip(before, after, strict=True) if old != BACKENDS[0])
    assert moved < len(before) // 100


def test_maglev_does_not_depend_on_the_order_of_members():
    shuffled = random.Random(2).sample([*BACKENDS, 0, 0], 12)
    assert _owners(shuffled) == _owners(BACKENDS)


def _buckets(keys, seed):
    create(MAP, len(keys), len(keys[0]), 1, seed)
    return [answer.result for answer in call_all(("bucket", key) for key in keys)]


@pytest.mark.parametrize(("size", "shift"), [(2, 0), (4, 16), (6, 32), (13, 88), (16, 56)])
def test_hashing_spreads_sequential_keys_and_depends_on_the_seed(size, shift):
    keys = [word(at << shift, size) for at in range(2000)]
    first = _buckets(keys, SEED)
    assert max(Counter(first).values()) <= 8
    assert len(set(first)) > 1450  # a random function fills 1574
    for seed in ((SEED[0] ^ 1 << 63, SEED[1]), (SEED[0], SEED[1] ^ 1)):
        assert sum(a == b for a, b in zip(first, _buckets(keys, seed), strict=True)) < 20


def _emap_calls(size):
    yield from (("emap_put", word(key), word(0), 1) for key in range(size + 1))
    yield from (("emap_refresh", word(0), 1), ("emap_erase", word(1)), ("emap_full",))
    yield from (("emap_expire", 2), ("emap_full",), ("emap_at", size - 1, word(0), word(0)))
    for key in range(size - 100, size + 100):
        yield from (("emap_has", word(key)), ("emap_put", word(key), word(0), 2))


def _map_calls(size):
    yield from (("map_put", word(key), word(0)) for key in range(size + 1))
    yield from (("map_erase", word(key)) for key in range(0, size, 7))
    yield from (("map_put", word(size + key), word(0)) for key in range(100))


def _pool_calls(size):
    yield from [("pool_take", word(0), 1)] * (size + 1)
    yield from (("pool_refresh", size // 2, 1), ("pool_release", 0), ("pool_expire", 2))
    yield from [("pool_has", size - 1), ("pool_take", word(0), 2)] * 100


def _list_calls(size):
    yield from [("vector_append", word(0))] * (size + 1)
    yield from (("vector_set", size - 1, word(0)), ("vector_get", size - 1, word(0)))


def _queue_calls(size):
    yield from [("queue_push", bytes(14), 14, word(0))] * (size + 1)
    yield from [("queue_peek", word(0)), ("queue_pop", bytes(14), 14)] * 100


def _lpm_calls(size):
    call_all(("lpm_add", at * 97, 32, word(0)) for at in range(size))
    yield from (("lpm_lookup", at * 97, word(0)) for at in range(0, 2 * size, 13))


@pytest.mark.parametrize(
    ("structure", "calls"),
    [
        *((EMAP, _emap_calls), (MAP, _map_calls), (POOL, _pool_calls)),
        *((LIST, _list_calls), (QUEUE, _queue_calls), (LPM, _lpm_calls)),
    ],
    ids=lambda part: getattr(part, "name", ""),
)
def test_no_call_of_a_packet_works_more_in_a_large_table(structure, calls):
    most = []
    for size in (128, 8192):
        create(structure, size, 4 * (structure in (MAP, EMAP)), 4)
        most.append(max(answer.work for answer in call_all(calls(size))))
    # Only the longest hash chain grows, as the logarithm does.
    assert 0 < most[1] <= (2 if structure in (MAP, EMAP) else 1) * most[0]
