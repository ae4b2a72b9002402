#include <vigil/host.h>

vig_time vig_step_time;

vig_time vig_now(void) { return vig_step_time; }
