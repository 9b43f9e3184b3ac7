// The intrinsics that rearrange lanes or make masks. Most exist for scalable vectors; on fixed ones
// they are shuffles and comparisons.

#include <algorithm>
#include <numeric>

#include "src/input/bitcode/body/body_reader.h"

namespace floe::bitcode {

// ----- Building blocks -----

Value BodyReader::Uniform(Type type, uint64_t number) {
  const Value lane = Resize(cfg_->Const(kI64, number), type.lane(), Op::kZExt);
  return type.is_vector() ? Emit({Op::kSplat, type, lane}) : lane;
}

// 0, 1, 2 and so on.
Value BodyReader::LaneNumbers(Type type) {
  if (!type.is_vector()) return Fail("a vector intrinsic gives a scalar", type);
  words_.resize(type.lanes());
  std::iota(words_.begin(), words_.end(), 0);
  if (type.lane_bits() > 64)
    return Resize(cfg_->Words(type.WithLane(kI64), words_), type, Op::kZExt);
  for (uint64_t& word : words_) word &= LowMask(type.lane_bits());
  return cfg_->Words(type, words_);
}

// The mask of the first `count` lanes. The count is unsigned, and may be past the last.
Value BodyReader::FirstLanes(Value count, Type mask) {
  if (const Type type = TypeOf(count); type.bits() > 32)
    count = Emit({Op::kUMin, type, count, Uniform(type, mask.lanes())});
  const Type type = mask.WithLane(kI32);
  const Value numbers = LaneNumbers(type);
  const Value counts = Emit({Op::kSplat, type, Resize(count, kI32, Op::kZExt)});
  return Emit({Op::kICmp, mask, numbers, counts, IntPredicate::kUlt});
}

// Of the lanes of `a` and `b` together, `count` at even steps.
Value BodyReader::Stride(Value a, Value b, uint32_t count, uint32_t first, uint32_t step) {
  lanes_.resize(count);
  for (uint32_t i = 0; i < count; ++i) lanes_[i] = first + i * step;
  return PickLanes(a, b);
}

// Of the lanes of `a` and `b` together, those that lanes_ lists.
Value BodyReader::PickLanes(Value a, Value b) {
  const Type type = Type::VectorOf(TypeOf(a).lane(), lanes_.size());
  return Emit({Op::kShuffle, type, a, b, cfg_->AddNumbers(lanes_)});
}

Value BodyReader::LowerVectorIntrinsic(const IntrinsicCall& call) {
  const std::span<const Value> args = operands_;
  const Type type = call.type;
  CheckSize();  // Most of these make several values for each lane.
  switch (call.intrinsic.lowering) {
    case Lowering::kCompressed: return LowerCompressed(call);
    case Lowering::kSubvector: return LowerSubvector(type);
    case Lowering::kReverse: return Stride(args[0], args[0], type.lanes(), type.lanes() - 1, -1);
    case Lowering::kSplice: return LowerSplice(call);
    case Lowering::kInterleave: return LowerInterleave(type);
    case Lowering::kDeinterleave: return LowerDeinterleave(type);
    case Lowering::kLaneNumbers: return LaneNumbers(type);
    case Lowering::kActiveLanes:
      return FirstLanes(Emit({Op::kUSubSat, TypeOf(args[0]), args[1], args[0]}), type);
    case Lowering::kVectorLength: {
      if (Immediate(args[2]) != 0) errors_.Unsupported("scalable vector");
      const Type wide = Type::Int(std::max(TypeOf(args[0]).bits(), 32U));
      const Value count = Resize(args[0], wide, Op::kZExt);
      return Resize(Emit({Op::kUMin, wide, count, Resize(args[1], wide, Op::kZExt)}), type,
                    Op::kZExt);
    }
    case Lowering::kPartialReduce: return LowerPartialReduce(call);
    case Lowering::kCompress: return LowerCompress(type);
    case Lowering::kLastActive: return Checked(LowerLastActive(), type);
    case Lowering::kMatch: return LowerMatch(type);
    default: return LowerHistogram(call.intrinsic.op);
  }
}

// ----- Shuffles -----

// Takes a short vector out of a long one, or puts one in. The last argument is its first lane.
Value BodyReader::LowerSubvector(Type type) {
  const bool inserts = operands_.size() == 3;
  const Value whole = operands_[0];
  const Type part = inserts ? TypeOf(operands_[1]) : type;
  const uint64_t first = Immediate(operands_.back());
  if (!part.is_vector() || !TypeOf(whole).is_vector() || part.lane() != TypeOf(whole).lane() ||
      first + part.lanes() > TypeOf(whole).lanes()) {
    return Fail("bad part of a vector");
  }
  const auto is_in_part = [&](uint32_t i) { return i - first < part.lanes(); };
  lanes_.resize(type.lanes());
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    lanes_[i] = !inserts ? first + i : is_in_part(i) ? i - first : kAnyLane;
  }
  if (!inserts) return PickLanes(whole, whole);
  const Value placed = PickLanes(operands_[1], operands_[1]);
  for (uint32_t i = 0; i < type.lanes(); ++i) lanes_[i] = is_in_part(i) ? type.lanes() + i : i;
  return PickLanes(whole, placed);
}

Value BodyReader::LowerSplice(const IntrinsicCall& call) {
  const uint32_t lanes = call.type.lanes();
  const auto count = static_cast<int64_t>(static_cast<int32_t>(Immediate(operands_[2])));
  const auto kind = static_cast<SpliceKind>(call.intrinsic.detail);
  const int64_t first = kind == SpliceKind::kRight ? lanes - count
                        : count < 0                ? lanes + count
                                                   : count;
  if (first < 0 || first > lanes) return Fail("bad splice");
  return Stride(operands_[0], operands_[1], lanes, first);
}

