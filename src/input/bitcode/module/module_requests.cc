// What a module asks for outside its functions: its flags, its named metadata, and the metadata on
// its variables. src/ir/verdicts.def lists the names.

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "src/input/bitcode/module/module_tables.h"
#include "src/ir/storage.h"
#include "src/ir/verdicts.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::bitcode {
namespace {

// As the module flag numbers them. A global's own is one more, which leaves zero for none.
enum class CodeModel : uint8_t { kTiny, kSmall, kKernel, kMedium, kLarge };

bool IsLargeSection(std::string_view name) {
  name = name.substr(0, name.find('.', 1));
  return name == ".lbss" || name == ".ldata" || name == ".lrodata";
}

// The linker defines these, and may put them anywhere.
bool IsBoundary(std::string_view name) {
  return name == "__ehdr_start" || name.starts_with("__start_") || name.starts_with("__stop_");
}

class RequestReader {
 public:
  RequestReader(Module& module, const ModuleTables& tables, FirstError& errors)
      : module_(module), tables_(tables), metadata_(tables.metadata), errors_(errors) {}

  void Read() {
    for (const Metadata::NamedList& list : metadata_.named_lists()) {
      for (const uint32_t node : metadata_.NodesOf(list)) {
        if (errors_.ok()) ReadNamed(list.verdict->request, metadata_.TupleAt(node));
      }
    }
    if (const std::string_view name = module_.flags.stack_guard.symbol;
        !name.empty() && !IsHelperName(name)) {
      errors_.Unsupported("value of the module flag stack-protector-guard-symbol:", name);
    }
    module_.flags.allows_trap_functions = true;
    module_.flags.is_far = code_model_ == CodeModel::kLarge;
    module_.flags.stack_guard.is_in_gs =
        guard_segment_.empty() ? code_model_ == CodeModel::kKernel : guard_segment_ == "gs";
    for (const Metadata::GlobalAttachment& attachment : metadata_.attachments()) {
      ReadAttachment(attachment);
    }
    for (const Symbol& symbol : tables_.symbols) {
      if (symbol.global == kNo<GlobalId>) continue;
      module_.globals[symbol.global].is_large = IsLarge(symbol);
    }
    for (Global& alias : module_.globals) {
      if (alias.kind != GlobalKind::kAlias || alias.target == kNo<GlobalId>) continue;
      alias.is_large = module_.globals[alias.target].is_large;
    }
  }

 private:
  void ReadNamed(Request request, std::span<const uint32_t> tuple) {
    switch (request) {
      case Request::kLibraries: return AppendStrings(tuple, module_.libraries);
      case Request::kLinkerOptions: return AppendStrings(tuple, module_.linker_options);
      case Request::kCommandLine: return AppendStrings(tuple, module_.command_lines);
      case Request::kModuleFlags:
        // A rule for merging, a name and a value.
        if (tuple.size() == 3) ReadFlag(metadata_.StringAt(tuple[1]), tuple[2]);
        return;
      default: return;
    }
  }

  // One string may be named any number of times.
  void AppendStrings(std::span<const uint32_t> tuple, std::string& list) {
    const uint64_t limit = tables_.stream.bytes.size();
    for (const uint32_t number : tuple) {
      list.append(metadata_.StringAt(number)).push_back('\0');
      if (list.size() > limit) return errors_.PastLimit("the text for the linker", limit);
    }
  }

