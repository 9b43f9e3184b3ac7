// All that the passes know about the processor that a function is compiled for.
//
// A target makes one from a CPU's name and a list of features. It says which instructions exist,
// how long they take, and which of the optional ways to improve code are worth their time.

#ifndef FLOE_SRC_MACHINE_SUBTARGET_H_
#define FLOE_SRC_MACHINE_SUBTARGET_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <optional>
#include "src/machine/ir/machine_inst.h"
#include "src/machine/sched_model.h"

namespace floe {

class MachineCfg;

// Each has a name in subtarget.cc, by which a list of features can add or remove it.
enum Tuning : uint16_t {
  kSchedulesBefore = 1 << 0,  // Before registers are allocated.
  kSchedulesAfter = 1 << 1,
  kSchedulesEverywhere = 1 << 2,  // Rather than in long runs of float and vector code alone.
  kUsesAliasAnalysis = 1 << 3,
  kBreaksCriticalAntiDependences = 1 << 4,
  kBreaksAllAntiDependences = 1 << 5,
  kFusesPairs = 1 << 6,
  kClustersAccesses = 1 << 7,
  kConvertsIfsEarly = 1 << 8,
  kReducesStrength = 1 << 9,
  kKnowsIdioms = 1 << 10,  // Those that break a dependence, zero idioms among them.
  kEliminatesMoves = 1 << 11,
  kCountsWaitForResult = 1 << 12,  // Counting bits falsely depends on the result's register.
  kPrefersIndices = 1 << 13,  // An address scales its index for nothing; stepping a pointer costs.
};

enum class Phase : uint8_t { kBeforeAllocation, kAfterAllocation };
enum class AntiDependenceMode : uint8_t { kNone, kCriticalPath, kAll };

// What the processor sees in an instruction as it renames registers.
enum class Idiom : uint8_t {
  kNone,
  kIndependent,  // Its result doesn't depend on its registers.
  kZero,         // Likewise, and it needs no execution.
  kMove,         // Renaming does all of its work.
};

// The cost of one instruction.
struct Timing : Cost {
  uint8_t first_result = 0;  // When the earliest of its results is written.
  bool waits_for_registers = true;
};

struct RegionSummary {
  Phase phase;
  bool is_in_loop;
  uint32_t num_insts;
  uint32_t num_float_insts;  // Vectors count too.
};

struct RegionPolicy {
  bool schedules() const { return limits_pressure || hides_latency; }

  bool limits_pressure = false;
  bool hides_latency = false;
};

// One instruction's use of another's result.
struct Dependence {
  const MachineInst& producer;
  const MachineInst& consumer;
  uint32_t use;  // Among the consumer's operands.
};

// How to make two instructions of one that both loads and sets the flags.
struct Unfolding {
  Opcode folded;
  Opcode on_registers;
  uint8_t operand;  // Of that form: the one that takes what was loaded.
  Opcode load;
  RegClass reg_class;
};

// What only the target can tell of its flags, beyond each form's FlagsResult.
struct FlagsRules {
  // Whether all that the instruction does is to compare its first operand with zero.
  bool (*compares_with_zero)(const MachineCfg& code, const MachineInst& inst);
  // For a reader of such a comparison: the condition that gives its answer from the sign and zero
  // flags alone, if there is one and it reads nothing else.
  std::optional<uint8_t> (*by_sign_and_zero)(const MachineInst& reader);
  // Has an allocated instruction set those two flags by its result, if it can. May be null.
  bool (*set_sign_and_zero)(MachineCfg& code, MachineInst& inst) = nullptr;
};

// What only the target can tell of its instructions. Any but the first two may be missing.
struct InstRules {
  FlagsRules flags;
  // The descriptor's class, or the one that these operands call for.
  uint8_t (*classify)(const MachineCfg& code, const MachineInst& inst);
  // The class of a load that the instruction makes ahead of its own work, or kNoLoad.
  uint8_t (*folded_load)(const MachineCfg& code, const MachineInst& inst) = nullptr;
  Idiom (*idiom)(const MachineCfg& code, const MachineInst& inst) = nullptr;
  // Whether the two cost as one when the second directly follows the first.
  bool (*fuses)(const MachineCfg& code, const MachineInst& first,
                const MachineInst& second) = nullptr;
  std::span<const Unfolding> unfoldings = {};

  static constexpr uint8_t kNoLoad = 0xff;
};

// For instrumentation.
struct ProbeRules {
  Opcode form = Opcode::kNop;  // Its immediate is a Probe.
  bool supports_xray = false;
  bool (*is_return)(const MachineInst& exit) = nullptr;  // Rather than a tail call.
};

struct Subtarget {
  // Applies those of a list such as "+neon,-use-aa" that name a Tuning.
  void Tune(std::string_view list);

  bool has(unsigned any_of) const { return (tuning & any_of) != 0; }
  bool schedules(Phase phase) const {
    return has(phase == Phase::kBeforeAllocation ? kSchedulesBefore : kSchedulesAfter);
  }
  // No policy schedules a region of fewer instructions.
  uint32_t shortest_region() const;
  RegionPolicy PolicyFor(const RegionSummary& region) const;
  AntiDependenceMode anti_dependence_mode() const;

  // Only those that this processor recognises.
  Idiom IdiomOf(const MachineCfg& code, const MachineInst& inst) const;
  Timing TimingOf(const MachineCfg& code, const MachineInst& inst) const;

  uint32_t features;  // In the target's own numbering.
  uint32_t tuning;
  const SchedModel* model;
  const InstRules* rules;
  // Corrects the latency that the model's table gives for one dependence. May be null.
  int (*adjust_latency)(const MachineCfg& code, const Dependence& dependence,
                        int latency) = nullptr;
  ProbeRules probes = {};
};

// The operand that receives the new base of an access that steps its pointer, or null.
const Operand* SteppedBase(const MachineCfg& code, const MachineInst& inst);

// With a space after each.
std::string TuningNames();

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_SUBTARGET_H_
