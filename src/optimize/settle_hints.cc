// An object's size is known for a slot, a variable that can't be replaced, a by-value parameter, an
// alloca, and the result of a call that is `allocsize`. Where phis and selects choose among such
// objects, a static query takes the least or the greatest. For a dynamic one, each of those gets
// two companions, which choose the object's start and its size.

#include "src/optimize/settle_hints.h"

#include <algorithm>
#include <span>

#include "src/analysis/alias.h"
#include "src/ir/editor.h"
#include "src/support/hash_map.h"

namespace floe {
namespace {

using enum Op;

constexpr int kMaxSteps = 128;  // For each query.

// What the size of an alloca or an allocation is the product of. Empty for anything else.
Values FactorsOf(const Cfg& cfg, Inst object) {
  if (object.op() == kAlloca) return {object.a()};
  Values factors;
  if (object.op() != kCall || object.type() != cfg.pointer_type()) return factors;
  const std::span<const Value> args = cfg.list(object.list());
  for (const uint8_t number : cfg.call_site(object).size_arguments) {
    if (number == 0) break;
    if (number > args.size() || !cfg.type(args[number - 1]).is_int() ||
        cfg.type(args[number - 1]).bits() > object.type().bits())
      return {};
    factors.push_back(args[number - 1]);
  }
  return factors;
}

std::optional<uint64_t> FixedSizeOf(const Cfg& cfg, Value object) {
  const Inst inst = cfg[object];
  if (inst.op() == kSlot) return cfg.slots()[inst.a<SlotId>()].size;
  if (inst.op() == kSymbol || inst.op() == kTlsAddress) {
    const Global& global = cfg.module().globals[inst.a<GlobalId>()];
    return cfg.module().IsReplaceable(global) || !global.is_defined ||
                   global.kind != GlobalKind::kVariable
               ? std::nullopt
               : std::optional(global.size);
  }
  if (inst.op() == kParam) {
    const ArgAttributes& param = cfg.signature().arg(inst.a<uint32_t>());
    return param.is_byval ? std::optional<uint64_t>(param.byval_size) : std::nullopt;
  }
  const Values factors = FactorsOf(cfg, inst);
  uint64_t size = 1;
  for (const Value factor : factors) {
    if (cfg[factor].op() != kConst ||
        __builtin_mul_overflow(size, cfg[factor].unsigned_value(), &size))
      return std::nullopt;
  }
  return !factors.empty() && FitsUnsigned(size, inst.type().bits()) ? std::optional(size)
                                                                    : std::nullopt;
}

// Of an address outside its object, nothing is left.
std::optional<uint64_t> BytesLeft(const Cfg& cfg, const MemoryLocation& at, Type type) {
  const std::optional<uint64_t> size = FixedSizeOf(cfg, at.anchor);
  if (!size || !FitsUnsigned(*size, type.bits())) return std::nullopt;
  return *size - std::min<uint64_t>(at.offset, *size);
}

class Settler {
 public:
  Settler(Cfg& cfg, const BlockOrder& order) : cfg_(cfg), order_(order), editor_(cfg) {}

  bool Run(bool has_sizes) {
    if (has_sizes) Plan();
    bool has_answered = false;
    for (const NodeId node : order_.nodes()) {
      for (const Value value : editor_.Walk(node)) {
        const Inst inst = cfg_[value];
        if (inst.op() == kAssume) {
          editor_.Remove();
        } else if (inst.op() == kIsConstant || inst.op() == kObjectSize) {
          editor_.Replace(Answer(value));
          has_answered = true;
        } else if (has_sizes && extents_.contains(value)) {
          extents_[value] = MakeExtent(value);
        }
      }
      if (!extents_.empty()) PassExtents(node);
    }
    cfg_.RemoveCopies();
    return has_answered;
  }

 private:
  struct Extent {
    Value start = kNo<Value>;
    Value size = kNo<Value>;
  };
  struct PhiPlace {
    NodeId node;
    uint32_t index;
  };

  // Decides each query while the function is still as it was.
  void Plan() {
    Vector<Value> queries;
    for (const NodeId node : order_.nodes()) {
      uint32_t index = 0;
      for (const Value value : cfg_.body(node)) {
        if (cfg_[value].op() == kPhi) places_[value] = {node, index++};
        if (cfg_[value].op() == kObjectSize) queries.push_back(value);
      }
    }
    for (const Value value : queries) {
      const Inst query = cfg_[value];
      int budget = kMaxSteps;
      const std::optional<uint64_t> bound = Bound(query, query.a(), 0, budget);
      const bool is_dynamic = (query.c<uint32_t>() & kDynamicSize) != 0 &&
                              query.type() == cfg_.pointer_type() && Trace(query.a());
      // Unknown is zero as a lower bound, and all ones as an upper one.
      const uint64_t unknown = (query.c<uint32_t>() & kLowerBound) != 0 ? 0 : ~uint64_t{0};
      if (!is_dynamic) answers_[value] = cfg_.Const(query.type(), bound.value_or(unknown));
    }
  }

  // What a phi or a select chooses among. Empty for anything else, or if that is too much.
  Values ChoicesOf(Value value) const {
    if (cfg_[value].op() == kSelect) return {cfg_[value].b(), cfg_[value].c()};
    Values choices;
    if (cfg_[value].op() != kPhi) return choices;
    const auto [node, index] = places_.find(value)->second;
    if (order_.in_edges(node).size() > kMaxSteps) return choices;
    for (const EdgeId edge : order_.in_edges(node))
      choices.push_back(cfg_.list(cfg_.edge(edge).args)[index]);
    return choices;
  }

