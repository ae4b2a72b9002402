"""Classifier, IPClassifier and CheckLength, as in Click: the first pattern that matches wins."""

import passage

FIRST_BYTE = 16


def field_of(field):
    if field >= FIRST_BYTE:
        return pkt.data[field - FIRST_BYTE] if field - FIRST_BYTE < pkt.len else 0
    first = pkt.data[HEADER_START] if TRANSPORT else 0
    ends = SRC, DST, SRC_PORT, DST_PORT
    others = TRANSPORT, TCP_FLAGS, first, 1 if pkt.arp else 0
    return ((pkt.len, IP_VERSION, IP_PROTOCOL) + ends + others)[field]


def passes(low, high, field, mask, is_negated):
    value = field_of(field) & mask if mask else field_of(field)
    return (low <= value <= high) != is_negated


def classify(ways, otherwise):
    for output, tests in ways:
        if all(passes(low, high, field, mask, no) for low, high, field, mask, no in tests):
            return output
    return otherwise


def check_length(most):
    return USUAL if pkt.len <= most else FLAGGED
