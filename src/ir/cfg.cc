#include "src/ir/cfg.h"

#include <algorithm>
#include <utility>

#include "src/ir/debug_info.h"

namespace floe {

void Cfg::Reset(const Module& module, GlobalId function) {
  module_ = &module;
  function_ = function;
  signature_ = {};
  result_type_ = kVoid;
  params_.clear();
  uncaptured_params_ = 0;
  insts_.Clear();
  nodes_.Clear();
  ClearGraph();
  bodies_.clear();
  current_ = kNo<NodeId>;
  has_copies_ = keeps_duplicates_ = has_variables_ = moves_guest_stack_ = false;
  loop_hints_ = {};
  lists_.assign(1, Value{0});  // ValueList::kEmpty.
  numbers_.clear();
  words_.clear();
  helpers_.clear();
  slots_.Clear();
  lifetime_marks_.clear();
  call_sites_.Clear();
  builtins_.Clear();
  alias_tags_.clear();
  exceptions_.Clear();
  debug_.active = nullptr;
  if (arena_.use_count() == 1) {
    arena_->Clear();
  } else {
    arena_.reset();
  }
}

Cfg::OwnedDebugInfo::OwnedDebugInfo(const OwnedDebugInfo& other)
    : storage(other.active != nullptr ? std::make_shared<DebugInfo>(*other.active) : nullptr),
      active(storage.get()) {}

DebugInfo& Cfg::AddDebugInfo() {
  if (debug_.storage == nullptr) debug_.storage = std::make_shared<DebugInfo>();
  debug_.active = debug_.storage.get();
  debug_.active->Clear();
  return *debug_.active;
}

Value Cfg::AddParam(Type type) {
  params_.push_back(New({Op::kParam, type, static_cast<uint32_t>(params_.size())}));
  return params_.back();
}

void Cfg::Replace(Value value, Value with) {
  insts_[value] = {Op::kCopy, type(with), with};
  has_copies_ = true;
}

void Cfg::RemoveCopies() {
  if (!has_copies_) return;
  has_copies_ = false;

  const auto resolve_list = [&](ValueList id) {
    for (Value& value : list(id)) value = ResolveAndShorten(value);
  };

  for (const NodeId id : nodes()) {
    CfgNode& node = nodes_[id];
    uint32_t kept = node.body_begin;
    node.num_phis = 0;
    for (uint32_t i = node.body_begin; i < node.body_end; ++i) {
      Inst& inst = insts_[bodies_[i]];
      if (inst.op() == Op::kCopy) continue;
      bodies_[kept++] = bodies_[i];
      node.num_phis += inst.op() == Op::kPhi ? 1 : 0;
      const OpInfo info = inst.info();
      for (unsigned k = 0; k < info.num_fixed(); ++k)
        inst.set_field(k, ResolveAndShorten(inst.operand(k)));
      if (info.has_list()) resolve_list(inst.list());
    }
    node.body_end = kept;
    for (const EdgeId out : edges(id)) resolve_list(edge(out).args);
  }
}

Value Cfg::Words(Type type, std::span<const uint64_t> words) {
  assert(words.size() == type.lanes() * WordsPerLane(type));
  const uint32_t start = words_.size();
  words_.append(words.begin(), words.end());
  return New({Op::kWords, type, start});
}

Value Cfg::Zero(Type type) {
  const bool is_small_scalar = (type.is_int() || type.is_float()) && type.bits() <= 64;
  return is_small_scalar ? Const(type, 0) : New({Op::kZero, type});
}

Value Cfg::Splat(Type type, uint64_t bits) {
  bits &= LowMask(type.lane_bits());
  if (!type.is_vector()) return Const(type, bits);
  if (bits == 0) return Zero(type);
  const uint32_t start = words_.size();
  words_.append(type.lanes(), bits);
  return New({Op::kWords, type, start});
}

std::optional<int64_t> Cfg::WordsAsSplat(Inst inst) const {
  const std::span<const uint64_t> all = words(inst);
  const uint32_t bits = inst.type().lane_bits();
  // A wide number counts if it is small and not negative.
  const uint64_t rest = bits <= 64 ? all[0] : 0;
  if (bits > 64 && (inst.type().is_vector() || all[0] >> 63 != 0)) return std::nullopt;
  for (const uint64_t word : all.subspan(1)) {
    if (word != rest) return std::nullopt;
  }
  return SignExtend(all[0], std::min(bits, 64u));
}

Value Cfg::Helper(std::string_view name) {
  helpers_.push_back(name);
  return New({Op::kHelper, pointer_type(), static_cast<uint32_t>(helpers_.size() - 1)});
}

ValueList Cfg::AddList(std::span<const Value> values) {
  const ValueList id = AddList(values.size());
  std::ranges::copy(values, list(id).begin());
  return id;
}

uint8_t Cfg::AddAliasTag(AliasTag tag) {
  const auto is_same = [&](const AliasTag& known) {
    return known.path.front() == tag.path.front();
  };
  const size_t index = std::ranges::find_if(alias_tags_, is_same) - alias_tags_.begin();
  if (index == UINT8_MAX) return 0;
  if (index == alias_tags_.size()) alias_tags_.push_back(tag);
  return index + 1;
}

NumberList Cfg::AddNumbers(std::span<const uint32_t> numbers) {
  const uint32_t start = numbers_.size();
  numbers_.push_back(numbers.size());
  numbers_.append(numbers.begin(), numbers.end());
  return NumberList{start};
}

NodeId Cfg::SplitEdge(EdgeId id) {
  const NodeId middle = AddNode();
  StartBody(middle);
  Append({Op::kJump, kVoid});
  Interpose(id, middle);
  return middle;
}

}  // namespace floe
