// A wrong rule is read at place 100, so an example needs many rules, and none may be zeros.
// with BUG: refuted
// says: the assertion fails
#include <vigil/nf.h>

NF_STATE(rules, list, 1000, vig_rule);

void nf_control(const vig_message *msg, vig_time now) {
  if (msg->len == 1)
    vector_append(rules, &(vig_rule){.direction = 3, .action = msg->data[0]});
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  vig_traffic it = {.protocol = 6, .known = VIG_KNOWN_PROTOCOL};
  uint32_t at = vector_first_match(rules, &it);
  if (at == vector_length(rules))
    return VIG_DROP;
  vig_rule found;
  vector_get(rules, BUG && at == 100 ? 0 : at, &found);
  return found.action ? VIG_BROADCAST : VIG_DROP;
}

/* spec
from state import rules
invariant(all(rule.direction == 3 for rule in rules.values()))
at = rules.first_match((0, 0, 0, 0, 0, 6, 0, 2))
assert out.dropped == (at == len(rules) or rules[at].action == 0)
*/
