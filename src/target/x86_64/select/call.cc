#include "src/target/x86_64/select/call.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>

#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/memory/load_store.h"
#include "src/target/x86_64/select/scalar/extend.h"
#include "src/target/x86_64/select/scalar/x87.h"
#include "src/target/x86_64/select/vector/wide_shuffle.h"

namespace floe::x86_64 {
namespace {

// A variadic function saves its argument registers here, for va_arg to find.
constexpr uint32_t kFloatSaveOffset = 8 * std::size(kIntArgs);
constexpr uint32_t kSaveAreaBytes = kFloatSaveOffset + 16 * std::size(kFloatArgs);

// Calls take and give a ymm register as its two halves. This is one that a call or the function's
// caller defines, and the registers that want its halves.
struct WideDef {
  VReg whole;
  VReg low;
  VReg high;
};
using WideDefs = llvm::SmallVector<WideDef, 4>;

bool AvoidsPlt(const Context& s, SymbolId callee) {
  const Module& module = s.cfg().module();
  return s.policy().is_for_linker() && !s.IsNear(callee) &&
         (IsHelper(callee) ? module.flags.avoids_plt : module.globals[GlobalOf(callee)].avoids_plt);
}

// Whether the call must carry a prefix that exempts it from branch tracking.
// In the large code model, even a direct call goes through a register.
bool IsUntracked(const Context& s, Inst call) {
  return s.cfg().module().flags.tracks_branches && s.cfg().call_site(call).is_untracked &&
         (s.is_far() || !SymbolCalled(s.At(call.a())));
}

// Widens the definition that was last listed for `reg`, and lists one if there is none.
WideDef ReceiveUpperHalf(Context& s, OperandList& operands, Reg reg, VReg high) {
  const bool wants_low = !operands.empty() && operands.back().rule.fixed == reg;
  const WideDef wide_def = {s.NewXmm(kYmmBytes),
                            wants_low ? operands.pop_back_val().vreg : kNo<VReg>, high};
  operands.push_back(FixedDef(wide_def.whole, reg));
  return wide_def;
}

void PassUpperHalf(Context& s, CallBuilder<Context>& builder, Reg reg, Value low, Value high) {
  if (s.At(low).op() != Op::kUndef) builder.operands().pop_back();
  builder.Add(FixedUse(JoinHalves(s, low, high), reg));
  builder.Widen(kYmmBytes);
}

void Split(Context& s, std::span<const WideDef> wide_defs) {
  for (const auto [whole, low, high] : wide_defs) {
    if (high != kNo<VReg>) s.Emit(kVextractf128RRI, kYmmBytes, {high, whole}, 1);
    if (low != kNo<VReg>) s.Copy(low, whole);
  }
}

}  // namespace

void CallLowering::Start() {
  register_save_area_ = kNo<SlotId>;
  result_address_ = kNo<Value>;
  incoming_ = ArgAssigner::ForArguments(s_.cfg().signature());
  s_.parameters().clear();
  forwarded_.Clear();
  for (const Value param : s_.cfg().params()) {
    const ArgAttributes& attributes = s_.cfg().signature().arg(s_.parameters().size());
    if (attributes.is_sret && result_address_ == kNo<Value>) result_address_ = param;
    s_.parameters().push_back(incoming_.Next(s_.TypeOf(param), attributes));
  }
}

VReg StackParameter(Context& s, Value value) {
  if (const std::optional<Memory> byval = FixedAddress(s, value, 0))
    return s.AddressConstant(*byval);
  const ArgLocation location = s.parameters()[s.At(value).a<uint32_t>()];
  const Type type = s.TypeOf(value);
  if (location.reg != kNo<Reg> || type == kI1 || !s.keeps_arguments()) return kNo<VReg>;
  const Memory memory = Memory::At(Anchor::kIncoming, 0, location.offset, MemorySpace::kFrame);
  return s.NewConstant(s.NewVRegFor(type),
                       {.opcode = LoadFor(type),
                        .size = static_cast<uint8_t>(std::max(RegisterBytes(type), 4U)),
                        .address = memory.address});
}

void CallLowering::SelectParameters() {
  CheckStackArguments(s_, incoming_.stack_bytes());
  WideDefs wide_defs;
  for (uint32_t i = 0; i < s_.parameters().size(); ++i) {
    const Value param = s_.cfg().params()[i];
    if (s_.parameters()[i].is_upper_half) {
      const VReg high = s_.IsNeeded(param) ? s_.Use(param) : kNo<VReg>;
      wide_defs.push_back(ReceiveUpperHalf(s_, s_.header(), s_.parameters()[i].reg, high));
      continue;
    }
    const ArgLocation location = s_.parameters()[i];
    if (s_.code().debug() != nullptr) NoteParameter(s_, i, location.reg, location.offset);
    if (!s_.IsNeeded(param) || s_.code()[s_.Use(param)].is_constant()) continue;
    const bool is_ready =
        s_.TypeOf(param) != kI1 ||
        (location.reg != kNo<Reg> && s_.cfg().signature().arg(i).extension == Extension::kZero);
    const VReg arriving = is_ready ? s_.Use(param) : s_.NewGpr(4);
    if (location.reg != kNo<Reg>) {
      s_.header().push_back(FixedDef(arriving, location.reg));
    } else {
      Load(s_, s_.TypeOf(param), arriving,
           Memory::At(Anchor::kIncoming, 0, location.offset, MemorySpace::kFrame));
    }
    if (!is_ready) s_.KeepLowBit(s_.Use(param), arriving);
  }
  forwarded_.Receive(s_, register_save_area_ != kNo<SlotId>);
  Split(s_, wide_defs);
  if (register_save_area_ != kNo<SlotId>) SaveVariadicRegisters();
}

void CallLowering::SaveVariadicRegisters() {
  const Memory area =
      Memory::At(Anchor::kSlot, IndexOf(register_save_area_), 0, MemorySpace::kProgram);
  for (uint32_t i = incoming_.num_ints(); i < std::size(kIntArgs); ++i) {
    s_.header().push_back(FixedDef(s_.NewGpr(8), kIntArgs[i]));
    s_.Emit(kMovMR, 8, {s_.header().back().vreg}, area.Plus(8 * i));
  }
  for (uint32_t i = incoming_.num_floats(); i < std::size(kFloatArgs) && s_.features().has_xmm();
       ++i) {
    s_.header().push_back(FixedDef(s_.NewXmm(), kFloatArgs[i]));
    s_.Emit(kMovapsMR, 16, {s_.header().back().vreg}, area.Plus(kFloatSaveOffset + 16 * i));
  }
}

void CallLowering::SelectVaStart(Value value) {
  if (register_save_area_ == kNo<SlotId>)
    register_save_area_ = s_.cfg().slots().Add({kSaveAreaBytes, 4});
  const Memory list = AddressOf(s_, s_.At(value).a());
  const Memory overflow =
      Memory::At(Anchor::kIncoming, 0, incoming_.stack_bytes(), MemorySpace::kProgram);
  const Memory area =
      Memory::At(Anchor::kSlot, IndexOf(register_save_area_), 0, MemorySpace::kProgram);
  s_.Emit(kMovMI, 4, {}, list, 8 * incoming_.num_ints());
  s_.Emit(
      kMovMI, 4, {}, list.Plus(4),
      s_.features().has_xmm() ? kFloatSaveOffset + 16 * incoming_.num_floats() : kSaveAreaBytes);
  s_.Emit(kMovMR, 8, {s_.AddressConstant(overflow)}, list.Plus(8));
  s_.Emit(kMovMR, 8, {s_.AddressConstant(area)}, list.Plus(16));
}

void CallLowering::ForwardVariadicRegisters(Builder& builder, const ArgAssigner& assigner) {
  if (assigner.num_ints() != incoming_.num_ints() ||
      assigner.num_floats() != incoming_.num_floats())
    return s_.Refuse(CannotJump());
  builder.Add(forwarded_.Pass(s_, kRax, kI32));
  for (const Reg reg : std::span(kIntArgs).subspan(incoming_.num_ints()))
    builder.Add(forwarded_.Pass(s_, reg, kI64));
  if (!s_.features().has_xmm()) return;
  for (const Reg reg : std::span(kFloatArgs).subspan(incoming_.num_floats()))
    builder.Add(forwarded_.Pass(s_, reg, Type::VectorOf(kI64, 2)));
}

// Stores the stack arguments, and adds the others to the call.
void CallLowering::PassArguments(Builder& builder, Inst call, bool is_tail) {
  const CallSite& site = s_.cfg().call_site(call);
  const Signature& signature = site.signature;
  ArgAssigner assigner = ArgAssigner::ForArguments(signature);
  uint32_t index = 0;
  for (const Value arg : s_.cfg().list(call.list())) {
    const ArgAttributes& attributes = signature.arg(index++);
    const ArgLocation location = assigner.Next(s_.TypeOf(arg), attributes);
    const Memory place = Memory::At(Anchor::kOutgoing, 0, location.offset, MemorySpace::kFrame);
    if (location.is_upper_half) {
      PassUpperHalf(s_, builder, location.reg, s_.cfg().list(call.list())[index - 2], arg);
    } else if (location.reg != kNo<Reg>) {
      builder.PassIn(location.reg, arg, attributes.extension);
    } else if (attributes.is_byval) {
      if (attributes.byval_size != 0)
        CopyBytes(s_, place, AddressOf(s_, arg), attributes.byval_size);
    } else if (attributes.extension != Extension::kNone && s_.TypeOf(arg).bits() < 32) {
      s_.Emit(kMovMR, 4, {Extended(s_, arg, attributes.extension)}, place);
    } else {
      Store(s_, place, arg);
    }
  }
  if (signature.is_variadic && site.tail == TailKind::kMust) {
    ForwardVariadicRegisters(builder, assigner);
  } else if (signature.is_variadic) {
    builder.Add(FixedUse(s_.IntConstant(assigner.num_floats(), 4), kRax));
  }

  ReserveOutgoing(s_, assigner.stack_bytes(), kStackAlignment);
  FrameNeeds& frame = s_.code().frame();
  frame.align_log2 = std::max<unsigned>(frame.align_log2, assigner.stack_align_log2());
  // They replace this function's own only now, as they may have been made from those.
  if (is_tail && assigner.stack_bytes() != 0) {
    frame.makes_calls = true;
    CopyBytes(s_, Memory::At(Anchor::kIncoming, 0, 0, MemorySpace::kFrame),
              Memory::At(Anchor::kOutgoing, 0, 0, MemorySpace::kFrame), assigner.stack_bytes());
  }
}

void CallLowering::SelectCall(Value value, bool is_tail) {
  const Inst call = s_.At(value);
  ArgAssigner results = ArgAssigner::ForResults(s_.cfg().call_site(call).signature);
  WideDefs wide_defs;
  llvm::SmallVector<VReg, 2> on_x87;
  Builder builder(s_);
  const auto receive = [&](Type type, VReg vreg) {
    const ArgLocation location = results.NextResult(type);
    if (type == kF80) return on_x87.push_back(vreg);
    if (location.is_upper_half)
      return wide_defs.push_back(ReceiveUpperHalf(s_, builder.operands(), location.reg, vreg));
    if (vreg != kNo<VReg>) builder.Add(FixedDef(vreg, location.reg));
  };
  if (!is_tail) builder.ReceiveResults(value, receive);
  PassArguments(builder, call, is_tail);

  std::optional<Memory> memory;
  Opcode opcode = is_tail ? kTailCallSymbol : kCallSymbol;
  if (const std::optional<SymbolId> symbol = SymbolCalled(s_.At(call.a()));
      symbol && !s_.is_far()) {
    memory = Memory::At(AvoidsPlt(s_, *symbol) ? Anchor::kGot : Anchor::kSymbol, IndexOf(*symbol),
                        0, MemorySpace::kProgram);
  } else if (s_.policy().is_sandboxed()) {
    opcode = is_tail ? kTableTailCall : kTableCall;
    memory = FunctionTableFor(s_, call);
    builder.Add(FixedUse(s_.Use(call.a()), kTailCallTarget));
  } else if (is_tail) {
    opcode = kTailCallR;
    builder.Add(FixedUse(s_.Use(call.a()), kTailCallTarget));
  } else if (IsUntracked(s_, call)) {
    opcode = kNotrackCallR;
    builder.Add({s_.Use(call.a())});
  } else {
    memory = FoldLoad(s_, call.a());
    opcode = memory.has_value() ? kCallM : kCallR;
    if (!memory.has_value()) builder.Add({s_.Use(call.a())});
  }
  builder.Emit(opcode, memory, s_.cfg().call_site(call).returns_twice ? kReturnsTwice : 0);
  Split(s_, wide_defs);
  for (const VReg result : on_x87) PopX87(s_, result);
}

bool CallLowering::CanJumpTo(Inst call) const {
  const CallSite& site = s_.cfg().call_site(call);
  if (s_.cfg().attributes().saves_all_registers || IsUntracked(s_, call)) return false;
  if (result_address_ != kNo<Value> && site.tail != TailKind::kMust) return false;
  // The parts of a wide vector lie elsewhere than two narrow vectors do.
  if (site.signature.lower_halves != s_.cfg().signature().lower_halves &&
      !s_.cfg().result_type().is_void())
    return false;
  // Our caller pops only what it expects.
  if (NumX87Results(call.type(), site.signature) !=
      NumX87Results(s_.cfg().result_type(), s_.cfg().signature())) {
    return false;
  }
  ArgAssigner assigner = ArgAssigner::ForArguments(site.signature);
  uint32_t index = 0;
  for (const Value arg : s_.cfg().list(call.list()))
    assigner.Next(s_.TypeOf(arg), site.signature.arg(index++));
  return assigner.stack_bytes() <= (site.tail == TailKind::kMust ? incoming_.stack_bytes() : 0);
}

void CallLowering::SelectReturn(Value value) {
  const Inst inst = s_.At(value);
  const Value tail_call = TakeTailCall(s_, inst, [this](Inst call) { return CanJumpTo(call); });
  if (tail_call != kNo<Value>) return SelectCall(tail_call, /*is_tail=*/true);

  Builder builder(s_);
  const Signature& signature = s_.cfg().signature();
  ArgAssigner results = ArgAssigner::ForResults(signature);
  for (const Value& part : s_.cfg().list(inst.list())) {
    const ArgLocation location = results.NextResult(s_.TypeOf(part));
    if (s_.TypeOf(part) == kF80) continue;
    if (location.is_upper_half) {
      PassUpperHalf(s_, builder, location.reg, *std::prev(&part), part);
    } else {
      builder.PassIn(location.reg, part, signature.result_extension);
    }
  }
  PushReturned(s_, inst);
  // The address of a result in memory goes back to the caller.
  if (result_address_ != kNo<Value> && results.num_ints() == 0) {
    builder.Add(FixedUse(s_.Use(result_address_), kRax));
  }
  builder.Emit(kReturn);
}

}  // namespace floe::x86_64
