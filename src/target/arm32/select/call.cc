#include "src/target/arm32/select/call.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "src/support/bits.h"
#include "src/target/arm32/isa/frame_registers.h"
#include "src/target/arm32/select/memory/address.h"
#include "src/target/arm32/select/memory/load_store.h"
#include "src/target/arm32/select/scalar/extend.h"
#include "src/target/arm32/select/scalar/operation.h"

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

// For a float or a vector that arrives in core registers, lists their definitions.
void ListWords(Context& s, Type type, int32_t offset, OperandList& operands) {
  const int32_t end = std::min<int32_t>(offset + type.bytes(), 0);
  for (; offset < end; offset += 4)
    operands.push_back(FixedDef(s.New(kCore), CoreRegisterAt(offset)));
}

// Once those are defined, makes the value from them, and from the stack past r3.
void JoinWords(Context& s, VReg result, int32_t offset, std::span<const Operand> operands) {
  const auto word = [&](int32_t at) {
    const auto is_there = [&](Operand word) { return word.rule.fixed == CoreRegisterAt(at); };
    return std::ranges::find_if(operands, is_there)->vreg;
  };
  const auto half = [&](int32_t at) {
    return at >= 0 ? Load(s, kF64, Incoming(at))
                   : s.Make(kDouble, kVmovToDouble, 8, {word(at), word(at + 4)});
  };
  const RegClass reg_class = s.code()[result].reg_class;
  if (reg_class == kSingle) {
    s.Emit(kVmovToSingle, 4, {result, word(offset)});
  } else if (reg_class == kDouble) {
    s.Emit(kVmovToDouble, 8, {result, word(offset), word(offset + 4)});
  } else {
    s.Emit(kJoinHalves, 8, {result, half(offset), half(offset + 8)});
  }
}

// Puts those that are in registers just below the stack arguments.
void StoreCoreArguments(Context& s, int32_t begin, int32_t end) {
  uint8_t& room = s.code().frame().incoming_room;
  for (int32_t offset = begin; offset < std::min(end, 0); offset += 4) {
    room = std::max<int>(room, -offset);
    s.header().push_back(FixedDef(s.New(kCore), CoreRegisterAt(offset)));
    Store(s, kI32, s.header().back().vreg, Incoming(offset));
  }
}

// For a float or a vector that starts in core registers.
void PassWords(Context& s, CallBuilder<Context>& builder, VReg value, int32_t offset) {
  const RegClass reg_class = s.code()[value].reg_class;
  if (reg_class == kQuad) {
    PassWords(s, builder, s.Half(value, 0), offset);
    PassWords(s, builder, s.Half(value, 1), offset + 8);
  } else if (offset >= 0) {
    Store(s, kF64, value, Outgoing(offset));
  } else if (reg_class == kSingle) {
    builder.Add(FixedUse(s.Make(kVmovFromSingle, {value}), CoreRegisterAt(offset)));
  } else {
    const VReg low = s.New(kCore);
    const VReg high = s.New(kCore);
    s.Emit(kVmovFromDouble, 8, {low, high, value});
    builder.operands().append(
        {FixedUse(low, CoreRegisterAt(offset)), FixedUse(high, CoreRegisterAt(offset + 4))});
  }
}

void Pass(Context& s, CallBuilder<Context>& builder, Value value, Extension extension,
          ArgLocation location) {
  const Type type = s.TypeOf(value);
  if (const Reg reg = RegisterFor(type, location); reg != kNo<Reg>) {
    builder.PassIn(reg, value, extension);
  } else if (location.starts_in_core()) {
    PassWords(s, builder, s.Use(value), location.offset);
  } else if (s.At(value).op() != Op::kUndef || extension != Extension::kNone) {
    Store(s, type.is_int() ? kI32 : type, Widened(s, value, extension), Outgoing(location.offset));
  }
}

// Touches no byte past `size`, and at most `step` at a time.
VReg LoadPartialWord(Context& s, const Memory& memory, uint32_t size, uint32_t step) {
  VReg word = kNo<VReg>;
  for (uint32_t at = 0; at < size;) {
    const uint32_t bytes = std::min(std::bit_floor(size - at), step);
    const VReg piece = Load(s, Type::Int(8 * bytes), memory.Plus(at), 1);
    word = at == 0 ? piece : s.Make(kOrrRR, {word, piece}, ShiftBy(Shift::kLsl, 8 * at));
    at += bytes;
  }
  return word;
}

