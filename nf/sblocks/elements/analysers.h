// The analysers of HTTP, DNS, SSH and FTP. Each reads one packet alone, and may leave an event.
#ifndef SBLOCKS_ANALYSERS_H
#define SBLOCKS_ANALYSERS_H

#include "passage.h"

#define WORD(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))
#define EITHER_CASE 0x20202020u

static inline bool has_text(const passage *it, uint32_t size) {
  return it->at.l4_kind == VIG_L4_TCP && it->size >= size;
}

// RFC 9112, 3: a request starts with its method. RFC 6265, 5.4: it has at most one Cookie line.
static inline unsigned http_analyser(passage *it) {
  static const char name[8] = "\nCookie:";
  uint32_t verb = has_text(it, 4) ? vig_load32(it->payload) : 0;
  if (verb != WORD('G', 'E', 'T', ' ') && verb != WORD('P', 'O', 'S', 'T') &&
      verb != WORD('H', 'E', 'A', 'D') && verb != WORD('P', 'U', 'T', ' ') &&
      verb != WORD('D', 'E', 'L', 'E'))
    return USUAL;
  it->event = (event){HTTP_REQUEST, .verb = verb};
  uint32_t start = vig_find(it->payload, it->size, name, sizeof name) + sizeof name;
  if (start > it->size)
    return USUAL;
  uint32_t size = vig_find(it->payload + start, it->size - start, "\r", 1);
  if (start + size < it->size)
    it->event = (event){HTTP_REQUEST, verb, start, size, false};
  return USUAL;
}

// RFC 1035, 4.1: a standard query, whose first question is a name, a type and a class.
static inline unsigned dns_analyser(passage *it) {
  enum { HEADER = 12, AFTER_NAME = 5 };
  if (it->at.l4_kind != VIG_L4_UDP || it->size < HEADER || it->payload[2] >> 3 ||
      !vig_load16(it->payload + 4))
    return USUAL;
  uint32_t size = vig_find(it->payload + HEADER, it->size - HEADER, "", 1);
  if (HEADER + size + AFTER_NAME <= it->size)
    it->event =
        (event){DNS_QUERY, vig_load16(it->payload + HEADER + size + 1), HEADER, size, false};
  return USUAL;
}

// RFC 4253, 4.2. It is notable from the server, which is taken to have the lower port.
static inline unsigned ssh_analyser(passage *it) {
  if (has_text(it, 8) && vig_load32(it->payload) == WORD('S', 'S', 'H', '-'))
    it->event = (event){SSH_GREETING, vig_load32(it->payload + 4),
                        .is_notable = it->traffic.src_port < it->traffic.dst_port};
  return USUAL;
}

// RFC 959, 5.3: a command is one line, in either case. It is notable if it names a program or
// archive.
static inline unsigned ftp_analyser(passage *it) {
  if (!has_text(it, 6) || vig_load16(it->payload + it->size - 2) != ('\r' << 8 | '\n'))
    return USUAL;
  uint32_t ending = vig_load32(it->payload + it->size - 6) | EITHER_CASE;
  it->event = (event){FTP_COMMAND, vig_load32(it->payload) | EITHER_CASE,
                      .is_notable =
                          ending == WORD('.', 'e', 'x', 'e') || ending == WORD('.', 'z', 'i', 'p')};
  return USUAL;
}

#endif
