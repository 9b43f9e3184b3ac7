// Parameters, calls, returns and variadic arguments.

#include <algorithm>

#include "src/target/x86_64/select/selector.h"

namespace floe::x86_64 {
namespace {

// A variadic function saves its argument registers here, for va_arg to find.
constexpr uint32_t kFloatSaveOffset = 8 * std::size(kIntArgs);
constexpr uint32_t kSaveAreaBytes = kFloatSaveOffset + 16 * std::size(kFloatArgs);

}  // namespace

void InstSelector::AssignParameters() {
  register_save_area_ = kNo<SlotId>;
  result_address_ = kNo<Value>;
  incoming_ = ArgAssigner::ForArguments(cfg_->signature());
  parameters_.clear();
  StartCalls();
  for (const Value param : cfg_->params()) {
    const ArgAttributes& attributes = cfg_->signature().arg(parameters_.size());
    if (attributes.is_sret && result_address_ == kNo<Value>) result_address_ = param;
    parameters_.push_back(incoming_.Next(TypeOf(param), attributes));
  }
}

// A stack argument that never changes is as good as a constant. None for other parameters.
VReg InstSelector::StackParameter(Value value) {
  if (const std::optional<Memory> byval = FixedAddress(value, 0)) return AddressConstant(*byval);
  const ArgLocation location = parameters_[At(value).a<uint32_t>()];
  const Type type = TypeOf(value);
  if (location.reg != kNo<Reg> || type == kI1 || !keeps_arguments_) return kNo<VReg>;
  const Memory memory = Memory::At(Anchor::kIncoming, 0, location.offset, MemorySpace::kFrame);
  return NewConstant(NewVRegFor(type),
                     {.opcode = LoadFor(type),
                      .size = static_cast<uint8_t>(std::max(RegisterBytes(type), 4U)),
                      .address = memory.address});
}

void InstSelector::SelectParameters() {
  CheckStackArguments(incoming_.stack_bytes());
  Arrivals arrivals;
  for (uint32_t i = 0; i < parameters_.size(); ++i) {
    const Value param = cfg_->params()[i];
    if (parameters_[i].is_upper_half) {
      const VReg high = IsNeeded(param) ? Use(param) : kNo<VReg>;
      arrivals.push_back(ReceiveUpperHalf(header_, parameters_[i].reg, high));
      continue;
    }
    if (!IsNeeded(param) || (*code_)[Use(param)].is_constant()) continue;
    const ArgLocation location = parameters_[i];
    const bool is_ready =
        TypeOf(param) != kI1 ||
        (location.reg != kNo<Reg> && cfg_->signature().arg(i).extension == Extension::kZero);
    const VReg arriving = is_ready ? Use(param) : NewGpr(4);
    if (location.reg != kNo<Reg>) {
      header_.push_back(FixedDef(arriving, location.reg));
    } else {
      Load(TypeOf(param), arriving,
           Memory::At(Anchor::kIncoming, 0, location.offset, MemorySpace::kFrame));
    }
    if (!is_ready) KeepLowBit(Use(param), arriving);
  }
  ReceiveForwarded(register_save_area_ != kNo<SlotId>);
  Split(arrivals);
  if (register_save_area_ != kNo<SlotId>) SaveVariadicRegisters();
}

void InstSelector::SaveVariadicRegisters() {
  const Memory area =
      Memory::At(Anchor::kSlot, IndexOf(register_save_area_), 0, MemorySpace::kProgram);
  for (uint32_t i = incoming_.num_ints(); i < std::size(kIntArgs); ++i) {
    header_.push_back(FixedDef(NewGpr(8), kIntArgs[i]));
    Emit(kMovMR, 8, {header_.back().vreg}, area.Plus(8 * i));
  }
  for (uint32_t i = incoming_.num_floats(); i < std::size(kFloatArgs) && features_.has_xmm(); ++i) {
    header_.push_back(FixedDef(NewXmm(), kFloatArgs[i]));
    Emit(kMovapsMR, 16, {header_.back().vreg}, area.Plus(kFloatSaveOffset + 16 * i));
  }
}

void InstSelector::SelectVaStart(Value value) {
  if (register_save_area_ == kNo<SlotId>)
    register_save_area_ = cfg_->slots().Add({kSaveAreaBytes, 4});
  const Memory list = AddressOf(At(value).a());
  const Memory overflow =
      Memory::At(Anchor::kIncoming, 0, incoming_.stack_bytes(), MemorySpace::kProgram);
  const Memory area =
      Memory::At(Anchor::kSlot, IndexOf(register_save_area_), 0, MemorySpace::kProgram);
  Emit(kMovMI, 4, {}, list, 8 * incoming_.num_ints());
  Emit(kMovMI, 4, {}, list.Plus(4),
       features_.has_xmm() ? kFloatSaveOffset + 16 * incoming_.num_floats() : kSaveAreaBytes);
  Emit(kMovMR, 8, {AddressConstant(overflow)}, list.Plus(8));
  Emit(kMovMR, 8, {AddressConstant(area)}, list.Plus(16));
}

void InstSelector::ForwardVariadicRegisters(const ArgAssigner& assigner) {
  if (assigner.num_ints() != incoming_.num_ints() ||
      assigner.num_floats() != incoming_.num_floats())
    return Refuse(CannotJump());
  Forward(kRax, kI32);
  for (const Reg reg : std::span(kIntArgs).subspan(incoming_.num_ints())) Forward(reg, kI64);
  if (!features_.has_xmm()) return;
  for (const Reg reg : std::span(kFloatArgs).subspan(incoming_.num_floats()))
    Forward(reg, Type::VectorOf(kI64, 2));
}

// Stores the stack arguments, and lists the others in operands_.
void InstSelector::PassArguments(Inst call, bool is_tail) {
  const CallSite& site = cfg_->call_site(call);
  const Signature& signature = site.signature;
  ArgAssigner assigner = ArgAssigner::ForArguments(signature);
  uint32_t index = 0;
  for (const Value arg : cfg_->list(call.list())) {
    const ArgAttributes& attributes = signature.arg(index++);
    const ArgLocation location = assigner.Next(TypeOf(arg), attributes);
    const Memory place = Memory::At(Anchor::kOutgoing, 0, location.offset, MemorySpace::kFrame);
    if (location.is_upper_half) {
      PassUpperHalf(location.reg, cfg_->list(call.list())[index - 2], arg);
    } else if (location.reg != kNo<Reg>) {
      PassIn(location.reg, arg, attributes.extension);
    } else if (attributes.is_byval) {
      if (attributes.byval_size != 0) CopyBytes(place, AddressOf(arg), attributes.byval_size);
    } else if (attributes.extension != Extension::kNone && TypeOf(arg).bits() < 32) {
      Emit(kMovMR, 4, {Extended(arg, attributes.extension)}, place);
    } else {
      Store(place, arg);
    }
  }
  if (signature.is_variadic && site.tail == TailKind::kMust) {
    ForwardVariadicRegisters(assigner);
  } else if (signature.is_variadic) {
    operands_.push_back(FixedUse(IntConstant(assigner.num_floats(), 4), kRax));
  }

  ReserveOutgoing(assigner.stack_bytes(), kStackAlignment);
  FrameNeeds& frame = code_->frame();
  frame.align_log2 = std::max<unsigned>(frame.align_log2, assigner.stack_align_log2());
  // They replace this function's own only now, as they may have been made from those.
  if (is_tail && assigner.stack_bytes() != 0) {
    frame.makes_calls = true;
    CopyBytes(Memory::At(Anchor::kIncoming, 0, 0, MemorySpace::kFrame),
              Memory::At(Anchor::kOutgoing, 0, 0, MemorySpace::kFrame), assigner.stack_bytes());
  }
}

void InstSelector::SelectCall(Value value, bool is_tail) {
  const Inst call = At(value);
  ArgAssigner results = ArgAssigner::ForResults(cfg_->call_site(call).signature);
  Arrivals arrivals;
  llvm::SmallVector<VReg, 2> on_x87;
  StartCall(value, is_tail, [&](Type type, VReg vreg) {
    const ArgLocation location = results.NextResult(type);
    if (type == kF80) return on_x87.push_back(vreg);
    if (location.is_upper_half)
      return arrivals.push_back(ReceiveUpperHalf(operands_, location.reg, vreg));
    if (vreg != kNo<VReg>) operands_.push_back(FixedDef(vreg, location.reg));
  });
  PassArguments(call, is_tail);

  std::optional<Memory> memory;
  Opcode opcode = is_tail ? kTailCallSymbol : kCallSymbol;
  if (const std::optional<SymbolId> symbol = SymbolCalled(At(call.a())); symbol && !is_far_) {
    memory = Memory::At(AvoidsPlt(*symbol) ? Anchor::kGot : Anchor::kSymbol, IndexOf(*symbol), 0,
                        MemorySpace::kProgram);
  } else if (policy_.is_sandboxed()) {
    opcode = is_tail ? kTableTailCall : kTableCall;
    memory = FunctionTableFor(call);
    operands_.push_back(FixedUse(Use(call.a()), kTailCallTarget));
  } else if (is_tail) {
    opcode = kTailCallR;
    operands_.push_back(FixedUse(Use(call.a()), kTailCallTarget));
  } else if (IsUntracked(call)) {
    opcode = kNotrackCallR;
    operands_.push_back({Use(call.a())});
  } else {
    memory = FoldLoad(call.a());
    opcode = memory.has_value() ? kCallM : kCallR;
    if (!memory.has_value()) operands_.push_back({Use(call.a())});
  }
  EmitListed(opcode, TakeListedSize(), memory,
             cfg_->call_site(call).returns_twice ? kReturnsTwice : 0);
  Split(arrivals);
  for (const VReg result : on_x87) Pop(result);
}

bool InstSelector::AvoidsPlt(SymbolId callee) const {
  const Module& module = cfg_->module();
  return policy_.is_for_linker() && !IsNear(callee) &&
         (IsHelper(callee) ? module.flags.avoids_plt : module.globals[GlobalOf(callee)].avoids_plt);
}

// In the large code model, even a direct call goes through a register.
bool InstSelector::IsUntracked(Inst call) const {
  return cfg_->module().flags.tracks_branches && cfg_->call_site(call).is_untracked &&
         (is_far_ || !SymbolCalled(At(call.a())));
}

bool InstSelector::CanJumpTo(Inst call) const {
  const CallSite& site = cfg_->call_site(call);
  if (cfg_->attributes().saves_all_registers || IsUntracked(call)) return false;
  if (result_address_ != kNo<Value> && site.tail != TailKind::kMust) return false;
  // The parts of a wide vector lie elsewhere than two narrow vectors do.
  if (site.signature.lower_halves != cfg_->signature().lower_halves &&
      !cfg_->result_type().is_void())
    return false;
  // Our caller pops only what it expects.
  if (NumX87Results(call.type(), site.signature) !=
      NumX87Results(cfg_->result_type(), cfg_->signature())) {
    return false;
  }
  ArgAssigner assigner = ArgAssigner::ForArguments(site.signature);
  uint32_t index = 0;
  for (const Value arg : cfg_->list(call.list()))
    assigner.Next(TypeOf(arg), site.signature.arg(index++));
  return assigner.stack_bytes() <= (site.tail == TailKind::kMust ? incoming_.stack_bytes() : 0);
}

void InstSelector::SelectReturn(Value value) {
  const Inst inst = At(value);
  if (SelectTailCall(inst)) return;

  operands_.clear();
  const Signature& signature = cfg_->signature();
  ArgAssigner results = ArgAssigner::ForResults(signature);
  for (const Value& part : cfg_->list(inst.list())) {
    const ArgLocation location = results.NextResult(TypeOf(part));
    if (TypeOf(part) == kF80) continue;
    if (location.is_upper_half) {
      PassUpperHalf(location.reg, *std::prev(&part), part);
    } else {
      PassIn(location.reg, part, signature.result_extension);
    }
  }
  PushReturned(inst);
  // The address of a result in memory goes back to the caller.
  if (result_address_ != kNo<Value> && results.num_ints() == 0) {
    operands_.push_back(FixedUse(Use(result_address_), kRax));
  }
  EmitListed(kReturn, TakeListedSize());
}

}  // namespace floe::x86_64
