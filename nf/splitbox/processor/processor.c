// A processor of SplitBox (Asghar et al., 2016), Algorithms 8 to 10. It walks a rule tree whose
// matches are hashed, and of whose actions it has one share.
#include "../control.h"
#include "../messages.h"

enum { CLIENT, ENTRY }; // its peers
enum { MOST_MATCHES = 128, HASHES_AT_ONCE = 8 };

// Its children count from its tree's root. One that is past the table's end is a leaf.
typedef struct __attribute__((packed)) {
  block mask, value, projection; // the match's projection, and the shares of the action on a match
  uint32_t yes, no;
} node;

// For one blind: where its tree lies, and where the hashes of that tree's matches do.
typedef struct __attribute__((packed)) {
  block salt; // so that one guess is no test of another blind's hashes
  uint32_t root, hashes;
} row;

NF_CONFIG(NODES, uint32_t, 8192, 0, 16777216);
NF_CONFIG(HASHES, uint32_t, 2097152, 0, 1073741824);
NF_STATE(rows, map, BLINDS, uint32_t, row);
NF_STATE(nodes, vector, NODES, node);
NF_STATE(hashes, vector, HASHES, uint64_t);

// AES under a key that all know, of which half is dropped so that it cannot be undone.
static uint64_t hash(block it) {
  static const uint8_t key[VIG_BLOCK_MAC_KEY] = {'S', 'p', 'l', 'i', 't', 'B', 'o', 'x'};
  return vig_block_mac(key, (uint64_t)(it >> 64), (uint64_t)it);
}

static void traverse(const row *its, block blinded, share *answer) {
  block value = 0, projection = 0;
  uint64_t at = 0, root = its->root, first_hash = its->hashes;
  for (int depth = 0; depth < MOST_MATCHES; depth++) {
    if (root + at >= vector_length(nodes) || first_hash + at >= vector_length(hashes))
      break;
    node it;
    uint64_t wanted;
    vector_get(nodes, root + at, &it);
    vector_get(hashes, first_hash + at, &wanted);
    at = it.no;
    // As a branch that is predicted, it lets the next hashes start before this one has ended.
    if (__builtin_expect(hash((blinded & it.mask) ^ its->salt) == wanted, false)) {
      value ^= it.value;
      projection ^= it.projection;
      at = it.yes;
    }
  }
  vig_store128(answer->value, value);
  vig_store128(answer->projection, projection);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  const label *its = label_of(pkt);
  if (!its || its->kind != PROBE || pkt->len != sizeof(probe) || !is_from(pkt, ENTRY))
    return ignore(pkt);
  row found;
  if (!map_get(rows, &(uint32_t){vig_load32(its->blind)}, &found))
    return vig_drop(no_blind);
  share answer = {.head.label = *its};
  answer.head.label.kind = SHARE;
  traverse(&found, vig_load128(((const probe *)pkt->data)->blinded), &answer);
  address_to(&answer.head, CLIENT, sizeof answer);
  vig_emit(pkt->port, &answer, sizeof answer);
  return VIG_DROP;
}

void nf_control(const vig_message *msg, vig_time now) {
  if (msg->len < 5)
    return;
  uint32_t number = vig_load32(msg->data + 1);
  const uint8_t *rest = msg->data + 5;
  if (vig_message_is(msg, SET_BLIND, sizeof number + sizeof(row))) {
    map_put(rows, &number, &(row){vig_load128(rest), vig_load32(rest + 16), vig_load32(rest + 20)});
  } else if (vig_message_is(msg, SET_NODE, sizeof number + sizeof(node)) && number < NODES) {
    node it = {vig_load128(rest), vig_load128(rest + 16), vig_load128(rest + 32),
               vig_load32(rest + 48), vig_load32(rest + 52)};
    vector_set(nodes, number, &it);
  } else if (vig_message_is(msg, SET_HASHES, sizeof number + HASHES_AT_ONCE * sizeof(uint64_t)) &&
             (uint64_t)number + HASHES_AT_ONCE <= HASHES) {
    for (size_t at = 0; at < HASHES_AT_ONCE; at++)
      vector_set(hashes, number + at, &(uint64_t){vig_load64(rest + at * sizeof(uint64_t))});
  } else {
    forget_blind(rows, msg);
  }
}
