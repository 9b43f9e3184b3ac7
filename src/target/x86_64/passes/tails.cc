#include "src/target/x86_64/passes/tails.h"
#include <algorithm>
#include <cstddef>
#include <span>
#include "src/machine/passes/frame_layout.h"
#include "src/target/x86_64/isa/forms.h"

namespace floe::x86_64 {
namespace {

// The most instructions before the jump, and before the epilogue.
constexpr ptrdiff_t kMaxDispatch = 22;
constexpr ptrdiff_t kMaxBeforeReturn = 2;
constexpr ptrdiff_t kMaxPops = 2;  // Besides the frame pointer's.

}  // namespace

bool IsWorthCopying(const MachineCfg& code, NodeId tail) {
  const std::span<const MachineInstId> body = code.body(tail);
  const auto count = [&](std::span<const MachineInstId> insts, Opcode opcode) {
    return std::ranges::count(insts, opcode, [&](MachineInstId id) { return code[id].opcode; });
  };
  const auto length_before = [&](size_t end) {
    const std::span<const MachineInstId> insts = body.subspan(1, end - 1);
    return std::ssize(insts) - count(insts, Opcode::kNop);
  };
  if (!code.edges(tail).empty()) return length_before(body.size() - 1) <= kMaxDispatch;
  return code.terminator(tail).opcode == kReturn && count(body, kProbe) == 0 &&
         length_before(EpilogueIndex(code, tail)) <= kMaxBeforeReturn &&
         count(body, kPopR) <= kMaxPops + (code.frame().needs_frame_pointer ? 1 : 0);
}

}  // namespace floe::x86_64
