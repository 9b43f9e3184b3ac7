#include "src/target/arm32/emit/prologue.h"
#include <bit>
#include <cstdint>
#include "src/code/cfi.h"

namespace floe::arm32 {
namespace {

uint16_t DwarfNumber(Reg reg) { return kRegisterFile.dwarf(reg).number; }

// The saved registers lie in the order of their numbers.
void DescribeCore(const FrameShape& shape, Assembler& out) {
  auto offset = -static_cast<int32_t>(shape.room + shape.core_bytes());
  for (uint32_t rest = shape.core; rest != 0; rest &= rest - 1, offset += 4)
    out.Frame(Cfi::Offset(std::countr_zero(rest), offset));
}

void DescribeDoubles(const FrameShape& shape, Assembler& out) {
  auto offset = -static_cast<int32_t>(shape.pushed_bytes());
  for (unsigned i = 0; i < shape.num_doubles; ++i, offset += 8)
    out.Frame(Cfi::Offset(DwarfNumber(D(shape.first_double + i)), offset));
}

}  // namespace

// The frame's address is counted from sp, from ip while pages are probed, and at last from the
// frame pointer, if there is one.
void WriteDescribedPrologue(std::span<const Instr> prologue, const FrameShape& shape,
                            Assembler& out) {
  Reg base = kSp;
  uint32_t distance = 0;
  const auto rebase = [&](Reg to, uint32_t further) {
    if (base == kFramePointer) return;
    base = to;
    distance += further;
    out.Frame(Cfi::DefCfa(DwarfNumber(base), static_cast<int32_t>(distance)));
  };
  for (const Instr& instr : prologue) {
    out.Emit(instr);
    const Reg to = instr.regs[0];
    const bool follows_base =
        instr.regs[1] == base && (to == kSp || to == kIp || to == kFramePointer);
    if (instr.opcode == kPush || instr.opcode == kStrPre) {
      rebase(kSp, shape.core_bytes());
      DescribeCore(shape, out);
    } else if (instr.opcode == kVpush) {
      rebase(kSp, shape.double_bytes());
      DescribeDoubles(shape, out);
    } else if (follows_base && (instr.opcode == kSubRI || instr.opcode == kAddRI)) {
      rebase(to, instr.opcode == kSubRI ? instr.immediate : -instr.immediate);
    } else if (follows_base && instr.opcode == kMovR) {
      rebase(to, 0);
    }
  }
}

}  // namespace floe::arm32
