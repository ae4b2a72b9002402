// StatefulFirewall. Port 0 is inside. It has two lists of rules: one is in force while the other is
// rewritten, so a change takes effect all at once. The era is twice the rules' generation, plus
// that list's number. So it means the same rules in every instance, and a flow can move with it.
#ifndef SBLOCKS_FIREWALL_H
#define SBLOCKS_FIREWALL_H

#include "flows.h"

enum { STAGE_RULE = 1, COMMIT_RULES, NAME_RULES };
enum { MESSAGE_HEAD = 2, NAMED = MESSAGE_HEAD + 4, STAGED = NAMED + sizeof(vig_rule) };

typedef struct {
  uint32_t era;     // of the rules that last allowed it
  uint32_t inbound; // whether it was opened from outside
} permit;

static inline bool allows(const vig_vector *rules, const vig_traffic *opening) {
  uint32_t at = vector_first_match(rules, opening);
  if (at == vector_length(rules))
    return !opening->inbound;
  vig_rule rule;
  vector_get(rules, at, &rule);
  return rule.action == VIG_RULE_ALLOW;
}

static inline unsigned stateful_firewall(passage *it, const vig_emap *flows,
                                         const vig_vector *rules, const vig_vector *spare,
                                         const vig_vector *eras, vig_time timeout) {
  if (it->traffic.version == 6 && vig_ipv6_is_extension(it->traffic.protocol))
    return flag(it, DENIED, 0);
  bool inbound = it->pkt->port != 0;
  flow key = flow_of(&it->traffic, inbound);
  uint32_t era;
  permit held = {.inbound = inbound};
  cell_get(eras, &era);
  emap_expire(flows, it->now - timeout);
  bool is_known = emap_get(flows, &key, &held), is_allowed = is_known && held.era == era;
  bool may_open =
      it->traffic.version && (it->traffic.protocol != VIG_PROTOCOL_TCP || opens_tcp(it));
  if (!is_allowed && (is_known || may_open)) {
    flow first = flow_of(&it->traffic, inbound != (held.inbound != 0));
    vig_traffic opening = {first.src,     first.dst,      first.src_port,    first.dst_port,
                           first.version, first.protocol, held.inbound != 0, it->traffic.known};
    is_allowed = era % 2 ? allows(spare, &opening) : allows(rules, &opening);
  }
  if (!is_allowed) {
    if (is_known)
      emap_erase(flows, &key);
    return flag(it, DENIED, 0);
  }
  if (emap_put(flows, &key, &(permit){era, held.inbound}, it->now))
    return USUAL;
  vig_count(table_full);
  return flag(it, DENIED, 1);
}

static inline vig_ip_prefix prefix_at(const uint8_t *bytes) {
  return (vig_ip_prefix){vig_load128(bytes), vig_load128(bytes + 16), bytes[32]};
}

static inline vig_port_range ports_at(const uint8_t *bytes) {
  return (vig_port_range){vig_load16(bytes), vig_load16(bytes + 2)};
}

static inline void stage(const vig_vector *rules, const uint8_t *bytes) {
  uint32_t at = vig_load32(bytes);
  vig_rule rule = {bytes[4],
                   bytes[5],
                   {bytes[6], bytes[7]},
                   prefix_at(bytes + 8),
                   ports_at(bytes + 41),
                   prefix_at(bytes + 45),
                   ports_at(bytes + 78)};
  if (at < vector_length(rules))
    vector_set(rules, at, &rule);
  else if (at == vector_length(rules))
    vector_append(rules, &rule);
}

static inline void take_message(const vig_message *msg, const vig_vector *rules,
                                const vig_vector *spare, const vig_vector *eras) {
  uint32_t era;
  cell_get(eras, &era);
  if (msg->len == NAMED && (msg->data[1] == COMMIT_RULES || msg->data[1] == NAME_RULES))
    cell_set(eras, &(uint32_t){2 * vig_load32(msg->data + MESSAGE_HEAD) +
                               (era % 2 != (msg->data[1] == COMMIT_RULES))});
  else if (msg->len == STAGED && msg->data[1] == STAGE_RULE && era % 2)
    stage(rules, msg->data + MESSAGE_HEAD);
  else if (msg->len == STAGED && msg->data[1] == STAGE_RULE)
    stage(spare, msg->data + MESSAGE_HEAD);
}

#endif
