#include "src/sandbox/link/image.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "src/abi/host.h"
#include "src/code/compiled_module.h"
#include "src/link/memory/code_block.h"
#include "src/machine/confinement.h"
#include "src/machine/debug/describer.h"
#include "src/pipeline/compiler.h"
#include "src/pipeline/host.h"
#include "src/pipeline/module_optimizer.h"
#include "src/pipeline/pictures.h"
#include "src/pipeline/targets.h"
#include "src/sandbox/guest_library.h"
#include "src/sandbox/link/linker.h"
#include "src/sandbox/link/stubs.h"
#include "src/sandbox/runtime/library_imports.h"
#include "src/sandbox/runtime/transfer.h"
#include "src/support/bits.h"
#include "src/support/check.h"
#include "src/support/process/own_stack.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

using Origin = Function::Origin;

// Functions that were compiled for different processors might disagree on where arguments go, so
// one serves for all. A guest that doesn't ask for fused arithmetic keeps the results it expects.
void ChooseProcessor(const Module& guest, CompileOptions& options) {
  if (!options.cpu.empty()) return;
  options.cpu = "native";
  const bool fuses = std::ranges::any_of(guest.globals, [](const Global& global) {
    return global.function != nullptr &&
           global.function->features.find("+fma") != std::string_view::npos;
  });
  if (!fuses)
    options.features = Concat("-fma", options.features.empty() ? "" : ",", options.features);
}

class ImageBuilder {
 public:
  ImageBuilder(Image& image, Linker& linker, const Policy& policy, CompileOptions options)
      : image_(image),
        program_(image.program),
        linker_(linker),
        compiler_(host::target(), policy, std::move(options)),
        stubs_(program_) {}

  // Compiling a function shows what else is needed, so this goes on until nothing is.
  absl::Status Run(const Timings& so_far) {
    timings_ = so_far;
    image_.entries.Assign(program_.signatures.size(), FunctionId::kNull);
    for (size_t done = ~size_t{0}; std::exchange(done, functions_.size()) != functions_.size();) {
      absl::Status status = CompileReached(linker_.guest().source(), &linker_.guest());
      if (status.ok()) {
        status = CompileReached(linker_.library().source(), &linker_.library());
      }
      stubs_.Update();
      if (status.ok()) status = CompileReached(stubs_, nullptr);
      if (!status.ok()) return status;
    }
    compiler_.Report(timings_);
    compiled_.CopySymbols(stubs_.module());
    return Place();
  }

 private:
  // Null for a stub.
  const Unit* UnitOf(const Function& function) const {
    if (function.origin == Origin::kGuest) return &linker_.guest();
    return function.origin == Origin::kLibrary ? &linker_.library() : nullptr;
  }

  absl::Status CompileReached(const ModuleSource& source, const Unit* unit) {
    is_compiled_.Resize(program_.functions.size(), false);
    Vector<FunctionId> ids;
    Vector<GlobalId> bodies;
    for (const FunctionId id : program_.functions.ids()) {
      const Function& function = program_.functions[id];
      if (id == FunctionId::kNull || UnitOf(function) != unit || !linker_.IsReached(id) ||
          std::exchange(is_compiled_[id], true)) {
        continue;
      }
      ids.push_back(id);
      bodies.push_back(unit != nullptr ? function.body : GlobalId{IndexOf(id)});
    }
    const size_t first = functions_.size();
    if (absl::Status status = compiler_.Compile(source, bodies, compiled_, timings_); !status.ok())
      return status;
    for (size_t i = 0; i < ids.size(); ++i) {
      Adopt(functions_[first + i], ids[i], unit);
      AddEntryFor(ids[i]);
    }
    return absl::OkStatus();
  }

