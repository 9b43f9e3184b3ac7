// The llvm.x86 intrinsics, by the recipes of intrinsics.h.

#include <algorithm>

#include "src/target/x86_64/intrinsics.h"
#include "src/target/x86_64/selector.h"

namespace floe::x86_64 {

class InstSelector::IntrinsicSelector {
 public:
  IntrinsicSelector(InstSelector& selector, Value call, FoundIntrinsic found)
      : s_(selector), call_(call), row_(found.row), num_halves_(found.num_halves) {}

  // Sorts the legal parts by the row's signature, and returns whether they fit it.
  bool Bind() {
    const Inst inst = s_.At(call_);
    std::span<const Value> rest = s_.cfg_->list(inst.list());
    for (const char letter : std::string_view(row_.signature + 1)) {
      const size_t count = NumParts(letter);
      if (count > rest.size()) return false;
      const Value low = rest.front();
      const Value high = rest[count - 1];
      rest = rest.subspan(count);
      if (!Fits(letter, s_.TypeOf(low)) || s_.TypeOf(high) != s_.TypeOf(low)) return false;
      if (letter == 'c' && s_.At(low).op() != Op::kConst) return false;
      if (letter == 'c') immediate_ = s_.At(low).unsigned_value() & 0xff;
      if (letter == 'i' || letter == 'p') scalars_.push_back(low);
      if (letter == 'v' || letter == 'x') vectors_.push_back({low, high});
    }
    const Type whole[] = {inst.type()};
    const std::span<const Type> parts =
        inst.type() == kTuple ? s_.cfg_->call_site(inst).signature.result_parts : whole;
    type_ = parts[0];
    return rest.empty() && parts.size() == NumParts(row_.signature[0]) &&
           Fits(row_.signature[0], type_) && parts.back() == type_;
  }

  void Run() {
    switch (row_.recipe) {
      case Recipe::kEach: return ForEachHalf(&IntrinsicSelector::Apply);
      case Recipe::kLowLane: return LowLane();
      case Recipe::kNarrow: return Narrow();
      case Recipe::kShift: return ForEachHalf(&IntrinsicSelector::Shift);
      case Recipe::kCompare: return ForEachHalf(&IntrinsicSelector::Compare);
      case Recipe::kPermute: return ForEachHalf(&IntrinsicSelector::Permute);
      case Recipe::kToInteger: return ToInteger();
      case Recipe::kOrder: return Order();
      case Recipe::kTest: return Test();
      case Recipe::kString: return String();
      case Recipe::kScalar: return Scalar();
      case Recipe::kCounter: return Counter();
      case Recipe::kMemory: return ForEachHalf(&IntrinsicSelector::Access);
      case Recipe::kStoreBytes:
        s_.Emit(row_.form, 16, {Use(0), Use(1), s_.Use(scalars_[0])});
        return;
    }
  }

 private:
  size_t NumParts(char letter) const { return letter == 'v' ? num_halves_ : 1; }
  static bool Fits(char letter, Type type) {
    if (letter == 'v' || letter == 'x') return type.is_vector();
    if (letter == '-') return type.is_void();
    return letter == 'p' ? type == kI64 : type.is_int() && type != kI1;
  }

  VReg Use(size_t vector, unsigned half = 0) { return s_.Use(vectors_[vector][half]); }
  VReg Def(unsigned half = 0) {
    return s_.At(call_).type() == kTuple ? s_.DefResult(half, type_) : s_.Def(call_);
  }
  void ForEachHalf(void (IntrinsicSelector::*step)(unsigned)) {
    for (unsigned half = 0; half < num_halves_; ++half) (this->*step)(half);
  }

  // ----- Vectors -----

  void Apply(unsigned half) {
    // The upper half of mpsadbw has its own field.
    const int immediate = row_.form == kMpsadbwRRI ? immediate_ >> 3 * half & 7 : immediate_;
    if (vectors_.size() == 1) {
      s_.EmitSse(row_.form, Def(half), vectors_[0][half], immediate);
    } else if (vectors_.size() == 3) {
      s_.Emit(row_.form, 16, {Def(half), Use(0, half), Use(1, half), Use(2, half)});
    } else if (DescriptorOf(row_.form).memory_twin != Opcode::kNop) {
      s_.EmitSse(row_.form, Def(half), vectors_[0][half], vectors_[1][half], immediate);
    } else {
      s_.Emit(row_.form, 16, {Def(half), Use(0, half), Use(1, half)}, immediate);
    }
  }

