#include "src/sandbox/link/linker.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "src/code/bytes.h"
#include "src/ir/instrumentation.h"
#include "src/link/fixups.h"
#include "src/link/layout.h"
#include "src/link/symbols.h"
#include "src/machine/confinement.h"
#include "src/sandbox/runtime/library_imports.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

using Origin = Function::Origin;

struct BuiltinFunction {
  std::string_view name;
  std::string_view signature;
  Service service;
};

constexpr BuiltinFunction kBuiltins[] = {
    {"abort", "v", Service::kAbort},
    {"_Exit", "vi", Service::kExit},
    {"_exit", "vi", Service::kExit},
    {"setjmp", "ip", Service::kSetJump},
    {"_setjmp", "ip", Service::kSetJump},
    {"sigsetjmp", "ipi", Service::kSetJump},
    {"__sigsetjmp", "ipi", Service::kSetJump},
    {"longjmp", "vpi", Service::kLongJump},
    {"_longjmp", "vpi", Service::kLongJump},
    {"siglongjmp", "vpi", Service::kLongJump},
    {"__longjmp_chk", "vpi", Service::kLongJump},
};

// What libc.h puts before the name of a function that the guest may replace.
constexpr std::string_view kReplaceablePrefix = "__floe_replaceable.";
constexpr std::string_view kArities = "__floe_constructor_arities";
constexpr std::string_view kConstruct = "__floe_construct";

// These know the library's heap, so a guest that has its own malloc can't use them. It gets a
// stand-in where one can be built on malloc, and otherwise a missing import.
struct HeapFunction {
  std::string_view name;
  std::string_view stand_in = {};
};

constexpr HeapFunction kHeapFunctions[] = {
    {"calloc", "__floe_plain_calloc"},
    {"free", "__floe_plain_free"},
    {"realloc"},
    {"memalign"},
    {"malloc_usable_size"},
};

// A guest that declares one of these can't work, so it is better told at once.
struct Need {
  std::string_view prefix;
  std::string_view what;
};

constexpr Need kNeeds[] = {
    {"__cxa_throw", "exceptions"},
    {"__cxa_rethrow", "exceptions"},
    {"_Unwind_RaiseException", "exceptions"},
    {"pthread_create", "threads"},
    {"thrd_create", "threads"},
    {"_ZNSt6thread15_M_start_thread", "threads"},
};

absl::Status Refuse(std::string_view what, const Global& global) {
  return UnsupportedInSandbox(Concat(what, " (", Quoted(global.name), ")"));
}

absl::Status CheckSupported(const Global& global) {
  if (global.kind == GlobalKind::kIfunc) return Refuse("ifunc", global);
  // A guest can neither see nor patch its code, nor learn where it was called from.
  if (global.function != nullptr && global.function->instrumentation != nullptr)
    return Refuse(global.function->instrumentation->origin, global);
  if (global.is_defined) return absl::OkStatus();
  for (const Need& need : kNeeds) {
    if (global.name.starts_with(need.prefix) && global.linkage != Linkage::kWeak) {
      return Refuse(need.what, global);
    }
  }
  return absl::OkStatus();
}

bool IsExported(const Global& global) { return global.is_defined && !global.is_local(); }

// An import that the guest has declared under a helper's name has the guest's idea of its type.
bool MayHelp(const Function& function) {
  return function.origin == Origin::kLibrary || function.trusted != nullptr;
}

absl::Status BindAliases(Unit& unit) {
  const Module& module = unit.file->module();
  for (const GlobalId id : module.globals.ids()) {
    if (module.globals[id].kind != GlobalKind::kAlias || !module.globals[id].is_defined) continue;
    const absl::StatusOr<Aliasee> aliasee = ResolveAlias(module, id);
    if (!aliasee.ok()) return aliasee.status();
    const Binding target = unit.bindings[aliasee->global];
    unit.bindings[id] = aliasee->offset == 0 ? target : Binding{target.address + aliasee->offset};
  }
  return absl::OkStatus();
}

// A guest can call only what its linker has numbered, so a pointer that is a bare number is left
// out.
StructorArrays StructorsOf(const Module& guest) {
  const ModuleSymbols* const modules[] = {&guest};
  StructorArrays arrays = GatherStructors(
      modules, [&](uint32_t /*module*/, GlobalId id) { return guest.globals[id].is_defined; });
  for (auto* array : {&arrays.preinit, &arrays.init, &arrays.fini}) {
    const auto numbers =
        std::ranges::remove(*array, kNo<GlobalId>, &StructorArrays::Entry::function);
    array->erase(numbers.begin(), numbers.end());
  }
  return arrays;
}

size_t NumConstructors(const StructorArrays& arrays) {
  return arrays.preinit.size() + arrays.init.size();
}

