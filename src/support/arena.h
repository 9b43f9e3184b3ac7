// Storage that is handed out piece by piece and released all at once.

#ifndef FLOE_SRC_SUPPORT_ARENA_H_
#define FLOE_SRC_SUPPORT_ARENA_H_

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>

namespace floe {

class Arena {
 public:
  // Value-initialised.
  template <typename T>
  std::span<T> NewArray(size_t size) {
    const std::span<T> array = Allocate<T>(size);
    std::uninitialized_value_construct(array.begin(), array.end());
    return array;
  }

  template <typename Range>
  auto Copy(const Range& items) {
    const auto array =
        Allocate<std::remove_cvref_t<decltype(*std::begin(items))>>(std::size(items));
    std::uninitialized_copy(std::begin(items), std::end(items), array.begin());
    return array;
  }

  std::string_view CopyText(std::string_view text) { return {Copy(text).data(), text.size()}; }

  void Clear() { memory_.release(); }

 private:
  template <typename T>
  std::span<T> Allocate(size_t size) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (size == 0) return {};
    return {static_cast<T*>(memory_.allocate(size * sizeof(T), alignof(T))), size};
  }

  std::pmr::monotonic_buffer_resource memory_{std::pmr::new_delete_resource()};
};

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_ARENA_H_
