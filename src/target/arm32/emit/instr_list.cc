#include "src/target/arm32/emit/instr_list.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>

#include "src/support/bits.h"
#include "src/support/check.h"
#include "src/target/arm32/isa/frame_registers.h"

namespace floe::arm32 {
namespace {

// How far back the last access through the same pointer may lie, in a sandbox.
constexpr uint32_t kRegionHorizon = 12;

// The lowest rotated byte of a number that isn't zero.
uint32_t LowestPiece(uint32_t value) {
  return IsRotatedByte(value) ? value : value & 0xffU << (std::countr_zero(value) & ~1);
}

// The part of a displacement that the form can hold, leaving a round number.
int32_t NearPart(Opcode opcode, int32_t displacement) {
  switch (EncodingOf(opcode).detail) {
    case Detail::kWordAddress: return displacement % 4096;
    case Detail::kHalfAddress: return displacement % 256;
    case Detail::kFloatAddress: return displacement % 1024 / 4 * 4;
    default: return 0;
  }
}

bool Writes(const Instr& instr, Reg reg) {
  const Encoding& encoding = EncodingOf(instr.opcode);
  if (encoding.is_pseudo) return instr.regs[0] == reg;
  if (encoding.detail == Detail::kCoreList) return (instr.immediate & UnitsOf(reg)) != 0;
  for (unsigned i = 0; i < encoding.num_regs; ++i) {
    if ((encoding.results >> i & 1) != 0 && instr.regs[i] == reg) return true;
  }
  return encoding.indexing != Indexing::kOffset && instr.base == reg;
}

}  // namespace

void InstrList::Reset(Features features, CodeOutput* out) {
  instrs_.clear();
  features_ = features;
  out_ = out;
  fence_ = 0;
}

void InstrList::AddIf(Condition condition, const Instr& instr) {
  for (const Condition step : StepsOf(condition)) Add(instr.If(step));
}

void InstrList::BeginRun(Condition condition) {
  if (run_condition_ != Condition::kAlways) {
    for (Instr& instr : std::span(instrs_).subspan(run_begin_)) {
      Check(instr.condition == Condition::kAlways && EncodingOf(instr.opcode).is_conditional(),
            "an instruction can't be predicated");
      instr.condition = run_condition_;
    }
  }
  run_begin_ = size();
  run_condition_ = condition;
  Fence();
}

void InstrList::Bind(CodeLabel label) {
  Add(Instr::To(kLabel, label));
  Fence();
}

void InstrList::Move(Reg to, Reg from, Condition condition) {
  if (to == from) return;
  if (IsCore(to))
    return AddIf(condition, Instr::Of(IsCore(from) ? kMovR : kVmovFromSingle, {to, from}));
  if (IsCore(from)) return AddIf(condition, Instr::Of(kVmovToSingle, {to, from}));
  if (!IsQuad(to))
    return AddIf(condition, Instr::Of(kVmov, {to, from}).Sized(IsDouble(to) ? 8 : 4));
  if (condition == Condition::kAlways) return Add(kVorr, {to, from, from});
  for (const unsigned half : {0, 1}) Move(HalfOf(to, half), HalfOf(from, half), condition);
}

// Every step goes the same way, so sp never passes its goal.
void InstrList::AddOffset(Reg to, Reg from, int32_t offset) {
  if (offset == 0) return Move(to, from);
  for (uint32_t rest = offset < 0 ? -static_cast<uint32_t>(offset) : offset; rest != 0; from = to) {
    const uint32_t piece = LowestPiece(rest);
    Add(offset < 0 ? kSubRI : kAddRI, {to, from}, piece);
    rest -= piece;
  }
}

void InstrList::LoadAddress(Reg to, const MemoryOperand& memory) {
  if (memory.scale == 0) return AddOffset(to, memory.base, memory.displacement);
  Add(kAddRR, {to, memory.base, memory.index}, ShiftBy(Shift::kLsl, Log2(memory.scale)));
  AddOffset(to, to, memory.displacement);
}

void InstrList::LoadConstant(Reg to, uint64_t bits) {
  const uint32_t low = bits;
  if (IsCore(to)) {
    if (IsRotatedByte(low)) return Add(kMovI, {to}, low);
    if (IsRotatedByte(~low)) return Add(kMvnI, {to}, ~low);
    // The pair is no longer than a load and its literal, and needs no memory.
    Add(kMovw, {to}, low & 0xffff);
    if (low > 0xffff) Add(kMovt, {to}, low >> 16);
    return;
  }
  const unsigned size = IsSingle(to) ? 4 : 8;
  if (!IsSingle(to) && TryLaneConstant(to, bits)) return;
  if (IsQuad(to)) {
    LoadConstant(HalfOf(to, 0), bits);
    return Move(HalfOf(to, 1), HalfOf(to, 0));
  }
  if (size == 4) bits = low;
  if (const std::optional<uint32_t> field = FloatField(bits, size)) {
    return Add(Instr::Of(kVmovI, {to}, *field).Sized(size));
  }
  Add({.opcode = kConstant,
       .regs = {to},
       .immediate = low,
       .id = static_cast<uint32_t>(bits >> 32)});
}

bool InstrList::TryLaneConstant(Reg to, uint64_t bits) {
  if (!features_.has(kNeon)) return false;
  const auto make = [&](Opcode opcode, unsigned size, uint32_t lane) {
    Add(Instr::Of(opcode, {to}, lane).Sized(size));
    return true;
  };
  const auto is_one_byte = [](uint32_t lane) {
    return lane == 0 || lane >> (std::countr_zero(lane) & ~7) <= 0xff;
  };
  for (const unsigned size : {4, 2, 1}) {
    if (std::rotr(bits, 8 * static_cast<int>(size)) != bits) break;
    const uint32_t lane = bits & LowMask(8 * size);
    const uint32_t inverse = ~bits & LowMask(8 * size);
    if (is_one_byte(lane)) return make(kVmovLanes, size, lane);
    if (is_one_byte(inverse)) return make(kVmvnLanes, size, inverse);
  }
  uint32_t full_bytes = 0;
  for (unsigned i = 0; i < 8; ++i) {
    const uint8_t byte = bits >> 8 * i;
    if (byte != 0 && byte != 0xff) return false;
    full_bytes |= (byte & 1) << i;
  }
  return make(kVmovLanes, 8, full_bytes);
}

void InstrList::Access(Instr instr, MemoryOperand memory) {
  const Opcode opcode = instr.opcode;
  if (!Reaches(opcode, memory.scale, memory.displacement) && memory.scale != 0) {
    LoadAddress(kIp, {memory.base, 0, memory.index, memory.scale});
    memory = {kIp, memory.displacement};
  }
  if (!Reaches(opcode, memory.scale, memory.displacement)) {
    const int32_t near = NearPart(opcode, memory.displacement);
    AddOffset(kIp, memory.base, memory.displacement - near);
    memory = {kIp, near};
  }
  Add(instr.At(memory));
}

MemoryOperand InstrList::Confine(Opcode access, MemoryOperand memory, unsigned bits) {
  if (memory.scale != 0 || !Reaches(access, 0, memory.displacement)) {
    LoadAddress(kIp, memory);
    memory = {kIp};
  }
  if (!RegionPointerHolds(memory.base)) Add(kBfi, {kRegionPointer, memory.base}, BitField(0, bits));
  return {kRegionPointer, memory.displacement};
}

bool InstrList::RegionPointerHolds(Reg address) const {
  const uint32_t first = std::max(fence_, size() - std::min(size(), kRegionHorizon));
  for (uint32_t i = size(); i-- > first;) {
    const Instr& instr = instrs_[i];
    if (Writes(instr, kRegionPointer)) return instr.regs[1] == address;
    if (Writes(instr, address) || DescriptorOf(instr.opcode).has(Descriptor::kCalls)) break;
  }
  return false;
}

void InstrList::Transfer(Reg reg, MemoryOperand memory, bool is_load) {
  if (IsCore(reg)) return Access(Instr::Of(is_load ? kLdr : kStr, {reg}), memory);
  const Opcode opcode = is_load ? kVldr : kVstr;
  if (!IsQuad(reg)) return Access(Instr::Of(opcode, {reg}).Sized(IsDouble(reg) ? 8 : 4), memory);
  if (!Reaches(opcode, memory.scale, memory.displacement) ||
      !Reaches(opcode, 0, int64_t{memory.displacement} + 8) || memory.displacement == 0) {
    return Access(Instr::Of(is_load ? kVld1 : kVst1, {reg}), memory);
  }
  for (const int half : {0, 1}) {
    Add(Instr::Of(opcode, {HalfOf(reg, half)}, {memory.base, memory.displacement + 8 * half})
            .Sized(8));
  }
}

}  // namespace floe::arm32
