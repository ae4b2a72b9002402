// A loaded map need not be empty at start-up.
// with BUG: refuted
// says: the assertion
#include <string.h>
#include <vigil/nf.h>

NF_STATE(rules, map, 8, uint8_t, uint8_t);
#if BUG
NF_LOAD(rules);
#endif

bool nf_init(vig_time now) { return !map_has(rules, &(uint8_t){7}); }

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
def nf_init():
    assert out.started
*/
