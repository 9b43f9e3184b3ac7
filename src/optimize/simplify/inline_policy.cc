// A callee is inlined if it costs little more than its call, allowing for the arguments that are
// likely to fold. The thresholds are close to those of LLVM's -O2.

#include "src/optimize/simplify/inline_policy.h"

#include <algorithm>

#include "src/ir/instrumentation.h"

namespace floe {
namespace {

constexpr uint32_t kColdThreshold = 5;
constexpr uint32_t kThreshold = 40;
constexpr uint32_t kHintedThreshold = 70;
constexpr uint32_t kOnlyCallThreshold = 500;
constexpr uint32_t kFoldableArgumentBonus = 8;
// A recursion would take this much more stack at each level.
constexpr uint64_t kMaxInlinedFrame = 1024;
// Of all of a function's callees, since ShareSlots overlays only so many variables.
constexpr uint64_t kMaxInlinedFrames = 64 << 10;

// A function may grow by this factor, and by this much besides; a tiny one by the second factor.
constexpr int64_t kGrowth = 8;
constexpr int64_t kAllowance = 6000;
constexpr int64_t kTinyGrowth = 160;

// A call through a cast, as old C makes, may not.
bool FitsPrototype(const Cfg& cfg, const Signature& signature, Type result,
                   std::span<const Value> args, const Cfg& callee) {
  const size_t num_params = callee.params().size();
  if (result != callee.result_type() || signature.convention != callee.signature().convention ||
      signature.is_variadic != callee.signature().is_variadic ||
      (signature.is_variadic ? args.size() < num_params : args.size() != num_params)) {
    return false;
  }
  for (uint32_t i = 0; i < num_params; ++i) {
    if (cfg.type(args[i]) != callee.type(callee.params()[i]) ||
        signature.arg(i).is_byval != callee.signature().arg(i).is_byval)
      return false;
  }
  return true;
}

bool SharePersonality(const Cfg& caller, const Cfg& callee) {
  const GlobalId ours = caller.exceptions().personality;
  const GlobalId theirs = callee.exceptions().personality;
  return ours == theirs || ours == kNo<GlobalId> || theirs == kNo<GlobalId>;
}

// Prologue data runs, and a function that must always be traced must have calls to trace. As in
// LLVM, other instrumentation is for the calls that are left.
bool NeedsOwnEntry(const Instrumentation* added) {
  return added != nullptr &&
         (!added->prologue.bytes.empty() || (added->xray && added->xray->is_forced));
}

// Whether the caller's code would honour all that the callee asks of its own.
bool AreCompatible(const FunctionAttributes& caller, const FunctionAttributes& callee) {
  return caller.cpu == callee.cpu && caller.features == callee.features &&
         caller.has_strict_floats == callee.has_strict_floats &&
         caller.protection >= callee.protection &&
         (caller.forbids_builtins || !callee.forbids_builtins) &&
         caller.forbids_implicit_floats == callee.forbids_implicit_floats &&
         caller.forbids_jump_tables == callee.forbids_jump_tables && !callee.forbids_optimizing &&
         !caller.forbids_optimizing && !callee.zeroed.any && !callee.realigns_stack &&
         !callee.saves_all_registers && !NeedsOwnEntry(callee.instrumentation);
}

}  // namespace

int64_t InlinePolicy::MaxGrowth(int64_t size) {
  return std::min(kGrowth * size + kAllowance, kTinyGrowth * size);
}

// The optimised function must stay within the limit, with room to be legalised.
InlinePolicy::InlinePolicy(const Cfg& caller, const Bodies& bodies, Scope scope)
    : bodies_(bodies), only_forced_(scope == Scope::kOnlyForced) {
  const int64_t size = TotalSize(caller);
  const int64_t room = caller.module().limits.function_size / 4 - size;
  budget_ = std::min(MaxGrowth(size), room);
  // A variable that lives in a register may be stale after a longjmp.
  if (caller.CallsReturnsTwice()) budget_ = 0;
  overdraft_ = room - budget_;
}

bool InlinePolicy::HasKnownCallees(const Cfg& caller) const {
  for (const Value value : caller.values()) {
    const Inst inst = caller[value];
    if (inst.op() != Op::kCall || BodyOf(caller, inst.a()) == nullptr) continue;
    if (!only_forced_ || caller.call_site(inst).inlining == Inlining::kAlways) return true;
  }
  return false;
}

const Body* InlinePolicy::BodyOf(const Cfg& cfg, Value callee) const {
  const Inst inst = cfg[callee];
  if (inst.op() != Op::kSymbol || inst.b<int32_t>() != 0) return nullptr;
  const Body* body = bodies_[inst.a<GlobalId>()].get();
  if (body == nullptr || !body->is_finished) return nullptr;
  return cfg.module().IsReplaceable(cfg.module().globals[inst.a<GlobalId>()]) ? nullptr : body;
}

bool InlinePolicy::Wants(const Cfg& cfg, const CallSite& site, Type result,
                         std::span<const Value> args, const Body& callee, int64_t size,
                         bool is_cold) const {
  const Inlining inlining = std::max(site.inlining, callee.cfg.attributes().inlining);
  if (inlining == Inlining::kNever || !callee.summary.can_be_inlined ||
      site.tail == TailKind::kMust || site.returns_twice ||
      !FitsPrototype(cfg, site.signature, result, args, callee.cfg) ||
      !SharePersonality(cfg, callee.cfg)) {
    return false;
  }
  const bool is_compatible = AreCompatible(cfg.attributes(), callee.cfg.attributes());
  // The front end has checked the features of a callee that says so itself.
  if (inlining == Inlining::kAlways &&
      (is_compatible || callee.cfg.attributes().inlining == inlining)) {
    return size <= budget_ + overdraft_;
  }
  if (only_forced_ || size > budget_ || !is_compatible || site.notice != nullptr) return false;
  const uint64_t frame_room = kMaxInlinedFrames - std::min(frame_bytes_, kMaxInlinedFrames);
  if (callee.summary.uses_frame ||
      callee.summary.frame_bytes > std::min(kMaxInlinedFrame, frame_room))
    return false;

  const Global& global = cfg.module().globals[callee.cfg.function()];
  if (!site.is_cold && !is_cold && global.is_local() && global.is_discardable &&
      callee.num_references == 1 && callee.summary.cost <= kOnlyCallThreshold) {
    return true;
  }
  if (site.is_cold || is_cold || cfg.attributes().optimizes_for_size)
    return callee.summary.cost <= kColdThreshold + args.size();
  uint32_t threshold = inlining == Inlining::kHinted ? kHintedThreshold : kThreshold;
  for (const Value arg : args)
    threshold += cfg[arg].is_floating() && cfg[arg].op() != Op::kParam ? kFoldableArgumentBonus : 1;
  return callee.summary.cost <= threshold;
}

}  // namespace floe
