// Grows and shrinks the step's packet.
#ifndef VIGIL_PACKET_H
#define VIGIL_PACKET_H

#include <vigil/types.h>

// Adds so many zero bytes at each end, or cuts them off where the number is negative. False,
// changing no byte, if that cuts more than there is or leaves no length that a frame may have.
// Either way, every pointer into the frame is invalid afterwards: read pkt->data again.
bool vig_packet_resize(vig_packet *pkt, int64_t front, int64_t back);

// A count that is far too large must not wrap around to one that fits.
static inline bool vig_packet_grow_front(vig_packet *pkt, size_t count) {
  return vig_packet_resize(pkt, count < UINT16_MAX ? (int64_t)count : UINT16_MAX, 0);
}

static inline bool vig_packet_grow_back(vig_packet *pkt, size_t count) {
  return vig_packet_resize(pkt, 0, count < UINT16_MAX ? (int64_t)count : UINT16_MAX);
}

static inline bool vig_packet_shrink_front(vig_packet *pkt, size_t count) {
  return vig_packet_resize(pkt, count < UINT16_MAX ? -(int64_t)count : -UINT16_MAX, 0);
}

static inline bool vig_packet_shrink_back(vig_packet *pkt, size_t count) {
  return vig_packet_resize(pkt, 0, count < UINT16_MAX ? -(int64_t)count : -UINT16_MAX);
}

#endif
