// Index handles, and the containers that they index.
//
// An id is an empty `enum class Name : uint32_t {}`: it costs what an integer costs, and ids of
// different kinds do not mix.

#ifndef FLOE_SRC_SUPPORT_ID_H_
#define FLOE_SRC_SUPPORT_ID_H_

#include <cstdint>
#include <type_traits>

#include <memory>
#include "llvm/ADT/SmallVector.h"

namespace floe {

// A growable array with 32-bit sizes. Clearing it keeps its storage.
template <typename T>
using Vector = llvm::SmallVector<T, 0>;

template <typename T>
concept Id = std::is_enum_v<T>;

template <Id T>
constexpr uint32_t IndexOf(T id) {
  return static_cast<uint32_t>(id);
}

// The id that names nothing.
template <Id T>
inline constexpr T kNo = static_cast<T>(~std::underlying_type_t<T>{0});

// Consecutive ids.
template <Id T>
class IdRange {
 public:
  struct Iterator {
    T operator*() const { return static_cast<T>(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
    uint32_t index;
  };

  constexpr IdRange() = default;
  constexpr IdRange(T first, uint32_t size) : first_(IndexOf(first)), size_(size) {}

  Iterator begin() const { return {first_}; }
  Iterator end() const { return {first_ + size_}; }
  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T operator[](uint32_t i) const { return static_cast<T>(first_ + i); }

 private:
  uint32_t first_ = 0;
  uint32_t size_ = 0;
};

// An array indexed by ids of one kind.
template <Id Key, typename T>
class IdVector {
 public:
  T& operator[](Key key) { return items_[IndexOf(key)]; }
  const T& operator[](Key key) const { return items_[IndexOf(key)]; }

  Key Add(T item) {
    items_.Append(std::move(item));
    return static_cast<Key>(items_.size() - 1);
  }
  void Assign(uint32_t size, const T& item) { items_.assign(size, item); }
  void Resize(uint32_t size, const T& item = {}) { items_.resize(size, item); }
  void Reserve(uint32_t size) { items_.reserve(size); }
  void Clear() { items_.clear(); }

  uint32_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  IdRange<Key> ids() const { return {Key{0}, size()}; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  struct Items : Vector<T> {
    // push_back allows for an item that lies inside the vector, and so takes the item's address.
    // That would assemble each one on the stack, and stall on loading it back whole.
    void Append(T&& item) {
      const size_t size = this->size();
      if (size == this->capacity()) [[unlikely]] {
        this->grow(size + 1);
      }
      std::construct_at(this->data() + size, std::move(item));
      this->llvm::SmallVectorTemplateCommon<T>::set_size(size + 1);
    }
  };

  Items items_;
};

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_ID_H_
