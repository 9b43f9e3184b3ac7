// Preloaded into a command, this raises $SIGNAL as it calls $CALL, which is write or rename. With
// $NO_TMPFILE, the file system seems unable to hold a file that has no name.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

static void Reach(const char* call) {
  if (strcmp(getenv("CALL"), call) == 0) raise(atoi(getenv("SIGNAL")));
}

ssize_t write(int descriptor, const void* bytes, size_t size) {
  Reach("write");
  return writev(descriptor, &(struct iovec){(void*)bytes, size}, 1);
}

int rename(const char* from, const char* to) {
  Reach("rename");
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int open(const char* path, int flags, ...) {
  if ((flags & O_TMPFILE) == O_TMPFILE && getenv("NO_TMPFILE") != NULL) {
    errno = EOPNOTSUPP;
    return -1;
  }
  return openat(AT_FDCWD, path, flags, 0666);
}
