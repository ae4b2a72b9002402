"""All that the entry does: Algorithm 7, and the dummy packets of 5.2."""

from state import blinds, turn
from ..node import *

CLOUD, OUTSIDE, CLIENT = 0, 1, 0

assert blinds.capacity == BLINDS and DUMMIES <= 256


def after(rota):
    """The counter of 4.2 goes round the blinds that are in use."""
    following = (rota.next + 1) % 2**32
    following = rota.first if following == rota.end else following
    return rota._replace(next=following, sequence=(rota.sequence + 1) % 2**64)


def label_for(rota, kind, party, dummy):
    return Label(
        version=1, kind=kind, party=party, dummy=dummy, blind=rota.next, sequence=rota.sequence
    )


def ask_processors(rota, x, is_dummy, coins):
    """Each gets x blinded, and a share of the flag. All but the last share are coins."""
    blinded = (x ^ blinds[rota.next]).to_bytes(16)
    for party in range(1, 1 + MOST_PROCESSORS):
        if party >= len(peers):
            break
        coin = coins >> party - 1 & 1
        share = is_dummy if party == len(peers) - 1 else coin
        emit(CLOUD, datagram(party, label_for(rota, PROBE, party, share) + blinded))
        is_dummy ^= coin


def split():
    if pkt.len > 9216 - ENVELOPE:
        return DROP
    dice, first = out.draws[0], turn.value
    has_dummy = dice >> 16 & 0xFF < DUMMIES
    is_dummy_first, second = has_dummy and dice >> 24 & 1 == 1, after(first)
    if len(peers) < 3 or first.next not in blinds or (has_dummy and second.next not in blinds):
        return DROP
    turn.value = after(second) if has_dummy else second
    x = filled(block_of(pkt), out.draws[1] << 64 | out.draws[2])
    dummy = x ^ (out.draws[3] << 64 | dice >> 32 << 32) if has_dummy else x
    blind = blinds[second.next] if is_dummy_first else blinds[first.next]
    blinded = with_fields(pkt, flipped(fields_of(pkt), blind)).data if pkt.ip else pkt.data
    ask_processors(first, dummy if is_dummy_first else x, int(is_dummy_first), dice)
    if not has_dummy:
        return CLOUD, datagram(CLIENT, label_for(first, DATA, 0, len(peers) - 1) + blinded)
    emit(CLOUD, datagram(CLIENT, label_for(first, DATA, 0, len(peers) - 1) + blinded))
    ask_processors(second, x if is_dummy_first else dummy, int(not is_dummy_first), dice >> 8)
    return CLOUD, datagram(CLIENT, label_for(second, DATA, 0, len(peers) - 1) + blinded)


def nf_init():
    assert out.started
    turn.value = 0, 0, 0, 0, now + 1


def nf_control(msg):
    if is_message(msg, USE_BLINDS, 8):
        first, end = int(msg[1:5]), int(msg[5:9])
        turn.value = turn.value._replace(first=first, end=end, next=first)
    else:
        keep_blinds(blinds, msg)


return split() if port == OUTSIDE else ignore()
