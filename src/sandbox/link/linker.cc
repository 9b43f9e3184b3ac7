#include "src/sandbox/link/linker.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "src/code/bytes.h"
#include "src/machine/confinement.h"
#include "src/sandbox/runtime/library_imports.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

using Origin = Function::Origin;

struct BuiltinFunction {
  char name[14];
  char signature[4];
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
  char prefix[29];
  char what[11];
};

constexpr Need kNeeds[] = {
    {"__cxa_throw", "exceptions"},
    {"__cxa_rethrow", "exceptions"},
    {"_Unwind_RaiseException", "exceptions"},
    {"pthread_create", "threads"},
    {"thrd_create", "threads"},
    {"_ZNSt6thread15_M_start_threa", "threads"},
};

// A guest's frames need no canary or frame pointer, all its code is for one processor, and the
// sandbox's own checks take the place of any hardening that it asks for.
constexpr FunctionAttributes kPlainFunction;
constexpr FunctionAttributes kSmallFunction = {
    .cpu = {}, .features = {}, .optimizes_for_size = true};

absl::Status Refuse(std::string_view what, const Global& global) {
  return UnsupportedInSandbox(Concat(what, " (", Quoted(global.name), ")"));
}

absl::Status CheckSupported(const Global& global) {
  if (global.kind == GlobalKind::kIfunc) return Refuse("ifunc", global);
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

void BindAliases(Unit& unit) {
  const IdVector<GlobalId, Global>& globals = unit.file->module().globals;
  for (const GlobalId id : globals.ids()) {
    const Global& alias = globals[id];
    if (alias.kind != GlobalKind::kAlias || !alias.is_defined) continue;
    const Binding target = unit.bindings[alias.target];
    unit.bindings[id] =
        alias.target_offset == 0 ? target : Binding{target.address + alias.target_offset};
  }
}

uint32_t SignedValuesOf(const Signature& signature) {
  uint32_t bits = signature.result_extension == Extension::kSign ? 1 : 0;
  for (uint32_t i = 0; i < std::min<size_t>(signature.args.size(), kMaxCrossingArguments); ++i) {
    if (signature.args[i].extension == Extension::kSign) bits |= 2U << i;
  }
  return bits;
}

}  // namespace

