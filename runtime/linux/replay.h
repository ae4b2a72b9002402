// Replays captures through the packet loop, by way of DPDK's ring devices.
#ifndef VIGIL_RUNTIME_REPLAY_H
#define VIGIL_RUNTIME_REPLAY_H

#include "options.h"

// Returns the process's exit status.
int vig_replay(const vig_options *options);

#endif
