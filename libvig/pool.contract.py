"""The contracts of pool.c."""


def pool_expire(pool: Pool, cutoff: int64_t) -> None:
    assert cutoff <= now, "a cutoff must be no later than this step's `now`"
    pool.expireOlder(cutoff)


def pool_has(pool: Pool, index: uint64_t) -> bool:
    return index in pool


def pool_take(pool: Pool, index: Out[uint32_t], stamp: int64_t) -> bool:
    assert stamp == now, "a stamp must be this step's `now`"
    if pool.full:
        return False
    taken = index.choose()
    ensure(taken < pool.capacity and taken not in pool)
    pool[taken] = now
    return True


def pool_refresh(pool: Pool, index: uint64_t, stamp: int64_t) -> None:
    assert stamp == now, "a stamp must be this step's `now`"
    assert index in pool, "the index must be taken"
    pool[index] = now


def pool_release(pool: Pool, index: uint64_t) -> None:
    assert index in pool, "the index must be taken"
    del pool[index]
