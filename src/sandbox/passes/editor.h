// What the sandbox's passes and stubs append to a function.

#ifndef FLOE_SRC_SANDBOX_PASSES_EDITOR_H_
#define FLOE_SRC_SANDBOX_PASSES_EDITOR_H_

#include <array>
#include <cstdint>

#include "src/ir/cfg.h"
#include "src/sandbox/layout.h"

namespace floe::sandbox {

// Serves one pass over one function. All goes to the Cfg's current node.
class Editor {
 public:
  explicit Editor(Cfg& cfg) : cfg_(cfg), word_(cfg.pointer_type()) { traps_.fill(kNo<NodeId>); }

  Cfg& cfg() const { return cfg_; }
  Type word() const { return word_; }

  Value Word(uint64_t bits) { return cfg_.Const(word_, bits); }
  // Of any integer type, in every lane.
  Value Constant(Type type, int64_t number);
  // Turns the value itself into a zero of its type.
  void MakeZero(Value value);
  Value Binary(Op op, Value a, Value b) { return cfg_.Append({op, cfg_.type(a), a, b}); }
  Value Compare(IntPredicate predicate, Value a, Value b);
  // Between integer types, with zeros.
  Value Resize(Value value, Type type);
  Value Offset(Value address, uint32_t offset);

  // `address` is aligned to a word.
  Value Load(Type type, Value address);
  void Store(Value address, Value value);
  void CopyBytes(Value to, Value from, uint32_t size);
  Value LoadStackPointer() { return Load(word_, Word(kStackPointerWord)); }
  void StoreStackPointer(Value value) { Store(Word(kStackPointerWord), value); }

  // `args` are integers, of which those past the second are dropped.
  Inst GateCall(Service service, std::span<const Value> args);

  void Trap(Fault fault);
  // Ends the current node, and goes on in a new one. Any lane of the condition counts.
  void TrapIf(Value condition, Fault fault);
  // A node that traps. This ends the current node's body.
  NodeId TrapNode(Fault fault);

  // Gives the node an empty body, and returns the old one. Its edges are kept aside until
  // EndNode gives them to whichever node is current by then.
  CfgNode BeginNode(NodeId node);
  void EndNode();

 private:
  Cfg& cfg_;
  const Type word_;
  std::array<NodeId, kNumFaults> traps_;
  NodeId shelf_ = kNo<NodeId>;  // An unreachable node, which holds those edges.
  bool is_split_ = false;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_PASSES_EDITOR_H_
