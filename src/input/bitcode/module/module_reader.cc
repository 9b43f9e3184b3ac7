// Reads a module's block: its globals, and the tables that function bodies refer to.
//
// Producers order the parts differently, and the data layout comes after the types that it lays
// out. So a first walk only notes where the blocks and the globals' records are, and each part is
// then read after those that it depends on.

#include <algorithm>
#include <string>

#include "src/input/bitcode/module/module_tables.h"
#include "src/input/bitcode/stream/container.h"
#include "src/ir/inline_asm.h"
#include "src/support/bits.h"

namespace floe::bitcode {
namespace {

enum class Code : uint64_t {
  kVersion = 1,
  kTriple = 2,
  kDataLayout = 3,
  kAssembly = 4,
  kSectionName = 5,
  kVariable = 7,
  kFunction = 8,
  kComdat = 12,
  kAlias = 14,
  kSourceName = 16,
  kIfunc = 18,
};

// Where each kind of global keeps the operands that they share. All start with a name and a type.
struct GlobalFormat {
  Code code;
  GlobalKind kind;
  uint8_t linkage, visibility, dso_local, unnamed_addr, tls, alignment, section, comdat;
};

constexpr uint8_t kAbsent = 255;
constexpr GlobalFormat kGlobalFormats[] = {
    {Code::kVariable, GlobalKind::kVariable, 5, 8, 15, 10, 9, 6, 7, 13},
    {Code::kFunction, GlobalKind::kFunction, 5, 9, 17, 11, kAbsent, 7, 8, 14},
    {Code::kAlias, GlobalKind::kAlias, 5, 6, 10, 9, 8, kAbsent, kAbsent, kAbsent},
    {Code::kIfunc, GlobalKind::kIfunc, 5, 6, 7, kAbsent, kAbsent, kAbsent, kAbsent, kAbsent},
};

// The other operands.
constexpr uint32_t kNameOffset = 0, kNameSize = 1, kType = 2;
constexpr uint32_t kVariableFlags = 3, kInitializer = 4, kInitializedOutside = 11,
                   kVariableAttributes = 14, kVariablePartition = 17, kCodeModel = 19;
constexpr uint32_t kConvention = 3, kIsDeclaration = 4, kAttributes = 6, kCollector = 10,
                   kPrologue = 12, kPrefix = 15, kPersonality = 16, kFunctionPartition = 20;
constexpr uint32_t kAliasee = 4;
constexpr uint32_t kComdatSelection = 2;
constexpr uint32_t kMaxGlobalOperands = 21;

constexpr uint64_t kExternWeak = 7, kAvailableExternally = 12;
constexpr uint64_t kWeakOdr = 17, kLinkOnce = 18, kLinkOnceOdr = 19;
constexpr uint64_t kAnySelection = 1, kNoDeduplicate = 4;
constexpr uint64_t kMaxAlignmentCode = 33;  // One more than its log2.

// Up to this alignment, a function's padding is in proportion to its bitcode.
constexpr uint8_t kFreeAlignLog2 = 8;
constexpr uint64_t kMaxTextForEachByte = 32;

Linkage DecodeLinkage(uint64_t code, FirstError& errors) {
  switch (code) {
    case 0:
    case 2:  // appending
    case kAvailableExternally: return Linkage::kExternal;
    case 3: return Linkage::kInternal;
    case 8: return Linkage::kCommon;
    case 9: return Linkage::kPrivate;
    default:
      // From 16 come weak, weak_odr, linkonce and linkonce_odr.
      errors.Expect(code == kExternWeak || (code >= 16 && code <= 19), "bad linkage");
      return Linkage::kWeak;
  }
}

// As llc does: an explicit alignment is exact in a named section, and else is at least the ABI's.
uint8_t VariableAlignment(const Global& variable, const LlvmType& type, bool is_explicit) {
  constexpr uint8_t kLargeLog2 = 4;
  if (is_explicit) {
    if (!variable.section.empty() || !variable.is_defined) return variable.align_log2;
    return std::max(variable.align_log2, type.alignment.abi);
  }
  if (!variable.is_defined) return type.alignment.abi;
  return std::max<uint8_t>(type.alignment.preferred, type.size > 1 << kLargeLog2 ? kLargeLog2 : 0);
}

class ModuleReader {
 public:
  ModuleReader(Module& module, ModuleTables& tables, FirstError& errors)
      : module_(module), tables_(tables), stream_(tables.stream), errors_(errors) {}