void PassByValue(Context& s, CallBuilder<Context>& builder, Value pointer,
                 const ArgAttributes& attributes, int32_t offset) {
  uint32_t size = attributes.byval_size;
  const bool must_split = s.has(kStrictAlignment) && attributes.align_log2 < 2;
  const uint32_t step = must_split ? 1 << attributes.align_log2 : 4;
  const Memory source = FrameAddress(s, pointer).value_or(Memory::At(s.Use(pointer)));
  if (size > kMaxUnrolledCopy) {
    const uint32_t in_registers = std::max(-offset, 0);
    const Operand operands[] = {FixedUse(s.AddressConstant(Outgoing(std::max(offset, 0))), kR0),
                                FixedUse(AddConstant(s, s.Use(pointer), in_registers), kR1),
                                FixedUse(s.Constant(size - in_registers), kR2)};
    const SymbolId helper = s.HelperNamed("memcpy");
    s.Emit(kCallSymbol, 4).address = Callee(helper).address;
    for (const Operand& operand : operands) s.code().AddOperand(operand);
    size = in_registers;
  }
  // From the end, so that the words for registers are loaded last.
  for (int32_t at = AlignUp(size, 4) - 4; at >= 0; at -= 4) {
    const VReg word = LoadPartialWord(s, source.Plus(at), std::min(size - at, 4U), step);
    if (offset + at < 0) {
      builder.Add(FixedUse(word, CoreRegisterAt(offset + at)));
    } else {
      Store(s, kI32, word, Outgoing(offset + at));
    }
  }
}

}  // namespace

void CallLowering::Start() {
  forwarded_.Clear();
  starts_va_list_ = false;
  const Cfg& cfg = s_.cfg();
  incoming_ = ArgAssigner(cfg.signature());
  incoming_.AssignAll(cfg, cfg.params(), cfg.signature(), s_.parameters());
}

VReg StackParameter(Context& s, Value value) {
  const ArgLocation location = s.parameters()[s.At(value).a<uint32_t>()];
  const Type type = s.TypeOf(value).is_int() ? kI32 : s.TypeOf(value);
  if (location.vfp != kNo<Reg> || location.starts_in_core() || s.TypeOf(value) == kI1 ||
      !s.keeps_arguments())
    return kNo<VReg>;
  return s.NewConstant(s.NewVRegFor(type), {.opcode = LoadFor(type),
                                            .size = static_cast<uint8_t>(type.bytes()),
                                            .address = Incoming(location.offset).address,
                                            .immediate = 4});
}

void CallLowering::SelectParameters() {
  CheckStackArguments(s_, incoming_.stack_bytes());
  if (s_.return_address() != kNo<VReg>) s_.header().push_back(FixedDef(s_.return_address(), kLr));
  for (uint32_t i = 0; i < s_.parameters().size(); ++i) {
    const Value param = s_.cfg().params()[i];
    const ArgLocation location = s_.parameters()[i];
    const ArgAttributes& attributes = s_.cfg().signature().arg(i);
    if (attributes.is_byval) {
      StoreCoreArguments(s_, location.offset,
                         location.offset + std::min(attributes.byval_size, 16U));
    }
    const Reg reg = attributes.is_byval ? kNo<Reg> : RegisterFor(s_.TypeOf(param), location);
    if (s_.code().debug() != nullptr &&
        (attributes.is_byval || reg != kNo<Reg> || !location.starts_in_core())) {
      NoteParameter(s_, i, reg, location.offset);
    }
    if (!s_.IsNeeded(param) || s_.code()[s_.Use(param)].is_constant()) continue;

    if (s_.TypeOf(param) == kI1 && (reg == kNo<Reg> || attributes.extension != Extension::kZero)) {
      if (reg != kNo<Reg>) s_.header().push_back(FixedDef(s_.New(kCore), reg));
      const VReg word =
          reg != kNo<Reg> ? s_.header().back().vreg : Load(s_, kI32, Incoming(location.offset));
      s_.KeepLowBit(s_.Use(param), word);
    } else if (reg != kNo<Reg>) {
      s_.header().push_back(FixedDef(s_.Use(param), reg));
    } else if (!location.starts_in_core()) {
      const VReg loaded =
          Load(s_, s_.TypeOf(param).is_int() ? kI32 : s_.TypeOf(param), Incoming(location.offset));
      s_.Copy(s_.Use(param), loaded);
    } else {
      ListWords(s_, s_.TypeOf(param), location.offset, s_.header());
      JoinWords(s_, s_.Use(param), location.offset, s_.header());
    }
  }
  forwarded_.Receive(s_, starts_va_list_);
  if (starts_va_list_) StoreCoreArguments(s_, incoming_.next_offset(), 0);
}

