// Reading a built function copies its tables, ids and all, into the compiling thread's Cfg.

#include "src/input/builder/built_module.h"

#include "src/input/builder/function_draft.h"
#include "src/ir/debug_info.h"

namespace floe::builder {
namespace {

constexpr uint64_t kBytesForEachValue = 4;  // Values include the constants.

void CopyValues(const Cfg& from, Cfg& to) {
  for (const Value value : from.values()) {
    Inst inst = from[value];
    if (inst.op() == Op::kParam) {
      to.AddParam(inst.type());
      continue;
    }
    if (inst.info().has_list()) inst.set_field(1, to.AddList(from.list(inst.list())));
    to.New(inst);
  }
  to.slots() = from.slots();
  for (const CallSite& site : from.call_sites()) to.AddCallSite(site);
}

class DraftReader final : public FunctionReader {
 public:
  explicit DraftReader(const ModuleDraft& draft) : draft_(draft) {}

  absl::Status Read(GlobalId function, Cfg& cfg) override {
    const FunctionDraft& body = draft_.body(function);
    cfg.Reset(draft_.module(), function);
    cfg.signature() = body.cfg().signature();
    cfg.set_result_type(body.cfg().result_type());
    CopyValues(body.cfg(), cfg);
    CopyGraph(body.cfg(), cfg);
    if (const DebugInfo* debug = body.cfg().debug(); debug && draft_.module().debug)
      cfg.AddDebugInfo() = *debug;
    if (body.has_variables()) cfg.set_has_variables();
    return absl::OkStatus();
  }

  uint32_t num_instructions() const override { return num_instructions_; }

 private:
  // The last edge into a node that has phis.
  struct Arrival {
    ValueList original = ValueList::kEmpty;
    ValueList copy = ValueList::kEmpty;
  };

  void CopyGraph(const Cfg& from, Cfg& to) {
    num_instructions_ = 0;
    for (const NodeId node : from.nodes()) {
      to.StartBody(to.AddNode());
      for (const Value value : from.body(node)) to.Place(value);
      num_instructions_ += from.body(node).size();
    }
    for (const EdgeId id : from.all_edges()) {
      Edge edge = from.edge(id);
      if (edge.args != ValueList::kEmpty) {
        // A switch's edges to one node share their list, and go on sharing it.
        arrivals_.Resize(from.nodes().size());
        Arrival& last = arrivals_[edge.to];
        if (last.original != edge.args) last = {edge.args, to.AddList(from.list(edge.args))};
        edge.args = last.copy;
      }
      to.AddEdge(edge);
    }
    arrivals_.Clear();
  }

  const ModuleDraft& draft_;
  IdVector<NodeId, Arrival> arrivals_;
  uint32_t num_instructions_ = 0;
};

class BuiltModule final : public ModuleSource {
 public:
  explicit BuiltModule(const ModuleDraft& draft) : draft_(&draft) {}

  const Module& module() const override { return draft_->module(); }
  uint64_t body_bytes(GlobalId function) const override {
    return kBytesForEachValue * draft_->body(function).cfg().values().size();
  }
  std::unique_ptr<FunctionReader> NewReader() const override {
    return std::make_unique<DraftReader>(*draft_);
  }

 private:
  const llvm::IntrusiveRefCntPtr<const ModuleDraft> draft_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ModuleSource>> FinishModule(ModuleDraft& draft, bool keeps_lines) {
  if (absl::Status status = draft.Finish(keeps_lines); !status.ok()) return status;
  return std::make_unique<BuiltModule>(draft);
}

}  // namespace floe::builder
