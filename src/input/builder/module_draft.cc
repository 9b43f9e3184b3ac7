#include "src/input/builder/module_draft.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <new>

#include "src/abi/host.h"
#include "src/input/builder/function_draft.h"
#include "src/input/builder/source_draft.h"
#include "src/ir/limits.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::builder {
namespace {

constexpr FunctionAttributes kPlainFunction = {};
constexpr uint64_t kMaxAlignment = 4096;

// A new module often takes a dead one's address, so the time tells their handles apart.
uint32_t UniqueTag(const void* owner) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
  return (reinterpret_cast<uintptr_t>(owner) * kGoldenRatio + now) * kGoldenRatio >> 32;
}

absl::Status AlreadyAdded() {
  return absl::FailedPreconditionError("the module has already been added");
}

bool Matches(const Prototype& prototype, const FunctionTypeView& type) {
  return prototype.result == type.result && std::ranges::equal(prototype.params, type.params) &&
         prototype.signature.is_variadic == type.is_variadic;
}

}  // namespace

const char* CheckExtent(uint64_t size, uint64_t alignment, uint64_t max_size) {
  if (size > max_size) return "the size is past the limit";
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) {
    return "the alignment must be a power of two, up to 4096";
  }
  return nullptr;
}

ModuleDraft::ModuleDraft() : tag_(UniqueTag(this)), last_tag_(tag_) {
  module_.SetAbi(kHostAbi);
  module_.may_poll_memory = true;
}

ModuleDraft::~ModuleDraft() = default;

SourceDraft& ModuleDraft::source() {
  if (source_ == nullptr) source_ = std::make_unique<SourceDraft>();
  return *source_;
}

absl::Status ModuleDraft::status() const {
  return is_open_ || !misuse_.ok() ? misuse_ : AlreadyAdded();
}

void ModuleDraft::Fail(std::string_view message) {
  if (std::exchange(is_open_, false)) misuse_ = absl::InvalidArgumentError(ForAbseil(message));
}

// A status without a message takes no memory.
void ModuleDraft::FailForMemory() {
  is_open_ = false;
  misuse_.Update(absl::ResourceExhaustedError(""));
}

void ModuleDraft::FailAt(GlobalId global, std::string_view fault) {
  Fail(Concat("in ", Describe(global), ": ", fault));
}

std::string ModuleDraft::Describe(GlobalId id) const {
  const Global& global = module_.globals[id];
  return Concat(global.kind == GlobalKind::kFunction ? "function " : "data ",
                global.name.empty() ? Concat("#", IndexOf(id)) : Quoted(global.name));
}

GlobalId ModuleDraft::AddGlobal(std::string_view name, GlobalKind kind, bool is_defined) {
  Global global;
  global.name = module_.arena.CopyText(name);
  global.kind = kind;
  global.linkage = name.empty() ? Linkage::kPrivate : Linkage::kExternal;
  global.is_defined = global.is_dso_local = is_defined;
  global.is_discardable = name.empty();
  const GlobalId id = module_.globals.Add(global);
  symbols_.Add({});
  if (name.empty()) {
    if (!is_defined) FailAt(id, "a declaration needs a name");
  } else if (name.find('\0') != name.npos) {
    FailAt(id, "the name has a zero byte");
  } else if (name.starts_with("llvm.")) {
    FailAt(id, "the name is reserved for bitcode's intrinsics");
  } else if (!names_.try_emplace(global.name, id).second) {
    FailAt(id, "the module already has that name");
  }
  return id;
}

GlobalId ModuleDraft::FindName(std::string_view name, GlobalKind kind) const {
  const auto found = names_.find(name);
  const bool fits = found != names_.end() && module_.globals[found->second].kind == kind;
  return fits ? found->second : kNo<GlobalId>;
}

const char* ModuleDraft::MakePrototype(const FunctionTypeView& type, Prototype& prototype) {
  if (type.result != ValueType::kVoid && !HasValues(type.result)) {
    return "the result's type is unknown";
  }
  if (!std::ranges::all_of(type.params, HasValues)) return "a parameter's type is void or unknown";
  if (type.params.size() > kMaxArguments) return "the number of parameters is past the limit";

  const std::span<ArgAttributes> args = arena().NewArray<ArgAttributes>(type.params.size());
  for (size_t i = 0; i < args.size(); ++i) args[i].extension = FactsOf(type.params[i]).extension();
  prototype = {.result = type.result,
               .params = arena().Copy(type.params),
               .signature = {.args = args,
                             .result_extension = FactsOf(type.result).extension(),
                             .is_variadic = type.is_variadic}};
  return nullptr;
}

