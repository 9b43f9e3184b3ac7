#include "src/jit/link/unit.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "src/link/structors.h"
#include "src/machine/policy.h"
#include "src/support/strings.h"

namespace floe {
namespace {

bool IsExported(const Global& global) {
  return global.is_defined && !global.is_local() && !global.name.empty();
}

// The reader leaves LLVM's own names undefined, and no code refers to them.
bool IsImported(const Global& global) {
  return global.is_defined ? IsExported(global) && IsWeakForLinker(global)
                           : !global.is_discarded && !global.name.starts_with("llvm.");
}

}  // namespace

absl::Status Unit::Compile(std::vector<ModuleInput> inputs) {
  for (ModuleInput& input : inputs) {
    LinkedModule& module = modules_.emplace_back(std::move(input), context_);
    if (absl::Status status = module.Optimize(); !status.ok()) return module.WithName(status);
    bounds_.NoteDeclarations(module.module());
  }
  for (LinkedModule& module : modules_) {
    if (absl::Status status = module.Compile(bounds_); !status.ok()) return module.WithName(status);
  }
  return Place();
}

// A mapping can hold only what a distance can span, so modules share one only if they must.
absl::Status Unit::Place() {
  using Group = llvm::SmallVector<LinkedModule*, 1>;
  llvm::SmallVector<Group, 2> groups(1);
  for (LinkedModule& module : modules_) {
    (bounds_.HasMemberIn(module.module()) ? groups[0] : groups.emplace_back()).push_back(&module);
  }
  for (const Group& group : groups) {
    if (group.empty()) continue;
    absl::StatusOr<Mapping> mapping = PlaceTogether(group, bounds_);
    if (!mapping.ok()) return mapping.status();
    mappings_.push_back(*std::move(mapping));
  }
  return absl::OkStatus();
}

absl::Status Unit::Link(const NameTable& earlier) {
  if (absl::Status status = Resolve(earlier); !status.ok()) return status;
  for (LinkedModule& module : modules_) {
    if (absl::Status status = module.Link(); !status.ok()) return module.WithName(status);
  }
  for (const Mapping& mapping : mappings_) {
    if (absl::Status status = MakeReadOnly(mapping.constants); !status.ok()) return status;
  }
  ListStructors();
  bounds_ = {};
  for (LinkedModule& module : modules_) module.FinishLinking();
  return absl::OkStatus();
}

// ----- Names -----

absl::Status Unit::Resolve(const NameTable& earlier) {
  for (const LinkedModule& module : modules_) {
    if (absl::Status status = Export(module, earlier); !status.ok()) return module.WithName(status);
  }
  for (LinkedModule& module : modules_) {
    absl::Status status = Import(module, earlier);
    if (status.ok()) status = allocator_use_.RefuseIfMixed();
    if (!status.ok()) return module.WithName(status);
  }
  std::ranges::sort(uses_);
  uses_.erase(std::ranges::unique(uses_).begin(), uses_.end());
  return absl::OkStatus();
}

// A weak definition is overridden by any that came before it, and by a strong one in this unit. Of
// common variables, the largest stands.
absl::Status Unit::Export(const LinkedModule& module, const NameTable& earlier) {
  for (const GlobalId id : module.module().globals.ids()) {
    const Global& global = module.module().globals[id];
    if (!IsExported(global)) continue;
    const Definition ours = {.address = module.address(id),
                             .owner = this,
                             .common_size = global.linkage == Linkage::kCommon ? global.size : 0,
                             .is_weak = IsWeakForLinker(global),
                             .is_thread_local = global.tls != TlsModel::kNone};
    const auto here = exports_.find(global.name);
    const std::optional<Definition> other =
        here != exports_.end() ? here->second : FindElsewhere(global.name, earlier);
    if (other && !other->is_weak && !ours.is_weak) {
      return absl::AlreadyExistsError(
          Concat("symbol ", Quoted(global.name), " is already defined"));
    }
    if (other && ours.is_weak && !(other->is_weak && ours.common_size > other->common_size)) {
      continue;
    }
    if (here != exports_.end()) {
      here->second = ours;
    } else {
      const std::string_view name = names_.CopyText(global.name);
      exports_.emplace(name, ours);
      allocator_use_.NoteExport(global, name);
    }
  }
  return absl::OkStatus();
}

absl::Status Unit::Import(LinkedModule& module, const NameTable& earlier) {
  const auto& globals = module.module().globals;
  Vector<GlobalId> missing;
  for (const GlobalId id : globals.ids()) {
    const Global& global = globals[id];
    if (!IsImported(global)) continue;
    const std::optional<Definition> found = Find(module, id, earlier);
    if (!found) {
      if (global.linkage != Linkage::kWeak || global.tls != TlsModel::kNone) missing.push_back(id);
      continue;
    }
    uintptr_t address = found->address;
    bool is_thread_local = found->is_thread_local;
    if (found->owner == nullptr && global.tls != TlsModel::kNone) {
      const std::optional<TlsIndex> index = IndexOfHostTls(PointerTo<void>(address));
      is_thread_local = index.has_value();
      if (index) address = module.KeepTlsIndex(*index);
    }
    if (is_thread_local != (global.tls != TlsModel::kNone)) {
      return absl::InvalidArgumentError(Concat("symbol ", Quoted(global.name), " is ",
                                               is_thread_local ? "" : "not ",
                                               "thread-local where it is defined"));
    }
    module.Bind(id, address);
    if (found->owner == nullptr || found->owner == this) continue;
    uses_.push_back(found->owner);
    allocator_use_.Add(found->owner->allocator_use_);
  }
  return module.RefuseIfUsed(missing);
}

std::optional<Definition> Unit::FindElsewhere(std::string_view name, const NameTable& earlier) {
  if (const std::optional<uintptr_t> address = host_.FindDefined(name)) {
    return Definition{*address, nullptr};
  }
  const auto found = earlier.find(name);
  return found == earlier.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Definition> Unit::Find(LinkedModule& module, GlobalId id, const NameTable& earlier) {
  const std::string_view name = module.module().globals[id].name;
  if (const auto here = exports_.find(name); here != exports_.end()) return here->second;
  if (const std::optional<Definition> other = FindElsewhere(name, earlier)) return other;
  std::optional<uintptr_t> address = module.FindSupplied(id);
  if (!address) address = bounds_.Find(name);
  if (!address) {
    address = host_.FindInLibraries(name, context_.settings.search_process);
    if (address) allocator_use_.NoteLibraryImport(name);
  }
  return address ? std::optional(Definition{*address, nullptr}) : std::nullopt;
}

// A lazy function may ask long after the link, so other units are not searched: they may be gone.
absl::StatusOr<uintptr_t> Unit::FindHelper(std::string_view name) const {
  if (name == "__tls_get_addr") return AddressOf(TlsAddressForCode);
  if (const auto here = exports_.find(name); here != exports_.end()) return here->second.address;
  std::optional<uintptr_t> address = host_.FindDefined(name);
  if (!address) address = host_.FindInLibraries(name, /*searches_process=*/true);
  if (address) return *address;
  return absl::NotFoundError(Concat("unresolved symbol ", Quoted(name)));
}

// ----- Running -----

// Registering the destructors first makes them run last, after what the constructors register.
void Unit::ListStructors() {
  llvm::SmallVector<const LinkedModule*, 4> modules;
  llvm::SmallVector<const ModuleSymbols*, 4> symbols;
  for (const LinkedModule& module : modules_) {
    modules.push_back(&module);
    symbols.push_back(&module.module());
  }
  const StructorArrays arrays =
      GatherStructors(symbols, [&](uint32_t i, GlobalId id) { return modules[i]->Provides(id); });
  const auto for_each_function = [&](std::span<const StructorArrays::Entry> array, auto action) {
    for (const auto& [module, function, addend] : array) {
      const uintptr_t address =
          (function != kNo<GlobalId> ? modules[module]->address(function) : 0) + addend;
      if (address != 0) action(address);
    }
  };
  const auto add_constructor = [&](uintptr_t address) { constructors_.push_back(address); };
  for_each_function(arrays.preinit, add_constructor);
  for_each_function(arrays.init, add_constructor);
  for_each_function(arrays.fini, [&](uintptr_t address) {
    exit_functions_.Add(PointerTo<ExitFunctions::Function>(address), nullptr);
    ++num_premature_destructors_;
  });
}

void Unit::Start() {
  char* no_arguments[] = {nullptr};
  char** argv = context_.settings.argv != nullptr ? context_.settings.argv : no_arguments;
  int argc = 0;
  while (argv[argc] != nullptr) ++argc;
  for (const uintptr_t constructor : constructors_) {
    PointerTo<void(int, char**, char**)>(constructor)(argc, argv, environ);
  }
  num_premature_destructors_ = 0;
}

}  // namespace floe
