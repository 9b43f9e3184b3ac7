// Each value has a set of origins: the parameters that it may point into, and perhaps some other
// object. The function's own slots and the module's constants are in no set, as no caller can tell
// whether they were touched. Origins flow through offsets, selects and phis. Any other use of a
// parameter, but to access memory or to compare, captures it.

#include "src/analysis/effects.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "src/analysis/alias.h"

namespace floe {
namespace {

using enum Op;

// An ArgumentSet, and this bit.
using Origins = uint32_t;
constexpr Origins kOther = Origins{kAllArguments} + 1;

constexpr int kMaxRounds = 4;

class EffectFinder {
 public:
  EffectFinder(const Cfg& cfg, const BlockOrder& order) : cfg_(cfg), order_(order) {
    origins_.Assign(cfg.values().size(), 0);
  }

  Effects Run() {
    for (int round = 0; round < kMaxRounds; ++round) {
      has_grown_behind_ = false;
      for (const NodeId node : order_.nodes()) VisitNode(node);
      if (!has_grown_behind_) return Result();
    }
    return {};
  }

 private:
  Origins OriginsOf(Value value) const {
    const Inst inst = cfg_[value];
    switch (inst.op()) {
      case kOffset:
      case kIndex:
      case kSelect:
      case kPhi: return origins_[value];
      case kSlot:
      case kUndef: return 0;
      case kParam:
        return inst.type() == cfg_.pointer_type() ? ArgumentBit(inst.a<uint32_t>()) : kOther;
      case kSymbol: {
        const Global& global = cfg_.module().globals[inst.a<GlobalId>()];
        return global.is_constant ? 0 : kOther;
      }
      default: return kOther;
    }
  }

  void VisitNode(NodeId node) {
    for (const Value value : cfg_.body(node)) Visit(value);
    for (const EdgeId id : cfg_.edges(node)) {
      const Edge& edge = cfg_.edge(id);
      const bool leads_back = order_.position(edge.to) <= order_.position(node);
      const std::span<const Value> args = cfg_.list(edge.args);
      for (size_t i = 0; i < args.size(); ++i) {
        Origins& origins = origins_[cfg_.phis(edge.to)[i]];
        has_grown_behind_ |= leads_back && cfg_.type(args[i]) == cfg_.pointer_type() &&
                             (OriginsOf(args[i]) & ~origins) != 0;
        origins |= OriginsOf(args[i]);
      }
    }
  }

  void Visit(Value value) {
    const Inst inst = cfg_[value];
    switch (inst.op()) {
      case kOffset:
      case kIndex: origins_[value] = OriginsOf(inst.a()); break;
      case kSelect: origins_[value] = OriginsOf(inst.b()) | OriginsOf(inst.c()); return;
      case kCall: return VisitCall(inst);
      case kICmp:
      case kAssume:
      case kLifetime: return;
      default: break;
    }
    ForEachEscapingOperand(cfg_, inst, [this](Value operand) { captured_ |= OriginsOf(operand); });
    if (inst.is_plain_load_or_store()) {
      (inst.op() == kLoad ? read_ : written_) |= OriginsOf(inst.a());
    } else if (IsPlainCopyOrFill(inst)) {
      written_ |= OriginsOf(cfg_.list(inst.list())[0]);
      if (inst.op() != kMemSet) read_ |= OriginsOf(cfg_.list(inst.list())[1]);
    } else if (MayWrite(cfg_, inst)) {
      kinds_ = Effects::kAll;
    } else if (inst.info().has_any(OpInfo::kReads)) {
      read_ |= kOther;
    }
  }

  void VisitCall(Inst call) {
    const Effects effects = cfg_.call_site(call).effects;
    kinds_ |= effects.kinds & ~(Effects::kReadsArguments | Effects::kWritesArguments);
    captured_ |= OriginsOf(call.a());
    uint32_t i = 0;
    for (const Value arg : cfg_.list(call.list())) {
      const ArgumentSet bit = ArgumentBit(i++);
      if (cfg_.type(arg).lane() != cfg_.pointer_type()) continue;
      if ((effects.captured & bit) != 0) captured_ |= OriginsOf(arg);
      if (effects.has_any(Effects::kReadsArguments)) read_ |= OriginsOf(arg);
      if (effects.has_any(Effects::kWritesArguments) && (effects.written & bit) != 0)
        written_ |= OriginsOf(arg);
    }
  }

  // What has been captured may be reached in any way that other objects are. So may the arguments
  // that are no parameters, and those that share the last bit.
  Effects Result() const {
    const auto captured = static_cast<ArgumentSet>(
        captured_ | ~(ArgumentBit(static_cast<uint32_t>(cfg_.params().size())) - 1));
    unsigned kinds = kinds_;
    if (!order_.loops().empty()) kinds |= Effects::kNeverEnds;
    if ((read_ & kOther) != 0) kinds |= Effects::kReadsElsewhere;
    if ((written_ & kOther) != 0) kinds |= Effects::kWritesElsewhere | Effects::kChangesLibrary;
    if (read_ != 0 || (kinds & Effects::kReadsElsewhere) != 0) kinds |= Effects::kReadsArguments;
    const bool writes_elsewhere = (kinds & Effects::kWritesElsewhere) != 0;
    if (written_ != 0 || writes_elsewhere) kinds |= Effects::kWritesArguments;
    // While a loop polls, the thread that it waits for may do anything.
    if (cfg_.module().may_poll_memory && !order_.loops().empty() && (kinds & Effects::kReads) != 0)
      return {};
    return {static_cast<uint8_t>(kinds), captured,
            static_cast<ArgumentSet>(written_ | (writes_elsewhere ? captured : 0))};
  }

  const Cfg& cfg_;
  const BlockOrder& order_;
  IdVector<Value, Origins> origins_;
  bool has_grown_behind_ = false;
  unsigned kinds_ = Effects::kNone;
  Origins captured_ = 0;
  Origins read_ = 0;
  Origins written_ = 0;
};

}  // namespace

Effects EffectsOfBody(const Cfg& cfg, const BlockOrder& order) {
  return EffectFinder(cfg, order).Run();
}

}  // namespace floe