  // Changes its symbols from its own module's to the program's. A guest never sees the address of
  // its code, so the alignment that it asks for is of no account.
  void Adopt(FunctionCode& function, FunctionId id, const Unit* unit) {
    function.symbol = GlobalId{IndexOf(id)};
    const std::span<Relocation> relocations = compiled_.arena.Copy(function.code.relocations);
    for (Relocation& relocation : relocations) Resolve(relocation, function, unit);
    function.code.relocations = relocations;
    function.code.align_log2 =
        std::clamp(function.code.align_log2, host::target().elf.function_align_log2,
                   CodeBuffer::kMaxAlignLog2);
  }

  // Points it at a function of the program, unless it is for one of the host's own addresses.
  void Resolve(Relocation& relocation, const FunctionCode& code, const Unit* unit) {
    if (relocation.base != Relocation::Base::kSymbol) return;
    FunctionId target = FunctionId::kNull;
    if (IsHelper(relocation.symbol)) {
      const std::string_view name = code.helpers[HelperIndex(relocation.symbol)];
      if (name != kGateName && name != kFunctionTableName) target = linker_.ResolveHelper(name);
      if (target == FunctionId::kNull) return;
    } else {
      target = unit->bindings[GlobalOf(relocation.symbol)].function;
    }
    linker_.Reach(target);
    relocation.symbol = SymbolId{IndexOf(target)};
  }

  void AddEntryFor(FunctionId id) {
    const SignatureId signature = program_.functions[id].signature;
    if (IndexOf(id) >= program_.table_size || image_.entries[signature] != FunctionId::kNull ||
        program_.signatures.CrossingTypes(signature).empty()) {
      return;
    }
    image_.entries[signature] = linker_.AddFunction(
        {.name = "floe.enter", .origin = Origin::kEntry, .signature = signature});
    linker_.Reach(image_.entries[signature]);
  }

  absl::Status Place() {
    CodeBlock block(host::target().elf, compiled_, functions_);
    const uint64_t table_bytes =
        WholePages(uint64_t{kNumViews} * program_.table_size * sizeof(FunctionTableEntry));
    if (!FitsSigned(table_bytes + block.max_size(), 32)) {
      return absl::ResourceExhaustedError("there is too much code");
    }
    absl::StatusOr<Pages> pages = Pages::Map(table_bytes + block.max_size());
    if (!pages.ok()) return pages.status();
    image_.pages = *std::move(pages);
    const std::span<uint8_t> table = image_.pages.bytes().first(table_bytes);
    uint8_t* const start = table.data() + table_bytes;

    image_.code.Assign(program_.functions.size(), {});
    for (size_t i = 0; i < functions_.size(); ++i) {
      image_.code[FunctionId{IndexOf(functions_[i].symbol)}] = {start + block.offset_of(i),
                                                                functions_[i].code.bytes.size()};
      Describe(functions_[i]);
    }
    FillTable(reinterpret_cast<FunctionTableEntry*>(table.data()));
    const auto function = [&](GlobalId id, bool /*is_call*/) {
      return AddressOf(image_.code[FunctionId{IndexOf(id)}].data());
    };
    const auto helper = [&](std::string_view name) -> absl::StatusOr<uintptr_t> {
      if (name == kFunctionTableName) return AddressOf(table.data());
      return name == kGateName ? GateAddress()
                               : reinterpret_cast<uintptr_t>(FindNativeHelper(name)->routine);
    };
    absl::Status status = block.Link(start, {function, helper});
    image_.all_code = block.code();
    image_.constants = block.constants();
    if (status.ok()) status = MakeReadOnly(table);
    return status.ok() ? MakeExecutable(block.bytes()) : status;
  }

  void Describe(const FunctionCode& function) {
    Arena& arena = program_.arena;
    FunctionDebugInfo* lines = nullptr;
    if (function.debug != nullptr) {
      lines = arena.Copy(std::span(function.debug, 1)).data();
      lines->offsets = arena.Copy(lines->offsets);
      lines->locations = arena.Copy(lines->locations);
      lines->rows = arena.Copy(lines->rows);
      lines->variables = {};
    }
    image_.placed.push_back(
        {FunctionId{IndexOf(function.symbol)}, arena.Copy(function.frame_program), lines});
  }

