// Describes what the source declares: types, namespaces, globals, and functions with their scopes
// and variables. None of that depends on the code, so it can be done while functions compile.
//
// Every function is described as an abstract instance, which each copy of its code, inlined or not,
// then names as its origin. GCC does the same for link-time optimisation.
//
// A node gets its entry when something first refers to it, and is described later from a queue, so
// nothing recurses.

#ifndef FLOE_SRC_LINK_DWARF_DECLARATIONS_H_
#define FLOE_SRC_LINK_DWARF_DECLARATIONS_H_

#include <cstdint>
#include "absl/functional/function_ref.h"
#include "src/link/dwarf/context.h"
#include "src/link/dwarf/entry_tree.h"
#include "src/link/dwarf/global_locations.h"
#include "src/link/dwarf/line_table.h"
#include "src/support/hash_map.h"
#include "src/support/id.h"

namespace floe::dwarf {

class Declarations {
 public:
  struct Unit {
    const DiUnit* node;
    LineTable lines;
    Vector<uint32_t> functions = {};  // By the order in which they were added.
  };

  Declarations(Context& context, EntryTree& tree);

  // None unless that is a unit that wants to be described.
  UnitId UnitOf(MetadataId unit);
  bool IsFull(UnitId unit) const { return units_[unit].node->emission == DiUnit::Emission::kFull; }
  IdVector<UnitId, Unit>& units() { return units_; }

  // The entry of an entity, or none. If it is new and has no unit of its own, it goes in `unit`.
  EntryId Need(MetadataId id, UnitId unit);
  // What the units list: globals, enumerations, imports, and types that nothing need use.
  void NeedListed();
  // Every function that is defined, whether or not it comes to have code.
  void NeedDefinitions();
  // Describes all that is needed, and all that that needs.
  void Describe();

  // Whether it is, or is derived from, an array whose length is in a variable.
  bool IsVariablyModified(MetadataId id) const;
  // Only a concrete variable has a location, so each instance of a scope has its own copy of such a
  // type. `variable` gives the entry of a variable in that instance, or none.
  void DescribeCopy(MetadataId id, EntryId entry, EntryId scope,
                    absl::FunctionRef<EntryId(MetadataId)> variable);

 private:
  struct Task {
    MetadataId id;
    EntryId entry;
  };

  MetadataId ScopeOf(const DiEntity& entity, UnitId unit) const;
  const DiSubprogram* DeclarationOf(const DiSubprogram& subprogram, UnitId unit) const;
  std::span<const MetadataId> ItemsOf(MetadataId tuple);
  EntryId AddPart(MetadataId id);
  void AddParts(MetadataId tuple);

  void DescribeNode(MetadataId id);
  void DescribeType(const DiType& type);
  void DescribeMember(const DiType& member);
  void DescribeComposite(const DiType& type);
  void DescribeVariantPart(const DiType& part);
  void DescribeSubprogram(const DiSubprogram& subprogram);
  void DescribeInterface(const DiSubprogram& subprogram);
  void DescribeGlobal(const DiGlobalVariable& variable);
  void DescribeTemplateParameter(const DiTemplateParameter& parameter);
  void DescribeSubrange(const DiSubrange& subrange);

  void AddEntity(DwarfAttribute attribute, MetadataId id);
  void AddBasics(const DiEntity& entity);
  void AddSource(const DiEntity& entity);
  void AddSignature(const DiType& signature);
  void AddParameters(const DiType& signature, bool has_variables);
  void AddLocals(const DiLocalScope& scope);
  bool IsSigned(MetadataId id) const;
  void AddConstant(DwarfAttribute attribute, const DiValue& value, bool is_signed);

  Context& context_;
  const DebugMetadata& debug_;
  EntryTree& tree_;
  GlobalLocations globals_;
  IdVector<UnitId, Unit> units_;
  HashMap<MetadataId, UnitId> unit_ids_;
  IdVector<MetadataId, EntryId> entries_;
  Vector<Task> queue_;
  Vector<MetadataId> chain_;

  // What is being described.
  EntryId entry_ = kNo<EntryId>;
  UnitId unit_ = kNo<UnitId>;
  Bytes expression_;
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_DECLARATIONS_H_
