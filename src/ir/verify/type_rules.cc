#include "src/ir/verify/type_rules.h"

#include <algorithm>
#include <cassert>
#include <initializer_list>

#include "src/ir/strict.h"
#include "src/ir/text/syntax.h"

namespace floe {
namespace {

using enum Op;

bool HasIntLanes(Type type) { return type.lane().is_int(); }
bool HasFloatLanes(Type type) { return type.lane().is_float(); }
bool HasLanes(Type type) { return HasIntLanes(type) || HasFloatLanes(type); }
bool HaveOneShape(Type a, Type b) { return a.WithLane(b.lane()) == b; }

// Whether `mask` holds a truth for each lane. Legalisation widens a vector's to fill their lanes.
bool IsMaskFor(Type mask, Type type) {
  return mask == type.WithLane(kI1) ||
         (type.is_vector() && mask == type.WithLane(Type::Int(type.lane_bits())));
}

class TypeChecker {
 public:
  TypeChecker(const Cfg& cfg, Inst inst)
      : cfg_(cfg), inst_(inst), op_(inst.op()), type_(inst.type()), pointer_(cfg.pointer_type()) {
    cfg.ForEachOperand(inst, [this](Value value) { operands_.push_back(cfg_.type(value)); });
  }

  bool Check() const {
    const syntax::Names choices = syntax::ChoicesOf(op_);
    if (!choices.empty() && inst_.c<uint32_t>() >= choices.size()) return false;
    if (!IsKnown(type_) || Contains(kVoid) || (op_ != kResult && Contains(kTuple))) return false;
    if (MisusesBuiltin()) return false;
    switch (inst_.info().family) {
      case OpInfo::kFloating: return CheckFloating();
      case OpInfo::kGeneral: return CheckGeneric();
      case OpInfo::kInteger: return CheckInteger();
      case OpInfo::kFloat: return CheckFloat();
      case OpInfo::kConversion: return CheckConversion();
      case OpInfo::kComposite: return CheckComposite();
      case OpInfo::kAddress:
      case OpInfo::kMemory:
      case OpInfo::kFrame:
      case OpInfo::kState: return CheckMemory();
      case OpInfo::kControl: return CheckControl();
    }
    return false;
  }

 private:
  bool IsKnown(Type type) const {
    return !type.is_aggregate() || IndexOf(type.aggregate()) < cfg_.module().aggregates.size();
  }
  Type operand(size_t i) const { return i < operands_.size() ? operands_[i] : kVoid; }
  bool Contains(Type type) const { return std::ranges::count(operands_, type) != 0; }
  bool AllAre(Type type) const {
    return std::ranges::all_of(operands_, [type](Type operand) { return operand == type; });
  }
  bool Is(Type result, std::initializer_list<Type> operands) const {
    return type_ == result && std::ranges::equal(operands_, operands);
  }
  bool HasValue() const { return !type_.is_void() && type_ != kTuple; }

  bool MisusesBuiltin() const {
    bool may_be_one = op_ == kCall;
    bool misuses = false;
    cfg_.ForEachOperand(inst_, [&](Value value) {
      misuses |= !may_be_one && cfg_[value].op() == kBuiltin;
      may_be_one = false;
    });
    return misuses;
  }

  bool CheckFloating() const {
    const auto id = inst_.a<uint32_t>();
    switch (op_) {
      case kConst:
        return HasLanes(type_) && !type_.is_vector() && type_.bits() <= 64 &&
               FitsSigned(inst_.signed_value(), type_.bits());
      case kWords: return HasLanes(type_);
      case kSymbol: return type_ == pointer_ && id < cfg_.module().globals.size();
      case kHelper: return type_ == pointer_ && id < cfg_.helpers().size();
      case kBuiltin: return type_ == pointer_ && id < cfg_.builtins().size();
      case kSlot: return type_ == pointer_ && id < cfg_.slots().size();
      case kLabel: return type_ == pointer_ && id < cfg_.labels().size();
      default: return HasValue();
    }
  }

  bool CheckGeneric() const {
    switch (op_) {
      case kResult:
        return operand(0) == kTuple && CheckResult(cfg_[inst_.a()], inst_.b<uint32_t>());
      case kSelect:
        return (operand(0) == kI1 || IsMaskFor(operand(0), type_)) &&
               Is(operand(1), {operand(0), type_, type_});
      default: return HasValue() && AllAre(type_);
    }
  }

