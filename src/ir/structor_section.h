// The sections whose pointers a loader calls when a program starts and ends.

#ifndef FLOE_SRC_IR_STRUCTOR_SECTION_H_
#define FLOE_SRC_IR_STRUCTOR_SECTION_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace floe {

struct StructorSection {
  enum class Array : uint8_t { kPreinit, kInit, kFini };

  // None for any other section.
  static std::optional<StructorSection> Named(std::string_view name);

  Array array;  // Where the linker puts its pointers, by rising priority.
  int64_t priority;
  bool is_reversed;  // The pointers of .ctors and .dtors go in from the last to the first.
};

}  // namespace floe

#endif  // FLOE_SRC_IR_STRUCTOR_SECTION_H_
