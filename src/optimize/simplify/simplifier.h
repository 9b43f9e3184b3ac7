// An editor that simplifies each instruction as it is made: it folds constants, applies identities,
// reuses equal values from dominating nodes, and forwards stores to loads.
//
// Its nodes must be started in an order in which each follows all but its back edges.

#ifndef FLOE_SRC_OPTIMIZE_SIMPLIFY_SIMPLIFIER_H_
#define FLOE_SRC_OPTIMIZE_SIMPLIFY_SIMPLIFIER_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/analysis/alias.h"
#include "src/ir/editor.h"
#include "src/optimize/simplify/dominator_path.h"
#include "src/optimize/simplify/value_table.h"

namespace floe {

class Simplifier final : public Editor {
 public:
  // The state of memory at some point, as in LLVM's MemorySSA.
  enum class MemoryId : uint32_t { kAtEntry };
  enum class FactId : uint32_t {};

  // What a simplifier reuses from function to function.
  struct Storage {
    // A write, a join of different states, or else a state of which nothing is known.
    struct Memory {
      Value write = kNo<Value>;
      MemoryId previous = kNo<MemoryId>;  // Of a join, the state that its dominator ends in.
      uint32_t first_input = 0;
      uint32_t num_inputs = 0;
    };

    // A value's relation to another, throughout what the node dominates.
    struct Fact {
      Value other;
      NodeId node;
      FactId previous;  // Of the same value.
      IntPredicate predicate;
    };

    DominatorPath dominators;
    ValueTable values;
    IdVector<Value, uint64_t> possible_ones;
    IdVector<Value, FactId> last_facts;
    IdVector<FactId, Fact> facts;
    IdVector<MemoryId, Memory> memories;
    Vector<MemoryId> join_inputs;
    IdVector<NodeId, MemoryId> memory_after;
  };

  // Starts the entry node of an empty function.
  Simplifier(Cfg& cfg, Storage& storage, uint32_t expected_size);

  const DominatorPath& dominators() const { return s_.dominators; }
  // The current node must have ended. `predecessors` is empty if more may come.
  void Enter(NodeId node, NodeId dominator, std::span<const NodeId> predecessors);
  // The condition has this value throughout what the current node dominates.
  void Assume(Value condition, bool holds);
  void Assume(IntPredicate predicate, Value x, Value y);
  // The value itself, or the constant that it is known to be.
  Value Decide(Value value);

  Value Emit(Inst inst) override;

 private:
  // ----- simplifier.cc -----

  Value Number(Inst inst);
  Value AppendWithFacts(Inst inst);
  // The bits that may be set, of an integer of at most 64 bits. For any other type, all.
  uint64_t PossibleOnes(Value value) const;
  uint64_t PossibleOnes(Inst inst) const;
  bool IsNonNegative(Value value) const;

  // ----- ranges.cc -----

  struct Range;
  // A set of the ways in which two integers may compare.
  using Outcomes = uint8_t;

  std::optional<bool> Holds(IntPredicate predicate, Value x, Value y) const;
  Range RangeOf(Value value, int depth = 1) const;
  Outcomes Recall(Value x, Value y) const;
  Outcomes Derive(Value x, Value y) const;
  Outcomes Infer(Value x, Value y) const;
  template <typename Visitor>
  void ForEachFact(Value value, Visitor visit) const;
  Value EmitAssumption(Inst assumption);

  // ----- algebra.cc. Each gives none if it finds nothing better. -----

  Value Rewrite(Inst inst);
  Value RewriteWithConstant(Inst inst, int64_t number);
  Value RewriteShift(Inst inst, uint32_t count);
  Value RewriteSubtraction(Inst inst);
  Value RewriteRotation(Inst inst);
  Value FoldResult(Inst result);
  Value RewriteComparison(Inst inst);
  Value RewriteComparison(IntPredicate predicate, Value x, Inst constant);
  Value RewriteSelect(Inst inst);
  Value RewriteExtension(Inst inst);
  Value RewriteTruncation(Inst inst);
  Value RewriteOffset(Value base, int64_t offset);
  Value RewriteIndex(Inst inst);
  Value RewriteField(Inst inst);
  Value Narrowed(Value value, Type type);

  // ----- memory.cc -----

  Value EmitLoad(Inst load);
  Value EmitStore(Inst store);
  Value EmitCopy(Inst copy);
  Value LoadBoth(Inst load, const MemoryLocation& location);
  void ShareAliasTag(Value earlier, Inst load);
  Value LoadConstant(const MemoryLocation& location, Type type);
  Value Forward(Inst write, const MemoryLocation& location, Type type);
  MemoryId LastWrite(const MemoryLocation& location, MemoryId from, MemoryId limit,
                     int& budget) const;
  bool HasFewFields(Type type) const;
  bool IsUnchangedSince(MemoryId state, const MemoryLocation& location) const;
  Value OriginalOf(MemoryId state, const MemoryLocation& location);

  // ----- calls.cc -----

  Value EmitCall(Inst call);
  Value NumberCall(Inst call);
  Value FoldLibraryCall(Inst call);
  Value FoldCopy(LibraryFunction function, std::span<const Value> args);
  Value FoldSearch(LibraryFunction function, std::span<const Value> args);
  Value FoldOrder(LibraryFunction function, std::span<const Value> args);
  Value AsEqualityTest(Value call);
  Inst KeyOfCall(Inst call) const;

  Storage& s_;
  MemoryId memory_ = MemoryId::kAtEntry;
  uint32_t depth_ = 0;  // Of rules within rules.
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SIMPLIFY_SIMPLIFIER_H_