  bool CheckResult(Inst tuple, uint32_t index) const {
    switch (tuple.op()) {
      case kCall: {
        const std::span<const Type> parts = cfg_.call_site(tuple).signature.result_parts;
        return index < parts.size() && type_ == parts[index];
      }
      case kLandingPad: return index < 2 && type_ == (index == 0 ? pointer_ : kI32);
      case kAddWide:
      case kSubWide: {
        const std::span<const Value> words = cfg_.list(tuple.list());
        return index < words.size() / 2 && type_ == cfg_.type(words[2 * index]);
      }
      case kSMulWide:
      case kUMulWide: return index < 2 && type_ == cfg_.type(tuple.a());
      case kToWords:
      case kLoadPair:
      case kAtomicRmwPair: return index < 2 && type_ == pointer_;
      case kCmpXchgPair: return index < 3 && type_ == (index < 2 ? pointer_ : kI1);
      default: {
        const Type first =
            cfg_.type(tuple.op() == kCmpXchg ? cfg_.list(tuple.list())[1] : tuple.a());
        return index == 0 ? type_ == first : index == 1 && IsMaskFor(type_, first);
      }
    }
  }

  bool CheckInteger() const {
    const Type first = operand(0);
    if (!HasIntLanes(first) || !AllAre(first)) return false;
    switch (op_) {
      case kICmp: return IsMaskFor(type_, first);
      case kSCmp:
      case kUCmp: return HasIntLanes(type_) && HaveOneShape(first, type_) && type_.lane_bits() > 1;
      case kBswap: return type_ == first && first.lane_bits() % 16 == 0;
      case kAddWide:
      case kSubWide: return type_ == kTuple && operands_.size() % 2 == 0;
      case kCmpWide: return type_ == kI1 && operands_.size() % 2 == 0;
      case kSMulWide:
      case kUMulWide: return type_ == kTuple;
      default: return type_ == (ChecksOverflow(op_) ? kTuple : first);
    }
  }

  bool CheckFloat() const {
    const Type first = operand(0);
    if (!HasFloatLanes(first)) return false;
    if (op_ == kMath) return CheckMath(first);
    return AllAre(first) &&
           (op_ == kFCmp || op_ == kIsFpClass ? IsMaskFor(type_, first) : type_ == first);
  }

  bool CheckMath(Type first) const {
    using enum MathFunction;
    switch (inst_.c<MathFunction>()) {
      case kLround:
      case kLlround:
      case kLrint:
      case kLlrint: return HasIntLanes(type_) && Is(first.WithLane(type_.lane()), {first});
      case kPowi:
      case kLdexp: return HasIntLanes(operand(1)) && Is(first, {first, operand(1)});
      case kAtan2:
      case kPow: return Is(first, {first, first});
      default: return Is(first, {first});
    }
  }

  bool CheckStrict() const {
    const auto op = inst_.c<Op>();
    return MayBeStrict(op) && (op == kMath || operands_.size() == InfoOf(op).num_fixed()) &&
           TypeChecker(cfg_, PlainForm(cfg_, inst_)).Check();
  }

  bool CheckConversion() const {
    const Type from = operand(0);
    const Type two_words = Type::Float(2 * pointer_.bits());
    if (op_ == kFromWords) return Is(two_words, {pointer_, pointer_});
    if (op_ == kToWords) return Is(kTuple, {two_words});
    if (!HasLanes(from) || !HasLanes(type_)) return false;
    if (op_ == kBitcast) return from.bits() == type_.bits();
    const bool between_floats = op_ == kFpTrunc || op_ == kFpExt;
    const bool from_float = between_floats || op_ == kFpToSi || op_ == kFpToUi ||
                            op_ == kFpToSiSat || op_ == kFpToUiSat;
    const bool to_float = between_floats || op_ == kSiToFp || op_ == kUiToFp;
    if (HasFloatLanes(from) != from_float || HasFloatLanes(type_) != to_float) return false;
    if (!HaveOneShape(from, type_)) return false;
    if (op_ == kTrunc || op_ == kFpTrunc) return type_.lane_bits() < from.lane_bits();
    return from_float != to_float || type_.lane_bits() > from.lane_bits();
  }

  // Void if there is no such field or lane.
  Type PartOf(Type whole, uint64_t index) const {
    if (whole.is_vector()) return index < whole.lanes() ? whole.lane() : kVoid;
    if (!whole.is_aggregate() || !IsKnown(whole)) return kVoid;
    const AggregateType& aggregate = cfg_.module().aggregate(whole);
    return index < aggregate.num_fields ? aggregate.field_type(index) : kVoid;
  }

