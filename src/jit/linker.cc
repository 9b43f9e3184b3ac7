#include "src/jit/linker.h"

#include <utility>

#include "src/jit/host.h"
#include "src/support/strings.h"

namespace floe {

Linker::Linker(const CompileOptions& options, JitSettings settings)
    : settings_(std::move(settings)),
      compiler_(host::target(),
                {.optimize = options.optimize, .relocation = Policy::Relocation::kJit}, options) {}

// A unit uses only older ones, so the newest is always free to go.
Linker::~Linker() {
  while (!units_.empty()) {
    Unit& newest = *units_.rbegin()->second;
    newest.is_removed = true;
    ReleaseUnused(newest);
  }
}

absl::Status Linker::Define(std::string_view name, const void* address) {
  const std::lock_guard guard(mutex_);
  const auto found = names_.find(name);
  if ((found == names_.end() || found->second.may_yield) &&
      host_.Define(name, AddressOf(address))) {
    return absl::OkStatus();
  }
  return absl::AlreadyExistsError(Concat("symbol ", Quoted(name), " is already defined"));
}

absl::StatusOr<uint64_t> Linker::Add(std::vector<ModuleInput> inputs) {
  auto owned = std::make_unique<Unit>(compiler_, settings_, host_);
  Unit& unit = *owned;
  if (absl::Status status = unit.Compile(std::move(inputs)); !status.ok()) return status;

  const std::lock_guard guard(mutex_);
  if (absl::Status status = unit.Link(names_); !status.ok()) return status;
  const uint64_t handle = unit.handle = ++last_handle_;
  units_.emplace(handle, std::move(owned));
  for (Unit* used : unit.uses()) ++used->num_users;
  for (const auto& [name, definition] : unit.exports()) {
    names_.erase(name);  // A weak definition that this one displaces owns the old key's text.
    names_.emplace(name, definition);
  }
  unit.Start();
  return handle;
}

absl::StatusOr<void*> Linker::Lookup(std::string_view name) {
  if (const std::optional<uintptr_t> address = host_.FindDefined(name)) {
    return PointerTo<void>(*address);
  }
  const std::lock_guard guard(mutex_);
  const auto found = names_.find(name);
  if (found == names_.end()) {
    return absl::NotFoundError(Concat("no module defines ", Quoted(name)));
  }
  const Definition& definition = found->second;
  return definition.is_thread_local ? TlsAddress(PointerTo<TlsIndex>(definition.address))
                                    : PointerTo<void>(definition.address);
}

// While other units use it, its weak names stay, so that later ones share the same inline
// variables.
absl::Status Linker::Remove(uint64_t handle) {
  const std::lock_guard guard(mutex_);
  const auto found = units_.find(handle);
  if (found == units_.end() || found->second->is_removed) {
    return absl::NotFoundError("this JIT holds no such module");
  }
  Unit& unit = *found->second;
  unit.is_removed = true;
  if (unit.num_users != 0) Withdraw(unit, /*keeps_weak=*/true);
  ReleaseUnused(unit);
  return absl::OkStatus();
}

void Linker::Withdraw(const Unit& unit, bool keeps_weak) {
  for (const auto& [name, definition] : unit.exports()) {
    const auto found = names_.find(name);
    if (found == names_.end() || found->second.owner != &unit) continue;
    if (!keeps_weak || !definition.may_yield) names_.erase(found);
  }
}

void Linker::ReleaseUnused(Unit& unit) {
  const auto is_unused = [](const Unit& unit) { return unit.is_removed && unit.num_users == 0; };
  Vector<Unit*> unused;
  if (is_unused(unit)) unused.push_back(&unit);
  while (!unused.empty()) {
    const std::unique_ptr<Unit> next =
        std::move(units_.extract(unused.pop_back_val()->handle).mapped());
    Withdraw(*next, /*keeps_weak=*/false);
    next->Stop();
    for (Unit* used : next->uses()) {
      --used->num_users;
      if (is_unused(*used)) unused.push_back(used);
    }
  }
}

}  // namespace floe
