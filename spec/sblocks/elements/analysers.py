"""The analysers. An event is a kind, a verb, where some text lies, and whether it is notable."""

import passage

METHODS = b"GET ", b"POST", b"HEAD", b"PUT ", b"DELE"


def has_text(size):
    return TRANSPORT == PROTOCOL_ID_TCP and len(PAYLOAD) >= size


def folded(text):
    return int(text) | 0x20202020


def http_analyser(event):
    """RFC 9112, 3 and 5.1. A cookie counts only if its line ends in this packet."""
    if not has_text(4) or not any(PAYLOAD[0:4] == method for method in METHODS):
        return USUAL, event
    verb, start = int(PAYLOAD[0:4]), find(PAYLOAD, b"\nCookie:") + 8
    if start <= len(PAYLOAD):
        size = find(PAYLOAD[start:], b"\r")
        if start + size < len(PAYLOAD):
            return USUAL, (HTTP_REQUEST, verb, start, size, False)
    return USUAL, (HTTP_REQUEST, verb, 0, 0, False)


def dns_analyser(event):
    """RFC 1035, 4.1.1 and 4.1.2: QR and OPCODE are 0, and a name's last label is empty."""
    if TRANSPORT != PROTOCOL_ID_UDP or len(PAYLOAD) < 12 or PAYLOAD[2] >= 8 or PAYLOAD[4:6] == 0:
        return USUAL, event
    size = find(PAYLOAD[12:], b"\0")
    if len(PAYLOAD) < 12 + size + 1 + 4:
        return USUAL, event
    return USUAL, (DNS_QUERY, int(PAYLOAD[13 + size : 15 + size]), 12, size, False)


def ssh_analyser(event):
    """RFC 4253, 4.2: SSH-protoversion-softwareversion."""
    if not has_text(8) or PAYLOAD[0:4] != b"SSH-":
        return USUAL, event
    return USUAL, (SSH_GREETING, int(PAYLOAD[4:8]), 0, 0, SRC_PORT < DST_PORT)


def ftp_analyser(event):
    """RFC 959, 5.3."""
    if not has_text(6) or PAYLOAD[-2:] != b"\r\n":
        return USUAL, event
    is_program = folded(PAYLOAD[-6:-2]) in (int(b".exe"), int(b".zip"))
    return USUAL, (FTP_COMMAND, folded(PAYLOAD[0:4]), 0, 0, is_program)
