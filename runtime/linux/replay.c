// The loop reads the clock once for a burst, so a burst here is a run of frames from one file with
// the same `now`. All that a burst sends is collected before the next, and the rings and the pool
// hold the most that one can send: no frame is ever lost.
#include "replay.h"

#include "capture.h"
#include "device.h"
#include "eal.h"
#include "launch.h"
#include "process.h"
#include "records.h"
#include "report.h"
#include "results.h"

#include <inttypes.h>
#include <rte_errno.h>
#include <rte_eth_ring.h>
#include <rte_ethdev.h>
#include <stdlib.h>
#include <string.h>

#define QUEUES_PER_DEVICE RTE_PMD_RING_MAX_RX_RINGS
#define TICKS_PER_GAP 1000
#define NEVER INT64_MAX

typedef struct {
  vig_capture capture;
  uint16_t port;
  uint64_t cut_count;
} input;

typedef struct {
  vig_loop loop;
  vig_results results;
  struct rte_ring *to_nf[VIG_MAX_PORTS], *from_nf[VIG_MAX_PORTS];
  input *inputs;
  size_t input_count;
  vig_messages messages;
  size_t next_message;
  vig_time now, last_tick;
} replay;

static uint16_t count_ports(const vig_options *options) {
  uint16_t count = options->ports ? options->ports : 2;
  for (size_t i = 0; i < options->input_count; i++) {
    const vig_input_option *given = &options->inputs[i];
    if (given->port >= count && options->ports)
      vig_fail("--in %u=%s: with PORTS=%u, ports go from 0 to %u", given->port, given->path, count,
               count - 1);
    if (given->port >= count)
      count = given->port + 1;
  }
  return count;
}

static void open_inputs(replay *run, const vig_options *options) {
  run->input_count = options->input_count;
  run->inputs = vig_resize(NULL, run->input_count * sizeof *run->inputs);
  for (size_t i = 0; i < run->input_count; i++)
    run->inputs[i] = (input){vig_capture_open(options->inputs[i].path), options->inputs[i].port, 0};
  if (options->control)
    run->messages = vig_records_read(options->control, VIG_CAPTURE_TIME_END);
}

static void close_inputs(replay *run) {
  for (size_t i = 0; i < run->input_count; i++) {
    input *in = &run->inputs[i];
    if (in->cut_count)
      vig_warn("%s: skipped %" PRIu64 " of %" PRIu64 " frames, cut short by the snap length; "
               "`tcpdump -s 0` captures whole frames",
               in->capture.path, in->cut_count, in->capture.number);
    vig_capture_close(&in->capture);
  }
  free(run->inputs);
  vig_messages_free(&run->messages);
}

// More programs read microsecond pcap, so nanoseconds are written only where they are needed.
static bool fits_microseconds(const replay *run) {
  for (size_t i = 0; i < run->messages.count; i++)
    if (run->messages.items[i].time % 1000)
      return false;
  for (size_t i = 0; i < run->input_count; i++)
    if (!vig_capture_fits_microseconds(run->inputs[i].capture.path))
      return false;
  return true;
}

static struct rte_ring *create_ring(const char *direction, unsigned port, unsigned size) {
  char name[RTE_RING_NAMESIZE];
  snprintf(name, sizeof name, "%s%u", direction, port);
  struct rte_ring *ring =
      rte_ring_create(name, size, SOCKET_ID_ANY, RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ);
  if (!ring)
    vig_eal_fail("create a ring", rte_errno);
  return ring;
}

static void create_device(replay *run, unsigned first_port, uint16_t queues) {
  for (unsigned port = first_port; port < first_port + queues; port++) {
    run->to_nf[port] = create_ring("in", port, VIG_BURST);
    run->from_nf[port] = create_ring("out", port, VIG_BURST * (VIG_MAX_EMITS + 1));
  }
  char name[16];
  snprintf(name, sizeof name, "replay%u", first_port);
  int device = rte_eth_from_rings(name, &run->to_nf[first_port], queues, &run->from_nf[first_port],
                                  queues, rte_socket_id());
  int error = device < 0 ? rte_errno : vig_device_start(device, queues, run->loop.pool, true);
  if (error)
    vig_eal_fail("start a ring device", error);
  for (uint16_t queue = 0; queue < queues; queue++)
    run->loop.ports[first_port + queue] = (vig_port){.device = (uint16_t)device, .queue = queue};
}

static void create_ports(replay *run) {
  unsigned count = run->loop.port_count;
  run->loop.pool = vig_buffers_create(VIG_BURST * (VIG_MAX_EMITS + count));
  if (!run->loop.pool)
    vig_eal_fail("allocate buffers for frames", rte_errno);
  for (unsigned port = 0; port < count; port += QUEUES_PER_DEVICE)
    create_device(run, port, count - port < QUEUES_PER_DEVICE ? count - port : QUEUES_PER_DEVICE);
}