  bool CheckComposite() const {
    const Type first = operand(0);
    const auto number = inst_.c<uint32_t>();
    switch (op_) {
      case kBuild:
        for (size_t i = 0; i <= operands_.size(); ++i) {
          if (operand(i) != PartOf(type_, i)) return false;
        }
        return type_.is_vector() || type_.is_aggregate();
      case kExtractField:
        return first.is_aggregate() && HasValue() && type_ == PartOf(first, number);
      case kInsertField: return first.is_aggregate() && Is(first, {first, PartOf(first, number)});
      case kSplat: return type_.is_vector() && first == type_.lane();
      default: return first.is_vector() && CheckVector(first);
    }
  }

  bool CheckVector(Type first) const {
    const Type lane = first.lane();
    switch (op_) {
      case kExtractLane: return type_ == lane && operand(1).is_int();
      case kInsertLane: return type_ == first && operand(1) == lane && operand(2).is_int();
      case kShuffle: {
        const std::span<const uint32_t> picks = cfg_.numbers(inst_.c<NumberList>());
        return Is(Type::VectorOf(lane, picks.size()), {first, first}) &&
               std::ranges::all_of(picks, [&](uint32_t pick) {
                 return pick == kAnyLane || pick < 2 * first.lanes();
               });
      }
      case kReduce: return type_ == lane;
      case kZExtHalf:
      case kSExtHalf:
        return lane.is_int() && inst_.c<uint32_t>() < 2 &&
               type_ == Type::VectorOf(Type::Int(2 * lane.bits()), first.lanes() / 2);
      case kNarrow:
        return lane.is_int() &&
               Is(Type::VectorOf(Type::Int(lane.bits() / 2), 2 * first.lanes()), {first, first});
      case kFpExtHalf:
      case kSiToFpHalf:
        return lane == (op_ == kFpExtHalf ? kF32 : kI32) && inst_.c<uint32_t>() < 2 &&
               type_ == Type::VectorOf(kF64, first.lanes() / 2);
      case kFpTruncPair:
      case kFpToSiPair: {
        const Type result = Type::VectorOf(op_ == kFpTruncPair ? kF32 : kI32, 2 * first.lanes());
        return lane == kF64 && Is(result, {first, first});
      }
      case kSMulHigh:
      case kUMulHigh:
      case kUAverage: return lane.is_int() && Is(first, {first, first});
      case kTruncSat: return lane == kI32 && type_ == first.WithLane(kI16);
      case kSumDistances:
      case kSumProducts:
        return lane == (op_ == kSumProducts ? kI16 : kI8) && operand(1) == first &&
               (type_ == first.WithLane(kI32) || type_ == Type::VectorOf(kI32, first.bits() / 32));
      default: return type_ == kI32;
    }
  }

  bool CheckMemory() const {
    const Type data = operand(2);
    switch (op_) {
      case kOffset:
      case kAlloca: return Is(pointer_, {pointer_});
      case kIndex: return Is(pointer_, {pointer_, pointer_}) && inst_.c<int32_t>() > 0;
      case kTlsAddress:
        return type_ == pointer_ && inst_.a<uint32_t>() < cfg_.module().globals.size();
      case kLoad: return HasValue() && operand(0) == pointer_;
      case kStore: return Is(kVoid, {pointer_, operand(1)});
      case kAtomicRmw:
        return Is(operand(1), {pointer_, type_}) && CanUpdate(inst_.access().rmw, type_);
      case kCmpXchg: return Is(kTuple, {pointer_, data, data});
      case kVaArg: return HasValue() && operand(0) == pointer_;
      case kRoundingMode: return type_ == kI32;
      case kSetRoundingMode: return Is(kVoid, {kI32});
      case kStrict: return CheckStrict();
      case kCycleCount: return type_ == kI64;
      case kLoadPair: return Is(kTuple, {pointer_});
      case kStorePair: return Is(kVoid, {pointer_, pointer_, pointer_});
      case kAtomicRmwPair: return Is(kTuple, {pointer_, pointer_, pointer_});
      case kCmpXchgPair: return type_ == kTuple && AllAre(pointer_) && operands_.size() == 5;
      case kSetJump: return Is(kI32, {pointer_});
      case kSegmentLoad: return Is(pointer_, {pointer_});
      case kMemSet:
      case kMemSetInline: return Is(kVoid, {pointer_, kI8, pointer_});
      case kMemCopy:
      case kMemCopyInline:
      case kMemMove: return Is(kVoid, {pointer_, pointer_, pointer_});
      case kMaskedLoad:
      case kMaskedStore:
      case kGather:
      case kScatter: {
        const Type address = op_ == kGather || op_ == kScatter ? data.WithLane(pointer_) : pointer_;
        const Type result = op_ == kMaskedLoad || op_ == kGather ? data : kVoid;
        return data.is_vector() && IsMaskFor(operand(1), data) &&
               Is(result, {address, operand(1), data});
      }
      case kStackSave:
      case kThreadPointer:
      case kFrameAddress:
      case kReturnAddress: return type_ == pointer_;
      default: return type_.is_void() && AllAre(pointer_);
    }
  }

