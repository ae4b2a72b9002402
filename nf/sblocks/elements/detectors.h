// The detectors that keep state for each host or cookie. FlowMonitor is in flows.h.
#ifndef SBLOCKS_DETECTORS_H
#define SBLOCKS_DETECTORS_H

#include "analysers.h"
#include "rates.h"

enum { DNS_NULL = 10, SHORTEST_COOKIE = 16, FIRST_IRC = 6660, LAST_IRC = 6669 };
enum { UNSUSPECTED, ENTERED, BROWSED, ARMED }; // how far a Trojan has come

typedef struct {
  uint8_t bytes[16];
} fingerprint;

static inline unsigned scanner_detector(passage *it, const vig_emap *hosts, rate limit) {
  return hold_to_rate(it, opens_tcp(it), SCAN, hosts, it->traffic.src, limit);
}

static inline unsigned http_monitor(passage *it, const vig_emap *hosts, rate limit) {
  return hold_to_rate(it, it->event.kind == HTTP_REQUEST, HTTP_RATE, hosts, it->traffic.src, limit);
}

// A tunnel carries its data in many long names, or asks for records that can hold anything.
static inline unsigned dns_tunnel_detector(passage *it, const vig_emap *hosts, rate limit,
                                           uint32_t length) {
  bool is_odd = it->event.size >= length || it->event.verb == DNS_NULL;
  return hold_to_rate(it, it->event.kind == DNS_QUERY && is_odd, DNS_TUNNEL, hosts, it->traffic.src,
                      limit);
}

// A cookie belongs to the address that first sent it. Only its fingerprint is kept.
static inline unsigned cookie_hijack_detector(passage *it, const vig_emap *cookies,
                                              vig_time timeout) {
  static const uint8_t key[16] = "S-Blocks cookies", nonce[12] = {0};
  if (it->event.kind != HTTP_REQUEST || it->event.size < SHORTEST_COOKIE)
    return USUAL;
  fingerprint print;
  vig_ip_addr owner = it->traffic.src;
  vig_gmac_sign(key, nonce, it->payload + it->event.start, it->event.size, 0, print.bytes);
  emap_expire(cookies, it->now - timeout);
  emap_get(cookies, &print, &owner);
  if (owner != it->traffic.src)
    return flag(it, STOLEN_COOKIE, 0);
  vig_count_add(table_full, !emap_put(cookies, &print, &owner, it->now));
  return USUAL;
}

// A host is logged in to over SSH, asks for a page, fetches a program over FTP, and then joins IRC.
static inline unsigned trojan_detector(passage *it, const vig_emap *hosts, vig_time timeout) {
  const event *seen = &it->event;
  vig_ip_addr host = it->traffic.src;
  uint32_t stage = UNSUSPECTED;
  emap_expire(hosts, it->now - timeout);
  emap_get(hosts, &host, &stage);
  if (stage == ARMED && opens_tcp(it) && it->traffic.dst_port >= FIRST_IRC &&
      it->traffic.dst_port <= LAST_IRC)
    return flag(it, TROJAN, 0);
  if ((stage == UNSUSPECTED && seen->kind == SSH_GREETING && seen->is_notable) ||
      (stage == ENTERED && seen->kind == HTTP_REQUEST) ||
      (stage == BROWSED && seen->kind == FTP_COMMAND && seen->verb == WORD('r', 'e', 't', 'r') &&
       seen->is_notable))
    vig_count_add(table_full, !emap_put(hosts, &host, &(uint32_t){stage + 1}, it->now));
  return USUAL;
}

#endif
