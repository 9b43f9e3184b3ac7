// A word is the form's fixed bits, and a field for each of the condition, the registers, the size
// and the detail. The ARMv7-A Architecture Reference Manual gives their places.

#include "src/target/arm32/asm/encoder.h"

#include <bit>
#include <cassert>
#include <cstdlib>
#include <cstring>

#include "src/code/bytes.h"
#include "src/support/bits.h"
#include "src/support/check.h"

namespace floe::arm32 {
namespace {

constexpr uint32_t kAddsOffset = 1 << 23;

uint32_t RegisterField(Reg reg, unsigned shift) {
  const unsigned number = NumberOf(reg);
  if (IsCore(reg)) [[likely]] {
    return shift == Encoding::Register::kImplied ? 0 : number << shift;
  }
  // The fifth bit lies apart. It is the lowest of an S register's number, and a D's highest.
  const unsigned fifth = shift == 12 ? 22 : shift == 16 ? 7 : 5;
  if (IsSingle(reg)) return number >> 1 << shift | (number & 1) << fifth;
  const unsigned first = IsQuad(reg) ? 2 * number : number;
  return (first & 15) << shift | first >> 4 << fifth;
}

uint32_t QuadBits(Detail detail) {
  if (detail == Detail::kVectorAddress) return 0xd00;  // Flips one register to two.
  return detail == Detail::kSplat ? 1 << 21 : 1 << 6;
}

uint32_t AddressField(const Instr& instr, Detail detail) {
  assert((IsBaseOnly(detail) && EncodingOf(instr.opcode).indexing == Indexing::kPost) ||
         Reaches(instr.opcode, instr.scale, instr.displacement()));
  const uint32_t base = NumberOf(instr.base) << 16;
  // A list of one float counts its words.
  if (IsBaseOnly(detail)) return base | (EncodingOf(instr.opcode).has_floats ? instr.size / 4 : 0);
  if (instr.scale != 0) {
    const uint32_t shift = detail == Detail::kWordAddress ? 1 << 25 | Log2(instr.scale) << 7 : 0;
    return base | kAddsOffset | shift | NumberOf(instr.index);
  }
  const uint32_t offset = std::abs(instr.displacement());
  const uint32_t signed_base = base | (instr.displacement() >= 0 ? kAddsOffset : 0);
  if (detail == Detail::kWordAddress) return signed_base | offset;
  if (detail == Detail::kFloatAddress) return signed_base | offset / 4;
  return signed_base | 1 << 22 | offset >> 4 << 8 | (offset & 15);
}

// The lane's size and the place of its byte go in the fields "op" and "cmode".
uint32_t LaneConstantField(uint32_t lane, unsigned size) {
  const unsigned place = lane == 0 ? 0 : Log2(lane) / 8;
  const uint32_t byte = lane >> 8 * place;
  constexpr uint32_t kModes[] = {0xe00, 0x800, 0x000, 0xe20};
  return kModes[Log2(size)] | place << 9 | byte >> 7 << 24 | (byte >> 4 & 7) << 16 | (byte & 15);
}

// The highest set bit of these seven gives the lane's size.
uint32_t CountField(uint32_t bits) { return (bits & 63) << 16 | bits >> 6 << 7; }

uint32_t LaneField(uint32_t lane, unsigned size) {
  const uint32_t code = lane * size | (size == 1 ? 8 : 0) | (size == 2 ? 1 : 0);
  return code >> 2 << 21 | (code & 3) << 5;
}

uint32_t DetailField(const Instr& instr, Detail detail) {
  const uint32_t value = instr.immediate;
  const uint32_t lowest = value & 0xff;
  const uint32_t width = value >> 8;
  switch (detail) {
    case Detail::kNoDetail: return 0;
    case Detail::kRotatedByte: {
      const std::optional<uint32_t> field = RotatedField(value);
      if (!field.has_value()) Bug("an immediate is not a rotated byte");
      return *field;
    }
    case Detail::kShift:
    case Detail::kShiftKind:
    case Detail::kCoreList: return value;
    case Detail::kHalfword: return value >> 12 << 16 | (value & 0xfff);
    case Detail::kFieldToExtract: return (width - 1) << 16 | lowest << 7;
    case Detail::kFieldToInsert: return (lowest + width - 1) << 16 | lowest << 7;
    case Detail::kRotation: return value / 8 << 10;
    case Detail::kDoubleList: return 2 * value;
    case Detail::kFloatByte: return value >> 4 << 16 | (value & 15);
    case Detail::kLaneConstant: return LaneConstantField(value, instr.size);
    case Detail::kLeftCount: return CountField(8 * instr.size + value);
    case Detail::kRightCount: return CountField(16 * instr.size - value);
    case Detail::kWidening: return CountField(8 * instr.size);
    case Detail::kByteIndex: return value << 8;
    case Detail::kLane: return LaneField(value, instr.size);
    case Detail::kLaneToSplat: return (2 * value + 1) * instr.size << 16;
    case Detail::kSplat: return (instr.size & 1) << 22 | (instr.size & 2) << 4;
    case Detail::kTable: return IsQuad(instr.regs[1]) ? 1 << 8 : 0;
    default: return AddressField(instr, detail);
  }
}

}  // namespace

uint32_t Encode(const Instr& instr) {
  const Encoding& encoding = EncodingOf(instr.opcode);
  assert(!encoding.is_pseudo && (encoding.sizes == 0 || (encoding.sizes & instr.size) != 0));
  assert(encoding.is_conditional() || instr.condition == Condition::kAlways);
  uint32_t word = encoding.bits | IndexOf(instr.condition) << 28;
  for (unsigned i = 0; i < encoding.num_regs; ++i) {
    word |= RegisterField(instr.regs[i], encoding.regs[i].shift);
  }
  if (encoding.has_floats && instr.size == 8) word |= 1 << 8;
  if (encoding.has_vectors && IsQuad(instr.regs[0])) word ^= QuadBits(encoding.detail);
  if (encoding.lane_shift != 0) word |= Log2(instr.size) << encoding.lane_shift;
  return word | DetailField(instr, encoding.detail);
}

uint32_t EncodeBranch(Condition condition, bool links) {
  return IndexOf(condition) << 28 | (links ? 0x0b000000 : 0x0a000000);
}

void StoreDistance(int32_t distance, uint8_t* instruction) {
  uint32_t word = 0;
  std::memcpy(&word, instruction, sizeof(word));
  const unsigned group = word >> 25 & 7;
  if (group == 0b101) {
    Check(FitsSigned(distance, 26), "a branch is out of range");
    word |= distance >> 2 & 0xffffff;
  } else {
    const bool is_float = group == 0b110;
    const uint32_t offset = std::abs(distance) / (is_float ? 4 : 1);
    Check(FitsUnsigned(offset, is_float ? 8 : 12), "a literal is out of range");
    word = (distance < 0 ? word & ~kAddsOffset : word) | offset;
  }
  StoreNumber(instruction, word, sizeof(word));
}

}  // namespace floe::arm32