  bool CheckControl() const {
    switch (op_) {
      case kTypeNumber: return type_ == kI32;
      case kAssume: return operand(0).is_int() && Is(kVoid, {operand(0), operand(0)});
      case kIsConstant: return type_ == kI1;
      case kObjectSize: return type_.is_int() && type_.bits() <= 64 && operand(0) == pointer_;
      case kResume: return Is(kVoid, {pointer_, kI32});
      case kCall:
        return operand(0) == pointer_ && inst_.c<uint32_t>() < cfg_.call_sites().size() &&
               (type_ != kTuple || !cfg_.call_site(inst_).signature.result_parts.empty());
      case kLandingPad: return type_ == kTuple;
      case kBranch: return Is(kVoid, {kI1});
      case kSwitch: return type_.is_void() && operand(0).is_int() && AllAre(operand(0));
      case kReturn:
        if (cfg_.result_type() == kTuple) {
          return type_.is_void() && std::ranges::equal(operands_, cfg_.signature().result_parts);
        }
        return cfg_.result_type().is_void() ? Is(kVoid, {}) : Is(kVoid, {cfg_.result_type()});
      default: return type_.is_void() && AllAre(pointer_);
    }
  }

  const Cfg& cfg_;
  const Inst inst_;
  const Op op_;
  const Type type_;
  const Type pointer_;
  llvm::SmallVector<Type, 4> operands_;
};

// The sandbox verifies every function, so nine in ten instructions are passed here, at a tenth of
// the cost. False says nothing.
bool IsPlainlyWellTyped(const Cfg& cfg, Inst inst) {
  const Type type = inst.type(), pointer = cfg.pointer_type();
  // Void unless it is an integer that any instruction may use.
  const auto integer = [&](Value value) {
    return cfg.type(value).is_int() && cfg[value].op() != kBuiltin ? cfg.type(value) : kVoid;
  };
  if (type.is_void()) {
    switch (inst.op()) {
      case kJump: return true;
      case kBranch: return integer(inst.a()) == kI1;
      case kStore: return integer(inst.a()) == pointer && integer(inst.b()) != kVoid;
      case kCall: break;
      default: return false;
    }
  } else if (!type.is_int()) {
    return false;
  }
  switch (inst.op()) {
    case kParam:
    case kPhi: return true;
    case kConst: return type.bits() <= 64 && FitsSigned(inst.signed_value(), type.bits());
    case kSymbol: return type == pointer && inst.a<uint32_t>() < cfg.module().globals.size();
    case kSelect:
      return integer(inst.a()) == kI1 && integer(inst.b()) == type && integer(inst.c()) == type;
    case kAdd:
    case kSub:
    case kMul:
    case kAnd:
    case kOr:
    case kXor:
    case kShl:
    case kLShr:
    case kAShr: return integer(inst.a()) == type && integer(inst.b()) == type;
    case kICmp:
      return type == kI1 && integer(inst.a()) != kVoid && integer(inst.a()) == integer(inst.b()) &&
             inst.c<uint32_t>() < std::size(syntax::kIntPredicates);
    case kTrunc: return integer(inst.a()).bits() > type.bits();
    case kZExt:
    case kSExt: return integer(inst.a()) != kVoid && integer(inst.a()).bits() < type.bits();
    case kOffset: return type == pointer && integer(inst.a()) == pointer;
    case kIndex:
      return type == pointer && integer(inst.a()) == pointer && integer(inst.b()) == pointer &&
             inst.c<int32_t>() > 0;
    case kLoad: return integer(inst.a()) == pointer;
    case kCall:
      return cfg.type(inst.a()) == pointer && inst.c<uint32_t>() < cfg.call_sites().size() &&
             std::ranges::all_of(cfg.list(inst.list()), &Type::is_int, integer);
    default: return false;
  }
}

bool FollowsEveryRule(const Cfg& cfg, Inst inst) { return TypeChecker(cfg, inst).Check(); }

}  // namespace

bool IsWellTyped(const Cfg& cfg, Inst inst) {
  const bool is_plain = IsPlainlyWellTyped(cfg, inst);
  assert(!is_plain || FollowsEveryRule(cfg, inst));
  return is_plain || FollowsEveryRule(cfg, inst);
}

}  // namespace floe
