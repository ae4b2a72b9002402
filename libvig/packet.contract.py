"""The contract of packet.c."""


def vig_packet_resize(pkt: MovedPacket, front: int64_t, back: int64_t) -> bool:
    start, stop = max(-front, 0), pkt.len - max(-back, 0)
    if start > stop or not 14 <= pkt.len + front + back <= 9216:
        return False
    pkt.data = zeros(max(front, 0)) + pkt.data[start:stop] + zeros(max(back, 0))
    return True