  // A cycle of phis uses up the budget.
  std::optional<uint64_t> Bound(Inst query, Value address, int64_t offset, int& budget) const {
    if (--budget < 0) return std::nullopt;
    MemoryLocation at = Locate(cfg_, address, 0);
    at.offset += offset;
    const Values choices = ChoicesOf(at.anchor);
    if (choices.empty()) return BytesLeft(cfg_, at, query.type());
    const bool wants_least = (query.c<uint32_t>() & kLowerBound) != 0;
    uint64_t best = wants_least ? ~uint64_t{0} : 0;
    for (const Value choice : choices) {
      const std::optional<uint64_t> bound = Bound(query, choice, at.offset, budget);
      if (!bound) return std::nullopt;
      best = wants_least ? std::min(best, *bound) : std::max(best, *bound);
    }
    return best;
  }

  // Whether every object that the address may point into has a size. If so, asks for extents.
  bool Trace(Value address) {
    Values objects = {Locate(cfg_, address, 0).object};
    for (size_t i = 0; i < objects.size(); ++i) {
      if (objects[i] == kNo<Value> || objects.size() > kMaxSteps) return false;
      const Values choices = ChoicesOf(objects[i]);
      if (choices.empty() && !FixedSizeOf(cfg_, objects[i]) &&
          FactorsOf(cfg_, cfg_[objects[i]]).empty())
        return false;
      for (const Value choice : choices) {
        const Value object = Locate(cfg_, choice, 0).object;
        if (std::ranges::count(objects, object) == 0) objects.push_back(object);
      }
    }
    for (const Value object : objects) {
      if (!FixedSizeOf(cfg_, object)) extents_[object] = {};
    }
    return true;
  }

  // The walk has passed the address's definition.
  Extent ExtentOf(Value address) {
    const Value object = Locate(cfg_, address, 0).object;
    if (const auto found = extents_.find(object); found != extents_.end()) return found->second;
    const Inst inst = cfg_[object];
    const Value size = cfg_.Const(inst.type(), *FixedSizeOf(cfg_, object));
    return {inst.op() == kSymbol ? cfg_.New({kSymbol, inst.type(), inst.a()}) : object, size};
  }

  // A phi's companions stand just before it.
  Extent MakeExtent(Value object) {
    const Inst inst = cfg_[object];
    if (inst.op() == kPhi) return {editor_.Append(inst), editor_.Append(inst)};
    if (inst.op() == kSelect) {
      const Extent first = ExtentOf(inst.b());
      const Extent second = ExtentOf(inst.c());
      return {editor_.Select(inst.a(), first.start, second.start),
              editor_.Select(inst.a(), first.size, second.size)};
    }
    Value size = kNo<Value>;
    for (const Value factor : FactorsOf(cfg_, inst)) {
      const Value wide = editor_.Resize(factor, inst.type());
      size = size == kNo<Value> ? wide : editor_.Mul(size, wide);
    }
    return {object, size};
  }

  // Gives the companions of the successors' phis their arguments.
  void PassExtents(NodeId node) {
    const bool is_branch = cfg_[cfg_.terminator(node)].op() == kBranch;
    HashMap<NodeId, ValueList> lists;  // Edges to one node agree, unless they are a branch's.
    for (const EdgeId edge : cfg_.edges(node)) {
      const NodeId to = cfg_.edge(edge).to;
      const auto [entry, is_new] = lists.try_emplace(to);
      if (is_new || is_branch) entry->second = WithExtents(to, cfg_.edge(edge).args);
      cfg_.edge(edge).args = entry->second;
    }
  }

  ValueList WithExtents(NodeId to, ValueList list) {
    Values args;
    size_t i = 0;
    for (const Value phi : cfg_.phis(to)) {
      if (!places_.contains(phi)) continue;
      const Value arg = cfg_.list(list)[i++];
      if (extents_.contains(phi)) {
        const Extent extent = ExtentOf(arg);
        args.append({extent.start, extent.size});
      }
      args.push_back(arg);
    }
    return args.size() == i ? list : cfg_.AddList(args);
  }

  Value Answer(Value value) {
    const Inst query = cfg_[value];
    if (query.op() == kIsConstant)
      return cfg_.Const(kI1, IsLiteral(cfg_[cfg_.Resolve(query.a())].op()) ? 1 : 0);
    if (const auto found = answers_.find(value); found != answers_.end()) return found->second;
    const Extent extent = ExtentOf(query.a());
    return editor_.Binary(kUSubSat, extent.size, editor_.Sub(query.a(), extent.start));
  }

  Cfg& cfg_;
  const BlockOrder& order_;
  Editor editor_;
  HashMap<Value, PhiPlace> places_;
  HashMap<Value, Value> answers_;
  HashMap<Value, Extent> extents_;  // Of the objects and choices that have no fixed size.
};

bool IsHint(Op op) { return op == kAssume || op == kIsConstant || op == kObjectSize; }

}  // namespace

bool HasUnsettledHints(const Cfg& cfg) {
  for (const Value value : cfg.values()) {
    if (IsHint(cfg[value].op())) return true;
  }
  return false;
}

bool SettleHints(Cfg& cfg, const BlockOrder& order) {
  bool has_sizes = false;
  for (const Value value : cfg.values()) has_sizes |= cfg[value].op() == kObjectSize;
  const bool has_answered = Settler(cfg, order).Run(has_sizes);
  // The legaliser looks at every value that was ever made.
  for (const Value value : cfg.values()) {
    if (IsHint(cfg[value].op()))
      cfg[value] = {kUndef, cfg[value].op() == kAssume ? kI8 : cfg.type(value)};
  }
  return has_answered;
}

std::optional<uint64_t> ExactObjectSize(const Cfg& cfg, Inst query) {
  return BytesLeft(cfg, Locate(cfg, query.a(), 0), query.type());
}

}  // namespace floe
