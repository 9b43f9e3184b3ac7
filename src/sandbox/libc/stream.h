// Streams, and what printf and scanf have in common.

#ifndef FLOE_SRC_SANDBOX_LIBC_STREAM_H_
#define FLOE_SRC_SANDBOX_LIBC_STREAM_H_

#include "src/sandbox/libc/libc.h"

// A stream either reads memory or writes to the host. It starts as glibc's does, because the
// macros of <stdio.h> reach in for the flags and the pointers.
typedef struct {
  int flags;
  char *read_at, *read_end, *read_start;
  // Always null, which sends those macros to __overflow.
  char* write_pointers[3];
  int descriptor;
} FILE;

enum { kSawEnd = 0x10, kSawError = 0x20 };

extern FILE *stdin, *stdout, *stderr;

size_t fwrite(const void* data, size_t size, size_t count, FILE* stream);
int fprintf(FILE* stream, const char* format, ...);
int vfprintf(FILE* stream, const char* format, va_list arguments);
int vsnprintf(char* text, size_t room, const char* format, va_list arguments);
int vasprintf(char** result, const char* format, va_list arguments);

// The body of a variadic function that passes `arguments` to its twin.
#define RETURN_WITH_ARGUMENTS(call) \
  va_list arguments;                \
  va_start(arguments, format);      \
  const int length = call;          \
  va_end(arguments);                \
  return length

// What the letters before a conversion say of its argument.
typedef struct {
  uint8_t integer_size;
  // 'l' means a double to scanf, and wide characters; 'L' means a long double.
  uint8_t long_count;
} Modifiers;

// Each moves `format` past what it reads.
int __floe_read_count(const char** format);
Modifiers __floe_read_modifiers(const char** format);

void __floe_store_integer(void* to, uint64_t value, Modifiers modifiers);

#endif  // FLOE_SRC_SANDBOX_LIBC_STREAM_H_