// Ends a step, by writing down what it sent.
static void collect(replay *run) {
  vig_doing.step = vig_doing.capture = NULL;
  for (uint16_t port = 0; port < run->loop.port_count; port++) {
    void *item;
    while (rte_ring_dequeue(run->from_nf[port], &item) == 0) {
      struct rte_mbuf *frame = item;
      vig_results_add_frame(&run->results, port, rte_pktmbuf_mtod(frame, uint8_t *),
                            frame->data_len, run->loop.now);
      rte_pktmbuf_free(frame);
    }
  }
}

// The input whose frame is next, or NULL at the end.
static input *next_input(const replay *run) {
  input *best = NULL;
  for (input *in = run->inputs; in < run->inputs + run->input_count; in++)
    if (!in->capture.ended && (!best || in->capture.time < best->capture.time ||
                               (in->capture.time == best->capture.time && in->port < best->port)))
      best = in;
  return best;
}

static vig_time next_message_time(const replay *run) {
  return run->next_message < run->messages.count ? run->messages.items[run->next_message].time
                                                 : NEVER;
}

static vig_time next_time(const replay *run) {
  const input *in = next_input(run);
  vig_time message = next_message_time(run);
  return in && in->capture.time < message ? in->capture.time : message;
}

// The input to read now, or NULL when a message or the end comes first.
static input *due_input(const replay *run) {
  input *in = next_input(run);
  return in && in->capture.time < next_message_time(run) ? in : NULL;
}

// Over a long gap the ticks spread out, so that the work does not grow with the gap.
static void tick_until(replay *run, vig_time time) {
  int64_t due = (time - run->last_tick) / VIG_TICK_PERIOD;
  int64_t stride = (due + TICKS_PER_GAP - 1) / TICKS_PER_GAP;
  while (due > 0) {
    int64_t periods = stride < due ? stride : due;
    due -= periods;
    run->last_tick += periods * VIG_TICK_PERIOD;
    vig_doing.step = "nf_tick";
    vig_loop_tick(&run->loop, run->last_tick);
    collect(run);
  }
}

static void deliver_message(replay *run) {
  const vig_timed_message *message = &run->messages.items[run->next_message++];
  vig_doing.step = "nf_control";
  vig_loop_control(&run->loop, message->data, message->length, run->now);
  collect(run);
}

static bool fits_buffer(const vig_capture *capture) {
  return !capture->cut && capture->length <= VIG_BUFFER_ROOM;
}

static void skip_frame(replay *run, input *in) {
  run->loop.ports[in->port].received++;
  run->loop.events[in->capture.cut ? VIG_EVENT_CUT : VIG_EVENT_TOO_LONG]++;
  in->cut_count += in->capture.cut;
  vig_capture_next(&in->capture);
}

static void enqueue_frame(replay *run, input *in) {
  struct rte_mbuf *frame = rte_pktmbuf_alloc(run->loop.pool);
  if (!frame || rte_ring_enqueue(run->to_nf[in->port], frame) != 0)
    vig_fail("ran out of buffers at frame %" PRIu64 " of %s", in->capture.number, in->capture.path);
  memcpy(rte_pktmbuf_mtod(frame, uint8_t *), in->capture.data, in->capture.length);
  frame->pkt_len = frame->data_len = (uint16_t)in->capture.length;
  vig_capture_next(&in->capture);
}

static void deliver_burst(replay *run, input *in) {
  const uint64_t *received = &run->loop.ports[in->port].received;
  uint64_t offset = in->capture.number - *received - 1;
  uint16_t count = 0;
  do
    enqueue_frame(run, in);
  while (++count < VIG_BURST && due_input(run) == in && in->capture.time <= run->now &&
         fits_buffer(&in->capture));
  vig_doing = (vig_activity){"nf_process", in->capture.path, received, offset};
  vig_loop_poll(&run->loop, in->port, count, run->now);
  collect(run);
}

static void play(replay *run, const vig_options *options) {
  static const uint64_t seed[2] = {0x243f6a8885a308d3, 0x13198a2e03707344}; // any would do
  vig_time time = next_time(run);
  run->now = run->last_tick = time == NEVER ? 0 : time;
  vig_launch(&run->loop, options, seed, run->now);
  collect(run);
  for (; time != NEVER && !vig_stop_signal(); time = next_time(run)) {
    if (time > run->now)
      run->now = time;
    if (vig_nf.tick)
      tick_until(run, run->now);
    input *in = due_input(run);
    if (!in)
      deliver_message(run);
    else if (fits_buffer(&in->capture))
      deliver_burst(run, in);
    else
      skip_frame(run, in);
  }
}

int vig_replay(const vig_options *options) {
  static replay run;
  run.loop.port_count = count_ports(options);
  run.loop.log = vig_results_add_record;
  run.loop.log_context = &run.results;
  open_inputs(&run, options);
  vig_results_open(&run.results, options, run.loop.port_count, fits_microseconds(&run));
  vig_eal_start(options);
  create_ports(&run);
  vig_eal_ready();

  play(&run, options);

  vig_process_stopping();
  int interruption = vig_stop_signal();
  if (interruption)
    vig_warn("stopped before the end, so nothing is written to %s", options->out);
  else
    vig_results_commit(&run.results);
  vig_report(&run.loop);
  close_inputs(&run);
  vig_eal_stop();
  return interruption ? 128 + interruption : EXIT_SUCCESS;
}
