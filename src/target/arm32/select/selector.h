// Instruction selection for ARM32. Each select_*.cc file has one family of operations.
//
// The bits of a register above its value's width are undefined, except that an i1 is 0 or 1.
// IsExtended says when they are known, and the selection of each operation must keep what it
// promises.
//
// Most functions here emit the code for a value and return a new register that holds it, which
// Select then names as the value's own.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SELECTOR_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SELECTOR_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "src/ir/symbol.h"
#include "src/machine/policy.h"
#include "src/machine/select/call_lowering.h"
#include "src/machine/subtarget.h"
#include "src/target/arm32/isa/features.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/immediates.h"
#include "src/target/arm32/isa/registers.h"
#include "src/target/arm32/select/abi.h"

namespace floe::arm32 {

struct Instr;

// The last source of a data-processing instruction.
struct Source {
  static Source Immediate(uint32_t value) { return {.immediate = value}; }
  static Source Shifted(VReg reg, Shift shift, unsigned count) {
    return {.reg = reg, .immediate = ShiftBy(shift, count)};
  }
  static Source Plain(VReg reg) { return {.reg = reg}; }

  VReg reg = kNo<VReg>;
  VReg count = kNo<VReg>;
  uint32_t immediate = 0;
};

// A data-processing instruction that is yet to be emitted, and so may still be predicated or made
// to set the flags.
struct Operation {
  Opcode opcode;  // The plain form with an immediate.
  VReg first;     // None for a move.
  Source source;
};

class InstSelector : public CallSelector<InstSelector> {
 public:
  explicit InstSelector(const Policy& policy) : CallSelector(policy) {}

  absl::Status Run(Cfg& cfg, const BlockOrder& order, const Subtarget& subtarget, MachineCfg& code);
  // Of the last function's stack arguments.
  uint64_t incoming_bytes() const { return incoming_.stack_bytes(); }

 private:
  friend class Selector<InstSelector>;
  friend class CallSelector<InstSelector>;

  // What later instructions have asked of a load, a store or a shuffle.
  struct Request {
    Value step = kNo<Value>;  // A kOffset from its address, to compute on the way.
    Value sibling =
        kNo<Value>;  // Of a shuffle, a later one that is its instruction's other result.
    bool extends_sign = false;
  };
  struct GlobalBase {
    uint32_t function = 0;  // The number of the function that `vreg` belongs to.
    VReg vreg = kNo<VReg>;
  };

  static RegClass ClassOf(Type type) {
    return type.is_int() ? kCore : type.is_vector() ? kQuad : type == kF32 ? kSingle : kDouble;
  }

  // ----- select.cc: dispatch, constants, and what needs no code -----

  void Select(Value value);
  VReg ResultOf(Value value);
  VReg New(RegClass reg_class) { return code_->NewVReg(reg_class, kRegisterFile[reg_class].bytes); }
  VReg NewVRegFor(Type type) { return New(ClassOf(type)); }
  // Emits a form with one result.
  VReg Make(RegClass reg_class, Opcode opcode, unsigned size, VRegs uses, int64_t immediate = 0);
  VReg Make(Opcode opcode, VRegs uses, int64_t immediate = 0) {
    return Make(kCore, opcode, 4, uses, immediate);
  }
  VReg Borrow(Value value);
  VReg Constant(uint64_t bits, RegClass reg_class = kCore);
  VReg QuadConstant(const PoolEntry& entry);
  // The bits of an integer constant, zero-extended.
  std::optional<uint32_t> AsWord(Value value) const {
    if (At(value).op() != Op::kConst) return std::nullopt;
    return At(value).unsigned_value();
  }
  bool IsExtended(Value value, Extension extension, unsigned depth = 0) const;
  // A register that holds the value extended to a word, if that takes no code.
  VReg FreelyExtended(Value value, Extension extension);
  VReg Extended(Value value, Extension extension);
  void KeepLowBit(VReg result, VReg source) { Emit(kAndRI, 4, {result, source}, 1); }
  void SelectTerminator(Inst inst);

