// Prints the counters at the end of a run.
#ifndef VIGIL_RUNTIME_REPORT_H
#define VIGIL_RUNTIME_REPORT_H

#include "loop.h"

void vig_report(const vig_loop *loop);

#endif
