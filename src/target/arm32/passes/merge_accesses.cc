#include "src/target/arm32/passes/merge_accesses.h"
#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include "llvm/ADT/SmallVector.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/registers.h"

namespace floe::arm32 {
namespace {

using Operands = llvm::SmallVector<Operand, 16>;

// An access to consecutive words, in registers whose numbers rise with the address.
struct Words {
  int64_t end() const { return offset + 4 * int64_t{std::popcount(registers)}; }

  bool is_load;
  Reg base;
  int32_t offset;
  uint32_t registers;
};

bool IsLoad(Opcode opcode) { return opcode == kLdr || opcode == Opcode::kReload; }
bool IsStore(Opcode opcode) { return opcode == kStr || opcode == Opcode::kSpill; }

// If the load or store moves one aligned word, which need not be an access of its own.
std::optional<Words> WordOf(const MachineCfg& code, const MachineInst& inst) {
  const std::span<const Operand> operands = code.operands(inst);
  const Address& address = inst.address;
  if (!IsCore(operands.front().reg) || address.is_ordered || address.scale != 0)
    return std::nullopt;
  const FramePlace place = address.has_base ? FramePlace{operands.back().reg, address.displacement}
                                            : code.Locate(address);
  const bool is_aligned = inst.immediate >= 4 || (!address.has_base && place.displacement % 4 == 0);
  if (!is_aligned) return std::nullopt;
  return Words{IsLoad(inst.opcode), place.base, place.displacement,
               uint32_t{1} << NumberOf(operands.front().reg)};
}

// kNop if there is none.
Opcode FormFor(const Words& words) {
  const int first = std::countr_zero(words.registers);
  if (first % 2 == 0 && words.registers >> first == 0b11 && Reaches(kLdrd, 0, words.offset))
    return words.is_load ? kLdrd : kStrd;
  if (words.offset != 0 && words.offset != 4) return Opcode::kNop;
  return words.is_load ? kLoadMultiple : kStoreMultiple;
}

// Has `access`, which moves `words`, move the word of `next` too.
bool MergeWord(MachineCfg& code, MachineInst& access, Words& words, const MachineInst& next,
               const Words& word) {
  const bool overwrites_base = words.is_load && (words.registers & UnitsOf(words.base)) != 0;
  if (word.is_load != words.is_load || word.base != words.base || overwrites_base) return false;
  const bool goes_below = word.offset < words.offset;
  const Words& low = goes_below ? word : words;
  const Words& high = goes_below ? words : word;
  if (low.end() != high.offset || low.registers >> std::countr_zero(high.registers) != 0)
    return false;
  const Words merged = {low.is_load, low.base, low.offset, low.registers | high.registers};
  const Opcode form = FormFor(merged);
  if (form == Opcode::kNop) return false;

  Operands operands(code.operands(access).begin(), code.operands(access).end());
  operands.insert(operands.begin() + (goes_below ? 0 : std::popcount(words.registers)),
                  code.operands(next).front());
  code.SetOperands(access, operands);
  access.opcode = form;
  access.size = 4;
  access.immediate = 0;
  if (goes_below) access.address = next.address;
  words = merged;
  return true;
}

// `words` are those of `access`, once they have been worked out.
bool MergeAccess(MachineCfg& code, MachineInst& access, std::optional<Words>& words,
                 const MachineInst& next) {
  if (!words) {
    const bool are_alike = IsLoad(next.opcode) ? IsLoad(access.opcode) : IsStore(access.opcode);
    if (are_alike) words = WordOf(code, access);
    if (!words) return false;
  }
  const std::optional<Words> word = WordOf(code, next);
  return word && MergeWord(code, access, *words, next, *word);
}

// Has `access` write back to its base, if `next` adds a constant to that.
bool MergeStep(MachineCfg& code, MachineInst& access, const MachineInst& next) {
  if ((next.opcode != kAddRI && next.opcode != kSubRI) || !access.address.has_base ||
      access.address.scale != 0 || RelativesOf(access.opcode).pre_indexed == Opcode::kNop) {
    return false;
  }
  const Operand value = code.operands(access).front();
  const Operand base = code.operands(access).back();
  const Operand stepped = code.operands(next)[0];
  const auto step = static_cast<int32_t>(next.opcode == kAddRI ? next.immediate : -next.immediate);
  const int32_t offset = access.address.displacement;
  if (stepped.reg != base.reg || code.operands(next)[1].reg != base.reg || value.reg == base.reg ||
      base.reg == kSp || (offset != 0 && offset != step) || !Reaches(access.opcode, 0, step)) {
    return false;
  }

  access.opcode = offset == 0 ? PostIndexed(access.opcode) : PreIndexed(access.opcode);
  access.address.displacement = step;
  Operands operands = {value, base};
  operands.insert(operands.begin() + (value.is_use() ? 0 : 1),
                  {stepped.vreg, {.role = Role::kTiedDef, .tied = 2}, stepped.reg});
  code.SetOperands(access, operands);
  return true;
}

}  // namespace

void MergeAccesses(MachineCfg& code, const Policy& policy) {
  // In a sandbox, an access goes through the region's register, and not through its own base.
  const bool merges_steps = policy.optimize && !policy.is_sandboxed();
  for (const Placement& placement : code.layout()) {
    MachineInst* last = nullptr;
    std::optional<Words> last_words;
    for (const MachineInstId id : code.body(placement.node)) {
      MachineInst& inst = code[id];
      if (code.NeedsNoCode(inst)) continue;
      const bool is_access = IsLoad(inst.opcode) || IsStore(inst.opcode);
      if (last != nullptr && (is_access ? MergeAccess(code, *last, last_words, inst)
                                        : merges_steps && MergeStep(code, *last, inst))) {
        inst.opcode = Opcode::kNop;
        if (is_access) continue;
      } else {
        last = &inst;
      }
      last_words.reset();
    }
  }
}

}  // namespace floe::arm32
