#include "src/ir/library.h"

#include <algorithm>
#include <array>
#include <span>

namespace floe {
namespace {

using enum Effects::Kind;

// The text lies in the row, so that the table needs no relocations.
struct Row {
  std::array<char, 14> name;
  std::array<char, 6> types;
  Effects effects;
};

constexpr Row kRows[] = {
    {},
#define FLOE_LIBRARY(id, name, types, kinds, captured, written) \
  {{name}, {types}, {kinds, captured, written}},
#include "src/ir/library.def"
#undef FLOE_LIBRARY
};

Type TypeFor(char letter, Type pointer) {
  switch (letter) {
    case 'p': return pointer;
    case 'i': return kI32;
    case 'q': return kI64;
    case 'f': return kF32;
    case 'd': return kF64;
    default: return kVoid;
  }
}

}  // namespace

LibraryFunction FindLibraryFunction(std::string_view name) {
  if (name.empty() || name.size() >= Row().name.size()) return LibraryFunction::kUnknown;
  const Row* row = std::ranges::find_if(
      kRows, [&](const Row& it) { return it.name[0] == name[0] && it.name.data() == name; });
  return static_cast<LibraryFunction>(row == std::end(kRows) ? 0 : row - kRows);
}

void NoteLibraryCall(Cfg& cfg, Inst call, LibraryFunction function) {
  const Row& row = kRows[IndexOf(function)];
  const std::string_view types = row.types.data();
  const auto fits = [&](char letter, Value arg) {
    return TypeFor(letter, cfg.pointer_type()) == cfg.type(arg);
  };
  if (call.type() != TypeFor(types[0], cfg.pointer_type()) ||
      !std::ranges::equal(types.substr(1), cfg.list(call.list()), fits)) {
    return;
  }
  CallSite& site = cfg.call_site(call);
  site.library = function;
  site.never_unwinds = true;
  site.effects.Narrow(row.effects);
  // Clang 14 leaves these sizes unsaid.
  if (function == LibraryFunction::kMalloc) site.size_arguments = {1, 0};
  if (function == LibraryFunction::kCalloc) site.size_arguments = {1, 2};
  if (function == LibraryFunction::kRealloc) site.size_arguments = {2, 0};
}

}  // namespace floe
