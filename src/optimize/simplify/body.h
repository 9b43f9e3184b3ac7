// A function that has been simplified, and is kept to be copied.

#ifndef FLOE_SRC_OPTIMIZE_SIMPLIFY_BODY_H_
#define FLOE_SRC_OPTIMIZE_SIMPLIFY_BODY_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/optimize/loops/counted_loop.h"

namespace floe {

// Of all the turns of a loop that is unrolled, in the units of Summary::cost.
inline constexpr uint32_t kMaxUnrolledSize = 200;

// What copying needs of a BlockOrder.
struct CopyOrder {
  // A short counted loop with an invariant bound and no calls, which may be unrolled.
  struct SmallLoop {
    uint32_t begin;  // In `nodes`.
    uint32_t end;
    uint32_t size;
    uint32_t exit;  // Among the edges of the exiting node.
    CountedLoop count;
  };

  // A loop's counter that can't wrap, and so always compares thus with its first value.
  struct Trend {
    Value phi;
    IntPredicate predicate;
  };

  void Compute(const Cfg& cfg, const BlockOrder& order);

  Vector<NodeId> nodes;
  IdVector<NodeId, bool> is_header;
  Vector<SmallLoop> small_loops;  // In the order of their headers.
  Vector<Trend> trends;           // In the order of their phis' ids.
  bool is_irreducible = false;
};

inline int64_t TotalSize(std::span<const Clause> clauses) {
  size_t size = 0;
  for (const Clause& clause : clauses) size += std::max<size_t>(clause.types.size(), 1);
  return static_cast<int64_t>(size);
}

// What counts towards the limits: Cfg::size, the bytes of inline assembly and the clauses of pads.
inline int64_t TotalSize(const Cfg& cfg) {
  size_t size = cfg.size();
  for (const Builtin& builtin : cfg.builtins()) {
    if (builtin.kind != Builtin::Kind::kIntrinsic)
      size += builtin.text.size() + builtin.constraints.size();
  }
  for (const std::span<const Clause> clauses : cfg.exceptions().handlers)
    size += TotalSize(clauses);
  return static_cast<int64_t>(size);
}

// What a function's callers may know of it.
struct Summary {
  uint32_t cost = 0;  // About the number of machine instructions.
  int64_t total_size = 0;
  uint64_t frame_bytes = 0;  // Its slots, and the copies of its byval arguments.
  bool can_be_inlined = true;
  bool uses_frame = false;  // It is inlined only if it must be, as that changes what it sees.
  bool has_allocas = false;
  bool never_unwinds = true;
  Effects effects = {};
};

struct Body {
  // Keeps a copy, and works out the rest.
  void Finish(const Cfg& finished, const BlockOrder& finished_order);

  Cfg cfg;
  CopyOrder order = {};
  Summary summary = {};
  Vector<Value> unmarked_slots = {};  // Those that have no kLifetime.
  uint32_t num_references = 0;        // In the module as it was read.
  bool is_finished = false;           // Its callers may use its order and summary, and copy it.
};

// Null for what is no function, or has not been reached.
using Bodies = IdVector<GlobalId, std::unique_ptr<Body>>;

// Builtins never do, and the compiler's helpers only where a kResume comes first.
inline bool MayUnwind(const Cfg& cfg, Inst inst) {
  if (inst.op() != Op::kCall || cfg.call_site(inst).never_unwinds) return false;
  return cfg[inst.a()].op() != Op::kBuiltin && cfg[inst.a()].op() != Op::kHelper;
}

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SIMPLIFY_BODY_H_
