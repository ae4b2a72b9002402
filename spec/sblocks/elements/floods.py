"""SYNFlood, UDPFlood and ICMPFlood: each flags its kind of packet past a destination's rate."""

import rates


def syn_flood(alarm, hosts, limit):
    return flagged_if(OPENS_TCP and is_too_often(hosts, DST, limit), alarm, SYN_FLOOD, 0)


def udp_flood(alarm, hosts, limit):
    is_udp = IP_PROTOCOL == PROTOCOL_ID_UDP
    return flagged_if(is_udp and is_too_often(hosts, DST, limit), alarm, UDP_FLOOD, 0)


def icmp_flood(alarm, hosts, limit):
    is_icmp = (IP_VERSION, IP_PROTOCOL) in ((4, PROTOCOL_ID_ICMP), (6, PROTOCOL_ID_ICMPV6))
    return flagged_if(is_icmp and is_too_often(hosts, DST, limit), alarm, ICMP_FLOOD, 0)
