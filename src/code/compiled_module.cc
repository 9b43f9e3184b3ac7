#include "src/code/compiled_module.h"

namespace floe {

void CompiledModule::CopySymbols(const ModuleSymbols& source) {
  ModuleSymbols::operator=(source);
  flags.stack_guard.symbol = arena.CopyText(flags.stack_guard.symbol);
  for (Comdat& comdat : comdats) comdat.name = arena.CopyText(comdat.name);
  for (Global& global : globals) {
    global.name = arena.CopyText(global.name);
    global.section = arena.CopyText(global.section);
    global.contents = arena.Copy(global.contents);
    global.fixups = arena.Copy(global.fixups);
    global.function = nullptr;
  }
}

uint32_t CompiledModule::features() const {
  uint32_t features = 0;
  for (const FunctionCode& function : functions) features |= function.features;
  return features;
}

}  // namespace floe