  void Read(std::span<const uint8_t> file, std::string_view triple) {
    if (file.size() > module_.limits.file_bytes) {
      return errors_.PastLimit("the size of the file", module_.limits.file_bytes);
    }
    const Container container = OpenContainer(file, stream_, errors_);
    names_ = container.names;
    Survey(container.module);
    const Abi* const chosen = FindAbi(triple);
    const Abi* own = FindAbi(module_.triple);
    if (own == nullptr) own = chosen != nullptr ? chosen : &DefaultAbi();
    module_.abi = chosen != nullptr ? chosen : own;
    tables_.layout.Parse(layout_.empty() ? own->data_layout : layout_, errors_);
    module_.pointer_type = tables_.layout.pointer_type();
    ReadTables();
    tables_.symbols.reserve(globals_.size());
    for (const GlobalRecord& record : globals_) {
      if (errors_.ok()) AddGlobal(record);
    }
    errors_.Expect(num_bodies_taken_ == blocks(BlockId::kFunction).size(),
                   "a body has no function");
    if (errors_.ok()) ReadMetadata();
    if (errors_.ok()) ReadInitializers(module_, tables_, errors_);
    if (errors_.ok()) ReadRequests(module_, tables_, errors_);
    if (errors_.ok()) ReadInstrumentation(module_, tables_, errors_);
    // Last, since the flag that gave rise to it may have a refusal of its own.
    if (!IsBlankAssembly(assembly_, own->asm_comment)) {
      errors_.Unsupported("module-level assembly " + QuotedStart(assembly_));
    }
    if (errors_.ok()) std::ranges::for_each(tables_.symbols, [&](auto& it) { ApplyPragma(it); });
  }

 private:
  struct GlobalRecord {
    uint64_t operator[](uint32_t i) const { return i < operands.size() ? operands[i] : 0; }

    const GlobalFormat* format;
    std::array<uint32_t, kMaxGlobalOperands> operands;
  };

  Vector<Block>& blocks(BlockId id) { return blocks_[IndexOf(id)]; }

  void Survey(const Block& block) {
    Cursor cursor(stream_, block, errors_);
    for (Cursor::Entry entry; (entry = cursor.Next(record_)) != Cursor::Entry::kEnd;) {
      if (entry == Cursor::Entry::kRecord) {
        ReadRecord();
      } else {
        blocks(cursor.block().id).push_back(cursor.block());
      }
    }
  }

  void ReadRecord() {
    switch (record_.code<Code>()) {
      case Code::kVersion:
        if (record_.Take() != 2) errors_.Unsupported("module format, written by", stream_.producer);
        break;
      case Code::kTriple: module_.triple = record_.TakeText(); break;
      case Code::kDataLayout: layout_ = record_.TakeText(); break;
      case Code::kSourceName: module_.source_name = record_.TakeText(); break;
      case Code::kSectionName:
        sections_.push_back(module_.arena.CopyText(record_.TakeText()));
        break;
      case Code::kAssembly: assembly_ += record_.TakeText(); break;
      case Code::kComdat: ReadComdat(); break;
      default: NoteGlobal();
    }
  }

  void ReadComdat() {
    const std::string_view name = Name(record_[kNameOffset], record_[kNameSize]);
    const uint64_t selection = record_[kComdatSelection];
    if (selection != kAnySelection && selection != kNoDeduplicate) {
      errors_.Unsupported("selection kind, which ELF lacks, of the comdat", name);
    }
    comdats_.push_back(module_.comdats.Add({name, selection == kAnySelection}));
  }

  // The module's other records are about debugging and link-time optimisation.
  void NoteGlobal() {
    const auto* format =
        std::ranges::find(kGlobalFormats, record_.code<Code>(), &GlobalFormat::code);
    if (format == std::end(kGlobalFormats)) return;
    errors_.Expect(record_.remaining() > format->linkage, "a global has too few operands");
    GlobalRecord& global = globals_.emplace_back();
    global.format = format;
    for (uint32_t i = 0; i < kMaxGlobalOperands; ++i) global.operands[i] = record_[i];
  }

  void ReadTables() {
    for (const Block& block : blocks(BlockId::kBlockInfo)) stream_.ReadBlockInfo(block, errors_);
    for (const Block& block : blocks(BlockId::kTypes)) {
      tables_.types.Read(stream_, block, tables_.layout, module_, errors_);
    }
    for (const Block& block : blocks(BlockId::kAttributeGroups)) {
      tables_.attributes.ReadGroups(stream_, block, tables_.types, module_.arena, errors_);
    }
    for (const Block& block : blocks(BlockId::kAttributeLists)) {
      tables_.attributes.ReadLists(stream_, block, module_.arena, errors_);
    }
    tables_.constants.Reset(globals_.size());
    for (const Block& block : blocks(BlockId::kConstants)) {
      tables_.constants.Read(stream_, block, tables_.types, record_, errors_);
    }
  }

