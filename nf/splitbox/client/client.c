// SplitBox's client (Asghar et al., 2016), Algorithm 6. It gathers a frame and all its shares.
#include "../blinds.h"
#include "../messages.h"

enum { INSIDE = 0, CLOUD = 1 }; // its ports

// What has come of one packet. A place serves every so many sequence numbers, the newest first.
typedef struct __attribute__((packed)) {
  block value, projection;
  uint64_t sequence;
  uint16_t parties; // a bit for each peer: the entry, and then the processors
  uint8_t dummy;
} gathering;

NF_CONFIG(BUFFER_BITS, uint8_t, 12, 0, 20);
NF_STATE(gatherings, vector, 1 << BUFFER_BITS, gathering);
NF_STATE(frames, shelf, 1 << BUFFER_BITS, uint32_t); // each with its blind's number
NF_COUNTER(late_or_repeated);
NF_COUNTER(incomplete);
NF_COUNTER(mismatched);
NF_COUNTER(dummies);
NF_COUNTER(dropped_by_rule);

static uint16_t everyone(void) { return (1 << vector_length(peers)) - 1; }

static uint32_t substituted(uint32_t field, uint32_t value, uint32_t projection) {
  return (field & ~projection) | (value & projection);
}

static uint16_t for_addresses(uint16_t checksum, fields before, fields after) {
  checksum = vig_checksum_update32(checksum, before.src, after.src);
  return vig_checksum_update32(checksum, before.dst, after.dst);
}

// RFC 1624. A checksum that was wrong stays wrong.
static void fix_checksums(uint8_t *frame, const vig_headers *at, fields before, fields after) {
  bool is_udp = at->l4_kind == VIG_L4_UDP;
  uint8_t *of_ip = frame + at->l3 + offsetof(vig_ipv4_header, checksum);
  uint16_t for_ip = for_addresses(vig_load16(of_ip), before, after);
  if (has_ports(at)) {
    uint8_t *of_ports =
        frame + at->l4 +
        (is_udp ? offsetof(vig_udp_header, checksum) : offsetof(vig_tcp_header, checksum));
    uint16_t old = vig_load16(of_ports);
    uint16_t new =
        vig_checksum_update32(for_addresses(old, before, after), before.ports, after.ports);
    vig_store16(of_ports, !is_udp ? new : old ? vig_checksum_nonzero(new) : 0);
  }
  vig_store16(of_ip, for_ip);
}

// Takes the blind off, and applies the action.
static void merge(uint8_t *frame, const vig_headers *at, block blind, const gathering *action) {
  fields value = fields_in(action->value), projection = fields_in(action->projection);
  fields before = flipped(fields_of(frame, at), blind);
  fields after = {substituted(before.src, value.src, projection.src),
                  substituted(before.dst, value.dst, projection.dst),
                  substituted(before.ports, value.ports, projection.ports)};
  if (action->projection >> PORT_PAIR)
    fix_checksums(frame, at, before, after);
  set_fields(frame, at, after);
}

static vig_verdict release(vig_packet *pkt, uint32_t place, const gathering *it) {
  uint32_t number, length = shelf_peek(frames, place, &number);
  block blind;
  if (it->dummy & 1)
    return vig_drop(dummies);
  // An action sets no other bit of this word, so shares that do not belong together are found out.
  if ((uint32_t)it->value != FORWARD || length < VIG_MIN_FRAME)
    return (uint32_t)it->value ? vig_drop(mismatched) : vig_drop(dropped_by_rule);
  if (!map_get(blinds, &number, &blind))
    return vig_drop(no_blind);
  vig_packet_resize(pkt, 0, (int64_t)length - pkt->len);
  shelf_get(frames, place, pkt->data, pkt->len);
  vig_headers at;
  vig_parse(pkt, &at);
  if (at.l3_kind == VIG_L3_IPV4)
    merge(pkt->data, &at, blind, it);
  return vig_forward(INSIDE);
}

static bool is_part(const vig_packet *pkt, const label *its) {
  bool fits = its->party ? its->kind == SHARE && pkt->len == sizeof(share)
                         : its->kind == DATA && its->dummy + 1U == vector_length(peers) &&
                               pkt->len >= sizeof(envelope) + VIG_MIN_FRAME;
  return fits && vector_length(peers) >= 3 && is_from(pkt, its->party);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  if (pkt->port != CLOUD)
    return VIG_DROP;
  const label *its = label_of(pkt);
  if (!its || !is_part(pkt, its))
    return ignore(pkt);
  uint64_t sequence = vig_load64(its->sequence);
  uint32_t place = sequence & ((1 << BUFFER_BITS) - 1);
  gathering it;
  vector_get(gatherings, place, &it);
  if (sequence > it.sequence) {
    vig_count_add(incomplete, it.parties && it.parties != everyone());
    it = (gathering){.sequence = sequence};
  } else if (sequence < it.sequence || it.parties >> its->party & 1) {
    return vig_drop(late_or_repeated);
  }
  it.parties |= 1 << its->party;
  if (its->party) {
    it.value ^= vig_load128(((const share *)pkt->data)->value);
    it.projection ^= vig_load128(((const share *)pkt->data)->projection);
    it.dummy ^= its->dummy;
  } else {
    shelf_put(frames, place, pkt->data + sizeof(envelope), pkt->len - sizeof(envelope),
              &(uint32_t){vig_load32(its->blind)});
  }
  vector_set(gatherings, place, &it);
  return it.parties == everyone() ? release(pkt, place, &it) : VIG_DROP;
}

void nf_control(const vig_message *msg, vig_time now) { keep_blinds(msg); }
