// Decodes one function body into a Cfg, in a single pass over its records.
//
// LLVM numbers values in one sequence: globals, the module's constants, then the function's
// parameters, constants and instructions. `values_` maps those numbers to the Cfg's. A global or a
// constant gets its entry when it is first used, so a body costs nothing for those that it ignores.
//
// The methods are spread over files by subject, as the headings below say.

#ifndef FLOE_SRC_INPUT_BITCODE_BODY_BODY_READER_H_
#define FLOE_SRC_INPUT_BITCODE_BODY_BODY_READER_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "src/input/bitcode/body/alias_tags.h"
#include "src/input/bitcode/body/debug/location_reader.h"
#include "src/input/bitcode/module/module_tables.h"
#include "src/ir/cfg.h"
#include "src/ir/inline_asm.h"

namespace floe::bitcode {

class BodyReader {
 public:
  BodyReader(const Module& module, const ModuleTables& tables);

  absl::Status Read(GlobalId function, Cfg& cfg);
  // Reads only the signature, also of a declaration, and says whether that went well.
  bool ReadPrototype(GlobalId function, Cfg& cfg) {
    Start(function, cfg);
    return errors_.ok();
  }
  uint32_t num_instructions() const { return num_instructions_; }

 private:
  struct NodeInfo {
    uint32_t first_phi = 0;          // In phis_.
    uint32_t terminator_number = 0;  // Among LLVM's instructions.
    EdgeId last_edge_in = kNo<EdgeId>;
    uint32_t num_edges_in = 0;
    LabelId label = kNo<LabelId>;
    bool unwinds = false;  // It ends in an invoke of a real function.
    // While the phis of `successor` are being connected: what this node passes to them.
    NodeId successor = kNo<NodeId>;
    ValueList args = ValueList::kEmpty;
  };
  struct PhiInput {
    uint32_t value_number;
    NodeId from;
  };
  struct Phi {
    Value value;
    uint32_t first_input;
    uint32_t num_inputs;
  };
  struct IntrinsicCall {
    const Intrinsic& intrinsic;
    Type type;
    const AttributeList& attributes;
    bool may_reassociate;
  };

  // ----- Operands -----

  // Operands count backwards from the instruction, modulo 2^32.
  uint32_t TakeValueNumber() { return next_number_ - static_cast<uint32_t>(record_.Take()); }

  // `type` is what to assume if the value is not defined yet.
  Value ValueOf(uint32_t number, Type type) {
    if (number < values_.size() && values_[number] != kNo<Value>) [[likely]] {
      return values_[number];
    }
    return FirstUse(number, type);
  }
  Value Checked(Value value, Type type) {
    if (TypeOf(value) == type) [[likely]] {
      return value;
    }
    return Fail("an operand has the wrong type", type);
  }
  // An operand whose type the instruction implies.
  Value TakeValue(Type type) { return Checked(ValueOf(TakeValueNumber(), type), type); }
  // Any other. Its type follows it if it is not defined yet.
  Value TakeValue() {
    const uint32_t number = TakeValueNumber();
    return ValueOf(number, number < next_number_ ? kVoid : TakeValueType());
  }
  Value TakePointer() { return Checked(TakeValue(), pointer_type_); }
  const LlvmType& TakeType() { return tables_.types.At(record_.Take(), errors_); }
  Type TakeValueType() { return ValueType(TakeType()); }
  Type ValueType(const LlvmType& type) {
    if (!type.ir.is_void()) [[likely]] {
      return type.ir;
    }
    errors_.Unsupported(type.refusal);
    return kI8;
  }
  Type TypeOf(Value value) const { return cfg_->type(value); }
  Inst InstOf(Value value) const { return (*cfg_)[value]; }

  // Gives the next value number its meaning.
  void Define(Value value) {
    if (next_number_ == values_.size()) [[likely]] {
      values_.push_back(value);
    } else {
      DefineAfterForwardUse(value);
    }
    ++next_number_;
  }
  [[gnu::always_inline]] Value Emit(Inst inst) {
    const Value value = cfg_->New(inst);
    if (prologue_depth_ == 0) [[likely]] {
      cfg_->Place(value, inst.op());
    } else {
      prologue_.push_back(value);
    }
    return value;
  }

  // ----- body_reader.cc: the function as a whole -----

