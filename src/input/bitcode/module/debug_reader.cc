// Reads debug metadata, as LLVM 14 to 22 write it.
//
// LLVM puts a node that only one function uses in that function's own block, where its number is
// reused by the next function. Those blocks are read here too, and renumbered, since types and
// inlined code cross from function to function.

#include <algorithm>
#include <memory>
#include <utility>
#include "src/input/bitcode/module/module_tables.h"
#include "src/input/module_file.h"
#include "src/ir/debug_metadata.h"
#include "src/ir/dwarf.h"
#include "src/support/bits.h"

namespace floe::bitcode {
namespace {

enum class Code : uint64_t {
  kLocation = 7,
  kSubrange = 13,
  kEnumerator = 14,
  kBasicType = 15,
  kFile = 16,
  kDerivedType = 17,
  kCompositeType = 18,
  kSubroutineType = 19,
  kUnit = 20,
  kSubprogram = 21,
  kBlock = 22,
  kBlockFile = 23,
  kNamespace = 24,
  kTemplateType = 25,
  kTemplateValue = 26,
  kGlobalVariable = 27,
  kVariable = 28,
  kExpression = 29,
  kImport = 31,
  kModule = 32,
  kGlobalExpression = 37,
  kLabel = 40,
  kArgList = 46,
};

// LLVM drops debug information of any other version.
constexpr uint64_t kMetadataVersion = 3;
constexpr uint32_t kMaxConstantBits = 128;

// From version 22, a unit may give a DW_LNAME and a version in place of a DW_LANG.
uint16_t LanguageOf(uint64_t operand) {
  constexpr uint64_t kNameOfC = 3, kNameOfCpp = 4, kNameOfRust = 0x19;
  if (operand >> 63 == 0) return operand;
  switch (operand & LowMask(63)) {
    case kNameOfC: return DW_LANG_C11;
    case kNameOfCpp: return DW_LANG_C_plus_plus_14;
    case kNameOfRust: return DW_LANG_Rust;
    default: return 0;
  }
}

class NodeReader {
 public:
  NodeReader(ModuleTables& tables, FirstError& errors) : tables_(tables), errors_(errors) {}

  std::shared_ptr<const DebugMetadata> Read(std::span<const Block> blocks, const Module& module) {
    for (const Block& block : blocks) ReadBlock(block);
    if (!has_units_ || !ReadFlags()) return nullptr;
    ReadOperands(0);
    ReadAttachments();
    Metadata scratch;
    first_local_ = tables_.metadata.size();
    for (Symbol& symbol : tables_.symbols) {
      if (symbol.global == kNo<GlobalId> || module.globals[symbol.global].function == nullptr)
        continue;
      // Keeping it spares the body's reader a second pass over all the nodes.
      metadata_ = &scratch;
      if (tables_.bodies_need_metadata())
        symbol.own_metadata = metadata_ = &tables_.bodies_metadata.emplace_front();
      metadata_->Reset(&tables_.metadata);
      ReadBody(symbol);
    }
    if (errors_.ok()) errors_.Expect(debug_->Link(), "a debug scope is within itself");
    return std::move(debug_);
  }

 private:
  // ----- Blocks -----

  void ReadBlock(const Block& block) {
    metadata_->Read(tables_.stream, block, record_, errors_, [this] { ReadNode(); });
  }

  bool ReadFlags() {
    uint64_t version = 0;
    for (const Metadata::NamedList& list : metadata_->named_lists()) {
      if (list.verdict->request != Request::kModuleFlags) continue;
      for (const uint32_t node : metadata_->NodesOf(list)) {
        const std::span<const uint32_t> flag = metadata_->TupleAt(node);
        if (flag.size() != 3) continue;
        const Request request = Judge(Subject::kModuleFlag, metadata_->StringAt(flag[1])).request;
        const uint64_t value = metadata_->IntegerAt(flag[2], tables_.constants).value_or(0);
        if (request == Request::kDebugVersion) version = value;
        if (request == Request::kDwarfVersion) debug_->set_dwarf_version(value >= 5 ? 5 : 4);
      }
    }
    return version == kMetadataVersion;
  }