  void YieldLowLane(VReg low) {
    s_.Emit(type_.lane_bits() == 32 ? kMovssRR : kMovsdRR, 16, {Def(), Use(0), low});
  }
  void LowLane() { YieldLowLane(s_.Packed(row_.form, Use(vectors_.size() - 1), immediate_)); }

  void Narrow() {
    if (num_halves_ == 1) return Apply(0);
    const VReg low = s_.Packed(row_.form, Use(0, 0));
    s_.Emit(kMovlhpsRR, 16, {Def(), low, s_.Packed(row_.form, Use(0, 1))});
  }

  void Shift(unsigned half) {
    if (const std::optional<int32_t> count = s_.AsImmediate(scalars_[0])) {
      const auto by_immediate = static_cast<Opcode>(IndexOf(row_.form) + 2);
      s_.Emit(by_immediate, 16, {Def(half), Use(0, half)}, std::min<uint32_t>(*count, 255));
      return;
    }
    const VReg count = s_.NewXmm();
    s_.Emit(kMovdToXmmRR, 4, {count, s_.Use(scalars_[0])});
    s_.Emit(row_.form, 16, {Def(half), Use(0, half), count});
  }

  // SSE has the first eight predicates. The next eight give the other answer where an operand is
  // NaN, and the rest differ from those sixteen only in the exceptions that they flag.
  void Compare(unsigned half) {
    constexpr int kUnordered = 3;
    const int basic = immediate_ & 7;
    if ((immediate_ & 8) == 0) {
      s_.Emit(row_.form, 16, {Def(half), Use(0, half), Use(1, half)}, basic);
      return;
    }
    const VReg answer = s_.Packed(row_.form, Use(0, half), Use(1, half), basic);
    const VReg unordered = s_.Packed(row_.form, Use(0, half), Use(1, half), kUnordered);
    if (DescriptorOf(row_.form).twin_bytes < 16) {
      return YieldLowLane(s_.Packed(kXorpsRR, answer, unordered));
    }
    s_.Emit(kXorpsRR, 16, {Def(half), answer, unordered});
  }

  void Permute(unsigned half) {
    const VReg indices = Use(1, half);
    const VReg from_low = s_.Packed(row_.form, Use(0, 0), indices);
    const VReg from_high = s_.Packed(row_.form, Use(0, 1), indices);
    const VReg is_high = s_.Packed(kPslldRI, indices, 29);
    s_.Emit(kBlendvpsRR, 16, {Def(half), from_low, from_high, is_high});
  }

  void Access(unsigned half) {
    if (scalars_.empty()) {
      s_.Emit(row_.form, 8);
      return;
    }
    const Memory memory = s_.AddressOf(scalars_[0]).Plus(16 * half);
    if (type_.is_void() && vectors_.empty()) {
      s_.Emit(row_.form, 8, {}, memory);
    } else if (type_.is_void()) {
      s_.Emit(row_.form, 16, {Use(0, half), Use(1, half)}, memory);
    } else if (vectors_.empty()) {
      s_.Emit(row_.form, 16, {Def(half)}, memory);
    } else {
      s_.Emit(row_.form, 16, {Def(half), Use(0, half)}, memory);
    }
  }

  // ----- Integers from vectors -----

  void ToInteger() {
    const unsigned size = SizeFor(type_);
    if (num_halves_ == 1) {
      s_.Emit(row_.form, size, {Def(), Use(0)});
      return;
    }
    const VReg low = s_.Compute(row_.form, size, Use(0, 0));
    const VReg high = s_.Compute(row_.form, size, Use(0, 1));
    const VReg shifted = s_.Compute(kShlRI, size, high, s_.TypeOf(vectors_[0][0]).lanes());
    s_.Emit(kOrRR, size, {Def(), low, shifted});
  }

  VReg Flag(Condition condition) {
    const VReg flag = s_.NewGpr(4);
    s_.SetIf(flag, condition);
    return flag;
  }
  void YieldFlag(VReg flag) { s_.Emit(kMovzx8RR, 4, {Def(), flag}); }

