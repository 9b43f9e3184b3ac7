// Parameters, calls, returns and variadic arguments.

#include <algorithm>
#include <bit>

#include "src/target/arm32/isa/frame_registers.h"
#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {
namespace {

// Past this, memcpy copies an argument.
constexpr uint32_t kMaxUnrolledCopy = 96;
// A musttail call moves its stack arguments a word at a time.
constexpr uint32_t kMaxReplacedBytes = 1024;

Memory Incoming(int32_t offset) {
  return Memory::At(Anchor::kIncoming, 0, offset, MemorySpace::kFrame);
}
Memory Outgoing(int32_t offset) {
  return Memory::At(Anchor::kOutgoing, 0, offset, MemorySpace::kFrame);
}
Memory Callee(SymbolId symbol) {
  return Memory::At(Anchor::kSymbol, IndexOf(symbol), 0, MemorySpace::kProgram);
}

// The register of a value that takes just one, or none.
Reg RegisterFor(Type type, ArgLocation location) {
  return type.is_int() && location.starts_in_core() ? CoreRegisterAt(location.offset)
                                                    : location.vfp;
}

}  // namespace

// ----- Receiving -----

void InstSelector::ListWords(Type type, int32_t offset, Vector<Operand>& operands) {
  const int32_t end = std::min<int32_t>(offset + type.bytes(), 0);
  for (; offset < end; offset += 4)
    operands.push_back(FixedDef(New(kCore), CoreRegisterAt(offset)));
}

void InstSelector::JoinWords(VReg result, int32_t offset, std::span<const Operand> operands) {
  const auto word = [&](int32_t at) {
    const auto is_there = [&](Operand word) { return word.rule.fixed == CoreRegisterAt(at); };
    return std::ranges::find_if(operands, is_there)->vreg;
  };
  const auto half = [&](int32_t at) {
    return at >= 0 ? Load(kF64, Incoming(at))
                   : Make(kDouble, kVmovToDouble, 8, {word(at), word(at + 4)});
  };
  const RegClass reg_class = (*code_)[result].reg_class;
  if (reg_class == kSingle) {
    Emit(kVmovToSingle, 4, {result, word(offset)});
  } else if (reg_class == kDouble) {
    Emit(kVmovToDouble, 8, {result, word(offset), word(offset + 4)});
  } else {
    Emit(kJoinHalves, 8, {result, half(offset), half(offset + 8)});
  }
}

// A stack argument that never changes is as good as a constant. None for other parameters.
VReg InstSelector::StackParameter(Value value) {
  const ArgLocation location = parameters_[At(value).a<uint32_t>()];
  const Type type = TypeOf(value).is_int() ? kI32 : TypeOf(value);
  if (location.vfp != kNo<Reg> || location.starts_in_core() || TypeOf(value) == kI1 ||
      !keeps_arguments_)
    return kNo<VReg>;
  return NewConstant(NewVRegFor(type), {.opcode = LoadFor(type),
                                        .size = static_cast<uint8_t>(type.bytes()),
                                        .address = Incoming(location.offset).address,
                                        .immediate = 4});
}

// Puts those that are in registers just below the stack arguments.
void InstSelector::StoreCoreArguments(int32_t begin, int32_t end) {
  uint8_t& room = code_->frame().incoming_room;
  for (int32_t offset = begin; offset < std::min(end, 0); offset += 4) {
    room = std::max<int>(room, -offset);
    header_.push_back(FixedDef(New(kCore), CoreRegisterAt(offset)));
    Store(kI32, header_.back().vreg, Incoming(offset));
  }
}

