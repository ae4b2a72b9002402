PLANTED = [
    ("only_floods", "(VIG_TCP_SYN | VIG_TCP_ACK)) ==", "(VIG_TCP_SYN)) =="),
    ("syn_rate", "*due > now + limit.slack", "*due > now + limit.slack + 1"),
    ("syn_rate", "SYN_FLOOD, hosts, it->traffic.dst,", "SYN_FLOOD, hosts, it->traffic.src,"),
]
