// Gathers all that a function asks to have added to its code, from its attributes, its prefix and
// prologue data, and its !func_sanitize.

#include "src/ir/instrumentation.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/strings/numbers.h"
#include "src/input/bitcode/module/module_tables.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::bitcode {
namespace {

constexpr uint32_t kMaxNops = 65535;  // As in GCC.

// The word by which a caller knows a function that has its type beside it. The first comes before
// the entry, with a hash. The second is clang 15's and 16's: a jump at the entry, over the distance
// to a pointer to the type.
constexpr uint32_t kHashSignature = 0xc105cafe;
constexpr uint32_t kJumpSignature = 0x327606eb;

struct KnownHook {
  enum Kind : uint8_t { kBare, kTakesAddresses, kEarly };

  std::string_view attribute;
  Kind kind = kBare;
  std::string_view symbol = attribute;
};

constexpr KnownHook kKnownHooks[] = {
    {"__cyg_profile_func_enter", KnownHook::kTakesAddresses},
    {"__cyg_profile_func_exit", KnownHook::kTakesAddresses},
    {"__cyg_profile_func_enter_bare"},
    {"mcount"},
    {"_mcount"},
    {"__mcount"},
    {"__fentry__", KnownHook::kEarly},
    {"llvm.arm.gnu.eabi.mcount", KnownHook::kEarly, "__gnu_mcount_nc"},
};

// Whether any body may have a !func_sanitize. Its operands are among the module's own constants.
bool HasSignature(const ModuleTables& tables) {
  for (uint32_t i = tables.symbols.size(); i < tables.constants.end(); ++i) {
    const uint32_t low = tables.constants.Find(i)->number;
    if (low == kHashSignature || low == kJumpSignature) return true;
  }
  return false;
}

bool PrecedesLlvm17(std::string_view producer) {
  return producer.starts_with("LLVM1") && producer < "LLVM17";
}

// An InlineData in the making.
struct DataDraft {
  void AddWord(uint32_t word) {
    for (unsigned shift = 0; shift < 32; shift += 8) bytes.push_back(word >> shift);
  }

  Vector<uint8_t> bytes;
  Vector<DataFixup> fixups;
};

class InstrumentationReader {
 public:
  InstrumentationReader(Module& module, ModuleTables& tables, FirstError& errors)
      : module_(module), tables_(tables), errors_(errors) {
    hooks_.fill(kNo<GlobalId>);
  }

  void Read() {
    const bool may_check_types = HasSignature(tables_);
    for (Symbol& symbol : tables_.symbols) {
      if (symbol.global == kNo<GlobalId> || module_.globals[symbol.global].function == nullptr)
        continue;
      symbol_ = &symbol;
      const bool asks = may_check_types || !symbol.attributes->instrumentation.empty() ||
                        symbol.prefix != Symbol::kNoDefinition ||
                        symbol.prologue != Symbol::kNoDefinition;
      if (asks && errors_.ok()) ReadFunction(may_check_types);
    }
  }

 private:
  void ReadFunction(bool may_check_types) {
    wanted_ = {};
    prefix_ = DraftOf(symbol_->prefix);
    prologue_ = DraftOf(symbol_->prologue);
    wanted_.aligns_prefix = !prefix_.bytes.empty();
    ReadHooks();
    ReadXRay();
    const std::optional<size_t> first_nop = ReadPatchArea();
    if (may_check_types) ReadTypeCheck();
    if (first_nop) wanted_.patch_area->bytes_before_entry = prefix_.bytes.size() - *first_nop;
    wanted_.prefix = Finish(prefix_);
    wanted_.prologue = Finish(prologue_);

    // A body that is only there to be inlined may have no address to give a hook.
    Global& global = module_.globals[symbol_->global];
    if (wanted_.origin.empty() || !global.is_defined) return;
    FunctionAttributes attributes = *global.function;
    attributes.instrumentation = module_.arena.Copy(std::span(&wanted_, 1)).data();
    global.function = module_.arena.Copy(std::span(&attributes, 1)).data();
  }

  std::optional<std::string_view> Find(Request request) const {
    for (const TextAttribute& attribute : symbol_->attributes->instrumentation) {
      if (attribute.request == request) return attribute.value;
    }
    return std::nullopt;
  }

  std::optional<uint64_t> FindNumber(Request request) {
    const std::optional<std::string_view> text = Find(request);
    uint64_t number = 0;
    if (!text) return std::nullopt;
    if (text->size() > 20 || !absl::SimpleAtoi(ForAbseil(*text), &number))
      errors_.Unsupported("number in an attribute for instrumentation:", *text);
    return number;
  }