  void Start(GlobalId function, Cfg& cfg);
  void DeclareNodes(const Block& body);
  void ReadNestedBlock(const Block& block);
  void ReadAttachments(const Block& block);
  void CheckOwnAttachments();
  void ReadAliasTag(Value access);
  void ReadLoopHints();
  void ReadWeights(IdRange<EdgeId> edges);
  void Finish();
  void DropUnusedPairs();
  void DropLifetimes();
  void ReadAssumption();
  void AssumeLoadsNonNull();
  void LearnEffects(const AttributeList& attributes, CallSite& site) const;
  void PlacePrologue();

  // ----- control.cc: terminators and phis -----

  NodeId TakeNode();
  void AddEdge(NodeId to);
  void Terminate(Op op, Value operand = {}, ValueList list = ValueList::kEmpty);
  void ReadBranch();
  void WeighByExpectation(Value condition);
  void JumpAlong(EdgeId id);
  void ReadSwitch();
  bool AreDistinct(std::span<const Value> constants);
  void ReadIndirectBranch();
  void ReadReturn();
  void ReadPhi();
  void ConnectPhis(NodeId node);
  LabelId LabelOf(uint64_t block);

  // ----- values.cc: constants and forward references -----

  [[gnu::cold]] Value Fail(const char* damage, Type type = kI8);
  void CheckSize();
  Value FirstUse(uint32_t number, Type type);
  Value ForwardUse(uint32_t number, Type type);
  void DefineAfterForwardUse(Value value);
  const Constant* FindConstant(uint64_t number) const;
  Value ConstantOperand(uint64_t number);
  Value AddressOf(const Symbol& symbol);
  Value Materialize(const Constant& constant, Type type);
  Value MaterializeWords(const Constant& constant, Type type);
  Value MaterializeParts(const Constant& constant, Type type);
  Value MaterializeBlockAddress(const Constant& constant);
  Value MaterializeExpression(const Constant& constant, Type type);

  // ----- instructions.cc: the records of ordinary instructions -----

  void ReadRecords(Cursor& cursor);
  void ReadDebugRecord();
  inline void ReadInstruction();
  void ReadGep();
  void ReadAlloca();
  void ReadLoad(bool is_atomic);
  void ReadStore(bool is_atomic);
  void ReadAtomicRmw();
  void ReadCmpXchg();
  void ReadExtractValue();
  void ReadInsertValue();
  Access TakeAccess(Type type, bool is_atomic);
  uint8_t DecodeAlignment(uint64_t field, Type type);
  Ordering TakeOrdering();

  // ----- operations.cc: what instructions and constant expressions share -----

  Value Unary(uint64_t code, Value operand);
  Value Binary(uint64_t code, Value left, Value right, uint64_t flags);
  Value Compare(uint64_t predicate, Value left, Value right);
  Value Cast(uint64_t code, Value operand, Type type);
  Value Resize(Value integer, Type type, Op extension);
  Value Select(Value condition, Value if_true, Value if_false);
  Value Freeze(Value operand);
  Value Gep(const LlvmType& source, std::span<const Value> operands);
  Value VectorGep(const LlvmType& source, std::span<const Value> operands, Type type);
  Value AddIndex(Value address, Value index, uint64_t stride);
  Value AddOffset(Value address, uint64_t offset);
  Value ExtractLane(Value vector, Value index);
  Value InsertLane(Value vector, Value lane, Value index);
  Value Shuffle(Value a, Value b, uint64_t mask_number);
  Type FieldType(Type aggregate, uint64_t field);
  Value ExtractField(Value aggregate, uint64_t field);
  Value WithFlag(Inst tuple, Type type, Type pair);
  Value Pair(Value first, Value second, Type pair);

  // ----- calls.cc -----

  Signature SignatureOf(const LlvmType& type, const AttributeList& attributes, uint32_t convention);
  void CheckPointerArguments(const Signature& signature, std::span<const Value> values);
  void ReadCall();
  void ReadCallee(const AttributeList& attributes, uint32_t convention, uint64_t fast_math,
                  CallSite site);
  void TakeArguments(const LlvmType& type);
  void MergeCallee(const Symbol& callee, const LlvmType& type, CallSite& site);

  // ----- intrinsics.cc -----

  void ReadIntrinsicCall(const Symbol& callee, const AttributeList& attributes, uint64_t fast_math);
  void ReadLifetime(const LlvmType& type, bool begins);
  Value Lower(const IntrinsicCall& call);
  uint32_t Immediate(Value argument);
  Value LowerOrderedReduce(const IntrinsicCall& call);
  Value LowerMinMaxNumber(const IntrinsicCall& call);
  Value LowerThroughMemory(const IntrinsicCall& call);
  Value LowerMemory(const IntrinsicCall& call);
  Value LowerMasked(const IntrinsicCall& call);

