// Says whose each page of the address space is, as a processor's page table does.
//
// It takes no lock, so a signal's handler may ask, and a fork finds it whole. Its nodes are never
// freed: they cost a pointer for each page that was ever near one with an owner.

#ifndef FLOE_SRC_JIT_RUNTIME_PAGE_MAP_H_
#define FLOE_SRC_JIT_RUNTIME_PAGE_MAP_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "src/link/memory/pages.h"
#include "src/support/bits.h"

namespace floe {

template <typename Owner>
class PageMap {
 public:
  // Null for a page that has none.
  const Owner* Find(uintptr_t address) const {
    const uintptr_t page = address >> kPageBits;
    if (page >> 3 * kLevelBits != 0) return nullptr;
    const Middle* middle = root_.slots[SlotOf(page, 2)];
    const Leaf* leaf = middle != nullptr ? middle->slots[SlotOf(page, 1)].load() : nullptr;
    return leaf != nullptr ? leaf->slots[SlotOf(page, 0)].load() : nullptr;
  }

  // Gives it each page that `bytes` touch, or none of them if an allocation fails.
  void Set(std::span<const uint8_t> bytes, const Owner* owner) {
    if (bytes.empty()) return;
    const uintptr_t first = AddressOf(&bytes.front()) >> kPageBits;
    const uintptr_t last = AddressOf(&bytes.back()) >> kPageBits;
    for (uintptr_t page = first; page <= last; ++page) LeafOf(page);
    for (uintptr_t page = first; page <= last; ++page) LeafOf(page).slots[SlotOf(page, 0)] = owner;
  }

 private:
  // The least size of a page. Three levels cover all that mmap gives unasked, which is 47 bits.
  static constexpr unsigned kPageBits = 12;
  static constexpr unsigned kLevelBits = sizeof(void*) == 8 ? 12 : 7;

  template <typename Child>
  struct Node {
    std::atomic<Child*> slots[1 << kLevelBits] = {};
  };
  using Leaf = Node<const Owner>;
  using Middle = Node<Leaf>;

  static uintptr_t SlotOf(uintptr_t page, unsigned level) {
    return page >> level * kLevelBits & LowMask(kLevelBits);
  }

  template <typename Child>
  static Child& Filled(std::atomic<Child*>& slot) {
    Child* child = slot;
    if (child != nullptr) return *child;
    auto fresh = std::make_unique<Child>();
    return slot.compare_exchange_strong(child, fresh.get()) ? *fresh.release() : *child;
  }

  Leaf& LeafOf(uintptr_t page) {
    return Filled(Filled(root_.slots[SlotOf(page, 2)]).slots[SlotOf(page, 1)]);
  }

  Node<Middle> root_;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_PAGE_MAP_H_
