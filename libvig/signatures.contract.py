"""The contracts of signatures.c."""


def signatures_count(signatures: Signatures) -> uint32_t:
    return len(signatures)


def signatures_add(signatures: Signatures, signature: Value) -> bool:
    assert signatures.admits(signature), "the signature must be one that the set can hold"
    has_room = not signatures.full
    signatures.append(signature)
    return has_room


def signatures_get(signatures: Signatures, index: uint64_t, signature: Out[Value]) -> None:
    assert index < len(signatures), "the index must be below the count"
    signature.write(signatures[index])


def signatures_search(
    signatures: Signatures,
    traffic: In[vig_traffic],
    flags: uint16_t,
    payload: Bytes[length],
    length: uint64_t,
) -> uint32_t:
    return signatures.search(traffic, flags, payload)