  // ----- rare_intrinsics.cc -----

  // With operands_ as the arguments.
  Value CallHelper(std::string_view name, Type result, const CallSite& site = {});
  void ReadConstrainedCall(const LlvmType& type, const IntrinsicCall& call);
  Value LowerConstrainedCompare();
  Value LowerCanonicalize(Type type);
  Value LowerHalfBits(Type type);
  Value LowerEnvironment(const IntrinsicCall& call);
  Value LowerFixedPoint(const IntrinsicCall& call);
  Value LowerCarrylessProduct(Type type);
  Value LowerElementwiseAtomic(const IntrinsicCall& call);
  Value LowerJump(const IntrinsicCall& call);
  Value LowerTrap(const IntrinsicCall& call);

  // ----- vector_intrinsics.cc -----

  Value Uniform(Type type, uint64_t number);
  Value LaneNumbers(Type type);
  Value FirstLanes(Value count, Type mask);
  Value PickLanes(Value a, Value b);
  Value Stride(Value a, Value b, uint32_t count, uint32_t first, uint32_t step = 1);
  Value LowerVectorIntrinsic(const IntrinsicCall& call);
  Value LowerCompressed(const IntrinsicCall& call);
  Value LowerSubvector(Type type);
  Value LowerSplice(const IntrinsicCall& call);
  Value LowerInterleave(Type type);
  Value LowerDeinterleave(Type type);
  Value LowerPartialReduce(const IntrinsicCall& call);
  Value LowerCompress(Type type);
  Value LowerLastActive();
  Value LowerMatch(Type type);
  Value LowerHistogram(Op op);

  // ----- builtins.cc -----

  void ReadTargetIntrinsicCall(const Symbol& callee);
  void ReadAsmCall(const Constant& callee, const LlvmType& type, const AttributeList& attributes);
  void StoreAsmOutput(Value address, Value value, uint64_t bytes);
  bool ListAsmOperands(const AsmConstraints& constraints, Type returned, Vector<Value>& values);

  // ----- exceptions.cc -----

  GlobalId GlobalNamedBy(Value value);
  uint32_t TypeNumber(GlobalId type);
  GlobalId Personality();
  void ReadInvoke();
  void ReadFilter(Vector<uint32_t>& types);
  void ReadLandingPad();
  std::array<Value, 2> AppendLandingPad();
  void ReadResume();
  void ConnectPads();
  void AddLandingNodes(NodeId pad);

  const Module& module_;
  const ModuleTables& tables_;
  const Type pointer_type_;
  Cfg* cfg_ = nullptr;
  const AttributeList* own_attributes_ = nullptr;  // Of the function being read.
  FirstError errors_;
  Record record_;

  Vector<Value> values_;  // Past next_number_, it holds the placeholders of forward references.
  uint32_t next_number_ = 0;
  uint32_t max_number_ = 0;
  Vector<uint32_t> module_values_used_;
  ConstantPool constants_;
  Metadata own_metadata_;
  const Metadata* metadata_ = nullptr;  // That, or what the debug reader has kept.
  AliasTagReader alias_tags_;
  std::optional<LocationReader> locations_;      // If the module has debug information.
  Vector<std::pair<uint32_t, Value>> accesses_;  // With their numbers, if hints are kept.
  Vector<Value> nonnull_loads_;

  // The code of constant expressions, which goes at the top of the entry node.
  Vector<Value> prologue_;
  uint32_t prologue_depth_ = 0;

  uint32_t num_instructions_ = 0;
  uint64_t unexpanded_size_ = 0;  // Of what takes far more room than Cfg::size counts for it.
  uint32_t num_finished_nodes_ = 0;
  bool has_operand_bundle_ = false;
  // Of the last llvm.expect: a value, and what it is likely to be.
  std::optional<std::pair<Value, Value>> expectation_;
  IdVector<NodeId, NodeInfo> nodes_;
  IdVector<EdgeId, EdgeId> previous_edge_in_;
  Vector<Phi> phis_;
  Vector<PhiInput> phi_inputs_;
  Vector<EdgeId> certain_edges_;  // Of branches on constants.
  Vector<Value> pairs_;           // The kBuilds of two results into the struct that LLVM has.
  IdVector<HandlerId, NodeId> pads_;
  uint32_t num_unlanded_invokes_ = 0;
  std::map<GlobalId, uint32_t> type_numbers_;

  // Scratch.
  Vector<Value> operands_;
  Vector<uint64_t> words_;
  Vector<uint32_t> lanes_;
  IdVector<Value, bool> is_used_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_BODY_BODY_READER_H_
