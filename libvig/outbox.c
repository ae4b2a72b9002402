#include <string.h>
#include <vigil/host.h>

vig_outbox vig_sent;

void vig_emit(uint64_t port, const void *frame, size_t length) {
  vig_emitted *slot = &vig_sent.frames[vig_sent.frame_count++];
  slot->port = (uint16_t)port;
  slot->len = (uint16_t)length;
  memcpy(slot->data, frame, length);
}

void vig_log(const void *record, size_t length) {
  vig_record *slot = &vig_sent.records[vig_sent.record_count++];
  slot->len = (uint16_t)length;
  memcpy(slot->data, record, length);
}
