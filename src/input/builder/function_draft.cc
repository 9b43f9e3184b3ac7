#include "src/input/builder/function_draft.h"

#include <utility>

#include "src/input/builder/handles.h"
#include "src/input/builder/source_draft.h"
#include "src/ir/debug_info.h"
#include "src/support/bits.h"

namespace floe::builder {

FunctionDraft::FunctionDraft(ModuleDraft& module, GlobalId function)
    : module_(module),
      value_tag_(module.NewTag()),
      block_tag_(module.NewTag()),
      variable_tag_(module.NewTag()) {
  cfg_.Reset(module.module(), function);
  cfg_.signature() = prototype().signature;
  cfg_.set_result_type(FactsOf(prototype().result).ir);
  for (const ValueType type : prototype().params) cfg_.AddParam(FactsOf(type).ir);
  NewBlock({});
}

// ----- Messages -----

std::string FunctionDraft::Describe(NodeId node) const {
  if (node == NodeId::kEntry) return "the entry block";
  const std::string_view name = blocks_[node].name;
  return name.empty() ? Concat("block #", IndexOf(node)) : "block " + Quoted(name);
}

void FunctionDraft::FailAt(Place place, std::string_view fault) {
  module_.Fail(Concat("in ", module_.Describe(cfg_.function()), ", at instruction ", place.number,
                      " of ", Describe(place.node), " (", place.call, "): ", fault));
}

void FunctionDraft::FailHandle(uint64_t handle, const char* role, const char* expected) {
  Fail(role, " is ", handle == 0 ? "an empty handle" : expected);
}

bool FunctionDraft::Expect(ValueType type) {
  if (!HasValues(type)) Fail("no value has the type ", NameOf(type));
  return ok();
}

// ----- Handles -----

Operand FunctionDraft::UseIn(NodeId user, ValueRef ref, const char* role) {
  const DefinitionId id = KeyOf(ref.id, value_tag_, definitions_);
  if (id == kNo<DefinitionId>) {
    FailHandle(ref.id, role, "not a value of this function");
    return {};
  }
  const Definition& definition = definitions_[id];
  if (definition.operand.type == ValueType::kVoid) Fail(role, " is a call that gives nothing");
  // Instructions only ever go at a block's end, so the order within a block is always right.
  if (definition.node != user && definition.node != NodeId::kEntry) {
    distant_uses_.push_back({definition.node, user, place_, role});
  }
  return definition.operand;
}

Value FunctionDraft::Use(ValueRef ref, ValueType type, const char* role) {
  const Operand operand = Use(ref, role);
  if (operand.type != type) Fail(role, " is ", NameOf(operand.type), ", not ", NameOf(type));
  return operand.value;
}

NodeId FunctionDraft::Use(BlockRef ref, const char* role) {
  const NodeId node = KeyOf(ref.id, block_tag_, blocks_);
  if (node != kNo<NodeId>) return node;
  FailHandle(ref.id, role, "not a block of this function");
  return NodeId::kEntry;
}

Operand FunctionDraft::Use(VariableRef ref) {
  const VariableId id = KeyOf(ref.id, variable_tag_, variables_);
  if (id != kNo<VariableId>) return variables_[id];
  FailHandle(ref.id, "the variable", "not one of this function's");
  return {};
}

GlobalId FunctionDraft::Use(SymbolRef ref) {
  const GlobalId global = module_.Find(ref);
  if (global != kNo<GlobalId>) return global;
  FailHandle(ref.id, "the symbol", "not one of this module's");
  return cfg_.function();
}

ValueType FunctionDraft::TypeOf(ValueRef ref) const {
  const DefinitionId id = KeyOf(ref.id, value_tag_, definitions_);
  return id == kNo<DefinitionId> ? ValueType::kVoid : definitions_[id].operand.type;
}

ValueRef FunctionDraft::Define(Operand operand, PhiId phi) {
  if (!ok()) return {};
  const NodeId node = cfg_[operand.value].is_floating() ? NodeId::kEntry : current_;
  return {HandleOf(value_tag_, definitions_.Add({operand, node, phi}))};
}

// ----- Instructions -----

bool FunctionDraft::BeginInstruction(const char* call) {
  if (!Begin(call)) return false;
  if (blocks_[current_].is_terminated) Fail("the block already has its terminator");
  ++blocks_[current_].size;
  return ok();
}

Value FunctionDraft::Constant(ValueType type, int64_t number) {
  const Type ir = FactsOf(type).ir;
  if (!FitsUnsigned(number, ir.bits()) && (ir == kI1 || !FitsSigned(number, ir.bits()))) {
    Fail(number, " doesn't fit ", NameOf(type));
  }
  return cfg_.Const(ir, number);
}

Value FunctionDraft::NewChained(Inst inst, Value next) {
  const Value value = cfg_.New(inst);
  next_inst_.Resize(IndexOf(value) + 1, next);
  return value;
}

Value FunctionDraft::Emit(Inst inst) {
  const Value value = NewChained(inst, kNo<Value>);
  Block& block = blocks_[current_];
  (block.last_inst == kNo<Value> ? block.first_inst : next_inst_[block.last_inst]) = value;
  block.last_inst = value;
  if (location_ != kNo<LocationId>) cfg_.debug()->SetStamp(value, {location_});
  return value;
}

void FunctionDraft::Terminate(Inst inst) {
  Emit(inst);
  blocks_[current_].is_terminated = true;
}

void FunctionDraft::AddEdge(BlockRef target, const char* role) {
  const NodeId to = Use(target, role);
  if (to == NodeId::kEntry) Fail(role, " is the entry block, to which nothing may lead");
  const EdgeId edge = cfg_.AddEdge({.from = current_, .to = to});
  next_in_edge_.Add(std::exchange(blocks_[to].first_in_edge, edge));
}

BlockRef FunctionDraft::NewBlock(std::string_view name) {
  blocks_.Add({.name = module_.arena().CopyText(name)});
  return {HandleOf(block_tag_, cfg_.AddNode())};
}

void FunctionDraft::SetLocation(std::string_view file, uint32_t line, uint32_t column) {
  SourceDraft& source = module_.source();
  if (cfg_.debug() == nullptr) {
    const std::string_view name = module_.module().globals[cfg_.function()].name;
    cfg_.AddDebugInfo().subprogram = source.AddFunction(name, file, line);
  }
  DebugInfo& debug = *cfg_.debug();
  location_ = debug.locations.Add({line, column, source.ScopeOf(debug.subprogram, file)});
}

VariableRef FunctionDraft::NewVariable(ValueType type) {
  const Type ir = FactsOf(type).ir;
  const Access access = Access::Aligned(ir.bytes());
  const Value slot = cfg_.AddSlot({.size = ir.bytes(), .align_log2 = access.align_log2});
  Block& entry = blocks_[NodeId::kEntry];
  entry.first_inst = NewChained({Op::kStore, kVoid, slot, cfg_.Zero(ir), access}, entry.first_inst);
  if (entry.last_inst == kNo<Value>) entry.last_inst = entry.first_inst;
  return {HandleOf(variable_tag_, variables_.Add({slot, type}))};
}

ValueRef FunctionDraft::NewPhi(ValueType type) {
  if (current_ == NodeId::kEntry) return Fail("the entry block can have no phi");
  const Value value = cfg_.New({Op::kPhi, FactsOf(type).ir});
  Block& block = blocks_[current_];
  ++block.size;
  block.first_phi = phis_.Add({value, place_, block.first_phi});
  return Define({value, type}, block.first_phi);
}

void FunctionDraft::AddIncoming(ValueRef phi_ref, BlockRef from_ref, ValueRef value_ref) {
  const DefinitionId id = KeyOf(phi_ref.id, value_tag_, definitions_);
  if (id == kNo<DefinitionId> || definitions_[id].phi == kNo<PhiId>) {
    return FailHandle(phi_ref.id, "the phi", "not a phi of this function");
  }
  Phi& phi = phis_[definitions_[id].phi];
  place_ = phi.place;
  const NodeId from = Use(from_ref, "the predecessor");
  const Operand value = UseIn(from, value_ref, "the incoming value");
  if (const ValueType type = definitions_[id].operand.type; value.type != type) {
    Fail("the incoming value is ", NameOf(value.type), ", not ", NameOf(type));
  }
  phi.first_incoming = incoming_.Add({from, value.value, phi.first_incoming});
}

// ----- Finishing -----

void FunctionDraft::Finish(DominanceScratch& scratch) {
  for (const NodeId node : blocks_.ids()) {
    LayOut(node);
    if (ok() && blocks_[node].first_phi != kNo<PhiId>) ConnectPhis(node);
    if (!ok()) return;
  }
  if (!distant_uses_.empty()) CheckDominance(scratch);
}

void FunctionDraft::LayOut(NodeId node) {
  const Block& block = blocks_[node];
  cfg_.StartBody(node);
  for (PhiId id = block.first_phi; id != kNo<PhiId>; id = phis_[id].next) {
    cfg_.Place(phis_[id].value);
  }
  for (Value value = block.first_inst; value != kNo<Value>; value = next_inst_[value]) {
    cfg_.Place(value);
  }
  if (block.is_terminated) return;
  if (node == NodeId::kEntry || block.size != 0 || block.first_in_edge != kNo<EdgeId>) {
    FailAt({node, block.size + 1, "its end"}, "the block has no terminator");
  }
  cfg_.Append({Op::kUnreachable, kVoid});
}

// Moves the phis' values to the edges. All the edges from one predecessor share a list.
void FunctionDraft::ConnectPhis(NodeId node) {
  const EdgeId first_edge = blocks_[node].first_in_edge;
  uint32_t num_predecessors = 0;
  for (EdgeId id = first_edge; id != kNo<EdgeId>; id = next_in_edge_[id]) {
    Block& from = blocks_[cfg_.edge(id).from];
    if (std::exchange(from.target, node) != node) ++num_predecessors;
    from.args = ValueList::kEmpty;
  }
  // Checking comes first, so that the lists are no larger than what the user gave.
  for (PhiId id = blocks_[node].first_phi; id != kNo<PhiId>; id = phis_[id].next) {
    CheckIncoming(id, num_predecessors);
    if (!ok()) return;
  }

  for (EdgeId id = first_edge; id != kNo<EdgeId>; id = next_in_edge_[id]) {
    ValueList& args = blocks_[cfg_.edge(id).from].args;
    if (args == ValueList::kEmpty) args = cfg_.AddList(cfg_.node(node).num_phis);
    cfg_.edge(id).args = args;
  }
  uint32_t position = 0;
  for (PhiId id = blocks_[node].first_phi; id != kNo<PhiId>; id = phis_[id].next, ++position) {
    for (IncomingId i = phis_[id].first_incoming; i != kNo<IncomingId>; i = incoming_[i].next) {
      cfg_.list(blocks_[incoming_[i].from].args)[position] = incoming_[i].value;
    }
  }
}

void FunctionDraft::CheckIncoming(PhiId id, uint32_t num_predecessors) {
  const Phi& phi = phis_[id];
  place_ = phi.place;
  for (IncomingId i = phi.first_incoming; i != kNo<IncomingId>; i = incoming_[i].next) {
    const NodeId from = incoming_[i].from;
    if (blocks_[from].target != phi.place.node) {
      Fail("it has a value from ", Describe(from), ", which doesn't lead here");
    } else if (std::exchange(blocks_[from].phi, id) == id) {
      Fail("it has two values from ", Describe(from));
    }
    if (!ok()) return;
    --num_predecessors;
  }
  if (num_predecessors == 0) return;
  EdgeId edge = blocks_[phi.place.node].first_in_edge;
  while (blocks_[cfg_.edge(edge).from].phi == id) edge = next_in_edge_[edge];
  Fail("it has no value from ", Describe(cfg_.edge(edge).from));
}

// Nothing is asked of unreachable blocks, which are never compiled.
void FunctionDraft::CheckDominance(DominanceScratch& scratch) {
  scratch.order.Compute(cfg_);
  scratch.dominators.Compute(cfg_, scratch.order);
  const auto is_reached = [&](NodeId node) {
    return scratch.order.position(node) != BlockOrder::kUnreachable;
  };
  for (const DistantUse& use : distant_uses_) {
    if (!is_reached(use.user)) continue;
    if (is_reached(use.definer) && scratch.dominators.Dominates(use.definer, use.user)) continue;
    return FailAt(use.place, Concat(use.role, " comes from ", Describe(use.definer),
                                    ", which doesn't dominate ", Describe(use.user)));
  }
}

}  // namespace floe::builder
