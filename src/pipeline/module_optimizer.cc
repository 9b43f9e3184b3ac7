// Functions are read in waves, outwards from the module's roots, and finished in levels, upwards
// from the leaves of the call graph. A function sees only the levels below its own, so the threads
// that share a level can't affect each other.

#include "src/pipeline/module_optimizer.h"
#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>
#include "src/optimize/module/references.h"
#include "src/pipeline/body_table.h"
#include "src/pipeline/threads.h"
#include "src/support/process/own_stack.h"

namespace floe {
namespace {

// However many threads were asked for, a wave or a level with less for each would only wait on
// them.
constexpr uint64_t kLeastBytesPerThread = 2 << 10;

class OptimizedModule final : public ModuleSource {
 public:
  OptimizedModule(ModuleSource& source, Compiler& compiler)
      : source_(source), compiler_(compiler), table_(source) {}

  absl::Status Optimize(Timings& timings) {
    const IdVector<GlobalId, bool> is_read = FindReached(
        module(), [this](std::span<const GlobalId> wave) { RunOnEach(wave, &BodyTable::Read); },
        [this](GlobalId id) { return table_.references(id); });
    absl::Status status = table_.CheckSize();
    if (status.ok()) {
      CountReferences(is_read);
      status = FinishBottomUp();
    }
    for (Worker& worker : workers_) {
      timings.Add(worker.compiler->timings());
      compiler_.GiveBack(std::move(worker.compiler));
    }
    if (status.ok()) DiscardUnneeded();
    return status;
  }

  const Module& module() const override { return source_.module(); }
  uint64_t body_bytes(GlobalId function) const override {
    const Body* body = table_.body(function);
    return body != nullptr ? std::max<uint64_t>(source_.body_bytes(function), TotalSize(body->cfg))
                           : 0;
  }
  std::unique_ptr<FunctionReader> NewReader() const override {
    return std::make_unique<Reader>(table_);
  }

 private:
  struct Worker {
    std::unique_ptr<FunctionCompiler> compiler;
    std::unique_ptr<FunctionReader> reader;  // It owns the alias tags of the bodies that it reads.
  };

  class Reader final : public FunctionReader {
   public:
    explicit Reader(const BodyTable& table) : table_(table) {}

    absl::Status Read(GlobalId function, Cfg& cfg) override { return table_.CopyTo(function, cfg); }
    // They were counted as the file was read.
    uint32_t num_instructions() const override { return 0; }

   private:
    const BodyTable& table_;
  };

  void RunOnEach(std::span<const GlobalId> functions,
                 void (BodyTable::*step)(FunctionCompiler&, GlobalId)) {
    uint64_t bytes = 0;
    for (const GlobalId id : functions) bytes += source_.body_bytes(id);
    const unsigned threads = std::clamp<uint64_t>(bytes / kLeastBytesPerThread, 1,
                                                  compiler_.CountThreads(functions.size(), bytes));
    while (workers_.size() < threads) {
      const Worker& worker = workers_.emplace_back(Worker{compiler_.Borrow(), source_.NewReader()});
      worker.compiler->Start(module(), *worker.reader);
    }
    std::atomic<size_t> next = 0;
    const auto work = [&](const Worker& worker) {
      for (size_t i = next++; i < functions.size(); i = next++)
        (table_.*step)(*worker.compiler, functions[i]);
    };
    if (std::atomic<size_t> num_started = 0; threads > 1)
      RunOnThreads(threads, [&] { TryOnOwnStack([&] { work(workers_[num_started++]); }); });
    work(workers_[0]);
  }

  void CountReferences(const IdVector<GlobalId, bool>& is_read) {
    num_uses_.Assign(module().globals.size(), 0);
    const auto count = [this](GlobalId id) {
      if (id != kNo<GlobalId>) ++num_uses_[id];
    };
    for (const GlobalId id : module().globals.ids()) {
      if (!is_read[id]) continue;
      const Global& global = module().globals[id];
      std::ranges::for_each(table_.references(id), count);
      for (const DataFixup& fixup : global.fixups) count(fixup.target);
      count(global.target);
    }
    for (const GlobalId id : module().globals.ids()) {
      if (Body* body = table_.body(id)) body->num_references = num_uses_[id];
    }
    ForEachPinned(module(), count);
  }

  // The level's functions used to have these references. What nothing uses any more is freed.
  void Recount(std::span<const GlobalId> level, Vector<GlobalId>& lost) {
    for (const GlobalId id : level) {
      for (const GlobalId used : table_.references(id)) ++num_uses_[used];
    }
    while (!lost.empty()) {
      const GlobalId id = lost.pop_back_val();
      if (--num_uses_[id] != 0 || table_.body(id) == nullptr || !table_.body(id)->is_finished)
        continue;
      lost.append(table_.references(id).begin(), table_.references(id).end());
      table_.Forget(id);
    }
  }

  absl::Status FinishBottomUp() {
    IdVector<GlobalId, uint32_t> levels;  // From 1.
    levels.Assign(module().globals.size(), 0);
    Vector<GlobalId> order;
    const auto has_body = [this](GlobalId id) { return table_.body(id) != nullptr; };
    const auto add = [&](GlobalId id) {
      uint32_t below = 0;
      for (const GlobalId callee : table_.references(id)) below = std::max(below, levels[callee]);
      levels[id] = below + 1;
      order.push_back(id);
      table_.MakeRoomFor(id);
    };
    for (const GlobalId id : module().globals.ids()) table_.Search(id, has_body, add);
    const auto level_of = [&](GlobalId id) { return levels[id]; };
    std::ranges::sort(order, {}, [&](GlobalId id) { return std::pair(levels[id], id); });
    Vector<GlobalId> lost;
    for (std::span<const GlobalId> rest = order; !rest.empty() && !table_.is_full();) {
      const std::span<const GlobalId> level =
          std::ranges::equal_range(rest, level_of(rest.front()), {}, level_of);
      for (const GlobalId id : level)
        lost.append(table_.references(id).begin(), table_.references(id).end());
      RunOnEach(level, &BodyTable::Finish);
      if (absl::Status status = table_.CheckSize(); !status.ok()) return status;
      for (const GlobalId id : level) table_.Publish(id);
      Recount(level, lost);
      rest = rest.subspan(level.size());
    }
    return absl::OkStatus();
  }

  // A body that is only there to be inlined needs nothing.
  void DiscardUnneeded() {
    const auto needs_of = [this](GlobalId id) {
      return module().globals[id].is_defined ? table_.references(id) : std::span<const GlobalId>();
    };
    DiscardUnreached(source_.mutable_module(), FindReached(module(), [](auto) {}, needs_of));
    for (const GlobalId id : module().globals.ids()) {
      if (!module().globals[id].is_defined) table_.Forget(id);
    }
  }

  ModuleSource& source_;
  Compiler& compiler_;
  std::vector<Worker> workers_;
  BodyTable table_;
  IdVector<GlobalId, uint32_t> num_uses_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ModuleSource>> OptimizeModule(ModuleSource& source,
                                                             Compiler& compiler, Timings& timings) {
  if (source.module().optimization == Optimization::kNone) return nullptr;
  auto optimized = std::make_unique<OptimizedModule>(source, compiler);
  absl::Status status = OnOwnStack([&] { return optimized->Optimize(timings); });
  if (!status.ok()) return status;
  return optimized;
}

}  // namespace floe
