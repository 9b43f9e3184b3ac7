// A module's debug metadata: one flat record for each of LLVM's nodes, those of function bodies
// included, under ids that hold throughout the module.
//
// The input chooses what each id names, so a node is asked for by its kind, and one of another kind
// counts as absent. Chains of `scope` and of `inlined_at` always end. No other chain has to.
// Tags, encodings and languages are DWARF's own numbers.

#ifndef FLOE_SRC_IR_DEBUG_METADATA_H_
#define FLOE_SRC_IR_DEBUG_METADATA_H_

#include <cstdint>
#include <span>
#include <string_view>
#include "src/ir/module.h"
#include "src/ir/source_location.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

inline constexpr MetadataId kNoMetadata = kNo<MetadataId>;

enum class DiKind : uint8_t {
  // clang-format off
  kOther, kString, kValue, kTuple, kArgList, kExpression, kLocation, kFile, kUnit, kSubrange,
  kEnumerator, kTemplateParameter, kGlobalExpression,
  kType, kNamespace, kImport, kLabel, kVariable, kGlobalVariable, kSubprogram, kBlock,
  // clang-format on
};

struct DiNode {
  DiKind kind = DiKind::kOther;
  bool is_entity = false;
};

template <DiKind kOwnKind, typename Base = DiNode>
struct DiNodeOf : Base {
  constexpr DiNodeOf() { this->kind = kOwnKind; }
  static bool Is(const DiNode& node) { return node.kind == kOwnKind; }
};

// ----- Operands -----

struct DiString : DiNodeOf<DiKind::kString> {
  std::string_view text;  // Without a zero byte.
};

struct DiValue : DiNodeOf<DiKind::kValue> {
  uint8_t bits = 0;     // Of a constant integer, float or null pointer. Zero for any other value.
  uint32_t number = 0;  // Among LLVM's values.
  GlobalId global = kNo<GlobalId>;  // If it is one.
  uint64_t words[2] = {};           // The constant, with zeros above it.
};

struct DiTuple : DiNodeOf<DiKind::kTuple> {
  std::span<const MetadataId> items;
};

struct DiArgList : DiNodeOf<DiKind::kArgList> {
  std::span<const MetadataId> values;
};

// Operations, each followed by its operands. Nothing has checked them.
struct DiExpression : DiNodeOf<DiKind::kExpression> {
  std::span<const uint64_t> elements;
};

struct DiLocation : DiNodeOf<DiKind::kLocation> {
  uint16_t column = 0;
  uint32_t line = 0;
  MetadataId scope = kNoMetadata;
  MetadataId inlined_at = kNoMetadata;
};

struct DiFile : DiNodeOf<DiKind::kFile> {
  MetadataId name = kNoMetadata;
  MetadataId directory = kNoMetadata;
  MetadataId md5 = kNoMetadata;
};

struct DiUnit : DiNodeOf<DiKind::kUnit> {
  enum class Emission : uint8_t { kNothing, kFull, kLineTables };

  Emission emission = Emission::kFull;
  uint16_t language = 0;
  MetadataId file = kNoMetadata;
  MetadataId producer = kNoMetadata;
  // Tuples.
  MetadataId enums = kNoMetadata;
  MetadataId retained_types = kNoMetadata;
  MetadataId globals = kNoMetadata;
  MetadataId imports = kNoMetadata;
};

// Each bound is a value, a variable or an expression.
struct DiSubrange : DiNodeOf<DiKind::kSubrange> {
  MetadataId count = kNoMetadata;
  MetadataId lower = kNoMetadata;
  MetadataId upper = kNoMetadata;
};

struct DiEnumerator : DiNodeOf<DiKind::kEnumerator> {
  bool is_unsigned = false;
  MetadataId name = kNoMetadata;
  DiValue value;
};

struct DiTemplateParameter : DiNodeOf<DiKind::kTemplateParameter> {
  uint16_t tag = 0;
  bool is_default = false;
  MetadataId name = kNoMetadata;
  MetadataId type = kNoMetadata;
  MetadataId value = kNoMetadata;  // A template's name, or a pack's tuple.
};

// Where a global variable, or a piece of it, lies.
struct DiGlobalExpression : DiNodeOf<DiKind::kGlobalExpression> {
  MetadataId variable = kNoMetadata;
  MetadataId expression = kNoMetadata;
  GlobalId global = kNo<GlobalId>;
  MetadataId next = kNoMetadata;  // Of the same variable. Link sets it.
};

// ----- What is declared in a scope -----

struct DiEntity : DiNode {
  // LLVM's DIFlags. The lowest two bits are the access: private, protected or public, from one.
  enum Flag : uint32_t {
    kAccess = 3,
    kDeclaration = 1 << 2,
    kVirtual = 1 << 5,
    kArtificial = 1 << 6,
    kExplicit = 1 << 7,
    kPrototyped = 1 << 8,
    kObjectPointer = 1 << 10,
    kVector = 1 << 11,
    kStaticMember = 1 << 12,
    kLvalueReference = 1 << 13,
    kRvalueReference = 1 << 14,
    kExportsSymbols = 1 << 15,
    kBitField = 1 << 19,
    kNoReturn = 1 << 20,
    kPassedByValue = 1 << 22,
    kPassedByReference = 1 << 23,
    kEnumClass = 1 << 24,
  };

  constexpr DiEntity() { is_entity = true; }
  static bool Is(const DiNode& node) { return node.is_entity; }
  bool has(Flag flag) const { return (flags & flag) != 0; }

  uint16_t tag = 0;
  uint32_t flags = 0;
  MetadataId scope = kNoMetadata;
  MetadataId name = kNoMetadata;
  MetadataId file = kNoMetadata;
  uint32_t line = 0;
  MetadataId type = kNoMetadata;        // Or what a type is derived from, or what is imported.
  MetadataId next_local = kNoMetadata;  // See DiLocalScope.
};

