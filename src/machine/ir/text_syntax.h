// What the printer and the parser of machine code agree on. docs/ir.md gives the syntax.

#ifndef FLOE_SRC_MACHINE_IR_TEXT_SYNTAX_H_
#define FLOE_SRC_MACHINE_IR_TEXT_SYNTAX_H_

#include <cstddef>
#include <iterator>
#include <string_view>

#include <utility>
#include "src/ir/text/syntax.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe::syntax {

inline constexpr std::string_view kRoles[] = {"use", "def", "tied", "early"};
inline constexpr std::string_view kSlotRanks[] = {"", "exposed", "array", "canary"};
inline constexpr std::string_view kMemorySpaces[] = {"", "frame", "pool"};

// A number or a symbol follows some of these words.
inline constexpr std::string_view kAnchors[] = {
    "", "slot", "incoming", "outgoing", "pool", "label", "table", "", "got", "tlsoffset", "tlsgot"};
static_assert(std::size(kAnchors) == IndexOf(Anchor::kTlsGot) + 1);

constexpr bool HasSymbol(Anchor anchor) { return anchor >= Anchor::kSymbol; }
constexpr bool HasNumber(Anchor anchor) {
  return anchor == Anchor::kSlot || (anchor >= Anchor::kPool && anchor <= Anchor::kTable);
}

inline constexpr Flag<FrameNeeds> kFrameFlags[] = {
    {"calls", &FrameNeeds::makes_calls},
    {"returns_twice", &FrameNeeds::calls_returns_twice},
    {"moves_stack_pointer", &FrameNeeds::moves_stack_pointer},
    {"frame_pointer", &FrameNeeds::needs_frame_pointer},
    {"misaligned", &FrameNeeds::may_be_misaligned}};

inline constexpr std::pair<std::string_view, FramePlace FrameLayout::*> kFramePlaces[] = {
    {"locals", &FrameLayout::locals},
    {"incoming", &FrameLayout::incoming},
    {"outgoing", &FrameLayout::outgoing}};

// The rule of operand `i` where the text gives none. A fixed register is always written.
constexpr OperandRule ImpliedRule(const Descriptor& form, size_t i, bool is_result) {
  if (!is_result) return {};
  if (i >= form.num_operands || form.operands[i].role == Role::kUse) return {Role::kDef};
  return {.role = form.operands[i].role, .tied = form.operands[i].tied};
}

// What a value is unless the text declares it.
inline VRegInfo ImpliedInfo(const MachineCfg& code) {
  return {RegClass{0}, code.registers().classes[0].bytes};
}

// Every target has this form, whose immediate is the SymbolId that it calls.
inline constexpr std::string_view kTlsCall = "TlsCall";

}  // namespace floe::syntax

#endif  // FLOE_SRC_MACHINE_IR_TEXT_SYNTAX_H_
