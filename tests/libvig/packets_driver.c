// Calls libVig's packet functions. A request is a line of numbers and then some bytes; so is a
// reply.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vigil/host.h>

static void reply(uint64_t number, const void *bytes, size_t length) {
  printf("%" PRIu64 " %zu\n", number, length);
  fwrite(bytes, 1, length, stdout);
  fflush(stdout);
}

// The numbers are `front`, `back`, and the buffer's bytes before and after the frame.
static void resize(const uint8_t *data, uint16_t length, const int64_t *n) {
  uint16_t size = n[2] + length + n[3];
  uint8_t *buffer = memset(malloc(size), 0xee, size);
  uint8_t *before = memcpy(buffer + n[2], data, length);
  vig_packet pkt = {before, length, 1, n[2], size};
  bool resized = vig_packet_resize(&pkt, n[0], n[1]);
  if (pkt.host_offset % 2 || pkt.data != buffer + pkt.host_offset || pkt.host_size != size)
    abort();
  bool moved = resized ? pkt.data - before != -n[0] : pkt.data != before;
  reply(resized | moved << 1, pkt.data, pkt.len);
  free(buffer);
}

static void call(char function, uint8_t *data, size_t length, const int64_t *n) {
  vig_headers headers;
  switch (function) {
  case 'p':
    memset(&headers, 0xee, sizeof headers);
    vig_parse(&(vig_packet){.data = data, .len = length}, &headers);
    return reply(0, &headers, sizeof headers);
  case 'z':
    return resize(data, length, n);
  case 'c':
    return reply(vig_checksum(data, length, n[0]), "", 0);
  case 's':
    return reply(vig_checksum_update16(n[0], n[1], n[2]), "", 0);
  case 'l':
    return reply(vig_checksum_update32(n[0], n[1], n[2]), "", 0);
  case '4':
    return reply(vig_pseudo_header_ipv4((vig_ipv4_header *)data, n[0]), "", 0);
  case '6':
    return reply(vig_pseudo_header_ipv6((vig_ipv6_header *)data, n[0]), "", 0);
  case 'w':
    vig_store16(data + 1, vig_load16(data + 21));
    vig_store32(data + 3, vig_load32(data + 23));
    vig_store48(data + 7, vig_load48(data + 27));
    vig_store64(data + 13, vig_load64(data + 33));
    return reply(vig_load16(data + 1) ^ vig_load32(data + 3) ^ vig_load48(data + 7) ^
                     vig_load64(data + 13),
                 data, length);
  case 't':
    vig_step_time = n[0];
    return reply(vig_now(), "", 0);
  case 'k':
    vig_random_seed((uint64_t *)data);
    return reply(0, "", 0);
  default:
    return reply(vig_random(), "", 0);
  }
}

int main(void) {
  char line[256];
  while (fgets(line, sizeof line, stdin)) {
    char *rest = line + 1;
    size_t length = strtoull(rest, &rest, 10);
    int64_t numbers[4];
    for (int at = 0; at < 4; at++)
      numbers[at] = strtoll(rest, &rest, 10);
    uint8_t *data = malloc(length); // no longer, so that AddressSanitizer guards its end
    if (fread(data, 1, length, stdin) != length)
      abort();
    call(line[0], data, length, numbers);
    free(data);
  }
}
