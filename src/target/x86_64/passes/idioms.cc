#include "src/target/x86_64/passes/idioms.h"
#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include "src/target/x86_64/isa/forms.h"

namespace floe::x86_64 {
namespace {

// Nothing reads the flags of these forms: selection uses kAddFlagsRR and kAddFlagsRI for that.
void ImproveAdd(MachineCfg& code, MachineInst& add) {
  const std::span<Operand> operands = code.operands(add);
  const bool has_immediate = add.opcode == kAddRI;
  if (!has_immediate && operands[2].reg == operands[0].reg) std::swap(operands[1], operands[2]);
  if (operands[1].reg != operands[0].reg) {
    add.opcode = kLeaRM;
    add.address = {.displacement = static_cast<int32_t>(std::exchange(add.immediate, 0)),
                   .scale = static_cast<uint8_t>(has_immediate ? 0 : 1),
                   .has_base = true};
    operands[0].rule = {Role::kDef};
  } else if (add.immediate == 1 || add.immediate == -1) {
    add.opcode = std::exchange(add.immediate, 0) == 1 ? kIncR : kDecR;
  }
}

void ImproveBody(MachineCfg& code, std::span<const MachineInstId> body) {
  const auto uses_flags = [&](MachineInstId id) {
    return code.descriptor(code[id]).has(Descriptor::kReadsFlags | Descriptor::kWritesFlags);
  };
  // The next instruction to use the flags, as far as that has been looked for.
  auto next_user = body.begin();
  for (auto at = body.begin(); at != body.end(); ++at) {
    MachineInst& inst = code[*at];
    if (inst.opcode == kAddRR || inst.opcode == kAddRI) {
      ImproveAdd(code, inst);
    } else if (inst.opcode == kCmpRI && inst.immediate == 0) {
      const Operand value = code.operands(inst).front();
      inst.opcode = kTestRR;
      code.SetOperands(inst, std::array{value, value});
    } else if (inst.opcode == kMovRI && inst.immediate == 0) {
      if (next_user <= at) next_user = std::find_if(at, body.end(), uses_flags);
      if (next_user != body.end() && code.descriptor(code[*next_user]).has(Descriptor::kReadsFlags))
        continue;
      inst.opcode = kXorSelfR;
      inst.size = 4;  // That clears the rest.
    }
  }
}

}  // namespace

void UseIdioms(MachineCfg& code) {
  for (const NodeId node : code.nodes()) ImproveBody(code, code.body(node));
}

}  // namespace floe::x86_64
