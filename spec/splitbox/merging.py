"""What the client forwards is what the plain rule tree makes of the packet (5.1).

It follows one packet, whose number is SEQUENCE and whose block is X, through the entry, processor
number PARTY and the client. All three are arbitrary, and so are the tree and its shares. Each node
is shown to send what the next is assumed to get: is_probe, is_share and is_data.
"""

entry = node("splitbox/entry")
processor = node("splitbox/processor")
client = node("splitbox/client")

PROCESSORS = anything(2, 8)
PARTY = anything(1, 8)
SEQUENCE = anything(0, 0xFFFFFFFFFFFFFFFF)
X = anything(0, 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF)
BLIND = anything(0, 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF)
BLIND_NUMBER = anything(0, 0xFFFFFFFF)
BIT = anything(0, 127)  # what is shown of this bit of a block holds for each
FLAGS = anything(0, 255)  # each processor's share of the flag that marks a dummy

# The network function of 3.2: on a match, the action and `yes`; otherwise `no`.
tree = anything(key(node=32), mask=128, match=128, value=128, projection=128, yes=32, no=32)
dealt = anything(key(node=32, party=32), value=128, projection=128)

# Algorithm 1 on X. After so many matches: its node, x_w, what is rewritten, and each party's sums.
DEPTH = anything(1, 128)
plain = anything(key(depth=33), node=32, block=128, rewritten=128)
sums = anything(key(depth=33, party=32), value=128, projection=128)
walked = ghost(key(depth=32), yes=1)  # those at which the sums are known to add up
done = ghost(forwarded=1)  # since the client last started
had = ghost(parties=16)  # the parts of the packet that the client had, before this step

import wire
import plain_tree

PLACE = SEQUENCE & (1 << client.BUFFER_BITS) - 1
EVERYONE = (2 << PROCESSORS) - 1


def flag_of(party):
    return FLAGS >> party - 1 & 1


def is_labelled(packet, kind, party):
    it = label(packet)
    return (it.kind, it.party, it.blind, it.sequence) == (kind, party, BLIND_NUMBER, SEQUENCE)


def is_from(packet, peers, number):
    return number < len(peers) and packet.data[26:30] == peers[number].address


def is_for(packet, peers, number):
    return number < len(peers) and packet.data[30:34] == peers[number].address


def is_probe(packet):
    """As the entry is to send it to our processor."""
    is_ours = packet.len == ENVELOPE + 16 and is_labelled(packet, PROBE, PARTY)
    return is_ours and label(packet).dummy == flag_of(PARTY) and packet.data[58:74] == X ^ BLIND


def is_share(packet, party):
    """As a processor is to send it to the client."""
    is_ours = packet.len == ENVELOPE + 32 and is_labelled(packet, SHARE, party)
    if not is_ours or label(packet).dummy != flag_of(party):
        return False
    return (int(packet.data[58:74]), int(packet.data[74:90])) == sums[DEPTH, party]


def fields_in_use(block):
    """The bits of the addresses and ports that a frame with this block has."""
    addresses, ports = 2**64 - 1 << 64, 2**32 - 1 << 32
    return (addresses if block & IS_IPV4 else 0) | (ports if block & HAS_PORTS else 0)


def own_bits():
    """X, without the noise in the fields that its frame lacks."""
    return X & ~absent_from(X)


def blinded_block():
    return own_bits() ^ BLIND & fields_in_use(X)


def is_data(packet):
    """As the entry is to send it to the client."""
    is_ours = packet.len >= ENVELOPE + 14 and is_labelled(packet, DATA, 0)
    if not is_ours or label(packet).dummy != PROCESSORS:
        return False
    return not is_real() or block_of(frame(packet.data[ENVELOPE:])) == blinded_block()


def is_real():
    return combined([flag_of(party) for party in PARTIES]) == 0


def sends_only_arp():
    return not out.emitted or (len(out.emitted) == 1 and bool(out.emitted[0].arp))


