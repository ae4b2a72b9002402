// All that a network function needs: its entry points, declarations and libVig.
#ifndef VIGIL_NF_H
#define VIGIL_NF_H

#include <vigil/block_mac.h>
#include <vigil/checksum.h>
#include <vigil/clock.h>
#include <vigil/counter.h>
#include <vigil/ctr.h>
#include <vigil/declare.h>
#include <vigil/emap.h>
#include <vigil/filter.h>
#include <vigil/find.h>
#include <vigil/gmac.h>
#include <vigil/lpm.h>
#include <vigil/maglev.h>
#include <vigil/map.h>
#include <vigil/outbox.h>
#include <vigil/packet.h>
#include <vigil/parse.h>
#include <vigil/pool.h>
#include <vigil/queue.h>
#include <vigil/random.h>
#include <vigil/rules.h>
#include <vigil/shelf.h>
#include <vigil/signatures.h>
#include <vigil/tmap.h>
#include <vigil/types.h>
#include <vigil/vector.h>
#include <vigil/wire.h>

// The number of ports, from 2 to VIG_MAX_PORTS: a setting that every NF has.
extern const uint16_t PORTS __asm__("vig_setting_PORTS");

#define VIG_DROP ((vig_verdict)(-1))
#define VIG_BROADCAST ((vig_verdict)(-2)) // out of every port but the one it came in by

// A port number that is far out of range must not wrap around to a real port, or to VIG_DROP.
static inline vig_verdict vig_forward(uint64_t port) {
  return port < UINT16_MAX ? (vig_verdict)port : UINT16_MAX;
}

// Counts why a frame is dropped.
static inline vig_verdict vig_drop(vig_counter *reason) {
  vig_count(reason);
  return VIG_DROP;
}

// Whether a message is the byte `kind`, and then just `length` more.
static inline bool vig_message_is(const vig_message *msg, uint8_t kind, size_t length) {
  return msg->len == 1 + length && msg->data[0] == kind;
}

// Decides what becomes of one frame.
vig_verdict nf_process(vig_packet *pkt, vig_time now);

// Optional. Runs once, before any other step, on empty tables. False refuses to start.
bool nf_init(vig_time now);

// Optional. Runs about every VIG_TICK_PERIOD; a proof holds for any timing.
void nf_tick(vig_time now);

// Optional. Handles a message from a controller.
void nf_control(const vig_message *msg, vig_time now);

// Optional. Sees a frame shortly before nf_process may, and names the keys that will be looked up,
// with emap_prefetch and the like. It is proved to change nothing, so a wrong guess only costs
// time.
void nf_prefetch(const vig_packet *pkt);

#endif
