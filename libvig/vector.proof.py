"""Why vector.c meets its contracts."""

ARRAYS = ("records",)


def invariant():
    assert state.used <= state.capacity <= len(records), "each value has a record"


def size():
    return state.used


def entry(index):
    return 0 <= index < state.used, records[index].value, 0, 0
