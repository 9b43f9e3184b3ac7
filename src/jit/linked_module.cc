#include "src/jit/linked_module.h"

#include <cxxabi.h>
#include <sys/auxv.h>

#include <algorithm>
#include <utility>

#include "src/ir/limits.h"
#include "src/jit/code_block.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the C library's names.
extern "C" int __cxa_at_quick_exit(void (*function)(), void* owner);
extern "C" int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(), void* owner);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {
namespace {

constexpr uint64_t kMaxThreadLocalBytes = 1 << 30;

int AtExit(void (*function)(void*), void* owner) {
  return abi::__cxa_atexit(function, nullptr, owner);
}

// A routine that registers a callback, and must be told whose it is, so that removing the module
// can run or forget it. The C library does the same, in a copy that it links into each object.
struct OwnedRoutine {
  uintptr_t address;
  unsigned owner_position;
};

std::optional<OwnedRoutine> FindOwnedRoutine(const Global& global) {
  if (global.is_defined) return std::nullopt;
  if (global.name == "atexit") return {{AddressOf(AtExit), 1}};
  if (global.name == "at_quick_exit") return {{AddressOf(__cxa_at_quick_exit), 1}};
  if (global.name == "pthread_atfork") return {{AddressOf(__register_atfork), 3}};
  if (global.name == "__cxa_thread_atexit" || global.name == "__cxa_thread_atexit_impl") {
    return {{AddressOf(ThreadStorage::AtThreadExit), 2}};
  }
  return std::nullopt;
}

absl::Status Refuse(const Global& global, std::string_view cause) {
  return absl::UnimplementedError(Concat("in global ", Quoted(global.name), ": ", cause));
}

}  // namespace

absl::Status ModuleInput::Blame(const absl::Status& status) const {
  if (status.ok() || name.empty()) return status;
  return {status.code(), Concat(name, ": ", status.message())};
}

struct LinkedModule::Linking {
  Vector<GlobalId> eager;
  Vector<GlobalId> lazy;
  size_t num_stubs = 0;
  CompiledFunctions compiled;
  std::optional<CodeBlock> block;
  std::optional<VariableLayout> variables;
  Vector<std::pair<GlobalId, uint8_t*>> thread_locals;  // With the place for their first values.
  IdVector<GlobalId, bool> is_displaced;

  std::span<uint8_t> executable;
  uint8_t* code = nullptr;
  uint8_t* data = nullptr;
};

LinkedModule::LinkedModule(ModuleInput input, Compiler& compiler, const JitSettings& settings,
                           ThreadStorage& thread_storage, const HelperFinder& helpers)
    : input_(std::move(input)),
      compiler_(compiler),
      settings_(settings),
      thread_storage_(thread_storage),
      helpers_(helpers),
      linking_(std::make_unique<Linking>()) {}

LinkedModule::~LinkedModule() = default;

// A function can't wait if its code's place must be known now: for a label that is named outside
// it, for the boundaries of its section, or since it wants more alignment than a stub has.
absl::Status LinkedModule::Compile() {
  const auto& globals = module().globals;
  IdVector<GlobalId, bool> waits;
  waits.Assign(globals.size(), settings_.lazy);
  for (const Global& global : globals) {
    if (global.kind == GlobalKind::kLabel) waits[global.target] = false;
    if (global.kind == GlobalKind::kIfunc) ++linking_->num_stubs;
    if (FindOwnedRoutine(global)) linking_->num_stubs += 2;
  }
  for (const GlobalId id : globals.ids()) {
    if (globals[id].kind != GlobalKind::kFunction || !globals[id].is_defined) continue;
    const bool is_lazy = waits[id] && globals[id].section.empty() &&
                         globals[id].align_log2 <= Log2(host::kStubBytes);
    (is_lazy ? linking_->lazy : linking_->eager).push_back(id);
  }
  SortBySection(module(), linking_->eager);
  linking_->num_stubs += linking_->lazy.size();
  if (!linking_->lazy.empty()) {
    lazy_.emplace(source(), linking_->lazy, addresses_, helpers_, compiler_, settings_);
  }
  absl::Status status = compiler_.Compile(source(), linking_->eager, linking_->compiled);
  if (status.ok() && !linking_->eager.empty()) compiler_.Report(linking_->compiled.timings);
  return status;
}

// ----- Placing -----

absl::Status LinkedModule::Place() {
  const CodeBlock& block =
      linking_->block.emplace(module(), linking_->eager, linking_->compiled.code);
  const VariableLayout& variables = linking_->variables.emplace(module());
  const uint64_t room = lazy_ ? lazy_->WantedRoom() : 0;
  const uint64_t stubs = room + host::kLeadInBytes;
  const uint64_t code =
      AlignUp(stubs + linking_->num_stubs * host::kStubBytes, uint64_t{1} << block.align_log2());
  const uint64_t code_end = WholePages(code + block.max_size());
  const uint64_t data = AlignUp(code_end, uint64_t{1} << variables.align_log2());
  absl::StatusOr<Pages> pages =
      Pages::Map(data + variables.size(), std::max(block.align_log2(), variables.align_log2()));
  if (!pages.ok()) return pages.status();
  pages_ = *std::move(pages);
  uint8_t* start = pages_.bytes().data();
  linking_->executable = {start + room, start + code_end};
  linking_->code = start + code;
  linking_->data = start + data;

  addresses_.Assign(module().globals.size(), 0);
  linking_->is_displaced.Assign(addresses_.size(), false);
  for (size_t i = 0; i < block.ids().size(); ++i) {
    addresses_[block.ids()[i]] = AddressOf(linking_->code + block.offset_of(i));
  }
  for (const auto [id, offset] : variables.places()) {
    addresses_[id] = AddressOf(linking_->data + offset);
  }
  if (lazy_) lazy_->Place({start, start + room}, start + stubs);
  PlaceStubs(start + stubs);
  PlaceLabels();
  absl::Status status = PlaceThreadLocals();
  return status.ok() ? PlaceAliases() : status;
}

void LinkedModule::PlaceStubs(uint8_t* stubs) {
  const auto next = [&] { return std::exchange(stubs, stubs + host::kStubBytes); };
  for (const GlobalId id : linking_->lazy) addresses_[id] = AddressOf(next());
  for (const GlobalId id : module().globals.ids()) {
    const Global& global = module().globals[id];
    if (global.kind == GlobalKind::kIfunc) {
      addresses_[id] = AddressOf(stubs);
      Ifunc& ifunc = ifuncs_.emplace_front();
      ifunc.code = host::GateKeeper();
      ifunc.ask = [](host::Gate& gate) -> uintptr_t {
        using Resolver = uintptr_t(uintptr_t capabilities);
        return gate.code =
                   PointerTo<Resolver>(static_cast<Ifunc&>(gate).resolver)(getauxval(AT_HWCAP));
      };
      ifunc.id = id;
      host::WriteJumpThrough(next(), ifunc);
    } else if (const std::optional<OwnedRoutine> routine = FindOwnedRoutine(global)) {
      addresses_[id] = AddressOf(stubs);
      host::WriteSetArgument(next(), routine->owner_position, AddressOf(&thread_storage_));
      host::WriteJump(next(), routine->address);
    }
  }
}

// A label whose node was dropped as unreachable stays at its function's start.
void LinkedModule::PlaceLabels() {
  for (const GlobalId id : module().globals.ids()) {
    const Global& global = module().globals[id];
    if (global.kind == GlobalKind::kLabel) addresses_[id] = addresses_[global.target];
  }
  for (size_t i = 0; i < linking_->eager.size(); ++i) {
    for (const LabelDefinition& label : linking_->compiled.code[i].labels) {
      addresses_[label.symbol] += label.offset;
    }
  }
}

absl::Status LinkedModule::PlaceThreadLocals() {
  uint64_t total = 0;
  for (const GlobalId id : module().globals.ids()) {
    const Global& global = module().globals[id];
    if (global.kind != GlobalKind::kVariable || !global.is_defined) continue;
    if (global.tls == TlsModel::kNone) continue;
    total += std::min(global.size, kMaxThreadLocalBytes) + (uint64_t{1} << global.align_log2);
    if (total > kMaxThreadLocalBytes) return Refuse(global, "it is too large to be thread-local");
    const auto [index, initial] = thread_storage_.Add(std::max<uint64_t>(global.size, 1),
                                                      global.align_log2, InitialSize(global));
    addresses_[id] = Keep(index);
    linking_->thread_locals.emplace_back(id, initial.data());
  }
  return absl::OkStatus();
}

// An alias names this module's own definition, even if another module's takes its target's name.
absl::Status LinkedModule::PlaceAliases() {
  const auto& globals = module().globals;
  for (const GlobalId id : globals.ids()) {
    if (globals[id].kind != GlobalKind::kAlias || !globals[id].is_defined) continue;
    uintptr_t offset = 0;
    GlobalId at = id;
    for (uint32_t depth = 0; globals[at].kind == GlobalKind::kAlias; ++depth) {
      if (depth == kMaxNesting) {
        return Refuse(globals[id], "its chain of aliases is circular or too long");
      }
      offset += globals[at].target_offset;
      if (globals[at].target == kNo<GlobalId>) break;
      at = globals[at].target;
    }
    if (!globals[at].is_defined || addresses_[at] == 0 ||
        (globals[at].tls == TlsModel::kNone) != (globals[id].tls == TlsModel::kNone)) {
      return Refuse(globals[id], "an alias must name a definition of its own kind");
    }
    if (globals[at].tls == TlsModel::kNone) {
      addresses_[id] = addresses_[at] + offset;
    } else {
      const TlsIndex& whole = *PointerTo<TlsIndex>(addresses_[at]);
      addresses_[id] = Keep({whole.module, whole.offset + offset});
    }
  }
  return absl::OkStatus();
}

std::optional<uintptr_t> LinkedModule::FindSupplied(GlobalId declaration) const {
  const Global& global = module().globals[declaration];
  if (FindOwnedRoutine(global)) return addresses_[declaration];
  if (global.name == "__dso_handle") return AddressOf(&thread_storage_);
  return FindBoundary(global.name);
}

std::optional<uintptr_t> LinkedModule::FindBoundary(std::string_view name) const {
  const bool is_start = name.starts_with("__start_");
  if (!is_start && !name.starts_with("__stop_")) return std::nullopt;
  const std::string_view section = name.substr(name.find('_', 2) + 1);
  std::optional<uintptr_t> boundary;
  const auto consider = [&](GlobalId id, const uint8_t* start, uint64_t size) {
    if (section.empty() || module().globals[id].section != section) return;
    if (!is_start || !boundary) boundary = AddressOf(is_start ? start : start + size);
  };
  const CodeBlock& block = *linking_->block;
  for (size_t i = 0; i < block.ids().size(); ++i) {
    consider(block.ids()[i], linking_->code + block.offset_of(i),
             block.function(i).code.bytes.size());
  }
  for (const auto [id, offset] : linking_->variables->places()) {
    consider(id, linking_->data + offset, module().globals[id].size);
  }
  return boundary;
}

// ----- Linking -----

void LinkedModule::Bind(GlobalId id, uintptr_t address) {
  linking_->is_displaced[id] = std::exchange(addresses_[id], address) != address;
}

bool LinkedModule::Provides(GlobalId id) const {
  return module().globals[id].is_defined && !linking_->is_displaced[id];
}

absl::Status LinkedModule::Link() {
  const auto& globals = module().globals;
  absl::Status status;
  for (const auto [id, offset] : linking_->variables->places()) {
    status.Update(Initialize(module(), globals[id], addresses_, linking_->data + offset));
  }
  for (const auto& [id, initial] : linking_->thread_locals) {
    status.Update(Initialize(module(), globals[id], addresses_, initial));
  }
  for (Ifunc& ifunc : ifuncs_) {
    const Global& global = globals[ifunc.id];
    ifunc.resolver = global.target == kNo<GlobalId> ? 0 : addresses_[global.target];
    if (ifunc.resolver == 0) return Refuse(global, "an ifunc must name a function");
  }
  const auto find_global = [&](GlobalId id, bool /*is_call*/) { return addresses_[id]; };
  const auto find_helper = [&](std::string_view name) { return helpers_.FindHelper(name); };
  if (status.ok()) status = linking_->block->Link(linking_->code, {find_global, find_helper});
  if (status.ok()) status = code_.Start(*linking_->block, linking_->executable, settings_);
  if (!status.ok()) return status;
  return MakeReadOnly({linking_->data, linking_->data + linking_->variables->constant_bytes()});
}

void LinkedModule::Settle() {
  linking_.reset();
  if (lazy_) return;
  input_.source.reset();
  input_.bytes.reset();
  addresses_ = {};
}

}  // namespace floe
