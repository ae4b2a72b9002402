// Random numbers. A proof holds whatever they are.
#ifndef VIGIL_RANDOM_H
#define VIGIL_RANDOM_H

#include <vigil/types.h>

// 64 bits that cannot be guessed without the host's seed. Every replay has the same seed.
uint64_t vig_random(void);

#endif
