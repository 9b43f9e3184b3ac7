// One machine instruction, over virtual registers.

#ifndef FLOE_SRC_MACHINE_IR_MACHINE_INST_H_
#define FLOE_SRC_MACHINE_IR_MACHINE_INST_H_

#include <cstdint>

#include "src/machine/ir/descriptor.h"
#include "src/machine/ir/registers.h"

namespace floe {

// A virtual register: a value with one definition.
enum class VReg : uint32_t {};
enum class MachineInstId : uint32_t {};

// Keeps its VReg after allocation, so that the result can be checked.
struct Operand {
  bool is_use() const { return rule.role == Role::kUse; }

  VReg vreg;  // None in what is made after allocation, such as a prologue.
  OperandRule rule = {};
  Reg reg = kNo<Reg>;  // The allocator's choice. A phi that starts in its slot has none.
};

static_assert(sizeof(Operand) == 8);

// What an address counts from, besides its registers.
enum class Anchor : uint8_t {
  kNone,
  kSlot,       // SlotId `id`.
  kIncoming,   // This function's stack arguments.
  kOutgoing,   // The stack arguments of the next call.
  kPool,       // PoolId `id`.
  kLabel,      // LabelId `id`.
  kTable,      // The jump table of NodeId `id`.
  kSymbol,     // SymbolId `id`, as are the rest.
  kGot,        // The symbol's entry in the global offset table.
  kTlsOffset,  // The symbol's offset from the thread pointer.
  kTlsGot,     // The entry of the global offset table that holds that offset.
};

enum class MemorySpace : uint8_t { kProgram, kFrame, kPool };

// anchor + base + index * scale + displacement. The registers are the instruction's last operands.
struct Address {
  unsigned num_registers() const { return (has_base ? 1 : 0) + (scale != 0 ? 1 : 0); }
  bool operator==(const Address&) const = default;

  int32_t displacement = 0;
  uint32_t id = 0;
  Anchor anchor = Anchor::kNone;
  uint8_t scale = 0;  // 0 if there is no index.
  MemorySpace space = MemorySpace::kProgram;
  bool has_base : 1 = false;
  bool is_ordered : 1 = false;  // Volatile or atomic: never dropped, repeated or reordered.
};

struct MachineInst {
  Opcode opcode = Opcode::kNop;
  uint8_t size = 0;           // Of the operation, in bytes.
  uint8_t condition : 7 = 0;  // In the target's own numbering.
  // It runs only if `condition` holds, though its form has none. Only if-conversion sets this.
  bool is_predicated : 1 = false;
  uint32_t first_operand = 0;
  uint32_t num_operands = 0;
  Address address = {};
  int64_t immediate = 0;
};

static_assert(sizeof(MachineInst) == 32);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_MACHINE_INST_H_
