"""The contract of random.c."""


def vig_random() -> uint64_t:
    return any_result()
