PLANTED = [
    ("closed", "return !opening->inbound;", "return !opening->inbound || !opening->dst_port;"),
]
