#include "src/pipeline/body_table.h"
#include <algorithm>
#include <memory>
#include <utility>
#include "src/optimize/module/references.h"
#include "src/optimize/simplify/inline_policy.h"
#include "src/pipeline/workspace.h"

namespace floe {
namespace {

// The IR of all the functions, as they are read, may be this much larger than their bitcode.
constexpr int64_t kSizeForEachByte = 32;

}  // namespace

BodyTable::BodyTable(const ModuleSource& source)
    : module_(source.module()), max_size_(2 * int64_t{module_.limits.function_size}) {
  facts_.Resize(module_.globals.size());
  for (const GlobalId id : module_.globals.ids()) {
    bodies_.Add(nullptr);
    if (module_.globals[id].function != nullptr)
      max_size_ += kSizeForEachByte * static_cast<int64_t>(source.body_bytes(id));
  }
}

absl::Status BodyTable::CopyTo(GlobalId function, Cfg& cfg) const {
  if (facts_[function].status.ok()) cfg = bodies_[function]->cfg;
  return facts_[function].status;
}

void BodyTable::Read(FunctionCompiler& worker, GlobalId function) {
  Facts& facts = facts_[function];
  if (size_ > max_size_ || std::exchange(facts.is_read, true)) return;
  facts.status = worker.RunStage(function, Pass::kOnArrival);
  const Cfg& cfg = worker.workspace().cfg;
  Charge(TotalSize(cfg));
  if (!facts.status.ok()) return;
  bodies_[function] = std::make_unique<Body>(Body{cfg});
  ListReferences(cfg, facts.references);
}

void BodyTable::MakeRoomFor(GlobalId function) {
  max_size_ += 2 * InlinePolicy::MaxGrowth(TotalSize(bodies_[function]->cfg));
}

void BodyTable::Finish(FunctionCompiler& worker, GlobalId function) {
  if (size_ > max_size_) return;
  Body& body = *bodies_[function];
  Facts& facts = facts_[function];
  Workspace& w = worker.workspace();
  w.bodies = &bodies_;
  w.cfg = body.cfg;
  facts.status = worker.RunStage(function, Pass::kBottomUp);
  Charge(TotalSize(w.cfg) - TotalSize(body.cfg));
  if (!facts.status.ok()) return;
  w.UpdateOrder();
  body.Finish(w.cfg, w.order);
  ListReferences(body.cfg, facts.references);
}

void BodyTable::Forget(GlobalId function) {
  if (bodies_[function] != nullptr) size_ -= TotalSize(bodies_[function]->cfg);
  bodies_[function].reset();
  facts_[function] = {};
}

// A function that shrinks gives nothing back, so the outcome doesn't depend on the threads' order.
void BodyTable::Charge(int64_t size) { size_ += std::max<int64_t>(size, 0); }

absl::Status BodyTable::CheckSize() const {
  if (size_ <= max_size_) return absl::OkStatus();
  return absl::ResourceExhaustedError("the functions are too large to optimise");
}

// Where a cycle closes at a function that must be inlined, that is left at once, after only the
// callees that must be too.
void BodyTable::Search(GlobalId root, absl::FunctionRef<bool(GlobalId)> enters,
                       absl::FunctionRef<void(GlobalId)> leave) {
  const auto visit = [&](GlobalId id, bool only_if_forced) {
    const Global& global = module_.globals[id];
    Facts& facts = facts_[id];
    if (global.function == nullptr || facts.is_left) return;
    const bool is_due = global.is_always_inlined() ? facts.num_visits < 2
                                                   : facts.num_visits == 0 && !only_if_forced;
    if (is_due && enters(id)) path_.push_back({id, facts.num_visits++ != 0 || only_if_forced});
  };
  for (visit(root, false); !path_.empty();) {
    Visit& top = path_.back();
    Facts& facts = facts_[top.function];
    if (!facts.is_left && top.next < facts.references.size()) {
      visit(facts.references[top.next++], top.is_hurried);
    } else if (const GlobalId id = path_.pop_back_val().function;
               !std::exchange(facts.is_left, true)) {
      leave(id);
    }
  }
}

}  // namespace floe
