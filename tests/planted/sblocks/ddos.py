PLANTED = [
    ("only_floods", "(VIG_TCP_SYN | VIG_TCP_ACK)) ==", "(VIG_TCP_SYN)) =="),
    ("syn_rate", "*due > now + limit.slack", "*due > now + limit.slack + 1"),
    ("syn_rate", "is_too_often(hosts, it->traffic.dst,", "is_too_often(hosts, it->traffic.src,"),
]
