// SipHash-2-4 (Aumasson and Bernstein, 2012) of a little-endian counter.
#include <vigil/host.h>

static uint64_t key[2], counter;

typedef struct {
  uint64_t v0, v1, v2, v3;
} sip_state;

static inline uint64_t rotated(uint64_t word, unsigned count) {
  return word << count | word >> (64 - count);
}

static inline void two_rounds(sip_state *s) {
  for (int round = 0; round < 2; round++) {
    s->v0 += s->v1;
    s->v2 += s->v3;
    s->v1 = rotated(s->v1, 13) ^ s->v0;
    s->v3 = rotated(s->v3, 16) ^ s->v2;
    s->v0 = rotated(s->v0, 32) + s->v3;
    s->v2 += s->v1;
    s->v1 = rotated(s->v1, 17) ^ s->v2;
    s->v3 = rotated(s->v3, 21) ^ s->v0;
    s->v2 = rotated(s->v2, 32);
  }
}

static inline void absorb(sip_state *s, uint64_t word) {
  s->v3 ^= word;
  two_rounds(s);
  s->v0 ^= word;
}

void vig_random_seed(const uint64_t seed[2]) {
  key[0] = seed[0];
  key[1] = seed[1];
  counter = 0;
}

uint64_t vig_random(void) {
  sip_state s = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d,
                 key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573};
  absorb(&s, counter++);
  absorb(&s, (uint64_t)sizeof counter << 56); // the last word holds the message's length
  s.v2 ^= 0xff;
  two_rounds(&s);
  two_rounds(&s);
  return s.v0 ^ s.v1 ^ s.v2 ^ s.v3;
}
