"""What the tables do that no contract says, or that an outside model can check."""

import random
import struct
from collections import Counter
from ipaddress import IPv4Address, IPv4Network, ip_address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables_kit import SEED, call, call_all, create, word
from vigil.validator.structures import EMAP, LIST, LPM, MAGLEV, MAP, POOL, QUEUE, TMAP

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


class TimedMap:
    """A tmap as the manual has it, beside the real one. Expiry here is eager."""

    def __init__(self, capacity, lifetimes, seed):
        create(TMAP, capacity, 3, 2, seed, lifetimes)
        self.capacity, self.lifetimes, self.seen = capacity, lifetimes, Counter()
        self.entries = {}  # of (value, deadline, index)

    def put(self, key, value, timer, now):
        fits = key in self.entries or len(self.entries) < self.capacity
        assert call("tmap_put", key, value, timer, now).result == fits
        self.seen["overwritten" if key in self.entries else "added" if fits else "refused"] += 1
        if fits:
            index = self.entries[key][2] if key in self.entries else call("tmap_index", key).result
            self.entries[key] = (value, now + self.lifetimes[timer], index)

    def erase(self, key):
        if self.entries.pop(key, None):
            call("tmap_erase", key)
            self.seen["erased"] += 1

    def expire(self, cutoff):
        call("tmap_expire", cutoff)
        for key in [key for key, (_, deadline, _) in self.entries.items() if deadline < cutoff]:
            del self.entries[key]
            self.seen["expired"] += 1

    def check(self, keys):
        blank, owners = b"??", {index: key for key, (_, _, index) in self.entries.items()}
        assert len(owners) == len(self.entries)
        assert all(index < self.capacity for index in owners)
        expected = {("tmap_full",): (len(self.entries) == self.capacity, [])}
        for key in keys:
            value, deadline, index = self.entries.get(key, (blank, None, None))
            expected["tmap_has", key] = (key in self.entries, [key])
            expected["tmap_get", key, blank] = (key in self.entries, [key, value])
            if key in self.entries:
                expected["tmap_deadline", key] = (deadline, [key])
                expected["tmap_index", key] = (index, [key])
        for index in (*range(self.capacity + 5), 2**32, 2**64 - 1):
            key = owners.get(index)
            found = (True, [key, self.entries[key][0]]) if key else (False, [b"???", blank])
            expected["tmap_at", index, b"???", blank] = found
        assert [(a.result, a.buffers) for a in call_all(expected)] == [*expected.values()]


@pytest.mark.parametrize("seed", [SEED, (0, 0x9E3779B97F4A7C15)], ids=["spread", "one chain"])
@pytest.mark.parametrize(
    ("capacity", "lifetimes", "start"),
    [
        (0, (5, 9), 0),
        (1, (4,), 0),
        (3, (0, 30, 7), 0),
        (8, (40, 3, 15, 15), 0),
        (8, (9, 2**62 - 1, 0, 30), 2**62 - 2000),
    ],
)
def test_a_timed_map_agrees_with_a_dict(capacity, lifetimes, start, seed):
    table, chance, now = TimedMap(capacity, lifetimes, seed), random.Random(capacity), start
    keys = [word(key, 3) for key in range(2 * capacity + 2)]
    for _ in range(600):
        now += chance.choice((0, 0, 1, 3))
        key, roll = chance.choice(keys), chance.random()
        if roll < 0.65:
            table.put(key, chance.randbytes(2), chance.randrange(len(lifetimes)), now)
        elif roll < 0.75:
            table.erase(key)
        else:
            table.expire(now - chance.choice((0, 0, 1, 20)))
        table.check(keys)
    events = {"added", "overwritten", "erased", "expired"} if capacity else set()
    assert table.seen.keys() == {"refused", *events}


NETWORKS = (None, None, None, "0.0.0.0/0", "10.0.0.0/8", "10.0.0.1/32", "::/0", "::a00:0/104")
HOSTS = {4: ("9.255.255.255", "10.0.0.0", "10.0.0.1", "11.0.0.0"), 6: ("::a00:1", "2001:db8::1")}
PORTS, PROTOCOLS = range(65536), range(256)


def _random_rule(chance):
    """(allows, directions, protocols, src, src ports, dst, dst ports); None is any address."""
    ends = []
    for _ in range(2):
        network = chance.choice(NETWORKS)
        ports = chance.choice((PORTS, PORTS, PORTS, range(80, 81), range(1024), range(81, 65536)))
        ends += [network and ip_network(network), ports]
    protocols = chance.choice((PROTOCOLS, PROTOCOLS, range(6, 7), range(17, 18), range(1, 2)))
    return chance.random() < 0.6, chance.choice(("in", "out", "in out")), protocols, *ends


def _rule_bytes(allows, directions, protocols, *ends):
    data = bytes([allows, ("in", "out", "in out").index(directions) + 1])
    data += bytes([protocols[0], protocols[-1]])
    for network, ports in (ends[:2], ends[2:]):
        edges = (int(network[0]), int(network[-1]), network.version) if network else (0, 0, 0)
        data += b"".join(map(word, edges, (16, 16, 1))) + struct.pack("<HH", ports[0], ports[-1])
    return data