  // ----- Hooks -----

  void ReadHooks() {
    using enum Request;
    wanted_.before_inlining = {HookFor(kEntryHook, "-finstrument-functions"),
                               HookFor(kExitHook, "-finstrument-functions")};
    constexpr std::string_view kLate = "-pg or -finstrument-functions-after-inlining";
    wanted_.after_inlining = {HookFor(kLateEntryHook, kLate), HookFor(kLateExitHook, kLate)};
    if (Find(kFentry) == "true") HookNamed("__fentry__", "-pg -mfentry", /*is_entry=*/true);
  }

  Hooks::Hook HookFor(Request request, std::string_view origin) {
    const std::string_view name = Find(request).value_or("");
    if (name.empty()) return {};
    return HookNamed(name.substr(name.starts_with('\1') ? 1 : 0), origin,
                     request == Request::kEntryHook || request == Request::kLateEntryHook);
  }

  // An early hook is no call in the IR, so it is only noted.
  Hooks::Hook HookNamed(std::string_view name, std::string_view origin, bool is_entry) {
    const KnownHook* hook = std::ranges::find(kKnownHooks, name, &KnownHook::attribute);
    if (hook == std::end(kKnownHooks) || (hook->kind == KnownHook::kEarly &&
                                          (!is_entry || hook->symbol != module_.abi->early_hook))) {
      errors_.Unsupported("instrumentation function", name);
      return {};
    }
    wanted_.origin = origin;
    GlobalId& function = hooks_[hook - kKnownHooks];
    if (function == kNo<GlobalId>) function = Declare(hook->symbol);
    if (hook->kind != KnownHook::kEarly)
      return {function, hook->kind == KnownHook::kTakesAddresses};
    wanted_.early_hook = function;
    return {};
  }

  GlobalId Declare(std::string_view name) {
    for (const GlobalId id : module_.globals.ids()) {
      if (module_.globals[id].name != name) continue;
      if (module_.globals[id].tls != TlsModel::kNone)
        errors_.Unsupported("thread-local variable with the name of a hook:", name);
      return id;
    }
    Global declaration;
    declaration.name = name;
    declaration.kind = GlobalKind::kFunction;
    declaration.avoids_plt = module_.flags.avoids_plt;
    return module_.globals.Add(declaration);
  }

  // ----- Room for patches -----

  void ReadXRay() {
    using enum Request;
    const std::optional<std::string_view> choice = Find(kXRayChoice);
    const XRay xray = {.is_forced = choice == "xray-always",
                       .threshold = FindNumber(kXRayThreshold),
                       .ignores_loops = Find(kXRayIgnoreLoops).has_value(),
                       .logs_argument = Find(kXRayLogArgument).has_value(),
                       .skips_entry = Find(kXRaySkipEntry).has_value(),
                       .skips_exits = Find(kXRaySkipExit).has_value(),
                       .has_absolute_index = PrecedesLlvm17(tables_.stream.producer)};
    if (choice == "xray-never" || !(xray.is_forced || xray.threshold)) return;
    wanted_.origin = "-fxray-instrument";
    wanted_.xray = xray;
  }

  // Returns where the area starts in the prefix, if it does.
  std::optional<size_t> ReadPatchArea() {
    const uint64_t before = FindNumber(Request::kPatchablePrefix).value_or(0);
    const uint64_t after = FindNumber(Request::kPatchableEntry).value_or(0);
    if (std::max(before, after) > kMaxNops) errors_.PastLimit("a patch area's no-ops", kMaxNops);
    if (before + after == 0 || !errors_.ok()) return std::nullopt;
    wanted_.origin = "-fpatchable-function-entry";
    wanted_.patch_area = PatchArea{.nops_at_entry = static_cast<uint32_t>(after)};
    const std::string_view nop = module_.abi->nop;
    const std::string_view section = Find(Request::kPatchableSection).value_or("");
    Count(after * nop.size() + section.size());
    if (section.find('\0') != section.npos) errors_.Unsupported("name of a section:", section);
    if (!section.empty()) wanted_.patch_area->section = section;
    if (before == 0) return std::nullopt;
    for (uint64_t i = 0; i < before; ++i) prefix_.bytes.append(nop.begin(), nop.end());
    return prefix_.bytes.size() - before * nop.size();
  }

  // ----- Data -----

