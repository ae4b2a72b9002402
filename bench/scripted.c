// Times a graph, a node of SplitBox, or nop on the same frames, and checks every frame that leaves.
//
//   PROGRAM graph|entry|processor|client|nop FOLDER PACKETS [NAME=VALUE]...
//
// The folder has its tables and messages, and what so many packets give it and should make it send.
// For each line of its input it runs a slice, and prints the nanoseconds for a packet, or 0.
#include "clock.h"
#include "linux/process.h"
#include "node.h"
#include "ports.h"
#include "traffic.h"

#include <stdio.h>
#include <stdlib.h>
#include <vigil/nf.h>

enum { PACKETS_AT_ONCE = 3 * BURST }; // with eight processors, their frames just fit a ring
enum { FLAG = 45, SEQUENCE = 50, ENVELOPE = 58 };

typedef struct {
  uint32_t length;
  uint8_t bytes[];
} string;

typedef struct {
  string **at;
  size_t count;
} strings;

static struct {
  bool is_nop, is_client, is_graph;
  uint16_t port; // that the frames come by
  strings given, expected;
  size_t packets;
  uint64_t queued, sent; // frames
  int64_t now;
} run;

static strings read_strings(const char *folder, const char *name) {
  FILE *file = fopen(vig_text("%s/%s", folder, name), "rb");
  if (!file)
    vig_fail("cannot read %s in %s", name, folder);
  strings all = {0};
  for (uint32_t length; fread(&length, sizeof length, 1, file) == 1; all.count++) {
    string **longer = (string **)reallocarray((void *)all.at, all.count + 1, sizeof(string *));
    string *it = malloc(sizeof *it + length);
    if (!longer || !it || fread(it->bytes, 1, length, file) != length)
      vig_fail("cannot read all of %s", name);
    it->length = length;
    all.at = longer;
    all.at[all.count] = it;
  }
  fclose(file);
  return all;
}

// A packet's number, and the shares of its flag, are new each time.
static bool is_expected(const uint8_t *bytes, const string *it) {
  if (run.is_nop || run.is_client || run.is_graph)
    return memcmp(bytes, it->bytes, it->length) == 0;
  return memcmp(bytes, it->bytes, FLAG) == 0 &&
         memcmp(bytes + FLAG + 1, it->bytes + FLAG + 1, SEQUENCE - FLAG - 1) == 0 &&
         memcmp(bytes + ENVELOPE, it->bytes + ENVELOPE, it->length - ENVELOPE) == 0;
}

static void take(void *context, uint16_t port, uint8_t *bytes, unsigned length) {
  const string *it = run.expected.at[run.sent++ % run.expected.count];
  if (length != it->length || !is_expected(bytes, it))
    vig_fail("a frame left with the wrong bytes");
}

// Nanoseconds, or 0 if another process had the core meanwhile.
static double run_stretch(void) {
  size_t each = run.given.count / run.packets;
  for (size_t at = 0; at < PACKETS_AT_ONCE * each; at++, run.queued++) {
    const string *it = run.given.at[run.queued % run.given.count];
    uint8_t *frame = memcpy(ports_queue(run.port, it->length), it->bytes, it->length);
    if (run.is_client)
      vig_store64(frame + SEQUENCE, 1 + run.queued / each);
  }
  long preempted = preemptions();
  uint64_t first = read_cycles();
  for (size_t burst = 0; burst < PACKETS_AT_ONCE * each / BURST; burst++)
    vig_loop_poll(&node, run.port, BURST, run.now += BURST_TIME);
  uint64_t cycles = read_cycles() - first;
  preempted = preemptions() - preempted;
  ports_collect(take, NULL);
  if (run.sent != run.queued / each * (run.expected.count / run.packets))
    vig_fail("it sent too few frames, or too many");
  return preempted ? 0 : nanoseconds(cycles);
}

static double run_slice(void) {
  double total = 0;
  unsigned packets = 0;
  for (unsigned at = 0; at < WARMING; at++)
    run_stretch();
  for (unsigned at = 0; at < TIMED; at++) {
    double time = run_stretch();
    total += time;
    packets += time == 0 ? 0 : PACKETS_AT_ONCE;
  }
  return packets ? total / packets : 0;
}

int main(int argc, char **argv) {
  vig_process_prepare();
  run.packets = argc < 4 ? 0 : strtoul(argv[3], NULL, 10);
  if (!run.packets)
    vig_fail("expected graph|entry|processor|client|nop FOLDER PACKETS [NAME=VALUE]...");
  run.is_nop = strcmp(argv[1], "nop") == 0;
  run.is_client = strcmp(argv[1], "client") == 0;
  run.is_graph = strcmp(argv[1], "graph") == 0;
  run.port = strcmp(argv[1], "processor") != 0;
  run.given = read_strings(argv[2], "given");
  run.expected = run.is_nop ? run.given : read_strings(argv[2], "expected");
  if (!run.given.count || !run.expected.count)
    vig_fail("there are no frames");
  run.now = START;
  strings tables = run.is_nop ? (strings){0} : read_strings(argv[2], "tables");
  for (size_t at = 0; at < tables.count; at++)
    set("%.*s", (int)tables.at[at]->length, (const char *)tables.at[at]->bytes);
  for (int at = 4; at < argc; at++)
    set("%s", argv[at]);
  baseline_settings shared = {.ports = 2};
  node_prepare(&shared);
  node_launch(&shared);
  strings told = read_strings(argv[2], "messages");
  for (size_t at = 0; at < told.count; at++)
    vig_loop_control(&node, VIG_OUTER, told.at[at]->bytes, told.at[at]->length, run.now);
  while (getchar() == '\n') {
    printf("%.3f\n", run_slice());
    fflush(stdout);
  }
  return EXIT_SUCCESS;
}
