#include "tests/api/shortage.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace floe {
namespace {

// The time is quadratic, so an emulated host takes a sample of the rest.
constexpr uint32_t kNumTriedInTurn = sizeof(void*) == 4 ? 50 : UINT32_MAX;

thread_local Shortage* current = nullptr;

bool Fails() { return current != nullptr && current->Strikes(); }

void* Allocate(size_t size, std::align_val_t alignment = {}) {
  void* block = nullptr;
  const size_t bytes = std::max(static_cast<size_t>(alignment), alignof(std::max_align_t));
  return Fails() || posix_memalign(&block, bytes, size) != 0 ? nullptr : block;
}

void* OrThrow(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

}  // namespace

Shortage::Scope::Scope(Shortage& shortage) { current = &shortage; }
Shortage::Scope::~Scope() { current = nullptr; }

void Shortage::TryEach(absl::FunctionRef<void(Shortage&)> test) {
  for (const bool is_lasting : {false, true}) {
    for (uint32_t first = 0;; first += first < kNumTriedInTurn ? 1 : 23) {
      Shortage shortage(first, is_lasting);
      test(shortage);
      ASSERT_FALSE(testing::Test::HasFailure())
          << "at allocation " << first << (is_lasting ? " and all after it" : " alone");
      if (shortage.has_struck()) continue;
      ASSERT_GT(first, 0) << "the work allocates nothing";
      break;
    }
  }
}

}  // namespace floe

using floe::Allocate;
using floe::OrThrow;
using std::align_val_t;
using std::nothrow_t;

// The linker sends Floe's own calls of malloc and realloc here.
extern "C" {
void* __real_malloc(size_t size);
void* __real_realloc(void* block, size_t size);
void* __wrap_malloc(size_t size) { return floe::Fails() ? nullptr : __real_malloc(size); }
void* __wrap_realloc(void* block, size_t size) {
  return floe::Fails() ? nullptr : __real_realloc(block, size);
}
}

// A sanitizer has its own of each form, so none can be left to call another.
void* operator new(size_t size) { return OrThrow(Allocate(size)); }
void* operator new[](size_t size) { return OrThrow(Allocate(size)); }
void* operator new(size_t size, align_val_t alignment) {
  return OrThrow(Allocate(size, alignment));
}
void* operator new(size_t size, const nothrow_t&) noexcept { return Allocate(size); }
void* operator new[](size_t size, const nothrow_t&) noexcept { return Allocate(size); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }
void operator delete[](void* block, size_t) noexcept { std::free(block); }
void operator delete(void* block, align_val_t) noexcept { std::free(block); }
void operator delete(void* block, size_t, align_val_t) noexcept { std::free(block); }
