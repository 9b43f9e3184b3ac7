#include "src/sandbox/passes/editor.h"

#include <utility>

namespace floe::sandbox {
namespace {

constexpr uint32_t kPassingWeight = 1 << 20;

}  // namespace

Value Editor::Constant(Type type, int64_t number) {
  if (type.is_vector()) return cfg_.Append({Op::kSplat, type, Constant(type.lane(), number)});
  if (type.bits() <= 64) return cfg_.Const(type, number);
  return cfg_.Append({Op::kSExt, type, cfg_.Const(kI64, number)});
}

void Editor::MakeZero(Value value) {
  const Value zero = cfg_.Zero(cfg_.type(value));
  cfg_[value] = cfg_[zero];
}

Value Editor::Compare(IntPredicate predicate, Value a, Value b) {
  return cfg_.Append({Op::kICmp, cfg_.type(a).WithLane(kI1), a, b, predicate});
}

Value Editor::Resize(Value value, Type type) {
  const uint32_t bits = cfg_.type(value).bits();
  if (bits == type.bits()) return value;
  return cfg_.Append({bits < type.bits() ? Op::kZExt : Op::kTrunc, type, value});
}

Value Editor::Offset(Value address, uint32_t offset) {
  return offset == 0 ? address : cfg_.Append({Op::kOffset, word_, address, offset});
}

Value Editor::Load(Type type, Value address) {
  return cfg_.Append({Op::kLoad, type, address, {}, Access::Aligned(word_.bytes())});
}

void Editor::Store(Value address, Value value) {
  cfg_.Append({Op::kStore, kVoid, address, value, Access::Aligned(word_.bytes())});
}

void Editor::CopyBytes(Value to, Value from, uint32_t size) {
  const Value operands[] = {to, from, Word(size)};
  cfg_.Append({Op::kMemCopy, kVoid, {}, cfg_.AddList(operands), Access()});
}

Inst Editor::GateCall(Service service, std::span<const Value> args) {
  Value operands[] = {cfg_.Const(kI32, IndexOf(service)), Word(0), Word(0)};
  for (size_t i = 0; i < args.size() && i < 2; ++i) operands[i + 1] = Resize(args[i], word_);
  return {Op::kCall, service == Service::kSetJump ? kI32 : kVoid, cfg_.Helper(kGateName),
          cfg_.AddList(operands),
          cfg_.AddCallSite({.returns_twice = service == Service::kSetJump})};
}

void Editor::Trap(Fault fault) {
  Store(Word(kFaultWord), cfg_.Const(kI8, IndexOf(fault)));
  cfg_.Append({Op::kTrap, kVoid});
}

NodeId Editor::TrapNode(Fault fault) {
  NodeId& node = traps_[IndexOf(fault)];
  if (node != kNo<NodeId>) return node;
  node = cfg_.AddNode();
  cfg_.StartBody(node);
  Trap(fault);
  cfg_.Append({Op::kUnreachable, kVoid});
  return node;
}

void Editor::TrapIf(Value condition, Fault fault) {
  if (cfg_.type(condition).is_vector()) {
    condition = cfg_.Append({Op::kReduce, kI1, condition, {}, Op::kOr});
  }
  const NodeId from = cfg_.current_node();
  cfg_.Append({Op::kBranch, kVoid, condition});
  if (shelf_ == kNo<NodeId>) {
    shelf_ = cfg_.AddNode();
    cfg_.StartBody(shelf_);
    cfg_.Append({Op::kUnreachable, kVoid});
  }
  if (!std::exchange(is_split_, true)) cfg_.TransferEdges(from, shelf_);
  const NodeId trap = TrapNode(fault);
  const NodeId next = cfg_.AddNode();
  cfg_.AddEdge({.from = from, .to = trap, .weight = 1});
  cfg_.AddEdge({.from = from, .to = next, .weight = kPassingWeight});
  cfg_.StartBody(next);
}

CfgNode Editor::BeginNode(NodeId node) {
  const CfgNode old = cfg_.node(node);
  cfg_.StartBody(node);
  return old;
}

void Editor::EndNode() {
  if (std::exchange(is_split_, false)) cfg_.TransferEdges(shelf_, cfg_.current_node());
}

}  // namespace floe::sandbox
