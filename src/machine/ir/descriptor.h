// What the shared passes know about an instruction form. A target's own rows add the encoding.

#ifndef FLOE_SRC_MACHINE_IR_DESCRIPTOR_H_
#define FLOE_SRC_MACHINE_IR_DESCRIPTOR_H_

#include <cstdint>
#include <string_view>

#include <span>
#include "src/machine/ir/registers.h"
#include "src/support/id.h"

namespace floe {

// Indexes a target's descriptors. Every target's table starts with kGenericForms.
enum class Opcode : uint16_t {
  kNop,
  // Opens every node. Its operands are the node's phis, or what arrives in fixed registers: the
  // entry's parameters, and a landing node's exception and selector.
  kHeader,
  // Copies one value to another: result, source.
  kCopy,
  // What the allocator inserts, to carry one value from place to place. None touches the flags.
  kMove,    // Result, source.
  kSpill,   // Source, and the slot's address.
  kReload,  // Result, and the slot's address.
  kJump,    // Takes edge 0. Only an invoke's node has another, which leaves from its call.
  // These mark the parts of the code that make and remove the frame. An epilogue runs to the next
  // terminator.
  kPrologue,
  kPrologueEnd,
  kEpilogue,
  kFirstOfTarget,
};

enum class Role : uint8_t {
  kUse,
  kDef,       // Written after the uses are read, so it may share a register with one.
  kTiedDef,   // Written over the use that OperandRule::tied names.
  kEarlyDef,  // Written while the uses are still needed; also a scratch register.
};

struct OperandRule {
  Role role = Role::kUse;
  Reg fixed = kNo<Reg>;
  uint8_t tied = 0;
};

// What the flags that a form writes say about its first result.
enum class FlagsResult : uint8_t {
  kNothing,
  kSignAndZero,
  kLikeCompareWithZero,  // All that a comparison of it with zero would.
};

struct Descriptor {
  enum Trait : uint16_t {
    kReadsFlags = 1 << 0,
    kWritesFlags = 1 << 1,
    kHasAddress = 1 << 2,
    kLoads = 1 << 3,
    kStores = 1 << 4,
    kHasImmediate = 1 << 5,
    kHasCondition = 1 << 6,
    // Stays even if nothing needs its results. Stores, calls and terminators do so without this.
    kHasEffect = 1 << 7,
    // Clobbers every register that isn't callee-saved.
    kCalls = 1 << 8,
    kTerminates = 1 << 9,
    // The first two uses may be exchanged.
    kCommutes = 1 << 10,
    // The tie is only a preference, as the target has a three-address form to fall back on.
    kMayUntie = 1 << 11,
    // Gives exactly the bytes at its address, so another form can read them from there instead.
    kPlainLoad = 1 << 12,
  };
  static constexpr unsigned kMaxOperands = 7;

  constexpr bool has(unsigned any_of) const { return (traits & any_of) != 0; }
  // Whether all that it does is to write flags that depend on its registers and immediate alone.
  constexpr bool compares_registers() const {
    return (traits & ~(kHasImmediate | kCommutes)) == kWritesFlags && num_operands != 0 &&
           operands[0].role == Role::kUse;
  }

  uint16_t traits = 0;
  // Results first. An address's base and index follow these operands, as plain uses. Calls and
  // their kin list none here; each brings its own.
  uint8_t num_operands = 0;
  OperandRule operands[kMaxOperands] = {};
  // The form that reads operand `memory_operand` from memory instead, or kNop. It reads
  // `memory_bytes`, or if that is 0, as many as the instruction's size.
  Opcode memory_form = Opcode::kNop;
  uint8_t memory_operand = 0;
  uint8_t memory_bytes = 0;
  // The read-modify-write form, which has the result and its tied use in memory; or kNop.
  Opcode rmw_form = Opcode::kNop;
  uint8_t sched_class = 0;  // In the target's own numbering.
  FlagsResult flags_result = FlagsResult::kNothing;
};

static_assert(sizeof(Descriptor) == 32, "a shift finds one");

// A word for each opcode, end to end. Pointers to them would need relocating as Floe starts.
struct FormWords {
  std::string_view operator[](Opcode opcode) const {
    return {letters + starts[IndexOf(opcode)], letters + starts[IndexOf(opcode) + 1]};
  }

  const char* letters = nullptr;
  const uint16_t* starts = nullptr;
};

// What shared code knows of a target's forms.
struct FormTable {
  std::span<const Descriptor> descriptors;
  FormWords names;
};

struct GenericForm {
  std::string_view name;
  Descriptor descriptor = {};
};

inline constexpr GenericForm kGenericForms[] = {
    {"nop"},
    {"header", {.traits = Descriptor::kHasEffect}},
    {"copy",
     {.traits = Descriptor::kMayUntie,
      .num_operands = 2,
      .operands = {{.role = Role::kTiedDef, .tied = 1}, {}}}},
    {"move", {.num_operands = 2, .operands = {{Role::kDef}, {}}}},
    {"spill", {.traits = Descriptor::kHasAddress | Descriptor::kStores, .num_operands = 1}},
    {"reload",
     {.traits = Descriptor::kHasAddress | Descriptor::kLoads,
      .num_operands = 1,
      .operands = {{Role::kDef}}}},
    {"jump", {.traits = Descriptor::kTerminates}},
    {"prologue", {.traits = Descriptor::kHasEffect}},
    {"prologue_end", {.traits = Descriptor::kHasEffect}},
    {"epilogue", {.traits = Descriptor::kHasEffect}},
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_DESCRIPTOR_H_
