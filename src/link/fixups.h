// Fills in the addresses that a variable's initialiser holds.

#ifndef FLOE_SRC_LINK_FIXUPS_H_
#define FLOE_SRC_LINK_FIXUPS_H_

#include <cstdint>
#include <optional>
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "src/ir/module.h"

namespace floe {

// What the fixup's field holds, before it is cut to its size. `address_of` takes a GlobalId. If all
// it knows are offsets in one section, a difference is still right.
template <typename AddressOf>
uint64_t FixupValue(const DataFixup& fixup, AddressOf address_of) {
  const uint64_t base = fixup.base != kNo<GlobalId> ? address_of(fixup.base) : 0;
  return address_of(fixup.target) + fixup.addend - base;
}

// How many of a variable's bytes its initialiser touches.
uint64_t InitialSize(const Global& variable);

// Has `store` write each of the variable's fixups. Like a static linker, it refuses a value that
// doesn't fit its field, and a global that has no address.
absl::Status ApplyFixups(const ModuleSymbols& module, const Global& variable,
                         absl::FunctionRef<std::optional<uint64_t>(GlobalId)> address_of,
                         absl::FunctionRef<void(const DataFixup&, uint64_t value)> store);

}  // namespace floe

#endif  // FLOE_SRC_LINK_FIXUPS_H_
