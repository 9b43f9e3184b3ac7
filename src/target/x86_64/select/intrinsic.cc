// The llvm.x86 intrinsics, by the recipes of intrinsics.h.

#include <algorithm>

#include "src/target/x86_64/select/intrinsic_table.h"
#include "src/target/x86_64/select/selector.h"

namespace floe::x86_64 {

class InstSelector::IntrinsicSelector {
 public:
  IntrinsicSelector(InstSelector& selector, Value call, FoundIntrinsic found)
      : s_(selector), call_(call), row_(found.row), size_(found.vector_bytes) {}

  // Sorts the operands by the row's signature, and returns whether they fit it.
  bool Bind() {
    const Inst inst = s_.At(call_);
    const std::span<const Value> operands = s_.cfg_->list(inst.list());
    const std::string_view letters(row_.signature + 1);
    if (operands.size() != letters.size()) return false;
    for (size_t i = 0; i < letters.size(); ++i) {
      const char letter = letters[i];
      const Inst operand = s_.At(operands[i]);
      if (!Fits(letter, operand.type())) return false;
      if (letter == 'c' && operand.op() != Op::kConst) return false;
      if (letter == 'c') immediate_ = operand.unsigned_value() & 0xff;
      if (letter == 'i' || letter == 'p') scalars_.push_back(operands[i]);
      if (letter == 'v' || letter == 'x') vectors_.push_back(operands[i]);
    }
    if (row_.recipe == Recipe::kCompare && immediate_ >= (s_.features_.has(kAvx) ? 32 : 8))
      return false;
    const Type whole[] = {inst.type()};
    const std::span<const Type> parts =
        inst.type() == kTuple ? s_.cfg_->call_site(inst).signature.result_parts : whole;
    type_ = parts[0];
    return parts.size() == 1 && Fits(row_.signature[0], type_);
  }

  void Run() {
    s_.vector_bytes_ = size_;
    FollowRecipe();
    s_.vector_bytes_ = 16;
  }

 private:
  bool Fits(char letter, Type type) const {
    if (letter == 'v' || letter == 'x')
      return type.is_vector() && type.bytes() == (letter == 'v' ? size_ : 16);
    if (letter == '-') return type.is_void();
    return letter == 'p' ? type == kI64 : type.is_int() && type != kI1;
  }

  VReg Use(size_t vector) { return s_.Use(vectors_[vector]); }
  VReg Def() { return s_.At(call_).type() == kTuple ? s_.DefResult(0, type_) : s_.Def(call_); }

  void FollowRecipe() {
    switch (row_.recipe) {
      case Recipe::kEach:
      case Recipe::kCompare: return Apply();
      case Recipe::kLowLane: return LowLane();
      case Recipe::kShift: return Shift();
      case Recipe::kBlend: {
        const VReg mask = Use(2), if_set = Use(1);
        return s_.EmitBlend(row_.form, Def(), Use(0), if_set, mask);
      }
      case Recipe::kPermute: s_.Emit(row_.form, size_, {Def(), Use(1), Use(0)}); return;
      case Recipe::kToInteger:
        s_.Emit(row_.form, size_ == kYmmBytes ? size_ : SizeFor(type_), {Def(), Use(0)});
        return;
      case Recipe::kOrder: return Order();
      case Recipe::kTest: return Test();
      case Recipe::kString: return String();
      case Recipe::kScalar: return Scalar();
      case Recipe::kCounter: return Counter();
      case Recipe::kMemory: return Access();
      case Recipe::kStoreBytes:
        s_.Emit(row_.form, 16, {Use(0), Use(1), s_.Use(scalars_[0])});
        return;
    }
  }

  // ----- Vectors -----

  void Apply() {
    if (vectors_.size() == 1) {
      s_.EmitSse(row_.form, Def(), vectors_[0], immediate_);
    } else if (DescriptorOf(row_.form).memory_twin != Opcode::kNop) {
      s_.EmitSse(row_.form, Def(), vectors_[0], vectors_[1], immediate_);
    } else {
      s_.Emit(row_.form, size_, {Def(), Use(0), Use(1)}, immediate_);
    }
  }

  void LowLane() {
    const VReg low = s_.Packed(row_.form, Use(vectors_.size() - 1), immediate_);
    s_.Emit(type_.lane_bits() == 32 ? kMovssRR : kMovsdRR, 16, {Def(), Use(0), low});
  }

  void Shift() {
    if (const std::optional<int32_t> count = s_.AsImmediate(scalars_[0])) {
      s_.Emit(row_.immediate_form, size_, {Def(), Use(0)}, std::min<uint32_t>(*count, 255));
      return;
    }
    const VReg count = s_.NewXmm();
    s_.Emit(kMovdToXmmRR, 4, {count, s_.Use(scalars_[0])});
    s_.Emit(row_.form, size_, {Def(), Use(0), count});
  }

  void Access() {
    if (scalars_.empty()) {
      s_.Emit(row_.form, 8);
      return;
    }
    const Memory memory = s_.AddressOf(scalars_[0]);
    if (type_.is_void() && vectors_.empty()) {
      s_.Emit(row_.form, 8, {}, memory);
    } else if (type_.is_void()) {
      s_.Emit(row_.form, size_, {Use(0), Use(1)}, memory);
    } else if (vectors_.empty()) {
      s_.Emit(row_.form, size_, {Def()}, memory);
    } else {
      s_.Emit(row_.form, size_, {Def(), Use(0)}, memory);
    }
  }

  // ----- Integers from vectors -----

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

  void Test() {
    s_.Emit(kPtestRR, size_, {Use(0), Use(1)});
    YieldFlag(Flag(Condition{row_.detail}));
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
  const unsigned size_;  // Of its vectors.
  Type type_;            // Of the result.
  llvm::SmallVector<Value, 3> vectors_;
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
