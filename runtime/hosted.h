// The NFs in this program: one, or an outer one that wraps an inner one.
//
// The inner NF is linked with a libVig of its own, and then all their names but one are made local.
// So the two share no table, setting, outbox or random sequence.
#ifndef VIGIL_RUNTIME_HOSTED_H
#define VIGIL_RUNTIME_HOSTED_H

#include "fail.h"

#include <vigil/host.h>

// Which NF a message is for, or a record is from. An NF that wraps nothing is the outer one.
typedef enum { VIG_OUTER, VIG_INNER, VIG_CHANNELS } vig_channel;

// One NF's names from <vigil/host.h>.
typedef struct {
  const vig_nf_info *info;
  vig_verdict (*process)(vig_packet *pkt, vig_time now);
  vig_outbox *sent;
  vig_time *step_time;
  uint32_t *log_room;
  void (*random_seed)(const uint64_t seed[2]);
  uint64_t (*random)(void);
} vig_hosted;

extern const vig_hosted vig_outer;
extern const vig_hosted vig_inner __attribute__((weak));

static inline bool vig_is_wrapped(void) { return &vig_inner != NULL; }

static inline const char *vig_hosted_title(void) {
  return vig_is_wrapped() ? vig_text("%s in %s", vig_inner.info->name, vig_nf.name) : vig_nf.name;
}

// The NF that plain names mean: PORTS, --control and --log are its own.
static inline vig_channel vig_innermost(void) { return vig_is_wrapped() ? VIG_INNER : VIG_OUTER; }

static inline const vig_hosted *vig_hosted_on(vig_channel channel) {
  return channel == VIG_INNER && vig_is_wrapped() ? &vig_inner : &vig_outer;
}

// Sets `nf` to each vig_nf_info in turn, from the inside out.
#define VIG_FOR_EACH_NF(nf)                                                                        \
  for (const vig_nf_info *(nf) = vig_hosted_on(VIG_INNER)->info; nf;                               \
       (nf) = (nf) == &vig_nf ? NULL : &vig_nf)

#endif
