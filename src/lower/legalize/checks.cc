#include "src/lower/legalize/checks.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

namespace floe::legalize {
namespace {

struct OpFacts {
  // The default is 0 because GCC 12 drops other defaults from a constexpr array.
  enum Subject : uint8_t { kResult, kA, kB };

  Subject subject = kResult;
  // The scalar subjects that may be illegal even though the table allows them.
  TypeSet needs_full_check;
  uint32_t full_check_bits = 0;  // Likewise, where field c has any of these.
};

constexpr auto kFacts = [] {
  using enum Op;
  std::array<OpFacts, kNumOps> facts;
  for (uint32_t i = 0; i < kNumOps; ++i) {
    const auto op = static_cast<Op>(i);
    const bool converts =
        InfoOf(op).family == OpInfo::kConversion && op != kFromWords && op != kToWords;
    if (converts || ChecksOverflow(op)) facts[i].subject = OpFacts::kA;
    if (IsDivision(op)) facts[i].needs_full_check = TypeSet::All();
  }
  for (const Op op : {kICmp, kSCmp, kUCmp, kSMulWide, kUMulWide, kFCmp, kIsFpClass, kExtractField,
                      kExtractLane, kReduce, kZExtHalf, kSExtHalf, kNarrow, kFpExtHalf, kSiToFpHalf,
                      kFpTruncPair, kFpToSiPair, kSignBits, kSwitch}) {
    facts[IndexOf(op)].subject = OpFacts::kA;
  }
  facts[IndexOf(kStore)].subject = OpFacts::kB;

  facts[IndexOf(kICmp)].needs_full_check = {kI1};
  facts[IndexOf(kLoad)].full_check_bits = facts[IndexOf(kStore)].full_check_bits =
      Access{.ordering = Ordering{0xff}}.Pack();
  facts[IndexOf(kFCmp)].needs_full_check = facts[IndexOf(kAtomicRmw)].needs_full_check =
      TypeSet::All();
  return facts;
}();

// Whether the vector's lanes are plainly equal, and will be once it has been legalised too.
bool IsUniform(const Cfg& cfg, const Legality& legality, Value vector) {
  const Inst inst = cfg[vector];
  if (inst.op() == Op::kSplat) return legality.types.Has(inst.type().lane());
  if (inst.op() != Op::kWords) return inst.op() == Op::kZero;
  const auto lanes = cfg.words(inst);
  return std::ranges::adjacent_find(lanes, std::not_equal_to()) == lanes.end();
}

bool IsLaneOf(const Cfg& cfg, Value index, Type vector) {
  return cfg[index].op() == Op::kConst && cfg[index].unsigned_value() < vector.lanes();
}

// Whether an operation that the table allows stays within the limits that hold on every target.
bool IsWithinLimits(const Cfg& cfg, const Legality& legality, Inst inst, Type subject) {
  switch (inst.op()) {
    case Op::kResult: return cfg[inst.a()].op() != Op::kParts;
    case Op::kUDiv:
    case Op::kSDiv:
    case Op::kURem:
    case Op::kSRem: return cfg.AsConst(inst.b()).value_or(0) == 0;
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr:
      return !subject.is_vector() || legality.shifts_by_lane.Has(subject) ||
             IsUniform(cfg, legality, inst.b());
    case Op::kICmp: return subject != kI1 || IsEquality(inst.c<IntPredicate>());
    case Op::kFCmp:
      return inst.c<FloatPredicate>() != FloatPredicate::kFalse &&
             inst.c<FloatPredicate>() != FloatPredicate::kTrue;
    case Op::kExtractLane: return IsLaneOf(cfg, inst.b(), subject);
    case Op::kInsertLane: return IsLaneOf(cfg, inst.c(), subject);
    case Op::kShuffle: return cfg.type(inst.a()) == subject;
    case Op::kLoad:
    case Op::kStore:
      if (inst.access().ordering == Ordering::kNotAtomic)
        return !legality.IsMisaligned(subject, inst.access());
      [[fallthrough]];
    case Op::kCmpXchg: return subject.is_int() && inst.access().IsAlignedTo(subject.bytes());
    case Op::kAtomicRmw:
      return legality.Allows(inst.access().rmw) && inst.access().IsAlignedTo(subject.bytes());
    case Op::kCall:
    case Op::kReturn: {
      bool is_whole = legality.CrossesCallsWhole(subject);
      cfg.ForEachOperand(inst,
                         [&](Value x) { is_whole &= legality.CrossesCallsWhole(cfg.type(x)); });
      return is_whole || (inst.op() == Op::kCall && cfg.BuiltinCalled(inst) != nullptr);
    }
    default: return true;
  }
}

bool IsLegalRotation(const Legality& legality, Inst inst) {
  return (inst.op() == Op::kFunnelShl || inst.op() == Op::kFunnelShr) && inst.a() == inst.b() &&
         legality.rotates.Has(inst.type());
}

}  // namespace

Type SubjectOf(const Cfg& cfg, Inst inst) {
  if (inst.op() == Op::kCmpXchg) return cfg.type(cfg.list(inst.list())[1]);
  const OpFacts::Subject subject = kFacts[IndexOf(inst.op())].subject;
  return subject == OpFacts::kResult ? inst.type() : cfg.type(inst.operand(subject - OpFacts::kA));
}

bool IsLegal(const Cfg& cfg, const Legality& legality, Inst inst) {
  const Type subject = SubjectOf(cfg, inst);
  if (!legality.Allows(inst.op(), subject, inst.type())) return IsLegalRotation(legality, inst);
  bool is_legal = IsWithinLimits(cfg, legality, inst, subject);
  cfg.ForEachOperand(inst, [&](Value value) { is_legal &= legality.types.Has(cfg.type(value)); });
  return is_legal;
}

// Operations follow one another unpredictably, so the first loop clears nearly all of them without
// a branch, and only the rest get the full test.
Finding FindIllegal(const Cfg& cfg, const Legality& legality, Vector<uint8_t>& illegal) {
  const uint32_t size = cfg.values().size();
  illegal.resize_for_overwrite(size);
  uint8_t* const flags = illegal.data();
  const Inst* const insts = &cfg[Value{0}];
  for (uint32_t i = 0; i < size; ++i) {
    const Inst& inst = insts[i];
    const OpFacts& facts = kFacts[IndexOf(inst.op())];
    const Legality::Rule& rule = legality.rules[IndexOf(inst.op())];
    const uint32_t candidates[] = {i, inst.a<uint32_t>(), inst.b<uint32_t>()};
    const bool subject_is_fine =
        (rule.subjects - facts.needs_full_check).HasScalar(insts[candidates[facts.subject]].type());
    const bool result_is_fine = rule.results.HasScalar(inst.type());
    const bool detail_is_fine = (inst.c<uint32_t>() & facts.full_check_bits) == 0;
    flags[i] = (subject_is_fine & result_is_fine & detail_is_fine) ^ 1;
  }
  if (legality.requires_alignment) std::fill_n(flags, size, 1);

  const bool splits_legal_vectors =
      legality.types.Has(kI8x16) && !legality.CrossesCallsWhole(kI8x16);
  Finding finding = legality.types.Has(cfg.result_type()) && !splits_legal_vectors
                        ? Finding::kNothing
                        : Finding::kIllegalTypes;
  for (uint8_t* flag = flags;; ++flag) {
    flag = static_cast<uint8_t*>(std::memchr(flag, 1, flags + size - flag));
    if (flag == nullptr) break;
    const Inst inst = insts[flag - flags];
    if (IsLegal(cfg, legality, inst)) {
      *flag = 0;
    } else {
      const bool has_legal_type = legality.types.Has(inst.type());
      finding =
          std::max(finding, has_legal_type ? Finding::kIllegalOperations : Finding::kIllegalTypes);
    }
  }

  // Calls and returns take values of any type, which their subject says nothing about.
  if (finding == Finding::kIllegalTypes) {
    for (uint32_t i = 0; i < size; ++i) {
      if (insts[i].op() == Op::kCall || insts[i].op() == Op::kReturn)
        flags[i] = IsLegal(cfg, legality, insts[i]) ? 0 : 1;
    }
  }
  return finding;
}

}  // namespace floe::legalize
