// A turn is taken one past the last port.
// with BUG: refuted
// says: the invariant fails after this step
#include <string.h>
#include <vigil/nf.h>

NF_STATE(turn, cell, uint16_t);

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint16_t port;
  cell_get(turn, &port);
  cell_set(turn, &(uint16_t){(port + 1) % (PORTS + BUG)});
  return vig_forward(port);
}

/* spec
from state import turn
COMPLETE = True
invariant(turn.value < PORTS)
chosen = turn.value
turn.value = (chosen + 1) % PORTS
return chosen, pkt
*/
