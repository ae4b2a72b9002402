// Members take turns, in the order of their ids, to claim the next free slot of their own
// permutation of the slots. So the table does not depend on the order in which they are given.
#include "records.h"

#define NO_MEMBER UINT32_MAX

// The seed is the same everywhere, so that every instance sends a key to the same member.
void vig_maglev_create(const vig_maglev *table, uint64_t capacity) {
  vig_table_state *state = table->table.state;
  state->capacity = capacity;
  state->seed[0] = GOLDEN_RATIO;
  state->seed[1] = 0;
  state->bucket_count = VIG_MAGLEV_SLOTS;
  state->buckets = vig_allocate(VIG_MAGLEV_SLOTS * sizeof(uint32_t));
}

// Puts the members into `order` by id, and gives their number.
static uint32_t sort_members(const uint64_t *ids, uint32_t count, uint32_t *order) {
  uint32_t members = 0;
  for (uint32_t next = 0; next < count; next++) {
    if (!ids[next])
      continue;
    uint32_t at = members++;
    for (; at > 0 && ids[order[at - 1]] > ids[next]; at--)
      order[at] = order[at - 1];
    order[at] = next;
  }
  return members;
}

// The number of slots is prime, so `skip` visits every one, and the bound is never reached.
static uint32_t claim_slot(uint32_t *slots, uint32_t member, uint32_t slot, uint32_t skip) {
  for (uint32_t tries = 0; slots[slot] != NO_MEMBER && tries < VIG_MAGLEV_SLOTS; tries++)
    slot = slot + skip < VIG_MAGLEV_SLOTS ? slot + skip : slot + skip - VIG_MAGLEV_SLOTS;
  slots[slot] = member;
  return slot;
}

static uint32_t id_hash(uint64_t id, uint64_t salt, uint32_t range) {
  return (uint32_t)fold_product(fold_product(id ^ salt, GOLDEN_RATIO), GOLDEN_RATIO) % range;
}

void maglev_build(const vig_maglev *ring, const uint64_t *ids, uint64_t count) {
  vig_table_state *state = ring->table.state;
  uint32_t order[VIG_MAX_MEMBERS] = {0}, last_slot[VIG_MAX_MEMBERS] = {0};
  uint32_t members = sort_members(ids, count, order), *slots = state->buckets;
  state->used = members;
  if (members == 0)
    return;
  for (uint32_t slot = 0; slot < VIG_MAGLEV_SLOTS; slot++)
    slots[slot] = NO_MEMBER;
  for (uint32_t filled = 0, turn = 0; filled < VIG_MAGLEV_SLOTS; filled++) {
    uint64_t id = ids[order[turn]];
    uint32_t from =
        filled < members ? id_hash(id, 0x6f66667365740000, VIG_MAGLEV_SLOTS) : last_slot[turn];
    uint32_t skip = id_hash(id, 0x736b697000000000, VIG_MAGLEV_SLOTS - 1) + 1;
    last_slot[turn] = claim_slot(slots, order[turn], from, skip);
    turn = turn + 1 < members ? turn + 1 : 0;
  }
  // No slot is left by now. This spares the proof the number theory that shows so.
  for (uint32_t left = 0; left < VIG_MAGLEV_SLOTS; left++)
    if (slots[left] == NO_MEMBER)
      slots[left] = order[0];
}

bool maglev_pick(const vig_maglev *ring, const void *key, uint32_t *member) {
  if (ring->table.state->used == 0)
    return false;
  *member = ring->table.state->buckets[key_bucket(&ring->table, key)];
  return true;
}
