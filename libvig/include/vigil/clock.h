// The time, for code that is not handed it.
#ifndef VIGIL_CLOCK_H
#define VIGIL_CLOCK_H

#include <vigil/types.h>

// The `now` that this step was given. It does not move during a step.
vig_time vig_now(void);

#endif
