// Builds .eh_frame, the table that unwinders and debuggers walk the stack by. The Linux Standard
// Base gives its format.

#ifndef FLOE_SRC_CODE_EH_FRAME_H_
#define FLOE_SRC_CODE_EH_FRAME_H_

#include <cstdint>
#include <map>

#include "src/code/elf_target.h"
#include "src/code/function_code.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

class EhFrame {
 public:
  explicit EhFrame(const ElfTarget& target) : target_(target) {}

  // The function's entry (an FDE), after a common entry (a CIE) if it is the first to need that.
  // The results live in `arena`, and must follow one another. The linker adds the terminating zero.
  FunctionCode::Part AddFunction(const FunctionCode& function, Arena& arena);

 private:
  void AddCommonEntry(GlobalId personality);
  void AddReference(Relocation::Base base, SymbolId symbol = kNo<SymbolId>);
  uint32_t StartEntry();
  void EndEntry(uint32_t start);

  const ElfTarget& target_;
  // Functions with the same personality, or with none, share a common entry. Its offset.
  std::map<GlobalId, uint32_t> common_entries_;
  uint32_t size_ = 0;  // Of the results so far.

  // Of the result at hand.
  Vector<uint8_t> bytes_;
  llvm::SmallVector<Relocation, 3> relocations_;
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_EH_FRAME_H_
