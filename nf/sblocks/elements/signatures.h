// Signatures: Snort's rules, as `vigil sblocks rules` turns them into a table.
#ifndef SBLOCKS_SIGNATURES_H
#define SBLOCKS_SIGNATURES_H

#include "passage.h"

enum { ACTION_PASS, ACTION_ALERT, ACTION_DROP };
enum { BLOCKED = 2 }; // its third output

static inline unsigned match_signatures(passage *it, const vig_signatures *rules) {
  uint32_t at = signatures_search(rules, &it->traffic, it->flags, it->payload, it->size);
  if (at == signatures_count(rules))
    return USUAL;
  vig_signature found;
  signatures_get(rules, at, &found);
  if (found.action == ACTION_PASS)
    return USUAL;
  flag(it, SIGNATURE, found.id);
  return found.action == ACTION_ALERT ? FLAGGED : BLOCKED;
}

#endif
