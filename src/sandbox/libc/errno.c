// errno, and the messages for the errors that can arise in a guest.

#include "src/sandbox/libc/libc.h"

int errno;

int* __errno_location(void) { return &errno; }

char* strerror(int number) {
  static const struct {
    int number;
    char* message;
  } kMessages[] = {
      {0, "Success"},
      {EBADF, "Bad file descriptor"},
      {ENOMEM, "Cannot allocate memory"},
      {EINVAL, "Invalid argument"},
      {kDomainError, "Numerical argument out of domain"},
      {kRangeError, "Numerical result out of range"},
  };
  for (size_t i = 0; i < sizeof kMessages / sizeof *kMessages; ++i) {
    if (kMessages[i].number == number) return kMessages[i].message;
  }
  return "Unknown error";
}
