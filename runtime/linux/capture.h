// Reads a pcap or pcapng file of Ethernet frames, one frame at a time.
#ifndef VIGIL_RUNTIME_CAPTURE_H
#define VIGIL_RUNTIME_CAPTURE_H

#include <vigil/host.h>

// Classic pcap, which a replay writes, has 32 bits for the seconds.
#define VIG_CAPTURE_TIME_END (VIG_SECOND << 32)

typedef struct {
  const char *path;
  struct pcap *file;
  bool ended;
  // The current frame, unless `ended`. Frames count from 1, as in Wireshark.
  uint64_t number;
  vig_time time;
  const uint8_t *data;
  uint32_t length;
  bool cut; // by the snap length
} vig_capture;

// These two move to the next frame, and fail on a file that cannot be replayed.
vig_capture vig_capture_open(const char *path);
void vig_capture_next(vig_capture *capture);

void vig_capture_close(vig_capture *capture);

// Whether every time in a file is known to be a whole number of microseconds.
bool vig_capture_fits_microseconds(const char *path);

#endif
