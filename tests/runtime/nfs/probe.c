// Shows the tests what the runtime gives an NF, and misbehaves on request.
// Byte 12 of a frame is a command, and byte 13 its operand. Records start with a letter.
#include <string.h>
#include <vigil/nf.h>

NF_CONFIG(STARTS, bool, true, false, true);
NF_CONFIG(LOG_INIT, bool, false, false, true);
NF_CONFIG(LOG_TICKS, bool, false, false, true);
NF_CONFIG(TIMEOUT, vig_time, 90 * VIG_SECOND, 1, 86400 * VIG_SECOND);
NF_CONFIG(ADDRESS, vig_ipv4_addr, 0xcb007101, 0, UINT32_MAX);
NF_CONFIG(STATION, vig_mac_addr, 0x020000000001, 0, 0xffffffffffff);
NF_CONFIG(RATE, vig_bitrate, 1000000, 1000, 400000000000);
NF_CONFIG(OFFSET, int16_t, 0, -100, 100);
NF_CONFIG(TOTAL, uint64_t, 7, 0, UINT64_MAX);
NF_CONFIG(twin, uint8_t, 0, 0, 9);
NF_CONFIG(Twin, uint8_t, 0, 0, 9);
NF_COUNTER(bytes_seen);

// Not static, and named as a function of libc that the runtime calls.
int rename(int value) { return value; }

static void log_numbers(const int64_t *numbers, size_t count) {
  vig_log(numbers, count * sizeof *numbers);
}

static uint8_t use_stack(const vig_packet *pkt) {
  volatile uint8_t large[1000000];
  for (size_t i = 0; i < sizeof large; i++)
    large[i] = pkt->data[13];
  return large[pkt->len];
}

bool nf_init(vig_time now) {
  if (LOG_INIT) {
    log_numbers((int64_t[]){'I', now, PORTS, TIMEOUT, ADDRESS, (int64_t)STATION, (int64_t)RATE,
                            OFFSET, (int64_t)TOTAL, twin, Twin},
                11);
    vig_emit(1, "a frame from init", 17);
  }
  return STARTS;
}

void nf_tick(vig_time now) {
  if (LOG_TICKS)
    log_numbers((int64_t[]){'T', now}, 2);
}

void nf_control(const vig_message *msg, vig_time now) {
  log_numbers((int64_t[]){'C', now, msg->len}, 3);
  if (msg->len >= VIG_MIN_FRAME)
    vig_emit(1, msg->data, msg->len);
}

vig_verdict nf_process(vig_packet *pkt, vig_time now) {
  uint8_t operand = pkt->data[13];
  vig_count_add(bytes_seen, pkt->len);
  switch (pkt->data[12]) {
  case 'F':
    return vig_forward(rename(operand));
  case 'V':
    return -operand;
  case 'L':
    log_numbers((int64_t[]){'P', now, pkt->port, pkt->len, operand}, 5);
    return VIG_DROP;
  case 'R':
    vig_log(pkt->data, operand ? pkt->len : 0);
    return VIG_DROP;
  case 'E':
    for (uint8_t i = 0; i < operand; i++) {
      pkt->data[0] = i;
      vig_emit(1, pkt->data, pkt->len);
    }
    pkt->data[0] = 0xff;
    return VIG_BROADCAST;
  case 'N':
    vig_emit(operand, pkt->data, pkt->len);
    vig_emit(1, pkt->data, VIG_MIN_FRAME - 1);
    return VIG_DROP;
  case 'K':
    return vig_forward(use_stack(pkt));
  case 'U':
    return vig_forward(1 << operand);
  case 'W':
    return vig_forward(pkt->data[(uint64_t)operand << 56]);
  case 'H':
    while (*(volatile uint8_t *)pkt->data == operand)
      continue;
    return VIG_DROP;
  default:
    return VIG_DROP;
  }
}
