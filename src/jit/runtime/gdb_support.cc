#include "src/jit/runtime/gdb_support.h"
#include <utility>
#include "src/link/dwarf/writer.h"
#include "src/support/hash_map.h"

namespace floe {
namespace {

// If there is too much of it there is none, and GDB still has the symbols.
dwarf::Sections Describe(const LinkedBlock& linked) {
  const CodeBlock& block = linked.block;
  dwarf::Writer writer(block.module(), block.target(), dwarf::Output::kMemory);
  if (linked.stands_for_module) writer.AddGlobals();
  HashMap<GlobalId, uintptr_t> starts;
  for (size_t i = 0; i < block.functions().size(); ++i) {
    writer.AddFunction(block.functions()[i]);
    starts[block.functions()[i].symbol] = block.address_of(i);
  }
  dwarf::Sections sections = writer.Finish().value_or(dwarf::Sections());
  for (dwarf::Bytes& section : sections.contents) {
    for (const dwarf::Field& field : section.fields) {
      using enum dwarf::Field::Kind;
      if (field.kind == kLength) continue;
      uint64_t value = field.to;
      if (field.kind == kCodeAddress) value += starts[field.global];
      if (field.kind == kAddress) value += linked.resolver.global(field.global, /*is_call=*/false);
      StoreNumber(&section.bytes[field.offset], value, field.size);
    }
  }
  return sections;
}

}  // namespace

constinit const GdbSupport kGdbSupport = {&bitcode::kDebugReader, Describe};

}  // namespace floe
