#include "src/code/compiled_module.h"

#include <cstddef>
#include <cstdint>
#include <span>

#include "src/support/hash_map.h"

namespace floe {
namespace {

// Many variables may share one initialiser. Their copies share it too, so that a small file can't
// ask for a great deal of memory.
class SharedCopies {
 public:
  explicit SharedCopies(Arena& arena) : arena_(arena) {}

  std::span<const uint8_t> Of(std::span<const uint8_t> bytes) {
    if (bytes.size() < kMinSharedBytes) return arena_.Copy(bytes);
    std::span<const uint8_t>& copy = copies_[bytes.data()];
    if (copy.size() < bytes.size()) copy = arena_.Copy(bytes);
    return copy.first(bytes.size());
  }

 private:
  static constexpr size_t kMinSharedBytes = 256;

  Arena& arena_;
  HashMap<const uint8_t*, std::span<const uint8_t>> copies_;
};

}  // namespace

void CompiledModule::CopySymbols(const ModuleSymbols& source) {
  ModuleSymbols::operator=(source);
  SharedCopies copies(arena);
  flags.stack_guard.symbol = arena.CopyText(flags.stack_guard.symbol);
  for (Comdat& comdat : comdats) comdat.name = arena.CopyText(comdat.name);
  for (Global& global : globals) {
    global.name = arena.CopyText(global.name);
    global.section = arena.CopyText(global.section);
    global.contents = copies.Of(global.contents);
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
