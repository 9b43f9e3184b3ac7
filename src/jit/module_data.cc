#include "src/jit/module_data.h"

#include <algorithm>

#include "src/ir/limits.h"
#include "src/jit/pages.h"
#include "src/object/bytes.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// In the order that they are laid out. Huge arrays of zeros come last, so that all else is in
// reach.
enum class Kind : uint8_t { kConstant, kInSection, kFilled, kZero };

Kind KindOf(const Global& variable) {
  if (!variable.section.empty()) return Kind::kInSection;
  if (variable.is_constant) return Kind::kConstant;
  return InitialSize(variable) != 0 ? Kind::kFilled : Kind::kZero;
}

}  // namespace

void SortBySection(const Module& module, std::span<GlobalId> ids) {
  std::ranges::sort(ids, {},
                    [&](GlobalId id) { return std::pair(module.globals[id].section, id); });
}

VariableLayout::VariableLayout(const Module& module) {
  for (const Kind kind : {Kind::kConstant, Kind::kInSection, Kind::kFilled, Kind::kZero}) {
    Vector<GlobalId> ids;
    for (const GlobalId id : module.globals.ids()) {
      const Global& global = module.globals[id];
      if (global.kind == GlobalKind::kVariable && global.is_defined &&
          global.tls == TlsModel::kNone && KindOf(global) == kind) {
        ids.push_back(id);
      }
    }
    if (kind == Kind::kInSection) SortBySection(module, ids);
    for (const GlobalId id : ids) {
      const Global& variable = module.globals[id];
      const Place& place =
          places_.emplace_back(Place{id, AlignUp(size_, uint64_t{1} << variable.align_log2)});
      // Distinct variables have distinct addresses, even empty ones.
      size_ = std::min(place.offset + std::clamp<uint64_t>(variable.size, 1, kMaxSectionBytes),
                       kMaxSectionBytes);
      align_log2_ = std::max<unsigned>(align_log2_, variable.align_log2);
    }
    if (kind == Kind::kConstant) constant_bytes_ = size_ = WholePages(size_);
  }
  size_ = WholePages(size_);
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
