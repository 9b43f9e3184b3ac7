#include "src/jit/link/linked_module.h"

#include <sys/auxv.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "src/code/bytes.h"
#include "src/ir/instrumentation.h"
#include "src/jit/link/unresolved.h"
#include "src/link/fixups.h"
#include "src/link/symbols.h"
#include "src/link/table_variables.h"
#include "src/pipeline/module_optimizer.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr uint64_t kMaxThreadLocalBytes = 1 << 30;

// A routine that registers a callback, and must be told whose it is, so that removing the module
// can run or forget it. The C library does the same, in a copy that it links into each object.
struct OwnedRoutine {
  uintptr_t address;
  unsigned owner_position;
  bool is_for_thread = false;  // Then its owner is the ThreadStorage, not the ExitFunctions.
};

std::optional<OwnedRoutine> FindOwnedRoutine(const Global& global) {
  if (global.is_defined) return std::nullopt;
  const std::string_view name = global.name;
  if (name == "__cxa_atexit") return {{AddressOf(ExitFunctions::AtExit), 2}};
  if (name == "atexit") return {{AddressOf(ExitFunctions::AtExitWithoutObject), 1}};
  if (name == "__aeabi_atexit") return {{AddressOf(ExitFunctions::AtExitOnArm), 2}};
  if (name == "at_quick_exit" || name == "__cxa_at_quick_exit") {
    return {{AddressOf(ExitFunctions::AtQuickExit), 1}};
  }
  if (name == "pthread_atfork" || name == "__register_atfork") {
    return {{AddressOf(ExitFunctions::AtFork), 3}};
  }
  if (name == "__cxa_thread_atexit" || name == "__cxa_thread_atexit_impl") {
    return {{AddressOf(ThreadStorage::AtThreadExit), 2, /*is_for_thread=*/true}};
  }
  return std::nullopt;
}

// The section that names a function's CodePart.
std::string_view PartOf(const Global& function, const SectionBounds& bounds) {
  return bounds.IsBounded(function.section) ? function.section : "";
}

}  // namespace

absl::Status ModuleInput::WithName(const absl::Status& status) const {
  if (status.ok() || name.empty()) return status;
  return {status.code(), Concat(name, ": ", status.message())};
}

CodePart::CodePart(std::string_view section, uint64_t head_bytes, const ModuleSymbols& module,
                   std::span<const FunctionCode> functions)
    : section(section),
      block(host::core_target().elf, module, functions),
      block_offset(
          AlignUp(head_bytes + host::kLeadingPaddingBytes, uint64_t{1} << block.align_log2())) {}

struct LinkedModule::Linking {
  CompiledModule compiled;
  Timings timings;
  Vector<GlobalId> lazy;
  size_t num_stubs = 0;
  bool has_thread_destructors = false;
  uint64_t reserve_bytes = 0;
  std::list<CodePart> parts;
  uint8_t* code = nullptr;
  // Each with the place for its first value. Thread-local ones are here too.
  Vector<std::pair<GlobalId, uint8_t*>> variables;
  IdVector<GlobalId, bool> is_overridden;
};

LinkedModule::LinkedModule(ModuleInput input, const ModuleContext& context)
    : input_(std::move(input)), context_(context), linking_(std::make_unique<Linking>()) {}

LinkedModule::~LinkedModule() = default;

const CompiledModule& LinkedModule::module() const { return linking_->compiled; }

absl::Status LinkedModule::Optimize() {
  if (context_.settings.lazy) {
    optimized_ = OptimizeOnDemand(*input_.source, context_.compiler);
  } else {
    auto optimized = OptimizeModule(*input_.source, context_.compiler, linking_->timings);
    if (!optimized.ok()) return optimized.status();
    optimized_ = *std::move(optimized);
  }
  linking_->compiled.CopySymbols(source().module());
  return absl::OkStatus();
}

