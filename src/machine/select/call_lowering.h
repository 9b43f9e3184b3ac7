// The part of selecting calls and returns that is the same for every target.
//
// A target derives from CallSelector<Target>, and supplies, besides what Selector asks for:
//
//   VReg Extended(Value value, Extension extension);  // A narrow integer, widened to 32 bits.
//   void KeepLowBit(VReg result, VReg source);
//   bool CanJumpTo(Inst call);                        // Whether the ABI lets it be a tail call.
//   void SelectCall(Value call, bool is_tail);

#ifndef FLOE_SRC_MACHINE_SELECT_CALL_LOWERING_H_
#define FLOE_SRC_MACHINE_SELECT_CALL_LOWERING_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "src/ir/limits.h"
#include "src/ir/symbol.h"
#include "src/machine/confinement.h"
#include "src/machine/select/asm_statement.h"
#include "src/machine/select/context.h"
#include "src/support/bits.h"

namespace floe {

inline Operand FixedUse(VReg vreg, Reg reg) { return {vreg, {Role::kUse, reg}}; }
inline Operand FixedDef(VReg vreg, Reg reg) { return {vreg, {Role::kDef, reg}}; }

// The callee of a direct call.
inline std::optional<SymbolId> SymbolCalled(Inst callee) {
  if (callee.op() == Op::kHelper) return HelperSymbol(callee.a<uint32_t>());
  if (callee.op() != Op::kSymbol || callee.b<int32_t>() != 0) return std::nullopt;
  return SymbolOf(callee.a<GlobalId>());
}

template <typename Target>
class CallSelector : public Selector<Target> {
 protected:
  using Base = Selector<Target>;
  using Base::At;
  using Base::Base;
  using Base::cfg_;
  using Base::code_;
  using Base::target;
  using Base::TypeOf;

  // Refuses stack arguments whose offsets might overflow a displacement.
  void CheckStackArguments(uint64_t bytes) {
    if (bytes > kMaxFrameBytes / 2) Base::Refuse(TooManyStackArguments());
  }
  void ReserveOutgoing(uint64_t bytes, uint32_t alignment) {
    CheckStackArguments(bytes);
    uint32_t& reserved = code_->frame().outgoing_bytes;
    reserved = std::max<uint32_t>(reserved, AlignUp(bytes, alignment));
  }

  // Before the function's first instruction is selected.
  void StartCalls() {
    forwarded_.clear();
    keeps_arguments_ =
        std::ranges::count(cfg_->call_sites(), TailKind::kMust, &CallSite::tail) == 0;
  }
  // A variadic musttail call passes on a register that may hold an unnamed argument. Those on the
  // stack are in place already.
  void Forward(Reg reg, Type type) {
    auto* entry = std::ranges::find(forwarded_, reg, [](Operand def) { return def.rule.fixed; });
    if (entry == forwarded_.end())
      entry = &forwarded_.emplace_back(FixedDef(target().NewVRegFor(type), reg));
    operands_.push_back(FixedUse(entry->vreg, reg));
  }
  // Only one of forwarding and va_start can define those registers.
  void ReceiveForwarded(bool starts_va_list) {
    if (starts_va_list && !forwarded_.empty()) Base::Refuse(CannotJump());
    Base::header_.append(forwarded_);
  }

  VReg Widened(Value value, Extension extension) {
    const bool is_narrow = TypeOf(value).is_int() && TypeOf(value).bits() < 32;
    return is_narrow && extension != Extension::kNone ? target().Extended(value, extension)
                                                      : Base::Use(value);
  }
  // Lists an argument, or a part of the function's result.
  void PassIn(Reg reg, Value value, Extension extension) {
    if (At(value).op() == Op::kUndef && extension == Extension::kNone) return;
    operands_.push_back(FixedUse(Widened(value, extension), reg));
  }

