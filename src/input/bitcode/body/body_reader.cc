// A function as a whole: its start, the blocks nested in it, and its end.

#include "src/input/bitcode/body/body_reader.h"

#include <algorithm>

#include "src/ir/editor.h"
#include "src/ir/limits.h"
#include "src/support/strings.h"

namespace floe::bitcode {

BodyReader::BodyReader(const Module& module, const ModuleTables& tables)
    : module_(module),
      tables_(tables),
      pointer_type_(module.pointer_type),
      values_(tables.constants.end(), kNo<Value>) {
  if (module.debug != nullptr) locations_.emplace(*module.debug, tables);
}

absl::Status BodyReader::Read(GlobalId function, Cfg& cfg) {
  assert(module_.globals[function].function != nullptr);
  Start(function, cfg);
  own_attributes_ = tables_.symbol(function).attributes;
  if (const Verdict* refused = own_attributes_->refused_in_body) {
    errors_.Unsupported(refused->Describe());
  }
  const Block& body = tables_.symbol(function).body;
  Cursor cursor(tables_.stream, body, errors_);
  if (cursor.NextRecord(record_)) DeclareNodes(body);
  if (locations_) locations_->Start(cfg);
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
  own_metadata_.Reset(&tables_.metadata);
  metadata_ = tables_.symbol(function).own_metadata;
  if (metadata_ == nullptr) metadata_ = &own_metadata_;
  alias_tags_.StartFunction(tables_.metadata.size());
  accesses_.clear();
  nonnull_loads_.clear();
  prologue_.clear();
  unexpanded_size_ = num_instructions_ = num_finished_nodes_ = 0;
  has_operand_bundle_ = false;
  expectation_.reset();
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
  } else if (block.id == BlockId::kMetadata && tables_.bodies_need_metadata()) {
    if (metadata_ == &own_metadata_) own_metadata_.Read(tables_.stream, block, record_, errors_);
  } else if (block.id == BlockId::kAttachments) {
    ReadAttachments(block);
  }
}

// A record is an instruction's number, in rising order, then pairs of a kind and a node. The
// function's own record comes first, and lacks the number.
void BodyReader::ReadAttachments(const Block& block) {
  const bool wants_weights =
      nodes_.size() > 1 && metadata_->has_weights() && !tables_.ignores_weights;
  const bool wants_loop_hints = tables_.keeps_hints && metadata_->has_loop_hints();
  uint32_t node = 0;
  const auto* access = accesses_.begin();
  for (Cursor cursor(tables_.stream, block, errors_); cursor.NextRecord(record_);) {
    if (record_.remaining() % 2 == 0) {
      CheckOwnAttachments();
      continue;
    }
    const bool wants_links = locations_ && locations_->has_assignments();
    if (wants_links) locations_->ReadAttachments(record_);
    if (!wants_weights && !wants_loop_hints && access == accesses_.end()) {
      if (wants_links) continue;
      return;
    }
    const uint64_t instruction = record_.Take();
    while (access != accesses_.end() && access->first < instruction) ++access;
    if (access != accesses_.end() && access->first == instruction) ReadAliasTag((access++)->second);
    while (node < nodes_.size() && nodes_[NodeId{node}].terminator_number < instruction) ++node;
    if (node == nodes_.size() || nodes_[NodeId{node}].terminator_number != instruction) continue;
    if (wants_loop_hints) ReadLoopHints();
    ReadWeights(cfg_->edges(NodeId{node++}));
  }
}

// Sections are chosen before any body is read, so what would change this function's comes too late.
void BodyReader::CheckOwnAttachments() {
  for (uint32_t i = 0; i < record_.remaining(); i += 2) {
    const Verdict* verdict = tables_.attachment_kinds.Find(record_[i]);
    if (verdict == nullptr || verdict->request == Request::kWeights) continue;
    if (verdict->request == Request::kDebug) {
      if (locations_) locations_->SetSubprogram(record_[i + 1]);
      continue;
    }
    if (verdict->request == Request::kFunctionType &&
        tables_.symbol(cfg_->function()).has_type_check)
      continue;
    errors_.Unsupported(verdict->request == Request::kRefused
                            ? verdict->Describe()
                            : Concat("metadata !", verdict->name, " on a function"));
  }
}

