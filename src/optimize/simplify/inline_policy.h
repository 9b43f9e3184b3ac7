// Decides which calls of one function are inlined.

#ifndef FLOE_SRC_OPTIMIZE_SIMPLIFY_INLINE_POLICY_H_
#define FLOE_SRC_OPTIMIZE_SIMPLIFY_INLINE_POLICY_H_

#include <cstdint>
#include <span>

#include "src/optimize/simplify/body.h"

namespace floe {

class InlinePolicy {
 public:
  enum class Scope : uint8_t { kAll, kOnlyForced };

  InlinePolicy(const Cfg& caller, const Bodies& bodies, Scope scope);

  // How much a function of that TotalSize may grow, but for the calls that must be inlined.
  static int64_t MaxGrowth(int64_t size);

  bool only_forced() const { return only_forced_; }

  // Whether a copy of the caller could inline a call, or learn something of one.
  bool HasKnownCallees(const Cfg& caller) const;
  // The finished body that a call's operand `callee` names, if no other can take its place.
  const Body* BodyOf(const Cfg& cfg, Value callee) const;

  // The call's operands are values of `cfg`. It is cold if an exception or an end is all but sure.
  // Inlining it would add `size`.
  bool Wants(const Cfg& cfg, const CallSite& site, Type result, std::span<const Value> args,
             const Body& callee, int64_t size, bool is_cold) const;
  void Charge(const Body& callee, int64_t size) {
    budget_ -= size;
    frame_bytes_ += callee.summary.frame_bytes;
  }

 private:
  const Bodies& bodies_;
  const bool only_forced_;
  int64_t budget_;            // In the units of TotalSize.
  int64_t overdraft_;         // For the calls that must be inlined.
  uint64_t frame_bytes_ = 0;  // Of the callees so far.
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SIMPLIFY_INLINE_POLICY_H_
