// What a function's invokes tell the unwinder.
//
// An invoke is a kCall whose CallSite unwinds, in a node that ends in kInvoke. Edge 0 is taken when
// the call returns, and what stands between the call and the terminator belongs to that edge alone.
// Edge 1 leaves from the call itself. It is the only way into a landing node, which has no phis and
// opens with a kLandingPad, so whatever an exception's path needs to do has a place.

#ifndef FLOE_SRC_IR_EXCEPTIONS_H_
#define FLOE_SRC_IR_EXCEPTIONS_H_

#include <cstdint>
#include <span>

#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe {

enum class HandlerId : uint32_t {};

inline constexpr uint32_t kNormalEdge = 0;
inline constexpr uint32_t kUnwindEdge = 1;
inline constexpr uint32_t kNormalWeight = 1 << 20;
inline constexpr uint32_t kUnwindWeight = 1;

// A reason to enter a landing node. The selector that arrives there is a catch's type number, is
// negative for a filter, and is zero for a cleanup.
struct Clause {
  enum class Kind : uint8_t {
    kCatch,    // An exception of its one type.
    kFilter,   // An exception of none of its types.
    kCleanup,  // Any exception, on its way to a handler further out.
  };

  Kind kind;
  std::span<const uint32_t> types = {};  // Type numbers.
};

struct ExceptionTable {
  void Clear() {
    personality = kNo<GlobalId>;
    types.clear();
    handlers.Clear();
  }

  GlobalId personality = kNo<GlobalId>;  // The routine that reads the table for the unwinder.
  // The descriptions of the types, which are numbered from 1. None stands for every type.
  Vector<GlobalId> types;
  // Each has its clauses in the order in which they are tried. The Cfg's arena holds them.
  IdVector<HandlerId, std::span<const Clause>> handlers;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_EXCEPTIONS_H_
