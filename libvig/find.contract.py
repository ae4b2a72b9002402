"""The contract of find.c."""


def vig_find(
    data: Bytes[length], length: uint64_t, needle: Bytes[size], size: uint64_t
) -> uint32_t:
    assert size <= 16, "a needle has at most 16 bytes"
    return find(data, needle)
