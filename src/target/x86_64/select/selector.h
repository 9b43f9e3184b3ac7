// Instruction selection for x86-64. Each select_*.cc file has one family of operations.
//
// Integers narrower than 32 bits are computed at 32. The bits of a register above its value's width
// are undefined, except that an i1 is 0 or 1 as a byte; ZeroedBits says when they are known to be
// zero, and the selection of each operation must keep what it promises.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SELECTOR_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SELECTOR_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "src/ir/symbol.h"
#include "src/machine/policy.h"
#include "src/machine/select/call_lowering.h"
#include "src/machine/subtarget.h"
#include "src/target/x86_64/isa/features.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/pseudo.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/select/abi.h"

namespace floe::x86_64 {

class ShuffleMask;

class InstSelector : public CallSelector<InstSelector> {
 public:
  explicit InstSelector(const Policy& policy) : CallSelector(policy) {}

  absl::Status Run(Cfg& cfg, const BlockOrder& order, const Subtarget& subtarget, MachineCfg& code);
  // Of the last function's stack arguments.
  uint64_t incoming_bytes() const { return incoming_.stack_bytes(); }

 private:
  friend class Selector<InstSelector>;
  friend class CallSelector<InstSelector>;

  // The forms of one arithmetic operation.
  struct AluForms {
    Opcode rr, ri, rm, mr, mi;
  };
  // The forms of one shift. Only some have a form for BMI2.
  struct ShiftForms {
    Opcode ri, rc, rrr;
  };

  // Lanes of all ones where a comparison holds or, if it is inverted, where it does not.
  struct LaneMask {
    VReg vreg;
    bool is_inverted;
  };
  class Shuffler;
  class WideShuffler;

  // The size at which an integer of this type is computed.
  static unsigned SizeFor(Type type) { return type.bits() <= 32 ? 4 : 8; }
  // The bytes that moving the type's register must carry.
  static unsigned RegisterBytes(Type type) { return type == kF80 ? 16 : type.bytes(); }

  // ----- select.cc: dispatch, constants, and what needs no code -----

  void Select(Value value);
  VReg NewVRegFor(Type type) {
    return type.is_int() ? NewGpr(SizeFor(type)) : NewXmm(RegisterBytes(type));
  }
  VReg NewGpr(unsigned size) { return code_->NewVReg(kGpr, size); }
  VReg NewXmm(unsigned size = 16) { return code_->NewVReg(kXmm, size); }
  VReg Borrow(Value value);
  VReg IntConstant(uint64_t bits, unsigned size);
  // Of 4, 8, 16 or 32 bytes.
  VReg XmmConstant(PoolEntry entry);
  VReg AddressConstant(const Memory& memory);
  // The value as the immediate of an instruction that works on its type.
  std::optional<int32_t> AsImmediate(Value value) const;
  // The bits of the value's register from its width up to this many are zero.
  unsigned ZeroedBits(Value value, unsigned depth = 0) const;
  // A register that holds the value extended to `size` bytes.
  VReg Extended(Value value, Extension extension, unsigned size = 4);
  void Extend(VReg result, Value value, Extension extension, unsigned size);
  void SelectCast(Value value);
  // Does the steps of a loop's counters just before the terminator, and before `comparison` if the
  // terminator is going to make one.
  void SelectSteps(Value comparison);
  void SelectTerminator(Value value);

  // ----- select_address.cc -----

  // The one maker of operands in program memory.
  Memory AddressOf(Value pointer);
  Memory AddressOf(Inst access);
  // The operand that makes the value's load, if the instruction being selected may do that.
  std::optional<Memory> FoldLoad(Value value);
  std::optional<Memory> FixedAddress(Value value, int64_t offset) const;
  bool ShouldFoldIndex(Value index) const;
  void AddIndex(Memory& memory, Value index, uint32_t scale);
  VReg AddressFromGot(SymbolId symbol, int32_t offset);
  void SelectAddress(Value value);
  void SelectTlsAddress(Value value);

  // ----- select_integer.cc -----

  static const AluForms* FormsOf(Op op);
  bool SelectWithCarry(Value value, Value total, Value term, bool adds);
  void SelectAdd(Value value);
  void SelectAnd(Value value);
  // The word whose highest set bit `inst` finds by way of a count of leading zeros, or none.
  Value WordOfTopBit(Inst inst) const;
  void SelectAlu(Value value);
  void Alu(const AluForms& forms, unsigned size, VReg result, Value a, Value b, bool commutes);
  void SelectMul(Value value);
  void MultiplyBy(unsigned size, VReg result, VReg factor, int64_t constant);
  void SelectDivide(Value value);
  void SelectShift(Value value);
  VReg ShiftCount(Value count, unsigned bits);
  void SelectFunnelShift(Value value);
  void SelectBitCount(Value value);
  void SelectBswap(Value value);
  Condition EmitOverflowing(Inst inst, VReg result);
  void SelectOverflow(Value value);
  void SelectCarryChain(Value value);
  void SelectMulWide(Value value);
  // Emits a form with one result, one use and perhaps an immediate, into a new register.
  VReg Compute(Opcode opcode, unsigned size, VReg a, int64_t immediate = 0);
  VReg Compute(Opcode opcode, unsigned size, VReg a, VReg b);