def _rule_matches(rule, src, dst, src_port, dst_port, protocol, inbound, known):
    allows, directions, protocols, *ends = rule
    # As (whether the rule says `any`, how much must be known to tell, whether it is then met).
    fields = [(protocols == PROTOCOLS, 2, protocol in protocols)]
    for network, ports, address, port in ((*ends[:2], src, src_port), (*ends[2:], dst, dst_port)):
        fields.append((not network, 1, network and address in network))
        has_no_ports = known == 2 and protocol not in (6, 17)
        fields.append(
            (ports == PORTS, 2, False) if has_no_ports else (ports == PORTS, 3, port in ports)
        )
    met = (is_any or (fits if known >= needs else not allows) for is_any, needs, fits in fields)
    return ("in" if inbound else "out") in directions.split() and all(met)


def test_the_first_match_agrees_with_the_manual_and_ipaddress():
    chance, positions = random.Random(3), Counter()
    for length in [*range(7)] * 20:
        rules = [_random_rule(chance) for _ in range(length)]
        create(LIST, 6, 0, len(_rule_bytes(*_random_rule(chance))))
        call_all(("vector_append", _rule_bytes(*rule)) for rule in rules)
        calls, expected = [], []
        for _ in range(40):
            version, protocol = chance.choice((4, 6)), chance.choice((1, 6, 17))
            hosts = [ip_address(chance.choice(HOSTS[version])) for _ in range(2)]
            ports = chance.choices((0, 79, 80, 81, 1023, 1024, 65535), k=2)
            rest = (protocol, chance.randrange(2), chance.randrange(3 if protocol == 1 else 4))
            data = b"".join(word(int(host), 16) for host in hosts)
            calls.append(
                ("vector_first_match", data + struct.pack("<HH4B", *ports, version, *rest))
            )
            hits = (at for at, r in enumerate(rules) if _rule_matches(r, *hosts, *ports, *rest))
            expected.append(next(hits, length))
        assert [answer.result for answer in call_all(calls)] == expected
        positions.update(at for at in expected if at < length)
    assert positions.keys() == set(range(6))


def _owners(ids, keys=6000, seed=(1, 2)):
    create(MAGLEV, len(ids), 4, 4, seed)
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


def test_maglev_depends_on_neither_the_order_of_members_nor_the_seed():
    shuffled = random.Random(2).sample([*BACKENDS, 0, 0], 12)
    assert _owners(shuffled, seed=(3, 4)) == _owners(BACKENDS)


def _buckets(keys, seed):
    create(MAP, len(keys), len(keys[0]), 1, seed)
    return [answer.result for answer in call_all(("bucket", key) for key in keys)]


@pytest.mark.parametrize(("size", "shift"), [(2, 0), (4, 16), (6, 32), (13, 88), (16, 56)])
def test_hashing_spreads_sequential_keys_and_depends_on_the_seed(size, shift):
    keys = [word(at << shift, size) for at in range(2000)]
    first = _buckets(keys, SEED)
    assert max(Counter(first).values()) <= 8
    assert len(set(first)) > 1700  # a random function fills 1770 of the 7999
    for seed in ((SEED[0] ^ 1 << 63, SEED[1]), (SEED[0], SEED[1] ^ 1)):
        assert sum(a == b for a, b in zip(first, _buckets(keys, seed), strict=True)) < 20


def _emap_calls(size):
    yield from (("emap_put", word(key), word(0), 1) for key in range(size + 1))
    yield from (("emap_refresh", word(0), 1), ("emap_erase", word(1)), ("emap_full",))
    yield from (("emap_expire", 2), ("emap_full",), ("emap_at", size - 1, word(0), word(0)))
    for key in range(size - 100, size + 100):
        yield from (("emap_has", word(key)), ("emap_put", word(key), word(0), 2))


def _tmap_calls(size):
    yield from (("tmap_put", word(key), word(0), key % 4, 1) for key in range(size + 1))
    yield from (("tmap_erase", word(1)), ("tmap_full",), ("tmap_expire", 2), ("tmap_full",))
    for key in range(size - 100, size + 100):
        yield from (("tmap_has", word(key)), ("tmap_put", word(key), word(0), key % 4, 2))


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
        *((EMAP, _emap_calls), (TMAP, _tmap_calls), (MAP, _map_calls), (POOL, _pool_calls)),
        *((LIST, _list_calls), (QUEUE, _queue_calls), (LPM, _lpm_calls)),
    ],
    ids=lambda part: getattr(part, "name", ""),
)
def test_no_call_of_a_packet_works_more_in_a_large_table(structure, calls):
    most, is_hashed = [], structure in (MAP, EMAP, TMAP)
    for size in (128, 8192):
        create(structure, size, 4 * is_hashed, 4, lifetimes=(9, 9, 9, 0))
        most.append(max(answer.work for answer in call_all(calls(size))))
    # Only the longest hash chain grows, as the logarithm does.
    assert 0 < most[1] <= (2 if is_hashed else 1) * most[0]
