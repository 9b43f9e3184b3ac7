// What the pipeline asks of a target: its fixed facts, and a back end for each thread.

#ifndef FLOE_SRC_MACHINE_TARGET_H_
#define FLOE_SRC_MACHINE_TARGET_H_

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <cstdint>
#include "absl/status/status.h"
#include "src/abi/abi.h"
#include "src/code/code_output.h"
#include "src/machine/policy.h"

namespace floe {

class BlockOrder;
class Cfg;
class MachineCfg;
enum class NodeId : uint32_t;
struct ElfTarget;
struct Legality;
struct Subtarget;

// Either may be empty. `features` is a list such as "+avx2,-fma", in which later entries win.
struct Processor {
  std::string_view cpu;
  std::string_view features;
};

// Compiles one function after another, and reuses its storage. Its results must not depend on
// which functions it has seen before.
class Backend {
 public:
  // The passes that not every target has.
  enum TargetPass : uint8_t {
    kExpandIntrinsics = 1 << 0,
    kUseIdioms = 1 << 1,
    kBreakFalseDependences = 1 << 2,
    kClearUpperLanes = 1 << 3,
    kMergeAccesses = 1 << 4,
    kPredicate = 1 << 5,
    kMarkBranchTargets = 1 << 6,
  };

  virtual ~Backend() = default;

  // Holds for the functions that follow, and is called only when something changes. Their code is
  // for `chosen`. They were written for `declared`, which decides how they pass vectors.
  virtual absl::Status SetSubtarget(Processor chosen, Processor declared) = 0;
  virtual const Subtarget& subtarget() const = 0;
  // Whether the current subtarget has the pass. Each has a method of its name.
  virtual bool Has(TargetPass pass) const = 0;

  // Rewrites those of the target's intrinsics that are ordinary operations under another name.
  virtual void ExpandIntrinsics(Cfg& /*cfg*/) {}

  // What the legaliser must reduce a function to, for the current subtarget.
  virtual const Legality& legality() const = 0;

  // Resets `machine` and fills it in.
  virtual absl::Status Select(Cfg& cfg, const BlockOrder& order, MachineCfg& machine) = 0;

  // ----- The target's own passes over allocated code. Each has a row in the table of passes. -----

  // Swaps instructions for shorter or quicker ones that the registers and the flags allow.
  virtual void UseIdioms(MachineCfg& /*machine*/) {}
  // Keeps an instruction from waiting for a register that it only writes.
  virtual void BreakFalseDependences(MachineCfg& /*machine*/) {}
  // Makes one load or store of several, once the frame is laid out.
  virtual void MergeAccesses(MachineCfg& /*machine*/) {}
  // Leaves wide vector registers as other code wants to find them, at calls and exits.
  virtual void ClearUpperLanes(MachineCfg& /*machine*/) {}

  // Fills in the FrameLayout, around the `local_bytes` of SlotLayout, and inserts the prologue and
  // the epilogues.
  virtual absl::Status LayOutFrame(MachineCfg& machine, uint32_t local_bytes) = 0;
  // Has each exit clear the registers that the function's attributes name.
  virtual absl::Status ZeroRegisters(MachineCfg& machine) = 0;
  // Late if-conversion, where instructions can be predicated.
  virtual void Predicate(MachineCfg& /*machine*/) {}
  // For DuplicateTails.
  virtual bool IsWorthCopying(const MachineCfg& machine, NodeId tail) = 0;
  // Marks the places where an indirect jump or call may land, for a processor that checks.
  virtual void MarkBranchTargets(MachineCfg& /*machine*/) {}

  // Appends the finished code to an output that the caller has reset and will finish. The
  // function's symbol, alignment and .cfi_startproc are the caller's business.
  virtual absl::Status Emit(const MachineCfg& machine, CodeOutput out) = 0;
};

// Each target's target.h declares two of these. kTarget is the whole of it. kCoreTarget serves a
// client that builds its own functions and wants bytes: it has no intrinsics, inline assembly,
// assembly text or sandbox, so that such a client links none of them.
struct Target {
  const Abi& abi;
  // Refuses the variants of its architecture that it can't serve. Null if there are none.
  absl::Status (*check_triple)(std::string_view triple);
  // Names with spaces between. Only a user's own choice of processor is held to its list: a module
  // may name one that is newer than Floe.
  std::string (*cpu_names)();
  std::string (*feature_names)();
  const ElfTarget& elf;
  std::unique_ptr<Backend> (*new_backend)(const Policy& policy);
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_TARGET_H_
