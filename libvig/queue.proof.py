"""Why queue.c meets its contracts."""

HEADER = "vig_queued"
ARRAYS = ("records", "frames")


def slot(position):
    ahead = state.first + position
    return ahead if ahead < state.capacity else ahead - state.capacity


def invariant():
    assert state.used <= state.capacity <= len(records), "each frame has a record"
    assert len(frames) >= 9216 * state.capacity, "each frame has room"
    assert state.first < state.capacity or state.first == 0, "the queue starts in the ring"
    for i in every():
        position = i - state.first if i >= state.first else i - state.first + state.capacity
        if i < state.capacity and position < state.used:
            assert 14 <= records[i].length <= 9216, "a queued frame has a frame's length"


def size():
    return state.used


def entry(position):
    record = records[slot(position)]
    return 0 <= position < state.used, record.value, 0, record.length


def frame_start(position):
    return 9216 * slot(position)
