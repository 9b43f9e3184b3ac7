// Terminators, edges and phis.
//
// Phis are connected last. By then all their inputs are defined and all edges are known.

#include <algorithm>
#include <bit>
#include <optional>
#include <ranges>
#include <utility>

#include "src/input/bitcode/body/body_reader.h"
#include "src/ir/constant_folder.h"

namespace floe::bitcode {

// ----- Terminators -----

NodeId BodyReader::TakeNode() {
  const uint64_t block = record_.Take();
  return static_cast<NodeId>(errors_.Expect(block < nodes_.size(), "bad block number") ? block : 0);
}

void BodyReader::AddEdge(NodeId to) {
  NodeInfo& target = nodes_[to];
  previous_edge_in_.Add(target.last_edge_in);
  target.last_edge_in = cfg_->AddEdge({.from = cfg_->current_node(), .to = to});
  ++target.num_edges_in;
}

void BodyReader::Terminate(Op op, Value operand, ValueList list) {
  cfg_->Append({op, kVoid, operand, list});
  nodes_[cfg_->current_node()].terminator_number = num_instructions_;
  if (++num_finished_nodes_ == nodes_.size()) return;
  const NodeId next{num_finished_nodes_};
  cfg_->StartBody(next);
  nodes_[next].first_phi = phis_.size();
}

void BodyReader::ReadBranch() {
  AddEdge(TakeNode());
  if (record_.remaining() == 0) return Terminate(Op::kJump);
  AddEdge(TakeNode());
  const Value condition = TakeValue(kI1);
  // Even without optimisation, the other way may name symbols that don't exist.
  if (const Inst inst = InstOf(condition); inst.op() == Op::kConst) {
    certain_edges_.push_back(cfg_->edges(cfg_->current_node())[inst.unsigned_value() != 0 ? 0 : 1]);
  }
  if (expectation_) WeighByExpectation(condition);
  Terminate(Op::kBranch, condition);
}

// Front ends branch on the expected value, or on its comparison with a constant.
void BodyReader::WeighByExpectation(Value condition) {
  constexpr uint32_t kLikelyWeight = 2000;  // As LLVM has it.
  const auto [value, expected] = *std::exchange(expectation_, std::nullopt);
  const std::optional<int64_t> number = cfg_->AsConst(expected);
  if (!number) return;
  bool is_likely = *number != 0;
  if (const Inst test = InstOf(condition); condition != value) {
    if (test.op() != Op::kICmp || test.a() != value || !cfg_->AsConst(test.b())) return;
    is_likely = EvaluateComparison(test.c<IntPredicate>(), *number, *cfg_->AsConst(test.b()));
  }
  const IdRange<EdgeId> edges = cfg_->edges(cfg_->current_node());
  cfg_->edge(edges[0]).weight = is_likely ? kLikelyWeight : 1;
  cfg_->edge(edges[1]).weight = is_likely ? 1 : kLikelyWeight;
}

// Drops the other edges of its node. The phis must be connected, since they count those too.
void BodyReader::JumpAlong(EdgeId id) {
  const Edge edge = cfg_->edge(id);
  (*cfg_)[cfg_->terminator(edge.from)] = {Op::kJump, kVoid};
  cfg_->ClearEdges(edge.from);
  cfg_->AddEdge({.from = edge.from, .to = edge.to, .args = edge.args});
}

void BodyReader::ReadSwitch() {
  const Type type = TakeValueType();
  errors_.Expect(type.is_int(), "a switch is not on an integer");
  const Value selector = TakeValue(type);
  AddEdge(TakeNode());
  operands_.clear();
  while (record_.remaining() != 0) {
    const Value value = Checked(ConstantOperand(record_.Take()), type);
    const Op op = InstOf(value).op();
    errors_.Expect(op == Op::kConst || op == Op::kZero || op == Op::kWords, "bad switch case");
    operands_.push_back(value);
    AddEdge(TakeNode());
  }
  errors_.Expect(AreDistinct(operands_), "two cases of a switch are equal");
  Terminate(Op::kSwitch, selector, cfg_->AddList(operands_));
}

// A wide constant stands as a hash of its words, which only those made for it will share.
bool BodyReader::AreDistinct(std::span<const Value> constants) {
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  words_.clear();
  for (const Value value : constants) {
    const Inst inst = InstOf(value);
    uint64_t key = inst.op() == Op::kConst ? inst.signed_value() : 0;
    if (inst.op() == Op::kWords) {
      for (const uint64_t word : cfg_->words(inst) | std::views::reverse) {
        key = std::rotl(key * kMixer, 32) * kMixer + word;
      }
    }
    words_.push_back(key);
  }
  std::sort(words_.begin(), words_.end());
  return std::ranges::adjacent_find(words_) == words_.end();
}

void BodyReader::ReadIndirectBranch() {
  TakeType();
  const Value address = TakeValue(pointer_type_);
  if (record_.remaining() == 0) return Terminate(Op::kUnreachable);
  while (record_.remaining() != 0) AddEdge(TakeNode());
  Terminate(Op::kIndirectJump, address);
}

void BodyReader::ReadReturn() {
  ValueList results = ValueList::kEmpty;
  if (!cfg_->result_type().is_void()) {
    const Value result = Checked(TakeValue(), cfg_->result_type());
    results = cfg_->AddList({&result, 1});
  }
  Terminate(Op::kReturn, {}, results);
}

LabelId BodyReader::LabelOf(uint64_t block) {
  const bool is_valid = errors_.Expect(block != 0 && block < nodes_.size(), "bad blockaddress");
  const auto node = static_cast<NodeId>(is_valid ? block : 0);
  LabelId& label = nodes_[node].label;
  if (label == kNo<LabelId>) label = cfg_->labels().Add({node});
  return label;
}

// ----- Phis -----

// Pairs of a value and a block, and perhaps fast-math flags after them.
void BodyReader::ReadPhi() {
  const Type type = TakeValueType();
  const CfgNode& node = cfg_->node(cfg_->current_node());
  errors_.Expect(node.body_end - node.body_begin == node.num_phis, "a phi follows an instruction");
  const Phi phi = {cfg_->Append({Op::kPhi, type}), static_cast<uint32_t>(phi_inputs_.size()),
                   record_.remaining() / 2};
  for (uint32_t i = 0; i < phi.num_inputs; ++i) {
    const uint32_t number = next_number_ - static_cast<uint32_t>(DecodeSigned(record_.Take()));
    phi_inputs_.push_back({number, TakeNode()});
  }
  phis_.push_back(phi);
  Define(phi.value);
}

// Edges from the same node share one list, since LLVM requires them to pass the same values.
void BodyReader::ConnectPhis(NodeId node) {
  constexpr char kMismatch[] = "a phi's inputs are not its block's predecessors";
  const NodeInfo& info = nodes_[node];
  const auto phis = std::span(phis_).subspan(info.first_phi, cfg_->node(node).num_phis);
  for (const Phi& phi : phis) {
    if (!errors_.Expect(phi.num_inputs == info.num_edges_in, kMismatch)) return;
  }

  uint32_t num_missing = 0;
  for (EdgeId id = info.last_edge_in; id != kNo<EdgeId>; id = previous_edge_in_[id]) {
    NodeInfo& from = nodes_[cfg_->edge(id).from];
    if (from.successor != node) {
      from.successor = node;
      from.args = cfg_->AddList(phis.size());
      std::ranges::fill(cfg_->list(from.args), kNo<Value>);
      num_missing += phis.size();
    }
    cfg_->edge(id).args = from.args;
  }

  for (uint32_t i = 0; i < phis.size(); ++i) {
    const Type type = TypeOf(phis[i].value);
    for (const PhiInput input :
         std::span(phi_inputs_).subspan(phis[i].first_input, phis[i].num_inputs)) {
      const NodeInfo& from = nodes_[input.from];
      if (!errors_.Expect(from.successor == node && input.value_number < next_number_, kMismatch)) {
        return;
      }
      const Value value = Checked(ValueOf(input.value_number, type), type);
      Value& arg = cfg_->list(from.args)[i];
      num_missing -= arg == kNo<Value> ? 1 : 0;
      arg = value;
    }
  }
  errors_.Expect(num_missing == 0, kMismatch);
}

}  // namespace floe::bitcode
