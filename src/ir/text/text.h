// The IR's text form, for dumps and tests. docs/ir.md gives the syntax.
//
//   function @sum(%p: ptr, %n: i32) -> i32 {
//     jump loop(0, 0)
//   loop(%i: i32, %total: i32):
//     %wide: i64 = zext %i
//     %at = index %p, %wide, 4
//     %item: i32 = load %at align 4
//     %sum = add nsw %total, %item
//     %next = add %i, 1
//     %more = icmp ult %next, %n
//     branch %more, loop(%next, %sum), done
//   done:
//     call @print(%sum, i64 10)
//     return %sum
//   }

#ifndef FLOE_SRC_IR_TEXT_TEXT_H_
#define FLOE_SRC_IR_TEXT_TEXT_H_

#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "src/ir/cfg.h"
#include "src/ir/module.h"

namespace floe {

std::string_view OpName(Op op);
std::string PrintType(Type type);
// Nodes are named by their ids; values are numbered in the order of their definitions.
std::string PrintCfg(const Cfg& cfg);

// A module with all its bodies at hand.
struct TextModule {
  Module module;
  std::deque<Cfg> functions;  // In the order of the text.
};

// Checks the syntax and nothing else: see Verify. An error starts with "line N: ". Given a `body`,
// the module keeps no functions, and the last one is left there.
absl::StatusOr<std::unique_ptr<TextModule>> ParseModule(std::string_view text, Cfg* body = nullptr);
std::string PrintModule(const TextModule& text_module);

}  // namespace floe

#endif  // FLOE_SRC_IR_TEXT_TEXT_H_
