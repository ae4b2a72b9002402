// A claim reads two headers that no packet has together.
// with BUG: not proved
// says: no packet reaches any claim
#include <vigil/nf.h>

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
first = pkt.tcp.src_port
second = pkt.udp.dst_port if BUG else pkt.tcp.dst_port
assert out.dropped or first == second
*/