Value BodyReader::LowerInterleave(Type type) {
  const uint32_t count = TypeOf(operands_[0]).lanes();
  if (type.lanes() != 2 * count) return Fail("bad interleaving");
  lanes_.resize(type.lanes());
  for (uint32_t i = 0; i < type.lanes(); ++i) lanes_[i] = i % 2 * count + i / 2;
  return Checked(PickLanes(operands_[0], operands_[1]), type);
}

Value BodyReader::LowerDeinterleave(Type type) {
  const Value whole = operands_[0];
  const uint32_t lanes = TypeOf(whole).lanes();
  if (lanes % 2 != 0) return Fail("bad interleaving");
  const Value even = Stride(whole, whole, lanes / 2, 0, 2);
  return Pair(even, Stride(whole, whole, lanes / 2, 1, 2), type);
}

Value BodyReader::LowerPartialReduce(const IntrinsicCall& call) {
  const Value terms = operands_[1];
  const Type type = call.type, from = TypeOf(terms);
  if (!type.is_vector() || !from.is_vector() || from.lane() != type.lane() ||
      from.lanes() % type.lanes() != 0) {
    return Fail("bad partial reduction");
  }
  Value sum = operands_[0];
  for (uint32_t first = 0; first < from.lanes(); first += type.lanes())
    sum = Emit({call.intrinsic.op, type, sum, Stride(terms, terms, type.lanes(), first)});
  return sum;
}

// ----- Masks -----

// The active lanes lie side by side in memory: a gather or a scatter whose addresses
// count those lanes.
Value BodyReader::LowerCompressed(const IntrinsicCall& call) {
  const bool is_store = call.type.is_void();
  const Value data = operands_[is_store ? 0 : 2];
  const Type type = TypeOf(data);
  if (!type.is_vector() || type.lane_bits() % 8 != 0) return Fail("bad masked access");
  Value address = operands_[is_store ? 1 : 0];
  const Value mask = Checked(operands_[is_store ? 2 : 1], type.WithLane(kI1));
  operands_.clear();
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    operands_.push_back(address);
    const Value is_on = ExtractLane(mask, cfg_->Const(kI32, i));
    address = AddIndex(address, Resize(is_on, pointer_type_, Op::kZExt), type.lane().bytes());
  }
  const Value addresses =
      Emit({Op::kBuild, type.WithLane(pointer_type_), {}, cfg_->AddList(operands_)});
  const Value list[] = {addresses, mask, data};
  return Emit({call.intrinsic.op, call.type, {}, cfg_->AddList(list), Access()});
}

// Every lane is written at the next free place, but only an active one takes it up.
Value BodyReader::LowerCompress(Type type) {
  Value packed = operands_[0], count = cfg_->Const(kI32, 0);
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    const Value index = cfg_->Const(kI32, i);
    packed = InsertLane(packed, ExtractLane(operands_[0], index), count);
    count =
        Emit({Op::kAdd, kI32, count, Resize(ExtractLane(operands_[1], index), kI32, Op::kZExt)});
  }
  return Select(FirstLanes(count, type.WithLane(kI1)), packed, operands_[2]);
}

Value BodyReader::LowerLastActive() {
  const Type type = TypeOf(operands_[0]);
  const Value mask = Checked(operands_[1], type.WithLane(kI1));
  Value result = Checked(operands_[2], type.lane());
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    const Value index = cfg_->Const(kI32, i);
    const Value is_on = ExtractLane(mask, index);
    result = Select(is_on, ExtractLane(operands_[0], index), result);
  }
  return result;
}

Value BodyReader::LowerMatch(Type type) {
  const Type searched = TypeOf(operands_[0]), needles = TypeOf(operands_[1]);
  if (!type.is_vector() || needles.lane() != searched.lane()) return Fail("bad match of vectors");
  Value found = cfg_->Zero(type);
  for (uint32_t i = 0; i < needles.lanes(); ++i) {
    const Value needle =
        Emit({Op::kSplat, searched, ExtractLane(operands_[1], cfg_->Const(kI32, i))});
    found = Emit(
        {Op::kOr, type, found, Emit({Op::kICmp, type, operands_[0], needle, IntPredicate::kEq})});
  }
  return Emit({Op::kAnd, type, found, operands_[2]});
}

// Lanes may share a bucket, so they take turns. An inactive one updates a spare.
Value BodyReader::LowerHistogram(Op op) {
  const Type type = TypeOf(operands_[1]), addresses = TypeOf(operands_[0]);
  if (addresses.lane() != pointer_type_) return Fail("bad histogram");
  const Value spare = cfg_->AddSlot({type.bytes(), 0});
  Value done = Emit({Op::kStore, kVoid, spare, operands_[1], Access()});
  for (uint32_t i = 0; i < addresses.lanes(); ++i) {
    const Value index = cfg_->Const(kI32, i);
    const Value is_on = ExtractLane(operands_[2], index);
    const Value bucket = Select(is_on, ExtractLane(operands_[0], index), spare);
    const Value old = Emit({Op::kLoad, type, bucket, {}, Access()});
    done = Emit({Op::kStore, kVoid, bucket, Emit({op, type, old, operands_[1]}), Access()});
  }
  return done;
}

}  // namespace floe::bitcode
