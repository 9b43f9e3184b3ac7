// A function as a whole, and its control flow.
//
// Phis are connected last. By then all their inputs are defined and all edges are known.

#include "src/bitcode/body_reader.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "src/ir/limits.h"

namespace floe::bitcode {

BodyReader::BodyReader(const Module& module, const ModuleTables& tables)
    : module_(module),
      tables_(tables),
      pointer_type_(module.pointer_type),
      values_(tables.constants.end(), kNo<Value>) {}

absl::Status BodyReader::Read(GlobalId function, Cfg& cfg) {
  assert(module_.globals[function].function != nullptr);
  Start(function, cfg);
  const Block& body = tables_.symbol(function).body;
  Cursor cursor(tables_.stream, body, errors_);
  if (cursor.NextRecord(record_)) DeclareNodes(body);
  ReadRecords(cursor);
  Finish();
  return errors_.status();
}

void BodyReader::Start(GlobalId function, Cfg& cfg) {
  cfg_ = &cfg;
  cfg.Reset(module_, function);
  errors_ = {};
  for (const uint32_t number : module_values_used_) values_[number] = kNo<Value>;
  module_values_used_.clear();
  next_number_ = tables_.constants.end();
  values_.truncate(next_number_);
  metadata_.Reset(&tables_.metadata);
  prologue_.clear();
  unexpanded_size_ = num_instructions_ = num_finished_nodes_ = 0;
  has_operand_bundle_ = false;
  nodes_.Clear();
  previous_edge_in_.Clear();
  phis_.clear();
  phi_inputs_.clear();
  certain_edges_.clear();
  pairs_.clear();
  pads_.Clear();
  num_unlanded_invokes_ = 0;
  type_numbers_.clear();

  const Symbol& symbol = tables_.symbol(function);
  const LlvmType& type = *symbol.type;
  cfg.signature() = SignatureOf(type, *symbol.attributes, symbol.convention);
  if (type.element->kind != LlvmType::Kind::kVoid) cfg.set_result_type(ValueType(*type.element));
  if (type.count > kMaxArguments) {
    errors_.PastLimit("the number of parameters", kMaxArguments);
  } else {
    for (const LlvmType::Field& param : type.fields) Define(cfg.AddParam(ValueType(*param.type)));
  }
  CheckPointerArguments(cfg.signature(), cfg.params());
  constants_.Reset(next_number_);
}

// Each block and each value takes some bits of the body, which bounds what the body can claim.
void BodyReader::DeclareNodes(const Block& body) {
  constexpr uint64_t kDeclareBlocks = 1;
  const uint64_t max_records = std::min<uint64_t>(body.bits() / 4, 1 << 30);
  max_number_ = next_number_ + max_records;
  const uint64_t count = record_.Take();
  if (!errors_.Expect(record_.code() == kDeclareBlocks && count != 0 && count <= max_records,
                      "bad number of blocks")) {
    return;
  }
  const uint32_t limit = module_.limits.function_size;
  if (count > limit) return errors_.PastLimit("the number of blocks", limit);
  nodes_.Assign(count, {});
  for (uint32_t i = 0; i < count; ++i) cfg_->AddNode();
  cfg_->StartBody(NodeId::kEntry);

  const GlobalId function = cfg_->function();
  for (auto label = tables_.labels.lower_bound({function, 0});
       label != tables_.labels.end() && label->first.first == function; ++label) {
    cfg_->labels()[LabelOf(label->first.second)].symbol = label->second;
  }
}

void BodyReader::ReadNestedBlock(const Block& block) {
  if (block.id == BlockId::kConstants) {
    if (!errors_.Expect(num_instructions_ == 0, "constants follow instructions")) return;
    constants_.Read(tables_.stream, block, tables_.types, record_, errors_);
    next_number_ = constants_.end();
    values_.resize(next_number_, kNo<Value>);
  } else if (block.id == BlockId::kMetadata && tables_.may_have_weights) {
    metadata_.Read(tables_.stream, block, tables_.constants, record_, errors_);
  } else if (block.id == BlockId::kAttachments && nodes_.size() > 1 && metadata_.has_weights() &&
             !tables_.ignores_weights) {
    ReadAttachments(block);
  }
}

// A record is an instruction's number, in rising order, then pairs of a kind and a node. The
// function's own record lacks the number.
void BodyReader::ReadAttachments(const Block& block) {
  constexpr uint64_t kProfileKind = 2;
  uint32_t node = 0;
  for (Cursor cursor(tables_.stream, block, errors_); cursor.NextRecord(record_);) {
    if (record_.remaining() % 2 == 0) continue;
    const uint64_t instruction = record_.Take();
    while (record_.remaining() != 0) {
      const uint64_t kind = record_.Take();
      const uint64_t metadata = record_.Take();
      if (kind != kProfileKind) continue;
      while (node < nodes_.size() && nodes_[NodeId{node}].terminator_number < instruction) ++node;
      if (node == nodes_.size() || nodes_[NodeId{node}].terminator_number != instruction) continue;
      const IdRange<EdgeId> edges = cfg_->edges(NodeId{node++});
      const std::span<const uint32_t> weights = metadata_.FindWeights(metadata);
      if (weights.size() != edges.size()) continue;
      for (uint32_t i = 0; i < edges.size(); ++i) cfg_->edge(edges[i]).weight = weights[i];
    }
  }
}

void BodyReader::Finish() {
  errors_.Expect(num_finished_nodes_ == nodes_.size() && !nodes_.empty(), "a body ends too soon");
  errors_.Expect(next_number_ == values_.size(), "a value is used but never defined");
  CheckSize();
  if (!errors_.ok()) return;
  errors_.Expect(nodes_[NodeId::kEntry].num_edges_in == 0 && cfg_->phis(NodeId::kEntry).empty(),
                 "the entry block has a predecessor or a phi");
  ++prologue_depth_;  // An input that needs code has no better place.
  for (const NodeId node : cfg_->nodes()) {
    if (cfg_->node(node).num_phis != 0 && errors_.ok()) ConnectPhis(node);
  }
  --prologue_depth_;
  if (errors_.ok()) ConnectPads();
  if (!errors_.ok()) return;
  for (const EdgeId edge : certain_edges_) JumpAlong(edge);
  PlacePrologue();
  cfg_->RemoveCopies();
  DropUnusedPairs();
}

void BodyReader::PlacePrologue() {
  if (prologue_.empty()) return;
  const CfgNode entry = cfg_->node(NodeId::kEntry);
  cfg_->StartBody(NodeId::kEntry);
  for (const Value value : prologue_) cfg_->Place(value);
  for (uint32_t i = entry.body_begin; i < entry.body_end; ++i) cfg_->Place(cfg_->body_entry(i));
}

// Nearly every pair is only taken apart again. Without it, the function may need no legalising.
void BodyReader::DropUnusedPairs() {
  if (pairs_.empty()) return;
  is_used_.Assign(cfg_->values().size(), false);
  const auto mark = [this](Value value) { is_used_[value] = true; };
  for (const NodeId node : cfg_->nodes()) {
    for (const Value value : cfg_->body(node)) cfg_->ForEachOperand(InstOf(value), mark);
  }
  for (const EdgeId edge : cfg_->all_edges()) {
    std::ranges::for_each(cfg_->list(cfg_->edge(edge).args), mark);
  }
  for (const Value pair : pairs_) {
    if (!is_used_[pair]) cfg_->Replace(pair, cfg_->list(InstOf(pair).list())[0]);
  }
  cfg_->RemoveCopies();
}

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
  Terminate(Op::kBranch, condition);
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
