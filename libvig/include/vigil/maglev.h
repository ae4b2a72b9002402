// Maglev consistent hashing (Eisenbud et al., NSDI 2016): spreads keys evenly over members, and
// moves few keys when the members change.
//
//   NF_STATE(name, maglev, most members, key type);
#ifndef VIGIL_MAGLEV_H
#define VIGIL_MAGLEV_H

#include <vigil/table.h>

#define VIG_MAX_MEMBERS 256
#define VIG_MAGLEV_SLOTS 65537

VIG_DEFINE_KIND(maglev, 0);

#define VIG_STATE_maglev(name, capacity, key_type)                                                 \
  VIG_DECLARE_STATE(name, maglev, vig_maglev, key_type, uint32_t, capacity)

// Makes the members those places in `ids` that are not 0. An id, such as a backend's address,
// decides which keys a member gets, whatever its place. `count` is at most the capacity.
// This fills the whole table, so nf_process may not call it.
void maglev_build(const vig_maglev *ring, const uint64_t *ids, uint64_t count);

// Whether there is any member. If so, `member` is the place in `ids` of the one for this key.
bool maglev_pick(const vig_maglev *ring, const void *key, uint32_t *member);

#endif
