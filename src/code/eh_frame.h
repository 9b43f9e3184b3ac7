// Builds .eh_frame, the table that unwinders and debuggers walk the stack by. The Linux Standard
// Base gives its format.

#ifndef FLOE_SRC_CODE_EH_FRAME_H_
#define FLOE_SRC_CODE_EH_FRAME_H_

#include <cstdint>
#include <map>
#include <span>

#include "src/code/elf_target.h"
#include "src/code/function_code.h"
#include "src/support/id.h"

namespace floe {

class EhFrame {
 public:
  // The offsets of the fields that need a RelocKind::kRelative32. Zero where there is none.
  struct Fields {
    uint32_t code = 0;
    uint32_t lsda = 0;
    // To a pointer to the routine. Only the first function with that personality has one.
    uint32_t personality = 0;
  };

  explicit EhFrame(const ElfTarget& target) : target_(target) {}

  Fields AddFunction(const FunctionCode& function);

  // Without the terminating zero, which the linker adds. Aligned as a pointer is.
  std::span<const uint8_t> bytes() const { return bytes_; }

 private:
  uint32_t AddCommonEntry(bool has_personality);
  uint32_t AddField();
  uint32_t StartEntry();
  void EndEntry(uint32_t start);

  const ElfTarget& target_;
  // Functions with the same personality, or with none, share an entry (a CIE). Its offset.
  std::map<GlobalId, uint32_t> common_entries_;
  Vector<uint8_t> bytes_;
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_EH_FRAME_H_
