#include "src/target/x86_64/subtarget.h"

#include <algorithm>

#include <optional>
#include "src/machine/ir/machine_cfg.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/isa/sched_classes.h"

namespace floe::x86_64 {
namespace {

// ----- The models. Their figures are those that llvm-mca gives for x86-64 and znver3. -----

enum Resource : uint8_t {
  kAlus,
  kShifters,
  kSlow,
  kLoads,
  kStores,
  kVector,
  kPair,
  kAdd,
  kMul,
  kDiv
};

// Latency, micro-operations, resource, and cycles of it.
// clang-format off
constexpr CostRow<SchedClass, 2> kCosts[] = {
    //                              Generic                 Zen 3
    {SchedClass::kAlu,            {{1,  1, kAlus,     1},  {1,  1, kAlus,     1}}},
    {SchedClass::kCarry,          {{2,  2, kAlus,     2},  {1,  1, kAlus,     4}}},
    {SchedClass::kCmov,           {{2,  2, kAlus,     2},  {1,  1, kShifters, 1}}},
    {SchedClass::kShift,          {{1,  1, kShifters, 1},  {1,  1, kShifters, 1}}},
    {SchedClass::kShiftByCl,      {{3,  3, kShifters, 3},  {1,  1, kShifters, 1}}},
    {SchedClass::kMultiply,       {{3,  1, kSlow,     1},  {3,  1, kSlow,     1}}},
    {SchedClass::kWideMultiply,   {{4,  2, kSlow,     1},  {3,  2, kSlow,     3}}},
    {SchedClass::kDivide,         {{25, 1, kDiv,      10}, {13, 2, kSlow,     13}}},
    {SchedClass::kLongDivide,     {{25, 1, kDiv,      10}, {17, 2, kSlow,     17}}},
    {SchedClass::kBitScan,        {{3,  1, kSlow,     1},  {3,  6, kAlus,     12}}},
    {SchedClass::kBitCount,       {{3,  1, kSlow,     1},  {1,  1, kAlus,     1}}},
    {SchedClass::kBranch,         {{1,  1, kShifters, 2},  {1,  1, kShifters, 1}}},
    {SchedClass::kLoad,           {{5,  1, kLoads,    1},  {5,  1, kLoads,    1}}},
    {SchedClass::kStore,          {{1,  1, kStores,   1},  {1,  1, kStores,   1}}},
    {SchedClass::kVectorAlu,      {{1,  1, kPair,     1},  {1,  1, kVector,   1}}},
    {SchedClass::kVectorLoad,     {{6,  1, kLoads,    1},  {8,  1, kPair,     1}}},
    {SchedClass::kShuffle,        {{1,  1, kPair,     1},  {1,  1, kPair,     1}}},
    {SchedClass::kPermute,        {{1,  1, kSlow,     1},  {5,  2, kPair,     2}}},
    {SchedClass::kFloatAdd,       {{3,  1, kAdd,      1},  {3,  1, kAdd,      1}}},
    {SchedClass::kFloatCompare,   {{3,  1, kAdd,      1},  {1,  1, kMul,      1}}},
    {SchedClass::kVectorMultiply, {{5,  1, kMul,      1},  {3,  1, kMul,      1}}},
    {SchedClass::kFma,            {{5,  1, kPair,     1},  {4,  1, kMul,      1}}},
    {SchedClass::kFloatDivide,    {{14, 1, kDiv,      14}, {11, 1, kDiv,      3}}},
    {SchedClass::kDoubleDivide,   {{22, 1, kDiv,      22}, {13, 1, kDiv,      5}}},
    {SchedClass::kFloatRoot,      {{14, 1, kDiv,      14}, {15, 1, kDiv,      5}}},
    {SchedClass::kDoubleRoot,     {{21, 1, kDiv,      21}, {21, 1, kDiv,      9}}},
    {SchedClass::kConvert,        {{4,  2, kAdd,      1},  {3,  1, kAdd,      1}}},
    {SchedClass::kToInteger,      {{5,  2, kAdd,      1},  {2,  2, kAdd,      2}}},
    {SchedClass::kCompareToFlags, {{2,  2, kAdd,      1},  {4,  2, kMul,      2}}},
    {SchedClass::kVectorTest,     {{2,  2, kAdd,      1},  {1,  2, kAdd,      2}}},
    {SchedClass::kHorizontal,     {{5,  3, kAdd,      2},  {6,  4, kAdd,      4}}},
    {SchedClass::kDotProduct,     {{12, 4, kMul,      2},  {15, 8, kMul,      8}}},
    {SchedClass::kDoubleDotProduct, {{9, 3, kMul,     1},  {9,  3, kMul,      6}}},
    {SchedClass::kStringIndex,    {{11, 3, kMul,      3},  {2,  4, kAdd,      4}}},
    {SchedClass::kCountedStringIndex, {{4, 1, kAlus,  8},  {6,  8, kAdd,      6}}},
    {SchedClass::kStringMask,     {{11, 3, kMul,      3},  {6,  3, kAdd,      4}}},
};
// clang-format on
static_assert(std::size(kCosts) == IndexOf(SchedClass::kEnd));

constexpr auto kGenericCosts = CostColumn(kCosts, 0);
constexpr auto kZen3Costs = CostColumn(kCosts, 1);

constexpr SchedModel kGenericModel = {.name = "x86-64",
                                      .issue_width = 4,
                                      .is_in_order = false,
                                      .pipes = {3, 2, 1, 2, 1, 3, 2, 1, 1, 1},
                                      .costs = kGenericCosts};
constexpr SchedModel kZen3Model = {.name = "znver3",
                                   .issue_width = 6,
                                   .is_in_order = false,
                                   .pipes = {4, 2, 1, 3, 1, 4, 2, 2, 2, 1},
                                   .costs = kZen3Costs};

// ----- The instructions -----

bool HasVectors(const MachineCfg& code, const MachineInst& inst) {
  return std::ranges::any_of(code.operands(inst), [&](const Operand& operand) {
    return code[operand.vreg].reg_class == kXmm;
  });
}

SchedClass LoadClass(const MachineCfg& code, const MachineInst& inst) {
  return HasVectors(code, inst) ? SchedClass::kVectorLoad : SchedClass::kLoad;
}

uint8_t Classify(const MachineCfg& code, const MachineInst& inst) {
  const Descriptor& descriptor = code.descriptor(inst);
  auto sched_class = static_cast<SchedClass>(descriptor.sched_class);
  if (descriptor.has(Descriptor::kTerminates | Descriptor::kCalls)) {
    sched_class = SchedClass::kBranch;
  } else if (descriptor.has(Descriptor::kStores)) {
    sched_class = SchedClass::kStore;
  } else if (inst.opcode == Opcode::kReload || sched_class == SchedClass::kLoad) {
    sched_class = LoadClass(code, inst);
  } else if (sched_class == SchedClass::kAlu && HasVectors(code, inst)) {
    sched_class = SchedClass::kVectorAlu;
  } else if (sched_class == SchedClass::kAlu && descriptor.has(Descriptor::kReadsFlags) &&
             descriptor.has(Descriptor::kWritesFlags)) {
    sched_class = SchedClass::kCarry;
  } else if (sched_class == SchedClass::kDivide && inst.size == 8) {
    sched_class = SchedClass::kLongDivide;
  } else if (sched_class == SchedClass::kFloatDivide || sched_class == SchedClass::kFloatRoot) {
    // The prefixes 66 and f2 mean doubles.
    const uint8_t prefix = EncodingOf(inst.opcode).prefix;
    if (prefix == 0x66 || prefix == 0xf2)
      sched_class = sched_class == SchedClass::kFloatDivide ? SchedClass::kDoubleDivide
                                                            : SchedClass::kDoubleRoot;
  }
  return IndexOf(sched_class);
}

uint8_t FoldedLoad(const MachineCfg& code, const MachineInst& inst) {
  const Descriptor& descriptor = code.descriptor(inst);
  const bool is_folded = descriptor.has(Descriptor::kLoads) && inst.opcode != Opcode::kReload &&
                         descriptor.sched_class != IndexOf(SchedClass::kLoad);
  return is_folded ? IndexOf(LoadClass(code, inst)) : InstRules::kNoLoad;
}

Idiom IdiomOf(const MachineCfg& code, const MachineInst& inst) {
  const auto if_repeated = [&](Idiom idiom) {
    const std::span<const Operand> operands = code.operands(inst);
    return operands[1].vreg == operands[2].vreg && inst.size >= 4 ? idiom : Idiom::kNone;
  };
  switch (inst.opcode) {
    case Opcode::kCopy:
    case Opcode::kMove:
    case kMovRR:
    case kMovapsRR: return inst.size >= 4 ? Idiom::kMove : Idiom::kNone;
    // use-idioms makes it an xor wherever the flags allow.
    case kMovRI: return inst.immediate == 0 ? Idiom::kZero : Idiom::kNone;
    case kXorSelfR:
    case kXorpsSelfR: return Idiom::kZero;
    case kPcmpeqdSelfR: return Idiom::kIndependent;
    case kXorRR:
    case kSubRR:
    case kXorpsRR:
    case kXorpdRR:
    case kPxorRR:
    case kPsubbRR:
    case kPsubwRR:
    case kPsubdRR:
    case kPsubqRR:
    case kPcmpgtbRR:
    case kPcmpgtwRR:
    case kPcmpgtdRR: return if_repeated(Idiom::kZero);
    case kPcmpeqbRR:
    case kPcmpeqwRR:
    case kPcmpeqdRR: return if_repeated(Idiom::kIndependent);
    default: return Idiom::kNone;
  }
}

// The decoder joins a comparison to its branch, unless that has both an address and an immediate.
// eliminate-compares drops a comparison with zero after the arithmetic whose result it compares.
bool Fuses(const MachineCfg& code, const MachineInst& first, const MachineInst& second) {
  const Descriptor& descriptor = code.descriptor(first);
  if (second.opcode == kBranch) {
    return Has(first.opcode, FormTrait::kComparison) &&
           !(descriptor.has(Descriptor::kHasAddress) && descriptor.has(Descriptor::kHasImmediate));
  }
  return second.opcode == kCmpRI && second.immediate == 0 && Has(first.opcode, FormTrait::kAlu);
}

// clang-format off
constexpr Unfolding kUnfoldings[] = {
    {kCmpRM,     kCmpRR,     1, kMovRM,   kGpr},
    {kCmpMR,     kCmpRR,     0, kMovRM,   kGpr},
    {kCmpMI,     kCmpRI,     0, kMovRM,   kGpr},
    {kTestMR,    kTestRR,    0, kMovRM,   kGpr},
    {kTestMI,    kTestRI,    0, kMovRM,   kGpr},
    {kAddRM,     kAddFlagsRR, 2, kMovRM,  kGpr},
    {kSubRM,     kSubRR,     2, kMovRM,   kGpr},
    {kImulRM,    kImulRR,    2, kMovRM,   kGpr},
    {kUcomissRM, kUcomissRR, 1, kMovssRM, kXmm},
    {kUcomisdRM, kUcomisdRR, 1, kMovsdRM, kXmm},
};
// clang-format on

bool ComparesWithZero(const MachineCfg& code, const MachineInst& inst) {
  if (inst.opcode == kTestRR) return code.operands(inst)[0].vreg == code.operands(inst)[1].vreg;
  return inst.opcode == kCmpRI && inst.immediate == 0;
}

// A comparison with zero never overflows.
std::optional<uint8_t> BySignAndZero(const MachineInst& reader) {
  if (!DescriptorOf(reader.opcode).has(Descriptor::kHasCondition)) return std::nullopt;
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

constexpr InstRules kRules = {
    {ComparesWithZero, BySignAndZero}, Classify, FoldedLoad, IdiomOf, Fuses, kUnfoldings};

// ----- The processors -----

// A conditional move is slower than a branch that is predicted, so neither converts ifs.
constexpr uint32_t kCommonTuning = kSchedulesBefore | kUsesAliasAnalysis | kFusesPairs |
                                   kKnowsIdioms | kReducesStrength | kPrefersIndices;

bool IsReturn(const MachineInst& exit) { return exit.opcode == kReturn; }

}  // namespace

Subtarget MakeSubtarget(std::string_view cpu, std::string_view features) {
  const bool is_zen3 = cpu == "znver3" || (cpu == "native" && HostIsZen3());
  Subtarget subtarget = {
      .features = Features::OfCpu(cpu).value_or(Features()).With(features).bits(),
      .tuning = kCommonTuning | (is_zen3 ? kEliminatesMoves : kCountsWaitForResult),
      .model = is_zen3 ? &kZen3Model : &kGenericModel,
      .rules = &kRules,
      .probes = {.form = kProbe, .supports_xray = true, .is_return = IsReturn}};
  subtarget.Tune(features);
  return subtarget;
}

}  // namespace floe::x86_64
