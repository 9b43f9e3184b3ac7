// The optimiser of the lazy JIT. All that it has learnt is in the reader, which the JIT drops if an
// exception or a fork interrupts it.

#include <memory>
#include <utility>
#include "src/pipeline/body_table.h"
#include "src/pipeline/module_optimizer.h"

namespace floe {
namespace {

// A larger callee is left for its own first call. The first is of its bitcode, and spares reading
// it.
constexpr uint64_t kMaxCalleeBytes = 8 << 10;
constexpr size_t kMaxCalleeSize = 500;

class OnDemandReader final : public FunctionReader {
 public:
  OnDemandReader(const ModuleSource& source, Compiler& compiler)
      : source_(source), compiler_(compiler), reader_(source.NewReader()), table_(source) {
    is_too_large_.Assign(source.module().globals.size(), false);
  }

  absl::Status Read(GlobalId function, Cfg& cfg) override {
    std::unique_ptr<FunctionCompiler> worker = compiler_.Borrow();
    worker->Start(source_.module(), *reader_);
    const auto enters = [&](GlobalId id) {
      if (id != function && !ServesCallers(id)) return false;
      table_.Read(*worker, id);
      if (table_.body(id) == nullptr) return false;
      is_too_large_[id] = !source_.module().globals[id].is_always_inlined() &&
                          table_.body(id)->cfg.size() > kMaxCalleeSize;
      if (id == function || !is_too_large_[id]) return true;
      table_.Forget(id);
      return false;
    };
    table_.Search(function, enters, [&](GlobalId id) {
      if (table_.is_full()) return;
      table_.MakeRoomFor(id);
      table_.Finish(*worker, id);
      table_.Publish(id);
    });
    num_instructions_ = worker->timings().num_instructions;
    compiler_.GiveBack(std::move(worker));

    absl::Status status = table_.CheckSize();
    if (!status.ok()) return status;
    status = table_.CopyTo(function, cfg);
    if (!ServesCallers(function)) table_.Forget(function);
    return status;
  }

  uint32_t num_instructions() const override { return num_instructions_; }

 private:
  // Whether they may inline it, or learn what it touches.
  bool ServesCallers(GlobalId id) const {
    const Module& module = source_.module();
    const Global& global = module.globals[id];
    if (global.function->forbids_optimizing || module.IsReplaceable(global)) return false;
    return global.is_always_inlined() ||
           (module.optimization == Optimization::kFull && !is_too_large_[id] &&
            source_.body_bytes(id) <= kMaxCalleeBytes);
  }

  const ModuleSource& source_;
  Compiler& compiler_;
  const std::unique_ptr<FunctionReader> reader_;
  BodyTable table_;
  IdVector<GlobalId, bool> is_too_large_;
  uint32_t num_instructions_ = 0;
};

class OnDemandModule final : public ModuleSource {
 public:
  OnDemandModule(const ModuleSource& source, Compiler& compiler)
      : source_(source), compiler_(compiler) {}

  const Module& module() const override { return source_.module(); }
  uint64_t body_bytes(GlobalId function) const override { return source_.body_bytes(function); }
  std::unique_ptr<FunctionReader> NewReader() const override {
    return std::make_unique<OnDemandReader>(source_, compiler_);
  }

 private:
  const ModuleSource& source_;
  Compiler& compiler_;
};

}  // namespace

std::unique_ptr<ModuleSource> OptimizeOnDemand(const ModuleSource& source, Compiler& compiler) {
  if (source.module().optimization == Optimization::kNone) return nullptr;
  return std::make_unique<OnDemandModule>(source, compiler);
}

}  // namespace floe
