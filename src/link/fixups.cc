#include "src/link/fixups.h"

#include <algorithm>
#include "src/link/symbols.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe {

uint64_t InitialSize(const Global& variable) {
  uint64_t size = variable.contents.size();
  for (const DataFixup& fixup : variable.fixups) size = std::max(size, fixup.offset + fixup.size);
  return size;
}

absl::Status ApplyFixups(const ModuleSymbols& module, const Global& variable,
                         absl::FunctionRef<std::optional<uint64_t>(GlobalId)> address_of,
                         absl::FunctionRef<void(const DataFixup&, uint64_t value)> store) {
  const unsigned pointer_bits = 8 * module.abi->pointer_bytes;
  for (const DataFixup& fixup : variable.fixups) {
    bool has_addresses = true;
    uint64_t value = FixupValue(fixup, [&](GlobalId id) {
      const std::optional<uint64_t> address = address_of(id);
      has_addresses &= address.has_value();
      return address.value_or(0);
    });
    const bool is_distance = fixup.base != kNo<GlobalId>;
    value = is_distance ? SignExtend(value, pointer_bits) : value & LowMask(pointer_bits);
    const unsigned bits = 8 * fixup.size;
    if (!has_addresses || fixup.size > sizeof(value) ||
        !(is_distance ? FitsSigned(value, bits) : FitsUnsigned(value, bits))) {
      return RefuseGlobal(variable.name, Concat("a field of ", fixup.size, " bytes can't refer to ",
                                                Quoted(module.globals[fixup.target].name)));
    }
    store(fixup, value);
  }
  return absl::OkStatus();
}

}  // namespace floe