void InstSelector::SelectParameters() {
  CheckStackArguments(incoming_.stack_bytes());
  if (return_address_ != kNo<VReg>) header_.push_back(FixedDef(return_address_, kLr));
  for (uint32_t i = 0; i < parameters_.size(); ++i) {
    const Value param = cfg_->params()[i];
    const ArgLocation location = parameters_[i];
    const ArgAttributes& attributes = cfg_->signature().arg(i);
    if (attributes.is_byval) {
      StoreCoreArguments(location.offset, location.offset + std::min(attributes.byval_size, 16U));
    }
    if (!IsNeeded(param) || (*code_)[Use(param)].is_constant()) continue;

    const Reg reg = RegisterFor(TypeOf(param), location);
    if (TypeOf(param) == kI1 && (reg == kNo<Reg> || attributes.extension != Extension::kZero)) {
      if (reg != kNo<Reg>) header_.push_back(FixedDef(New(kCore), reg));
      const VReg word =
          reg != kNo<Reg> ? header_.back().vreg : Load(kI32, Incoming(location.offset));
      KeepLowBit(Use(param), word);
    } else if (reg != kNo<Reg>) {
      header_.push_back(FixedDef(Use(param), reg));
    } else if (!location.starts_in_core()) {
      const VReg loaded =
          Load(TypeOf(param).is_int() ? kI32 : TypeOf(param), Incoming(location.offset));
      Copy(Use(param), loaded);
    } else {
      ListWords(TypeOf(param), location.offset, header_);
      JoinWords(Use(param), location.offset, header_);
    }
  }
  ReceiveForwarded(starts_va_list_);
  if (starts_va_list_) StoreCoreArguments(incoming_.next_offset(), 0);
}

void InstSelector::SelectVaStart(Inst inst) {
  starts_va_list_ = true;
  const VReg next = AddressConstant(
      Memory::At(Anchor::kIncoming, 0, incoming_.next_offset(), MemorySpace::kProgram));
  Store(kI32, next, AddressOf(inst.a(), kStr));
}

// ----- Sending -----

void InstSelector::Pass(Value value, Extension extension, ArgLocation location) {
  const Type type = TypeOf(value);
  if (const Reg reg = RegisterFor(type, location); reg != kNo<Reg>) {
    PassIn(reg, value, extension);
  } else if (location.starts_in_core()) {
    PassWords(Use(value), location.offset);
  } else if (At(value).op() != Op::kUndef || extension != Extension::kNone) {
    Store(type.is_int() ? kI32 : type, Widened(value, extension), Outgoing(location.offset));
  }
}

// For a float or a vector that starts in core registers.
void InstSelector::PassWords(VReg value, int32_t offset) {
  const RegClass reg_class = (*code_)[value].reg_class;
  if (reg_class == kQuad) {
    PassWords(Half(value, 0), offset);
    PassWords(Half(value, 1), offset + 8);
  } else if (offset >= 0) {
    Store(kF64, value, Outgoing(offset));
  } else if (reg_class == kSingle) {
    operands_.push_back(FixedUse(Make(kVmovFromSingle, {value}), CoreRegisterAt(offset)));
  } else {
    const VReg low = New(kCore);
    const VReg high = New(kCore);
    Emit(kVmovFromDouble, 8, {low, high, value});
    operands_.append(
        {FixedUse(low, CoreRegisterAt(offset)), FixedUse(high, CoreRegisterAt(offset + 4))});
  }
}

// Touches no byte past `size`, and at most `step` at a time.
VReg InstSelector::LoadPartialWord(const Memory& memory, uint32_t size, uint32_t step) {
  VReg word = kNo<VReg>;
  for (uint32_t at = 0; at < size;) {
    const uint32_t bytes = std::min(std::bit_floor(size - at), step);
    const VReg piece = Load(Type::Int(8 * bytes), memory.Plus(at), 1);
    word = at == 0 ? piece : Make(kOrrRR, {word, piece}, ShiftBy(Shift::kLsl, 8 * at));
    at += bytes;
  }
  return word;
}

void InstSelector::PassByValue(Value pointer, const ArgAttributes& attributes, int32_t offset) {
  uint32_t size = attributes.byval_size;
  const bool must_split = features_.has(kStrictAlignment) && attributes.align_log2 < 2;
  const uint32_t step = must_split ? 1 << attributes.align_log2 : 4;
  const Memory source = FrameAddress(pointer).value_or(Memory::At(Use(pointer)));
  if (size > kMaxUnrolledCopy) {
    const uint32_t in_registers = std::max(-offset, 0);
    const Operand operands[] = {FixedUse(AddressConstant(Outgoing(std::max(offset, 0))), kR0),
                                FixedUse(AddConstant(Use(pointer), in_registers), kR1),
                                FixedUse(Constant(size - in_registers), kR2)};
    const SymbolId helper = HelperNamed("memcpy");
    Emit(kCallSymbol, 4).address = Callee(helper).address;
    for (const Operand& operand : operands) code_->AddOperand(operand);
    size = in_registers;
  }
  // From the end, so that the words for registers are loaded last.
  for (int32_t at = AlignUp(size, 4) - 4; at >= 0; at -= 4) {
    const VReg word = LoadPartialWord(source.Plus(at), std::min(size - at, 4U), step);
    if (offset + at < 0) {
      operands_.push_back(FixedUse(word, CoreRegisterAt(offset + at)));
    } else {
      Store(kI32, word, Outgoing(offset + at));
    }
  }
}

