// A function while it is being built.
//
// Instructions go straight into a Cfg's tables, but the user may fill blocks in any order, so their
// bodies and phis are chained here and only laid out by Finish. Each misuse is caught by the call
// that commits it, but for those that take the whole graph to see, which Finish finds.
//
// After a misuse, the rest of the call may go on with dummy operands: nothing reads what it makes.

#ifndef FLOE_SRC_INPUT_BUILDER_FUNCTION_DRAFT_H_
#define FLOE_SRC_INPUT_BUILDER_FUNCTION_DRAFT_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "src/analysis/block_order.h"
#include "src/analysis/dominators.h"
#include "src/input/builder/builder_types.h"
#include "src/input/builder/module_draft.h"
#include "src/input/builder/types.h"
#include "src/ir/cfg.h"
#include "src/ir/source_location.h"
#include "src/support/strings.h"

namespace floe::builder {

// A value of the IR, with the type that the user knows it by.
struct Operand {
  const TypeFacts& facts() const { return FactsOf(type); }

  Value value = kNo<Value>;
  ValueType type = ValueType::kVoid;
};

struct DominanceScratch {
  BlockOrder order;
  Dominators dominators;
};

class FunctionDraft {
 public:
  FunctionDraft(ModuleDraft& module, GlobalId function);

  ModuleDraft& module() const { return module_; }
  const Prototype& prototype() const { return module_.prototype(cfg_.function()); }
  Cfg& cfg() { return cfg_; }
  const Cfg& cfg() const { return cfg_; }
  bool ok() const { return module_.is_open(); }

  // ----- One call of the user's -----

  // Each starts a call, which messages then name, and says whether it should go on.
  bool Begin(const char* call) {
    if (!ok()) return false;
    place_ = {current_, blocks_[current_].size + 1, call};
    return true;
  }
  bool BeginInstruction(const char* call);

  // Gives an empty handle, for the call to return.
  template <typename... Pieces>
  [[gnu::cold]] ValueRef Fail(const Pieces&... pieces) {
    FailAt(place_, Concat(pieces...));
    return {};
  }
  // Fails unless values can have the type.
  bool Expect(ValueType type);

  // `role` is what messages call the handle.
  Operand Use(ValueRef ref, const char* role) { return UseIn(current_, ref, role); }
  Value Use(ValueRef ref, ValueType type, const char* role);
  NodeId Use(BlockRef ref, const char* role);
  // The address of the variable's slot, and the type of what that holds.
  Operand Use(VariableRef ref);
  GlobalId Use(SymbolRef ref);
  ValueType TypeOf(ValueRef ref) const;

  // Fails unless the number fits the type, which is no float.
  Value Constant(ValueType type, int64_t number);
  Value Emit(Inst inst);
  ValueRef Define(Value value, ValueType type) { return Define({value, type}, kNo<PhiId>); }
  // Ends the current block, whose edges AddEdge then gives in order.
  void Terminate(Inst inst);
  void AddEdge(BlockRef target, const char* role);

  BlockRef NewBlock(std::string_view name);
  BlockRef current_block() const { return {HandleOf(block_tag_, current_)}; }
  void set_current(NodeId node) { current_ = node; }
  void SetLocation(std::string_view file, uint32_t line, uint32_t column);
  VariableRef NewVariable(ValueType type);
  ValueRef NewPhi(ValueType type);
  void AddIncoming(ValueRef phi, BlockRef from, ValueRef value);

  // ----- The whole -----

  void Finish(DominanceScratch& scratch);
  // Variables are slots in the finished Cfg.
  bool has_variables() const { return !variables_.empty(); }

 private:
  enum class DefinitionId : uint32_t {};
  enum class VariableId : uint32_t {};
  enum class PhiId : uint32_t {};
  enum class IncomingId : uint32_t {};

  // Where the user made a call. The instructions of a block count from 1.
  struct Place {
    NodeId node;
    uint32_t number;
    const char* call;
  };

  // What a ValueRef names.
  struct Definition {
    Operand operand;
    NodeId node;  // It may be used in the nodes that this one dominates.
    PhiId phi;
  };

  struct Block {
    std::string_view name = {};
    uint32_t size = 0;  // As the user counts.
    bool is_terminated = false;
    // Chains: through next_inst_, Phi::next and next_in_edge_.
    Value first_inst = kNo<Value>;
    Value last_inst = kNo<Value>;
    PhiId first_phi = kNo<PhiId>;
    EdgeId first_in_edge = kNo<EdgeId>;
    // For ConnectPhis: the last target and the last phi that met this block as a predecessor.
    NodeId target = kNo<NodeId>;
    PhiId phi = kNo<PhiId>;
    ValueList args = ValueList::kEmpty;
  };

  struct Phi {
    Value value;
    Place place;
    PhiId next;
    IncomingId first_incoming = kNo<IncomingId>;
  };

  struct Incoming {
    NodeId from;
    Value value;
    IncomingId next;
  };

  // A use that is sound only if `definer` dominates `user`.
  struct DistantUse {
    NodeId definer;
    NodeId user;
    Place place;
    const char* role;
  };

  [[gnu::cold]] void FailAt(Place place, std::string_view fault);
  [[gnu::cold]] void FailHandle(uint64_t handle, const char* role, const char* expected);
  std::string Describe(NodeId node) const;
  ValueRef Define(Operand operand, PhiId phi);
  Operand UseIn(NodeId user, ValueRef ref, const char* role);
  Value NewChained(Inst inst, Value next);

  void LayOut(NodeId node);
  void ConnectPhis(NodeId node);
  void CheckIncoming(PhiId phi, uint32_t num_predecessors);
  void CheckDominance(DominanceScratch& scratch);

  ModuleDraft& module_;
  const uint32_t value_tag_;
  const uint32_t block_tag_;
  const uint32_t variable_tag_;
  Cfg cfg_;
  NodeId current_ = NodeId::kEntry;
  Place place_ = {};
  LocationId location_ = kNo<LocationId>;  // In the source.

  IdVector<DefinitionId, Definition> definitions_;
  IdVector<NodeId, Block> blocks_;
  IdVector<VariableId, Operand> variables_;
  IdVector<PhiId, Phi> phis_;
  IdVector<IncomingId, Incoming> incoming_;
  IdVector<Value, Value> next_inst_;
  IdVector<EdgeId, EdgeId> next_in_edge_;
  Vector<DistantUse> distant_uses_;
};

}  // namespace floe::builder

#endif  // FLOE_SRC_INPUT_BUILDER_FUNCTION_DRAFT_H_
