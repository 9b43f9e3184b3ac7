#include "src/link/layout.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "src/ir/limits.h"
#include "src/link/fixups.h"

namespace floe {
namespace {

// In the order that they are laid out.
enum class Kind : uint8_t { kConstant, kInSection, kFilled, kZero };

struct Variable {
  Kind kind;
  std::string_view section;
  uint32_t module;
  GlobalId id;
  uint8_t align_log2;
};

Kind KindOf(const Global& variable, std::string_view section) {
  if (!section.empty()) return Kind::kInSection;
  if (variable.is_constant) return Kind::kConstant;
  return InitialSize(variable) != 0 ? Kind::kFilled : Kind::kZero;
}

// An inline variable is in its section once, however many modules define it.
Vector<Variable> InLayoutOrder(std::span<const ModuleSymbols* const> modules,
                               bool includes_thread_locals) {
  Vector<Variable> variables;
  std::set<std::string_view> inline_members;
  for (uint32_t i = 0; i < modules.size(); ++i) {
    for (const GlobalId id : modules[i]->globals.ids()) {
      const Global& global = modules[i]->globals[id];
      if (global.kind != GlobalKind::kVariable || !global.is_defined) continue;
      if (global.tls != TlsModel::kNone && !includes_thread_locals) continue;
      const bool is_repeat = !global.section.empty() && global.linkage == Linkage::kWeak &&
                             global.comdat != kNo<ComdatId> &&
                             !inline_members.insert(global.name).second;
      const std::string_view section = is_repeat ? "" : global.section;
      variables.push_back({KindOf(global, section), section, i, id, global.align_log2});
    }
  }
  std::ranges::sort(variables, {}, [](const Variable& variable) {
    return std::tie(variable.kind, variable.section, variable.module, variable.id);
  });
  return variables;
}

// A section, and each module's share of it, starts at the alignment of its most aligned member.
void AlignSections(std::span<Variable> variables) {
  const auto raise_first_of_each_run = [&](auto is_same_run) {
    for (size_t i = 1, first = 0; i < variables.size(); ++i) {
      if (variables[i].section.empty() || !is_same_run(variables[first], variables[i])) first = i;
      variables[first].align_log2 = std::max(variables[first].align_log2, variables[i].align_log2);
    }
  };
  raise_first_of_each_run([](const Variable& a, const Variable& b) {
    return a.section == b.section && a.module == b.module;
  });
  raise_first_of_each_run(
      [](const Variable& a, const Variable& b) { return a.section == b.section; });
}

}  // namespace

VariableLayout::VariableLayout(std::span<const ModuleSymbols* const> modules, Options options)
    : places_(modules.size()), constants_end_(options.start), end_(options.start) {
  Vector<Variable> variables = InLayoutOrder(modules, options.includes_thread_locals);
  if (variables.empty()) return;
  AlignSections(variables);
  for (const auto& [kind, section, module, id, align_log2] : variables) {
    const uint64_t offset = AlignUp(kind == Kind::kConstant ? end_ : std::max(end_, constants_end_),
                                    uint64_t{1} << align_log2);
    places_[module].push_back({id, offset, section});
    // Distinct variables have distinct addresses, even empty ones, but a section may be an array.
    const uint64_t least_size = section.empty() ? 1 : 0;
    const uint64_t size =
        std::clamp(modules[module]->globals[id].size, least_size, kMaxSectionBytes);
    end_ = std::min(offset + size, kMaxSectionBytes);
    if (kind == Kind::kConstant) constants_end_ = AlignUp(end_, options.page_size);
    align_log2_ = std::max<unsigned>(align_log2_, align_log2);
  }
  // An empty section needs an address too.
  end_ = AlignUp(std::max(end_, options.start + 1), options.page_size);
}

}  // namespace floe