  void ReadAttachments() {
    for (const Metadata::GlobalAttachment& attachment : metadata_->attachments()) {
      const Verdict* kind = tables_.attachment_kinds.Find(attachment.kind);
      if (kind == nullptr || kind->request != Request::kDebug) continue;
      if (auto* expression = debug_->Edit<DiGlobalExpression>(IdOf(attachment.node)))
        expression->global = tables_.GlobalNumbered(attachment.value_number);
    }
  }

  // Its metadata comes after the record that counts its blocks, and before its instructions.
  void ReadBody(Symbol& function) {
    base_ = next_base_;
    Cursor cursor(tables_.stream, function.body, errors_);
    cursor.NextRecord(record_);
    while (cursor.Next(record_) == Cursor::Entry::kBlock) {
      if (cursor.block().id == BlockId::kMetadata) ReadBlock(cursor.block());
    }
    ReadOperands(first_local_);
    function.metadata = {MetadataId{base_}, next_base_ - base_};
  }

  // Takes over what the block's Metadata has kept.
  void ReadOperands(uint32_t first) {
    next_base_ += metadata_->size() - first;
    for (uint32_t number = first; number < metadata_->size() && HasRoom(); ++number) {
      switch (metadata_->KindOf(number)) {
        case Metadata::Kind::kString:
          debug_->DefineString(IdOf(number), metadata_->StringAt(number));
          break;
        case Metadata::Kind::kValue:
          ReadValue(metadata_->ValueAt(number).value_or(0), debug_->Define<DiValue>(IdOf(number)));
          break;
        case Metadata::Kind::kTuple:
          debug_->Define<DiTuple>(IdOf(number)).items = IdsOf(metadata_->TupleAt(number));
          break;
        case Metadata::Kind::kOther: break;
      }
    }
  }

  void ReadValue(uint32_t number, DiValue& value) const {
    value.number = number;
    value.global = tables_.GlobalNumbered(number);
    const Constant* constant = tables_.constants.Find(number);
    if (constant == nullptr || constant->kind == Constant::Kind::kUndef) return;
    const LlvmType& type = *constant->type;
    const bool is_scalar =
        type.kind == LlvmType::Kind::kScalar || type.kind == LlvmType::Kind::kPointer;
    if (is_scalar && type.ir != kVoid && type.ir.bits() <= kMaxConstantBits &&
        ReadLane(*constant, 0, value.words)) {
      value.bits = type.ir.bits();
    }
  }

  // An abbreviation can make a record of a few bits, which would cost a hundred times as much here.
  bool HasRoom() {
    return errors_.Expect(
        debug_->size() <= std::min<uint64_t>(2 * tables_.stream.bytes.size(), 1 << 30),
        "more metadata than the file has room for");
  }

  // ----- Operands -----

  MetadataId IdOf(uint64_t number) const {
    if (number >> 31 != 0) return kNoMetadata;
    return static_cast<MetadataId>(number < first_local_ ? number : number - first_local_ + base_);
  }
  template <typename Number>
  std::span<const MetadataId> IdsOf(std::span<const Number> numbers) {
    const std::span<MetadataId> ids = debug_->NewList<MetadataId>(numbers.size());
    std::ranges::transform(numbers, ids.begin(), [this](Number number) { return IdOf(number); });
    return ids;
  }
  // An operand that names a node counts from one, which leaves zero for none.
  MetadataId Node(uint32_t i) const { return IdOf(record_[i] - 1); }
  // The first operand has a node's flags. One of them says that its size and offset are values.
  uint64_t Size(uint32_t i, uint64_t flag) const {
    if ((record_[0] & flag) == 0) return record_[i];
    return metadata_->IntegerAt(record_[i] - 1, tables_.constants).value_or(0);
  }

  template <typename T>
  T& New(uint32_t least_operands) {
    errors_.Expect(record_.remaining() >= least_operands, "a debug record has too few operands");
    return debug_->Define<T>(IdOf(metadata_->size()));
  }

  // Which operands hold what most entities have. Zero is for one that is absent.
  struct Layout {
    uint8_t size = 0, tag = 0, scope = 0, name = 0, file = 0, line = 0, type = 0, flags = 0;
  };

  template <typename T>
  T& NewEntity(uint16_t tag, Layout layout) {
    const auto number = [&](uint32_t i) { return i != 0 ? record_[i] : 0; };
    T& entity = New<T>(layout.size);
    entity.tag = layout.tag != 0 ? record_[layout.tag] : tag;
    entity.flags = number(layout.flags);
    entity.scope = IdOf(number(layout.scope) - 1);
    entity.name = IdOf(number(layout.name) - 1);
    entity.file = IdOf(number(layout.file) - 1);
    entity.line = number(layout.line);
    entity.type = IdOf(number(layout.type) - 1);
    return entity;
  }

