"""Why signatures.c meets its contracts. A chain holds its whole bucket, the last first."""

HEADER = "vig_indexed"
ARRAYS = ("records", "buckets", "frames")
NO_KEY, BUCKETS = 1 << 20, 16381


def key_from(text):
    return text[0] % 32 + text[1] % 32 * 32 + text[2] % 32 * 1024 + text[3] % 32 * 32768


def key_for(value):
    first = signature(value).first
    return key_from(first.bytes) if first.length >= 4 and not first.is_absent else NO_KEY


def bucket_for(key):
    return BUCKETS if key == NO_KEY else key % BUCKETS


def invariant():
    assert state.used <= state.capacity < len(records), "each signature has a record"
    assert state.capacity < len(frames) and len(buckets) > BUCKETS
    for b in every():
        if b <= BUCKETS and buckets[b]:
            assert buckets[b] <= state.used and records[buckets[b]].bucket == b, "a chain's start"
    for i in every():
        if 1 <= i <= state.used:
            bucket, following = records[i].bucket, records[i].next
            assert records[i].start == key_for(records[i].value), "it has its signature's key"
            assert bucket == bucket_for(records[i].start) and buckets[bucket] >= i, "it is chained"
            assert following < i and (not following or records[following].bucket == bucket)
            for j in every():
                if 1 <= j < i and records[j].bucket == bucket:
                    assert j <= following, "a chain skips no record"


def after_is_at(result, slot, which, at):
    assert result == lies_at(records[slot].value, which, at)


def loop_occurs(slot, which, at):
    value = records[slot].value
    assert content(value, which).offset <= at <= 65536 and looks_at(at)
    assert not does_occur(value, which) or place_of(value, which) >= at, "it is not yet passed"
    return 65536 - at


def after_occurs(result, slot, which):
    assert result == does_occur(records[slot].value, which)


def after_begins_at(result, slot, at):
    value = records[slot].value
    assert result or not does_occur(value, 0) or place_of(value, 0) != at


def after_matches_at(result, slot):
    assert result == is_met_in_full(records[slot].value)


def is_right(best):
    return best == state.used + 1 or (1 <= best <= state.used and is_met(records[best].value))


def is_missed(i, best):
    return 1 <= i < best and is_met(records[i].value)


def loop_best_in(slot, bucket, key, at, best, was):
    changes(frames)
    assert is_right(best) and best <= was.best
    assert not slot or (slot <= state.used and records[slot].bucket == bucket), "it is in the chain"
    for i in every():
        if is_missed(i, best):
            is_elsewhere = key != NO_KEY and place_of(records[i].value, 0) != at
            is_later = records[i].start != key or i <= slot or is_elsewhere
            assert not frames[i] and is_later, "it is yet to come"
    return slot


def loop_signatures_search(turn, best, length):
    changes(frames)
    assert is_right(best) and turn <= length + 1
    for i in every():
        if is_missed(i, best):
            assert not frames[i] and (records[i].start != NO_KEY or not turn), (
                "it is yet to be tried"
            )
            assert place_of(records[i].value, 0) >= turn - 1, "its key is yet to come"
    return length + 1 - turn


def size():
    return state.used


def entry(index):
    return 0 <= index < state.used, records[index + 1].value, 0, 0
