#include "src/target/x86_64/select/intrinsic.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "src/machine/select/asm_statement.h"
#include "src/target/x86_64/select/inline_asm.h"
#include "src/target/x86_64/select/intrinsic_table.h"
#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/scalar/condition.h"
#include "src/target/x86_64/select/sse.h"

namespace floe::x86_64 {
namespace {

class IntrinsicSelector {
 public:
  IntrinsicSelector(Context& s, Value call, FoundIntrinsic found)
      : s_(s), call_(call), row_(found.row), size_(found.vector_bytes) {}

  // Sorts the operands by the row's signature, and returns whether they fit it.
  bool Bind() {
    const Inst inst = s_.At(call_);
    const std::span<const Value> operands = s_.cfg().list(inst.list());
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
    if (row_.lowering == Lowering::kCompare && immediate_ >= (s_.has(kAvx) ? 32 : 8)) return false;
    const Type whole[] = {inst.type()};
    const std::span<const Type> parts =
        inst.type() == kTuple ? s_.cfg().call_site(inst).signature.result_parts : whole;
    type_ = parts[0];
    return parts.size() == 1 && Fits(row_.signature[0], type_);
  }

  void Run() {
    switch (row_.lowering) {
      case Lowering::kEach:
      case Lowering::kCompare: return Apply();
      case Lowering::kLowLane: return LowLane();
      case Lowering::kShift: return Shift();
      case Lowering::kBlend: {
        const VReg mask = Use(2), if_set = Use(1);
        return VectorBuilder(s_, size_).EmitBlend(row_.form, Def(), Use(0), if_set, mask);
      }
      case Lowering::kPermute: s_.Emit(row_.form, size_, {Def(), Use(1), Use(0)}); return;
      case Lowering::kToInteger:
        s_.Emit(row_.form, size_ > kXmmBytes ? size_ : SizeFor(type_), {Def(), Use(0)});
        return;
      case Lowering::kOrder: return Order();
      case Lowering::kTest: return Test();
      case Lowering::kString: return String();
      case Lowering::kScalar: return Scalar();
      case Lowering::kCounter: return Counter();
      case Lowering::kMemory: return Access();
      case Lowering::kStoreBytes:
        s_.Emit(row_.form, 16, {Use(0), Use(1), s_.Use(scalars_[0])});
        return;
    }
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

  // ----- Vectors -----

  void Apply() {
    if (vectors_.size() == 1) {
      EmitSse(s_, row_.form, Def(), vectors_[0], immediate_);
    } else if (DescriptorOf(row_.form).memory_form != Opcode::kNop) {
      EmitSse(s_, row_.form, Def(), vectors_[0], vectors_[1], immediate_);
    } else {
      s_.Emit(row_.form, size_, {Def(), Use(0), Use(1)}, immediate_);
    }
  }

  void LowLane() {
    const VReg low =
        VectorBuilder(s_, size_).Packed(row_.form, Use(vectors_.size() - 1), immediate_);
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
    const Memory memory = AddressOf(s_, scalars_[0]);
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
    SetIf(s_, flag, condition);
    return flag;
  }
  void SetResultToFlag(VReg flag) { s_.Emit(kMovzx8RR, 4, {Def(), flag}); }

  void Order() {
    using enum FloatPredicate;
    const auto predicate = static_cast<FloatPredicate>(row_.condition);
    // Only "above" excludes unordered operands.
    const size_t left = predicate == kOlt || predicate == kOle ? 1 : 0;
    s_.Emit(row_.form, 16, {Use(left), Use(1 - left)});
    if (predicate == kOeq || predicate == kUne) {
      const bool wants_equal = predicate == kOeq;
      const VReg zero = Flag(wants_equal ? Condition::kEqual : Condition::kNotEqual);
      const VReg parity = Flag(wants_equal ? Condition::kNoParity : Condition::kParity);
      return SetResultToFlag(s_.Compute(wants_equal ? kAndRR : kOrRR, 4, zero, parity));
    }
    const bool is_strict = predicate == kOlt || predicate == kOgt;
    SetResultToFlag(Flag(is_strict ? Condition::kAbove : Condition::kAboveOrEqual));
  }

  void Test() {
    s_.Emit(kPtestRR, size_, {Use(0), Use(1)});
    SetResultToFlag(Flag(Condition{row_.condition}));
  }

  void String() {
    const VReg result = row_.condition == kNoFlag ? Def() : s_.NewGpr(4);
    if (scalars_.empty()) {
      s_.Emit(row_.form, 16, {result, Use(0), Use(1)}, immediate_);
    } else {
      s_.Emit(row_.form, 16, {result, Use(0), Use(1), s_.Use(scalars_[0]), s_.Use(scalars_[1])},
              immediate_);
    }
    if (row_.condition != kNoFlag) SetResultToFlag(Flag(Condition{row_.condition}));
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

  Context& s_;
  const Value call_;
  const Intrinsic& row_;
  const unsigned size_;  // Of its vectors.
  Type type_;            // Of the result.
  llvm::SmallVector<Value, 3> vectors_;
  llvm::SmallVector<Value, 2> scalars_;
  int immediate_ = 0;
};

}  // namespace

void SelectBuiltin(Context& s, Value value) {
  const Builtin& builtin = *s.cfg().BuiltinCalled(s.At(value));
  if (builtin.kind != Builtin::Kind::kIntrinsic) return SelectAsm(s, value);
  const absl::StatusOr<FoundIntrinsic> found = FindIntrinsic(builtin.text, s.features());
  if (!found.ok()) return s.Refuse(found.status());
  IntrinsicSelector selector(s, value, *found);
  if (selector.Bind()) return selector.Run();
  s.Refuse(UnsupportedIntrinsic(builtin.text, "its operands do not fit it"));
}

}  // namespace floe::x86_64
