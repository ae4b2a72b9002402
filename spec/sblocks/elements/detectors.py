"""The detectors. The paper only names them, so docs/sblocks/elements.md defines them."""

import rates

DNS_NULL = 10  # RFC 1035, 3.2.2


def scanner_detector(alarm, hosts, limit):
    return flagged_if(OPENS_TCP and is_too_often(hosts, SRC, limit), alarm, SCAN, 0)


def http_monitor(alarm, event, hosts, limit):
    is_request = event[0] == HTTP_REQUEST
    return flagged_if(is_request and is_too_often(hosts, SRC, limit), alarm, HTTP_RATE, 0)


def dns_tunnel_detector(alarm, event, hosts, limit, length):
    kind, record_type, _, size, _ = event
    is_odd = kind == DNS_QUERY and (size >= length or record_type == DNS_NULL)
    return flagged_if(is_odd and is_too_often(hosts, SRC, limit), alarm, DNS_TUNNEL, 0)


def cookie_hijack_detector(alarm, event, cookies, timeout):
    kind, _, start, size, _ = event
    if kind != HTTP_REQUEST or size < 16:
        return USUAL, alarm
    cookie = gmac(b"S-Blocks cookies", 0, PAYLOAD[start : start + size] + b"\0")
    cookies.expireOlder(now - timeout)
    if cookie in cookies and cookies[cookie] != SRC:
        return FLAGGED, (STOLEN_COOKIE, 0)
    cookies[cookie] = SRC, now
    return USUAL, alarm


def trojan_detector(alarm, event, hosts, timeout):
    kind, verb, _, _, is_notable = event
    steps = (
        kind == SSH_GREETING and is_notable,
        kind == HTTP_REQUEST,
        kind == FTP_COMMAND and verb == int(b"retr") and is_notable,
    )
    hosts.expireOlder(now - timeout)
    done = hosts[SRC] if SRC in hosts else 0
    if any(done == at and step for at, step in enumerate(steps)):
        hosts[SRC] = done + 1, now
    return flagged_if(done == 3 and OPENS_TCP and 6660 <= DST_PORT <= 6669, alarm, TROJAN, 0)