uint32_t SignedValuesOf(const Signature& signature) {
  uint32_t bits = signature.result_extension == Extension::kSign ? 1 : 0;
  for (uint32_t i = 0; i < std::min<size_t>(signature.args.size(), kMaxCrossingArguments); ++i) {
    if (signature.args[i].extension == Extension::kSign) bits |= 2U << i;
  }
  return bits;
}

}  // namespace

absl::Status Admit(Module& module) {
  module.flags = {};
  for (Global& global : module.globals) {
    if (absl::Status status = CheckSupported(global); !status.ok()) return status;
    if (global.function == nullptr) continue;
    const FunctionAttributes& own = *global.function;
    const FunctionAttributes kept = {.cpu = {},
                                     .features = {},
                                     .optimizes_for_size = own.optimizes_for_size,
                                     .forbids_optimizing = own.forbids_optimizing,
                                     .forbids_builtins = own.forbids_builtins,
                                     .inlining = own.inlining,
                                     .effects = own.effects,
                                     .pointees = own.pointees};
    global.function = module.arena.Copy(std::span(&kept, 1)).data();
  }
  return absl::OkStatus();
}

absl::Status Linker::Link(Unit guest, Unit library, std::span<const std::string> library_exports) {
  guest_ = std::move(guest);
  library_ = std::move(library);
  AddFunction({});
  AddBuiltins();
  absl::Status status = PlaceVariables();
  if (status.ok()) status = BindDefinitions(library_, Origin::kLibrary);
  if (status.ok()) status = BindDefinitions(guest_, Origin::kGuest);
  if (!status.ok()) return status;
  const Module& module = guest_.file->module();
  for (const GlobalId id : module.globals.ids()) {
    if (IsExported(module.globals[id])) AddExport(module.globals[id].name, guest_.bindings[id]);
  }
  OfferLibrary();
  const StructorArrays structors = StructorsOf(module);
  ReserveStructors(structors);
  BindDeclarations(guest_);
  BindDeclarations(library_);

  status = AddData(library_);
  if (status.ok()) status = AddData(guest_);
  if (!status.ok()) return status;
  AddStructors(structors);
  program_.table_size = program_.functions.size();
  program_.stack_floor = AlignUp(next_address_, kGuestStackAlignment);
  if (const Binding* found = externals_.Find("__floe_errno"))
    program_.errno_address = found->address;
  if (NumConstructors(structors) > 0 && std::ranges::count(library_exports, kConstruct) == 0) {
    program_.constructors = {externals_.Find(kConstruct)->function};
    Reach(program_.constructors[0]);
  }
  return AddLibraryExports(library_exports);
}

FunctionId Linker::AddFunction(Function function) {
  function.name = program_.arena.CopyText(function.name);
  is_reached_.Add(function.origin == Origin::kGuest);
  return program_.functions.Add(function);
}

void Linker::AddBuiltins() {
  for (const BuiltinFunction& builtin : kBuiltins) {
    AddImport({.name = builtin.name,
               .origin = Origin::kBuiltin,
               .signature = program_.signatures.Add(SpellLetters(builtin.signature)),
               .service = builtin.service,
               .takes_anything = builtin.service == Service::kAbort});
  }
  externals_.Add("__floe_heap_begin", {kHeapBeginWord});
  externals_.Add("__floe_heap_end", {kHeapEndWord});
}

// ----- Names -----

// A guest has one thread, so its thread-local variables are like any other.
absl::Status Linker::PlaceVariables() {
  Unit* const units[] = {&library_, &guest_};
  const ModuleSymbols* const modules[] = {&library_.file->module(), &guest_.file->module()};
  const VariableLayout layout(modules, {.start = kFirstVariable, .includes_thread_locals = true});
  bounds_.NoteDeclarations(guest_.file->module());
  // The guest goes first, so that an error names a variable of its own.
  for (const size_t i : {1, 0}) {
    const IdVector<GlobalId, Global>& globals = units[i]->file->module().globals;
    units[i]->bindings.Assign(globals.size(), {});
    for (const auto& [id, address, section] : layout.places(i)) {
      if (address >= max_address_ || globals[id].size >= max_address_ - address) {
        return absl::ResourceExhaustedError(Concat("the variable ", Quoted(globals[id].name),
                                                   " does not fit in the sandbox's memory"));
      }
      units[i]->bindings[id] = {address};
      bounds_.Include(section, address, globals[id].size);
    }
  }
  next_address_ = layout.end();
  return absl::OkStatus();
}