  // ----- Nodes. Later versions only add operands at the end. -----

  void ReadNode() {
    if (debug_ == nullptr) debug_ = std::make_shared<DebugMetadata>();
    if (!HasRoom()) return;
    switch (record_.code<Code>()) {
      case Code::kLocation: return ReadLocation();
      case Code::kSubrange: return ReadSubrange();
      case Code::kEnumerator: return ReadEnumerator();
      case Code::kBasicType: return ReadBasicType();
      case Code::kFile: return ReadFile();
      case Code::kDerivedType: ReadType(12, 2).extra = Node(11); return;
      case Code::kCompositeType: return ReadCompositeType();
      case Code::kSubroutineType: return ReadSubroutineType();
      case Code::kUnit: return ReadUnit();
      case Code::kSubprogram: return ReadSubprogram();
      case Code::kBlock:
        NewEntity<DiBlock>(DW_TAG_lexical_block, {.size = 5, .scope = 1, .file = 2});
        return;
      case Code::kBlockFile: NewEntity<DiBlock>(0, {.size = 4, .scope = 1, .file = 2}); return;
      case Code::kNamespace:
        NewEntity<DiNamespace>(DW_TAG_namespace, {.size = 3, .scope = 1, .name = 2}).flags =
            (record_[0] & 2) != 0 ? uint32_t{DiEntity::kExportsSymbols} : 0;
        return;
      case Code::kModule:
        NewEntity<DiNamespace>(DW_TAG_module, {.size = 8, .scope = 2, .name = 3});
        return;
      case Code::kTemplateType: ReadTemplateParameter(DW_TAG_template_type_parameter, 1); return;
      case Code::kTemplateValue: ReadTemplateParameter(record_[1], 2).value = Node(5); return;
      case Code::kGlobalVariable: return ReadGlobalVariable();
      case Code::kVariable: return ReadVariable();
      case Code::kExpression: return ReadExpression();
      case Code::kImport:
        NewEntity<DiImport>(
            0, {.size = 6, .tag = 1, .scope = 2, .name = 5, .file = 6, .line = 4, .type = 3});
        return;
      case Code::kGlobalExpression: return ReadGlobalExpression();
      case Code::kLabel:
        NewEntity<DiLabel>(DW_TAG_label, {.size = 5, .scope = 1, .name = 2, .file = 3, .line = 4});
        return;
      case Code::kArgList: New<DiArgList>(0).values = IdsOf(std::span(record_.TakeRest())); return;
      default: return;  // Macros, and what only Fortran, Ada and Objective-C have.
    }
  }

  void ReadLocation() {
    auto& location = New<DiLocation>(5);
    location.line = record_[1];
    location.column = record_[2];
    location.scope = IdOf(record_[3]);
    location.inlined_at = Node(4);
  }

  void ReadSubrange() {
    auto& subrange = New<DiSubrange>(5);
    subrange.count = Node(1);
    subrange.lower = Node(2);
    subrange.upper = Node(3);
  }

  void ReadEnumerator() {
    auto& enumerator = New<DiEnumerator>(3);
    enumerator.is_unsigned = (record_[0] & 2) != 0;
    enumerator.name = Node(2);
    enumerator.value.bits = std::min<uint64_t>(record_[1], kMaxConstantBits);
    enumerator.value.words[0] = DecodeSigned(record_[3]);
    enumerator.value.words[1] = DecodeSigned(record_[4]);
  }

  void ReadFile() {
    constexpr uint64_t kMd5 = 1;
    auto& file = New<DiFile>(3);
    file.name = Node(1);
    file.directory = Node(2);
    if (record_[3] == kMd5) file.md5 = Node(4);
  }

  void ReadBasicType() {
    auto& type = NewEntity<DiType>(0, {.size = 6, .tag = 1, .name = 2});
    type.size_bits = Size(3, 2);
    type.encoding = record_[5];
  }

