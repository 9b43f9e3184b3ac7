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

#define NEW "_Znw" SIZE
#define NEW_ARRAY "_Zna" SIZE
#define DELETE "_ZdlPv"
#define DELETE_ARRAY "_ZdaPv"

// Begins an operator's definition, and declares AnyNAME as the guest's replacement or else that.
// Each operator calls the one that the standard says it does, so a guest need replace only a few.
#define OPERATOR(result, name, symbol, ...)          \
  result Any##name(__VA_ARGS__) REPLACEABLE(symbol); \
  result name(__VA_ARGS__) __asm__(symbol);          \
  result name(__VA_ARGS__)

INLINE void* OrAbort(void* block) {
  if (!block) abort();
  return block;
}

OPERATOR(void*, New, NEW, size_t size) { return OrAbort(Malloc(size)); }
OPERATOR(void*, NewArray, NEW_ARRAY, size_t size) { return AnyNew(size); }
OPERATOR(void*, NewAligned, NEW ALIGNED, size_t size, size_t alignment) {
  return OrAbort(AlignedAlloc(alignment, MAX(size, AlignUp(size, alignment))));
}
OPERATOR(void*, NewAlignedArray, NEW_ARRAY ALIGNED, size_t size, size_t alignment) {
  return AnyNewAligned(size, alignment);
}

// Hides from clang that a name may be the library's own function's.
INLINE bool IsSame(void* (*volatile a)(size_t), void* (*b)(size_t)) { return a == b; }

// The library's own plain forms would abort.
OPERATOR(void*, NewOrNull, NEW NOTHROW, size_t size, const void* nothrow) {
  return IsSame(AnyNew, New) ? Malloc(size) : AnyNew(size);
}
OPERATOR(void*, NewArrayOrNull, NEW_ARRAY NOTHROW, size_t size, const void* nothrow) {
  return IsSame(AnyNewArray, NewArray) ? NewOrNull(size, nothrow) : AnyNewArray(size);
}

OPERATOR(void, Delete, DELETE, void* block) { Free(block); }
OPERATOR(void, DeleteArray, DELETE_ARRAY, void* block) { AnyDelete(block); }
OPERATOR(void, DeleteSized, DELETE SIZE, void* block, size_t size) { AnyDelete(block); }
OPERATOR(void, DeleteSizedArray, DELETE_ARRAY SIZE, void* block, size_t size) {
  AnyDeleteArray(block);
}
OPERATOR(void, DeleteAligned, DELETE ALIGNED, void* block, size_t alignment) { Free(block); }
OPERATOR(void, DeleteAlignedArray, DELETE_ARRAY ALIGNED, void* block, size_t alignment) {
  AnyDeleteAligned(block, alignment);
}
OPERATOR(void, DeleteSizedAligned, DELETE SIZE ALIGNED, void* block, size_t size,
         size_t alignment) {
  AnyDeleteAligned(block, alignment);
}
OPERATOR(void, DeleteSizedAlignedArray, DELETE_ARRAY SIZE ALIGNED, void* block, size_t size,
         size_t alignment) {
  AnyDeleteAlignedArray(block, alignment);
}

const char kNothrow __asm__("_ZSt7nothrow");

// A class's type_info points into one of these. Only dynamic_cast and catch would call through it.
const void* const kClassInfo[3] __asm__("_ZTVN10__cxxabiv117__class_type_infoE");
const void* const kDerivedClassInfo[3] __asm__("_ZTVN10__cxxabiv120__si_class_type_infoE");
const void* const kManyBasesClassInfo[3] __asm__("_ZTVN10__cxxabiv121__vmi_class_type_infoE");

// The first byte of a static variable's guard says whether it has been initialised.
int __cxa_guard_acquire(const char* guard) { return !*guard; }
void __cxa_guard_release(char* guard) { *guard = 1; }

_Noreturn void __cxa_pure_virtual(void) { abort(); }
