#include <string.h>
#include <vigil/packet.h>

bool vig_packet_resize(vig_packet *pkt, int64_t front, int64_t back) {
  if (front < -VIG_MAX_FRAME || front > VIG_MAX_FRAME || back < -VIG_MAX_FRAME ||
      back > VIG_MAX_FRAME)
    return false;
  int64_t added = front > 0 ? front : 0, cut = added - front;
  int64_t kept = pkt->len - cut + (back < 0 ? back : 0), length = pkt->len + front + back;
  if (kept < 0 || length < VIG_MIN_FRAME || length > VIG_MAX_FRAME)
    return false;

  uint8_t *buffer = pkt->data - pkt->host_offset;
  int64_t offset = pkt->host_offset - front;
  if (offset < 0 || offset % 2 != 0 || offset + length > pkt->host_size) {
    offset = (pkt->host_size - length) / 4 * 2; // even, with room left at both ends
    memmove(buffer + offset + added, pkt->data + cut, kept);
  }
  memset(buffer + offset, 0, added);
  memset(buffer + offset + added + kept, 0, length - added - kept);
  pkt->data = buffer + offset;
  pkt->len = length;
  pkt->host_offset = offset;
  return true;
}
