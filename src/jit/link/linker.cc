#include "src/jit/link/linker.h"

#include <mutex>
#include <utility>

#include "src/support/process/fork_delay.h"
#include "src/support/process/host_exceptions.h"
#include "src/support/process/own_stack.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// Runs destructors to the last, whatever some of them throw. `step` goes on where it left off.
void Finish(FirstException& exception, absl::FunctionRef<void()> step) {
  for (bool is_done = false; !is_done;) {
    exception.Catch([&] {
      step();
      is_done = true;
    });
  }
}

}  // namespace

Linker::Linker(const CompileOptions& options, JitSettings settings)
    : settings_(std::move(settings)), options_(options) {}

// A unit uses only older ones, so the newest is always free to go.
Linker::~Linker() {
  is_ending_ = true;
  lingering_ = {};
  FirstException exception;
  while (!units_.empty()) Retire(*units_.rbegin()->second, exception);
  exception.RethrowIfAny();  // Which ends the process, as from any destructor.
}

bool Linker::IsUsable() { return !IsTornByFork(); }

absl::Status Linker::Load(std::string_view library) {
  return IsUsable() ? host_.Load(library) : TornByForkError();
}

absl::Status Linker::Define(std::string_view name, const void* address) {
  if (!IsUsable()) return TornByForkError();
  const std::lock_guard guard(mutex_);
  const auto found = names_.find(name);
  if ((found == names_.end() || found->second.is_weak) && host_.Define(name, AddressOf(address))) {
    return absl::OkStatus();
  }
  return absl::AlreadyExistsError(Concat("symbol ", Quoted(name), " is already defined"));
}

absl::StatusOr<void*> Linker::Lookup(std::string_view name) {
  if (!IsUsable()) return TornByForkError();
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

// ----- Adding -----

Linker::Compilers::Compilers(const Target& target, const CompileOptions& options)
    : eager(target, {.optimize = options.optimize, .relocation = Policy::Relocation::kJit},
            options) {}

// Copying the options runs the host's code, so that happens outside the lock. Two threads may then
// each add compilers for one target, which does no harm.
Linker::Compilers& Linker::CompilersFor(const Target& target) {
  {
    const ProcessLock lock;
    for (Compilers& compilers : compilers_) {
      if (&compilers.eager.target() == &target) return compilers;
    }
  }
  std::forward_list<Compilers> made;
  made.emplace_front(target, options_);
  const ProcessLock lock;
  compilers_.splice_after(compilers_.before_begin(), made);
  return compilers_.front();
}

absl::StatusOr<uint64_t> Linker::Add(const Target& target, std::vector<ModuleInput> inputs) {
  if (!IsUsable()) return TornByForkError();
  Compilers& compilers = CompilersFor(target);
  auto owned = std::make_unique<Unit>(compilers.eager, compilers.lazy, settings_, host_);
  Unit& unit = *owned;
  if (absl::Status status = unit.Compile(std::move(inputs)); !status.ok()) return status;

  const std::lock_guard guard(mutex_);
  if (absl::Status status = OnOwnStack([&] { return unit.Link(names_); }); !status.ok()) {
    return status;
  }
  Publish(std::move(owned));
  const uint64_t handle = unit.handle;
  try {
    CallBack([&] { unit.Start(); });
  } catch (...) {
    unit.has_thrown = true;
    FirstException later;
    Retire(unit, later);
    throw;
  }
  return handle;
}

// All that allocates comes first, so that a failure changes nothing.
void Linker::Publish(std::unique_ptr<Unit> owned) {
  Unit& unit = *owned;
  unit.handle = last_handle_ + 1;
  NameTable names = unit.exports();
  decltype(units_) entry;
  entry.emplace(unit.handle, std::move(owned));

  const ProcessLock lock;
  const size_t num_names = names_.size() + names.size();
  if (num_names >= names_.bucket_count()) names_.reserve(2 * num_names);
  ++last_handle_;
  units_.merge(entry);
  for (Unit* used : unit.uses()) ++used->num_users;
  // A weak definition that a new one overrides owns the old key's text.
  for (const auto& [name, definition] : names) names_.erase(name);
  names_.merge(names);
}

// ----- Removing -----

absl::Status Linker::Remove(uint64_t handle) {
  if (!IsUsable()) return TornByForkError();
  const std::lock_guard guard(mutex_);
  const auto found = units_.find(handle);
  if (found == units_.end() || found->second->is_removed) {
    return absl::NotFoundError("this JIT holds no such module");
  }
  FirstException exception;
  Retire(*found->second, exception);
  CallBack([&] { exception.RethrowIfAny(); });
  return absl::OkStatus();
}

// While other units use it, its weak names stay, so that later ones share the same inline
// variables. This is also when lingering units go: a thread that ended could not wait for the lock,
// whose holder may be joining it.
void Linker::Retire(Unit& unit, FirstException& exception) {
  UnitList unused;
  {
    const ProcessLock lock;
    const uint64_t num_ended = ThreadStorage::NumThreadsEnded();
    if (std::exchange(num_threads_ended_, num_ended) != num_ended) std::swap(unused, lingering_);
    unit.is_removed = true;
    if (unit.num_users == 0) {
      unused.Push(unit);
    } else {
      Withdraw(unit, /*keeps_weak=*/true);
    }
  }
  Release(unused, exception);
}

void Linker::Withdraw(const Unit& unit, bool keeps_weak) {
  const ProcessLock lock;
  for (const auto& [name, definition] : unit.exports()) {
    const auto found = names_.find(name);
    if (found == names_.end() || found->second.owner != &unit) continue;
    if (!keeps_weak || !definition.is_weak) names_.erase(found);
  }
}

// Thread-local objects end before static ones, which they may use. Either may make the other.
void Linker::Release(UnitList unused, FirstException& exception) {
  while (Unit* unit = unused.Pop()) {
    Withdraw(*unit, /*keeps_weak=*/false);
    ThreadStorage& thread_storage = unit->thread_storage();
    Finish(exception, [&] { thread_storage.RunOwnDestructors(); });
    if (thread_storage.AwaitsThreads()) {
      if (!is_ending_) {
        const ProcessLock lock;
        lingering_.Push(*unit);
        continue;
      }
      Finish(exception, [&] { thread_storage.RunOthersDestructors(); });
    }
    Finish(exception, [&] {
      do {
        unit->Stop();
      } while (thread_storage.RunOwnDestructors());
    });
    unit->ForgetExitFunctions();

    decltype(units_)::node_type owned;  // It ends after the lock.
    const ProcessLock lock;
    owned = units_.extract(unit->handle);
    for (Unit* used : unit->uses()) {
      if (--used->num_users == 0 && used->is_removed) unused.Push(*used);
    }
    if (unit->has_thrown) failed_.insert(std::move(owned));
  }
}

}  // namespace floe
