#include "src/sandbox/linker.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "src/machine/confinement.h"
#include "src/object/bytes.h"
#include "src/sandbox/library_imports.h"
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

uint32_t SignedValuesOf(const Signature& signature) {
  uint32_t bits = signature.result_extension == Extension::kSign ? 1 : 0;
  for (uint32_t i = 0; i < std::min<size_t>(signature.args.size(), kMaxCrossingArguments); ++i) {
    if (signature.args[i].extension == Extension::kSign) bits |= 2U << i;
  }
  return bits;
}

// By priority, and then by their place in the list.
Vector<GlobalId> InOrder(const Vector<Structor>& structors) {
  Vector<uint64_t> keys;
  for (const Structor& each : structors)
    keys.push_back(uint64_t{each.priority} << 32 | keys.size());
  std::ranges::sort(keys);
  Vector<GlobalId> functions;
  for (const uint64_t key : keys) functions.push_back(structors[key & LowMask(32)].function);
  return functions;
}

}  // namespace

absl::Status Linker::Link(std::unique_ptr<BitcodeFile> guest, std::unique_ptr<BitcodeFile> library,
                          std::span<const std::string> library_exports) {
  guest_.file = std::move(guest);
  library_.file = std::move(library);
  AddFunction({});
  AddBuiltins();
  if (absl::Status status = Bind(library_, Origin::kLibrary); !status.ok()) return status;
  const Module& module = library_.file->module();
  for (const GlobalId id : module.globals.ids()) {
    const Global& global = module.globals[id];
    if (IsExported(global)) externals_.Add(global.name, library_.bindings[id]);
  }
  if (absl::Status status = Bind(guest_, Origin::kGuest); !status.ok()) return status;

  AddData(library_);
  AddData(guest_);
  AddStructors();
  program_.table_size = program_.functions.size();
  program_.stack_floor = AlignUp(next_address_, kGuestStackAlignment);
  if (const Binding* found = externals_.Find("__floe_errno"))
    program_.errno_address = found->address;
  return AddExports(library_exports);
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
  externals_.Add("__floe_destructors", {kDestructorsWord});
}

// ----- Names -----

absl::Status Linker::Bind(Unit& unit, Origin origin) {
  const IdVector<GlobalId, Global>& globals = unit.file->module().globals;
  unit.bindings.Assign(globals.size(), {});
  IdVector<GlobalId, uint32_t> num_labels;
  num_labels.Assign(globals.size(), 0);
  for (const GlobalId id : globals.ids()) {
    const Global& global = globals[id];
    if (absl::Status status = CheckSupported(global); !status.ok()) return status;
    if (global.kind == GlobalKind::kLabel) {
      unit.bindings[id].address = ++num_labels[global.target];
    } else if (!global.is_defined) {
      BindDeclaration(unit, id);
    } else if (absl::Status status = BindDefinition(unit, id, origin); !status.ok()) {
      return status;
    }
  }
  for (const GlobalId id : globals.ids()) {
    const Global& alias = globals[id];
    if (alias.kind != GlobalKind::kAlias || !alias.is_defined) continue;
    const Binding target = unit.bindings[alias.target];
    unit.bindings[id] =
        alias.target_offset == 0 ? target : Binding{target.address + alias.target_offset};
  }
  ReadPrototypes(unit);
  return absl::OkStatus();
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
    next_address_ = address + std::max<uint64_t>(global.size, 1);
  }
  return absl::OkStatus();
}

void Linker::BindDeclaration(Unit& unit, GlobalId id) {
  const Global& global = unit.file->module().globals[id];
  if (const Binding* found = FindExternal(global.name)) {
    unit.bindings[id] = *found;
  } else if (global.linkage != Linkage::kWeak) {
    unit.bindings[id] = global.kind == GlobalKind::kFunction
                            ? *AddImport({.name = global.name, .takes_anything = true})
                            : Binding{kMissingVariable};
  }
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

absl::Status Linker::AddExports(std::span<const std::string> library_exports) {
  const auto add = [&](std::string_view name, Binding binding) {
    if (program_.exports.Find(name) != nullptr) return;
    program_.exports.Add(program_.arena.CopyText(name), binding);
    Reach(binding.function);
  };
  const Module& module = guest_.file->module();
  for (const GlobalId id : module.globals.ids()) {
    if (IsExported(module.globals[id])) add(module.globals[id].name, guest_.bindings[id]);
  }
  for (const std::string& name : library_exports) {
    const Binding* found = externals_.Find(name);
    if (found == nullptr) {
      return absl::NotFoundError(Concat("the guest's C library has no ", Quoted(name)));
    }
    add(name, *found);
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

// The host calls the constructors. The library's exit finds the destructors in a list.
void Linker::AddStructors() {
  const Module& module = guest_.file->module();
  for (const GlobalId id : InOrder(module.constructors)) {
    program_.constructors.push_back(guest_.bindings[id].function);
    Reach(program_.constructors.back());
  }
  next_address_ = AlignUp(next_address_, sizeof(void*));
  AddWord(kDestructorsWord, next_address_);
  const Vector<GlobalId> destructors = InOrder(module.destructors);
  for (const GlobalId id : std::views::reverse(destructors)) {
    Reach(guest_.bindings[id].function);
    AddWord(next_address_, guest_.bindings[id].address);
    next_address_ += sizeof(void*);
  }
  next_address_ += sizeof(void*);
}

}  // namespace floe::sandbox
