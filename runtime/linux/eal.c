#include "eal.h"

#include "process.h"

#include <errno.h>
#include <rte_devargs.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_log.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL_DEVICES "-a", "--allow", "-b", "--block"
#define HUGEPAGES "--socket-mem", "--huge-", "--in-memory", "--single-file-segments"

// Each default yields to a user's argument that starts with one of its rivals.
typedef struct {
  const char *argument;
  const char *rivals[10];
} preset;

static const preset presets[] = {
    {"--no-pci", {REAL_DEVICES}},
    {"--no-huge", {REAL_DEVICES, HUGEPAGES}},
    {"-m512", {REAL_DEVICES, HUGEPAGES, "-m"}}, // only the pages that get used cost memory
    {"--no-shconf", {"--proc-type", "--file-prefix", "--in-memory"}},
    {"--no-telemetry", {"--telemetry"}},
};
static const char *const core_options[] = {"-l", "-c", "--lcores", NULL};
static const char *const log_options[] = {"--log-level", NULL};

static FILE *held_stream; // DPDK's log during start-up, unless the user asked to see it
static char *held_text;
static size_t held_length;

static bool user_gave(const vig_options *options, const char *const *starts) {
  for (; *starts; starts++)
    for (int i = 0; i < options->eal_count; i++)
      if (strncmp(options->eal_arguments[i], *starts, strlen(*starts)) == 0)
        return true;
  return false;
}

static int first_cpu(const cpu_set_t *allowed) {
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, allowed))
      return cpu;
  return 0;
}

static bool became_a_device(const struct rte_devargs *wanted) {
  for (uint16_t device = 0; device < RTE_MAX_ETHPORTS; device++) {
    struct rte_eth_dev_info info;
    if (!rte_eth_dev_is_valid_port(device) || rte_eth_dev_info_get(device, &info) != 0)
      continue;
    const struct rte_devargs *origin = rte_dev_devargs(info.device);
    if (origin && strcmp(origin->name, wanted->name) == 0)
      return true;
  }
  return false;
}

// The EAL carries on without a device that fails, and the later ones would take its port number.
static void require_named_devices(void) {
  struct rte_devargs *wanted;
  RTE_EAL_DEVARGS_FOREACH(NULL, wanted) {
    if (wanted->policy == RTE_DEV_ALLOWED && !became_a_device(wanted))
      vig_eal_fail(vig_text("open the device %s", wanted->name), ENODEV);
  }
}

void vig_eal_start(const vig_options *options) {
  enum { PRESETS = sizeof presets / sizeof *presets };
  static char **arguments, one_core[32]; // the EAL may keep pointers to these
  arguments = (char **)vig_resize(NULL, (PRESETS + 3 + options->eal_count) * sizeof *arguments);
  int count = 0;
  arguments[count++] = (char *)vig_nf.name;
  for (size_t i = 0; i < PRESETS; i++)
    if (!user_gave(options, presets[i].rivals))
      arguments[count++] = (char *)presets[i].argument;

  cpu_set_t allowed = {0};
  bool pinned = user_gave(options, core_options);
  if (!pinned) {
    sched_getaffinity(0, sizeof allowed, &allowed);
    snprintf(one_core, sizeof one_core, "--lcores=0@%d", first_cpu(&allowed));
    arguments[count++] = one_core;
  }
  for (int i = 0; i < options->eal_count; i++)
    arguments[count++] = options->eal_arguments[i];
  arguments[count] = NULL;

  if (!user_gave(options, log_options)) {
    held_stream = open_memstream(&held_text, &held_length);
    rte_log_set_global_level(RTE_LOG_WARNING);
  }
  rte_openlog_stream(held_stream ? held_stream : stderr);
  int used = rte_eal_init(count, arguments);
  if (used < 0)
    vig_eal_fail(options->eal_count ? "start DPDK with the arguments after --" : "start DPDK",
                 rte_errno);
  if (used + 1 < count)
    vig_fail("'%s' is not an EAL argument", arguments[used + 1]);
  require_named_devices();
  // The EAL always pins its thread, which would put runs at the same time all on one CPU.
  if (!pinned)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

void vig_eal_fail(const char *action, int error) {
  if (held_stream && fflush(held_stream) == 0)
    fputs(held_text, stderr);
  vig_fail("cannot %s: %s", action, rte_strerror(abs(error)));
}

void vig_eal_ready(void) {
  if (held_stream) {
    rte_log_set_global_level(RTE_LOG_ERR);
    rte_openlog_stream(stderr);
  }
}

void vig_eal_stop(void) {
  if (held_stream)
    rte_openlog_stream(held_stream);
  uint16_t device;
  RTE_ETH_FOREACH_DEV(device) {
    if (rte_eth_dev_stop(device) == 0)
      rte_eth_dev_close(device);
  }
  rte_eal_cleanup();
}
