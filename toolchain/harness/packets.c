// Makes libVig's packet functions and random numbers act as they do in the counterexample.
#include "harness.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
WRAP(vig_packet_resize);
WRAP(vig_checksum);
WRAP(vig_random);
WRAP(vector_filter);
WRAP(vig_find);
WRAP(signatures_search);

// The results that a function's calls have, in order.
typedef struct {
  uint64_t *results;
  size_t count, given;
} plan;

static plan draws, matches, places, positions;

static void add_to(plan *planned, uint64_t result) {
  uint64_t *more = realloc(planned->results, (planned->count + 1) * sizeof result);
  if (!more)
    exit(2);
  planned->results = more;
  planned->results[planned->count++] = result;
}

static uint64_t next_of(plan *planned, uint64_t otherwise) {
  return planned->given < planned->count ? planned->results[planned->given++] : otherwise;
}

void will_draw(uint64_t number) { add_to(&draws, number); }
void will_filter(bool matched) { add_to(&matches, matched); }
void will_find(uint32_t place) { add_to(&places, place); }
void will_search(uint32_t position) { add_to(&positions, position); }

uint64_t __wrap_vig_random(void) { return next_of(&draws, __real_vig_random()); }

bool __wrap_vector_filter(const vig_vector *program, const vig_packet *pkt) {
  return next_of(&matches, __real_vector_filter(program, pkt));
}

uint32_t __wrap_vig_find(const void *bytes, size_t length, const void *needle, size_t size) {
  need(size <= VIG_MAX_NEEDLE, "vig_find is given too long a needle");
  return next_of(&places, __real_vig_find(bytes, length, needle, size));
}

uint32_t __wrap_signatures_search(const vig_signatures *set, const vig_traffic *traffic,
                                  uint16_t flags, const void *payload, size_t length) {
  return next_of(&positions, __real_signatures_search(set, traffic, flags, payload, length));
}

uint16_t __wrap_vig_checksum(const void *bytes, size_t length, uint32_t extra) {
  need(length <= VIG_MAX_FRAME, "vig_checksum is given too many bytes");
  return __real_vig_checksum(bytes, length, extra);
}

// The frame always moves to an allocation of its own size, so that AddressSanitizer sees both an
// access past its end and the use of an old pointer.
bool __wrap_vig_packet_resize(vig_packet *pkt, int64_t front, int64_t back) {
  need(pkt->data == packet.data && pkt->len == packet.len, "the NF changed the fields of *pkt");
  static _Alignas(2) uint8_t buffer[VIG_MAX_FRAME];
  vig_packet roomy = {memcpy(buffer, pkt->data, pkt->len), pkt->len, pkt->port, 0, sizeof buffer};
  bool resized = __real_vig_packet_resize(&roomy, front, back);
  size_t skew = (uintptr_t)pkt->data % 64;
  uint8_t *moved = memcpy((uint8_t *)vig_allocate(skew + roomy.len) + skew, roomy.data, roomy.len);
  free(pkt->data - skew);
  packet.data = pkt->data = moved;
  packet.len = pkt->len = roomy.len;
  return resized;
}
// NOLINTEND(bugprone-reserved-identifier)
