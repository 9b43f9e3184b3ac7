#include "src/link/table_variables.h"

#include <span>

namespace floe {

void AddTableVariables(CompiledModule& module) {
  for (const FunctionCode& function : module.functions) {
    if (function.tables.empty()) continue;
    Global global;
    global.linkage = Linkage::kPrivate;
    global.is_defined = true;
    // Another definition may take the function's own name.
    Global label = global;
    label.kind = GlobalKind::kLabel;
    label.target = function.symbol;
    const GlobalId code = module.globals.Add(label);
    const GlobalId first_table{module.globals.size()};

    for (const auto& [section, part] : function.tables) {
      const GlobalId self{module.globals.size()};
      const std::span<DataFixup> fixups = module.arena.NewArray<DataFixup>(part.relocations.size());
      for (size_t i = 0; i < fixups.size(); ++i) {
        const Relocation& item = part.relocations[i];
        const bool is_distance = IsDataDistance(item.kind);
        fixups[i] = {.offset = item.offset,
                     .addend = int64_t{item.addend} - (is_distance ? item.offset : 0),
                     .target = item.base == Relocation::Base::kCode ? code : first_table,
                     .base = is_distance ? self : kNo<GlobalId>,
                     .size = DataFieldSize(item.kind)};
      }
      global.section = section.name;
      global.align_log2 = part.align_log2;
      global.size = part.bytes.size();
      global.contents = part.bytes;
      global.fixups = fixups;
      module.globals.Add(global);
    }
  }
}

}  // namespace floe