  // It lists all the functions once for each view, so a call adds a constant to its pointer. The
  // entries of a function that has no code stay zero, which no call matches.
  void FillTable(FunctionTableEntry* table) const {
    for (uint32_t i = 0; i < program_.table_size; ++i) {
      const std::span<const uint8_t> code = image_.code[FunctionId{i}];
      if (code.empty()) continue;
      const SignatureId signature = program_.functions[FunctionId{i}].signature;
      for (unsigned view = 0; view < kNumViews; ++view) {
        FunctionTableEntry& entry = table[view * program_.table_size + i];
        entry = {static_cast<int32_t>(AddressOf(code.data()) - AddressOf(&entry)),
                 IndexOf(program_.signatures.InView(signature, view))};
      }
    }
  }

  Image& image_;
  Program& program_;
  Linker& linker_;
  Compiler compiler_;
  StubSource stubs_;
  IdVector<FunctionId, bool> is_compiled_;
  CompiledModule compiled_;  // Its globals are the program's functions.
  Vector<FunctionCode>& functions_ = compiled_.functions;
  Timings timings_;
};

}  // namespace

const Image::Placed* Image::Find(uintptr_t pc) const {
  const auto* function = std::ranges::upper_bound(placed, pc, {}, [&](const Placed& it) {
    return AddressOf(code[it.id].data()) + code[it.id].size();
  });
  return function != placed.end() && pc >= AddressOf(code[function->id].data()) ? function
                                                                                : nullptr;
}

std::string_view Image::FunctionAt(uintptr_t pc) const {
  const Placed* function = Find(pc);
  return function != nullptr ? program.functions[function->id].name : "";
}

absl::Status CompileImage(std::string_view bitcode, CompileOptions options,
                          uint64_t max_memory_bytes, std::span<const std::string> library_exports,
                          Image& image) {
  Check(options.passes.Find("confine").has_value(), "a guest needs the sandbox's passes");
  options.new_describer = Describer::New;
  const unsigned wanted_bits = std::bit_width(std::max<uint64_t>(max_memory_bytes, 1) - 1);
  image.region_bits =
      std::clamp<unsigned>(wanted_bits, kHostAbi.min_region_bits, kHostAbi.max_region_bits);
  if (absl::Status status = CheckCpu(host::target(), options.cpu); !status.ok()) return status;
  auto guest = OpenToRun(host::target(), bitcode, options.limits, options.optimizer_use(),
                         options.strips_debug ? nullptr : &bitcode::kDebugReader);
  if (!guest.ok()) return guest.status();
  auto library = OpenToRun(host::target(), GuestLibraryBitcode(), {}, OptimizerUse::kNever);
  if (!library.ok()) return library.status();
  ChooseProcessor((*guest)->module(), options);
  image.debug = (*guest)->module().debug;
  for (ModuleFile* file : {guest->get(), library->get()}) {
    if (absl::Status status = Admit(file->mutable_module()); !status.ok()) return status;
  }
  Timings timings;
  Compiler optimizer(host::target(), {}, options);
  auto optimized = OptimizeModule(**guest, optimizer, timings);
  if (!optimized.ok()) return optimized.status();
  if (absl::Status status = CheckDrawnFunctions({{&(*guest)->module()}}, options); !status.ok())
    return status;

  Linker linker(image.program, (uint64_t{1} << image.region_bits) - 2 * kNullBytes);
  const auto link = [&] {
    return linker.Link({*std::move(guest), *std::move(optimized)}, {*std::move(library)},
                       library_exports);
  };
  if (absl::Status status = OnOwnStack(link); !status.ok()) return status;
  const Policy policy = {.optimize = options.optimize,
                         .region_bits = static_cast<uint8_t>(image.region_bits),
                         .table_size = kNumViews * image.program.table_size};
  options.pass_context = &std::as_const(linker);
  return ImageBuilder(image, linker, policy, std::move(options)).Run(timings);
}

}  // namespace floe::sandbox
