// Starts the NF, in the same way for a replay and for a live run.
#ifndef VIGIL_RUNTIME_LAUNCH_H
#define VIGIL_RUNTIME_LAUNCH_H

#include "loop.h"

// Fixes PORTS at the loop's port count, creates the NF's state and runs nf_init, or fails.
void vig_launch(vig_loop *loop, const uint64_t seed[2], vig_time now);

#endif