def check_packet(start, data):
    """Of one number's datagrams: each processor's probe, and the data. It gives their flag."""
    probes = [start + min(party, PROCESSORS) - 1 for party in PARTIES]
    flags, its = [label(out.emitted[at]).dummy for at in probes], label(data)
    assert max(flags) <= 1 and its.blind in entry.blinds
    # The constants can have any values, so they have these for some packet.
    is_ours = (its.sequence, its.blind, entry.blinds[its.blind]) == (SEQUENCE, BLIND_NUMBER, BLIND)
    is_ours = is_ours and out.emitted[start].data[58:74] == X ^ BLIND
    if is_ours and flags == [flag_of(min(party, PROCESSORS)) for party in PARTIES]:
        assert not is_real() or own_bits() == block_of(pkt), "the block is not the frame's"
        assert is_data(data) and is_for(data, entry.peers, 0)
        if PARTY <= PROCESSORS:
            probe = out.emitted[start + PARTY - 1]
            assert is_probe(probe) and is_for(probe, entry.peers, PARTY)
    return combined(flags)


def entry_process():
    if out.dropped:
        assert sends_only_arp()
    elif len(entry.peers) != 1 + PROCESSORS:
        return
    elif len(out.emitted) == PROCESSORS:
        assert check_packet(0, out.pkt) == 0, "the frame is marked as a dummy"
    else:
        assert len(out.emitted) == 2 * PROCESSORS + 1
        first = out.emitted[PROCESSORS]
        assert label(first).sequence != label(out.pkt).sequence
        assert check_packet(0, first) != check_packet(PROCESSORS + 1, out.pkt), "just one is real"


def is_leaf(row, at):
    return row.root + at >= len(processor.nodes) or row.hashes + at >= len(processor.hashes)


def privately(row, blinded, at, value, projection):
    """Algorithms 9 and 10."""
    node, wanted = processor.nodes[row.root + at], processor.hashes[row.hashes + at]
    if hashed(blinded & node.mask ^ row.salt) == wanted:
        return node.yes, value ^ node.value, projection ^ node.projection
    return node.no, value, projection


def has_bundle(row, at):
    """Algorithms 3 to 5, for one node, and that its hash does not collide with the packet's."""
    if at == LEAF or is_leaf(row, at):
        return at == LEAF
    it, mine = tree[at], processor.nodes[row.root + at]
    ours, wanted = (X ^ BLIND) & it.mask ^ row.salt, it.match ^ BLIND & it.mask ^ row.salt
    is_dealt = mine == (it.mask, dealt[at, PARTY].value, dealt[at, PARTY].projection, it.yes, it.no)
    is_hashed = processor.hashes[row.hashes + at] == hashed(wanted)
    return is_dealt and is_hashed and (hashed(ours) != hashed(wanted) or ours == wanted)


def processor_process():
    assert out.dropped and len(out.emitted) <= 1
    if sends_only_arp():
        return
    assert pkt.len == ENVELOPE + 16 and out.emitted[0].len == ENVELOPE + 32
    assert label(pkt).kind == PROBE and is_from(pkt, processor.peers, 1), "it is not the entry's"
    assert is_for(out.emitted[0], processor.peers, 0), "the share does not go to the client"
    assert label(out.emitted[0])[2:] == label(pkt)[2:], "it answers for another packet or party"
    if not is_probe(pkt):  # it is another packet's, or another processor's
        return
    row, blinded = processor.rows[label(pkt).blind], int(pkt.data[ENVELOPE : ENVELOPE + 16])

    def is_given(depth):
        return is_step(depth, [PARTY]) and has_bundle(row, plain[depth].node)

    def is_abreast(depth, at, value, projection):
        return at == plain[depth].node and (value, projection) == sums[depth, PARTY]

    def keeps_abreast(depth, at, value, projection):
        is_ours = blinded == X ^ BLIND and is_given(depth)
        if not (is_ours and is_abreast(depth, at, value, projection)):
            return True
        if depth == DEPTH:
            return is_leaf(row, at) and (value, projection) == sums[DEPTH, PARTY]
        if is_leaf(row, at):
            return False
        at, value, projection = privately(row, blinded, at, value, projection)
        return is_abreast(depth + 1, at, value, projection)

    at, value, projection = 0, 0, 0
    for depth in range(MOST_MATCHES):
        lemma(keeps_abreast, depth, at, value, projection)
        if is_leaf(row, at):
            break
        at, value, projection = privately(row, blinded, at, value, projection)
    else:
        lemma(keeps_abreast, MOST_MATCHES, at, value, projection)
    is_whole = all(depth > DEPTH or is_given(depth) for depth in range(1 + MOST_MATCHES))
    assume(is_start([PARTY]) and is_whole)  # docs/trust.md: bundles, no-collision
    assert is_share(out.emitted[0], PARTY)


