#include "process.h"

#include "hosted.h"
#include "units.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXIT_NF_FAULT 1
#define EXIT_BAD_INPUT 2
#define STOP_SECONDS 5
// Proofs assume 1 MiB for the NF. The rest is for the arguments, the environment and this program.
#define STACK_BYTES ((rlim_t)4 << 20)

volatile vig_activity vig_doing;
const char *vig_title;

static volatile sig_atomic_t stop_signal, stopping;
static const char *volatile doomed[VIG_MAX_PORTS + 1]; // the ports' files and a log, or a socket
static volatile size_t doomed_count;

void vig_remove_at_exit(const char *path) {
  doomed[doomed_count] = path;
  doomed_count++;
}

static void remove_files(void) {
  for (size_t i = 0; i < doomed_count; i++)
    unlink(doomed[i]);
}

// Signal handlers cannot use stdio.
static void say(const char *text) { (void)!write(STDERR_FILENO, text, strlen(text)); }

static void say_step(void) {
  say(" in ");
  say(vig_doing.step);
  if (vig_doing.capture) {
    say(", on frame ");
    say(vig_format_number(VIG_UNIT_NUMBER, *vig_doing.received + vig_doing.offset).text);
    say(" of ");
    say(vig_doing.capture);
  }
}

static const char *cause_of(int number) {
  switch (number) {
  case SIGILL:
  case SIGTRAP:
    return " crashed (undefined behaviour)";
  case SIGFPE:
    return " crashed (a bad division)";
  case SIGABRT:
    return " crashed (an abort)";
  case SIGALRM:
    return " is stuck";
  default:
    return " crashed (a bad memory access)";
  }
}

static void on_fault(int number) {
  say("error: ");
  say(vig_title);
  say(cause_of(number));
  if (vig_doing.step)
    say_step();
  say(vig_doing.step ? "; run `vigil verify` on it to find the cause\n"
                     : " between steps; if `vigil verify` proves it, Vigil or DPDK is at fault\n");
  remove_files();
  _exit(EXIT_NF_FAULT);
}

static void on_stop(int number) {
  if (!stop_signal && !stopping)
    alarm(STOP_SECONDS);
  stop_signal = number;
}

int vig_stop_signal(void) { return stop_signal; }

void vig_process_stopping(void) {
  stopping = true;
  alarm(0);
}

// With no SA_RESTART, so that a signal also ends a wait for input.
static void handle(int number, void (*handler)(int)) {
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
}

static void reserve_stack(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= STACK_BYTES)
    return;
  limit.rlim_cur = STACK_BYTES;
  if (setrlimit(RLIMIT_STACK, &limit) != 0)
    vig_fail("the stack is limited to less than %d MiB; raise the limit that `ulimit -Hs` shows",
             (int)(STACK_BYTES >> 20));
}

void vig_process_prepare(void) {
  static char signal_stack[1 << 16]; // the fault may be that the ordinary stack is full
  static const int faults[] = {SIGILL, SIGTRAP, SIGFPE, SIGABRT, SIGSEGV, SIGBUS, SIGALRM};
  vig_title = vig_hosted_title();
  reserve_stack();
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    handle(faults[i], on_fault);
  handle(SIGINT, on_stop);
  handle(SIGTERM, on_stop);
  if (signal(SIGHUP, SIG_IGN) != SIG_IGN) // under nohup it stays ignored
    handle(SIGHUP, on_stop);
  // Then a write fails with an error that can be reported.
  handle(SIGPIPE, SIG_IGN);
  handle(SIGXFSZ, SIG_IGN);
  atexit(remove_files);
}

static void report(const char *kind, const char *format, va_list arguments) {
  fflush(stdout);
  fprintf(stderr, "%s: ", kind);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
}

void vig_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report("error", format, arguments);
  va_end(arguments);
  exit(EXIT_BAD_INPUT);
}

void vig_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report("warning", format, arguments);
  va_end(arguments);
}

char *vig_text(const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0)
    vig_fail("out of memory");
  return text;
}

void *vig_resize(void *memory, size_t size) {
  void *resized = realloc(memory, size ? size : 1);
  if (!resized)
    vig_fail("out of memory");
  return resized;
}