  void ReadMetadata() {
    tables_.may_have_weights =
        MayHaveBranchWeights(stream_) || names_.find("constrained.fcmp") != names_.npos;
    for (const Block& block : blocks(BlockId::kAttachmentKinds)) {
      tables_.attachment_kinds.Read(stream_, block, record_, errors_);
    }
    if (tables_.debug_reader != nullptr)
      return tables_.debug_reader->read(blocks(BlockId::kMetadata), module_, tables_, errors_);
    for (const Block& block : blocks(BlockId::kMetadata)) {
      tables_.metadata.Read(stream_, block, record_, errors_);
    }
  }

  // `#pragma clang section` names a section for each kind of storage, which the contents decide.
  void ApplyPragma(const Symbol& symbol) {
    const AttributeList* attributes =
        symbol.attributes != nullptr ? symbol.attributes : symbol.variable_attributes;
    if (attributes == nullptr || symbol.global == kNo<GlobalId>) return;
    Global& global = module_.globals[symbol.global];
    const auto& sections = attributes->sections;
    if (std::ranges::all_of(sections, &std::string_view::empty) || !global.is_defined ||
        !global.section.empty() || global.tls != TlsModel::kNone ||
        global.linkage == Linkage::kCommon) {
      return;
    }
    const Storage storage = StorageOf(module_, global);
    global.section = sections[IndexOf(storage)];
    global.is_in_bss = storage == Storage::kBss;
    CountText(global.section.size());
  }

  // Globals may share their text, which is then hashed, compared and written for each of them.
  void CountText(uint64_t bytes) {
    const uint64_t limit = kMaxTextForEachByte * stream_.bytes.size();
    text_bytes_ += bytes;
    if (text_bytes_ > limit) errors_.PastLimit("the length of all the globals' names", limit);
  }

  // A leading \1 only tells LLVM not to add a prefix, and ELF has none.
  std::string_view Name(uint64_t offset, uint64_t size) {
    if (!errors_.Expect(offset <= names_.size() && size <= names_.size() - offset, "bad name")) {
      return {};
    }
    CountText(size);
    const std::string_view name = names_.substr(offset, size);
    return name.substr(name.starts_with('\1') ? 1 : 0);
  }

  // Sections and comdats count from one.
  template <typename T>
  T Optional(const Vector<T>& table, uint64_t number, T none) {
    errors_.Expect(number <= table.size(), "bad section or comdat number");
    return number - 1 < table.size() ? table[number - 1] : none;
  }

  Global ReadSharedOperands(const GlobalRecord& record) {
    const GlobalFormat& format = *record.format;
    errors_.Expect(record[format.visibility] <= IndexOf(Visibility::kProtected) &&
                       record[format.tls] <= IndexOf(TlsModel::kLocalExec) &&
                       record[format.alignment] <= kMaxAlignmentCode,
                   "a global has a bad visibility, TLS model or alignment");
    Global global;
    global.name = Name(record[kNameOffset], record[kNameSize]);
    global.section = Optional(sections_, record[format.section], {});
    CountText(global.section.size());
    global.kind = format.kind;
    global.linkage = DecodeLinkage(record[format.linkage], errors_);
    errors_.Expect(global.linkage != Linkage::kCommon || global.kind == GlobalKind::kVariable,
                   "what is not a variable has common linkage");
    global.visibility = static_cast<Visibility>(record[format.visibility]);
    global.tls = static_cast<TlsModel>(record[format.tls]);
    const uint64_t linkage = record[format.linkage];
    global.is_defined = linkage != kAvailableExternally;
    global.is_odr = linkage == kWeakOdr || linkage == kLinkOnceOdr || !global.is_defined;
    global.is_discardable = global.is_local() || linkage == kLinkOnce || linkage == kLinkOnceOdr;
    // A missing weak symbol is at address zero, which is not local whatever its visibility.
    global.is_dso_local = record[format.dso_local] != 0 || global.is_local() ||
                          (global.visibility != Visibility::kDefault && linkage != kExternWeak);
    global.is_unnamed_addr = record[format.unnamed_addr] == 1;
    global.align_log2 = std::clamp<uint64_t>(record[format.alignment], 1, kMaxAlignmentCode) - 1;
    global.comdat = Optional(comdats_, record[format.comdat], kNo<ComdatId>);
    if (global.comdat != kNo<ComdatId>) CountText(module_.comdats[global.comdat].name.size());
    return global;
  }

  void AddGlobal(const GlobalRecord& record) {
    Global global = ReadSharedOperands(record);
    Symbol& symbol = tables_.symbols.emplace_back();
    symbol.name = global.name;
    symbol.is_thread_local = global.tls != TlsModel::kNone;
    symbol.is_local_unnamed_addr = record[record.format->unnamed_addr] == 2;
    symbol.type = &tables_.types.At(record[kType], errors_);
    if (global.kind == GlobalKind::kVariable) {
      ReadVariable(record, global, symbol);
    } else if (global.kind == GlobalKind::kFunction) {
      ReadFunction(record, global, symbol);
    } else {
      symbol.definition = record[kAliasee];
    }
    if (IsReserved(global)) return;
    symbol.global = module_.globals.Add(global);
    tables_.value_numbers.Add(tables_.symbols.size() - 1);
  }

