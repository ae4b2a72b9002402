"""The contract of clock.c."""


def vig_now() -> int64_t:
    return now
