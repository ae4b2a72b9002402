// Alert and Log. docs/sblocks/format.md describes their records.
#ifndef SBLOCKS_REPORTS_H
#define SBLOCKS_REPORTS_H

#include "rates.h"

enum { RECORD_VERSION = 1, MOST_QUOTED = 96 };
enum { ALERT = 1, QUOTE };

typedef struct VIG_WIRE {
  uint8_t version, kind, element, cause, detail[4], flow[8];
  uint8_t ip_version, protocol, src[16], dst[16], src_port[2], dst_port[2], length[2];
  uint8_t quoted[MOST_QUOTED];
} report;

_Static_assert(offsetof(report, quoted) == 56, "no padding");

NF_COUNTER(unreported);

static inline void write_report(const passage *it, uint8_t kind, uint8_t element, size_t quoted) {
  report record = {RECORD_VERSION,
                   kind,
                   element,
                   it->alarm.cause,
                   .ip_version = it->traffic.version,
                   .protocol = it->traffic.protocol};
  vig_store32(record.detail, it->alarm.detail);
  vig_store64(record.flow, it->flow);
  vig_store128(record.src, it->traffic.src);
  vig_store128(record.dst, it->traffic.dst);
  vig_store16(record.src_port, it->traffic.src_port);
  vig_store16(record.dst_port, it->traffic.dst_port);
  vig_store16(record.length, it->pkt->len);
  memcpy(record.quoted, it->pkt->data, quoted);
  vig_log(&record, offsetof(report, quoted) + quoted);
}

// It has a rate of its own, or a flood would fill the log.
static inline unsigned alert(const passage *it, const vig_vector *next, rate limit,
                             uint8_t element) {
  if (rate_limit(it, next, limit) == USUAL)
    write_report(it, ALERT, element, 0);
  else
    vig_count(unreported);
  return USUAL;
}

static inline unsigned log_frame(const passage *it, uint8_t element) {
  write_report(it, QUOTE, element, it->pkt->len < MOST_QUOTED ? it->pkt->len : MOST_QUOTED);
  return USUAL;
}

#endif
