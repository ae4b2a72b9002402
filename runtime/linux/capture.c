#include "capture.h"

#include "process.h"

#include <errno.h>
#include <inttypes.h>
#include <pcap/pcap.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static FILE *open_file(const char *path) {
  FILE *file = fopen(path, "rb");
  int first = file ? getc(file) : EOF;
  if (!file || ferror(file))
    vig_fail("cannot read %s: %s", path, strerror(errno));
  if (first == EOF)
    vig_fail("%s is empty; even a capture of no frames has a header", path);
  if (first == 0x1f)
    vig_fail("%s is not a pcap or pcapng capture; if it is compressed, run gunzip on it", path);
  ungetc(first, file);
  return file;
}

static void require_ethernet(const vig_capture *capture) {
  int type = pcap_datalink(capture->file);
  if (type == DLT_EN10MB)
    return;
  const char *name = pcap_datalink_val_to_name(type);
  if (!name)
    vig_fail("%s is not an Ethernet capture: its link type is %d", capture->path, type);
  // libpcap renumbers raw IP, which is 101 in every file.
  vig_fail("%s is not an Ethernet capture: its link type is %d, %s (%s); capture on one Ethernet "
           "interface",
           capture->path, type == DLT_RAW ? 101 : type, name,
           pcap_datalink_val_to_description(type));
}

vig_capture vig_capture_open(const char *path) {
  char error[PCAP_ERRBUF_SIZE];
  vig_capture capture = {.path = path};
  // NOLINTNEXTLINE(clang-analyzer-unix.Stream): libpcap takes the file over, and closes it
  capture.file =
      pcap_fopen_offline_with_tstamp_precision(open_file(path), PCAP_TSTAMP_PRECISION_NANO, error);
  if (!capture.file)
    vig_fail("%s is damaged, or is not a pcap or pcapng capture: %s", path, error);
  require_ethernet(&capture);
  vig_capture_next(&capture);
  return capture;
}

static vig_time time_of(const vig_capture *capture, struct timeval stamp) {
  // In classic pcap the seconds are unsigned, but libpcap reads those after 2038 as negative.
  bool classic = pcap_major_version(capture->file) == PCAP_VERSION_MAJOR;
  vig_number seconds = classic ? (uint32_t)stamp.tv_sec : stamp.tv_sec;
  vig_number time = seconds * VIG_SECOND + stamp.tv_usec;
  if (time < 0 || time >= VIG_CAPTURE_TIME_END)
    vig_fail("%s: the time of frame %" PRIu64 " is outside the years 1970 to 2106", capture->path,
             capture->number);
  return (vig_time)time;
}

void vig_capture_next(vig_capture *capture) {
  struct pcap_pkthdr *header;
  int result = pcap_next_ex(capture->file, &header, &capture->data);
  // A signal to stop makes the read from a pipe fail.
  capture->ended = result == PCAP_ERROR_BREAK || (result != 1 && vig_stop_signal());
  if (capture->ended)
    return;
  capture->number++;
  if (result != 1)
    vig_fail("%s is damaged at frame %" PRIu64 ": %s; `tcpdump -r OLD -w NEW` copies the frames "
             "before it",
             capture->path, capture->number, pcap_geterr(capture->file));
  capture->time = time_of(capture, header->ts);
  capture->length = header->caplen;
  capture->cut = header->caplen < header->len;
}

void vig_capture_close(vig_capture *capture) { pcap_close(capture->file); }

bool vig_capture_fits_microseconds(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) // a pipe can be read only once
    return false;
  vig_capture capture = vig_capture_open(path);
  while (!capture.ended && capture.time % 1000 == 0 && !vig_stop_signal())
    vig_capture_next(&capture);
  vig_capture_close(&capture);
  return capture.ended;
}
