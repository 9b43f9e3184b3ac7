// Builds a function's language-specific data area (LSDA): the table in which its personality
// routine looks up a call, to find where an exception lands and which exceptions should. The format
// is the one that GCC's C, C++ and Rust's routines all read:
//
//   header      the encodings, the distance to the end of the types, the size of the call sites
//   call sites  runs of code, each with its landing pad and its first action
//   actions     lists of selectors to try
//   types       in falling order of their numbers
//   filters     lists of types, each ended by a zero
//
// A type is the distance to its entry in the global offset table, so the area is read-only.

#ifndef FLOE_SRC_CODE_LSDA_H_
#define FLOE_SRC_CODE_LSDA_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "src/abi/abi.h"
#include "src/code/function_code.h"
#include "src/ir/exceptions.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

enum class CodeLabel : uint32_t;

// DWARF's encodings of a pointer: DW_EH_PE_pcrel | DW_EH_PE_sdata4, and with DW_EH_PE_indirect.
inline constexpr uint8_t kRelativePointer = 0x1b;
inline constexpr uint8_t kIndirectPointer = 0x9b;

inline constexpr uint8_t kLsdaAlignLog2 = 2;

// Code whose calls all unwind to the same place. It runs to the start of the next region.
struct CallRegion {
  CodeLabel begin;
  CodeLabel pad = kNo<CodeLabel>;  // None if exceptions pass through.
  HandlerId handler = kNo<HandlerId>;
};

struct LsdaSource {
  CodeLabel EndOf(size_t region) const {
    return region + 1 < regions.size() ? regions[region + 1].begin : end;
  }

  const ExceptionTable* table = nullptr;
  // ARM's filters hold the types themselves, where DWARF's hold their numbers.
  Unwinding unwinding = Unwinding::kEhFrame;
  CodeLabel begin = {};  // Of the function.
  CodeLabel end = {};
  std::span<const CallRegion> regions = {};  // In the code's order.
};

// How assembly text names things.
struct LsdaNames {
  absl::FunctionRef<std::string(CodeLabel)> label;
  absl::FunctionRef<std::string(GlobalId)> got_entry;  // As the distance to it.
  absl::FunctionRef<CodeLabel()> new_label;
};

// Reuses its storage from function to function.
class LsdaBuilder {
 public:
  // The result lives in `arena`.
  FunctionCode::Part Encode(const LsdaSource& source,
                            absl::FunctionRef<uint32_t(CodeLabel)> offset_of, Arena& arena);
  // The same area, as directives. The caller aligns its start.
  std::string Print(const LsdaSource& source, const LsdaNames& names);

 private:
  void Prepare(const LsdaSource& source);
  uint32_t AddActions(std::span<const Clause> clauses, const LsdaSource& source);
  int32_t AddFilter(std::span<const uint32_t> types, const LsdaSource& source);
  uint32_t ActionOf(const CallRegion& region) const {
    return region.handler != kNo<HandlerId> ? first_actions_[region.handler] : 0;
  }

  // One more than the offset in actions_, or 0 for a handler that only cleans up.
  IdVector<HandlerId, uint32_t> first_actions_;
  Vector<uint8_t> actions_;
  Vector<GlobalId> words_;  // The types, and after them ARM's filters. None is zero.
  Vector<uint8_t> filters_;

  // Scratch for Encode.
  Vector<uint8_t> call_sites_;
  Vector<uint8_t> bytes_;
  Vector<Relocation> relocations_;
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_LSDA_H_
