"""The contract of counter.c."""


def vig_count_add(counter: Counter, amount: uint64_t) -> None:
    """Nothing that an NF or a spec can observe changes."""
