#include "tests/support/evaluate.h"

#include <gtest/gtest.h>

#include <vector>

#include "src/ir/text/text.h"

namespace floe {
namespace {

using enum Op;

class Evaluator {
 public:
  Evaluator(const Cfg& cfg, uint64_t argument)
      : cfg_(cfg), argument_(argument), values_(cfg.values().size()), slots_(cfg.slots().size()) {}

  Outcome Run() {
    int num_branches = 0;
    for (NodeId node = NodeId::kEntry;;) {
      for (const Value value : cfg_.body(node).subspan(cfg_.phis(node).size())) {
        if (!cfg_[value].is_terminator()) values_[IndexOf(value)] = Compute(cfg_[value]);
      }
      const Inst last = cfg_[cfg_.terminator(node)];
      if (last.op() == kReturn) return {Get(cfg_.list(last.list())[0]), num_branches};
      const uint32_t choice = Choose(node, last);
      if (choice >= cfg_.edges(node).size()) {
        ADD_FAILURE() << "no way on from n" << IndexOf(node) << " for " << argument_;
        return {};
      }
      num_branches += last.op() == kJump ? 0 : 1;
      node = Follow(cfg_.edge(cfg_.edges(node)[choice]));
    }
  }

 private:
  static constexpr uint32_t kNoChoice = ~uint32_t{0};

  uint64_t Get(Value value) const {
    const Inst inst = cfg_[value];
    if (inst.op() == kConst) return inst.unsigned_value();
    if (inst.op() == kSlot) return inst.a<uint32_t>();
    if (inst.op() == kLabel) return IndexOf(cfg_.labels()[inst.a<LabelId>()].node);
    return (inst.op() == kParam ? argument_ : values_[IndexOf(value)]) &
           LowMask(inst.type().bits());
  }
  int64_t GetSigned(Value value) const { return SignExtend(Get(value), cfg_.type(value).bits()); }

  uint64_t Compute(Inst inst) {
    const uint64_t x = Get(inst.a());
    const uint64_t y = inst.info().num_fixed() > 1 ? Get(inst.b()) : 0;
    if (inst.op() >= kShl && inst.op() <= kAShr) {
      EXPECT_LT(y, inst.type().bits());
    }
    switch (inst.op()) {
      case kAdd: return x + y;
      case kSub: return x - y;
      case kMul: return x * y;
      case kUDiv: return x / y;
      case kURem: return x % y;
      case kSDiv: return GetSigned(inst.a()) / GetSigned(inst.b());
      case kSRem: return GetSigned(inst.a()) % GetSigned(inst.b());
      case kAnd: return x & y;
      case kOr: return x | y;
      case kXor: return x ^ y;
      case kShl: return x << y;
      case kLShr: return x >> y;
      case kAShr: return GetSigned(inst.a()) >> y;
      case kICmp: return Compare(inst) ? 1 : 0;
      case kSelect: return x != 0 ? y : Get(inst.c());
      case kTrunc:
      case kZExt: return x;
      case kSExt: return GetSigned(inst.a());
      case kLoad: return slots_[x];
      case kStore: return slots_[x] = y;
      default: ADD_FAILURE() << "cannot evaluate " << OpName(inst.op()); return 0;
    }
  }

  bool Compare(Inst inst) const {
    // Predicates come in pairs, of which the second negates the first.
    const bool answers[] = {
        Get(inst.a()) == Get(inst.b()),
        Get(inst.a()) < Get(inst.b()),
        Get(inst.b()) < Get(inst.a()),
        GetSigned(inst.a()) < GetSigned(inst.b()),
        GetSigned(inst.b()) < GetSigned(inst.a()),
    };
    return answers[inst.c<uint32_t>() / 2] == (inst.c<uint32_t>() % 2 == 0);
  }

  uint32_t Choose(NodeId node, Inst inst) const {
    switch (inst.op()) {
      case kJump: return 0;
      case kBranch: return Get(inst.a()) != 0 ? 0 : 1;
      case kSwitch:
        for (uint32_t i = 0; i < cfg_.list(inst.list()).size(); ++i) {
          if (Get(cfg_.list(inst.list())[i]) == Get(inst.a())) return i + 1;
        }
        return 0;
      case kJumpTable: {
        const std::span<const uint32_t> table = cfg_.numbers(inst.c<NumberList>());
        return Get(inst.a()) < table.size() ? table[Get(inst.a())] : kNoChoice;
      }
      case kIndirectJump:
        for (uint32_t i = 0; i < cfg_.edges(node).size(); ++i) {
          if (IndexOf(cfg_.edge(cfg_.edges(node)[i]).to) == Get(inst.a())) return i;
        }
        return kNoChoice;
      default: return kNoChoice;
    }
  }

  NodeId Follow(const Edge& edge) {
    std::vector<uint64_t> args;
    for (const Value arg : cfg_.list(edge.args)) args.push_back(Get(arg));
    for (size_t i = 0; i < args.size(); ++i) values_[IndexOf(cfg_.phis(edge.to)[i])] = args[i];
    return edge.to;
  }

  const Cfg& cfg_;
  const uint64_t argument_;
  std::vector<uint64_t> values_;
  std::vector<uint64_t> slots_;
};

}  // namespace

Outcome Evaluate(const Cfg& cfg, uint64_t argument) { return Evaluator(cfg, argument).Run(); }

}  // namespace floe
