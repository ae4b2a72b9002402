// RateLimit, and the rates that other elements keep for each address.
#ifndef SBLOCKS_RATES_H
#define SBLOCKS_RATES_H

#include "passage.h"

// The virtual scheduling algorithm of ITU-T I.371. A frame may come `slack` before it is due.
typedef struct {
  vig_time interval, slack;
} rate;

static inline bool takes_turn(vig_time *due, rate limit, vig_time now) {
  if (*due > now + limit.slack)
    return false;
  *due = (*due > now ? *due : now) + limit.interval;
  return true;
}

static inline unsigned rate_limit(const passage *it, const vig_vector *next, rate limit) {
  vig_time due;
  cell_get(next, &due);
  bool is_within = takes_turn(&due, limit, it->now);
  cell_set(next, &due);
  return is_within ? USUAL : FLAGGED;
}

// An address that has been quiet for long enough is as good as new, and is forgotten.
static inline bool is_too_often(const vig_emap *hosts, vig_ip_addr address, rate limit,
                                vig_time now) {
  vig_time due = now;
  emap_expire(hosts, now - limit.slack - limit.interval);
  emap_get(hosts, &address, &due);
  if (!takes_turn(&due, limit, now))
    return true;
  vig_count_add(table_full, !emap_put(hosts, &address, &due, now));
  return false;
}

// Flags a frame that counts, if its address has had too many.
static inline unsigned hold_to_rate(passage *it, bool counts, unsigned cause, const vig_emap *hosts,
                                    vig_ip_addr address, rate limit) {
  return counts && is_too_often(hosts, address, limit, it->now) ? flag(it, cause, 0) : USUAL;
}

#endif
