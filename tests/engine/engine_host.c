// Runs an NF natively on each input from stdin, and prints all that it does.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vigil/outbox.h>

typedef struct {
  vig_time now;
  uint16_t len, port, ports, unused;
} input;

uint16_t vig_setting_PORTS;
vig_verdict nf_process(vig_packet *pkt, vig_time now);

// MSan reports an uninitialised byte when it is used as an index.
static void print(const char *what, int64_t number, const uint8_t *bytes, size_t length) {
  printf("%s %ld ", what, number);
  for (size_t at = 0; at < length; at++) {
    putchar("0123456789abcdef"[bytes[at] >> 4]);
    putchar("0123456789abcdef"[bytes[at] & 15]);
  }
  putchar('\n');
}

void vig_emit(uint64_t port, const void *frame, size_t length) {
  print("emit", (int64_t)port, frame, length);
}

void vig_log(const void *record, size_t length) { print("log", 0, record, length); }

int main(void) {
  input given;
  while (read(STDIN_FILENO, &given, sizeof given) == sizeof given) {
    // A process for each input, so that a sanitizer's finding ends only that one.
    if (fork() == 0) {
      vig_packet pkt = {malloc(given.len), given.len, given.port, 0, 0};
      if (read(STDIN_FILENO, pkt.data, given.len) != given.len)
        abort();
      vig_setting_PORTS = given.ports;
      vig_verdict verdict = nf_process(&pkt, given.now);
      print("verdict", verdict, pkt.data, verdict == -1 ? 0 : given.len);
      _exit(fflush(stdout));
    }
    int status = 0;
    wait(&status);
    dprintf(STDOUT_FILENO, "end %d\n", status);
  }
}
