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

VariableLayout::VariableLayout(const Module& module) : module_(module) {
  for (const Kind kind : {Kind::kConstant, Kind::kInSection, Kind::kFilled, Kind::kZero}) {
    const size_t first = places_.size();
    for (const GlobalId id : module.globals.ids()) {
      const Global& global = module.globals[id];
      if (global.kind == GlobalKind::kVariable && global.is_defined &&
          global.tls == TlsModel::kNone && KindOf(global) == kind) {
        places_.push_back({id, 0});
      }
    }
    const std::span<Place> places = std::span(places_).subspan(first);
    if (kind == Kind::kInSection) {
      std::ranges::sort(places, {}, [&](const Place& place) {
        return std::pair(module.globals[place.variable].section, place.variable);
      });
    }
    for (Place& place : places) {
      const Global& variable = module.globals[place.variable];
      place.offset = AlignUp(size_, uint64_t{1} << variable.align_log2);
      // Distinct variables have distinct addresses, even empty ones.
      size_ = std::min(place.offset + std::clamp<uint64_t>(variable.size, 1, kMaxSectionBytes),
                       kMaxSectionBytes);
      align_log2_ = std::max<unsigned>(align_log2_, variable.align_log2);
    }
    if (kind == Kind::kConstant) constant_bytes_ = size_ = WholePages(size_);
  }
  size_ = WholePages(size_);
}

std::optional<uint64_t> VariableLayout::FindBoundary(std::string_view name) const {
  const bool is_start = name.starts_with("__start_");
  if (!is_start && !name.starts_with("__stop_")) return std::nullopt;
  const std::string_view section = name.substr(name.find('_', 2) + 1);
  std::optional<uint64_t> boundary;
  for (const Place& place : places_) {
    const Global& variable = module_.globals[place.variable];
    if (section.empty() || variable.section != section) continue;
    if (is_start) return place.offset;
    boundary = place.offset + variable.size;
  }
  return boundary;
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
