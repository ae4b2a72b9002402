"""Why emap.c meets its contracts."""

USES = ("chains", "ages")
HEADER = "vig_aged"
ARRAYS = ("records", "buckets")


def invariant():
    chains()
    ages()
    for i in every():
        assert not chained(i) or keyed(i), "no record is in the spare chain"


def slot_of(key):
    return where[key]


def key_of(slot):
    return records[slot].key


def entry(key):
    slot = where[key]
    return has_record(key) and alive(slot), records[slot].value, records[slot].stamp, slot - 1
