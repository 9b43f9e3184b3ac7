#include "src/link/dwarf/declarations.h"
#include <algorithm>
#include <span>
#include "src/ir/dwarf.h"
#include "src/support/bits.h"

namespace floe::dwarf {
namespace {

using enum DiEntity::Flag;

// A chain of typedefs, qualifiers and the like may go round in a circle.
constexpr int kMaxDerivations = 64;

// The input chooses some tags, and the abbreviations have no use for thousands.
uint16_t Checked(uint16_t tag) {
  const bool is_known = (tag != 0 && tag <= DW_TAG_atomic_type && tag != DW_TAG_compile_unit) ||
                        tag == DW_TAG_GNU_template_template_param ||
                        tag == DW_TAG_GNU_template_parameter_pack;
  return is_known ? tag : uint16_t{DW_TAG_unspecified_type};
}

// DWARF numbers them the other way round.
uint32_t AccessOf(const DiEntity& entity) { return -entity.flags & kAccess; }

}  // namespace

Declarations::Declarations(Context& context, EntryTree& tree)
    : context_(context), debug_(context.debug), tree_(tree), globals_(context) {
  entries_.Assign(debug_.ids().size(), kNo<EntryId>);
}

// ----- Which entries there are, and where -----

UnitId Declarations::UnitOf(MetadataId unit) {
  const DiUnit* node = debug_.Find<DiUnit>(unit);
  if (node == nullptr || node->emission == DiUnit::Emission::kNothing) return kNo<UnitId>;
  const auto [known, is_new] = unit_ids_.try_emplace(unit);
  if (!is_new) return known->second;
  units_.Add({node, LineTable(context_, node->file)});
  return known->second = tree_.AddUnit();
}

EntryId Declarations::Need(MetadataId id, UnitId unit) {
  if (!context_.Spend(0)) return kNo<EntryId>;
  // Outwards, to a scope that has an entry. Each unit has its own for a namespace.
  EntryId parent = kNo<EntryId>;
  while (const DiEntity* entity = debug_.Find<DiEntity>(id)) {
    const EntryId known = entries_[id];
    if (known != kNo<EntryId> && (!DiNamespace::Is(*entity) || tree_.unit(known) == unit)) {
      parent = known;
      break;
    }
    chain_.push_back(id);
    if (const UnitId own = UnitOf(debug_.Get<DiSubprogram>(id).unit); own != kNo<UnitId>)
      unit = own;
    id = ScopeOf(*entity, unit);
  }
  if (parent == kNo<EntryId> && !chain_.empty()) parent = tree_.root(unit);
  for (; !chain_.empty(); chain_.pop_back()) {
    parent = entries_[chain_.back()] = tree_.NewChild(parent);
    queue_.push_back({chain_.back(), parent});
  }
  return parent;
}

MetadataId Declarations::ScopeOf(const DiEntity& entity, UnitId unit) const {
  if (DiSubprogram::Is(entity) &&
      (!IsFull(unit) || DeclarationOf(static_cast<const DiSubprogram&>(entity), unit) != nullptr)) {
    return kNoMetadata;
  }
  const auto* local = debug_.Find<DiLocalScope>(entity.scope);
  return local != nullptr ? local->declaring_scope : entity.scope;
}

// GDB names a Rust function by the scope of its origin, and would look no further. So such a
// definition takes the place of its declaration.
const DiSubprogram* Declarations::DeclarationOf(const DiSubprogram& subprogram, UnitId unit) const {
  if (units_[unit].node->language == DW_LANG_Rust) return nullptr;
  return debug_.Find<DiSubprogram>(subprogram.declaration);
}

std::span<const MetadataId> Declarations::ItemsOf(MetadataId tuple) {
  const std::span<const MetadataId> items = debug_.Items(tuple);
  return items.first(context_.Spend(items.size()) ? items.size() : 0);
}

// A part gets an entry each time that it is listed, since nothing else refers to it.
EntryId Declarations::AddPart(MetadataId id) {
  const EntryId part = tree_.NewChild(entry_);
  tree_.Place(part);
  queue_.push_back({id, part});
  return part;
}

void Declarations::AddParts(MetadataId tuple) {
  for (const MetadataId id : ItemsOf(tuple)) {
    const DiType* type = debug_.Find<DiType>(id);
    if (debug_.Find<DiSubprogram>(id) != nullptr || (type != nullptr && type->has(kStaticMember))) {
      tree_.Place(Need(id, unit_));
    } else if (type != nullptr || debug_.Find<DiEnumerator>(id) != nullptr ||
               debug_.Find<DiSubrange>(id) != nullptr ||
               debug_.Find<DiTemplateParameter>(id) != nullptr) {
      AddPart(id);
    }
  }
}

void Declarations::NeedListed() {
  for (const MetadataId id : debug_.ids()) {
    const UnitId unit = UnitOf(id);
    if (unit == kNo<UnitId> || !IsFull(unit)) continue;
    const DiUnit& node = *units_[unit].node;
    for (const MetadataId global : ItemsOf(node.globals))
      Need(debug_.Get<DiGlobalExpression>(global).variable, unit);
    for (const MetadataId list : {node.enums, node.retained_types, node.imports}) {
      for (const MetadataId item : ItemsOf(list)) Need(item, unit);
    }
    Describe();
  }
}

void Declarations::NeedDefinitions() {
  for (const MetadataId id : debug_.ids()) {
    const auto* subprogram = debug_.Find<DiSubprogram>(id);
    const UnitId unit = subprogram != nullptr ? UnitOf(subprogram->unit) : kNo<UnitId>;
    if (unit == kNo<UnitId> || !IsFull(unit)) continue;
    Need(id, unit);
    Describe();
  }
}

void Declarations::Describe() {
  // First in, first out: a class places its members before they place themselves.
  for (size_t i = 0; i < queue_.size() && context_.Spend(0); ++i) {
    entry_ = queue_[i].entry;
    unit_ = tree_.unit(entry_);
    DescribeNode(queue_[i].id);
  }
  queue_.clear();
}

// ----- Entries. Each is finished before any other is started. -----

void Declarations::DescribeNode(MetadataId id) {
  if (const auto* enumerator = debug_.Find<DiEnumerator>(id)) {
    tree_.Start(entry_, DW_TAG_enumerator);
    tree_.AddString(DW_AT_name, enumerator->name);
    return AddConstant(DW_AT_const_value, enumerator->value, !enumerator->is_unsigned);
  }
  if (const auto* subrange = debug_.Find<DiSubrange>(id)) {
    tree_.Start(entry_, DW_TAG_subrange_type);
    return DescribeSubrange(*subrange);
  }
  if (const auto* parameter = debug_.Find<DiTemplateParameter>(id))
    return DescribeTemplateParameter(*parameter);

  const DiEntity& entity = debug_.Get<DiEntity>(id);
  tree_.Start(entry_, Checked(entity.tag));
  switch (entity.kind) {
    case DiKind::kType: return DescribeType(debug_.Get<DiType>(id));
    case DiKind::kSubprogram: return DescribeSubprogram(debug_.Get<DiSubprogram>(id));
    case DiKind::kGlobalVariable: return DescribeGlobal(debug_.Get<DiGlobalVariable>(id));
    case DiKind::kBlock: return AddLocals(debug_.Get<DiBlock>(id));
    case DiKind::kImport:
      tree_.AddString(DW_AT_name, entity.name);
      AddSource(entity);
      return AddEntity(DW_AT_import, entity.type);
    default: return AddBasics(entity);
  }
}

void Declarations::DescribeType(const DiType& type) {
  switch (type.tag) {
    case DW_TAG_member:
    case DW_TAG_variable:
    case DW_TAG_inheritance: return DescribeMember(type);
    case DW_TAG_array_type:
    case DW_TAG_class_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type: return DescribeComposite(type);
    case DW_TAG_variant_part: return DescribeVariantPart(type);
    case DW_TAG_friend: return AddEntity(DW_AT_friend, type.type);
    case DW_TAG_subroutine_type:
      tree_.AddFlag(DW_AT_prototyped, ItemsOf(type.elements).size() != 2 ||
                                          debug_.Items(type.elements)[1] != kNoMetadata);
      AddSignature(type);
      return AddParameters(type, /*has_variables=*/false);
    case DW_TAG_base_type:
      tree_.AddNumber(DW_AT_encoding, type.encoding);
      tree_.AddNumber(DW_AT_byte_size, (type.size_bits + 7) / 8);
      break;
    case DW_TAG_ptr_to_member_type: AddEntity(DW_AT_containing_type, type.extra); break;
    case DW_TAG_typedef: tree_.AddUnlessZero(DW_AT_alignment, type.align_bits / 8); break;
    default: break;
  }
  AddBasics(type);
}

void Declarations::DescribeMember(const DiType& member) {
  AddBasics(member);
  if (member.has(kStaticMember)) {
    tree_.AddFlag(DW_AT_external);
    tree_.AddFlag(DW_AT_declaration);
    AddConstant(DW_AT_const_value, debug_.Get<DiValue>(member.extra), IsSigned(member.type));
  } else if (member.has(kVirtual)) {
    // The virtual table holds the base's offset, this many bytes before where the object points.
    expression_.Clear();
    expression_.bytes = {DW_OP_dup, DW_OP_deref, DW_OP_constu};
    expression_.AddUleb(member.offset_bits);
    expression_.bytes.append({DW_OP_minus, DW_OP_deref, DW_OP_plus});
    tree_.AddExpression(DW_AT_data_member_location, expression_);
    tree_.AddNumber(DW_AT_virtuality, 1);
  } else if (member.has(kBitField)) {
    tree_.AddNumber(DW_AT_bit_size, member.size_bits);
    tree_.AddNumber(DW_AT_data_bit_offset, member.offset_bits);
  } else {
    tree_.AddUnlessZero(DW_AT_alignment, member.align_bits / 8);
    tree_.AddNumber(DW_AT_data_member_location, member.offset_bits / 8);
  }
}

void Declarations::DescribeComposite(const DiType& type) {
  AddBasics(type);
  if (type.tag == DW_TAG_array_type) {
    tree_.AddFlag(DW_AT_GNU_vector, type.has(kVector));
    if (type.has(kVector)) tree_.AddNumber(DW_AT_byte_size, type.size_bits / 8);
    return AddParts(type.elements);
  }
  tree_.AddFlag(DW_AT_declaration, type.has(kDeclaration));
  if (!type.has(kDeclaration) || (type.tag == DW_TAG_enumeration_type && type.size_bits != 0))
    tree_.AddNumber(DW_AT_byte_size, type.size_bits / 8);
  tree_.AddUnlessZero(DW_AT_alignment, type.align_bits / 8);
  tree_.AddFlag(DW_AT_enum_class, type.has(kEnumClass));
  if (type.has(kPassedByValue) || type.has(kPassedByReference)) {
    tree_.AddNumber(DW_AT_calling_convention,
                    type.has(kPassedByValue) ? DW_CC_pass_by_value : DW_CC_pass_by_reference);
  }
  AddEntity(DW_AT_containing_type, type.extra);
  AddParts(type.template_parameters);
  AddParts(type.elements);
}

// A Rust enum. Each member is one variant, and the one without a value is the default.
void Declarations::DescribeVariantPart(const DiType& part) {
  const auto* discriminant = debug_.Find<DiType>(part.extra);
  if (discriminant != nullptr) tree_.AddReference(DW_AT_discr, AddPart(part.extra));
  const bool is_signed = discriminant != nullptr && IsSigned(discriminant->type);
  const EntryId parent = entry_;
  for (const MetadataId id : ItemsOf(part.elements)) {
    const auto* member = debug_.Find<DiType>(id);
    if (member == nullptr) continue;
    entry_ = tree_.StartChild(parent, DW_TAG_variant);
    AddConstant(DW_AT_discr_value, debug_.Get<DiValue>(member->extra), is_signed);
    AddPart(id);
  }
}

void Declarations::DescribeSubprogram(const DiSubprogram& subprogram) {
  const bool is_definition = subprogram.is(DiSubprogram::kDefinition);
  if (is_definition) tree_.AddNumber(DW_AT_inline, DW_INL_inlined);
  if (!IsFull(unit_)) {
    tree_.AddString(DW_AT_linkage_name, subprogram.linkage_name);
    return tree_.AddString(DW_AT_name, subprogram.name);
  }
  const DiType& signature = debug_.Get<DiType>(subprogram.type);
  if (const DiSubprogram* declaration = DeclarationOf(subprogram, unit_)) {
    AddEntity(DW_AT_specification, subprogram.declaration);
    if (declaration->linkage_name != subprogram.linkage_name)
      tree_.AddString(DW_AT_linkage_name, subprogram.linkage_name);
    if (declaration->file != subprogram.file || declaration->line != subprogram.line)
      AddSource(subprogram);
    if (declaration->type != subprogram.type) AddSignature(signature);  // As after `auto`.
  } else {
    DescribeInterface(subprogram);
  }
  if (is_definition && debug_.Get<DiVariable>(subprogram.first_local).has(kObjectPointer))
    AddEntity(DW_AT_object_pointer, subprogram.first_local);
  AddParts(subprogram.template_parameters);
  if (is_definition) AddLocals(subprogram);
  AddParameters(signature, /*has_variables=*/is_definition);
}

void Declarations::DescribeInterface(const DiSubprogram& subprogram) {
  tree_.AddString(DW_AT_linkage_name, subprogram.linkage_name);
  tree_.AddString(DW_AT_name, subprogram.name);
  AddSource(subprogram);
  AddSignature(debug_.Get<DiType>(subprogram.type));
  tree_.AddFlag(DW_AT_prototyped, subprogram.has(kPrototyped));
  tree_.AddFlag(DW_AT_declaration, !subprogram.is(DiSubprogram::kDefinition));
  tree_.AddFlag(DW_AT_external, !subprogram.is(DiSubprogram::kLocal));
  tree_.AddUnlessZero(DW_AT_accessibility, AccessOf(subprogram));
  tree_.AddFlag(DW_AT_artificial, subprogram.has(kArtificial));
  tree_.AddFlag(DW_AT_explicit, subprogram.has(kExplicit));
  tree_.AddFlag(DW_AT_noreturn, subprogram.has(kNoReturn));
  tree_.AddFlag(DW_AT_deleted, subprogram.is(DiSubprogram::kDeleted));
  tree_.AddFlag(DW_AT_main_subprogram, subprogram.is(DiSubprogram::kMain));
  if (!subprogram.is(DiSubprogram::kVirtuality)) return;
  tree_.AddNumber(DW_AT_virtuality, subprogram.properties & DiSubprogram::kVirtuality);
  AddEntity(DW_AT_containing_type, subprogram.containing_type);
  if (subprogram.virtual_index == UINT32_MAX) return;
  expression_.Clear();
  expression_.AddByte(DW_OP_constu);
  expression_.AddUleb(subprogram.virtual_index);
  tree_.AddExpression(DW_AT_vtable_elem_location, expression_);
}

void Declarations::DescribeGlobal(const DiGlobalVariable& variable) {
  if (const auto* member = debug_.Find<DiType>(variable.declaration)) {
    AddEntity(DW_AT_specification, variable.declaration);
    if (member->type != variable.type) AddEntity(DW_AT_type, variable.type);
  } else {
    AddBasics(variable);
    tree_.AddFlag(DW_AT_external, !variable.is_local);
  }
  tree_.AddFlag(DW_AT_declaration, variable.has(kDeclaration));
  tree_.AddString(DW_AT_linkage_name, variable.linkage_name);
  if (const std::optional<DiValue> constant = globals_.ConstantOf(variable)) {
    AddConstant(DW_AT_const_value, *constant, IsSigned(variable.type));
  } else {
    tree_.AddExpression(DW_AT_location, globals_.Locate(variable));
  }
  AddParts(variable.template_parameters);
}

void Declarations::DescribeTemplateParameter(const DiTemplateParameter& parameter) {
  tree_.Start(entry_, Checked(parameter.tag));
  tree_.AddString(DW_AT_name, parameter.name);
  AddEntity(DW_AT_type, parameter.type);
  tree_.AddFlag(DW_AT_default_value, parameter.is_default && context_.version >= 5);
  tree_.AddString(DW_AT_GNU_template_name, parameter.value);
  if (const auto* value = debug_.Find<DiValue>(parameter.value)) {
    AddConstant(DW_AT_const_value, *value, IsSigned(parameter.type));
    tree_.AddExpression(DW_AT_location, globals_.AddressAsValue(value->global));
  }
  AddParts(parameter.value);
}

// A count of -1 is that of an array without a size.
void Declarations::DescribeSubrange(const DiSubrange& subrange) {
  AddConstant(DW_AT_lower_bound, debug_.Get<DiValue>(subrange.lower), /*is_signed=*/true);
  AddConstant(DW_AT_upper_bound, debug_.Get<DiValue>(subrange.upper), /*is_signed=*/true);
  const auto& count = debug_.Get<DiValue>(subrange.count);
  if (count.words[0] != UINT64_MAX) AddConstant(DW_AT_count, count, /*is_signed=*/false);
}

// ----- Arrays of variable length -----

bool Declarations::IsVariablyModified(MetadataId id) const {
  for (int i = 0; i < kMaxDerivations && id != kNoMetadata; ++i) {
    const DiType& type = debug_.Get<DiType>(id);
    const std::span<const MetadataId> subranges = debug_.Items(type.elements);
    const auto is_variable = [&](MetadataId subrange) {
      return debug_.Find<DiVariable>(debug_.Get<DiSubrange>(subrange).count) != nullptr;
    };
    if (type.tag == DW_TAG_array_type && context_.Spend(subranges.size()) &&
        std::ranges::any_of(subranges, is_variable)) {
      return true;
    }
    id = type.type;
  }
  return false;
}

void Declarations::DescribeCopy(MetadataId id, EntryId entry, EntryId scope,
                                absl::FunctionRef<EntryId(MetadataId)> variable) {
  for (bool is_last = false; !is_last;) {
    const DiType& type = debug_.Get<DiType>(id);
    id = type.type;
    is_last = !IsVariablyModified(id) || !context_.Spend(kMaxDerivations);
    const EntryId base = is_last ? Need(id, tree_.unit(scope)) : tree_.NewChild(scope);
    tree_.Start(entry, Checked(type.tag));
    tree_.AddString(DW_AT_name, type.name);
    tree_.AddReference(DW_AT_type, base);
    for (const MetadataId element : ItemsOf(type.elements)) {
      const auto& subrange = debug_.Get<DiSubrange>(element);
      tree_.StartChild(entry, DW_TAG_subrange_type);
      DescribeSubrange(subrange);
      tree_.AddReference(DW_AT_count, variable(subrange.count));
    }
    entry = base;
  }
}

// ----- Attributes and children -----

void Declarations::AddEntity(DwarfAttribute attribute, MetadataId id) {
  tree_.AddReference(attribute, Need(id, unit_));
}

void Declarations::AddBasics(const DiEntity& entity) {
  tree_.AddString(DW_AT_name, entity.name);
  AddEntity(DW_AT_type, entity.type);
  AddSource(entity);
  tree_.AddUnlessZero(DW_AT_accessibility, AccessOf(entity));
  tree_.AddFlag(DW_AT_artificial, entity.has(kArtificial) && entity.tag != DW_TAG_pointer_type);
  tree_.AddFlag(DW_AT_export_symbols, entity.has(kExportsSymbols));
}

void Declarations::AddSource(const DiEntity& entity) {
  if (entity.line == 0) return;
  tree_.AddNumber(DW_AT_decl_file, units_[unit_].lines.NumberOf(entity.file));
  tree_.AddNumber(DW_AT_decl_line, entity.line);
}

void Declarations::AddSignature(const DiType& signature) {
  const std::span<const MetadataId> types = debug_.Items(signature.elements);
  if (!types.empty()) AddEntity(DW_AT_type, types[0]);
  tree_.AddUnlessZero(DW_AT_calling_convention, signature.encoding);
  tree_.AddFlag(DW_AT_reference, signature.has(kLvalueReference));
  tree_.AddFlag(DW_AT_rvalue_reference, signature.has(kRvalueReference));
}

// A missing type stands for `...`.
void Declarations::AddParameters(const DiType& signature, bool has_variables) {
  const std::span<const MetadataId> types = ItemsOf(signature.elements);
  for (size_t i = 1; i < types.size(); ++i) {
    if (types[i] == kNoMetadata) {
      tree_.StartChild(entry_, DW_TAG_unspecified_parameters);
    } else if (!has_variables) {
      tree_.StartChild(entry_, DW_TAG_formal_parameter);
      AddEntity(DW_AT_type, types[i]);
      tree_.AddFlag(DW_AT_artificial, debug_.Get<DiType>(types[i]).has(kArtificial));
    }
  }
}

void Declarations::AddLocals(const DiLocalScope& scope) {
  for (MetadataId id = scope.first_local; id != kNoMetadata && context_.Spend();
       id = debug_.Get<DiEntity>(id).next_local) {
    tree_.Place(Need(id, unit_));
  }
}

bool Declarations::IsSigned(MetadataId id) const {
  for (int i = 0; i < kMaxDerivations; ++i) {
    const DiType& type = debug_.Get<DiType>(id);
    if (type.tag == DW_TAG_base_type)
      return type.encoding == DW_ATE_signed || type.encoding == DW_ATE_signed_char;
    if (type.tag == DW_TAG_pointer_type) return false;
    if (type.type == kNoMetadata) return type.tag == DW_TAG_enumeration_type;
    id = type.type;
  }
  return false;
}

void Declarations::AddConstant(DwarfAttribute attribute, const DiValue& value, bool is_signed) {
  if (value.bits == 0) return;
  if (value.bits > 64) {
    Bytes& out = tree_.Add(attribute, DW_FORM_block1);
    out.AddByte(sizeof value.words);
    for (const uint64_t word : value.words) out.AddNumber(word, sizeof word);
  } else if (is_signed) {
    tree_.Add(attribute, DW_FORM_sdata).AddSleb(SignExtend(value.words[0], value.bits));
  } else {
    tree_.AddNumber(attribute, value.words[0]);
  }
}

}  // namespace floe::dwarf
