// SplitBox's entry (Asghar et al., 2016), Algorithm 7. It knows the blinds, and no rule.
#include "../blinds.h"
#include "../messages.h"

enum { CLOUD = 0, OUTSIDE = 1 }; // its ports
enum { CLIENT = 0 };             // the peers after it are the processors

typedef struct {
  uint32_t first, end, next, unused; // blinds' numbers
  uint64_t sequence;                 // the next packet's
} rota;

// A packet, or a dummy, as the processors get it.
typedef struct {
  label label;
  block blind;
} ticket;

NF_CONFIG(DUMMIES, uint16_t, 0, 0, 256); // for every 256 frames
NF_STATE(turn, cell, rota);
NF_COUNTER(too_long);
NF_COUNTER(dummies);

// A field that the frame lacks is filled with noise. Zeros would show a processor the blind.
static block block_of(const vig_packet *pkt, const vig_headers *at, uint64_t high, uint64_t low) {
  if (at->l3_kind != VIG_L3_IPV4)
    return (block)high << DST | low >> DETAIL << DETAIL |
           (at->ether_type == VIG_ETHER_TYPE_ARP) * IS_ARP |
           (at->ether_type == VIG_ETHER_TYPE_IPV6) * IS_IPV6;
  const vig_ipv4_header *ip = (const vig_ipv4_header *)(pkt->data + at->l3);
  bool is_icmp = at->l4_kind == VIG_L4_ICMP, is_tcp = at->l4_kind == VIG_L4_TCP;
  uint8_t detail = is_icmp  ? pkt->data[at->l4]
                   : is_tcp ? pkt->data[at->l4 + offsetof(vig_tcp_header, flags)]
                            : low >> DETAIL;
  fields its = fields_of(pkt->data, at);
  uint32_t ports = has_ports(at) ? its.ports : low >> PORT_PAIR;
  uint8_t kind = IS_IPV4 | has_ports(at) * HAS_PORTS | (is_icmp || is_tcp) * HAS_DETAIL |
                 (at->fragment != VIG_FRAGMENT_NONE) * IS_FRAGMENT |
                 (at->fragment == VIG_FRAGMENT_LATER) * IS_LATER_FRAGMENT;
  return (block)its.src << SRC | (block)its.dst << DST | (block)ports << PORT_PAIR |
         (block)ip->next_proto_id << PROTOCOL | (block)detail << DETAIL | kind;
}

// The blinds are used in turn, and then again.
static bool take_ticket(rota *it, ticket *taken) {
  uint32_t number = it->next;
  taken->label = (label){.version = VERSION};
  vig_store32(taken->label.blind, number);
  vig_store64(taken->label.sequence, it->sequence++);
  it->next = number + 1 == it->end ? it->first : number + 1;
  return map_get(blinds, &number, &taken->blind);
}

// Each bit of `coins` is one processor's share of the flag, but the last's is what is then needed.
static void ask_processors(const ticket *it, block x, bool is_dummy, uint8_t coins) {
  probe message = {.head.label = it->label};
  uint32_t last = vector_length(peers) - 1;
  message.head.label.kind = PROBE;
  vig_store128(message.blinded, x ^ it->blind);
  for (uint32_t party = 1; party <= MOST_PROCESSORS && party <= last; party++) {
    bool coin = coins >> (party - 1) & 1;
    message.head.label.party = party;
    message.head.label.dummy = party == last ? is_dummy : coin;
    is_dummy ^= coin;
    address_to(&message.head, party, sizeof message);
    vig_emit(CLOUD, &message, sizeof message);
  }
}

static void relabel(vig_packet *pkt, const ticket *it) {
  label *its = &((envelope *)pkt->data)->label;
  *its = it->label;
  its->kind = DATA;
  its->dummy = vector_length(peers) - 1;
}

static vig_verdict split(vig_packet *pkt) {
  if (pkt->len > VIG_MAX_FRAME - sizeof(envelope))
    return vig_drop(too_long);
  // 5.2. A dummy comes before its packet or after it, and has its protocol, so as not to stand out.
  uint64_t dice = vig_random();
  bool has_dummy = (dice >> 16 & 0xff) < DUMMIES, is_dummy_first = has_dummy && dice >> 24 & 1;
  rota next;
  ticket first, second;
  cell_get(turn, &next);
  if (vector_length(peers) < 3 || !take_ticket(&next, &first) ||
      (has_dummy && !take_ticket(&next, &second)))
    return vig_drop(no_blind);
  cell_set(turn, &next);

  vig_headers at;
  vig_parse(pkt, &at);
  uint64_t high = vig_random(), low = vig_random();
  block x = block_of(pkt, &at, high, low), noise = 0;
  if (has_dummy)
    noise = (block)vig_random() << DST | (block)(dice >> 32) << PORT_PAIR;
  ask_processors(&first, is_dummy_first ? x ^ noise : x, is_dummy_first, dice);
  if (at.l3_kind == VIG_L3_IPV4)
    set_fields(pkt->data, &at,
               flipped(fields_of(pkt->data, &at), is_dummy_first ? second.blind : first.blind));
  envelope head = {0};
  address_to(&head, CLIENT, pkt->len + sizeof head);
  vig_packet_grow_front(pkt, sizeof head);
  memcpy(pkt->data, &head, sizeof head);
  relabel(pkt, &first);
  if (has_dummy) {
    vig_count(dummies);
    vig_emit(CLOUD, pkt->data, pkt->len);
    ask_processors(&second, is_dummy_first ? x : x ^ noise, !is_dummy_first, dice >> 8);
    relabel(pkt, &second);
  }
  return vig_forward(CLOUD);
}

// Under one packet a nanosecond, no number comes again after a restart.
bool nf_init(vig_time now) {
  cell_set(turn, &(rota){.sequence = now + 1});
  return true;
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  return pkt->port == OUTSIDE ? split(pkt) : ignore(pkt);
}

void nf_control(const vig_message *msg, vig_time now) {
  if (vig_message_is(msg, USE_BLINDS, 2 * sizeof(uint32_t))) {
    rota it;
    cell_get(turn, &it);
    it.first = it.next = vig_load32(msg->data + 1);
    it.end = vig_load32(msg->data + 5);
    cell_set(turn, &it);
  } else {
    keep_blinds(msg);
  }
}
