"""Why maglev.c meets its contracts. Balance and minimal disruption are tested, and not proved."""

ARRAYS = ("buckets",)
SLOTS, NO_MEMBER = 65537, 2**32 - 1


def invariant():
    assert state.bucket_count == SLOTS <= len(buckets), "each slot exists"
    assert state.used <= state.capacity, "there are members only where there is room"


def size():
    return state.used > 0


def entry(key):
    return state.used > 0, buckets[bucket_of(key)], 0, 0


def is_member(place, ids, count):
    return place < count and ids[place] != 0


def loop_sort_members_1(ids, count, order, members, next):
    changes(order)
    assert members <= next <= count
    for i in every():
        assert i >= members or is_member(order[i], ids, count), "only members are listed"
    for i in every():
        assert i >= next or not ids[i] or members, "if there is a member, one is listed"
    return count - next


def loop_sort_members_2(ids, count, order, members, at):
    changes(order)
    assert at < members
    for i in every():
        assert i >= members or i == at or is_member(order[i], ids, count), "all but the gap"
    return at


def loop_claim_slot(slot, tries):
    assert slot < SLOTS and tries <= SLOTS
    return SLOTS - tries


def loop_maglev_build_1(slots, slot):
    changes(slots)
    for s in every():
        assert s >= slot or slots[s] == NO_MEMBER, "the slots so far are empty"
    assert slot <= SLOTS
    return SLOTS - slot


def loop_maglev_build_2(ids, count, slots, last_slot, members, filled, turn):
    changes(slots)
    changes(last_slot)
    assert turn < members and filled <= SLOTS
    for s in every():
        assert s >= SLOTS or slots[s] == NO_MEMBER or is_member(slots[s], ids, count), "members"
    for i in every():
        assert i >= 256 or last_slot[i] < SLOTS, "each member goes on from a slot"
    return SLOTS - filled


def loop_maglev_build_3(ids, count, slots, left):
    changes(slots)
    assert left <= SLOTS
    for s in every():
        empty = s >= left and slots[s] == NO_MEMBER
        assert s >= SLOTS or empty or is_member(slots[s], ids, count), "no slot is left empty"
    return SLOTS - left
