// The text of inline assembly, as far as it is the same on every target.
//
// A call of assembly has one argument for each constraint but the clobbers, in their order. That of
// an output in a register is undefined, and only gives the type; the outputs come back as a tuple.

#ifndef FLOE_SRC_IR_INLINE_ASM_H_
#define FLOE_SRC_IR_INLINE_ASM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/ir/attributes.h"

namespace floe {

struct AsmConstraint {
  bool AllowsAny(std::string_view wanted) const {
    return letters.find_first_of(wanted) != std::string::npos;
  }

  bool is_output = false;
  bool is_indirect = false;  // LLVM passes the operand's address.
  // An output that comes back as a value. One that is indirect is tied to a value, and is stored.
  bool is_result = false;
  std::optional<uint32_t> tie;  // The other operand, in both.
  std::string_view register_name;
  std::string letters;  // Of all the alternatives.
};

struct AsmConstraints {
  std::vector<AsmConstraint> operands;
  std::vector<std::string_view> clobbers;
};

// None if they are malformed, or have labels. Ties and named registers follow the first
// alternative.
std::optional<AsmConstraints> ParseConstraints(std::string_view text);

// The statements of a template, trimmed and without comments. `comment` starts one that ends with
// its line, as "//" always does. References to operands, and "$$", stay as they are.
std::vector<std::string> SplitStatements(const Builtin& assembly, std::string_view comment);

// Whether module-level assembly has nothing but comments and white space.
bool IsBlankAssembly(std::string_view text, std::string_view comment);

// As much of some assembly as a message has room for, in quotes.
std::string QuotedStart(std::string_view text);

// What completes "unsupported " in a refusal.
std::string DescribeAssembly(const Builtin& assembly, std::string_view fault);

}  // namespace floe

#endif  // FLOE_SRC_IR_INLINE_ASM_H_