absl::Status Linker::Link(std::unique_ptr<BitcodeFile> guest, std::unique_ptr<BitcodeFile> library,
                          std::span<const std::string> library_exports) {
  guest_.file = std::move(guest);
  library_.file = std::move(library);
  AddFunction({});
  AddBuiltins();
  absl::Status status = BindDefinitions(library_, Origin::kLibrary);
  if (status.ok()) status = BindDefinitions(guest_, Origin::kGuest);
  if (!status.ok()) return status;
  const Module& module = guest_.file->module();
  for (const GlobalId id : module.globals.ids()) {
    if (IsExported(module.globals[id])) AddExport(module.globals[id].name, guest_.bindings[id]);
  }
  OfferLibrary();
  const StructorArrays structors = GatherStructors(module);
  ReserveStructors(structors);
  BindDeclarations(guest_);
  BindDeclarations(library_);

  AddData(library_);
  AddData(guest_);
  AddStructors(structors);
  program_.table_size = program_.functions.size();
  program_.stack_floor = AlignUp(next_address_, kGuestStackAlignment);
  if (const Binding* found = externals_.Find("__floe_errno"))
    program_.errno_address = found->address;
  if (structors.num_constructors > 0 && std::ranges::count(library_exports, kConstruct) == 0) {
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

absl::Status Linker::BindDefinitions(Unit& unit, Origin origin) {
  const IdVector<GlobalId, Global>& globals = unit.file->module().globals;
  unit.bindings.Assign(globals.size(), {});
  IdVector<GlobalId, uint32_t> num_labels;
  num_labels.Assign(globals.size(), 0);
  Vector<GlobalId> in_sections;
  for (const GlobalId id : globals.ids()) {
    const Global& global = globals[id];
    if (absl::Status status = CheckSupported(global); !status.ok()) return status;
    if (global.kind == GlobalKind::kLabel) {
      unit.bindings[id].address = ++num_labels[global.target];
    } else if (!global.is_defined || global.kind == GlobalKind::kAlias) {
      continue;
    } else if (!global.section.empty()) {
      in_sections.push_back(id);
    } else if (absl::Status status = BindDefinition(unit, id, origin); !status.ok()) {
      return status;
    }
  }
  const auto section_of = [&](GlobalId id) { return globals[id].section; };
  std::ranges::sort(in_sections, {}, [&](GlobalId id) { return std::pair(section_of(id), id); });
  for (std::span<const GlobalId> rest = in_sections; !rest.empty();) {
    const auto end = std::ranges::upper_bound(rest, section_of(rest[0]), {}, section_of);
    if (absl::Status status = BindSection(unit, {rest.begin(), end}, origin); !status.ok()) {
      return status;
    }
    rest = {end, rest.end()};
  }
  BindAliases(unit);
  return absl::OkStatus();
}

// Its members lie together, between __start_NAME and __stop_NAME. For functions, those are numbers
// in the table. A section that has variables too is bounded by them.
absl::Status Linker::BindSection(Unit& unit, std::span<const GlobalId> members, Origin origin) {
  const IdVector<GlobalId, Global>& globals = unit.file->module().globals;
  bool has_variables = false;
  for (const GlobalId id : members) {
    if (globals[id].kind != GlobalKind::kVariable) continue;
    has_variables = true;
    next_address_ = AlignUp(next_address_, uint64_t{1} << globals[id].align_log2);
  }
  const auto next = [&] { return has_variables ? next_address_ : program_.functions.size(); };
  const uint64_t start = next();
  for (const GlobalId id : members) {
    if (absl::Status status = BindDefinition(unit, id, origin); !status.ok()) return status;
  }
  AddBoundary(Concat("__start_", globals[members[0]].section), start);
  AddBoundary(Concat("__stop_", globals[members[0]].section), next());
  return absl::OkStatus();
}

void Linker::AddBoundary(std::string_view name, uint64_t address) {
  externals_.Add(program_.arena.CopyText(name), {address});
}

absl::Status Linker::BindDefinition(Unit& unit, GlobalId id, Origin origin) {
  Global& global = unit.file->module().globals[id];
  if (global.kind == GlobalKind::kFunction) {
    unit.file->module().flags = {};
    global.function = global.function->optimizes_for_size ? &kSmallFunction : &kPlainFunction;
    const FunctionId function = AddFunction({.name = global.name, .origin = origin, .body = id});
    unit.bindings[id] = {IndexOf(function), function};
  } else if (global.kind == GlobalKind::kVariable) {
    const uint64_t address = AlignUp(next_address_, uint64_t{1} << global.align_log2);
    if (address >= max_address_ || global.size >= max_address_ - address) {
      return absl::ResourceExhaustedError(
          Concat("the variable ", Quoted(global.name), " does not fit in the sandbox's memory"));
    }
    unit.bindings[id] = {address};
    // Each has an address of its own, unless that would leave a gap in a section.
    next_address_ = address + std::max<uint64_t>(global.size, global.section.empty() ? 1 : 0);
  }
  return absl::OkStatus();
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

void Linker::AddData(const Unit& unit) {
  const Module& module = unit.file->module();
  for (const GlobalId id : module.globals.ids()) {
    const Global& global = module.globals[id];
    if (global.kind != GlobalKind::kVariable || !global.is_defined) continue;
    const uint64_t address = unit.bindings[id].address;
    const std::span<uint8_t> bytes = program_.arena.Copy(global.contents);
    if (!bytes.empty()) program_.data.push_back({address, bytes});
    for (const DataFixup& fixup : global.fixups) {
      const Binding target = unit.bindings[fixup.target];
      Reach(target.function);
      uint64_t value = target.address + fixup.addend;
      if (fixup.base != kNo<GlobalId>) value -= unit.bindings[fixup.base].address;
      if (fixup.offset + fixup.size <= bytes.size()) {
        StoreNumber(&bytes[fixup.offset], value, fixup.size);
      } else {
        AddWord(address + fixup.offset, value, fixup.size);
      }
    }
  }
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
  reserve("preinit", structors.num_early);
  reserve("init", structors.num_constructors - structors.num_early);
  reserve("fini", structors.functions.size() - structors.num_constructors);
  AddBoundary(kArities, next_address_);
  next_address_ += structors.num_constructors;
}

void Linker::AddStructors(const StructorArrays& structors) {
  const uint64_t pointers = externals_.Find("__preinit_array_start")->address;
  const uint64_t arities = externals_.Find(kArities)->address;
  for (size_t i = 0; i < structors.functions.size(); ++i) {
    const Binding binding = guest_.bindings[structors.functions[i]];
    Reach(binding.function);
    AddWord(pointers + i * sizeof(void*), binding.address);
    const std::span<const Type> types =
        program_.signatures.CrossingTypes(program_.functions[binding.function].signature);
    if (i < structors.num_constructors && types.size() > 1)
      AddWord(arities + i, types.size() - 1, 1);
  }
}

}  // namespace floe::sandbox
