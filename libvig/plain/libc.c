// The rest of string.h, in plain C. It becomes part of any NF that calls it, and so is proved with
// that NF, and shipped with it.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Weak, so that an NF's own function of the same name wins.
#define OFFERED __attribute__((weak))

OFFERED size_t strnlen(const char *text, size_t most) {
  size_t length = 0;
  while (length < most && text[length])
    length++;
  return length;
}

OFFERED size_t strlen(const char *text) { return strnlen(text, SIZE_MAX); }

OFFERED int strncmp(const char *a, const char *b, size_t most) {
  for (size_t at = 0; at < most; at++)
    if (a[at] != b[at] || !a[at])
      return (uint8_t)a[at] - (uint8_t)b[at];
  return 0;
}

OFFERED int strcmp(const char *a, const char *b) { return strncmp(a, b, SIZE_MAX); }

static int lower(char letter) {
  return (uint8_t)letter + (letter >= 'A' && letter <= 'Z' ? 32 : 0);
}

OFFERED int strncasecmp(const char *a, const char *b, size_t most) {
  for (size_t at = 0; at < most; at++)
    if (lower(a[at]) != lower(b[at]) || !a[at])
      return lower(a[at]) - lower(b[at]);
  return 0;
}

OFFERED int strcasecmp(const char *a, const char *b) { return strncasecmp(a, b, SIZE_MAX); }

OFFERED void *memchr(const void *memory, int wanted, size_t length) {
  const uint8_t *bytes = memory;
  for (size_t at = 0; at < length; at++)
    if (bytes[at] == (uint8_t)wanted)
      return (void *)(bytes + at);
  return NULL;
}

OFFERED void *memrchr(const void *memory, int wanted, size_t length) {
  const uint8_t *bytes = memory;
  size_t found = SIZE_MAX;
  for (size_t at = 0; at < length; at++)
    if (bytes[at] == (uint8_t)wanted)
      found = at;
  return found == SIZE_MAX ? NULL : (void *)(bytes + found);
}

OFFERED char *strchr(const char *text, int wanted) {
  for (size_t at = 0;; at++) {
    if (text[at] == (char)wanted)
      return (char *)text + at;
    if (!text[at])
      return NULL;
  }
}

OFFERED char *strchrnul(const char *text, int wanted) {
  size_t at = 0;
  while (text[at] && text[at] != (char)wanted)
    at++;
  return (char *)text + at;
}

OFFERED char *strrchr(const char *text, int wanted) {
  size_t found = SIZE_MAX;
  for (size_t at = 0;; at++) {
    if (text[at] == (char)wanted)
      found = at;
    if (!text[at])
      return found == SIZE_MAX ? NULL : (char *)text + found;
  }
}

OFFERED size_t strspn(const char *text, const char *allowed) {
  size_t at = 0;
  while (text[at] && strchr(allowed, text[at]))
    at++;
  return at;
}

OFFERED size_t strcspn(const char *text, const char *stops) {
  size_t at = 0;
  while (!strchr(stops, text[at]))
    at++;
  return at;
}

OFFERED char *strpbrk(const char *text, const char *stops) {
  size_t at = strcspn(text, stops);
  return text[at] ? (char *)text + at : NULL;
}

OFFERED void *memmem(const void *memory, size_t length, const void *wanted, size_t size) {
  const uint8_t *bytes = memory;
  for (size_t at = 0; size <= length && at <= length - size; at++)
    if (memcmp(bytes + at, wanted, size) == 0)
      return (void *)(bytes + at);
  return NULL;
}

OFFERED char *strstr(const char *text, const char *wanted) {
  return memmem(text, strlen(text), wanted, strlen(wanted));
}

OFFERED char *strcpy(char *restrict to, const char *restrict from) {
  return memcpy(to, from, strlen(from) + 1);
}

OFFERED char *strncpy(char *restrict to, const char *restrict from, size_t size) {
  size_t length = strnlen(from, size);
  memcpy(to, from, length);
  memset(to + length, 0, size - length);
  return to;
}

OFFERED char *strncat(char *restrict to, const char *restrict from, size_t most) {
  size_t end = strlen(to), length = strnlen(from, most);
  memcpy(to + end, from, length);
  to[end + length] = 0;
  return to;
}

OFFERED char *strcat(char *restrict to, const char *restrict from) {
  return strncat(to, from, SIZE_MAX);
}

OFFERED char *stpcpy(char *restrict to, const char *restrict from) {
  return (char *)memcpy(to, from, strlen(from) + 1) + strlen(from);
}

OFFERED char *stpncpy(char *restrict to, const char *restrict from, size_t size) {
  return strncpy(to, from, size) + strnlen(from, size);
}

OFFERED void *memccpy(void *restrict to, const void *restrict from, int last, size_t most) {
  uint8_t *bytes = to;
  for (size_t at = 0; at < most; at++) {
    bytes[at] = ((const uint8_t *)from)[at];
    if (bytes[at] == (uint8_t)last)
      return bytes + at + 1;
  }
  return NULL;
}

OFFERED void explicit_bzero(void *memory, size_t length) {
  volatile uint8_t *bytes = memory;
  for (size_t at = 0; at < length; at++)
    bytes[at] = 0;
}

OFFERED char *strsep(char **restrict rest, const char *restrict stops) {
  char *token = *rest;
  if (token) {
    *rest = strpbrk(token, stops);
    if (*rest)
      *(*rest)++ = 0;
  }
  return token;
}

OFFERED char *strtok_r(char *restrict text, const char *restrict stops, char **restrict rest) {
  char *token = text ? text : *rest;
  token += strspn(token, stops);
  *rest = token + strcspn(token, stops);
  if (**rest)
    *(*rest)++ = 0;
  return *token ? token : NULL;
}

OFFERED int ffs(int value) { return __builtin_ffs(value); }
OFFERED int ffsl(long value) { return __builtin_ffsl(value); }
OFFERED int ffsll(long long value) { return __builtin_ffsll(value); }

OFFERED uint16_t htons(uint16_t value) { return __builtin_bswap16(value); }
OFFERED uint16_t ntohs(uint16_t value) { return __builtin_bswap16(value); }
OFFERED uint32_t htonl(uint32_t value) { return __builtin_bswap32(value); }
OFFERED uint32_t ntohl(uint32_t value) { return __builtin_bswap32(value); }
