// SmallVector reports its failures through the two LLVM functions below. LLVM's own versions would
// link in its signal handling, file system and option parser, and run their constructors at every
// start.

#include "tools/floe/allocation_failure.h"

#include <cstdio>
#include <cstdlib>

#include "llvm/Support/ErrorHandling.h"

void floe::ExitOutOfMemory() {
  std::fputs("floe: out of memory\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

void llvm::report_bad_alloc_error(const char* /*reason*/, bool /*diagnose*/) {
  floe::ExitOutOfMemory();
}

// A vector has outgrown its 32-bit size.
void llvm::report_fatal_error(const Twine& /*reason*/, bool /*diagnose*/) {
  floe::ExitOutOfMemory();
}
