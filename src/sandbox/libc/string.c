// The string functions that are built on those of memory.c and scan.c.

#include "src/sandbox/libc/libc.h"

// Returns the end of the copy.
static NOINLINE char* CopyAndTerminate(char* to, const char* from, size_t length) {
  memcpy(to, from, length);
  to[length] = '\0';
  return to + length;
}

char* stpcpy(char* to, const char* from) { return CopyAndTerminate(to, from, strlen(from)); }

char* strcpy(char* to, const char* from) {
  stpcpy(to, from);
  return to;
}

char* strncpy(char* to, const char* from, size_t size) {
  const size_t length = strnlen(from, size);
  memset(to + length, 0, size - length);
  return memcpy(to, from, length);
}

NOINLINE char* strncat(char* to, const char* from, size_t limit) {
  CopyAndTerminate(to + strlen(to), from, strnlen(from, limit));
  return to;
}

char* strcat(char* to, const char* from) { return strncat(to, from, SIZE_MAX); }

NOINLINE char* strndup(const char* text, size_t limit) {
  const size_t length = strnlen(text, limit);
  char* const copy = Malloc(length + 1);
  if (copy) CopyAndTerminate(copy, text, length);
  return copy;
}

char* strdup(const char* text) { return strndup(text, SIZE_MAX); }

NOINLINE void* memrchr(const void* data, int byte, size_t size) {
  for (char* at = (char*)data + size; at != data;) {
    if (*--at == (char)byte) return at;
  }
  return NULL;
}

char* strrchr(const char* text, int c) { return memrchr(text, c, strlen(text) + 1); }

void* memmem(const void* data, size_t size, const void* wanted, size_t wanted_size) {
  if (wanted_size == 0) return (void*)data;
  const char* const end = (const char*)data + size;
  for (char* at = (char*)data; (size_t)(end - at) >= wanted_size; ++at) {
    at = memchr(at, *(const char*)wanted, end - at - wanted_size + 1);
    if (!at || memcmp(at, wanted, wanted_size) == 0) return at;
  }
  return NULL;
}

// The text's length is never taken, since the match may be near its start.
char* strstr(const char* text, const char* wanted) {
  const size_t length = strlen(wanted);
  while (text && strncmp(text, wanted, length) != 0) {
    text = *text ? strchr(text + 1, *wanted) : NULL;
  }
  return (char*)text;
}

// How many characters at the start of `text` are in `set`, or are not if `inside` is false.
static NOINLINE size_t Span(const char* text, const char* set, bool inside) {
  uint32_t members[8] = {!inside};
  for (unsigned char c; (c = *set++);) members[c / 32] |= 1u << c % 32;
  for (size_t length = 0;; ++length) {
    const unsigned char c = text[length];
    if ((members[c / 32] >> c % 32 & 1) != inside) return length;
  }
}

size_t strspn(const char* text, const char* set) { return Span(text, set, true); }
size_t strcspn(const char* text, const char* set) { return Span(text, set, false); }

char* strpbrk(const char* text, const char* set) {
  text += strcspn(text, set);
  return *text ? (char*)text : NULL;
}

NOINLINE char* strsep(char** rest, const char* separators) {
  char* const token = *rest;
  if (token && (*rest = strpbrk(token, separators))) *(*rest)++ = '\0';
  return token;
}

NOINLINE char* strtok_r(char* text, const char* separators, char** rest) {
  if (!text) text = *rest;
  if (!text) return NULL;
  *rest = text + strspn(text, separators);
  return **rest ? strsep(rest, separators) : NULL;
}

char* strtok(char* text, const char* separators) {
  static char* rest;
  return strtok_r(text, separators, &rest);
}

NOINLINE int strncasecmp(const char* a, const char* b, size_t limit) {
  for (size_t at = 0; at < limit; ++at) {
    const int difference = ToLower((unsigned char)a[at]) - ToLower((unsigned char)b[at]);
    if (difference || !a[at]) return difference;
  }
  return 0;
}

int strcasecmp(const char* a, const char* b) { return strncasecmp(a, b, SIZE_MAX); }
