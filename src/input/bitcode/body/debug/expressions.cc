#include "src/input/bitcode/body/debug/expressions.h"

#include <algorithm>
#include <optional>

#include "src/ir/debug_values.h"
#include "src/ir/dwarf.h"
#include "src/support/bits.h"

namespace floe::bitcode {
namespace {

using enum Op;

size_t NumOperands(uint64_t operation) {
  switch (operation) {
    case DW_OP_constu:
    case DW_OP_consts:
    case DW_OP_plus_uconst:
    case DW_OP_deref_size:
    case DW_OP_LLVM_tag_offset:
    case DW_OP_LLVM_entry_value:
    case DW_OP_LLVM_arg: return 1;
    case DW_OP_LLVM_fragment:
    case DW_OP_LLVM_convert:
    case DW_OP_LLVM_extract_bits_sext:
    case DW_OP_LLVM_extract_bits_zext: return 2;
    default: return 0;
  }
}

// The place of the first such operation, or else the end.
size_t Find(Elements elements, uint64_t operation) {
  size_t at = 0;
  while (at < elements.size() && elements[at] != operation) at += 1 + NumOperands(elements[at]);
  return std::min(at, elements.size());
}

// LLVM makes these of the instructions that it deletes. An ordered comparison is not among them, as
// it has lost its signedness.
std::optional<Op> BinaryOp(uint64_t operation) {
  switch (operation) {
    case DW_OP_plus: return kAdd;
    case DW_OP_minus: return kSub;
    case DW_OP_mul: return kMul;
    case DW_OP_div: return kSDiv;
    case DW_OP_mod: return kSRem;
    case DW_OP_and: return kAnd;
    case DW_OP_or: return kOr;
    case DW_OP_xor: return kXor;
    case DW_OP_shl: return kShl;
    case DW_OP_shr: return kLShr;
    case DW_OP_shra: return kAShr;
    case DW_OP_eq:
    case DW_OP_ne: return kICmp;
    default: return std::nullopt;
  }
}

class Evaluator {
 public:
  Evaluator(Cfg& cfg, std::span<const Value> operands) : cfg_(cfg), operands_(operands) {}

  Value Run(Elements elements) {
    if (Find(elements, DW_OP_LLVM_arg) == elements.size() && !operands_.empty())
      stack_.push_back({operands_[0]});
    while (!elements.empty()) {
      const size_t size = 1 + NumOperands(elements[0]);
      if (size > elements.size() || !Step(elements.first(size))) return kNo<Value>;
      elements = elements.subspan(size);
    }
    return stack_.size() == 1 ? Pop(kI64) : kNo<Value>;
  }

  bool is_computed() const { return is_computed_; }

 private:
  // A value, or a number that will take the type of whatever it meets.
  struct Entry {
    Value value;
    std::optional<uint64_t> number = {};
    bool is_signed = false;  // As the last conversion had it.
  };

  Type TypeOf(Value value) const { return DebugInstOf(cfg_, value).type(); }
  bool Push(Inst inst, bool is_signed = false) {
    stack_.push_back({cfg_.debug()->AddGhost(inst), {}, is_signed});
    return true;
  }
  bool PushNumber(uint64_t number) {
    stack_.push_back({kNo<Value>, number});
    return true;
  }
  Value Pop(Type type) {
    const Entry entry = stack_.pop_back_val();
    return entry.number ? GhostConstant(cfg_, type, *entry.number) : entry.value;
  }
  bool HasInteger(size_t depth) const {
    if (depth >= stack_.size()) return false;
    const Entry& entry = stack_.rbegin()[depth];
    return entry.number || (entry.value != kNo<Value> && TypeOf(entry.value).is_int() &&
                            TypeOf(entry.value).bits() <= 64);
  }

