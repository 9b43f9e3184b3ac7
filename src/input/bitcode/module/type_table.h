// LLVM's types, each with its layout and the IR type that its values have.

#ifndef FLOE_SRC_INPUT_BITCODE_MODULE_TYPE_TABLE_H_
#define FLOE_SRC_INPUT_BITCODE_MODULE_TYPE_TABLE_H_

#include <cstdint>
#include <map>
#include <span>

#include "src/input/bitcode/first_error.h"
#include "src/input/bitcode/module/data_layout.h"
#include "src/input/bitcode/stream/bitstream.h"
#include "src/ir/module.h"

namespace floe::bitcode {

struct LlvmType {
  enum class Kind : uint8_t {
    kOther,
    kVoid,
    kScalar,
    kPointer,
    kVector,
    kArray,
    kStruct,
    kFunction
  };
  struct Field {
    const LlvmType* type;
    uint64_t offset;
  };

  bool is_sequence() const { return kind == Kind::kVector || kind == Kind::kArray; }

  Type ir = kVoid;  // Void if Floe has no values of this type; `refusal` then names it.
  Kind kind = Kind::kOther;
  bool is_sized = false;
  bool is_packed = false;
  bool is_variadic = false;
  bool holds_array = false;
  Alignment alignment;
  uint16_t height = 0;                // Of the nesting. Zero until the type is laid out.
  uint64_t size = 0;                  // With padding, as an array's element.
  uint64_t count = 0;                 // Of elements or fields.
  const LlvmType* element = nullptr;  // Or a function's result.
  std::span<Field> fields;            // Or a function's parameters.
  const char* refusal = "type of value";
};

inline constexpr LlvmType kNoType;

// One step of a getelementptr: it moves by `offset` plus the index times `stride`.
struct GepStep {
  const LlvmType* type = &kNoType;  // What the address points to afterwards.
  uint64_t offset = 0;
  uint64_t stride = 0;
};

// The first index steps over whole objects of the source type.
inline GepStep StepOver(const LlvmType& type, FirstError& errors) {
  if (!type.is_sized) errors.Unsupported(type.refusal);
  return {.type = &type, .stride = type.size};
}

// The others step into it. `field` is the index if that is a constant, and else out of range.
inline GepStep StepInto(const LlvmType& type, uint64_t field, FirstError& errors) {
  if (type.is_sequence()) return {.type = type.element, .stride = type.element->size};
  const bool is_field = type.kind == LlvmType::Kind::kStruct && field < type.count;
  if (!errors.Expect(is_field, "bad getelementptr index")) return {};
  return {.type = type.fields[field].type, .offset = type.fields[field].offset};
}

class TypeTable {
 public:
  // Also adds the aggregates to the module.
  void Read(const Stream& stream, const Block& block, const DataLayout& layout, Module& module,
            FirstError& errors);

  const LlvmType& At(uint64_t id, FirstError& errors) const {
    return errors.Expect(id < types_.size(), "bad type number") ? types_[id] : kNoType;
  }
  // The struct {type, i1}, which cmpxchg gives without naming it. Void if there is none.
  Type PairWithFlag(Type type) const;

 private:
  friend class TypeReader;

  Vector<LlvmType> types_;
  std::map<uint32_t, Type> pairs_with_flag_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_MODULE_TYPE_TABLE_H_
