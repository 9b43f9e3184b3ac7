#include "src/jit/link/structors.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "src/ir/structor_section.h"

namespace floe {

void Structors::AddThoseOf(const LinkedModule& module) {
  // Whoever's definition of the key stands runs its initialiser.
  const auto add = [&](std::span<const Structor> structors, Vector<Entry>& entries) {
    for (const Structor& structor : structors) {
      if (structor.key != kNo<GlobalId> && !module.Provides(structor.key)) continue;
      entries.push_back(
          {structor.priority, std::ssize(entries), module.address(structor.function)});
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
  using enum StructorSection::Array;
  constexpr int64_t kBeforeAll = INT64_MIN;
  const std::optional<StructorSection> section = StructorSection::Named(variable.section);
  if (!section) return;
  const int64_t priority = section->array == kPreinit ? kBeforeAll : section->priority;
  Vector<Entry>& entries = section->array == kFini ? destructors_ : constructors_;
  for (size_t i = 0; i < variable.size / sizeof(uintptr_t); ++i) {
    uintptr_t function;
    std::memcpy(&function, PointerTo<void>(address + i * sizeof(function)), sizeof(function));
    const int64_t position = std::ssize(entries);
    entries.push_back({priority, section->is_reversed ? ~position : position, function});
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