// Basic, derived, composite and subroutine types, and members.
struct DiType : DiNodeOf<DiKind::kType, DiEntity> {
  uint8_t encoding = 0;  // Or a subroutine's calling convention.
  uint32_t align_bits = 0;
  uint64_t size_bits = 0;
  uint64_t offset_bits = 0;
  MetadataId elements = kNoMetadata;  // A subroutine's are its result and its parameters.
  MetadataId template_parameters = kNoMetadata;
  // A member's constant or discriminant value, a variant part's discriminant, the class that holds
  // a class's virtual table pointer, or the class that a pointer to a member points into.
  MetadataId extra = kNoMetadata;
};

struct DiNamespace : DiNodeOf<DiKind::kNamespace, DiEntity> {};  // Or a module.
struct DiImport : DiNodeOf<DiKind::kImport, DiEntity> {};
struct DiLabel : DiNodeOf<DiKind::kLabel, DiEntity> {};

struct DiVariable : DiNodeOf<DiKind::kVariable, DiEntity> {
  uint16_t argument = 0;  // A parameter's number, from one.
};

struct DiGlobalVariable : DiNodeOf<DiKind::kGlobalVariable, DiEntity> {
  bool is_local = false;
  MetadataId linkage_name = kNoMetadata;
  MetadataId declaration = kNoMetadata;  // Of a static member.
  MetadataId template_parameters = kNoMetadata;
  MetadataId first_expression = kNoMetadata;  // Link sets it.
};

// Link sets all of these.
struct DiLocalScope : DiEntity {
  static bool Is(const DiNode& node) {
    return node.kind == DiKind::kSubprogram || node.kind == DiKind::kBlock;
  }

  MetadataId subprogram = kNoMetadata;
  // The innermost scope, from this one outwards, that is a subprogram or declares something.
  MetadataId declaring_scope = kNoMetadata;
  // What such a scope declares, and the next such scopes within it. Parameters come first, in
  // order.
  MetadataId first_local = kNoMetadata;
};

struct DiSubprogram : DiNodeOf<DiKind::kSubprogram, DiLocalScope> {
  // LLVM's DISPFlags.
  enum Property : uint32_t {
    kVirtuality = 3,
    kLocal = 1 << 2,
    kDefinition = 1 << 3,
    kMain = 1 << 8,
    kDeleted = 1 << 9,
  };

  bool is(Property property) const { return (properties & property) != 0; }

  uint32_t properties = 0;
  uint32_t scope_line = 0;  // Where its body opens.
  uint32_t virtual_index = 0;
  MetadataId linkage_name = kNoMetadata;
  MetadataId containing_type = kNoMetadata;
  MetadataId unit = kNoMetadata;
  MetadataId template_parameters = kNoMetadata;
  MetadataId declaration = kNoMetadata;
};

// A lexical block, or without a tag, a part of one that is in another file.
struct DiBlock : DiNodeOf<DiKind::kBlock, DiLocalScope> {};

// It owns all that it refers to. Once linked it is constant, so threads may share it.
class DebugMetadata {
 public:
  // Null, or a node with nothing in it, if the id names none of that kind.
  template <typename T>
  const T* Find(MetadataId id) const {
    return IndexOf(id) < nodes_.size() && T::Is(*nodes_[id]) ? static_cast<const T*>(nodes_[id])
                                                             : nullptr;
  }
  template <typename T>
  const T& Get(MetadataId id) const {
    static constexpr T kAbsent;
    const T* node = Find<T>(id);
    return node != nullptr ? *node : kAbsent;
  }
  std::string_view Text(MetadataId id) const { return Get<DiString>(id).text; }
  std::span<const MetadataId> Items(MetadataId id) const { return Get<DiTuple>(id).items; }
  // What the unit that a local scope is in wants of its code.
  DiUnit::Emission EmissionOf(MetadataId scope) const {
    const DiUnit* unit = Find<DiUnit>(Get<DiSubprogram>(Get<DiLocalScope>(scope).subprogram).unit);
    return unit != nullptr ? unit->emission : DiUnit::Emission::kNothing;
  }

  IdRange<MetadataId> ids() const { return nodes_.ids(); }
  // In nodes and the items of their lists.
  uint64_t size() const { return nodes_.size() + num_items_; }
  uint8_t dwarf_version() const { return dwarf_version_; }

  // ----- Building -----

  // Ids that are skipped name nothing.
  template <typename T>
  T& Define(MetadataId id) {
    if (IndexOf(id) >= nodes_.size()) nodes_.Resize(IndexOf(id) + 1, &nothing_);
    T& node = arena_.NewArray<T>(1)[0];
    nodes_[id] = &node;
    return node;
  }
  MetadataId next_id() const { return MetadataId{nodes_.size()}; }
  template <typename T>
  T* Edit(MetadataId id) {
    return const_cast<T*>(Find<T>(id));
  }
  // The text ends at any zero byte.
  void DefineString(MetadataId id, std::string_view text);
  template <typename T>
  std::span<T> NewList(size_t size) {
    num_items_ += size;
    return arena_.NewArray<T>(size);
  }
  void set_dwarf_version(uint8_t version) { dwarf_version_ = version; }
  // Comes last. False if a scope is within itself, or a location is inlined at itself.
  bool Link();

 private:
  bool SortInwards(Vector<MetadataId>& order) const;
  void LinkLocals(std::span<const MetadataId> order);

  Arena arena_;
  IdVector<MetadataId, DiNode*> nodes_;
  DiNode nothing_;
  uint64_t num_items_ = 0;
  uint8_t dwarf_version_ = 4;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_DEBUG_METADATA_H_