  void ReadFlag(std::string_view name, uint32_t value) {
    using enum Request;
    const Verdict& verdict = Judge(Subject::kModuleFlag, name);
    const uint64_t number = metadata_.IntegerAt(value, tables_.constants).value_or(0);
    const std::string_view text = metadata_.StringAt(value);
    const auto require = [&](bool is_known) {
      if (is_known) return;
      errors_.Unsupported(Concat("value of the module flag ", verdict.name, ":"),
                          text.empty() ? Concat(number) : text);
    };
    ModuleFlags& flags = module_.flags;
    switch (verdict.request) {
      case kExecutable: module_.is_for_executable = number != 0; break;
      case kInterposition: module_.allows_interposition = number != 0; break;
      case kBranchTracking: flags.tracks_branches = number != 0; break;
      case kShadowStack: flags.has_shadow_stack = number != 0; break;
      case kNoPlt: flags.avoids_plt = number != 0; break;
      case kWideCharSize: flags.wchar_bytes = number; return require(number <= 4);
      case kEnumSize: flags.enum_bytes = number; return require(number == 1 || number == 4);
      case kAlignStack:
        if (number == 0) break;
        flags.stack_align_log2 = std::max<uint8_t>(Log2(number), 1);
        return require(std::has_single_bit(number) && number <= kMaxStackAlignment);
      case kCodeModel:
        code_model_ = static_cast<CodeModel>(number);
        return require(number <= IndexOf(CodeModel::kLarge));
      case kLargeDataThreshold: large_data_threshold_ = number; break;
      case kGuardKind:
        flags.stack_guard.kind =
            text == "tls" ? StackGuard::Kind::kInThread : StackGuard::Kind::kVariable;
        return require(text == "tls" || text == "global");
      case kGuardSegment: guard_segment_ = text; return require(text == "fs" || text == "gs");
      case kGuardOffset: flags.stack_guard.offset = static_cast<int32_t>(number); break;
      case kGuardSymbol: flags.stack_guard.symbol = text; break;
      case kRefused:
        if (number != 0) errors_.Unsupported(verdict.Describe());
        break;
      default: break;
    }
  }

  void ReadAttachment(const Metadata::GlobalAttachment& attachment) {
    const Verdict* verdict = tables_.attachment_kinds.Find(attachment.kind);
    const GlobalId id = tables_.GlobalNumbered(attachment.value_number);
    if (verdict == nullptr || id == kNo<GlobalId>) return;
    Global& global = module_.globals[id];
    const std::span<const uint32_t> tuple = metadata_.TupleAt(attachment.node);
    switch (verdict->request) {
      case Request::kExclude: global.is_excluded = true; break;
      // No distance from the code is known to reach it.
      case Request::kAbsoluteSymbol: global.is_dso_local &= global.is_defined; break;
      case Request::kAssociated:
        if (const auto value = tuple.empty() ? std::nullopt : metadata_.ValueAt(tuple[0]))
          global.associated = tables_.GlobalNumbered(*value);
        break;
      case Request::kRefused:
        if (global.is_defined) errors_.Unsupported(verdict->Describe());
        break;
      default: break;
    }
  }

  // Other objects go by the same rules, so each knows how to reach the others' variables.
  bool IsLarge(const Symbol& symbol) const {
    const Global& global = module_.globals[symbol.global];
    if (global.kind != GlobalKind::kVariable || global.tls != TlsModel::kNone ||
        !module_.abi->has_large_data) {
      return false;
    }
    if (symbol.code_model != 0) return symbol.code_model == IndexOf(CodeModel::kLarge) + 1;
    if (!global.section.empty()) return IsLargeSection(global.section);
    if (code_model_ < CodeModel::kMedium) return false;
    if (!global.is_defined && IsBoundary(global.name)) return true;
    if (global.is_defined && global.is_constant && StorageOf(module_, global) == Storage::kRelro)
      return false;
    return global.size == 0 || global.size > large_data_threshold_;
  }

  Module& module_;
  const ModuleTables& tables_;
  const Metadata& metadata_;
  FirstError& errors_;
  CodeModel code_model_ = CodeModel::kSmall;
  uint64_t large_data_threshold_ = 0;
  std::string_view guard_segment_;
};

}  // namespace

void ReadRequests(Module& module, const ModuleTables& tables, FirstError& errors) {
  RequestReader(module, tables, errors).Read();
}

}  // namespace floe::bitcode
