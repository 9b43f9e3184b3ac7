#include "src/link/section_bounds.h"

#include <algorithm>

namespace floe {
namespace {

constexpr std::string_view kStart = "__start_";
constexpr std::string_view kStop = "__stop_";

// Empty if the name is no bound.
std::string_view SectionBoundedBy(std::string_view name) {
  if (name.starts_with(kStart)) return name.substr(kStart.size());
  return name.starts_with(kStop) ? name.substr(kStop.size()) : std::string_view();
}

}  // namespace

void SectionBounds::NoteDeclarations(const ModuleSymbols& module) {
  for (const Global& global : module.globals) {
    if (global.is_defined) continue;
    const std::string_view section = SectionBoundedBy(global.name);
    if (!section.empty()) bounds_.try_emplace(section);
  }
}

bool SectionBounds::HasMemberIn(const ModuleSymbols& module) const {
  return !bounds_.empty() && std::ranges::any_of(module.globals, [&](const Global& global) {
    return global.is_defined && IsBounded(global.section);
  });
}

void SectionBounds::Include(std::string_view section, uint64_t start, uint64_t size) {
  const auto found = bounds_.find(section);
  if (found == bounds_.end()) return;
  found->second.start = std::min(found->second.start, start);
  found->second.stop = std::max(found->second.stop, start + size);
}

bool SectionBounds::IsEmpty(std::string_view section) const {
  const auto found = bounds_.find(section);
  return found == bounds_.end() || found->second.stop == 0;
}

std::optional<uint64_t> SectionBounds::Find(std::string_view name) const {
  const std::string_view section = SectionBoundedBy(name);
  if (IsEmpty(section)) return std::nullopt;
  const Bounds& bounds = bounds_.find(section)->second;
  return name.starts_with(kStart) ? bounds.start : bounds.stop;
}

}  // namespace floe
