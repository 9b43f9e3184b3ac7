#include "src/jit/link/host_symbols.h"

#include <dlfcn.h>

#include <atomic>
#include <memory>

#include "src/jit/host.h"
#include "src/link/memory/pages.h"
#include "src/support/process/fork_delay.h"
#include "src/support/process/process_lock.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// A host need not have it loaded, or may have it hidden from RTLD_DEFAULT.
struct RuntimeLibrary {
  // It stays for as long as the process does. A child would find the loader's lists half changed.
  void* Open() {
    if (handle == nullptr) {
      const ForkDelay delay;
      handle = dlopen(name, RTLD_LAZY | RTLD_NODELETE);
    }
    return handle;
  }

  const char* name;
  std::atomic<void*> handle = nullptr;
};

constinit RuntimeLibrary runtime_libraries[] = {
    {"libm.so.6"}, {"libgcc_s.so.1"}, {"libstdc++.so.6"}, {"libatomic.so.1"}};

void* FindInRuntime(const std::string& name) {
  for (RuntimeLibrary& library : runtime_libraries) {
    void* handle = library.Open();
    if (handle == nullptr) continue;
    if (void* address = dlsym(handle, name.c_str())) return address;
  }
  return PointerTo<void>(host::FindStaticRoutine(name));
}

}  // namespace

void* FindInOpenLibraries(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  for (const RuntimeLibrary& library : runtime_libraries) {
    if (address == nullptr && library.handle != nullptr) address = dlsym(library.handle, name);
  }
  if (address == nullptr) dlerror();  // The host should find no error of Floe's.
  return address;
}

HostSymbols::~HostSymbols() {
  for (; !libraries_.empty(); libraries_.pop_back()) dlclose(libraries_.back());
}

bool HostSymbols::Define(std::string_view name, uintptr_t address) {
  const ProcessLock lock;
  return !defined_.contains(name) && defined_.emplace(names_.CopyText(name), address).second;
}

absl::Status HostSymbols::Load(std::string_view library) {
  if (library.empty() || library.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError(Concat(Quoted(library), " can't name a library"));
  }
  std::unique_ptr<void, int (*)(void*)> handle(dlopen(std::string(library).c_str(), RTLD_NOW),
                                               dlclose);
  if (handle == nullptr) return absl::NotFoundError(dlerror());
  const ProcessLock lock;
  void*& kept = libraries_.emplace_back();
  kept = handle.release();
  return absl::OkStatus();
}

std::optional<uintptr_t> HostSymbols::FindDefined(std::string_view name) {
  const ProcessLock lock;
  const auto found = defined_.find(name);
  return found == defined_.end() ? std::nullopt : std::optional(found->second);
}

// The process comes first, since the executable may hold the only live copy of a library's
// variable.
std::optional<uintptr_t> HostSymbols::FindInLibraries(std::string_view name,
                                                      bool searches_process) {
  if (name.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string terminated(name);
  void* address = searches_process ? dlsym(RTLD_DEFAULT, terminated.c_str()) : nullptr;
  if (address == nullptr) address = FindLoaded(terminated);
  if (address == nullptr && searches_process) address = FindInRuntime(terminated);
  return address == nullptr ? std::nullopt : std::optional(AddressOf(address));
}

void* HostSymbols::FindLoaded(const std::string& name) {
  const auto library_at = [&](size_t i) {
    const ProcessLock lock;
    return i < libraries_.size() ? libraries_[i] : nullptr;
  };
  for (size_t i = 0; void* library = library_at(i); ++i) {
    if (void* address = dlsym(library, name.c_str())) return address;
  }
  return nullptr;
}

}  // namespace floe
