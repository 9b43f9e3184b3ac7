// What the builder's types mean in the IR, whose own know neither signs nor pointers.

#ifndef FLOE_SRC_INPUT_BUILDER_TYPES_H_
#define FLOE_SRC_INPUT_BUILDER_TYPES_H_

#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>

#include "src/input/builder/builder_types.h"
#include "src/ir/attributes.h"
#include "src/ir/type.h"
#include "src/support/id.h"

namespace floe::builder {

inline constexpr Type kHostPointer = Type::Int(8 * sizeof(void*));

// Types of one family take the same operations.
enum class Family : uint8_t { kSigned, kUnsigned, kFloat, kBool, kPointer, kNone };
inline constexpr unsigned kNumFamilies = IndexOf(Family::kNone);

struct TypeFacts {
  constexpr bool is_integer() const { return family <= Family::kUnsigned; }
  // Both targets' compilers expect a narrow integer to fill 32 bits when it crosses a call.
  constexpr Extension extension() const {
    if (family == Family::kNone || ir.bits() >= 32) return Extension::kNone;
    return family == Family::kSigned ? Extension::kSign : Extension::kZero;
  }

  const char* name;
  Type ir;
  Family family;
};

inline constexpr TypeFacts kTypeFacts[] = {
    {"void", kVoid, Family::kNone},
    {"bool", kI1, Family::kBool},
    {"i8", kI8, Family::kSigned},
    {"u8", kI8, Family::kUnsigned},
    {"i16", kI16, Family::kSigned},
    {"u16", kI16, Family::kUnsigned},
    {"i32", kI32, Family::kSigned},
    {"u32", kI32, Family::kUnsigned},
    {"i64", kI64, Family::kSigned},
    {"u64", kI64, Family::kUnsigned},
    {"f32", kF32, Family::kFloat},
    {"f64", kF64, Family::kFloat},
    {"ptr", kHostPointer, Family::kPointer},
    {"an unknown type", kVoid, Family::kNone},
};

// A caller in another language can pass any number.
constexpr const TypeFacts& FactsOf(ValueType type) {
  constexpr uint32_t kUnknown = std::size(kTypeFacts) - 1;
  return kTypeFacts[IndexOf(type) < kUnknown ? IndexOf(type) : kUnknown];
}
constexpr const char* NameOf(ValueType type) { return FactsOf(type).name; }
constexpr bool HasValues(ValueType type) { return FactsOf(type).family != Family::kNone; }

// builder.h's FunctionType and DataDefinition, in the caller's storage.
struct FunctionTypeView {
  ValueType result;
  std::span<const ValueType> params;
  bool is_variadic;
};
struct DataView {
  std::string_view bytes;
  size_t size;
  size_t alignment;
  bool is_writable;
  std::span<const DataPointer> pointers;
};

// A function's type that has been checked, and copied into its module.
struct Prototype {
  ValueType result = ValueType::kVoid;
  std::span<const ValueType> params = {};
  Signature signature = {};
};

}  // namespace floe::builder

#endif  // FLOE_SRC_INPUT_BUILDER_TYPES_H_