  DiType& ReadType(uint8_t size, uint64_t size_flag) {
    auto& type = NewEntity<DiType>(0, {.size = size,
                                       .tag = 1,
                                       .scope = 5,
                                       .name = 2,
                                       .file = 3,
                                       .line = 4,
                                       .type = 6,
                                       .flags = 10});
    type.size_bits = Size(7, size_flag);
    type.align_bits = record_[8];
    type.offset_bits = Size(9, size_flag);
    return type;
  }

  void ReadCompositeType() {
    DiType& type = ReadType(16, 4);
    type.elements = Node(11);
    type.template_parameters = Node(14);
    type.extra = Node(type.tag == DW_TAG_variant_part ? 16 : 13);
  }

  void ReadSubroutineType() {
    auto& type = NewEntity<DiType>(DW_TAG_subroutine_type, {.size = 3, .flags = 1});
    type.elements = Node(2);
    type.encoding = record_[3];
  }

  void ReadUnit() {
    using enum DiUnit::Emission;
    auto& unit = New<DiUnit>(14);
    unit.language = LanguageOf(record_[1]);
    unit.file = Node(2);
    unit.producer = Node(3);
    unit.emission = record_[8] == 0 ? kNothing : record_[8] == 1 ? kFull : kLineTables;
    unit.enums = Node(9);
    unit.retained_types = Node(10);
    unit.globals = Node(12);
    unit.imports = Node(13);
    has_units_ |= unit.emission != kNothing;
  }

  void ReadSubprogram() {
    auto& subprogram = NewEntity<DiSubprogram>(
        DW_TAG_subprogram,
        {.size = 18, .scope = 1, .name = 2, .file = 4, .line = 5, .type = 6, .flags = 11});
    subprogram.linkage_name = Node(3);
    subprogram.scope_line = record_[7];
    subprogram.containing_type = Node(8);
    subprogram.properties = record_[9];
    subprogram.virtual_index = record_[10];
    subprogram.unit = Node(12);
    subprogram.template_parameters = Node(13);
    subprogram.declaration = Node(14);
  }

  DiTemplateParameter& ReadTemplateParameter(uint16_t tag, uint32_t first) {
    auto& parameter = New<DiTemplateParameter>(first + 3);
    parameter.tag = tag;
    parameter.name = Node(first);
    parameter.type = Node(first + 1);
    parameter.is_default = record_[first + 2] != 0;
    return parameter;
  }

  void ReadGlobalVariable() {
    auto& variable = NewEntity<DiGlobalVariable>(
        DW_TAG_variable, {.size = 12, .scope = 1, .name = 2, .file = 4, .line = 5, .type = 6});
    variable.linkage_name = Node(3);
    variable.is_local = record_[7] != 0;
    if (record_[8] == 0) variable.flags = DiEntity::kDeclaration;
    variable.declaration = Node(9);
    variable.template_parameters = Node(10);
  }

  void ReadVariable() {
    const uint16_t argument = record_[6];
    NewEntity<DiVariable>(
        argument != 0 ? DW_TAG_formal_parameter : DW_TAG_variable,
        {.size = 9, .scope = 1, .name = 2, .file = 3, .line = 4, .type = 5, .flags = 7})
        .argument = argument;
  }

  void ReadExpression() {
    auto& expression = New<DiExpression>(1);
    record_.TakeOptional();
    const std::span<uint64_t> elements = debug_->NewList<uint64_t>(record_.remaining());
    std::ranges::copy(record_.TakeRest(), elements.begin());
    expression.elements = elements;
  }

  void ReadGlobalExpression() {
    auto& expression = New<DiGlobalExpression>(3);
    expression.variable = Node(1);
    expression.expression = Node(2);
  }

  ModuleTables& tables_;
  FirstError& errors_;
  Record record_;
  std::shared_ptr<DebugMetadata> debug_;  // Null until there is a node for it.
  bool has_units_ = false;

  // Of the block at hand. Its numbers from `first_local_` have the ids from `base_`.
  Metadata* metadata_ = &tables_.metadata;
  uint32_t first_local_ = 0;
  uint32_t base_ = 0;
  uint32_t next_base_ = 0;
};

void ReadDebugMetadata(std::span<const Block> blocks, Module& module, ModuleTables& tables,
                       FirstError& errors) {
  module.debug = NodeReader(tables, errors).Read(blocks, module);
}

}  // namespace

constinit const DebugReader kDebugReader = {ReadDebugMetadata};

}  // namespace floe::bitcode