void ModuleDraft::SetPrototype(GlobalId function, const FunctionTypeView& type) {
  if (const char* fault = MakePrototype(type, symbols_[function].prototype)) {
    FailAt(function, fault);
  }
}

FunctionDraft* ModuleDraft::AddFunction(std::string_view name, const FunctionTypeView& type) {
  const GlobalId id = AddGlobal(name, GlobalKind::kFunction, /*is_defined=*/true);
  module_.globals[id].function = &kPlainFunction;
  SetPrototype(id, type);
  if (type.is_variadic) FailAt(id, "a definition can't be variadic");
  symbols_[id].body = std::make_unique<FunctionDraft>(*this, id);
  return symbols_[id].body.get();
}

GlobalId ModuleDraft::DeclareFunction(std::string_view name, const FunctionTypeView& type) {
  GlobalId id = FindName(name, GlobalKind::kFunction);
  if (id == kNo<GlobalId>) {
    id = AddGlobal(name, GlobalKind::kFunction, /*is_defined=*/false);
    SetPrototype(id, type);
  } else if (!Matches(prototype(id), type)) {
    FailAt(id, "it is declared again with another type");
  }
  return id;
}

GlobalId ModuleDraft::DeclareData(std::string_view name) {
  const GlobalId id = FindName(name, GlobalKind::kVariable);
  return id != kNo<GlobalId> ? id : AddGlobal(name, GlobalKind::kVariable, /*is_defined=*/false);
}

GlobalId ModuleDraft::AddData(std::string_view name, const DataView& data) {
  const GlobalId id = AddGlobal(name, GlobalKind::kVariable, /*is_defined=*/true);
  SetContents(id, data);
  return id;
}

void ModuleDraft::SetContents(GlobalId variable, const DataView& data) {
  Global& global = module_.globals[variable];
  global.size = std::max(data.size, data.bytes.size());
  if (const char* fault = CheckExtent(global.size, data.alignment, kMaxDataBytes)) {
    return FailAt(variable, fault);
  }
  global.align_log2 = Log2(data.alignment);
  global.is_constant = !data.is_writable;

  const std::span<uint8_t> contents = arena().NewArray<uint8_t>(data.bytes.size());
  std::ranges::copy(data.bytes, contents.begin());
  const std::span<DataFixup> fixups = arena().NewArray<DataFixup>(data.pointers.size());
  std::ranges::transform(data.pointers, fixups.begin(), [this](const DataPointer& pointer) {
    return DataFixup{pointer.offset, 0, Find(pointer.target), kNo<GlobalId>, sizeof(void*)};
  });
  std::ranges::sort(fixups, {}, &DataFixup::offset);
  uint64_t end = 0;
  for (const DataFixup& fixup : fixups) {
    const auto fail = [&](const char* fault) {
      FailAt(variable, Concat("the pointer at offset ", fixup.offset, fault));
    };
    if (fixup.target == kNo<GlobalId>) return fail(" names no symbol of this module");
    if (fixup.offset < end) return fail(" overlaps another");
    end = fixup.offset + fixup.size;
    if (end < fixup.offset || end > global.size) return fail(" lies outside the data");
    for (uint64_t i = fixup.offset; i < end && i < contents.size(); ++i) contents[i] = 0;
  }
  global.contents = contents;
  global.fixups = fixups;
}

absl::Status ModuleDraft::Finish(bool keeps_lines) {
  if (std::exchange(is_finished_, true)) return AlreadyAdded();
  try {
    DominanceScratch scratch;
    for (const Symbol& symbol : symbols_) {
      if (is_open_ && symbol.body != nullptr) symbol.body->Finish(scratch);
    }
    if (is_open_ && keeps_lines && source_ != nullptr) module_.debug = source_->Finish();
  } catch (const std::bad_alloc&) {
    FailForMemory();
  }
  is_open_ = false;
  return misuse_;
}

}  // namespace floe::builder