// A function can't be lazy if its code's place must be known now: for a label that is named outside
// it, for the boundaries of its section, or since it wants more alignment than a stub has. Nor can
// one that must keep every register, since a stub uses some, or one whose code others read or
// patch.
absl::Status LinkedModule::Compile(const SectionBounds& bounds) {
  const auto& globals = source().module().globals;
  Vector<GlobalId> eager;
  IdVector<GlobalId, bool> may_be_lazy;
  may_be_lazy.Assign(globals.size(), context_.settings.lazy);
  for (const Global& global : globals) {
    if (global.kind == GlobalKind::kLabel) may_be_lazy[global.target] = false;
    if (global.kind == GlobalKind::kIfunc) ++linking_->num_stubs;
    if (const std::optional<OwnedRoutine> routine = FindOwnedRoutine(global)) {
      linking_->num_stubs += 2;
      linking_->has_thread_destructors |= routine->is_for_thread;
    }
  }
  for (const GlobalId id : globals.ids()) {
    if (globals[id].kind != GlobalKind::kFunction || !globals[id].is_defined) continue;
    const Instrumentation* added = globals[id].function->instrumentation;
    const bool is_lazy = may_be_lazy[id] && globals[id].section.empty() &&
                         globals[id].align_log2 <= Log2(host::kStubBytes) &&
                         !globals[id].function->saves_all_registers &&
                         (added == nullptr || !added->exposes_code());
    (is_lazy ? linking_->lazy : eager).push_back(id);
  }
  std::ranges::sort(eager, {}, [&](GlobalId id) {
    return std::tuple(PartOf(globals[id], bounds), globals[id].section, id);
  });
  linking_->num_stubs += linking_->lazy.size();
  if (!linking_->lazy.empty()) {
    lazy_.emplace(source(), linking_->lazy, addresses_, context_.helpers, context_.lazy_compiler,
                  context_.settings);
  }
  Timings& timings = linking_->timings;
  absl::Status status = context_.compiler.Compile(source(), eager, linking_->compiled, timings);
  if (status.ok() && !eager.empty()) context_.compiler.Report(timings);
  if (status.ok()) AddTableVariables(linking_->compiled);
  if (!lazy_) {
    optimized_.reset();
    input_.source.reset();
    input_.bytes.reset();
  }
  return status;
}

// ----- Placing -----

std::list<CodePart>& LinkedModule::LayOutCode(const SectionBounds& bounds, uint64_t max_reserve) {
  std::span<const FunctionCode> rest = module().functions;
  const auto part_of = [&](const FunctionCode& function) {
    return PartOf(module().globals[function.symbol], bounds);
  };
  const auto add_part = [&](std::string_view section, uint64_t head_bytes) {
    const size_t count = std::ranges::upper_bound(rest, section, {}, part_of) - rest.begin();
    linking_->parts.emplace_back(section, head_bytes, module(), rest.first(count));
    rest = rest.subspan(count);
  };
  if (lazy_) linking_->reserve_bytes = WholePages(std::min(lazy_->WantedReserve(), max_reserve));
  if (linking_->num_stubs != 0 || !rest.empty()) {
    add_part("", linking_->reserve_bytes + linking_->num_stubs * host::kStubBytes);
  }
  while (!rest.empty()) add_part(part_of(rest.front()), 0);
  return linking_->parts;
}

absl::Status LinkedModule::Place(uint8_t* code, uint8_t* data,
                                 std::span<const VariableLayout::Place> variables,
                                 SectionBounds& bounds) {
  linking_->code = code;
  addresses_.Assign(module().globals.size(), 0);
  linking_->is_overridden.Assign(addresses_.size(), false);
  for (const CodePart& part : linking_->parts) {
    const CodeBlock& block = part.block;
    for (size_t i = 0; i < block.functions().size(); ++i) {
      const uintptr_t address =
          AddressOf(code + part.offset + part.block_offset) + block.offset_of(i);
      addresses_[block.functions()[i].symbol] = address;
      bounds.Include(part.section, address, block.functions()[i].code.bytes.size());
    }
  }
  for (const auto& [id, offset, section] : variables) {
    linking_->variables.emplace_back(id, data + offset);
    addresses_[id] = AddressOf(data + offset);
    bounds.Include(section, addresses_[id], module().globals[id].size);
  }
  if (linking_->num_stubs != 0) {
    uint8_t* reserve = code + linking_->parts.front().offset;
    uint8_t* stubs = reserve + linking_->reserve_bytes + host::kLeadingPaddingBytes;
    if (lazy_) lazy_->Place({reserve, reserve + linking_->reserve_bytes}, stubs);
    PlaceStubs(stubs);
  }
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
      ifunc.code = host::ResolverTrampoline();
      ifunc.resolve = [](host::JumpSlot& slot) -> uintptr_t {
        using Resolver = uintptr_t(uintptr_t capabilities);
        return slot.code =
                   PointerTo<Resolver>(static_cast<Ifunc&>(slot).resolver)(getauxval(AT_HWCAP));
      };
      ifunc.id = id;
      host::WriteJumpThrough(next(), ifunc);
    } else if (const std::optional<OwnedRoutine> routine = FindOwnedRoutine(global)) {
      addresses_[id] = AddressOf(stubs);
      host::WriteSetArgument(next(), routine->owner_position,
                             routine->is_for_thread ? AddressOf(&context_.thread_storage)
                                                    : AddressOf(&context_.exit_functions));
      host::core_target().elf.write_stub(next(), routine->address);
    }
  }
}

