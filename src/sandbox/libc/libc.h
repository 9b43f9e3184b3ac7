// What the files of the guest's C library share.
//
// The library runs inside the sandbox, as untrusted as the guest that it is linked with. It serves
// code built against glibc's headers, so its names, layouts and error numbers are glibc's. It is
// built without those headers, which would rename and redefine half of it. Its own external names
// start with __floe_, to stay clear of the guest's.

#ifndef FLOE_SRC_SANDBOX_LIBC_LIBC_H_
#define FLOE_SRC_SANDBOX_LIBC_LIBC_H_

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/sandbox/libc/host.h"

// Gives `target`, which this file defines, a second name.
#define ALIAS(name, target) extern __typeof__(target) name __attribute__((alias(#target)))

// Every byte of the library counts toward the size of the command, so it is built for size, and
// what is worth inlining says so.
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// An integer of two words.
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 Pair;
#else
typedef uint64_t Pair;
#endif

enum { EOF = -1 };
enum { EBADF = 9, ENOMEM = 12, EINVAL = 22, EOVERFLOW = 75 };

extern int __floe_errno;
#define errno __floe_errno

// The runtime defines these two.
_Noreturn void abort(void);
_Noreturn void _Exit(int status);

// Declares the function that a guest gets under this name: its own, if it has one.
#define REPLACEABLE(name) __asm__("__floe_replaceable." name)

void* Malloc(size_t size) REPLACEABLE("malloc");
void* Realloc(void* block, size_t size) REPLACEABLE("realloc");
void* Memalign(size_t alignment, size_t size) REPLACEABLE("memalign");
void* AlignedAlloc(size_t alignment, size_t size) REPLACEABLE("aligned_alloc");
void Free(void* block) REPLACEABLE("free");

void* memcpy(void* to, const void* from, size_t size);
void* memset(void* to, int byte, size_t size);
void* memchr(const void* data, int byte, size_t size);
int memcmp(const void* a, const void* b, size_t size);
size_t strlen(const char* text);
size_t strnlen(const char* text, size_t limit);
char* strchr(const char* text, int c);
char* strchrnul(const char* text, int c);
int strncmp(const char* a, const char* b, size_t limit);
char* strerror(int number);

INLINE bool IsDigit(int c) { return (unsigned)c - '0' < 10; }
INLINE bool IsUpper(int c) { return (unsigned)c - 'A' < 26; }
INLINE bool IsSpace(int c) { return c == ' ' || (unsigned)c - '\t' < 5; }
INLINE int ToLower(int c) { return IsUpper(c) ? c + ('a' - 'A') : c; }

// `alignment` is a power of two.
INLINE uintptr_t AlignUp(uintptr_t value, uintptr_t alignment) {
  return (value + alignment - 1) & -alignment;
}

// A product that overflows is a size that no request gets.
INLINE size_t ArraySize(size_t count, size_t size) {
  size_t total;
  return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

#endif  // FLOE_SRC_SANDBOX_LIBC_LIBC_H_