def processor_control(msg):
    if len(msg) == 1:  # which a processor ignores
        walk_on(msg[0])


def gathered(parties):
    """The XOR of the shares, and of the flags, of the processors whose bits are set."""
    value, projection, flag = 0, 0, 0
    for party in PARTIES:
        if parties >> party & 1:
            value ^= bit(sums[DEPTH, party].value)
            projection ^= bit(sums[DEPTH, party].projection)
            flag ^= flag_of(party)
    return value, projection, flag


def parts_here():
    it = client.gatherings[PLACE]
    return it.parties if it.sequence == SEQUENCE else 0


def is_gathering():
    it = client.gatherings[PLACE]
    so_far = bit(it.value), bit(it.projection), it.dummy
    return it.sequence != SEQUENCE or so_far == gathered(it.parties)


def is_shelved():
    if len(client.frames.data(PLACE)) < 14 or client.frames[PLACE] != BLIND_NUMBER:
        return False
    is_whole = not is_real() or block_of(client.frames.frame(PLACE)) == blinded_block()
    return is_whole and len(client.peers) == 1 + PROCESSORS


invariant(had.value == parts_here())
invariant(is_gathering())
invariant(not done.value or client.gatherings[PLACE].sequence > SEQUENCE or had.value == EVERYONE)
invariant(not parts_here() & 1 or is_shelved())


def client_restart():
    had.value, done.value = 0, 0


def client_process():
    assert sends_only_arp()
    before, had.value = had.value, parts_here()
    if had.value in (before, 0):
        assert out.dropped or label(pkt).sequence != SEQUENCE, "a part comes twice"
        return
    party = label(pkt).party
    assert label(pkt).sequence == SEQUENCE, "it takes another packet's part"
    assert label(pkt).kind == (SHARE if party else DATA) and is_from(pkt, client.peers, party)
    assert out.dropped or out.ports == {0}, "the frame does not go inside"
    assume(is_share(pkt, party) if party else is_data(pkt))  # docs/trust.md: datagrams
    if not out.dropped:
        assert had.value == EVERYONE, "it is forwarded with a part missing"
        assert is_real() and not done.value, "a dummy is forwarded, or the packet twice"
        done.value = 1
    if had.value != EVERYONE:
        return
    if DEPTH not in walked:  # plain_tree.py's induction has yet to get there
        return
    has_blind = BLIND_NUMBER in client.blinds and client.blinds[BLIND_NUMBER] == BLIND
    assume(has_blind)  # docs/trust.md: bundles
    it, result, changes = client.gatherings[PLACE], plain[DEPTH].block, fields_in_use(X)
    flaws = it.value & 0xFFFFFFFF ^ FORWARD
    assert out.dropped == (not is_real() or flaws != 0)
    if is_real() and (BIT == 7 or bit(flaws)):  # so a flaw can only be the lack of FORWARD
        assert BIT == 7 and bit(result) != bit(flaws), "the verdict is not the tree's"
    assert bit(result) == bit(it.value if bit(it.projection) else X), "the action is not the tree's"
    if not out.dropped:
        changes &= it.projection
        assert block_of(out.pkt) == own_bits() & ~changes | it.value & changes, (
            "the action is not applied"
        )