// A label whose node was dropped as unreachable stays at its function's start.
void LinkedModule::PlaceLabels() {
  for (const GlobalId id : module().globals.ids()) {
    const Global& global = module().globals[id];
    if (global.kind == GlobalKind::kLabel) addresses_[id] = addresses_[global.target];
  }
  for (const FunctionCode& function : module().functions) {
    for (const LabelDefinition& label : function.labels) {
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
    if (total > kMaxThreadLocalBytes)
      return RefuseGlobal(global.name, "it is too large to be thread-local");
    const auto [index, initial] = context_.thread_storage.Add(
        std::max<uint64_t>(global.size, 1), global.align_log2, InitialSize(global));
    addresses_[id] = KeepTlsIndex(index);
    linking_->variables.emplace_back(id, initial.data());
  }
  const bool needs_storage = total != 0 || linking_->has_thread_destructors;
  return needs_storage ? ThreadStorage::Prepare() : absl::OkStatus();
}

// An alias names this module's own definition, even if another module's takes its target's name.
absl::Status LinkedModule::PlaceAliases() {
  const auto& globals = module().globals;
  for (const GlobalId id : globals.ids()) {
    if (globals[id].kind != GlobalKind::kAlias || !globals[id].is_defined) continue;
    const absl::StatusOr<Aliasee> aliasee = ResolveAlias(module(), id);
    if (!aliasee.ok()) return aliasee.status();
    const GlobalId at = aliasee->global;
    const auto offset = static_cast<uintptr_t>(aliasee->offset);
    if (!globals[at].is_defined || addresses_[at] == 0 ||
        (globals[at].tls == TlsModel::kNone) != (globals[id].tls == TlsModel::kNone)) {
      return RefuseGlobal(globals[id].name, "an alias must name a definition of its own kind");
    }
    if (globals[at].tls == TlsModel::kNone) {
      addresses_[id] = addresses_[at] + offset;
    } else {
      const TlsIndex& whole = *PointerTo<TlsIndex>(addresses_[at]);
      addresses_[id] = KeepTlsIndex({whole.module, whole.offset + offset});
    }
  }
  return absl::OkStatus();
}

std::optional<uintptr_t> LinkedModule::FindSupplied(GlobalId declaration) const {
  const Global& global = module().globals[declaration];
  if (FindOwnedRoutine(global)) return addresses_[declaration];
  if (global.name == "__dso_handle") return AddressOf(&context_.exit_functions);
  return std::nullopt;
}

// ----- Linking -----

void LinkedModule::Bind(GlobalId id, uintptr_t address) {
  linking_->is_overridden[id] = std::exchange(addresses_[id], address) != address;
}

bool LinkedModule::Provides(GlobalId id) const {
  return module().globals[id].is_defined && !linking_->is_overridden[id];
}

// C++ libraries have no code for their alwaysinline functions. That is no reason to read every
// body.
absl::Status LinkedModule::RefuseIfUsed(std::span<const GlobalId> missing) {
  if (missing.empty()) return absl::OkStatus();
  UsedGlobals used(module(), missing);
  if (lazy_) {
    lazy_->SetMissing(missing);
    const auto is_inlined = [&](GlobalId id) {
      return source().module().globals[id].is_always_inlined();
    };
    if (!std::ranges::all_of(missing, is_inlined)) {
      used.AddBodies(source(), linking_->lazy, context_.compiler);
    }
  }
  return used.RefuseMissing();
}

absl::Status LinkedModule::Link() {
  const auto& globals = module().globals;
  absl::Status status;
  const auto address_of = [&](GlobalId id) -> std::optional<uint64_t> {
    if (globals[id].tls != TlsModel::kNone) return std::nullopt;
    return addresses_[id];
  };
  for (const std::pair<GlobalId, uint8_t*>& variable : linking_->variables) {
    const Global& global = globals[variable.first];
    std::ranges::copy(global.contents, variable.second);
    status.Update(
        ApplyFixups(module(), global, address_of, [&](const DataFixup& fixup, uint64_t value) {
          StoreNumber(variable.second + fixup.offset, value, fixup.size);
        }));
  }
  for (Ifunc& ifunc : ifuncs_) {
    const Global& global = globals[ifunc.id];
    ifunc.resolver = global.target == kNo<GlobalId> ? 0 : addresses_[global.target];
    if (ifunc.resolver == 0) return RefuseGlobal(global.name, "an ifunc must name a function");
  }
  const auto find_global = [&](GlobalId id, bool /*is_call*/) { return addresses_[id]; };
  const auto find_helper = [&](std::string_view name) { return context_.helpers.FindHelper(name); };
  for (CodePart& part : linking_->parts) {
    const std::span<uint8_t> pages(linking_->code + part.offset, part.size());
    if (status.ok())
      status = part.block.Link(pages.data() + part.block_offset, {find_global, find_helper});
    if (!status.ok()) break;
    status = code_.emplace_front().Start(
        {part.block, {find_global, find_helper}, part.section.empty()}, pages, context_.settings);
  }
  return status;
}

void LinkedModule::FinishLinking() {
  linking_.reset();
  if (!lazy_) addresses_ = {};
}

}  // namespace floe
