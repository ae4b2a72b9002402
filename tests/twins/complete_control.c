// A message of another length is logged.
// with BUG: refuted
// says: another number of records
#include <vigil/nf.h>

NF_STATE(allowed, emap, 8, uint8_t, uint8_t);

void nf_control(const vig_message *msg, vig_time now) {
  if (msg->len == 2)
    emap_put(allowed, msg->data, msg->data + 1, now);
  else if (BUG && msg->len)
    vig_log(msg->data, msg->len);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) { return VIG_DROP; }

/* spec
from state import allowed
COMPLETE = True
def nf_control(msg):
    if len(msg) == 2:
        allowed[msg[0]] = (msg[1], now)
return DROP
*/
