// A policer: gives each inside address a token bucket, and drops what exceeds it (RFC 2697).
#include <string.h>
#include <vigil/nf.h>

enum { INSIDE, OUTSIDE };

// A token is a billionth of a bit. So each nanosecond earns RATE of them, and nothing is rounded.
#define TOKENS_PER_BYTE (8 * (uint64_t)VIG_SECOND)

// A count of the tokens earned since time 0, which is below 2^101. A bucket is just the count at
// which it will be full again, so refilling it takes no work.
typedef unsigned __int128 tally;

typedef struct {
  vig_ipv4_addr address;
  uint32_t outbound;
} ipv4_key;

typedef struct {
  uint8_t address[16];
  uint32_t outbound;
} ipv6_key;

NF_CONFIG(RATE, vig_bitrate, 10000000, 1000, 400000000000);
NF_CONFIG(BURST, uint64_t, 0, 0, 2147483648); // bytes; as tokens it still fits 64 bits
NF_CONFIG(CAPACITY, uint32_t, 65536, 1, 16777216);
NF_CONFIG(POLICE_OUTBOUND, bool, false, false, true);
// Apart, so that a sweep of one IPv6 subnet cannot crowd out IPv4.
NF_STATE(ipv4_buckets, emap, CAPACITY, ipv4_key, tally);
NF_STATE(ipv6_buckets, emap, CAPACITY, ipv6_key, tally);
NF_COUNTER(over_rate);
NF_COUNTER(table_full);
NF_COUNTER(unreadable);

// A tag that is left after the two that vig_parse skips could have IP behind it.
static bool may_be_ip(uint16_t ether_type) {
  return ether_type == VIG_ETHER_TYPE_IPV4 || ether_type == VIG_ETHER_TYPE_IPV6 ||
         ether_type == VIG_ETHER_TYPE_VLAN || ether_type == VIG_ETHER_TYPE_QINQ;
}

// Takes the bytes from the key's bucket, or says that it cannot.
static bool charge(const vig_emap *buckets, const void *key, uint16_t bytes, vig_time now) {
  // After a run of losses TCP waits for 200 ms, and a shallow bucket would overflow meanwhile. So
  // with no BURST, a bucket holds the longest frame and a quarter of a second's worth besides.
  uint64_t fixed = (BURST ? BURST : VIG_MAX_FRAME) * TOKENS_PER_BYTE;
  vig_time spare = BURST ? 0 : VIG_SECOND / 4;
  tally depth = fixed + (tally)spare * RATE;
  tally earned = (tally)now * RATE, full_at = earned;
  // Make room for a new bucket. Idle for this long, even an empty one is as full as a new one.
  if (!emap_get(buckets, key, &full_at))
    emap_expire(buckets, now - spare - (vig_time)(fixed / RATE));
  if (full_at < earned)
    full_at = earned;
  full_at += bytes * TOKENS_PER_BYTE;
  if (full_at > earned + depth) {
    vig_count(over_rate);
    return false;
  }
  if (!emap_put(buckets, key, &full_at, now)) {
    vig_count(table_full);
    return false;
  }
  return true;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  bool outbound = pkt->port == INSIDE;
  vig_verdict pass = vig_forward(outbound ? OUTSIDE : INSIDE);
  if (outbound && !POLICE_OUTBOUND)
    return pass;

  vig_headers at;
  vig_parse(pkt, &at);
  // To the frame's end, whatever the IP length says: padding could carry data too.
  uint16_t bytes = pkt->len - at.l3;
  if (at.l3_kind == VIG_L3_IPV4) {
    const vig_ipv4_header *ip = (const vig_ipv4_header *)(pkt->data + at.l3);
    ipv4_key key = {outbound ? vig_load32(ip->src) : vig_load32(ip->dst), outbound};
    return charge(ipv4_buckets, &key, bytes, now) ? pass : VIG_DROP;
  }
  if (at.l3_kind == VIG_L3_IPV6) {
    const vig_ipv6_header *ip = (const vig_ipv6_header *)(pkt->data + at.l3);
    ipv6_key key = {.outbound = outbound};
    memcpy(key.address, outbound ? ip->src : ip->dst, sizeof key.address);
    return charge(ipv6_buckets, &key, bytes, now) ? pass : VIG_DROP;
  }
  if (may_be_ip(at.ether_type))
    return vig_drop(unreadable);
  return pass;
}

void nf_prefetch(const vig_packet *pkt) {
  const vig_ipv4_header *ip = vig_guess_ipv4(pkt);
  bool outbound = pkt->port == INSIDE;
  if (ip && (!outbound || POLICE_OUTBOUND))
    emap_prefetch(ipv4_buckets, &(ipv4_key){vig_load32(outbound ? ip->src : ip->dst), outbound},
                  true);
}
