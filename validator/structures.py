"""The kinds of structure that NF_STATE can declare. Each is a table from keys to entries."""

from dataclasses import dataclass, replace

# These mirror libVig's headers; a test holds the two together.
MAX_CAPACITY, MAX_ROUTES, MAX_MEMBERS, MAX_QUEUED = 1 << 30, 1 << 22, 256, 1 << 20
MAX_TIMERS, MAX_SIGNATURES = 4, 1 << 16


@dataclass(frozen=True)
class Structure:
    name: str
    c_type: str  # vig_<this> is its type in C
    creator: str  # vig_<this>_create makes one
    most: int = MAX_CAPACITY
    stamped: bool = False
    extra: tuple[int, int] = (0, 0)  # the range of one more number in each entry, named below
    dense: bool = False  # its keys are 0, 1, 2 and so on
    always_full: bool = False
    finite: bool = True  # its size is the number of its keys
    loadable: bool = False
    indexed: bool = False  # the extra number is the entry's index
    timed: bool = False  # the stamp is a deadline: when it was put, plus one of the lifetimes
    framed: bool = False  # each entry holds bytes too, and the extra number is how many


MAP = Structure("map", "map", "map", loadable=True)
EMAP = Structure("emap", "emap", "emap", stamped=True)
INDEXED_EMAP = replace(EMAP, name="indexed_emap", extra=(0, MAX_CAPACITY - 1), indexed=True)
TMAP = Structure("tmap", "tmap", "tmap", stamped=True, timed=True)
INDEXED_TMAP = replace(TMAP, name="indexed_tmap", extra=INDEXED_EMAP.extra, indexed=True)
POOL = Structure("pool", "pool", "pool", stamped=True)
VECTOR = Structure("vector", "vector", "vector", dense=True, always_full=True)
CELL = Structure("cell", "vector", "vector", dense=True, always_full=True)
LIST = Structure("list", "vector", "list", dense=True, loadable=True)
QUEUE = Structure("queue", "queue", "queue", MAX_QUEUED, extra=(14, 9216), dense=True, framed=True)
SHELF = replace(
    QUEUE, name="shelf", c_type="shelf", creator="shelf", extra=(0, 9216), always_full=True
)
SIGNATURES = Structure(
    "signatures", "signatures", "signatures", MAX_SIGNATURES, dense=True, loadable=True
)
# From each address to its best route, whose length is the extra number. The size counts additions.
LPM = Structure("lpm", "lpm", "lpm", MAX_ROUTES, extra=(0, 32), finite=False, loadable=True)
# From each key to a member. The size is 1 when there are members, and else 0.
MAGLEV = Structure("maglev", "maglev", "maglev", MAX_MEMBERS, finite=False)

MAPS = (MAP, EMAP, INDEXED_EMAP, TMAP, INDEXED_TMAP)
SEQUENCES = (VECTOR, CELL, LIST, QUEUE, SHELF, SIGNATURES)
STRUCTURES = {s.name: s for s in (*MAPS, POOL, *SEQUENCES, LPM, MAGLEV)}
