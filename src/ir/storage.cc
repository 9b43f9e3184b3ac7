#include "src/ir/storage.h"

#include <algorithm>

namespace floe {
namespace {

bool IsZero(const Global& variable) {
  return variable.fixups.empty() &&
         std::ranges::all_of(variable.contents, [](uint8_t byte) { return byte == 0; });
}

}  // namespace

Storage StorageOf(const ModuleSymbols& module, const Global& definition) {
  using enum Storage;
  if (definition.kind == GlobalKind::kFunction) return kText;
  if (definition.tls != TlsModel::kNone) return IsZero(definition) ? kTlsBss : kTlsData;
  if (!definition.is_constant) return IsZero(definition) ? kBss : kData;
  const bool needs_loader = std::ranges::any_of(definition.fixups, [&](const DataFixup& fixup) {
    const Global& target = module.globals[fixup.target];
    return fixup.base == kNo<GlobalId> ||
           !(target.is_dso_local || target.is_local() || target.kind == GlobalKind::kLabel);
  });
  return needs_loader ? kRelro : kReadOnly;
}

}  // namespace floe