  DataDraft DraftOf(uint32_t constant) {
    if (constant == Symbol::kNoDefinition) return {};
    wanted_.origin = "prefix or prologue data";
    const InlineData data = ReadInlineData(module_, tables_, *symbol_, constant, errors_);
    return {{data.bytes.begin(), data.bytes.end()}, {data.fixups.begin(), data.fixups.end()}};
  }

  // The attachment ends the body, and its node may be the body's own.
  std::span<const uint32_t> FindTypeCheck() {
    metadata_.Reset(&tables_.metadata);
    Cursor body(tables_.stream, symbol_->body, errors_);
    for (Cursor::Entry entry; (entry = body.Next(record_)) != Cursor::Entry::kEnd;) {
      if (entry != Cursor::Entry::kBlock) continue;
      const Block block = body.block();
      if (block.id == BlockId::kMetadata) metadata_.Read(tables_.stream, block, record_, errors_);
      if (block.id != BlockId::kAttachments) continue;
      Cursor attachments(tables_.stream, block, errors_);
      if (!attachments.NextRecord(record_) || record_.remaining() % 2 != 0) break;
      for (uint32_t i = 0; i < record_.remaining(); i += 2) {
        const Verdict* kind = tables_.attachment_kinds.Find(record_[i]);
        if (kind != nullptr && kind->request == Request::kFunctionType)
          return metadata_.TupleAt(record_[i + 1]);
      }
    }
    return {};
  }

  // One that this doesn't know is refused as the body is read.
  void ReadTypeCheck() {
    const std::span<const uint32_t> tuple = FindTypeCheck();
    if (tuple.size() != 2) return;
    const uint32_t signature = metadata_.IntegerAt(tuple[0], tables_.constants).value_or(0);
    const std::optional<uint64_t> hash = metadata_.IntegerAt(tuple[1], tables_.constants);
    const uint32_t proxy = metadata_.ValueAt(tuple[1]).value_or(Symbol::kNoDefinition);
    if (signature == kHashSignature && hash) {
      prefix_.AddWord(signature);
      prefix_.AddWord(*hash);
    } else if (signature == kJumpSignature && proxy < tables_.symbols.size()) {
      prologue_.AddWord(signature);
      prologue_.fixups.push_back(
          {prologue_.bytes.size(), 0, tables_.symbols[proxy].global, symbol_->global, 4});
      prologue_.AddWord(0);
    } else {
      return;
    }
    wanted_.origin = "-fsanitize=function";
    symbol_->has_type_check = true;
  }

  bool IsExpressible(const DataFixup& fixup) const {
    return fixup.target != kNo<GlobalId> && module_.globals[fixup.target].tls == TlsModel::kNone &&
           (fixup.base == kNo<GlobalId> || fixup.base == symbol_->global) &&
           (fixup.size == 4 || fixup.size == module_.abi->pointer_bytes) &&
           FitsSigned(SignExtend(fixup.addend, 8 * fixup.size), 31);
  }

  InlineData Finish(const DataDraft& draft) {
    if (!std::ranges::all_of(draft.fixups, [&](auto& fixup) { return IsExpressible(fixup); }))
      errors_.Unsupported("address in the prefix or prologue data of", symbol_->name);
    if (draft.bytes.size() % module_.abi->nop.size() != 0)
      errors_.Unsupported("prefix or prologue data that misaligns the code of", symbol_->name);
    Count(draft.bytes.size());
    return {module_.arena.Copy(draft.bytes), module_.arena.Copy(draft.fixups)};
  }

  // A few bits of the file can ask for these bytes in every function.
  void Count(uint64_t bytes) {
    const uint64_t limit = std::min<uint64_t>(module_.limits.data_bytes, kMaxBytes);
    total_bytes_ += bytes;
    if (total_bytes_ > limit) errors_.PastLimit("the data and no-ops in the code", limit);
  }

  static constexpr uint64_t kMaxBytes = 1 << 26;

  Module& module_;
  ModuleTables& tables_;
  FirstError& errors_;
  std::array<GlobalId, std::size(kKnownHooks)> hooks_;
  uint64_t total_bytes_ = 0;
  Record record_;
  Metadata metadata_;

  Symbol* symbol_ = nullptr;
  Instrumentation wanted_;
  DataDraft prefix_;
  DataDraft prologue_;
};

}  // namespace

void ReadInstrumentation(Module& module, ModuleTables& tables, FirstError& errors) {
  InstrumentationReader(module, tables, errors).Read();
}

}  // namespace floe::bitcode
