#include "src/link/layout.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "src/code/bytes.h"
#include "src/ir/limits.h"
#include "src/link/memory/pages.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// In the order that they are laid out. Huge arrays of zeros come last, so that all else is in
// reach.
enum class Kind : uint8_t { kConstant, kInSection, kFilled, kZero };

struct Variable {
  Kind kind;
  std::string_view section;
  uint32_t module;
  GlobalId id;
};

Kind KindOf(const Global& variable, std::string_view section) {
  if (!section.empty()) return Kind::kInSection;
  if (variable.is_constant) return Kind::kConstant;
  return InitialSize(variable) != 0 ? Kind::kFilled : Kind::kZero;
}

// An inline variable is in its section once, however many modules define it.
Vector<Variable> InLayoutOrder(std::span<const Module* const> modules) {
  Vector<Variable> variables;
  std::set<std::string_view> inline_members;
  for (uint32_t i = 0; i < modules.size(); ++i) {
    for (const GlobalId id : modules[i]->globals.ids()) {
      const Global& global = modules[i]->globals[id];
      if (global.kind != GlobalKind::kVariable || !global.is_defined) continue;
      if (global.tls != TlsModel::kNone) continue;
      const bool is_repeat = !global.section.empty() && global.linkage == Linkage::kWeak &&
                             global.comdat != kNo<ComdatId> &&
                             !inline_members.insert(global.name).second;
      const std::string_view section = is_repeat ? "" : global.section;
      variables.push_back({KindOf(global, section), section, i, id});
    }
  }
  std::ranges::sort(variables, {}, [](const Variable& variable) {
    return std::tie(variable.kind, variable.section, variable.module, variable.id);
  });
  return variables;
}

}  // namespace

VariableLayout::VariableLayout(std::span<const Module* const> modules) : places_(modules.size()) {
  const Vector<Variable> variables = InLayoutOrder(modules);
  for (const auto& [kind, section, module, id] : variables) {
    const Global& variable = modules[module]->globals[id];
    const uint64_t offset =
        AlignUp(kind == Kind::kConstant ? size_ : std::max(size_, constant_bytes_),
                uint64_t{1} << variable.align_log2);
    places_[module].push_back({id, offset, section});
    // Distinct variables have distinct addresses, even empty ones, but a section may be an array.
    const uint64_t least_size = section.empty() ? 1 : 0;
    size_ = std::min(offset + std::clamp(variable.size, least_size, kMaxSectionBytes),
                     kMaxSectionBytes);
    if (kind == Kind::kConstant) constant_bytes_ = WholePages(size_);
    align_log2_ = std::max<unsigned>(align_log2_, variable.align_log2);
  }
  // An empty section needs an address too.
  size_ = WholePages(std::max<uint64_t>(size_, variables.empty() ? 0 : 1));
}

uint64_t InitialSize(const Global& variable) {
  uint64_t size = variable.contents.size();
  for (const DataFixup& fixup : variable.fixups) size = std::max(size, fixup.offset + fixup.size);
  return size;
}

absl::Status Initialize(const Module& module, const Global& variable, const Addresses& addresses,
                        uint8_t* bytes) {
  std::ranges::copy(variable.contents, bytes);
  for (const DataFixup& fixup : variable.fixups) {
    const Global& target = module.globals[fixup.target];
    const bool is_distance = fixup.base != kNo<GlobalId>;
    const uintptr_t value =
        addresses[fixup.target] + fixup.addend - (is_distance ? addresses[fixup.base] : 0);
    const uint64_t wide = is_distance ? int64_t{static_cast<intptr_t>(value)} : uint64_t{value};
    const bool fits = fixup.size >= sizeof(value) || (is_distance ? FitsSigned(wide, fixup.size * 8)
                                                                  : wide >> fixup.size * 8 == 0);
    if (!fits || fixup.size > sizeof(wide) || target.tls != TlsModel::kNone) {
      return absl::UnimplementedError(Concat("in global ", Quoted(variable.name), ": a field of ",
                                             fixup.size, " bytes can't refer to ",
                                             Quoted(target.name)));
    }
    StoreNumber(bytes + fixup.offset, wide, fixup.size);
  }
  return absl::OkStatus();
}

}  // namespace floe
