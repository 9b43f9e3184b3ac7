// Describes compiled code: each function's concrete instance, with the blocks and the inlined calls
// in it, their ranges, and their variables' locations. All else is said by the abstract origins.
//
// A scope's ranges come from the rows. From one row to the next, the scopes that don't hold both
// are closed or opened.

#ifndef FLOE_SRC_LINK_DWARF_INSTANCES_H_
#define FLOE_SRC_LINK_DWARF_INSTANCES_H_

#include <cstdint>
#include <utility>
#include "src/link/dwarf/compiled_function.h"
#include "src/link/dwarf/context.h"
#include "src/link/dwarf/declarations.h"
#include "src/link/dwarf/entry_tree.h"
#include "src/support/hash_map.h"

namespace floe::dwarf {

class Instances {
 public:
  Instances(Context& context, EntryTree& tree, Declarations& declarations)
      : context_(context), debug_(context.debug), tree_(tree), declarations_(declarations) {}

  // Version 5 has the function's address in .debug_addr, at that index.
  void Describe(const CompiledFunction& function, UnitId unit, uint32_t address_index);

 private:
  enum class ScopeId : uint32_t { kFunction };
  enum class RangeId : uint32_t {};
  // A subprogram or a block, and the call that it was inlined at.
  using Key = std::pair<MetadataId, LocationId>;

  struct Scope {
    Key key;
    ScopeId parent = kNo<ScopeId>;
    uint32_t depth = 0;
    uint32_t opened_at = 0;
    RangeId first_range = kNo<RangeId>;
    RangeId last_range = kNo<RangeId>;
    EntryId entry = kNo<EntryId>;
  };
  struct Range {
    uint32_t begin;
    uint32_t end;
    RangeId next = kNo<RangeId>;
  };
  struct Variable {
    uint64_t order;  // By scope, and with parameters first.
    MetadataId id;
    const VariableLocations* locations;  // May be null.
  };
  struct TypeCopy {
    MetadataId type;
    EntryId entry;
    const Scope* scope;
  };

  Key KeyOf(MetadataId scope, LocationId inlined_at) const {
    return {debug_.Get<DiLocalScope>(scope).declaring_scope, inlined_at};
  }
  ScopeId Find(Key key) const;
  ScopeId FindOrAdd(Key key);
  void FindRanges();
  void Move(ScopeId from, ScopeId to, uint32_t position);
  void FindVariables();
  void AddVariable(ScopeId scope, MetadataId id, const VariableLocations* locations);

  void DescribeFunction(Scope& scope);
  void DescribeScope(Scope& scope);
  void DescribeVariable(const Variable& variable, const Scope& scope);
  void DescribeTypeCopies();
  void DescribeDeadBlocks(const Scope& scope);
  EntryId StartInstance(EntryId parent, uint16_t tag, MetadataId origin);
  void AddExtent(uint32_t begin, uint32_t end);

  Context& context_;
  const DebugMetadata& debug_;
  EntryTree& tree_;
  Declarations& declarations_;

  const CompiledFunction* function_ = nullptr;
  UnitId unit_ = kNo<UnitId>;
  uint32_t address_index_ = 0;
  IdVector<ScopeId, Scope> scopes_;       // Each follows its parent.
  IdVector<LocationId, ScopeId> firsts_;  // The first scope that is inlined at each site.
  HashMap<Key, ScopeId> scope_ids_;       // The others.
  Vector<Key> chain_;
  IdVector<RangeId, Range> ranges_;
  Vector<Variable> variables_;
  HashMap<Key, EntryId> lengths_;  // The variables that may hold an array's length.
  Vector<TypeCopy> type_copies_;
  Bytes expression_;
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_INSTANCES_H_
