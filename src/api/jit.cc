#include "src/api/jit.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "src/api/jit_access.h"
#include "src/api/options_access.h"
#include "src/bitcode/reader.h"
#include "src/jit/host.h"
#include "src/object/bytes.h"
#include "src/pipeline/targets.h"

namespace floe {
namespace {

absl::Status Open(std::string_view bitcode, const Limits& limits, bool keeps_copy,
                  ModuleInput& input) {
  if (keeps_copy && bitcode.size() <= limits.file_bytes) {
    input.bytes = std::make_unique_for_overwrite<char[]>(bitcode.size());
    std::ranges::copy(bitcode, input.bytes.get());
    bitcode = {input.bytes.get(), bitcode.size()};
  }
  auto file = BitcodeFile::Open(AsBytes(bitcode), host::kTriple, limits);
  if (!file.ok()) return file.status();
  input.source = *std::move(file);
  return CheckRunsOn(host::target(), input.source->module());
}

}  // namespace

absl::StatusOr<Jit> Jit::Create(JitOptions options) {
  absl::StatusOr<CompileOptions> compile = ResolveOptions(options.compile);
  if (!compile.ok()) return compile.status();
  if (absl::Status status = CheckCpu(host::target(), compile->cpu); !status.ok()) return status;
  compile->default_cpu = "native";
  return Jit(std::make_unique<State>(
      *compile, JitSettings{.lazy = options.lazy,
                            .search_process = options.search_process,
                            .gdb = options.gdb,
                            .perf = options.perf,
                            .argv = options.argv,
                            .on_lazy_failure = std::move(options.on_lazy_failure)}));
}

Jit::Jit(std::unique_ptr<State> state) : state_(std::move(state)) {}
Jit::Jit(Jit&&) noexcept = default;
Jit& Jit::operator=(Jit&&) noexcept = default;
Jit::~Jit() = default;

absl::Status Jit::Define(std::string_view name, const void* address) {
  return state_->Define(name, address);
}

absl::Status Jit::Load(std::string_view library) { return state_->Load(library); }

absl::StatusOr<ModuleHandle> Jit::AddBitcode(std::string_view bitcode) {
  const NamedBitcode module = {{}, bitcode};
  return AddBitcode({&module, 1});
}

absl::StatusOr<ModuleHandle> Jit::AddBitcode(std::span<const NamedBitcode> modules) {
  std::vector<ModuleInput> inputs(modules.size());
  for (size_t i = 0; i < modules.size(); ++i) {
    inputs[i].name = modules[i].name;
    const absl::Status status =
        Open(modules[i].bytes, state_->limits(), state_->is_lazy(), inputs[i]);
    if (!status.ok()) return inputs[i].Blame(status);
  }
  return state_->AddUnit(std::move(inputs));
}

absl::StatusOr<void*> Jit::Lookup(std::string_view name) const { return state_->Lookup(name); }

absl::Status Jit::Remove(ModuleHandle module) {
  return state_->Remove(static_cast<uint64_t>(module));
}

}  // namespace floe
