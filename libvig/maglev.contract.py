"""The contracts of maglev.c."""


def maglev_build(ring: Maglev, ids: Words[count], count: uint64_t) -> None:
    assert not in_nf_process, "nf_process may not build the table"
    assert count <= ring.capacity, "there must be no more ids than NF_STATE declares"
    ring.fill(ids)


def maglev_pick(ring: Maglev, key: Key, member: Out[uint32_t]) -> bool:
    if key not in ring:
        return False
    member.write(ring[key])
    return True