// The functions of a section have consecutive numbers, which are its bounds unless it has variables
// too.
absl::Status Linker::BindDefinitions(Unit& unit, Origin origin) {
  const IdVector<GlobalId, Global>& globals = unit.file->module().globals;
  IdVector<GlobalId, uint32_t> num_labels;
  num_labels.Assign(globals.size(), 0);
  Vector<GlobalId> in_sections;
  for (const GlobalId id : globals.ids()) {
    const Global& global = globals[id];
    if (global.kind == GlobalKind::kLabel) unit.bindings[id].address = ++num_labels[global.target];
    if (global.kind != GlobalKind::kFunction || !global.is_defined) continue;
    if (global.section.empty()) {
      BindFunction(unit, id, origin);
    } else {
      in_sections.push_back(id);
    }
  }
  std::ranges::sort(in_sections, {},
                    [&](GlobalId id) { return std::pair(globals[id].section, id); });
  const SectionBounds of_variables = bounds_;
  for (const GlobalId id : in_sections) {
    BindFunction(unit, id, origin);
    if (of_variables.IsEmpty(globals[id].section))
      bounds_.Include(globals[id].section, unit.bindings[id].address, 1);
  }
  return BindAliases(unit);
}

void Linker::AddBoundary(std::string_view name, uint64_t address) {
  externals_.Add(program_.arena.CopyText(name), {address});
}

void Linker::BindFunction(Unit& unit, GlobalId id, Origin origin) {
  const Global& global = unit.file->module().globals[id];
  const FunctionId function = AddFunction({.name = global.name, .origin = origin, .body = id});
  unit.bindings[id] = {IndexOf(function), function};
}

void Linker::OfferLibrary() {
  const bool has_own_heap = program_.exports.Find("malloc") != nullptr;
  const Module& module = library_.file->module();
  for (const GlobalId id : module.globals.ids()) {
    if (!IsExported(module.globals[id])) continue;
    const std::string_view name = module.globals[id].name;
    if (has_own_heap) {
      if (std::ranges::count(kHeapFunctions, name, &HeapFunction::name) != 0) continue;
      const auto* row = std::ranges::find(kHeapFunctions, name, &HeapFunction::stand_in);
      if (row != std::end(kHeapFunctions)) externals_.Add(row->name, library_.bindings[id]);
    }
    externals_.Add(name, library_.bindings[id]);
  }
}

void Linker::BindDeclarations(Unit& unit) {
  const IdVector<GlobalId, Global>& globals = unit.file->module().globals;
  for (const GlobalId id : globals.ids()) {
    const Global& global = globals[id];
    if (!global.is_defined && global.kind != GlobalKind::kLabel)
      unit.bindings[id] = Resolve(global);
  }
  ReadPrototypes(unit);
}

Binding Linker::Resolve(const Global& declaration) {
  std::string_view name = declaration.name;
  if (name.starts_with(kReplaceablePrefix)) {
    name.remove_prefix(kReplaceablePrefix.size());
    if (const Binding* own = program_.exports.Find(name)) return *own;
  }
  if (const std::optional<uint64_t> bound = bounds_.Find(name)) return {*bound};
  if (const Binding* found = FindExternal(name)) return *found;
  if (declaration.linkage == Linkage::kWeak) return {};
  return declaration.kind == GlobalKind::kFunction
             ? *AddImport({.name = name, .takes_anything = true})
             : Binding{kMissingVariable};
}

const Binding* Linker::FindExternal(std::string_view name) {
  if (const Binding* found = externals_.Find(name)) return found;
  const std::optional<TrustedImport> trusted = FindTrustedImport(name);
  if (!trusted) return nullptr;
  return AddImport({.name = name,
                    .signature = program_.signatures.Add(SpellLetters(trusted->signature)),
                    .trusted = trusted->run});
}

const Binding* Linker::AddImport(Function import) {
  const FunctionId id = AddFunction(import);
  const std::string_view name = program_.functions[id].name;
  externals_.Add(name, {IndexOf(id), id});
  if (import.origin == Origin::kImport && import.trusted == nullptr) {
    program_.imports.Add(name, {IndexOf(id), id});
  }
  return externals_.Find(import.name);
}

// A definition gives its function a signature, and so does the first declaration of an import.
void Linker::ReadPrototypes(Unit& unit) {
  SignatureTable& signatures = program_.signatures;
  unit.speller = signatures.SpellerFor(unit.file->module());
  unit.file->ForEachPrototype([&](const Cfg& prototype, bool never_returns) {
    const FunctionId id = unit.bindings[prototype.function()].function;
    Function& function = program_.functions[id];
    const bool is_defined = prototype.module().globals[prototype.function()].is_defined;
    const bool is_new_import = id != FunctionId::kNull && function.origin == Origin::kImport &&
                               function.signature == SignatureId::kUnknown;
    if (!is_defined && !is_new_import) return;
    function.signature = signatures.Add(unit.speller.Spell(prototype));
    function.signed_values = SignedValuesOf(prototype.signature());
    function.never_returns = never_returns;
    function.takes_anything = !is_defined && signatures.CrossingTypes(function.signature).empty();
  });
}

