// Starts and stops DPDK as an ordinary process, and keeps its chatter out of the output.
#ifndef VIGIL_RUNTIME_EAL_H
#define VIGIL_RUNTIME_EAL_H

#include "options.h"

// Adds the user's EAL arguments to defaults that need no privileges, hugepages or PCI devices.
void vig_eal_start(const vig_options *options);

// Prints what DPDK has logged so far, and fails with "cannot ACTION: ERROR".
_Noreturn void vig_eal_fail(const char *action, int error);

// Ends start-up: from here on DPDK's errors are printed as they happen.
void vig_eal_ready(void);

void vig_eal_stop(void);

#endif
