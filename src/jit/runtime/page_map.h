// Says whose each page of the address space is, as a processor's page table does.
//
// Asking takes no lock, so a signal's handler may ask. A reader may therefore be in any node at any
// time, and a node that empties can't go back to the heap. It is unlinked and serves the next
// addresses that need one, so the map is as large as the most pages that had owners at once need,
// however many addresses come and go.

#ifndef FLOE_SRC_JIT_RUNTIME_PAGE_MAP_H_
#define FLOE_SRC_JIT_RUNTIME_PAGE_MAP_H_

#include <atomic>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "src/link/memory/pages.h"
#include "src/support/bits.h"
#include "src/support/process/process_lock.h"

namespace floe {

template <typename Owner>
class PageMap {
 public:
  // Null for a page that has none.
  const Owner* Find(uintptr_t address) const {
    const uintptr_t page = address >> kPageBits;
    if (page >> 3 * kLevelBits != 0) return nullptr;
    while (true) {
      const uintptr_t generation = generation_;
      const Middle* middle = root_.slots[SlotOf(page, 2)];
      const Leaf* leaf = middle != nullptr ? middle->slots[SlotOf(page, 1)].load() : nullptr;
      const Owner* owner = leaf != nullptr ? leaf->slots[SlotOf(page, 0)].load() : nullptr;
      // Otherwise one of those nodes may have moved on to other addresses.
      if (generation_ == generation) return owner;
    }
  }

  // Gives it each page that `bytes` touch, or none of them if an allocation fails. They must have
  // no owner yet.
  void Set(std::span<const uint8_t> bytes, const Owner& owner) {
    const ProcessLock lock;
    absl::Cleanup undo = [&] { Clear(bytes); };
    ForEachPage(bytes, [&](uintptr_t page) {
      Middle& middle = ChildOf(root_, SlotOf(page, 2), spare_middles_);
      Leaf& leaf = ChildOf(middle, SlotOf(page, 1), spare_leaves_);
      leaf.Put(SlotOf(page, 0), &owner);
    });
    std::move(undo).Cancel();
  }

  // Allocates nothing.
  void Clear(std::span<const uint8_t> bytes) {
    const ProcessLock lock;
    ForEachPage(bytes, [&](uintptr_t page) {
      Middle* middle = root_.slots[SlotOf(page, 2)];
      if (middle == nullptr) return;
      if (Leaf* leaf = middle->slots[SlotOf(page, 1)]) {
        leaf->Put(SlotOf(page, 0), nullptr);
        RetireIfEmpty(*middle, SlotOf(page, 1), spare_leaves_);
      }
      RetireIfEmpty(root_, SlotOf(page, 2), spare_middles_);
    });
  }

 private:
  // The least size of a page. Three levels cover all that mmap gives unasked, which is 47 bits.
  static constexpr unsigned kPageBits = 12;
  static constexpr unsigned kLevelBits = sizeof(void*) == 8 ? 12 : 7;

  template <typename Child>
  struct Node {
    void Put(uintptr_t slot, Child* child) {
      if (slots[slot].exchange(child) != nullptr) --num_children;
      if (child != nullptr) ++num_children;
    }

    std::atomic<Child*> slots[1 << kLevelBits] = {};
    uint32_t num_children = 0;
    Node* next_spare = nullptr;
  };
  using Leaf = Node<const Owner>;
  using Middle = Node<Leaf>;

  static uintptr_t SlotOf(uintptr_t page, unsigned level) {
    return page >> level * kLevelBits & LowMask(kLevelBits);
  }

  template <typename Action>
  static void ForEachPage(std::span<const uint8_t> bytes, Action action) {
    if (bytes.empty()) return;
    const uintptr_t last = AddressOf(&bytes.back()) >> kPageBits;
    for (uintptr_t page = AddressOf(bytes.data()) >> kPageBits; page <= last; ++page) action(page);
  }

  template <typename Child>
  static Child& ChildOf(Node<Child>& parent, uintptr_t slot, Child*& spares) {
    if (parent.slots[slot] == nullptr)
      parent.Put(slot, spares != nullptr ? std::exchange(spares, spares->next_spare) : new Child);
    return *parent.slots[slot];
  }

  template <typename Child>
  void RetireIfEmpty(Node<Child>& parent, uintptr_t slot, Child*& spares) {
    Child* child = parent.slots[slot];
    if (child->num_children != 0) return;
    parent.Put(slot, nullptr);
    ++generation_;
    child->next_spare = std::exchange(spares, child);
  }

  Node<Middle> root_;
  std::atomic<uintptr_t> generation_ = 0;  // Changes between a node's unlinking and its reuse.
  Middle* spare_middles_ = nullptr;
  Leaf* spare_leaves_ = nullptr;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_PAGE_MAP_H_
