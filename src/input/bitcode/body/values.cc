// What happens when a value number is used for the first time: a global or a constant becomes a
// value of the Cfg, and an instruction that is still to come gets a placeholder.

#include <utility>

#include "src/input/bitcode/body/body_reader.h"

namespace floe::bitcode {

using Kind = Constant::Kind;

Value BodyReader::Fail(const char* damage, Type type) {
  errors_.Damaged(damage);
  return cfg_->Undef(type);
}

void BodyReader::CheckSize() {
  const uint32_t limit = module_.limits.function_size;
  if (cfg_->size() + unexpanded_size_ > limit) errors_.PastLimit("the function's size", limit);
}

Value BodyReader::FirstUse(uint32_t number, Type type) {
  if (number >= next_number_) return ForwardUse(number, type);
  Value value;
  if (number < tables_.symbols.size()) {
    value = AddressOf(tables_.symbols[number]);
    if (InstOf(value).op() == Op::kTlsAddress) return value;  // Each use computes it afresh.
  } else {
    const uint32_t max_depth = module_.limits.nesting;
    if (prologue_depth_ > max_depth) errors_.PastLimit("the nesting of constants", max_depth);
    CheckSize();
    const Constant& constant = *FindConstant(number);
    type = ValueType(*constant.type);
    if (!errors_.ok()) return cfg_->Undef(type);
    ++prologue_depth_;
    value = Checked(Materialize(constant, type), type);
    --prologue_depth_;
  }
  if (number < tables_.constants.end()) module_values_used_.push_back(number);
  return values_[number] = value;
}

// ----- Forward references -----

// The placeholder is an operation that nothing folds, and it stands in no node.
Value BodyReader::ForwardUse(uint32_t number, Type type) {
  if (number >= max_number_) return Fail("bad value number", type);
  if (number >= values_.size()) values_.resize(number + 1, kNo<Value>);
  return values_[number] = cfg_->New({Op::kResult, type});
}

void BodyReader::DefineAfterForwardUse(Value value) {
  const Value placeholder = values_[next_number_];
  if (placeholder != kNo<Value>) {
    // An instruction that vanishes may stand for a placeholder; in unreachable code, for its own.
    const Value original = cfg_->Resolve(value);
    while (value != original) {
      const Value next = InstOf(value).a();
      cfg_->Replace(std::exchange(value, next), original);
    }
    if (value == placeholder) value = cfg_->Undef(TypeOf(value));
    cfg_->Replace(placeholder, Checked(value, TypeOf(placeholder)));
  }
  values_[next_number_] = value;
}

// ----- Constants -----

const Constant* BodyReader::FindConstant(uint64_t number) const {
  return (number < tables_.constants.end() ? tables_.constants : constants_).Find(number);
}

Value BodyReader::ConstantOperand(uint64_t number) {
  if (number < tables_.constants.end() || constants_.Find(number) != nullptr) {
    return ValueOf(number, kVoid);
  }
  return Fail("bad constant number");
}

Value BodyReader::AddressOf(const Symbol& symbol) {
  if (symbol.global == kNo<GlobalId>) {
    errors_.Unsupported("use of the address of", symbol.name);
    return cfg_->Undef(pointer_type_);
  }
  if (symbol.is_thread_local) {
    return Emit({Op::kTlsAddress, pointer_type_, symbol.global});
  }
  return cfg_->New({Op::kSymbol, pointer_type_, symbol.global});
}

Value BodyReader::Materialize(const Constant& constant, Type type) {
  switch (constant.kind) {
    case Kind::kZero: return cfg_->Zero(type);
    case Kind::kUndef: return cfg_->Undef(type);
    case Kind::kNumber:
      if (!type.is_vector()) return cfg_->Const(type, constant.number);
      [[fallthrough]];
    case Kind::kWide: return MaterializeWords(constant, type);
    case Kind::kData:
    case Kind::kAggregate:
      return type.is_vector() ? MaterializeWords(constant, type) : MaterializeParts(constant, type);
    case Kind::kBlockAddress: return MaterializeBlockAddress(constant);
    case Kind::kAsm:
    case Kind::kIntelAsm:
      errors_.Unsupported("use of inline assembly other than a plain call");
      return cfg_->Undef(type);
    default: return MaterializeExpression(constant, type);
  }
}

// A wide scalar, or a vector; that is built from its parts if they are not all numbers.
Value BodyReader::MaterializeWords(const Constant& constant, Type type) {
  const uint32_t size = Cfg::WordsPerLane(type);
  words_.resize(type.lanes() * size);
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    const std::span<uint64_t> lane = std::span(words_).subspan(i * size, size);
    if (ReadLane(constant, i, lane)) continue;
    const Constant* part = FindConstant(constant.operands[i]);
    if (part == nullptr || part->type->ir != type.lane() || !ReadLane(*part, 0, lane)) {
      return MaterializeParts(constant, type);
    }
  }
  return cfg_->Words(type, words_);
}

Value BodyReader::MaterializeParts(const Constant& constant, Type type) {
  const ValueList parts = cfg_->AddList(constant.type->count);
  for (uint32_t i = 0; i < constant.type->count; ++i) {
    const Type part_type = type.is_vector() ? type.lane() : FieldType(type, i);
    uint64_t bits = 0;
    const Value part = ReadLane(constant, i, {&bits, 1})
                           ? cfg_->Const(part_type, bits)
                           : Checked(ConstantOperand(constant.operands[i]), part_type);
    cfg_->list(parts)[i] = part;
  }
  return Emit({Op::kBuild, type, {}, parts});
}

Value BodyReader::MaterializeBlockAddress(const Constant& constant) {
  if (constant.operands[0] >= tables_.symbols.size()) return Fail("bad blockaddress");
  const Symbol& function = tables_.symbols[constant.operands[0]];
  if (function.global == cfg_->function()) {
    return cfg_->New({Op::kLabel, pointer_type_, LabelOf(constant.number)});
  }
  const auto label = tables_.labels.find({function.global, constant.number});
  if (label != tables_.labels.end()) return cfg_->New({Op::kSymbol, pointer_type_, label->second});
  errors_.Unsupported("blockaddress into another function,", function.name);
  return cfg_->Undef(pointer_type_);
}

Value BodyReader::MaterializeExpression(const Constant& constant, Type type) {
  llvm::SmallVector<Value, 4> operands;
  for (const uint64_t number : constant.operands) operands.push_back(ConstantOperand(number));
  switch (constant.kind) {
    case Kind::kCast: return Cast(constant.number, operands[0], type);
    case Kind::kUnary: return Unary(constant.number, operands[0]);
    case Kind::kBinary: return Binary(constant.number, operands[0], Checked(operands[1], type), 0);
    case Kind::kCompare:
      return Compare(constant.number, operands[0], Checked(operands[1], TypeOf(operands[0])));
    case Kind::kSelect: return Select(operands[0], operands[1], Checked(operands[2], type));
    case Kind::kGep: return Gep(tables_.types.At(constant.number, errors_), operands);
    case Kind::kExtractLane: return ExtractLane(operands[0], operands[1]);
    case Kind::kInsertLane:
      return InsertLane(operands[0], Checked(operands[1], type.lane()), operands[2]);
    case Kind::kShuffle:
      return Shuffle(operands[0], Checked(operands[1], TypeOf(operands[0])), constant.operands[2]);
    default: return operands[0];
  }
}

}  // namespace floe::bitcode