  // ----- select_address.cc -----

  // The one maker of operands in program memory, for the given load or store.
  Memory AddressOf(Value pointer, Opcode access);
  std::optional<Memory> FrameAddress(Value pointer) const;
  bool ShouldFoldIndex(Value index) const;
  VReg AddressConstant(const Memory& memory);
  VReg SymbolAddress(SymbolId symbol, int32_t offset);
  VReg SelectIndex(Inst inst);
  VReg SelectTlsAddress(Inst inst);

  // ----- select_integer.cc -----

  // Leaves out those of `leading` that are none.
  MachineInst& EmitData(Opcode with_immediate, VRegs leading, const Source& source);
  VReg Compute(const Operation& operation);
  bool IsFoldableShift(Value value) const;
  Source ShiftedSource(Inst shift);
  VReg ShiftCount(Value count);
  Source SourceOf(Value value);
  Source SourceOf(uint32_t constant);
  Operation WithConstant(Opcode opcode, VReg first, Value constant);
  Operation Binary(Opcode opcode, Value a, Value b);
  Operation MoveOf(Value value);
  // For an operation that one data-processing instruction does.
  Operation OperationOf(Inst inst);
  VReg AddConstant(VReg augend, uint32_t addend);
  VReg SelectAdd(Inst inst);
  VReg TryFusedAdd(Value augend, Value addend);
  VReg SelectSub(Inst inst);
  void SelectCarryChain(Inst inst);
  Condition EmitOverflowing(Inst inst, VReg result);

  // ----- select_bits.cc -----

  VReg ExtractField(Value value, unsigned width, Extension extension);
  VReg SelectAnd(Inst inst);
  VReg SelectOr(Inst inst);
  VReg TryInsertField(Value kept, Value inserted);
  VReg SelectShift(Inst inst);
  VReg SelectFunnelShift(Inst inst);

  // ----- select_multiply.cc -----

  // `factor` times the constant, if at most one instruction leaves only a shift to do.
  std::optional<Source> Scaled(VReg factor, uint32_t constant);
  bool IsFoldableProduct(Value value) const;
  VReg Multiply(Inst inst, VReg addend = kNo<VReg>);
  void SelectMulWide(Inst inst);
  std::optional<Inst> TupleOf(Value low, Value high) const;
  bool SelectDoubleAccumulation(std::span<const Value> words);
  bool SelectAccumulation(std::span<const Value> words);
  VReg SelectDivide(Inst inst);

  // ----- select_condition.cc -----

  // Sets the flags, and returns the condition that they meet if the i1 is true.
  Condition SetFlags(Value condition);
  Condition Compare(IntPredicate predicate, Value a, Value b);
  Condition CompareWithConstant(IntPredicate predicate, VReg a, uint32_t constant);
  void TestForZero(Value value);
  Condition CompareWide(Inst inst);
  Condition CompareFloats(Inst inst);
  VReg ComputeIf(Condition condition, const Operation& operation, VReg otherwise);
  VReg SetIf(Condition condition);
  VReg SelectComparison(Value value);
  bool IsPredicable(Value value) const;
  VReg Choose(Condition condition, Value if_true, Value if_false);
  void SelectSelects(Value last);
  VReg SelectMinMax(Inst inst);

  // ----- select_memory.cc -----

  static Opcode LoadFor(Type type);
  static Opcode StoreFor(Type type);
  VReg Load(Type type, const Memory& memory, unsigned alignment = 4);
  void Store(Type type, VReg value, const Memory& memory, unsigned alignment = 4);
  Opcode AccessFor(Value access) const;
  bool GoesThroughCore(Inst access) const;
  bool CanStep(Value access, int32_t step, bool is_before) const;
  bool LeaveStepToAccess(Value step);
  Value FindStep(Value access) const;
  void SelectAccess(Value value);
  void AccessThroughCore(Value value, const Memory& memory);
  void FenceBefore(Inst access);
  void FenceAfter(Inst access);
  void SelectAtomicRmw(Value value);
  void SelectCmpXchg(Inst inst);
  void SelectAtomicPair(Inst inst);
  void SelectFrameOperation(Value value);

