#include "src/lower/protect_stack.h"

#include <algorithm>
#include <optional>

#include "src/ir/editor.h"

namespace floe {
namespace {

constexpr uint32_t kIntactWeight = 1 << 20;

// Marks the variables whose address is put to any use but a load or a store, since only those can
// overflow. Returns the weakest protection that covers this function.
StackProtection FindExposed(Cfg& cfg) {
  StackProtection needed = StackProtection::kAlways;
  const auto expose = [&](Value value) {
    if (cfg[value].op() != Op::kSlot) return;
    Slot::Rank& rank = cfg.slots()[cfg[value].a<SlotId>()].rank;
    rank = std::max(rank, Slot::kExposed);
    needed = std::min(needed,
                      rank == Slot::kArray ? StackProtection::kArrays : StackProtection::kStrong);
  };
  for (const NodeId node : cfg.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      if (inst.op() == Op::kAlloca) needed = StackProtection::kArrays;
      if (inst.op() == Op::kStore) {
        expose(inst.b());
      } else if (inst.op() != Op::kLoad) {
        cfg.ForEachOperand(inst, expose);
      }
    }
    for (const EdgeId edge : cfg.edges(node))
      std::ranges::for_each(cfg.list(cfg.edge(edge).args), expose);
  }
  return needed;
}

class Protector {
 public:
  Protector(Cfg& cfg, const Legality& legality)
      : cfg_(cfg),
        editor_(cfg),
        legality_(legality),
        word_(cfg.pointer_type()),
        access_({.align_log2 = Access::Aligned(word_.bytes()).align_log2, .is_volatile = true}),
        canary_(cfg.AddSlot({word_.bytes(), access_.align_log2, Slot::kCanary})) {}

  void Run() {
    editor_.Open(NodeId::kEntry);
    editor_.Store(LoadGuard(), canary_, access_);
    editor_.Close();

    for (const NodeId node : cfg_.nodes()) {
      if (!cfg_.body(node).empty() && cfg_[cfg_.terminator(node)].op() == Op::kReturn)
        CheckBeforeLeaving(node);
    }
  }

 private:
  // Afresh each time, since a copy might be spilled within reach of the overflow.
  Value LoadGuard() {
    const StackGuard& guard = cfg_.module().flags.stack_guard;
    const std::optional<int32_t> usual_offset = cfg_.abi().stack_guard_offset;
    const bool is_in_thread = guard.kind == StackGuard::Kind::kDefault
                                  ? usual_offset.has_value()
                                  : guard.kind == StackGuard::Kind::kInThread;
    if (!is_in_thread) return Load(cfg_.Helper("__stack_chk_guard"));
    const int32_t offset = guard.offset.value_or(usual_offset.value_or(0));
    if (!legality_.Allows(Op::kSegmentLoad, word_)) {
      const Value thread = editor_.Append({Op::kThreadPointer, word_});
      return Load(editor_.Append({Op::kOffset, word_, thread, static_cast<uint32_t>(offset)}));
    }
    const Value place =
        guard.symbol.empty() ? cfg_.Const(word_, offset) : cfg_.Helper(guard.symbol);
    return editor_.Append({Op::kSegmentLoad, word_, place, {}, guard.is_in_gs ? 1U : 0U});
  }

  Value Load(Value address) { return editor_.Load(word_, address, access_); }

  void CheckBeforeLeaving(NodeId node) {
    editor_.OpenAtExit(node);

    const NodeId intact = cfg_.AddNode();
    const bool is_first = failure_ == kNo<NodeId>;
    if (is_first) failure_ = cfg_.AddNode();
    const Value expected = LoadGuard();
    editor_.Branch(editor_.Compare(IntPredicate::kEq, Load(canary_), expected),
                   {.to = intact, .weight = kIntactWeight}, {.to = failure_, .weight = 1});
    if (is_first) WriteFailure();
    editor_.Start(intact);
    editor_.Close();
  }

  void WriteFailure() {
    editor_.Start(failure_);
    editor_.Append({Op::kCall, kVoid, cfg_.Helper("__stack_chk_fail"), ValueList::kEmpty,
                    cfg_.AddCallSite({.never_returns = true, .is_cold = true})});
    editor_.Append({Op::kUnreachable, kVoid});
  }

  Cfg& cfg_;
  Editor editor_;
  const Legality& legality_;
  const Type word_;
  const Access access_;
  const Value canary_;
  NodeId failure_ = kNo<NodeId>;
};

}  // namespace

void ProtectStack(Cfg& cfg, const Legality& legality) {
  const StackProtection protection = cfg.attributes().protection;
  if (protection == StackProtection::kNone) return;
  if (protection >= FindExposed(cfg)) Protector(cfg, legality).Run();
}

}  // namespace floe
