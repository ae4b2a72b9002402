"""What each node does with the network between them."""

from state import peers
import rfc826
import wire

COMPLETE = True

assert peers.capacity == 1 + MOST_PROCESSORS and UDP_PORT >= 1 and MAC < 2**48 and BLINDS <= 2**24


def envelope(number, size):
    """RFC 791 and RFC 768, before so many bytes. The UDP checksum is left out."""
    Ethernet, Udp = header(to=48, by=48, kind=16), header(by=16, to=16, length=16, checksum=16)
    start = b"\x45\0" + (28 + size).to_bytes(2) + b"\0\0\x40\0\x40\x11"
    end = ADDRESS.to_bytes(4) + peers[number].address.to_bytes(4)
    checksum = -(start + bytes(2) + end).word_sum % 0xFFFF
    frame = Ethernet(to=peers[number].mac, by=MAC, kind=ETHER_TYPE_IPV4)
    udp = Udp(by=UDP_PORT, to=UDP_PORT, length=8 + size, checksum=0)
    return frame + start + checksum.to_bytes(2) + end + udp


def datagram(number, payload):
    return envelope(number, len(payload)) + payload


def has_label():
    """It is one whole, untagged datagram for this node, with no IP options."""
    if pkt.len < ENVELOPE or pkt.data[12:15] != b"\x08\0\x45":
        return False
    Ip = header(start=16, length=16, id=16, flags=16, ttl=8, protocol=8, sum=16, src=32, dst=32)
    ip = Ip(pkt.data[14:34])
    is_whole = ip.length == pkt.len - 14 and ip.flags in (0, 0x4000)
    is_ours = ip.protocol == PROTOCOL_ID_UDP and ip.dst == ADDRESS and pkt.data[36:38] == UDP_PORT
    return is_whole and is_ours and label(pkt).version == 1


def is_from(number):
    return number < len(peers) and pkt.data[26:30] == peers[number].address


def ignore():
    if is_ipv4_arp(pkt) and pkt.arp.operation == ARP_REQUEST and pkt.arp.target_ip == ADDRESS:
        emit(port, arp_reply(pkt.arp, MAC))
    return DROP


def is_message(msg, kind, size):
    return len(msg) == 1 + size and msg[0] == kind


def keep_blinds(blinds, msg):
    if is_message(msg, SET_BLIND, 4 + 16):
        blinds[int(msg[1:5])] = int(msg[5:21])
    elif is_message(msg, FORGET_BLIND, 4):
        del blinds[int(msg[1:5])]
