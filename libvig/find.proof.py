"""Why find.c meets its contract."""


def loop_vig_find(at, length):
    assert at <= length + 1
    assert any_place >= at or not lies_at(any_place), "it lies nowhere earlier"
    return length + 1 - at
