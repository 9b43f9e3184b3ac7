#include "src/jit/link/unresolved.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/optimize/module/references.h"
#include "src/pipeline/function_compiler.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr size_t kMaxNamesShown = 8;

}  // namespace

UsedGlobals::UsedGlobals(const CompiledModule& module, std::span<const GlobalId> missing)
    : module_(module), missing_(missing) {
  is_used_.Assign(module.globals.size(), false);
  for (const Structor& structor : module.constructors) Add(structor.function);
  for (const Structor& structor : module.destructors) Add(structor.function);
  for (const Global& global : module.globals) {
    if (!global.is_defined) continue;
    for (const DataFixup& fixup : global.fixups) {
      Add(fixup.target);
      Add(fixup.base);
    }
  }
  for (const FunctionCode& function : module.functions) AddCode(function);
}

void UsedGlobals::AddCode(const FunctionCode& function) {
  Add(function.personality);
  for (const FunctionCode::Part& part :
       {function.prefix, function.code, function.data, function.lsda}) {
    for (const Relocation& item : part.relocations) {
      if (item.base == Relocation::Base::kSymbol && !IsHelper(item.symbol))
        Add(GlobalOf(item.symbol));
    }
  }
}

void UsedGlobals::Add(GlobalId id) {
  if (id != kNo<GlobalId> && !std::exchange(is_used_[id], true)) unread_.push_back(id);
}

void UsedGlobals::AddBodies(const ModuleSource& source, std::span<const GlobalId> functions,
                            Compiler& compiler) {
  const std::unique_ptr<FunctionReader> reader = source.NewReader();
  std::unique_ptr<FunctionCompiler> worker = compiler.Borrow();
  Arena code;
  worker->Start(source.module(), *reader, &code);
  Cfg cfg;
  BlockOrder order;
  Vector<GlobalId> uses;
  const auto is_missing = [this](GlobalId id) { return std::ranges::binary_search(missing_, id); };
  const bool discards = source.module().optimization != Optimization::kNone;
  for (const GlobalId id : functions) {
    if (!discards || !module_.globals[id].is_discardable) Add(id);
  }
  while (!unread_.empty()) {
    const GlobalId id = unread_.pop_back_val();
    // A faulty one will never run.
    if (!std::ranges::binary_search(functions, id) || !reader->Read(id, cfg).ok()) continue;
    order.Compute(cfg);
    ListReferences(cfg, order.nodes(), uses);  // Unreachable nodes get no code.
    if (std::ranges::any_of(uses, is_missing) && worker->Compile(id).ok()) {
      AddCode(worker->code());
    } else {
      for (const GlobalId used : uses) Add(used);
    }
  }
  compiler.GiveBack(std::move(worker));
}

absl::Status UsedGlobals::RefuseMissing() const {
  std::string names;
  size_t count = 0;
  for (const GlobalId id : missing_) {
    if (!is_used_[id] || ++count > kMaxNamesShown) continue;
    AppendTo(names, count == 1 ? "" : ", ", Quoted(module_.globals[id].name));
  }
  if (count == 0) return absl::OkStatus();
  if (count > kMaxNamesShown) AppendTo(names, " and ", count - kMaxNamesShown, " more");
  return absl::NotFoundError(Concat("unresolved symbol", count == 1 ? " " : "s ", names));
}

}  // namespace floe
