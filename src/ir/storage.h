// Sorts definitions by the kind of memory that they need.

#ifndef FLOE_SRC_IR_STORAGE_H_
#define FLOE_SRC_IR_STORAGE_H_

#include <cstdint>

#include "src/ir/module.h"

namespace floe {

enum class Storage : uint8_t {
  kText,
  kReadOnly,
  kRelro,  // Read-only once the loader has filled in its addresses.
  kData,
  kBss,
  kTlsData,
  kTlsBss,
};

Storage StorageOf(const ModuleSymbols& module, const Global& definition);

}  // namespace floe

#endif  // FLOE_SRC_IR_STORAGE_H_
