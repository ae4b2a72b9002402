PLANTED = [
    ("spec", "is_dummy ^= coin;", "is_dummy |= coin;"),
    ("spec", "number + 1 == it->end", "number == it->end"),
    ("hides_headers", "has_ports(at) ? its.ports : low >> PORT_PAIR", "its.ports"),
    ("hides_headers", "vig_drop(no_blind)", "vig_emit(CLOUD, pkt->data, pkt->len), VIG_DROP"),
    ("hides_headers", "x ^ it->blind);", "x ^ (uint64_t)it->blind);"),
]
