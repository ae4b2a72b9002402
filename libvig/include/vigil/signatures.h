// Signatures of packets, searched all at once. Each asks for a header, and for strings in a
// payload.
//
//   NF_STATE(name, signatures, capacity);  starts empty
#ifndef VIGIL_SIGNATURES_H
#define VIGIL_SIGNATURES_H

#include <vigil/rules.h>

#define VIG_MAX_SIGNATURES 65536
#define VIG_MAX_CONTENT 64

// It occurs if it lies wholly within the payload's bytes from `offset` up to `end`. So one of all
// zeros always does.
typedef struct __attribute__((packed)) {
  uint8_t length;    // bytes past VIG_MAX_CONTENT match anything
  uint8_t nocase;    // if not 0, ASCII letters match in either case
  uint8_t is_absent; // if not 0, the signature asks that it does not occur
  uint16_t offset, end;
  uint8_t bytes[VIG_MAX_CONTENT];
} vig_content;

// A search is quick for those whose first content has at least four bytes, and is not `is_absent`.
typedef struct __attribute__((packed)) {
  uint32_t id; // this and the next are for the NF's own use
  uint8_t action;
  vig_rule header;
  uint8_t flags_mask, flags;
  uint16_t shortest, longest; // the payload's length
  vig_content first, second, third, fourth;
} vig_signature;

_Static_assert(sizeof(vig_signature) == 373, "no padding");

VIG_DEFINE_KIND(signatures, 16);

#define VIG_STATE_signatures(name, capacity)                                                       \
  VIG_DECLARE_STATE(name, signatures, vig_signatures, uint32_t, vig_signature, capacity, )

uint32_t signatures_count(const vig_signatures *set);

// Adds a vig_signature to the end. Returns false, changing nothing, when the set is full.
bool signatures_add(const vig_signatures *set, const void *signature);

// The index must be below the count.
void signatures_get(const vig_signatures *set, uint64_t index, void *signature);

// The position of the first signature that matches, or the count if none does. `flags` are TCP's.
// The step must not have changed the set.
uint32_t signatures_search(const vig_signatures *set, const vig_traffic *traffic, uint16_t flags,
                           const void *payload, size_t length);

#endif
