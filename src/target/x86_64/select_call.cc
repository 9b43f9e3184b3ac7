// Parameters, calls, returns and variadic arguments.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "src/ir/limits.h"
#include "src/target/x86_64/selector.h"

namespace floe::x86_64 {
namespace {

// A variadic function saves its argument registers here, for va_arg to find.
constexpr uint32_t kFloatSaveOffset = 8 * std::size(kIntArgs);
constexpr uint32_t kSaveAreaBytes = kFloatSaveOffset + 16 * std::size(kFloatArgs);

// Holds the target of an indirect tail call: no argument uses it, and no epilogue restores it.
constexpr Reg kTailCallTarget = kR11;

Operand FixedUse(VReg vreg, Reg reg) { return {vreg, {Role::kUse, reg}}; }
Operand FixedDef(VReg vreg, Reg reg) { return {vreg, {Role::kDef, reg}}; }

absl::Status TooManyStackArguments() {
  return absl::ResourceExhaustedError(
      absl::StrCat("the stack arguments are past the limit of ", kMaxFrameBytes / 2, " bytes"));
}

}  // namespace

void InstSelector::AssignParameters() {
  register_save_area_ = kNo<SlotId>;
  incoming_ = ArgAssigner::ForArguments();
  parameters_.clear();
  for (const Value param : cfg_->params()) {
    parameters_.push_back(incoming_.Next(TypeOf(param), cfg_->signature().arg(parameters_.size())));
  }
}

// A stack argument never changes, so it is as good as a constant. None for other parameters.
VReg InstSelector::StackParameter(Value value) {
  if (const std::optional<Memory> byval = FixedAddress(value, 0)) return AddressConstant(*byval);
  const ArgLocation location = parameters_[At(value).a<uint32_t>()];
  const Type type = TypeOf(value);
  if (location.reg != kNo<Reg> || type == kI1) return kNo<VReg>;
  const Memory memory = Memory::At(Anchor::kIncoming, 0, location.offset, MemorySpace::kFrame);
  return NewConstant(NewVRegFor(type), {.opcode = LoadFor(type),
                                        .size = static_cast<uint8_t>(std::max(type.bytes(), 4U)),
                                        .address = memory.address});
}

void InstSelector::SelectParameters() {
  if (incoming_.stack_bytes() > kMaxFrameBytes / 2) return Refuse(TooManyStackArguments());
  for (uint32_t i = 0; i < parameters_.size(); ++i) {
    const Value param = cfg_->params()[i];
    if (!IsNeeded(param) || (*code_)[Use(param)].is_constant()) continue;
    const ArgLocation location = parameters_[i];
    const bool is_ready =
        location.reg != kNo<Reg> &&
        (TypeOf(param) != kI1 || cfg_->signature().arg(i).extension == Extension::kZero);
    const VReg arriving = is_ready ? Use(param) : NewGpr(4);
    if (location.reg != kNo<Reg>) {
      header_.push_back(FixedDef(arriving, location.reg));
    } else {
      Load(kI8, arriving, Memory::At(Anchor::kIncoming, 0, location.offset, MemorySpace::kFrame));
    }
    if (!is_ready) Emit(kAndRI, 4, {Use(param), arriving}, 1);
  }
  if (register_save_area_ != kNo<SlotId>) SaveVariadicRegisters();
}

void InstSelector::SaveVariadicRegisters() {
  const Memory area =
      Memory::At(Anchor::kSlot, IndexOf(register_save_area_), 0, MemorySpace::kProgram);
  for (uint32_t i = incoming_.num_ints(); i < std::size(kIntArgs); ++i) {
    header_.push_back(FixedDef(NewGpr(8), kIntArgs[i]));
    Emit(kMovMR, 8, {header_.back().vreg}, area.Plus(8 * i));
  }
  for (uint32_t i = incoming_.num_floats(); i < std::size(kFloatArgs); ++i) {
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
  Emit(kMovMI, 4, {}, list.Plus(4), kFloatSaveOffset + 16 * incoming_.num_floats());
  Emit(kMovMR, 8, {AddressConstant(overflow)}, list.Plus(8));
  Emit(kMovMR, 8, {AddressConstant(area)}, list.Plus(16));
}

VReg InstSelector::Widened(Value value, Extension extension) {
  const bool is_narrow = TypeOf(value).is_int() && TypeOf(value).bits() < 32;
  return is_narrow && extension != Extension::kNone ? Extended(value, extension) : Use(value);
}

// Stores the stack arguments, and lists the others in operands_.
void InstSelector::PassArguments(Inst call) {
  const Signature& signature = cfg_->call_site(call).signature;
  ArgAssigner assigner = ArgAssigner::ForArguments();
  uint32_t index = 0;
  for (const Value arg : cfg_->list(call.list())) {
    const ArgAttributes& attributes = signature.arg(index++);
    const ArgLocation location = assigner.Next(TypeOf(arg), attributes);
    const Memory place = Memory::At(Anchor::kOutgoing, 0, location.offset, MemorySpace::kFrame);
    if (location.reg != kNo<Reg>) {
      if (At(arg).op() == Op::kUndef && attributes.extension == Extension::kNone) continue;
      operands_.push_back(FixedUse(Widened(arg, attributes.extension), location.reg));
    } else if (attributes.is_byval) {
      if (attributes.byval_size != 0) CopyBytes(place, AddressOf(arg), attributes.byval_size);
    } else if (attributes.extension != Extension::kNone && TypeOf(arg).bits() < 32) {
      Emit(kMovMR, 4, {Extended(arg, attributes.extension)}, place);
    } else {
      Store(place, arg);
    }
  }
  if (signature.is_variadic)
    operands_.push_back(FixedUse(IntConstant(assigner.num_floats(), 4), kRax));

  if (assigner.stack_bytes() > kMaxFrameBytes / 2) return Refuse(TooManyStackArguments());
  FrameNeeds& frame = code_->frame();
  frame.outgoing_bytes =
      std::max<uint32_t>(frame.outgoing_bytes, AlignUp(assigner.stack_bytes(), kStackAlignment));
  frame.align_log2 = std::max<unsigned>(frame.align_log2, assigner.stack_align_log2());
}

void InstSelector::SelectCall(Value value, bool is_tail) {
  const Inst call = At(value);
  const CallSite& site = cfg_->call_site(call);
  if (site.tail == TailKind::kMust && !is_tail) {
    return Refuse(
        absl::UnimplementedError("unsupported musttail call with arguments on the stack"));
  }
  code_->frame().makes_calls |= !is_tail;

  operands_.clear();
  const Type whole[] = {call.type()};
  const std::span<const Type> parts = call.type() == kTuple ? site.signature.result_parts : whole;
  Vector<std::pair<VReg, VReg>> bools;  // An i1 may come back with only its lowest bit defined.
  ArgAssigner results = ArgAssigner::ForResults();
  for (uint32_t i = 0; i < parts.size() && !is_tail && !parts[i].is_void(); ++i) {
    const Reg reg = results.Next(parts[i]).reg;
    const Value part = call.type() == kTuple ? NeededResult(i) : value;
    if (part == kNo<Value> || !IsNeeded(part)) continue;
    VReg vreg = Def(part);
    if (parts[i] == kI1 && site.signature.result_extension != Extension::kZero) {
      vreg = bools.emplace_back(vreg, NewGpr(4)).second;
    }
    operands_.push_back(FixedDef(vreg, reg));
  }
  PassArguments(call);

  const Inst callee = At(call.a());
  std::optional<Memory> memory;
  Opcode opcode = is_tail ? kTailCallSymbol : kCallSymbol;
  if (callee.op() == Op::kHelper || (callee.op() == Op::kSymbol && callee.b<int32_t>() == 0)) {
    const SymbolId symbol = callee.op() == Op::kHelper ? HelperSymbol(callee.a<uint32_t>())
                                                       : SymbolOf(callee.a<GlobalId>());
    memory = Memory::At(Anchor::kSymbol, IndexOf(symbol), 0, MemorySpace::kProgram);
  } else if (is_tail) {
    opcode = kTailCallR;
    operands_.push_back(FixedUse(Use(call.a()), kTailCallTarget));
  } else {
    memory = FoldLoad(call.a());
    opcode = memory.has_value() ? kCallM : kCallR;
    if (!memory.has_value()) operands_.push_back({Use(call.a())});
  }

  MachineInst& inst = Emit(opcode, 8);
  for (const Operand& operand : operands_) code_->AddOperand(operand);
  if (memory.has_value()) AddAddress(inst, *memory);
  for (const auto& [clean, raw] : bools) Emit(kAndRI, 4, {clean, raw}, 1);
}

// How far back the call is that can take this return's place, or 0.
uint32_t InstSelector::DistanceToTailCall(Inst ret) const {
  const std::span<const Value> returned = cfg_->list(ret.list());
  uint32_t distance = 1;
  while (Preceding(distance) != kNo<Value> && At(Preceding(distance)).op() == Op::kResult)
    ++distance;
  const Value value = Preceding(distance);
  if (value == kNo<Value> || At(value).op() != Op::kCall) return 0;

  const CallSite& site = cfg_->call_site(At(value));
  const Signature& own = cfg_->signature();
  if (site.tail != TailKind::kMust) {
    const bool returns_sret = std::ranges::any_of(own.args, &ArgAttributes::is_sret);
    if (site.tail == TailKind::kNone || !policy_.optimize || returns_sret ||
        code_->frame().calls_returns_twice ||
        (own.result_extension != Extension::kNone &&
         own.result_extension != site.signature.result_extension)) {
      return 0;
    }
  }
  for (uint32_t i = 0; i < returned.size(); ++i) {
    const Inst part = At(returned[i]);
    const bool is_same_part =
        part.op() == Op::kResult && part.a() == value && part.b<uint32_t>() == i;
    if (returned[i] != value && !is_same_part) return 0;
    if (returned[i] == value && i != 0) return 0;
  }

  ArgAssigner assigner = ArgAssigner::ForArguments();
  uint32_t index = 0;
  for (const Value arg : cfg_->list(At(value).list()))
    assigner.Next(TypeOf(arg), site.signature.arg(index++));
  return assigner.stack_bytes() == 0 ? distance : 0;
}

void InstSelector::SelectReturn(Value value) {
  const Inst inst = At(value);
  if (const uint32_t distance = DistanceToTailCall(inst); distance != 0) {
    current_ = Preceding(distance);
    Consume(distance);
    return SelectCall(current_, true);
  }

  operands_.clear();
  ArgAssigner results = ArgAssigner::ForResults();
  const Signature& signature = cfg_->signature();
  for (const Value part : cfg_->list(inst.list())) {
    const Reg reg = results.Next(TypeOf(part)).reg;
    if (At(part).op() == Op::kUndef && signature.result_extension == Extension::kNone) continue;
    operands_.push_back(FixedUse(Widened(part, signature.result_extension), reg));
  }
  // The address of a result in memory goes back to the caller.
  const auto sret = std::ranges::find_if(signature.args, &ArgAttributes::is_sret);
  if (sret != signature.args.end() && results.num_ints() == 0) {
    operands_.push_back(FixedUse(Use(cfg_->params()[sret - signature.args.begin()]), kRax));
  }
  Emit(kReturn, 8);
  for (const Operand& operand : operands_) code_->AddOperand(operand);
}

}  // namespace floe::x86_64