  // Starts a call's operands. `receive(type, vreg)` is called for each part of the result, with the
  // register that wants it or none, and lists its definition.
  template <typename Receiver>
  void StartCall(Value value, bool is_tail, Receiver receive) {
    operands_.clear();
    if (is_tail) return;
    const Inst call = At(value);
    const CallSite& site = cfg_->call_site(call);
    if (site.tail == TailKind::kMust) Base::Refuse(CannotJump());
    code_->frame().makes_calls = true;
    is_invoking_ = site.unwinds;

    const Type whole[] = {call.type()};
    const std::span<const Type> parts = call.type() == kTuple ? site.signature.result_parts : whole;
    for (uint32_t i = 0; i < parts.size() && !parts[i].is_void(); ++i) {
      const Value part = call.type() == kTuple ? Base::NeededResult(i) : value;
      VReg vreg = part != kNo<Value> && Base::IsNeeded(part) ? Base::Def(part) : kNo<VReg>;
      if (vreg != kNo<VReg> && parts[i] == kI1 &&
          site.signature.result_extension != Extension::kZero) {
        vreg = raw_bools_.emplace_back(vreg, target().NewVRegFor(kI1)).second;
      }
      receive(parts[i], vreg);
    }
  }
  SymbolId HelperNamed(std::string_view name) { return *SymbolCalled(At(cfg_->Helper(name))); }
  // The general-dynamic way to a thread's variable, which `opcode` spells as the linker expects.
  VReg CallForTlsAddress(Opcode opcode, SymbolId variable) {
    code_->frame().makes_calls = true;
    const VReg address = target().NewVRegFor(cfg_->pointer_type());
    Base::Emit(opcode, cfg_->pointer_type().bytes(), {address},
               Memory::Of(Anchor::kSymbol, variable), IndexOf(HelperNamed("__tls_get_addr")));
    return address;
  }
  // __builtin_longjmp restores only the stack and frame pointers. So `opcode` keeps the other
  // callee-saved registers in `registers` meanwhile, and is then like any call of setjmp.
  void SelectSetJump(Value value, Opcode opcode, Slot registers) {
    code_->frame().makes_calls = code_->frame().needs_frame_pointer = true;
    const SlotId slot = cfg_->slots().Add(registers);
    Base::Emit(opcode, 4, {Base::Def(value), Base::Use(At(value).a())},
               Memory::At(Anchor::kSlot, IndexOf(slot), 0, MemorySpace::kFrame));
  }

  // In a sandbox, the operand of a call through the function table. The signature that the entry
  // must have stands where a displacement would.
  Memory FunctionTableFor(Inst call) {
    return Memory::Of(Anchor::kSymbol, HelperNamed(kFunctionTableName))
        .Plus(cfg_->call_site(call).signature_number);
  }
  // Emits a call or a return, with the operands that have been listed.
  void EmitListed(Opcode opcode, unsigned size, const std::optional<Memory>& memory = {},
                  int64_t immediate = 0) {
    MachineInst& inst = Base::Emit(opcode, size, {}, immediate);
    for (const Operand& operand : operands_) code_->AddOperand(operand);
    if (memory.has_value()) Base::AddAddress(inst, *memory);
    if (std::exchange(is_invoking_, false)) {
      code_->SetInvokedCall(Base::node_, code_->entries().back());
    }
    for (const auto& [clean, raw] : raw_bools_) target().KeepLowBit(clean, raw);
    raw_bools_.clear();
  }

  BuiltinCall BindBuiltin(Value value) {
    BuiltinCall call = {At(value), {}, {}};
    for (const Value arg : cfg_->list(call.inst.list())) call.args.push_back(Base::Use(arg));
    if (call.inst.type() == kTuple) {
      for (const Type part : cfg_->call_site(call.inst).signature.result_parts)
        call.results.push_back(Base::DefResult(call.results.size(), part));
    } else if (!call.inst.type().is_void()) {
      call.results.push_back(Base::Def(value));
    }
    return call;
  }

  // Selects the call just before this return as a jump, if it can be one.
  bool SelectTailCall(Inst ret) {
    uint32_t distance = 1;
    Value call = Base::Preceding(distance);
    // The legaliser joins the halves of a wide vector, whether or not anything needs the whole.
    while (call != kNo<Value> && (At(call).op() == Op::kResult || At(call).op() == Op::kShuffle))
      call = Base::Preceding(++distance);
    if (call == kNo<Value> || At(call).op() != Op::kCall) return false;

    const CallSite& site = cfg_->call_site(At(call));
    const Extension promised = cfg_->signature().result_extension;
    // A jump would hand on the stack as it came, before any realignment.
    const bool may_jump =
        site.tail == TailKind::kMay && Base::policy_.optimize &&
        !code_->frame().calls_returns_twice && !code_->frame().may_be_misaligned &&
        (promised == Extension::kNone || promised == site.signature.result_extension);
    if (!(may_jump || site.tail == TailKind::kMust) || !ReturnsResultOf(ret, call) ||
        !target().CanJumpTo(At(call))) {
      return false;
    }
    Base::current_ = call;
    Base::Consume(distance);
    target().SelectCall(call, true);
    return true;
  }

  Vector<Operand> operands_;     // Of the call or return being selected.
  bool keeps_arguments_ = true;  // No musttail call overwrites those on the stack.

 private:
  bool ReturnsResultOf(Inst ret, Value call) const {
    uint32_t i = 0;
    return std::ranges::all_of(cfg_->list(ret.list()), [&](Value returned) {
      const Inst part = At(returned);
      const uint32_t position = i++;
      if (returned == call) return position == 0;
      return part.op() == Op::kResult && part.a() == call && part.b<uint32_t>() == position;
    });
  }

  // An i1 may come back with only its lowest bit defined: the clean value, and the raw one.
  Vector<std::pair<VReg, VReg>> raw_bools_;
  Vector<Operand> forwarded_;  // Definitions, for the entry.
  bool is_invoking_ = false;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_SELECT_CALL_LOWERING_H_
