// A queue's tags should be times that never go back.
// with BUG: refuted
// says: the invariant fails after this step
#include <string.h>
#include <vigil/nf.h>

NF_STATE(q, queue, 8, vig_time);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  queue_push(q, pkt->data, 14, &(vig_time){BUG ? now / 2 : now});
  if (pkt->port && queue_length(q))
    queue_pop(q, pkt->data, 0);
  return VIG_DROP;
}

/* spec
from state import q
invariant(all(t <= now for t in q))
invariant(all(q[i] <= q[j] for i in q.keys() for j in q.keys() if i < j))
*/