  bool Step(Elements step) {
    if (step[0] >= DW_OP_lit0 && step[0] <= DW_OP_lit31) return PushNumber(step[0] - DW_OP_lit0);
    switch (step[0]) {
      case DW_OP_LLVM_arg:
        if (step[1] < operands_.size()) stack_.push_back({operands_[step[1]]});
        return step[1] < operands_.size();
      case DW_OP_constu:
      case DW_OP_consts: return PushNumber(step[1]);
      case DW_OP_stack_value: return is_computed_ = true;
      case DW_OP_LLVM_tag_offset: return true;
      case DW_OP_plus_uconst: return PushNumber(step[1]) && Binary(DW_OP_plus);
      case DW_OP_not: return PushNumber(~uint64_t{0}) && Binary(DW_OP_xor);
      case DW_OP_neg: return PushNumber(~uint64_t{0}) && Binary(DW_OP_mul);
      case DW_OP_deref: return Load(cfg_.pointer_type().bytes());
      case DW_OP_deref_size: return Load(step[1]) && Convert(cfg_.pointer_type().bits(), false);
      case DW_OP_LLVM_convert:
        return Convert(step[1], step[2] == DW_ATE_signed || step[2] == DW_ATE_signed_char);
      case DW_OP_LLVM_extract_bits_sext:
      case DW_OP_LLVM_extract_bits_zext: {
        const bool is_signed = step[0] == DW_OP_LLVM_extract_bits_sext;
        return PushNumber(step[1]) && Binary(DW_OP_shr) && Convert(step[2], is_signed) &&
               Convert(cfg_.pointer_type().bits(), is_signed);
      }
      default: return Binary(step[0]);
    }
  }

  bool Binary(uint64_t operation) {
    const std::optional<Op> op = BinaryOp(operation);
    if (!op || !HasInteger(0) || !HasInteger(1)) return false;
    const std::optional<uint64_t> number = stack_.back().number;
    const Entry& typed = number ? stack_.rbegin()[1] : stack_.back();
    const Type type = typed.number ? kI64 : TypeOf(typed.value);
    const Value right = Pop(type);
    const Value left = Pop(type);
    if (TypeOf(left) != TypeOf(right)) return false;
    if (op == kAdd && number && type == cfg_.pointer_type() && FitsSigned(*number, 32))
      return Push({kOffset, type, left, static_cast<uint32_t>(*number)});
    if (op != kICmp) return Push({*op, type, left, right});
    return Push(
        {kICmp, kI1, left, right, operation == DW_OP_eq ? IntPredicate::kEq : IntPredicate::kNe});
  }

  bool Load(uint64_t bytes) {
    if (!HasInteger(0) || bytes == 0 || bytes > cfg_.pointer_type().bytes()) return false;
    return Push({kLoad, Type::Int(8 * bytes), Pop(cfg_.pointer_type())});
  }

  bool Convert(uint64_t bits, bool is_signed) {
    if (!HasInteger(0) || bits == 0 || bits > 64) return false;
    const Op extension = stack_.back().is_signed ? kSExt : kZExt;
    const Type type = Type::Int(bits);
    const Value value = Pop(type);
    if (TypeOf(value) != type)
      return Push({bits < TypeOf(value).bits() ? kTrunc : extension, type, value}, is_signed);
    stack_.push_back({value, {}, is_signed});
    return true;
  }

  Cfg& cfg_;
  const std::span<const Value> operands_;
  llvm::SmallVector<Entry, 4> stack_;
  bool is_computed_ = false;
};

}  // namespace

Value GhostConstant(Cfg& cfg, Type type, uint64_t bits) {
  const uint64_t extended = SignExtend(bits, type.bits());
  return cfg.debug()->AddGhost(
      {kConst, type, static_cast<uint32_t>(extended), static_cast<uint32_t>(extended >> 32)});
}

Fragment TakeFragment(Elements& elements) {
  const size_t at = Find(elements, DW_OP_LLVM_fragment);
  if (at + 3 != elements.size()) return {};
  const Fragment fragment = {elements[at + 1], elements[at + 2]};
  elements = elements.first(at);
  return fragment;
}

// Unless it says that it computes the value, it may only name the value or end by loading it.
Value ReadValueExpression(Cfg& cfg, Elements elements, std::span<const Value> operands) {
  if (elements.empty() && operands.size() == 1) return operands[0];
  Evaluator evaluator(cfg, operands);
  const Value value = evaluator.Run(elements);
  if (evaluator.is_computed() || value == kNo<Value> || std::ranges::count(operands, value) != 0)
    return value;
  const Inst last = cfg.debug()->ghost(value);
  return last.op() == kLoad ? cfg.debug()->AddGhost({kLoad, kVoid, last.a()}) : kNo<Value>;
}

Value ReadAddressExpression(Cfg& cfg, Elements elements, Value operand) {
  Evaluator evaluator(cfg, {&operand, 1});
  const Value address = elements.empty() ? operand : evaluator.Run(elements);
  if (evaluator.is_computed() || address == kNo<Value>) return address;
  if (DebugInstOf(cfg, address).type() != cfg.pointer_type()) return kNo<Value>;
  return cfg.debug()->AddGhost({kLoad, kVoid, address});
}

}  // namespace floe::bitcode
