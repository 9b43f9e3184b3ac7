#include "src/jit/structors.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "absl/strings/numbers.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr int64_t kDefaultPriority = 65535;
constexpr int64_t kBeforeAll = -1;

}  // namespace

void Structors::AddThoseOf(const LinkedModule& module) {
  // Whoever's definition of the key stands runs its initialiser.
  const auto add = [&](std::span<const Structor> structors, Vector<Entry>& entries) {
    for (const Structor& structor : structors) {
      if (structor.key != kNo<GlobalId> && !module.Provides(structor.key)) continue;
      entries.push_back({structor.priority, entries.size(), module.address(structor.function)});
    }
  };
  add(module.module().constructors, constructors_);
  add(module.module().destructors, destructors_);
  for (const GlobalId id : module.module().globals.ids()) {
    const Global& global = module.module().globals[id];
    if (global.kind == GlobalKind::kVariable && global.tls == TlsModel::kNone &&
        !global.section.empty() && module.Provides(id)) {
      AddArray(global, module.address(id));
    }
  }
}

void Structors::AddArray(const Global& variable, uintptr_t address) {
  const size_t dot = std::min(variable.section.find('.', 1), variable.section.size());
  const std::string_view family = variable.section.substr(0, dot);
  if (family != ".init_array" && family != ".preinit_array" && family != ".fini_array") return;
  int64_t priority = kBeforeAll;
  if (family != ".preinit_array" &&
      (dot == variable.section.size() ||
       !absl::SimpleAtoi(ForAbseil(variable.section.substr(dot + 1)), &priority))) {
    priority = kDefaultPriority;
  }
  Vector<Entry>& entries = family == ".fini_array" ? destructors_ : constructors_;
  for (size_t i = 0; i < variable.size / sizeof(uintptr_t); ++i) {
    uintptr_t function;
    std::memcpy(&function, PointerTo<void>(address + i * sizeof(function)), sizeof(function));
    entries.push_back({priority, entries.size(), function});
  }
}

Vector<uintptr_t> Structors::Sorted(Vector<Entry> entries) {
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::pair(entry.priority, entry.position); });
  Vector<uintptr_t> functions;
  for (const Entry& entry : entries) {
    if (entry.function != 0) functions.push_back(entry.function);
  }
  return functions;
}

}  // namespace floe