  void Order() {
    using enum FloatPredicate;
    const auto predicate = static_cast<FloatPredicate>(row_.detail);
    // Only "above" excludes unordered operands.
    const size_t left = predicate == kOlt || predicate == kOle ? 1 : 0;
    s_.Emit(row_.form, 16, {Use(left), Use(1 - left)});
    if (predicate == kOeq || predicate == kUne) {
      const bool wants_equal = predicate == kOeq;
      const VReg zero = Flag(wants_equal ? Condition::kEqual : Condition::kNotEqual);
      const VReg parity = Flag(wants_equal ? Condition::kNoParity : Condition::kParity);
      return YieldFlag(s_.Compute(wants_equal ? kAndRR : kOrRR, 4, zero, parity));
    }
    const bool is_strict = predicate == kOlt || predicate == kOgt;
    YieldFlag(Flag(is_strict ? Condition::kAbove : Condition::kAboveOrEqual));
  }

  // Tests what `mask`, which is pand or pandn, leaves of both halves.
  VReg TestHalves(Opcode mask, Condition condition) {
    const VReg low = s_.Packed(mask, Use(0, 0), Use(1, 0));
    const VReg any = s_.Packed(kPorRR, low, s_.Packed(mask, Use(0, 1), Use(1, 1)));
    s_.Emit(kPtestRR, 16, {any, any});
    return Flag(condition);
  }

  void Test() {
    const Condition condition{row_.detail};
    if (num_halves_ == 1) {
      s_.Emit(kPtestRR, 16, {Use(0), Use(1)});
      YieldFlag(Flag(condition));
    } else if (condition == Condition::kAbove) {
      const VReg has_common = TestHalves(kPandRR, Condition::kNotEqual);
      YieldFlag(s_.Compute(kAndRR, 4, has_common, TestHalves(kPandnRR, Condition::kNotEqual)));
    } else {
      YieldFlag(TestHalves(condition == Condition::kEqual ? kPandRR : kPandnRR, Condition::kEqual));
    }
  }

  void String() {
    const VReg result = row_.detail == kNoFlag ? Def() : s_.NewGpr(4);
    if (scalars_.empty()) {
      s_.Emit(row_.form, 16, {result, Use(0), Use(1)}, immediate_);
    } else {
      s_.Emit(row_.form, 16, {result, Use(0), Use(1), s_.Use(scalars_[0]), s_.Use(scalars_[1])},
              immediate_);
    }
    if (row_.detail != kNoFlag) YieldFlag(Flag(Condition{row_.detail}));
  }

  // ----- General registers -----

  void Scalar() {
    VReg first = s_.Use(scalars_[0]);
    VReg second = s_.Use(scalars_[1]);
    const unsigned bytes = s_.TypeOf(scalars_[1]).bytes();
    const bool is_bytewise = row_.form == kCrc32RR && bytes < 4;
    if (is_bytewise && bytes == 2) {
      first = s_.Compute(kCrc32bRR, 4, first, second);
      second = s_.Compute(kShrRI, 4, second, 8);
    }
    s_.Emit(is_bytewise ? kCrc32bRR : row_.form, SizeFor(type_), {Def(), first, second});
  }

  void Counter() {
    const VReg low = s_.NewGpr(8);
    const VReg high = s_.NewGpr(8);
    if (scalars_.empty()) {
      s_.Emit(row_.form, 8, {low, high});
    } else {
      s_.Emit(row_.form, 8, {low, high, s_.Use(scalars_[0])});
    }
    s_.Emit(kOrRR, 8, {Def(), low, s_.Compute(kShlRI, 8, high, 32)});
  }

  InstSelector& s_;
  const Value call_;
  const Intrinsic& row_;
  const unsigned num_halves_;
  Type type_;                                           // Of each part of the result.
  llvm::SmallVector<std::array<Value, 2>, 3> vectors_;  // One of 128 bits is both its halves.
  llvm::SmallVector<Value, 2> scalars_;
  int immediate_ = 0;
};

void InstSelector::SelectBuiltin(Value value) {
  const Builtin& builtin = *cfg_->BuiltinCalled(At(value));
  if (builtin.kind != Builtin::Kind::kIntrinsic) return SelectAsm(value);
  const absl::StatusOr<FoundIntrinsic> found = FindIntrinsic(builtin.text, features_);
  if (!found.ok()) return Refuse(found.status());
  IntrinsicSelector selector(*this, value, *found);
  if (selector.Bind()) return selector.Run();
  Refuse(UnsupportedIntrinsic(builtin.text, "its operands do not fit it"));
}

}  // namespace floe::x86_64
