#include "src/sandbox/passes/guest_editor.h"

namespace floe::sandbox {
namespace {

constexpr uint32_t kPassingWeight = 1 << 20;

}  // namespace

void GuestEditor::MakeZero(Value value) {
  const Value zero = cfg_.Zero(cfg_.type(value));
  cfg_[value] = cfg_[zero];
}

void GuestEditor::CopyBytes(Value to, Value from, uint32_t size) {
  const Value operands[] = {to, from, Word(size)};
  Append({Op::kMemCopy, kVoid, {}, cfg_.AddList(operands), Access()});
}

Inst GuestEditor::GateCall(Service service, std::span<const Value> args) {
  Value operands[] = {cfg_.Const(kI32, IndexOf(service)), Word(0), Word(0)};
  for (size_t i = 0; i < args.size() && i < 2; ++i) operands[i + 1] = Resize(args[i], word());
  return {Op::kCall, service == Service::kSetJump ? kI32 : kVoid, cfg_.Helper(kGateName),
          cfg_.AddList(operands),
          cfg_.AddCallSite({.returns_twice = service == Service::kSetJump})};
}

void GuestEditor::Trap(Fault fault) {
  StoreAligned(Word(kFaultWord), cfg_.Const(kI8, IndexOf(fault)));
  Append({Op::kTrap, kVoid});
}

NodeId GuestEditor::TrapNode(Fault fault) {
  NodeId& node = traps_[IndexOf(fault)];
  if (node == kNo<NodeId>) node = cfg_.AddNode();
  return node;
}

void GuestEditor::WriteTrapNode(NodeId node, Fault fault) {
  Start(node);
  Trap(fault);
  Append({Op::kUnreachable, kVoid});
}

void GuestEditor::WriteTrapNodes() {
  for (size_t fault = 0; fault < traps_.size(); ++fault) {
    if (traps_[fault] != kNo<NodeId>) WriteTrapNode(traps_[fault], static_cast<Fault>(fault));
  }
}

void GuestEditor::TrapIf(Value condition, Fault fault) {
  if (TypeOf(condition).is_vector()) condition = Append({Op::kReduce, kI1, condition, {}, Op::kOr});
  // A trap of its own keeps the check's line, for a backtrace.
  const bool has_lines = cfg_.debug() != nullptr;
  const NodeId trap = has_lines ? cfg_.AddNode() : TrapNode(fault);
  const NodeId next = cfg_.AddNode();
  Branch(condition, {.to = trap, .weight = 1}, {.to = next, .weight = kPassingWeight});
  if (has_lines) WriteTrapNode(trap, fault);
  Start(next);
}

}  // namespace floe::sandbox
