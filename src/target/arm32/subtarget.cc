#include "src/target/arm32/subtarget.h"

#include <algorithm>

#include <optional>
#include "src/machine/features.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/registers.h"
#include "src/target/arm32/isa/sched_classes.h"

namespace floe::arm32 {
namespace {

// ----- The models. Their figures are those that llvm-mca gives for cortex-r52 and cortex-a9. -----

enum Resource : uint8_t { kAlus, kMul, kDiv, kMemory, kJump, kFp, kFpMul };

// Latency, micro-operations, resource, cycles of it, and forwarding. llvm-mca has no figure for
// the R52's kVectorMultiply, which is taken to be kVectorFloat's, and the A9 can't divide.
// clang-format off
constexpr CostRow<SchedClass, 2> kCosts[] = {
    //                                  Cortex-R52               Cortex-A9
    {SchedClass::kAlu,                 {{3,  1, kAlus,   1, 1},  {1,  1, kAlus,   1}}},
    {SchedClass::kShiftedAlu,          {{3,  1, kAlus,   1, 1},  {2,  1, kAlus,   1}}},
    {SchedClass::kShift,               {{2,  1, kAlus,   1},     {2,  1, kAlus,   1}}},
    {SchedClass::kRegisterShift,       {{3,  1, kAlus,   1},     {3,  1, kAlus,   1}}},
    {SchedClass::kField,               {{3,  1, kAlus,   1, 1},  {2,  1, kAlus,   1}}},
    {SchedClass::kLateAlu,             {{4,  1, kAlus,   1, 1},  {1,  1, kAlus,   1}}},
    {SchedClass::kCompare,             {{0,  1, kAlus,   1, 1},  {1,  1, kAlus,   1}}},
    {SchedClass::kMultiply,            {{4,  1, kMul,    1},     {4,  1, kMul,    2}}},
    {SchedClass::kLongMultiply,        {{4,  1, kMul,    1},     {5,  1, kMul,    3}}},
    {SchedClass::kDivide,              {{8,  1, kDiv,    8},     {8,  1, kDiv,    8}}},
    {SchedClass::kBranch,              {{0,  1, kJump,   1},     {1,  1, kJump,   1}}},
    {SchedClass::kLoad,                {{4,  1, kMemory, 1},     {3,  1, kMemory, 1}}},
    {SchedClass::kLoadWithWriteback,   {{4,  2, kMemory, 1},     {3,  1, kMemory, 1}}},
    {SchedClass::kStore,               {{4,  1, kMemory, 1},     {1,  1, kMemory, 1}}},
    {SchedClass::kStoreWithWriteback,  {{4,  2, kMemory, 1},     {1,  1, kMemory, 1}}},
    {SchedClass::kFloatAdd,            {{6,  1, kFp,     1, 1},  {4,  1, kFp,     2}}},
    {SchedClass::kFloatSign,           {{6,  1, kFp,     1, 1},  {1,  1, kFp,     2}}},
    {SchedClass::kFloatMove,           {{4,  1, kFp,     1},     {1,  1, kFp,     2}}},
    {SchedClass::kFloatLoad,           {{5,  1, kMemory, 1},     {1,  1, kMemory, 1}}},
    {SchedClass::kFloatStore,          {{5,  1, kMemory, 1, 2},  {1,  1, kMemory, 1}}},
    {SchedClass::kFloatMultiply,       {{6,  1, kFpMul,  1, 1},  {5,  1, kFp,     2}}},
    {SchedClass::kDoubleMultiply,      {{6,  1, kFpMul,  2, 1},  {6,  1, kFp,     2}}},
    {SchedClass::kFloatMac,            {{11, 1, kFpMul,  1, 1},  {8,  1, kFp,     2}}},
    {SchedClass::kDoubleMac,           {{11, 1, kFpMul,  2, 1},  {9,  1, kFp,     2}}},
    {SchedClass::kFloatDivide,         {{7,  1, kDiv,    7},     {15, 1, kFp,     2}}},
    {SchedClass::kDoubleDivide,        {{17, 1, kDiv,    17},    {25, 1, kFp,     2}}},
    {SchedClass::kFloatRoot,           {{7,  1, kDiv,    1},     {17, 1, kFp,     2}}},
    {SchedClass::kDoubleRoot,          {{17, 1, kDiv,    1},     {32, 1, kFp,     2}}},
    {SchedClass::kVectorLogic,         {{4,  1, kFp,     2, 1},  {3,  1, kFp,     2}}},
    {SchedClass::kVectorAdd,           {{5,  1, kFp,     2, 2},  {3,  1, kFp,     2}}},
    {SchedClass::kVectorCompare,       {{4,  1, kFp,     1, 1},  {4,  1, kFp,     2}}},
    {SchedClass::kVectorMultiply,      {{6,  1, kFpMul,  2, 1},  {9,  1, kFp,     4}}},
    {SchedClass::kVectorFloat,         {{6,  1, kFp,     2, 1},  {6,  1, kFp,     2}}},
    {SchedClass::kVectorMac,           {{11, 1, kFpMul,  2, 1},  {10, 1, kFp,     2}}},
    {SchedClass::kVectorLoad,          {{6,  3, kMemory, 2},     {1,  1, kFp,     1}}},
    {SchedClass::kVectorStore,         {{6,  3, kMemory, 2, 2},  {1,  1, kFp,     1}}},
};
// clang-format on
static_assert(std::size(kCosts) == IndexOf(SchedClass::kEnd));

constexpr auto kR52Costs = CostColumn(kCosts, 0);
constexpr auto kA9Costs = CostColumn(kCosts, 1);

constexpr SchedModel kR52Model = {.name = "cortex-r52",
                                  .issue_width = 2,
                                  .is_in_order = true,
                                  .step_latency = 0,
                                  .pipes = {2, 1, 1, 1, 1, 2, 2},
                                  .costs = kR52Costs};
constexpr SchedModel kA9Model = {.name = "cortex-a9",
                                 .issue_width = 2,
                                 .is_in_order = false,
                                 .step_latency = 1,
                                 .pipes = {2, 1, 1, 1, 1, 2, 1},
                                 .costs = kA9Costs};

// ----- The instructions -----

bool HasShift(const MachineInst& inst) {
  return EncodingOf(inst.opcode).detail == Detail::kShift && inst.immediate != 0;
}

// For the forms that serve every class of register.
SchedClass ByRegister(const MachineCfg& code, const MachineInst& inst, SchedClass core,
                      SchedClass scalar, SchedClass quad) {
  const RegClass reg_class = code[code.operands(inst).front().vreg].reg_class;
  return reg_class == kCore ? core : reg_class == kQuad ? quad : scalar;
}

SchedClass SchedClassOf(const MachineCfg& code, const MachineInst& inst) {
  using enum SchedClass;
  switch (inst.opcode) {
    case Opcode::kCopy:
    case Opcode::kMove:
    case kVmovIf: return ByRegister(code, inst, kAlu, kFloatMove, kVectorLogic);
    case kConstant: return ByRegister(code, inst, kAlu, kFloatLoad, kVectorLogic);
    case Opcode::kSpill: return ByRegister(code, inst, kStore, kFloatStore, kVectorStore);
    case Opcode::kReload: return ByRegister(code, inst, kLoad, kFloatLoad, kVectorLoad);
    default: break;
  }
  const Descriptor& descriptor = code.descriptor(inst);
  if (descriptor.has(Descriptor::kTerminates | Descriptor::kCalls)) return SchedClass::kBranch;
  const auto sched_class = static_cast<SchedClass>(descriptor.sched_class);
  const bool writes_back = EncodingOf(inst.opcode).indexing != Indexing::kOffset;
  switch (sched_class) {
    case kAlu:
      if (!HasShift(inst)) return kAlu;
      return Has(inst.opcode, FormTrait::kMove) ? kShift : kShiftedAlu;
    case kLoad: return writes_back ? kLoadWithWriteback : sched_class;
    case kStore: return writes_back ? kStoreWithWriteback : sched_class;
    case kVectorLoad: return inst.size == 8 ? kFloatLoad : sched_class;
    case kVectorStore: return inst.size == 8 ? kFloatStore : sched_class;
    case kFloatMultiply: return inst.size == 8 ? kDoubleMultiply : sched_class;
    case kFloatMac: return inst.size == 8 ? kDoubleMac : sched_class;
    case kFloatDivide: return inst.size == 8 ? kDoubleDivide : sched_class;
    case kFloatRoot: return inst.size == 8 ? kDoubleRoot : sched_class;
    default: return sched_class;
  }
}

// eliminate-compares has the instruction that makes a value compare it with zero.
bool Fuses(const MachineCfg& /*code*/, const MachineInst& first, const MachineInst& second) {
  return second.opcode == kCmpRI && second.immediate == 0 && CanSetFlags(first.opcode);
}

bool ComparesWithZero(const MachineCfg& /*code*/, const MachineInst& inst) {
  return inst.opcode == kCmpRI && inst.immediate == 0;
}

// A comparison with zero never overflows. A predicated comparison may pass on all the flags.
std::optional<uint8_t> BySignAndZero(const MachineInst& reader) {
  const Descriptor& form = DescriptorOf(reader.opcode);
  if (!form.has(Descriptor::kHasCondition) || form.has(Descriptor::kWritesFlags) ||
      Has(reader.opcode, FormTrait::kAddsCarry)) {
    return std::nullopt;
  }
  switch (static_cast<Condition>(reader.condition)) {
    case Condition::kEqual:
    case Condition::kNotEqual:
    case Condition::kSign:
    case Condition::kNoSign: return reader.condition;
    case Condition::kLess: return IndexOf(Condition::kSign);
    case Condition::kGreaterOrEqual: return IndexOf(Condition::kNoSign);
    default: return std::nullopt;
  }
}

bool SetSignAndZero(MachineCfg& code, MachineInst& inst) {
  if (inst.opcode == Opcode::kCopy || inst.opcode == Opcode::kMove) {
    const std::span<Operand> operands = code.operands(inst);
    const Reg to = operands[0].reg, from = operands[1].reg;
    if (to == from || !IsCore(to) || !IsCore(from)) return false;
    operands[0].rule = {Role::kDef};
    inst.opcode = kMovR;
    inst.size = 4;
  }
  if (!CanSetFlags(inst.opcode)) return false;
  inst.opcode = SettingFlags(inst.opcode);
  return true;
}

constexpr InstRules kRules = {
    .flags = {ComparesWithZero, BySignAndZero, SetSignAndZero},
    .classify = [](const MachineCfg& code, const MachineInst& inst) -> uint8_t {
      return IndexOf(SchedClassOf(code, inst));
    },
    .fuses = Fuses};

// The shifter comes a stage before the ALU, so nothing is forwarded to its operand.
int AdjustForR52(const MachineCfg& /*code*/, const Dependence& dependence, int latency) {
  const MachineInst& consumer = dependence.consumer;
  const bool is_shifted = HasShift(consumer) && dependence.use + 1 == consumer.num_operands &&
                          !Has(consumer.opcode, FormTrait::kMove);
  return is_shifted ? latency + 1 : latency;
}

// ----- The processors -----

constexpr uint32_t kGenericTuning =
    kSchedulesBefore | kUsesAliasAnalysis | kFusesPairs | kClustersAccesses | kReducesStrength;
constexpr uint32_t kNarrowTuning = kGenericTuning | kSchedulesEverywhere | kConvertsIfsEarly;

// These borrow the R52's model. As it fits them less well, they rename only where it matters most.
constexpr std::string_view kOtherInOrderCpus =
    "cortex-r4f cortex-r5 cortex-a5 cortex-a7 cortex-a8 cortex-a32 cortex-a35 cortex-a53 "
    "cortex-a55 cortex-a510";

bool IsReturn(const MachineInst& exit) {
  return exit.opcode == kReturn || exit.opcode == kPopAndReturn;
}

}  // namespace

Subtarget MakeSubtarget(std::string_view cpu, std::string_view features) {
  // The generic model is the A9's, as a core that Floe doesn't know most likely reorders.
  Subtarget subtarget = {.features = Features::OfCpu(cpu).With(features).bits(),
                         .tuning = cpu == "cortex-a9" ? kNarrowTuning : kGenericTuning,
                         .model = &kA9Model,
                         .rules = &kRules,
                         .probes = {.form = kProbe, .supports_xray = true, .is_return = IsReturn}};
  const bool is_r52 = IsAmong(cpu, "cortex-r52 cortex-r52plus");
  if (is_r52 || IsAmong(cpu, kOtherInOrderCpus)) {
    subtarget.tuning = kNarrowTuning | kSchedulesAfter |
                       (is_r52 ? kBreaksAllAntiDependences : kBreaksCriticalAntiDependences);
    subtarget.model = &kR52Model;
    subtarget.adjust_latency = AdjustForR52;
  }
  subtarget.Tune(features);
  return subtarget;
}

}  // namespace floe::arm32