  // Intrinsics, lists such as llvm.used, and the strings of annotations.
  static bool IsReserved(const Global& global) {
    return global.section == "llvm.metadata" ||
           (global.name.starts_with("llvm.") && !global.is_local());
  }

  void ReadVariable(const GlobalRecord& record, Global& global, Symbol& symbol) {
    const LlvmType& type = *symbol.type;
    const uint64_t flags = record[kVariableFlags];
    if (flags >> 2 != 0) errors_.Unsupported("address space of the variable", global.name);
    global.is_constant = (flags & 1) != 0;
    global.is_initialized_outside = record[kInitializedOutside] != 0;
    global.is_defined &= record[kInitializer] != 0;
    global.size = type.size;
    global.align_log2 = VariableAlignment(global, type, record[record.format->alignment] != 0);
    symbol.code_model = record[kCodeModel];
    if (!global.is_defined) return;
    symbol.definition = record[kInitializer] - 1;
    symbol.variable_attributes = &tables_.attributes.At(record[kVariableAttributes], errors_);
    CheckPartition(record[kVariablePartition], global);
    if (!type.is_sized) {
      errors_.Unsupported(std::string(type.refusal) + " in the variable", global.name);
    }
    const uint64_t limit = LowMask(module_.pointer_type.bits() - 1);
    if (type.size > limit) errors_.PastLimit("the size of a variable", limit);
  }

  void ReadFunction(const GlobalRecord& record, Global& global, Symbol& symbol) {
    if (!errors_.Expect(symbol.type->kind == LlvmType::Kind::kFunction, "bad function type"))
      return;
    symbol.convention = record[kConvention];
    symbol.personality = record[kPersonality] - 1;
    symbol.attributes = &tables_.attributes.At(record[kAttributes], errors_);
    global.avoids_plt = symbol.attributes->avoids_plt;
    if (record[kIsDeclaration] != 0) {
      global.is_defined = false;
      if (!global.name.starts_with("llvm.")) return;
      const Intrinsic* intrinsic = FindIntrinsic(global.name);
      if (intrinsic != nullptr && intrinsic->Accepts(*symbol.type, module_.pointer_type)) {
        symbol.intrinsic = intrinsic;
      }
      return;
    }
    // Bodies come in the order of their functions.
    const Vector<Block>& bodies = blocks(BlockId::kFunction);
    if (!errors_.Expect(num_bodies_taken_ < bodies.size(), "a function has no body")) return;
    symbol.body = bodies[num_bodies_taken_++];
    if (!global.is_defined && (record[kPrologue] | record[kPrefix] | record[kCollector]) != 0)
      return;
    global.function = &symbol.attributes->function;
    if (std::max(global.function->cpu.size(), global.function->features.size()) >
        kMaxFeatureBytes) {
      errors_.PastLimit("the length of a function's target features", kMaxFeatureBytes);
    }
    if (global.align_log2 > kFreeAlignLog2) padding_ += uint64_t{1} << global.align_log2;
    if (padding_ > module_.limits.data_bytes) {
      errors_.PastLimit("the padding that aligns functions", module_.limits.data_bytes);
    }
    symbol.prefix = record[kPrefix] - 1;
    symbol.prologue = record[kPrologue] - 1;
    if (record[kCollector] != 0) errors_.Unsupported("garbage collector of", global.name);
    CheckPartition(record[kFunctionPartition], global);
  }

  void CheckPartition(uint64_t name_size, const Global& global) {
    if (name_size != 0) errors_.Unsupported("partition, from -fsymbol-partition, of", global.name);
  }

  Module& module_;
  ModuleTables& tables_;
  Stream& stream_;
  FirstError& errors_;
  Record record_;

  std::string_view names_;
  std::string layout_;
  std::string assembly_;
  std::array<Vector<Block>, IndexOf(BlockId::kOther) + 1> blocks_;
  Vector<GlobalRecord> globals_;
  Vector<std::string_view> sections_;
  Vector<ComdatId> comdats_;
  uint32_t num_bodies_taken_ = 0;
  uint64_t padding_ = 0;
  uint64_t text_bytes_ = 0;
};

}  // namespace

void ReadModule(std::span<const uint8_t> file, std::string_view triple, Module& module,
                ModuleTables& tables, FirstError& errors) {
  ModuleReader(module, tables, errors).Read(file, triple);
}

}  // namespace floe::bitcode