  // ----- select_float.cc -----

  VReg SelectFloat(Inst inst);
  VReg SelectMultiplyAdd(Inst inst);
  VReg SelectFloatCast(Inst inst);

  // ----- select_vector.cc and select_lanes.cc -----

  // Emits a form whose result is a Q register, for lanes of the type's size.
  VReg Packed(Opcode opcode, Type type, VRegs uses, int64_t immediate = 0) {
    return Make(kQuad, opcode, type.lane().bytes(), uses, immediate);
  }
  // For every operation that gives a vector, but for loads, calls and selects on an i1.
  VReg SelectVector(Inst inst);
  VReg TryFusedLanes(Inst inst);
  VReg HalfSource(Inst extension);
  VReg TryLong(Opcode on_signed, Opcode on_unsigned, Inst inst, VReg addend = kNo<VReg>);
  VReg Narrow(Inst inst);
  std::optional<unsigned> RightShiftOf(Value value) const;
  VReg TryFloatIdentity(Inst inst);
  VReg ShiftLanes(Inst inst);
  std::pair<VReg, bool> CompareLanes(Inst inst);
  std::pair<VReg, bool> CompareFloatLanes(Inst inst);
  VReg Half(VReg quad, unsigned half) { return Make(kDouble, kExtractPart, 8, {quad}, half); }
  VReg Splat(Type type, Value lane);
  VReg Build(Inst inst);
  VReg ExtractLane(Inst inst);
  VReg WithLane(Type type, VReg vector, Value lane, unsigned index);
  VReg Shuffle(Inst inst);
  bool SelectInterleavedPair(Value value);
  VReg TryPermutation(Type type, Value a, Value b, std::span<const uint32_t> lanes);
  VReg LookUpLanes(Type type, Value a, Value b, std::span<const uint32_t> lanes);

  // ----- select_intrinsic.cc and select_asm.cc -----

  void SelectBuiltin(Value value);
  // These say whether the operands fit.
  bool TryForm(const BuiltinCall& call, Instr form);
  bool TryLookUp(const BuiltinCall& call, bool keeps_others);
  void SelectAsm(Value value);

  // ----- select_call.cc -----

  void SelectParameters();
  void StoreCoreArguments(int32_t begin, int32_t end);
  VReg StackParameter(Value value);
  // For a float or a vector that arrives in core registers: lists their definitions,
  void ListWords(Type type, int32_t offset, Vector<Operand>& operands);
  // and once those are defined, makes the value from them, and from the stack past r3.
  void JoinWords(VReg result, int32_t offset, std::span<const Operand> operands);
  void Pass(Value value, Extension extension, ArgLocation location);
  void PassWords(VReg value, int32_t offset);
  void PassByValue(Value pointer, const ArgAttributes& attributes, int32_t offset);
  VReg LoadPartialWord(const Memory& memory, uint32_t size, uint32_t step);
  void ReplaceArguments(const ArgAssigner& assigner, bool is_variadic);
  void SelectCall(Value value, bool is_tail);
  bool CanJumpTo(Inst call);
  void SelectReturn(Inst inst);
  void SelectVaStart(Inst inst);

  Features features_;
  IdVector<Value, Request> requests_;
  uint32_t function_number_ = 0;
  IdVector<GlobalId, GlobalBase> global_bases_;
  Vector<ArgLocation> parameters_;
  Vector<ArgLocation> arguments_;  // Of the call being selected.
  ArgAssigner incoming_;
  bool starts_va_list_ = false;
  VReg return_address_ = kNo<VReg>;
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SELECTOR_H_
