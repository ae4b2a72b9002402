// Runs the packet loop on Linux interfaces and DPDK devices, until a signal stops it.
#ifndef VIGIL_RUNTIME_LIVE_H
#define VIGIL_RUNTIME_LIVE_H

#include "options.h"

// Returns the process's exit status.
int vig_live(const vig_options *options);

#endif
