// What the parts of the DWARF writer share.

#ifndef FLOE_SRC_LINK_DWARF_CONTEXT_H_
#define FLOE_SRC_LINK_DWARF_CONTEXT_H_

#include <cstdint>
#include "src/ir/debug_metadata.h"
#include "src/ir/module.h"
#include "src/link/dwarf/sections.h"

namespace floe::dwarf {

// Where the DWARF goes.
enum class Output : uint8_t {
  kObject,
  kAssembly,  // Positions in code are labels.
  kMemory,    // For code in this process, whose thread-local storage no debugger can find.
};

struct Context {
  // Nodes may share lists and scopes may nest deeply, so output can grow as the square of the
  // input. Each loop that could do so draws on a budget, and stops when this says that it is spent.
  bool Spend(uint64_t steps = 1) { return (budget -= steps) >= 0; }

  void AddAddress(GlobalId function, uint32_t position, Bytes& out) const {
    out.AddField({.kind = Field::Kind::kCodeAddress,
                  .size = address_bytes,
                  .global = function,
                  .to = position});
  }
  // Without a size, as a ULEB128 number.
  void AddDistance(GlobalId function, uint32_t from, uint32_t to, uint8_t size, Bytes& out) const {
    if (output != Output::kAssembly)
      return size != 0 ? out.AddNumber(to - from, size) : out.AddUleb(to - from);
    out.AddField({.kind = size != 0 ? Field::Kind::kDistance : Field::Kind::kLebDistance,
                  .size = std::max<uint8_t>(size, 1),
                  .global = function,
                  .from = from,
                  .to = to});
  }

  const ModuleSymbols& module;
  const DebugMetadata& debug;
  const Output output;
  const uint8_t version = debug.dwarf_version();
  const uint8_t address_bytes = module.abi->pointer_bytes;
  int64_t budget = 0;
  Sections sections = {version};
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_CONTEXT_H_
