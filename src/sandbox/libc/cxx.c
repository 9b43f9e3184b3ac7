// The part of the C++ runtime that the compiler itself calls. There are no exceptions, so a failed
// `new` aborts.

#include "src/sandbox/libc/libc.h"

// Mangled names spell out which type size_t is.
#if SIZE_MAX == UINT32_MAX
#define SIZE "j"
#else
#define SIZE "m"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

// Names `function` as an operator for single objects, and as its twin for arrays.
#define OPERATORS(function, single, array, parameters)                 \
  extern __typeof__(function) function##One __asm__(single parameters) \
      __attribute__((alias(#function)));                               \
  extern __typeof__(function) function##Many __asm__(array parameters) \
      __attribute__((alias(#function)))
#define NEW(function, parameters) OPERATORS(function, "_Znw", "_Zna", SIZE parameters)
#define DELETE(function, parameters) OPERATORS(function, "_ZdlPv", "_ZdaPv", parameters)

INLINE void* OrAbort(void* block) {
  if (!block) abort();
  return block;
}

static void* New(size_t size) { return OrAbort(malloc(size)); }
static void* NewAligned(size_t size, size_t alignment) {
  return OrAbort(memalign(alignment, size));
}
static void* NewOrNull(size_t size, const void* nothrow) { return malloc(size); }
NEW(New, "");
NEW(NewAligned, ALIGNED);
NEW(NewOrNull, NOTHROW);

static void Delete(void* block) { free(block); }
static void DeleteSized(void* block, size_t size) { free(block); }
static void DeleteAligned(void* block, size_t alignment) { free(block); }
static void DeleteSizedAligned(void* block, size_t size, size_t alignment) { free(block); }
DELETE(Delete, "");
DELETE(DeleteSized, SIZE);
DELETE(DeleteAligned, ALIGNED);
DELETE(DeleteSizedAligned, SIZE ALIGNED);

const char kNothrow __asm__("_ZSt7nothrow");

// A class's type_info points into one of these. Only dynamic_cast and catch would call through it.
const void* const kClassInfo[3] __asm__("_ZTVN10__cxxabiv117__class_type_infoE");
const void* const kDerivedClassInfo[3] __asm__("_ZTVN10__cxxabiv120__si_class_type_infoE");
const void* const kManyBasesClassInfo[3] __asm__("_ZTVN10__cxxabiv121__vmi_class_type_infoE");

// The first byte of a static variable's guard says whether it has been initialised.
int __cxa_guard_acquire(const char* guard) { return !*guard; }
void __cxa_guard_release(char* guard) { *guard = 1; }

_Noreturn void __cxa_pure_virtual(void) { abort(); }
