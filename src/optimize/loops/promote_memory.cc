#include "src/optimize/loops/promote_memory.h"
#include <algorithm>
#include <optional>
#include "src/analysis/alias.h"
#include "src/ir/debug_values.h"

namespace floe {
namespace {

using enum Op;
using Step = InnerLoop::Step;

constexpr size_t kMaxAccesses = 48;
constexpr size_t kMaxPromotions = 8;  // Each takes a register.

struct Promotion {
  Inst store;  // One of them.
  Values accesses = {};
  Value slot = kNo<Value>;
  bool loads = false;
  bool sinks_stores = false;
};

class Promoter {
 public:
  explicit Promoter(InnerLoop& loop) : loop_(loop), cfg_(loop.cfg()), e_(cfg_) {}

  bool Run() {
    for (const Step& step : loop_.body()) {
      if (cfg_[step.value].is_plain_load_or_store()) accesses_.push_back(step);
    }
    if (accesses_.size() > kMaxAccesses) return false;
    for (const Step& step : accesses_) {
      const Inst inst = cfg_[step.value];
      if (inst.op() == kStore && !loop_.PlaceOf(inst.a()) && PromotionOf(step.value) == nullptr &&
          promotions_.size() < kMaxPromotions) {
        Plan(inst);
      }
    }
    if (promotions_.empty()) return false;
    LoadOnEntry();
    for (const NodeId node : loop_.nodes()) Redirect(node);
    if (std::ranges::any_of(promotions_, &Promotion::sinks_stores)) {
      for (const EdgeId exit : loop_.exits()) StoreOn(exit);
    }
    return true;
  }

 private:
  const Promotion* PromotionOf(Value access) const {
    const auto* found = std::ranges::find_if(promotions_, [&](const Promotion& promotion) {
      return std::ranges::count(promotion.accesses, access) != 0;
    });
    return found != promotions_.end() ? found : nullptr;
  }

  void Plan(Inst store) {
    loop_.PrepareAliasAnalysis();
    const MemoryLocation location = Locate(cfg_, store);
    Promotion promotion = {store};
    const Step* sure_store = nullptr;
    // The store may not run, and then its address need not have the alignment that it claims.
    bool is_readable = IsDereferenceable(cfg_, location) &&
                       AlignLog2Of(cfg_, location) >= store.access().align_log2;
    for (const Step& step : accesses_) {
      const Inst inst = cfg_[step.value];
      if (!cfg_.AreSame(inst.a(), store.a()) || ElementOf(cfg_, inst) != ElementOf(cfg_, store))
        continue;
      promotion.accesses.push_back(step.value);
      promotion.loads |= inst.op() == kLoad;
      if (!step.surely_runs()) continue;
      if (inst.op() == kStore && sure_store == nullptr) sure_store = &step;
      is_readable = true;
      promotion.store.set_field(2, inst.access());
    }
    if (promotion.loads && !is_readable) return;

    // All that shows of a loop without exits is its stores.
    promotion.sinks_stores = sure_store != nullptr && !loop_.exits().empty();
    for (const Step& step : accesses_) {
      if (std::ranges::count(promotion.accesses, step.value) != 0) continue;
      const Inst other = cfg_[step.value];
      const MemoryLocation theirs = Locate(cfg_, other);
      const bool aliases = std::ranges::any_of(promotion.accesses, [&](Value access) {
        return MayAlias(cfg_, Locate(cfg_, cfg_[access]), theirs);
      });
      if (aliases && other.op() == kStore) return;
      // A later store may give the memory a new type, so the tags don't let ours pass it.
      const bool is_passed = other.op() == kStore && sure_store != nullptr && &step > sure_store;
      if (aliases || (is_passed && MayAlias(cfg_, Locate(cfg_, store.a(), location.bytes), theirs)))
        promotion.sinks_stores = false;
    }
    if (promotion.loads || promotion.sinks_stores) promotions_.push_back(promotion);
  }

  static Access AccessOf(const Promotion& promotion) {
    return promotion.store.access().WithAliasTag(0);
  }

  void LoadOnEntry() {
    e_.OpenAtEnd(cfg_.SplitEdge(loop_.entry()));
    for (Promotion& promotion : promotions_) {
      const Type type = ElementOf(cfg_, promotion.store);
      if (promotion.sinks_stores) NoteDroppedStore(cfg_, Locate(cfg_, promotion.store).object);
      promotion.slot = cfg_.AddSlot({type.bytes(), 0});
      if (promotion.loads)
        e_.Store(e_.Load(type, promotion.store.a(), AccessOf(promotion)), promotion.slot, Access());
    }
    e_.Close();
  }

  void Redirect(NodeId node) {
    for (const Value value : e_.Walk(node)) {
      const Promotion* promotion = PromotionOf(value);
      if (promotion == nullptr) continue;
      const Inst inst = cfg_[value];
      if (inst.op() == kLoad || promotion->sinks_stores) {
        e_.Redefine({inst.op(), inst.type(), promotion->slot, inst.b(), Access()});
      } else {
        e_.Store(inst.b(), promotion->slot, Access());
      }
    }
  }

  void StoreOn(EdgeId exit) {
    e_.OpenAtEnd(cfg_.SplitEdge(exit));
    for (const Promotion& promotion : promotions_) {
      if (!promotion.sinks_stores) continue;
      const Value value = e_.Load(ElementOf(cfg_, promotion.store), promotion.slot, Access());
      e_.Store(value, promotion.store.a(), AccessOf(promotion));
    }
    e_.Close();
  }

  InnerLoop& loop_;
  Cfg& cfg_;
  Editor e_;
  llvm::SmallVector<Step, 16> accesses_;
  llvm::SmallVector<Promotion, 2> promotions_;
};

}  // namespace

bool PromoteMemory(Cfg& cfg, const BlockOrder& order, InnerLoop& loop) {
  return !cfg.module().may_poll_memory &&
         loop.TransformEach(cfg, order, [&] { return Promoter(loop).Run(); });
}

}  // namespace floe