  // ----- select_condition.cc -----

  // If an overflowing operation comes just before the instruction being selected, leaves it to that
  // and returns the register for its first result.
  VReg TakeOverTuple(Value tuple);
  // Sets the flags, and returns the condition that they meet if the i1 is true. Only a branch can
  // take one of the conditions of two flags that pseudo.h adds.
  Condition SetFlags(Value condition, bool is_for_branch = false);
  Condition Compare(IntPredicate predicate, Value a, Value b);
  Condition TestBits(Inst mask);
  Condition CompareWide(Inst inst);
  Condition CompareFloats(Inst inst);
  void SetIf(VReg result, Condition condition);
  void MoveIf(unsigned size, VReg result, Condition condition, VReg if_true, VReg if_false);
  void SelectComparison(Value value);
  void SelectSelect(Value value);
  void SelectMinMax(Value value);
  void SelectAbs(Value value);

  // ----- select_memory.cc -----

  static Opcode LoadFor(Type type);
  static Opcode StoreFor(Type type);
  void Load(Type type, VReg result, const Memory& memory);
  void Store(const Memory& memory, Value value);
  void SelectStore(Value value);
  bool SelectUpdate(Inst store);
  void SelectAtomicRmw(Value value);
  void SelectCmpXchg(Value value);
  void CopyBytes(const Memory& to, const Memory& from, uint32_t size);
  void SelectFrameOperation(Value value);

  // ----- select_system.cc -----

  void SelectProcessorQuery(Value value);
  void SetRoundingMode(Value mode);
  void SelectCmpXchgPair(Value value);

  // ----- select_float.cc -----

  // `rr` is a form with a memory twin and one result. The last of its uses may be a folded load.
  void EmitSse(Opcode rr, VReg result, Value a, int64_t immediate = 0);
  void EmitSse(Opcode rr, VReg result, Value a, Value b, int64_t immediate = 0);
  // The vector that this one is a bitcast of, if nothing else needs the cast.
  Value Uncast(Value value) const;
  void SelectFloat(Value value);
  void SelectFusedSum(Value value);
  void SelectSignOperation(Value value);
  void SelectFloatCast(Value value);
  void SelectFloatSelect(Value value);
  // The low lane is all ones if the comparison holds, else zero. None for kOne and kUeq.
  VReg ComparisonMask(Inst comparison);
  // The form that makes a select of its two values the lesser or the greater, or kNop.
  Opcode MinOrMaxForm(Inst select) const;

  // ----- select_x87.cc -----

  // For arithmetic on an x86_fp80, and conversions from or to one.
  void SelectX87(Value value);
  Memory X87Scratch();
  bool IsFoldableX87(Value value) const;
  // `depth` is no less than what the stack holds already.
  void Push(Value value, unsigned depth = 0);
  void PushResultOf(Inst inst, unsigned depth);
  void PushReturned(Inst ret);
  // Drops the value if `result` is none.
  void Pop(VReg result);
  void PopTruncated();
  void LoadExtended(VReg result, const Memory& memory);
  void StoreExtended(const Memory& memory, Value value);
  // Sets the flags as ucomisd does.
  void CompareExtended(Value a, Value b);

  // ----- select_vector.cc -----

  // For every operation that gives or takes a vector, but for loads, stores, calls, bitcasts and
  // selects on an i1.
  void SelectVector(Value value);
  void SelectMaskedAccess(Value value);
  // The rest give their result in a register of their own choosing.
  VReg VectorResult(Inst inst);
  bool Supports(Opcode form) const {
    return form != Opcode::kNop && features_.has(RequiredFeature(form));
  }
  // These work on vectors of `vector_bytes_`.
  VReg NewVector() { return NewXmm(vector_bytes_); }
  VReg Packed(Opcode opcode, VReg a, int immediate = 0);
  VReg Packed(Opcode opcode, VReg a, VReg b, int immediate = 0);
  VReg Packed(Opcode opcode, Value a, Value b);
  // A vector whose lanes have `width` bytes and are all alike.
  VReg RepeatedConstant(uint64_t lane, unsigned width);
  // The same 16 bytes in each half.
  VReg RepeatedHalves(uint64_t low, uint64_t high);
  // `sse` is a form that has its mask in xmm0.
  void EmitBlend(Opcode sse, VReg result, VReg if_false, VReg if_true, VReg mask);
  // No lane has a bit set at or above this one.
  unsigned ActiveBits(Value vector, unsigned depth = 0) const;
  // Whether each lane is known to be such an extension of its own low half.
  bool FitsHalfLane(Value vector, Extension extension) const;
  // Each odd doubleword, in the place of the even one below it.
  VReg OddLanes(Value vector);
  VReg MultiplyDoublewords(Value a, Value b);
  VReg MultiplyDoublewordsHigh(Inst inst);
  VReg MultiplyQuadwords(Value a, Value b);
  VReg ShiftLanes(Inst inst);
  VReg ShiftBytes(Op op, VReg source, int count);
  LaneMask CompareLanes(Inst inst);
  VReg GreaterLanes(Value a, Value b, bool is_signed);
  VReg CompareFloatLanes(Inst inst);
  VReg BlendLanes(Inst inst);