// Moves the stack arguments over this function's own, which they may have been made from.
void InstSelector::ReplaceArguments(const ArgAssigner& assigner, bool is_variadic) {
  code_->frame().makes_calls |= assigner.stack_bytes() != 0;  // It needs the outgoing area.
  for (uint32_t at = 0; at < assigner.stack_bytes(); at += 4)
    Store(kI32, Load(kI32, Outgoing(at)), Incoming(at));
  if (!is_variadic) return;
  if (assigner.next_offset() != incoming_.next_offset()) return Refuse(CannotJump());
  for (int32_t at = assigner.next_offset(); at < 0; at += 4) Forward(CoreRegisterAt(at), kI32);
}

void InstSelector::SelectCall(Value value, bool is_tail) {
  const Inst call = At(value);
  const Signature& signature = cfg_->call_site(call).signature;
  ArgAssigner results(signature);
  llvm::SmallVector<std::pair<VReg, int32_t>, 4> in_words;
  StartCall(value, is_tail, [&](Type type, VReg vreg) {
    const ArgLocation location = results.Next(type);
    if (vreg == kNo<VReg>) return;
    if (const Reg reg = RegisterFor(type, location); reg != kNo<Reg>)
      return operands_.push_back(FixedDef(vreg, reg));
    ListWords(type, location.offset, operands_);
    in_words.emplace_back(vreg, location.offset);
  });

  const std::span<const Value> arguments = cfg_->list(call.list());
  ArgAssigner assigner(signature);
  assigner.AssignAll(*cfg_, arguments, signature, arguments_);
  ReserveOutgoing(assigner.stack_bytes(), 1U << kStackAlignLog2);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ArgAttributes& attributes = signature.arg(i);
    if (attributes.is_byval) {
      PassByValue(arguments[i], attributes, arguments_[i].offset);
    } else {
      Pass(arguments[i], attributes.extension, arguments_[i]);
    }
  }
  if (is_tail && cfg_->call_site(call).tail == TailKind::kMust)
    ReplaceArguments(assigner, signature.is_variadic);

  if (const std::optional<SymbolId> symbol = SymbolCalled(At(call.a()))) {
    EmitListed(is_tail ? kTailCallSymbol : kCallSymbol, 4, Callee(*symbol));
  } else if (policy_.is_sandboxed()) {
    code_->frame().makes_calls = true;  // Even a jump needs lr saved.
    operands_.push_back(FixedUse(Use(call.a()), kLr));
    EmitListed(is_tail ? kTableTailCall : kTableCall, 4, FunctionTableFor(call));
  } else {
    operands_.push_back({Use(call.a())});
    EmitListed(is_tail ? kTailCallR : kBlx, 4);
  }
  // The definitions come first among the operands, so they are what this finds.
  for (const auto& [vreg, offset] : in_words) JoinWords(vreg, offset, operands_);
}

bool InstSelector::CanJumpTo(Inst call) {
  const Signature& signature = cfg_->call_site(call).signature;
  ArgAssigner assigner(signature);
  const bool returns_alike = assigner.uses_vfp() == incoming_.uses_vfp() || call.type().is_int() ||
                             cfg_->result_type().is_void();
  assigner.AssignAll(*cfg_, cfg_->list(call.list()), signature, arguments_);
  const uint64_t room = cfg_->call_site(call).tail == TailKind::kMust ? incoming_.stack_bytes() : 0;
  return returns_alike && assigner.stack_bytes() <= std::min<uint64_t>(room, kMaxReplacedBytes);
}

void InstSelector::SelectReturn(Inst inst) {
  if (SelectTailCall(inst)) return;
  operands_.clear();
  ArgAssigner results(cfg_->signature());
  for (const Value part : cfg_->list(inst.list()))
    Pass(part, cfg_->signature().result_extension, results.Next(TypeOf(part)));
  EmitListed(kReturn, 4);
}

}  // namespace floe::arm32
