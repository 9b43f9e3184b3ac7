#include "src/jit/host_symbols.h"

#include <dlfcn.h>

#include <memory>

#include "src/jit/host.h"
#include "src/jit/pages.h"
#include "src/support/process_lock.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// A host need not have these loaded, or may have them hidden from RTLD_DEFAULT.
constexpr const char* kRuntimeLibraries[] = {"libm.so.6", "libgcc_s.so.1", "libstdc++.so.6",
                                             "libatomic.so.1"};

void* FindInRuntime(const std::string& name) {
  for (const char* library : kRuntimeLibraries) {
    // It stays for as long as the process does.
    void* handle = dlopen(library, RTLD_LAZY | RTLD_NODELETE);
    if (handle == nullptr) continue;
    void* address = dlsym(handle, name.c_str());
    dlclose(handle);
    if (address != nullptr) return address;
  }
  return PointerTo<void>(host::FindStaticRoutine(name));
}

}  // namespace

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
