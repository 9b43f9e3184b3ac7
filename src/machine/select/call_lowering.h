// The parts of lowering calls and returns that are the same for every target.
//
// Each `s` is a target's context. Besides what SelectionContext asks for, a target supplies:
//
//   void Context::KeepLowBit(VReg result, VReg source);
//   VReg Extended(Context& s, Value value, Extension extension);  // To 32 bits.

#ifndef FLOE_SRC_MACHINE_SELECT_CALL_LOWERING_H_
#define FLOE_SRC_MACHINE_SELECT_CALL_LOWERING_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "src/ir/limits.h"
#include "src/ir/symbol.h"
#include "src/machine/confinement.h"
#include "src/machine/ir/machine_debug_info.h"
#include "src/machine/select/asm_statement.h"
#include "src/machine/select/context.h"
#include "src/support/bits.h"

namespace floe {

inline Operand FixedUse(VReg vreg, Reg reg) { return {vreg, {Role::kUse, reg}}; }
inline Operand FixedDef(VReg vreg, Reg reg) { return {vreg, {Role::kDef, reg}}; }

// Refuses stack arguments whose offsets might overflow a displacement.
void CheckStackArguments(auto& s, uint64_t bytes) {
  if (bytes > kMaxFrameBytes / 2) s.Refuse(TooManyStackArguments());
}
void ReserveOutgoing(auto& s, uint64_t bytes, uint32_t alignment) {
  CheckStackArguments(s, bytes);
  uint32_t& reserved = s.code().frame().outgoing_bytes;
  reserved = std::max<uint32_t>(reserved, AlignUp(bytes, alignment));
}

// Tells debug information where parameter `i` arrives: in `reg`, or else among the stack arguments.
void NoteParameter(auto& s, uint32_t i, Reg reg, int32_t offset) {
  const Value param = s.cfg().params()[i];
  if (reg != kNo<Reg>) {
    if (!s.IsNeeded(param)) s.code().NoteUnusedParameter(param, reg);
  } else if (s.keeps_arguments()) {
    s.code().debug()->stack_parameters.push_back(
        {param, offset, s.cfg().signature().arg(i).is_byval});
  }
}

VReg Widened(auto& s, Value value, Extension extension) {
  const bool is_narrow = s.TypeOf(value).is_int() && s.TypeOf(value).bits() < 32;
  return is_narrow && extension != Extension::kNone ? Extended(s, value, extension) : s.Use(value);
}

// Collects the operands of one call or return, and then emits it.
template <typename Context>
class CallBuilder {
 public:
  explicit CallBuilder(Context& s) : s_(s) {}

  OperandList& operands() { return operands_; }
  void Add(Operand operand) { operands_.push_back(operand); }

  // Comes first, for any call but a tail call. `receive(type, vreg)` is called for each part of the
  // result, with the register that wants it or none, and adds its definition.
  void ReceiveResults(Value value, auto receive) {
    const Inst call = s_.At(value);
    const CallSite& site = s_.cfg().call_site(call);
    if (site.tail == TailKind::kMust) s_.Refuse(CannotJump());
    s_.code().frame().makes_calls = true;
    is_invoke_ = site.unwinds;

    const Type whole[] = {call.type()};
    const std::span<const Type> parts = call.type() == kTuple ? site.signature.result_parts : whole;
    for (uint32_t i = 0; i < parts.size() && !parts[i].is_void(); ++i) {
      const Value part = call.type() == kTuple ? s_.NeededResult(i) : value;
      VReg vreg = part != kNo<Value> && s_.IsNeeded(part) ? s_.Def(part) : kNo<VReg>;
      if (vreg != kNo<VReg> && parts[i] == kI1 &&
          site.signature.result_extension != Extension::kZero) {
        vreg = raw_bools_.emplace_back(vreg, s_.NewVRegFor(kI1)).second;
      }
      receive(parts[i], vreg);
    }
  }

  // Adds an argument, or a part of the function's result.
  void PassIn(Reg reg, Value value, Extension extension) {
    if (s_.At(value).op() == Op::kUndef && extension == Extension::kNone) return;
    operands_.push_back(FixedUse(Widened(s_, value, extension), reg));
  }

  // Gives the instruction the size of a vector register that it passes, in place of a pointer's.
  void Widen(unsigned bytes) { size_ = std::max(size_, bytes); }

  void Emit(Opcode opcode, const std::optional<Memory>& memory = {}, int64_t immediate = 0) {
    MachineInst& inst = s_.Emit(opcode, size_, {}, immediate);
    for (const Operand& operand : operands_) s_.code().AddOperand(operand);
    if (memory.has_value()) s_.AddAddress(inst, *memory);
    if (is_invoke_) s_.code().SetInvokedCall(s_.node(), s_.code().entries().back());
    for (const auto& [masked, raw] : raw_bools_) s_.KeepLowBit(masked, raw);
  }