FunctionId Linker::FindBuiltin(std::string_view name) const {
  const Binding* found = externals_.Find(name);
  return found != nullptr && program_.functions[found->function].origin == Origin::kBuiltin
             ? found->function
             : FunctionId::kNull;
}

std::optional<SignatureKey> Linker::SignatureOfHelper(std::string_view name) const {
  if (const NativeHelper* native = FindNativeHelper(name)) return SpellLetters(native->signature);
  if (const Binding* found = externals_.Find(name)) {
    const Function& function = program_.functions[found->function];
    if (!MayHelp(function)) return std::nullopt;
    return program_.signatures.RoutineKeyOf(function.signature);
  }
  if (const auto trusted = FindTrustedImport(name)) return SpellLetters(trusted->signature);
  return std::nullopt;
}

FunctionId Linker::ResolveHelper(std::string_view name) {
  if (FindNativeHelper(name) != nullptr) return FunctionId::kNull;
  const Binding* external = FindExternal(name);
  if (external != nullptr && MayHelp(program_.functions[external->function])) {
    return external->function;
  }
  if (const Binding* found = missing_helpers_.Find(name)) return found->function;
  const FunctionId missing = AddFunction({.name = name, .takes_anything = true});
  missing_helpers_.Add(name, {.function = missing});
  return missing;
}

void Linker::AddExport(std::string_view name, Binding binding) {
  program_.exports.Add(program_.arena.CopyText(name), binding);
  Reach(binding.function);
}

absl::Status Linker::AddLibraryExports(std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (program_.exports.Find(name) != nullptr) continue;
    const Binding* found = externals_.Find(name);
    if (found == nullptr) {
      return absl::NotFoundError(Concat("the guest's C library has no ", Quoted(name)));
    }
    AddExport(name, *found);
  }
  return absl::OkStatus();
}

// ----- Data -----

absl::Status Linker::AddData(const Unit& unit) {
  const Module& module = unit.file->module();
  const auto address_of = [&](GlobalId id) { return std::optional(unit.bindings[id].address); };
  for (const GlobalId id : module.globals.ids()) {
    const Global& global = module.globals[id];
    if (global.kind != GlobalKind::kVariable || !global.is_defined) continue;
    const uint64_t address = unit.bindings[id].address;
    const std::span<uint8_t> bytes = program_.arena.Copy(global.contents);
    if (!bytes.empty()) program_.data.push_back({address, bytes});
    const auto store = [&](const DataFixup& fixup, uint64_t value) {
      Reach(unit.bindings[fixup.target].function);
      if (fixup.offset + fixup.size <= bytes.size()) {
        StoreNumber(&bytes[fixup.offset], value, fixup.size);
      } else {
        AddWord(address + fixup.offset, value, fixup.size);
      }
    };
    absl::Status status = ApplyFixups(module, global, address_of, store);
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

void Linker::AddWord(uint64_t address, uint64_t value, unsigned size) {
  const std::span<uint8_t> bytes = program_.arena.NewArray<uint8_t>(size);
  StoreNumber(bytes.data(), value, size);
  program_.data.push_back({address, bytes});
}

// The arrays follow one another, and then each constructor's number of parameters does.
void Linker::ReserveStructors(const StructorArrays& structors) {
  next_address_ = AlignUp(next_address_, sizeof(void*));
  const auto reserve = [&](std::string_view array, size_t count) {
    AddBoundary(Concat("__", array, "_array_start"), next_address_);
    next_address_ += count * sizeof(void*);
    AddBoundary(Concat("__", array, "_array_end"), next_address_);
  };
  reserve("preinit", structors.preinit.size());
  reserve("init", structors.init.size());
  reserve("fini", structors.fini.size());
  AddBoundary(kArities, next_address_);
  next_address_ += NumConstructors(structors);
}

void Linker::AddStructors(const StructorArrays& structors) {
  const uint64_t pointers = externals_.Find("__preinit_array_start")->address;
  const uint64_t arities = externals_.Find(kArities)->address;
  size_t i = 0;
  for (const auto* array : {&structors.preinit, &structors.init, &structors.fini}) {
    for (const StructorArrays::Entry& entry : *array) {
      const Binding binding = guest_.bindings[entry.function];
      Reach(binding.function);
      AddWord(pointers + i * sizeof(void*), binding.address + entry.addend);
      const std::span<const Type> types =
          program_.signatures.CrossingTypes(program_.functions[binding.function].signature);
      if (array != &structors.fini && types.size() > 1) AddWord(arities + i, types.size() - 1, 1);
      ++i;
    }
  }
}

}  // namespace floe::sandbox