void BodyReader::ReadAliasTag(Value access) {
  if (!InstOf(access).is_plain_load_or_store()) return;
  const Verdict* promise = nullptr;
  while (record_.remaining() != 0) {
    const Verdict* kind = tables_.attachment_kinds.Find(record_.Take());
    const uint64_t number = record_.Take();
    // Without `noundef` beside it, `nonnull` only makes a null poison.
    if (kind != nullptr && kind->request == Request::kNonNull) {
      if (promise != nullptr && promise != kind && TypeOf(access) == pointer_type_)
        nonnull_loads_.push_back(access);
      promise = kind;
    }
    if (kind == nullptr || kind->request != Request::kAliasTag) continue;
    if (const auto tag = alias_tags_.Read(*metadata_, tables_.constants, constants_, number)) {
      (*cfg_)[access].set_field(2, InstOf(access).access().WithAliasTag(cfg_->AddAliasTag(*tag)));
    }
  }
}

// A loop's node lists its properties, each a name and perhaps a number.
void BodyReader::ReadLoopHints() {
  constexpr size_t kMaxProperties = 16;
  LoopHints& hints = cfg_->loop_hints();
  // The instruction's number has been taken.
  for (uint32_t i = 1; i < record_.remaining(); i += 2) {
    const Verdict* kind = tables_.attachment_kinds.Find(record_[i]);
    if (kind == nullptr || kind->request != Request::kLoopHints) continue;
    const std::span<const uint32_t> properties = metadata_->TupleAt(record_[i + 1]);
    for (const uint32_t property : properties.first(std::min(properties.size(), kMaxProperties))) {
      const std::span<const uint32_t> tuple = metadata_->TupleAt(property);
      if (tuple.empty()) continue;
      const std::string_view name = metadata_->StringAt(tuple.front());
      const std::optional<uint64_t> number = metadata_->IntegerAt(tuple.back(), tables_.constants);
      hints.forbids_vectorizing |= name == "llvm.loop.isvectorized" ||
                                   (name == "llvm.loop.vectorize.width" && number == 1U) ||
                                   (name == "llvm.loop.vectorize.enable" && number == 0U);
      hints.forbids_unrolling |=
          name == "llvm.loop.unroll.disable" || name == "llvm.loop.unroll.runtime.disable";
    }
  }
}

void BodyReader::ReadWeights(IdRange<EdgeId> edges) {
  while (record_.remaining() != 0) {
    const Verdict* kind = tables_.attachment_kinds.Find(record_.Take());
    const std::span<const uint32_t> weights = metadata_->FindWeights(record_.Take(), edges.size());
    if (kind == nullptr || kind->request != Request::kWeights || weights.empty()) continue;
    for (uint32_t i = 0; i < edges.size(); ++i)
      cfg_->edge(edges[i]).weight = metadata_->IntegerAt(weights[i], tables_.constants).value_or(0);
    return;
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
  if (locations_)
    locations_->Finish({values_, [this](uint32_t number) { return FindConstant(number); }});
  if (tables_.keeps_hints && !cfg_->lifetime_marks().empty()) DropLifetimes();
  if (!nonnull_loads_.empty()) AssumeLoadsNonNull();
  PlacePrologue();
  cfg_->RemoveCopies();
  DropUnusedPairs();
}

// Some life begins at an address that may be any slot's, so the other hints can't be believed.
void BodyReader::DropLifetimes() {
  Editor editor(*cfg_);
  for (const NodeId node : cfg_->nodes()) {
    for (const Value value : editor.Walk(node)) {
      if (InstOf(value).op() == Op::kLifetime) editor.Remove();
    }
  }
}

// The promise then outlives the load. The loads were made in order, so the list is sorted.
void BodyReader::AssumeLoadsNonNull() {
  const Value null = cfg_->Zero(pointer_type_);
  Editor editor(*cfg_);
  for (const NodeId node : cfg_->nodes()) {
    for (auto rest = editor.Walk(node); rest != rest.end(); ++rest) {
      const Value last = editor.Nearby(-1);
      if (last != kNo<Value> && InstOf(last).op() == Op::kLoad &&
          std::ranges::binary_search(nonnull_loads_, last)) {
        editor.Append({Op::kAssume, kVoid, last, null, IntPredicate::kNe});
      }
    }
  }
}

void BodyReader::PlacePrologue() {
  if (prologue_.empty()) return;
  Editor editor(*cfg_);
  editor.Open(NodeId::kEntry);
  for (const Value value : prologue_) editor.Place(value);
  editor.Close();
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

}  // namespace floe::bitcode
