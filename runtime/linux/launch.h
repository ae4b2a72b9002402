// Starts the NF, in the same way for a replay and for a live run.
#ifndef VIGIL_RUNTIME_LAUNCH_H
#define VIGIL_RUNTIME_LAUNCH_H

#include "loop.h"
#include "options.h"

// Fixes PORTS at the loop's port count, creates and loads the NF's state, and runs nf_init, or
// fails.
void vig_launch(vig_loop *loop, const vig_options *options, const uint64_t seed[2], vig_time now);

#endif
