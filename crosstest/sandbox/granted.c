// Stands in for the files and the clock that a guest lacks, so that the drivers of
// crosstest/programs run as they are. A file's name is its contents.
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

FILE* fopen(const char* name, const char* mode) {
  return fmemopen((char*)name, strlen(name), mode);
}

// Lua seeds its random numbers with this.
time_t time(time_t* result) { return result ? *result = 0 : 0; }
