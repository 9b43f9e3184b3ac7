// Stands in for the system that a guest lacks, so that the drivers run in the sandbox as they are.
// A file's name is its contents, no other file or thread can be had, and time stands still.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

FILE* fopen(const char* name, const char* mode) {
  return fmemopen((char*)name, strlen(name), mode);
}
FILE* fopen64(const char* name, const char* mode) { return fopen(name, mode); }

int open64(const char* name, int flags, ...) {
  errno = ENOENT;
  return -1;
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) {
  return EAGAIN;
}

char* getenv(const char* name) { return NULL; }
int getpid(void) { return 1; }
time_t time(time_t* result) { return result ? *result = 0 : 0; }

int gettimeofday(struct timeval* result, void* zone) {
  *result = (struct timeval){0};
  return 0;
}