 private:
  Context& s_;
  unsigned size_ = s_.cfg().pointer_type().bytes();
  bool is_invoke_ = false;
  llvm::SmallVector<Operand, 32> operands_;
  // An i1 may come back with only its lowest bit defined: the masked value, and the raw one.
  llvm::SmallVector<std::pair<VReg, VReg>, 2> raw_bools_;
};

// A variadic musttail call passes on each register that may hold an unnamed argument. Those on the
// stack are in place already.
class ForwardedRegisters {
 public:
  void Clear() { defs_.clear(); }

  // The operand that passes on what `reg` held on entry.
  Operand Pass(auto& s, Reg reg, Type type) {
    auto* entry = std::ranges::find(defs_, reg, [](Operand def) { return def.rule.fixed; });
    if (entry == defs_.end()) entry = &defs_.emplace_back(FixedDef(s.NewVRegFor(type), reg));
    return FixedUse(entry->vreg, reg);
  }
  // Defines them at the entry. Only one of forwarding and va_start can do that.
  void Receive(auto& s, bool starts_va_list) {
    if (starts_va_list && !defs_.empty()) s.Refuse(CannotJump());
    s.header().append(defs_);
  }

 private:
  Vector<Operand> defs_;
};

inline bool ReturnsResultOf(const Cfg& cfg, Inst ret, Value call) {
  uint32_t i = 0;
  return std::ranges::all_of(cfg.list(ret.list()), [&](Value returned) {
    const Inst part = cfg[returned];
    const uint32_t position = i++;
    if (returned == call) return position == 0;
    return part.op() == Op::kResult && part.a() == call && part.b<uint32_t>() == position;
  });
}

// The call just before this return, if it can be a jump, or else none. It becomes the instruction
// being selected. `can_jump_to(call)` says whether the ABI allows it.
Value TakeTailCall(auto& s, Inst ret, auto can_jump_to) {
  uint32_t distance = 1;
  Value call = s.Preceding(distance);
  // The legaliser joins the halves of a wide vector, whether or not anything needs the whole.
  while (call != kNo<Value> && (s.At(call).op() == Op::kResult || s.At(call).op() == Op::kShuffle))
    call = s.Preceding(++distance);
  if (call == kNo<Value> || s.At(call).op() != Op::kCall) return kNo<Value>;

  const CallSite& site = s.cfg().call_site(s.At(call));
  const Extension promised = s.cfg().signature().result_extension;
  // A jump would hand on the stack as it came, before any realignment.
  const bool may_jump =
      site.tail == TailKind::kMay && s.policy().optimize && !s.code().frame().calls_returns_twice &&
      !s.code().frame().may_be_misaligned &&
      (promised == Extension::kNone || promised == site.signature.result_extension);
  if (!(may_jump || site.tail == TailKind::kMust) || !ReturnsResultOf(s.cfg(), ret, call) ||
      !can_jump_to(s.At(call))) {
    return kNo<Value>;
  }
  s.SkipTo(distance);
  return call;
}

// The general-dynamic way to a thread's variable, which `opcode` spells as the linker expects.
VReg CallForTlsAddress(auto& s, Opcode opcode, SymbolId variable) {
  s.code().frame().makes_calls = true;
  const VReg address = s.NewVRegFor(s.cfg().pointer_type());
  s.Emit(opcode, s.cfg().pointer_type().bytes(), {address}, Memory::Of(Anchor::kSymbol, variable),
         IndexOf(s.HelperNamed("__tls_get_addr")));
  return address;
}

// __builtin_longjmp restores only the stack and frame pointers. So `opcode` keeps the other
// callee-saved registers in `registers` meanwhile, and is then like any call of setjmp.
void SelectSetJump(auto& s, Value value, Opcode opcode, Slot registers) {
  s.code().frame().makes_calls = s.code().frame().needs_frame_pointer = true;
  const SlotId slot = s.cfg().slots().Add(registers);
  s.Emit(opcode, 4, {s.Def(value), s.Use(s.At(value).a())},
         Memory::At(Anchor::kSlot, IndexOf(slot), 0, MemorySpace::kFrame));
}

// In a sandbox, the operand of a call through the function table. The signature that the entry
// must have stands where a displacement would.
Memory FunctionTableFor(auto& s, Inst call) {
  return Memory::Of(Anchor::kSymbol, s.HelperNamed(kFunctionTableName))
      .Plus(s.cfg().call_site(call).signature_number);
}

BuiltinCall BindBuiltin(auto& s, Value value) {
  BuiltinCall call = {s.At(value), {}, {}};
  for (const Value arg : s.cfg().list(call.inst.list())) call.args.push_back(s.Use(arg));
  if (call.inst.type() == kTuple) {
    for (const Type part : s.cfg().call_site(call.inst).signature.result_parts)
      call.results.push_back(s.DefResult(call.results.size(), part));
  } else if (!call.inst.type().is_void()) {
    call.results.push_back(s.Def(value));
  }
  return call;
}

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_SELECT_CALL_LOWERING_H_
