"""What the elements' specs share. Each gives the frame's output, and any new mark."""

import traffic_classes

USUAL, FLAGGED = 0, 1
SYN_FLOOD, UDP_FLOOD, ICMP_FLOOD, DENIED, SIGNATURE, DNS_TUNNEL = 1, 2, 3, 4, 5, 6
STOLEN_COOKIE, TROJAN, SCAN, LARGE_FLOW, HTTP_RATE = 7, 8, 9, 10, 11
HTTP_REQUEST, DNS_QUERY, SSH_GREETING, FTP_COMMAND = 1, 2, 3, 4
NO_ALARM, NO_EVENT, NO_FLOW = (0, 0), (0, 0, 0, 0, False), 0


def layers_of(ip, icmp):
    """The transport's protocol, if it has a whole header, and where the headers and data lie."""
    for protocol, inner in ((PROTOCOL_ID_TCP, ip.tcp), (PROTOCOL_ID_UDP, ip.udp), (icmp, ip.icmp)):
        if inner and inner.enclosed:
            return protocol, ip.offset + ip.len, inner.offset + inner.len, ip.end
    return 0, ip.offset + ip.len, ip.offset + ip.len, ip.end


def layers():
    if pkt.ip:
        return layers_of(pkt.ip, PROTOCOL_ID_ICMP)
    return layers_of(pkt.ip6, PROTOCOL_ID_ICMPV6) if pkt.ip6 else (0, 0, 0, 0)


TRAFFIC = traffic_of(pkt)
SRC, DST, SRC_PORT, DST_PORT, IP_VERSION, IP_PROTOCOL, _, KNOWN = TRAFFIC
TRANSPORT, HEADER_START, PAYLOAD_START, PAYLOAD_END = layers()
PAYLOAD = pkt.data[PAYLOAD_START:PAYLOAD_END]
TCP_FLAGS = pkt.data[HEADER_START + 13] if TRANSPORT == PROTOCOL_ID_TCP else 0
OPENS_TCP = TCP_FLAGS & 0x12 == 0x02  # RFC 9293, 3.5: SYN with no ACK


def flagged_if(condition, alarm, cause, detail):
    return (FLAGGED, (cause, detail)) if condition else (USUAL, alarm)


def to_device(number):
    return (number, pkt) if number < PORTS else DROP
