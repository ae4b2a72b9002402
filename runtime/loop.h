// The packet loop: runs an NF's steps on DPDK ports. It needs no operating system.
//
// A host fills in a zeroed vig_loop up to `log_context`, creates the NF's state, calls
// vig_loop_init once, and then the other three in any order. Each call sends all that its steps
// produced before it returns. `now` may be anything: the NF sees the greatest valid time so far.
#ifndef VIGIL_RUNTIME_LOOP_H
#define VIGIL_RUNTIME_LOOP_H

#include <vigil/host.h>

#define VIG_BURST 32
#define VIG_NO_DEVICE UINT16_MAX // for a port with nothing plugged in

struct rte_mbuf;
struct rte_mempool;

// One of the NF's ports is one queue pair, because DPDK allows fewer devices than VIG_MAX_PORTS.
typedef struct {
  uint16_t device, queue;
  uint16_t waiting; // frames in `batch`
  uint64_t received, sent;
  uint64_t unsent; // the device refused them, or no buffer was free
  uint64_t missed; // lost before the loop could receive them; the host counts these
  struct rte_mbuf *batch[VIG_BURST];
} vig_port;

typedef enum {
  VIG_EVENT_DROPPED,
  VIG_EVENT_TOO_SHORT,
  VIG_EVENT_TOO_LONG,
  VIG_EVENT_SCATTERED,
  VIG_EVENT_MISALIGNED,
  VIG_EVENT_CUT, // by a capture's snap length; the host counts these
  VIG_EVENT_NO_SUCH_PORT,
  VIG_EVENT_BAD_OUTPUT,
  VIG_EVENT_EMITTED,
  VIG_EVENT_LOGGED,
  VIG_EVENT_MESSAGE,
  VIG_EVENT_MESSAGE_TOO_LONG,
  VIG_EVENT_COUNT,
} vig_event;

typedef struct {
  vig_port ports[VIG_MAX_PORTS];
  uint16_t port_count;      // PORTS
  struct rte_mempool *pool; // each buffer holds at least VIG_MAX_FRAME bytes after its headroom
  void (*log)(void *context, const vig_record *record, vig_time now); // NULL discards records
  void *log_context;

  vig_time now;
  uint64_t unflushed; // a bit for each port that may have frames waiting
  uint64_t events[VIG_EVENT_COUNT];
} vig_loop;

// False when the NF refuses to start; then nothing is sent, and no other step may follow.
bool vig_loop_init(vig_loop *loop, vig_time now);

// Handles a burst of up to `most` frames from a port that has a device, and says how many came.
uint16_t vig_loop_poll(vig_loop *loop, uint16_t port, uint16_t most, vig_time now);

void vig_loop_tick(vig_loop *loop, vig_time now);

// Reads nothing at `data` when `length` exceeds VIG_MAX_MESSAGE.
void vig_loop_control(vig_loop *loop, const uint8_t *data, size_t length, vig_time now);

#endif
