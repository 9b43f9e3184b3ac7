#include "src/machine/subtarget.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "src/machine/features.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/strings.h"

namespace floe {
namespace {

struct NamedTuning {
  std::string_view name;
  Tuning tuning;
};
constexpr NamedTuning kTunings[] = {
    {"schedule-before", kSchedulesBefore},
    {"schedule-after", kSchedulesAfter},
    {"schedule-everywhere", kSchedulesEverywhere},
    {"use-aa", kUsesAliasAnalysis},
    {"rename-critical", kBreaksCriticalAntiDependences},
    {"rename-all", kBreaksAllAntiDependences},
    {"fuse-pairs", kFusesPairs},
    {"cluster-accesses", kClustersAccesses},
    {"convert-ifs", kConvertsIfsEarly},
    {"reduce-strength", kReducesStrength},
    {"dependence-idioms", kKnowsIdioms},
    {"eliminate-moves", kEliminatesMoves},
    {"false-deps-counts", kCountsWaitForResult},
    {"prefer-indices", kPrefersIndices},
};

// A core that reorders for itself gains only where the order decides what is spilled, or where the
// code outruns its window.
constexpr uint32_t kLongRegion = 32;
// Two instructions and a terminator.
constexpr uint32_t kShortRegion = 3;

}  // namespace

void Subtarget::Tune(std::string_view list) {
  for (absl::string_view name : absl::StrSplit(ForAbseil(list), ',')) {
    const bool is_removed = absl::ConsumePrefix(&name, "-");
    if (!is_removed) absl::ConsumePrefix(&name, "+");
    const auto* row = std::ranges::find(kTunings, FromAbseil(name), &NamedTuning::name);
    if (row != std::end(kTunings))
      tuning = is_removed ? tuning & ~row->tuning : tuning | row->tuning;
  }
}

uint32_t Subtarget::shortest_region() const {
  return has(kSchedulesEverywhere) ? kShortRegion : kLongRegion;
}

RegionPolicy Subtarget::PolicyFor(const RegionSummary& region) const {
  const bool is_everywhere = has(kSchedulesEverywhere);
  if (region.num_insts < shortest_region() ||
      (!is_everywhere && 2 * region.num_float_insts < region.num_insts)) {
    return {};
  }
  return {.limits_pressure = region.phase == Phase::kBeforeAllocation,
          .hides_latency = is_everywhere || region.is_in_loop};
}

AntiDependenceMode Subtarget::anti_dependence_mode() const {
  if (has(kBreaksAllAntiDependences)) return AntiDependenceMode::kAll;
  return has(kBreaksCriticalAntiDependences) ? AntiDependenceMode::kCriticalPath
                                             : AntiDependenceMode::kNone;
}

Idiom Subtarget::IdiomOf(const MachineCfg& code, const MachineInst& inst) const {
  const Idiom idiom = rules->idiom != nullptr ? rules->idiom(code, inst) : Idiom::kNone;
  return has(idiom == Idiom::kMove ? kEliminatesMoves : kKnowsIdioms) ? idiom : Idiom::kNone;
}

Timing Subtarget::TimingOf(const MachineCfg& code, const MachineInst& inst) const {
  if (code.NeedsNoCode(inst)) return {};
  const Idiom idiom = IdiomOf(code, inst);
  Timing timing = {idiom >= Idiom::kZero ? Cost{.micro_ops = 1}
                                         : model->costs[rules->classify(code, inst)]};
  timing.waits_for_registers = idiom == Idiom::kNone || idiom == Idiom::kMove;

  const uint8_t load =
      rules->folded_load != nullptr ? rules->folded_load(code, inst) : InstRules::kNoLoad;
  if (load != InstRules::kNoLoad) {
    timing.latency += model->costs[load].latency;
    timing.forwarding += model->costs[load].latency;
  }
  timing.first_result = SteppedBase(code, inst) != nullptr ? model->step_latency : timing.latency;
  return timing;
}

const Operand* SteppedBase(const MachineCfg& code, const MachineInst& inst) {
  if (!inst.address.has_base) return nullptr;
  const uint32_t base = inst.num_operands - inst.address.num_registers();
  for (const Operand& operand : code.operands(inst)) {
    if (operand.rule.role == Role::kTiedDef && operand.rule.tied == base) return &operand;
  }
  return nullptr;
}

std::string TuningNames() {
  std::string names;
  for (const NamedTuning& row : kTunings) AppendTo(names, row.name, " ");
  return names;
}

}  // namespace floe
