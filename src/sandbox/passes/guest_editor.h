// Adds to the editor what the sandbox's passes and stubs write: traps, and calls through the gate.

#ifndef FLOE_SRC_SANDBOX_PASSES_GUEST_EDITOR_H_
#define FLOE_SRC_SANDBOX_PASSES_GUEST_EDITOR_H_

#include <array>
#include <cstdint>
#include <span>

#include "src/ir/editor.h"
#include "src/sandbox/layout.h"

namespace floe::sandbox {

// Serves one pass over one function.
class GuestEditor final : public Editor {
 public:
  explicit GuestEditor(Cfg& cfg) : Editor(cfg) { traps_.fill(kNo<NodeId>); }

  Type word() const { return cfg_.pointer_type(); }
  Value Word(uint64_t bits) { return cfg_.Const(word(), bits); }
  // Turns the value itself into a zero of its type.
  void MakeZero(Value value);

  // `address` is aligned to a word.
  Value LoadAligned(Type type, Value address) {
    return Load(type, address, Access::Aligned(word().bytes()));
  }
  void StoreAligned(Value address, Value value) {
    Store(value, address, Access::Aligned(word().bytes()));
  }
  void CopyBytes(Value to, Value from, uint32_t size);
  Value LoadStackPointer() { return LoadAligned(word(), Word(kStackPointerWord)); }
  void StoreStackPointer(Value value) { StoreAligned(Word(kStackPointerWord), value); }

  // `args` are integers, of which those past the second are dropped.
  Inst GateCall(Service service, std::span<const Value> args);

  void Trap(Fault fault);
  // Splits the node. Any lane of the condition counts.
  void TrapIf(Value condition, Fault fault);
  // The node that traps, which WriteTrapNodes fills in once the pass has finished its walks.
  NodeId TrapNode(Fault fault);
  void WriteTrapNodes();

 private:
  void WriteTrapNode(NodeId node, Fault fault);

  std::array<NodeId, kNumFaults> traps_;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_PASSES_GUEST_EDITOR_H_