void CallLowering::SelectVaStart(Inst inst) {
  starts_va_list_ = true;
  const VReg next = s_.AddressConstant(
      Memory::At(Anchor::kIncoming, 0, incoming_.next_offset(), MemorySpace::kProgram));
  Store(s_, kI32, next, AddressOf(s_, inst.a(), kStr));
}

// Moves the stack arguments over this function's own, which they may have been made from.
void CallLowering::ReplaceArguments(CallBuilder<Context>& builder, const ArgAssigner& assigner,
                                    bool is_variadic) {
  s_.code().frame().makes_calls |= assigner.stack_bytes() != 0;  // It needs the outgoing area.
  for (uint32_t at = 0; at < assigner.stack_bytes(); at += 4)
    Store(s_, kI32, Load(s_, kI32, Outgoing(at)), Incoming(at));
  if (!is_variadic) return;
  if (assigner.next_offset() != incoming_.next_offset()) return s_.Refuse(CannotJump());
  for (int32_t at = assigner.next_offset(); at < 0; at += 4)
    builder.Add(forwarded_.Pass(s_, CoreRegisterAt(at), kI32));
}

void CallLowering::SelectCall(Value value, bool is_tail) {
  const Inst call = s_.At(value);
  const Signature& signature = s_.cfg().call_site(call).signature;
  ArgAssigner results(signature);
  llvm::SmallVector<std::pair<VReg, int32_t>, 4> in_words;
  CallBuilder builder(s_);
  const auto receive = [&](Type type, VReg vreg) {
    const ArgLocation location = results.Next(type);
    if (vreg == kNo<VReg>) return;
    if (const Reg reg = RegisterFor(type, location); reg != kNo<Reg>)
      return builder.Add(FixedDef(vreg, reg));
    ListWords(s_, type, location.offset, builder.operands());
    in_words.emplace_back(vreg, location.offset);
  };
  if (!is_tail) builder.ReceiveResults(value, receive);

  const std::span<const Value> arguments = s_.cfg().list(call.list());
  ArgAssigner assigner(signature);
  assigner.AssignAll(s_.cfg(), arguments, signature, arguments_);
  ReserveOutgoing(s_, assigner.stack_bytes(), 1U << kStackAlignLog2);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ArgAttributes& attributes = signature.arg(i);
    if (attributes.is_byval) {
      PassByValue(s_, builder, arguments[i], attributes, arguments_[i].offset);
    } else {
      Pass(s_, builder, arguments[i], attributes.extension, arguments_[i]);
    }
  }
  if (is_tail && s_.cfg().call_site(call).tail == TailKind::kMust)
    ReplaceArguments(builder, assigner, signature.is_variadic);

  if (const std::optional<SymbolId> symbol = SymbolCalled(s_.At(call.a()))) {
    builder.Emit(is_tail ? kTailCallSymbol : kCallSymbol, Callee(*symbol));
  } else if (s_.policy().is_sandboxed()) {
    s_.code().frame().makes_calls = true;  // Even a jump needs lr saved.
    builder.Add(FixedUse(s_.Use(call.a()), kLr));
    builder.Emit(is_tail ? kTableTailCall : kTableCall, FunctionTableFor(s_, call));
  } else {
    builder.Add({s_.Use(call.a())});
    builder.Emit(is_tail ? kTailCallR : kBlx);
  }
  // The definitions come first among the operands, so they are what this finds.
  for (const auto& [vreg, offset] : in_words) JoinWords(s_, vreg, offset, builder.operands());
}

bool CallLowering::CanJumpTo(Inst call) {
  const Signature& signature = s_.cfg().call_site(call).signature;
  ArgAssigner assigner(signature);
  const bool returns_alike = assigner.uses_vfp() == incoming_.uses_vfp() || call.type().is_int() ||
                             s_.cfg().result_type().is_void();
  assigner.AssignAll(s_.cfg(), s_.cfg().list(call.list()), signature, arguments_);
  const uint64_t room =
      s_.cfg().call_site(call).tail == TailKind::kMust ? incoming_.stack_bytes() : 0;
  return returns_alike && assigner.stack_bytes() <= std::min<uint64_t>(room, kMaxReplacedBytes);
}

void CallLowering::SelectReturn(Inst inst) {
  const Value tail_call = TakeTailCall(s_, inst, [this](Inst call) { return CanJumpTo(call); });
  if (tail_call != kNo<Value>) return SelectCall(tail_call, /*is_tail=*/true);

  CallBuilder builder(s_);
  ArgAssigner results(s_.cfg().signature());
  for (const Value part : s_.cfg().list(inst.list()))
    Pass(s_, builder, part, s_.cfg().signature().result_extension, results.Next(s_.TypeOf(part)));
  builder.Emit(kReturn);
}

}  // namespace floe::arm32
