// Builds .eh_frame, the table that unwinders and debuggers walk the stack by. The Linux Standard
// Base gives its format.

#ifndef FLOE_SRC_OBJECT_EH_FRAME_H_
#define FLOE_SRC_OBJECT_EH_FRAME_H_

#include <cstdint>
#include <span>

#include "src/object/elf_target.h"
#include "src/object/function_code.h"
#include "src/support/id.h"

namespace floe {

class EhFrame {
 public:
  // Starts with the entry that all functions share (the CIE).
  explicit EhFrame(const ElfTarget& target);

  // Returns the offset of a field that needs a RelocKind::kRelative32 to the function's code.
  uint32_t AddFunction(const FunctionCode& function);

  // Without the terminating zero, which the linker adds. Aligned as a pointer is.
  std::span<const uint8_t> bytes() const { return bytes_; }

 private:
  uint32_t StartEntry();
  void EndEntry(uint32_t start);

  uint8_t alignment_;
  Vector<uint8_t> bytes_;
};

}  // namespace floe

#endif  // FLOE_SRC_OBJECT_EH_FRAME_H_
