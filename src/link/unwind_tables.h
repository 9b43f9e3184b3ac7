// Gives a linker the unwind tables of its functions as parts with relocations, so that it need not
// know their format. It puts the entries in one section, in their order, and the tables in another.

#ifndef FLOE_SRC_LINK_UNWIND_TABLES_H_
#define FLOE_SRC_LINK_UNWIND_TABLES_H_

#include <cstdint>
#include <span>
#include "src/code/eh_frame.h"
#include "src/code/ehabi.h"
#include "src/code/elf_target.h"
#include "src/code/function_code.h"
#include "src/support/arena.h"

namespace floe {

class UnwindTables {
 public:
  // The records will live in `arena`.
  UnwindTables(const ElfTarget& target, Arena& arena)
      : has_eh_frame_(target.abi->unwinding == Unwinding::kEhFrame),
        eh_frame_(target),
        arena_(arena) {}

  UnwindRecord Add(const FunctionCode& function) {
    if (!has_eh_frame_) return BuildEhabiRecord(function, arena_);
    return {eh_frame_.AddFunction(function, arena_), function.lsda};
  }

  // What follows the last entry in a finished program.
  FunctionCode::Part terminator() const {
    static constexpr uint8_t kZeroLength[4] = {};
    return {std::span(kZeroLength).first(has_eh_frame_ ? sizeof(kZeroLength) : 0)};
  }

 private:
  const bool has_eh_frame_;
  EhFrame eh_frame_;
  Arena& arena_;
};

}  // namespace floe

#endif  // FLOE_SRC_LINK_UNWIND_TABLES_H_
