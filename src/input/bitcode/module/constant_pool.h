// The constants of a module or of one function, decoded but not yet turned into anything.
//
// They refer to each other, and to globals, by LLVM's value numbers. Those are not checked here,
// since they may point forwards.

#ifndef FLOE_SRC_INPUT_BITCODE_MODULE_CONSTANT_POOL_H_
#define FLOE_SRC_INPUT_BITCODE_MODULE_CONSTANT_POOL_H_

#include <cstdint>
#include <span>

#include "src/input/bitcode/module/type_table.h"
#include "src/input/bitcode/stream/bitstream.h"

namespace floe::bitcode {

struct Constant {
  enum class Kind : uint8_t {
    kZero,
    kUndef,
    kNumber,        // `number` in each lane.
    kWide,          // In each lane, the operands as words. Missing ones are `number`.
    kData,          // An array or a vector of numbers, as its bytes.
    kAggregate,     // Or a vector.
    kSame,          // Stands for its operand.
    kBlockAddress,  // Block `number` of the operand.
    kAsm,           // The template is the first `number` bytes, and the constraints the rest.
    kIntelAsm,
    // Expressions, with LLVM's opcode or predicate in `number`.
    kCast,
    kUnary,
    kBinary,
    kCompare,
    kSelect,
    kGep,  // `number` is the source type.
    kExtractLane,
    kInsertLane,
    kShuffle,
  };

  bool is_asm() const { return kind == Kind::kAsm || kind == Kind::kIntelAsm; }

  Kind kind;
  const LlvmType* type;
  uint64_t number = 0;
  std::span<const uint64_t> operands = {};
  std::span<const uint8_t> bytes = {};
};

class ConstantPool {
 public:
  // Empties the pool. Its first constant will have the value number `first`.
  void Reset(uint32_t first);
  void Read(const Stream& stream, const Block& block, const TypeTable& types, Record& record,
            FirstError& errors);

  // The value number after the last constant's.
  uint32_t end() const { return first_ + constants_.size(); }
  const Constant* Find(uint64_t number) const {
    return number - first_ < constants_.size() ? &constants_[number - first_] : nullptr;
  }

 private:
  friend class ConstantReader;

  uint32_t first_ = 0;
  Vector<Constant> constants_;
  Arena arena_;
};

// Fills `words` with one lane of a zero, undefined, number, wide or data constant, and zeros above
// it. Returns false for other kinds.
bool ReadLane(const Constant& constant, uint32_t lane, std::span<uint64_t> words);

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_MODULE_CONSTANT_POOL_H_
