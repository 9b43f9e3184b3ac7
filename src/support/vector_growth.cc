// The two functions through which a SmallVector grows, which LLVM's headers leave to its library.
//
// The library's own end the process when memory runs out, and on ARM32 nothing can unwind through
// them. These fail as operator new does, and leave the vector as it was.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include <utility>
#include "llvm/ADT/SmallVector.h"

namespace {

// Twice the old one, if that is enough and can be counted.
size_t GrownCapacity(size_t old, size_t wanted, size_t item_bytes, size_t max_items) {
  const size_t limit = std::min(max_items, PTRDIFF_MAX / item_bytes);
  if (wanted > limit || old >= limit) throw std::bad_alloc();
  return std::clamp(2 * old + 1, wanted, limit);
}

// A vector frees its storage with free.
void* Reallocate(void* block, size_t bytes) {
  while (true) {
    if (void* result = std::realloc(block, bytes)) return result;
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr) throw std::bad_alloc();
    handler();
  }
}

// A vector takes storage at `inline_items` to be its own. If it has room for none there, the
// address may be that of the heap's next block.
void* AllocateApart(const void* inline_items, size_t bytes) {
  void* block = Reallocate(nullptr, bytes);
  if (block != inline_items) return block;
  const std::unique_ptr<void, void (*)(void*)> in_the_way(block, std::free);
  return Reallocate(nullptr, bytes);
}

}  // namespace

template <typename Count>
void* llvm::SmallVectorBase<Count>::mallocForGrow(void* inline_items, size_t wanted,
                                                  size_t item_bytes, size_t& new_capacity) {
  new_capacity = GrownCapacity(capacity(), wanted, item_bytes, SizeTypeMax());
  return AllocateApart(inline_items, new_capacity * item_bytes);
}

template <typename Count>
void llvm::SmallVectorBase<Count>::grow_pod(void* inline_items, size_t wanted, size_t item_bytes) {
  const size_t new_capacity = GrownCapacity(capacity(), wanted, item_bytes, SizeTypeMax());
  const size_t bytes = new_capacity * item_bytes;
  if (BeginX == inline_items) {
    BeginX = std::memcpy(AllocateApart(inline_items, bytes), BeginX, size() * item_bytes);
  } else if (empty()) {
    // realloc would copy what an earlier use has left behind.
    std::free(std::exchange(BeginX, AllocateApart(inline_items, bytes)));
  } else {
    BeginX = Reallocate(BeginX, bytes);
    // Should this fail, the vector is whole, but it will never free its block.
    if (BeginX == inline_items) {
      BeginX = std::memcpy(Reallocate(nullptr, bytes), inline_items, size() * item_bytes);
      std::free(inline_items);
    }
  }
  Capacity = new_capacity;
}

template class llvm::SmallVectorBase<uint32_t>;
#if SIZE_MAX > UINT32_MAX
template class llvm::SmallVectorBase<uint64_t>;
#endif
