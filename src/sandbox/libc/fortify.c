// What _FORTIFY_SOURCE calls. `room` is the size of the destination.

#include "src/sandbox/libc/libc.h"
#include "src/sandbox/libc/stream.h"

void* memmove(void* to, const void* from, size_t size);
char* stpcpy(char* to, const char* from);
char* strncpy(char* to, const char* from, size_t size);
char* strncat(char* to, const char* from, size_t limit);

static NOINLINE size_t Checked(size_t size, size_t room) {
  if (size > room) abort();
  return size;
}

void* __memmove_chk(void* to, const void* from, size_t size, size_t room) {
  return memmove(to, from, Checked(size, room));
}
ALIAS(__memcpy_chk, __memmove_chk);

void* __memset_chk(void* to, int byte, size_t size, size_t room) {
  return memset(to, byte, Checked(size, room));
}

char* __strcpy_chk(char* to, const char* from, size_t room) {
  return memcpy(to, from, Checked(strlen(from) + 1, room));
}

char* __stpcpy_chk(char* to, const char* from, size_t room) {
  Checked(strlen(from) + 1, room);
  return stpcpy(to, from);
}

char* __strncpy_chk(char* to, const char* from, size_t size, size_t room) {
  return strncpy(to, from, Checked(size, room));
}

NOINLINE char* __strncat_chk(char* to, const char* from, size_t limit, size_t room) {
  Checked(strlen(to) + strnlen(from, limit) + 1, room);
  return strncat(to, from, limit);
}

char* __strcat_chk(char* to, const char* from, size_t room) {
  return __strncat_chk(to, from, SIZE_MAX, room);
}

int __vfprintf_chk(FILE* stream, int level, const char* format, va_list arguments) {
  return vfprintf(stream, format, arguments);
}

int __vsnprintf_chk(char* text, size_t size, int level, size_t room, const char* format,
                    va_list arguments) {
  return vsnprintf(text, Checked(size, room), format, arguments);
}

NOINLINE int __vsprintf_chk(char* text, int level, size_t room, const char* format,
                            va_list arguments) {
  const int length = vsnprintf(text, room, format, arguments);
  Checked(length + 1u, room);
  return length;
}

int __printf_chk(int level, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vfprintf(stdout, format, arguments));
}

int __fprintf_chk(FILE* stream, int level, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vfprintf(stream, format, arguments));
}

int __snprintf_chk(char* text, size_t size, int level, size_t room, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(__vsnprintf_chk(text, size, level, room, format, arguments));
}

int __sprintf_chk(char* text, int level, size_t room, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(__vsprintf_chk(text, level, room, format, arguments));
}

int __asprintf_chk(char** result, int level, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vasprintf(result, format, arguments));
}