  // ----- select_lanes.cc -----

  // The other lanes hold nothing.
  VReg IntoLowLane(Value scalar);
  bool IsZeroVector(VReg vreg) const {
    return vreg != kNo<VReg> && (vreg == zero_vectors_[0] || vreg == zero_vectors_[1]);
  }
  // A form that reads just the low `bytes` of the vector, and takes them from memory if it can.
  VReg FromLowBytes(Opcode rr, Value vector, unsigned bytes);
  bool CanInsert(Type lane) const;
  VReg WithLane(Type type, VReg vector, Value scalar, int index);
  VReg InsertLanes(Inst last);
  VReg Splat(Type type, Value scalar);
  VReg Build(Type type, std::span<const Value> lanes);
  VReg BuildByUnpacking(Type type, std::span<const Value> lanes);
  VReg ExtractLane(Value vector, int index);
  VReg ShuffleLanes(Inst inst);
  VReg ExtendLowLanes(Value source, Type to, bool is_signed);
  VReg ExtendHalf(Inst inst);
  VReg Narrow(Inst inst);
  VReg ConvertDoubles(Inst inst);
  VReg SignBits(Value vector);

  // ----- select_shuffle.cc -----

  // One source may be none, if the mask doesn't read it.
  VReg Shuffle(Type type, VReg a, VReg b, const ShuffleMask& mask);
  // Interleaves lanes of `width` bytes from the low halves (0) or the high ones (1).
  VReg Unpack(unsigned width, bool is_float, unsigned half, VReg a, VReg b);

  // ----- select_asm.cc and select_intrinsic.cc -----

  void SelectBuiltin(Value value);
  void SelectAsm(Value value);
  class IntrinsicSelector;

  // ----- select_ymm.cc -----

  // A ymm register that a call or the function's caller fills, and who wants each of its halves.
  struct Arrival {
    VReg whole;
    VReg low;
    VReg high;
  };
  using Arrivals = llvm::SmallVector<Arrival, 4>;
  // These widen the operand that was last listed for `reg`, and list one if there is none.
  Arrival ReceiveUpperHalf(Vector<Operand>& operands, Reg reg, VReg high);
  void PassUpperHalf(Reg reg, Value low, Value high);
  void Split(std::span<const Arrival> arrivals);
  // The size of the call or return whose operands have just been listed.
  unsigned TakeListedSize() { return std::exchange(lists_ymm_, false) ? kYmmBytes : 8; }
  VReg JoinHalves(Value low, Value high);
  VReg ShuffleWide(Inst inst);
  // For a shuffle whose result is wider or narrower than its operands.
  VReg Resize(Inst inst);
  void UntieResults();

  // ----- select_call.cc -----

  void AssignParameters();
  void SelectParameters();
  void SaveVariadicRegisters();
  VReg StackParameter(Value value);
  void SelectCall(Value value, bool is_tail);
  bool AvoidsPlt(SymbolId callee) const;
  // Whether the call must carry a prefix that exempts it from branch tracking.
  bool IsUntracked(Inst call) const;
  void PassArguments(Inst call, bool is_tail);
  void ForwardVariadicRegisters(const ArgAssigner& assigner);
  void KeepLowBit(VReg result, VReg source) { Emit(kAndRI, 4, {result, source}, 1); }
  void SelectReturn(Value value);
  bool CanJumpTo(Inst call) const;
  void SelectVaStart(Value value);

  Features features_;
  IdVector<PoolId, VReg> pool_constants_;
  VReg zero_vectors_[2] = {};   // Of 16 bytes and of 32.
  unsigned vector_bytes_ = 16;  // Of the instruction being selected.
  bool lists_ymm_ = false;
  Vector<ArgLocation> parameters_;
  ArgAssigner incoming_ = ArgAssigner::ForArguments({});
  Value result_address_ = kNo<Value>;  // The parameter that is `sret`.
  SlotId register_save_area_ = kNo<SlotId>;
  bool is_far_ = false;  // Under the large code model.
  SlotId x87_scratch_ = kNo<SlotId>;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SELECTOR_H_
