// Classifier, IPClassifier and CheckLength.
#ifndef SBLOCKS_CLASSIFIER_H
#define SBLOCKS_CLASSIFIER_H

#include "passage.h"

enum { LENGTH, VERSION, PROTOCOL, SOURCE, TARGET, SOURCE_PORT, TARGET_PORT };
enum { TRANSPORT = TARGET_PORT + 1, FLAGS, TYPE, IS_ARP };
enum { FIRST_BYTE = 16 }; // and so on, for each byte of the frame

// A run of tests, the last of which has an output, is one way to reach that output.
typedef struct {
  vig_ip_addr low, high;
  uint16_t field;
  uint8_t mask; // if it is not 0, only these bits count
  bool is_negated;
  int output; // or -1
} test;

static inline vig_ip_addr field_of(const passage *it, unsigned field) {
  switch (field) {
  case LENGTH:
    return it->pkt->len;
  case VERSION:
    return it->traffic.version;
  case PROTOCOL:
    return it->traffic.protocol;
  case SOURCE:
    return it->traffic.src;
  case TARGET:
    return it->traffic.dst;
  case SOURCE_PORT:
    return it->traffic.src_port;
  case TARGET_PORT:
    return it->traffic.dst_port;
  case TRANSPORT:
    return it->at.l4_kind;
  case FLAGS:
    return it->flags;
  case TYPE:
    return it->at.l4_kind ? it->pkt->data[it->at.l4] : 0;
  case IS_ARP:
    return it->at.l3_kind == VIG_L3_ARP;
  default:
    return field - FIRST_BYTE < it->pkt->len ? it->pkt->data[field - FIRST_BYTE] : 0;
  }
}

// It gives `otherwise` if no way is open.
static inline unsigned classify(const passage *it, const test *tests, size_t count,
                                unsigned otherwise) {
  bool is_open = true;
  for (size_t at = 0; at < count; at++) {
    vig_ip_addr value = field_of(it, tests[at].field);
    value = tests[at].mask ? value & tests[at].mask : value;
    is_open &= (tests[at].low <= value && value <= tests[at].high) != tests[at].is_negated;
    if (tests[at].output >= 0) {
      if (is_open)
        return tests[at].output;
      is_open = true;
    }
  }
  return otherwise;
}

static inline unsigned check_length(const passage *it, uint16_t most) {
  return it->pkt->len > most ? FLAGGED : USUAL;
}

#endif
