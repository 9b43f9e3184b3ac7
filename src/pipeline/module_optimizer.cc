#include "src/pipeline/module_optimizer.h"

#include <algorithm>
#include <utility>

#include "src/optimize/module/references.h"
#include "src/pipeline/function_compiler.h"
#include "src/pipeline/workspace.h"
#include "src/support/process/own_stack.h"

namespace floe {
namespace {

class OptimizedModule final : public ModuleSource {
 public:
  explicit OptimizedModule(ModuleFile& file) : file_(file), reader_(file.NewReader()) {
    const uint32_t size = module().globals.size();
    for (uint32_t i = 0; i < size; ++i) bodies_.Add(nullptr);
    facts_.Resize(size);
  }

  void Optimize(const CompileOptions& options, Timings& timings) {
    FunctionCompiler compiler(nullptr, options, nullptr);
    Arena unused;
    compiler.Start(module(), *reader_, unused);
    compiler.workspace().bodies = &bodies_;
    room_ = module().limits.function_size;
    const IdVector<GlobalId, bool> is_read = FindReached(module(), [&](GlobalId function) {
      Read(compiler, function);
      return std::span<const GlobalId>(facts_[function].references);
    });
    CountReferences(is_read);
    for (const GlobalId id : module().globals.ids()) FinishWithCallees(compiler, id);
    timings.Add(compiler.timings());

    const IdVector<GlobalId, bool> is_needed = FindReached(module(), [&](GlobalId function) {
      return module().globals[function].is_defined
                 ? std::span<const GlobalId>(facts_[function].references)
                 : std::span<const GlobalId>();
    });
    DiscardUnreached(file_.module(), is_needed);
    for (const GlobalId id : module().globals.ids()) {
      if (!module().globals[id].is_defined) bodies_[id].reset();
    }
  }

  const Module& module() const override { return file_.module(); }
  uint64_t body_bytes(GlobalId function) const override {
    return bodies_[function] != nullptr
               ? std::max<uint64_t>(facts_[function].bytes, bodies_[function]->cfg.size())
               : 0;
  }
  std::unique_ptr<FunctionReader> NewReader() const override {
    return std::make_unique<Reader>(*this);
  }

 private:
  // Inlining may make the module's IR this much larger than its bitcode.
  static constexpr uint64_t kSizeForEachByte = 16;

  struct Facts {
    absl::Status status;
    Vector<GlobalId> references;
    uint64_t bytes = 0;
    uint8_t num_visits = 0;
  };

  struct Visit {
    GlobalId function;
    bool is_hurried;
    uint32_t next = 0;  // Among its references.
  };

  class Reader final : public FunctionReader {
   public:
    explicit Reader(const OptimizedModule& source) : source_(source) {}

    absl::Status Read(GlobalId function, Cfg& cfg) override {
      const absl::Status& status = source_.facts_[function].status;
      if (status.ok()) cfg = source_.bodies_[function]->cfg;
      return status;
    }
    // They were counted as the file was read.
    uint32_t num_instructions() const override { return 0; }

   private:
    const OptimizedModule& source_;
  };

  void Read(FunctionCompiler& compiler, GlobalId function) {
    Facts& facts = facts_[function];
    facts.bytes = file_.body_bytes(function);
    facts.status = compiler.RunStage(function, Pass::kOnArrival);
    const Cfg& cfg = compiler.workspace().cfg;
    room_ += kSizeForEachByte * facts.bytes - cfg.size();
    if (facts.status.ok() && room_ < 0)
      facts.status = absl::ResourceExhaustedError("the functions are too large to optimise");
    if (!facts.status.ok()) return;
    bodies_[function] = std::make_unique<Body>(Body{cfg});
    ListReferences(cfg, facts.references);
  }

  void CountReferences(const IdVector<GlobalId, bool>& is_read) {
    const auto count = [this](GlobalId id) {
      if (id != kNo<GlobalId> && bodies_[id] != nullptr) ++bodies_[id]->num_references;
    };
    for (const GlobalId id : module().globals.ids()) {
      if (!is_read[id]) continue;
      std::ranges::for_each(facts_[id].references, count);
      for (const DataFixup& fixup : module().globals[id].fixups) count(fixup.target);
      count(module().globals[id].target);
    }
  }

  // A depth-first search, which finishes each function as it leaves it. Where a cycle closes at a
  // function that must be inlined, that is finished at once, after only the callees that must be
  // too.
  void FinishWithCallees(FunctionCompiler& compiler, GlobalId root) {
    const auto visit = [this](GlobalId id, bool only_if_forced) {
      if (bodies_[id] == nullptr || bodies_[id]->is_finished) return;
      const bool is_forced = module().globals[id].function->inlining == Inlining::kAlways;
      uint8_t& visits = facts_[id].num_visits;
      if (is_forced ? visits < 2 : visits == 0 && !only_if_forced)
        path_.push_back({id, visits++ != 0 || only_if_forced});
    };
    for (visit(root, false); !path_.empty();) {
      Visit& top = path_.back();
      if (top.next < facts_[top.function].references.size()) {
        visit(facts_[top.function].references[top.next++], top.is_hurried);
      } else {
        Finish(compiler, path_.pop_back_val().function);
      }
    }
  }

  void Finish(FunctionCompiler& compiler, GlobalId function) {
    Body& body = *bodies_[function];
    Facts& facts = facts_[function];
    if (room_ < 0 || body.is_finished || !facts.status.ok()) return;
    Workspace& w = compiler.workspace();
    w.cfg = body.cfg;
    facts.status = compiler.RunStage(function, Pass::kBottomUp);
    if (!facts.status.ok()) return;
    room_ -= static_cast<int64_t>(w.cfg.size()) - static_cast<int64_t>(body.cfg.size());
    w.UpdateOrder();
    body.Finish(w.cfg, w.order);
    ListReferences(body.cfg, facts.references);
  }

  ModuleFile& file_;
  const std::unique_ptr<FunctionReader> reader_;  // It owns the bodies' alias tags.
  Bodies bodies_;
  IdVector<GlobalId, Facts> facts_;
  Vector<Visit> path_;
  int64_t room_ = 0;  // For more IR.
};

}  // namespace

absl::StatusOr<std::unique_ptr<ModuleSource>> OptimizeModule(ModuleFile& file,
                                                             const CompileOptions& options,
                                                             Timings& timings) {
  auto optimized = std::make_unique<OptimizedModule>(file);
  absl::Status status = OnOwnStack([&] {
    optimized->Optimize(options, timings);
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  return optimized;
}

}  // namespace floe
