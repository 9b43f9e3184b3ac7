// The C API's JIT.

#include <algorithm>
#include <utility>
#include <vector>

#include "src/api/errors_access.h"
#include "src/api/jit_access.h"
#include "src/api/options_access.h"
#include "src/jit/passes.h"
#include "src/jit/runtime/gdb_support.h"
#include "src/jit/runtime/perf_support.h"
#include "src/machine/debug/describer.h"
#include "src/pipeline/host.h"
#include "src/pipeline/targets.h"

using floe::api::AtEdge;
using floe::api::CheckArguments;
using floe::api::IsMade;
using floe::api::TextOf;
using floe::api::ToError;
using floe::api::ViewOf;

namespace floe {
namespace {

absl::Status Open(std::string_view bitcode, const floe_jit& jit, ModuleInput& input) {
  const CompileOptions& options = jit.options();
  if (jit.is_lazy() && bitcode.size() <= options.limits.file_bytes) {
    input.bytes = std::make_unique_for_overwrite<char[]>(bitcode.size());
    std::ranges::copy(bitcode, input.bytes.get());
    bitcode = {input.bytes.get(), bitcode.size()};
  }
  auto file = OpenToRun(host::target(), bitcode, options.limits, options.optimizer_use(),
                        jit.debug_reader());
  if (!file.ok()) return file.status();
  input.source = *std::move(file);
  return absl::OkStatus();
}

floe_error* AddBitcode(floe_jit& jit, size_t count,
                       absl::FunctionRef<floe_named_bitcode(size_t)> module_at,
                       floe_handle* handle) {
  std::vector<ModuleInput> inputs(count);
  for (size_t i = 0; i < count; ++i) {
    const floe_named_bitcode module = module_at(i);
    inputs[i].name = ViewOf(module.name);
    const absl::Status status = Open(ViewOf(module.bytes), jit, inputs[i]);
    if (!status.ok()) return ToError(inputs[i].WithName(status));
  }
  return jit.AddUnit(host::target(), std::move(inputs), handle);
}

// Runs the body of a call whose only required argument is its JIT.
floe_error* WithJit(const char* call, const floe_jit* jit, absl::FunctionRef<floe_error*()> body) {
  floe_error* error = CheckArguments(call, {{"jit", jit != nullptr}});
  return error != nullptr ? error : AtEdge(body);
}

floe_error* Define(const char* call, floe_jit* jit, floe_text name, const void* address) {
  return WithJit(call, jit, [&] { return ToError(jit->Define(ViewOf(name), address)); });
}

floe_error* Load(const char* call, floe_jit* jit, floe_text library) {
  return WithJit(call, jit, [&] { return ToError(jit->Load(ViewOf(library))); });
}

template <typename Pointer>
floe_error* Find(const char* call, const floe_jit* jit, floe_text name, Pointer* result) {
  return WithJit(call, jit, [&] {
    if (floe_error* error = CheckArguments(call, {{"result", result != nullptr}})) return error;
    // It takes the JIT's lock, and changes nothing else.
    const absl::StatusOr<void*> found = const_cast<floe_jit*>(jit)->Lookup(ViewOf(name));
    if (found.ok()) *result = reinterpret_cast<Pointer>(*found);
    return ToError(found.status());
  });
}

}  // namespace
}  // namespace floe

void floe_options_set_gdb(floe_options* options, bool gdb) {
  if (!IsMade(options)) return;
  options->new_describer = floe::Describer::New;
  options->gdb = gdb ? &floe::kGdbSupport : nullptr;
}

void floe_options_set_perf(floe_options* options, bool perf) {
  if (!IsMade(options)) return;
  options->new_describer = floe::Describer::New;
  options->perf = perf ? &floe::kPerfSupport : nullptr;
}

floe_error* floe_jit_new(const floe_options* options, floe_jit** jit) {
  if (floe_error* error = CheckArguments(__func__, {{"jit", jit != nullptr}})) return error;
  return AtEdge(options, floe::JitPasses(),
                [&](const floe_options& chosen, floe::CompileOptions& compile) -> floe_error* {
                  if (floe_error* error = ToError(CheckCpu(floe::host::core_target(), compile.cpu)))
                    return error;
                  compile.default_cpu = "native";
                  compile.new_describer = chosen.new_describer;
                  *jit = new floe_jit(compile, {.lazy = chosen.lazy,
                                                .search_process = chosen.search_process,
                                                .gdb = chosen.gdb,
                                                .perf = chosen.perf,
                                                .argv = chosen.argv,
                                                .on_lazy_failure = chosen.on_lazy_failure});
                  return nullptr;
                });
}

void floe_jit_free(floe_jit* jit) {
  if (floe::Linker::IsUsable()) delete jit;
}

floe_error* floe_jit_define(floe_jit* jit, const char* name, const void* address) {
  return floe::Define(__func__, jit, TextOf(name), address);
}

floe_error* floe_jit_define_n(floe_jit* jit, floe_text name, const void* address) {
  return floe::Define(__func__, jit, name, address);
}

floe_error* floe_jit_define_function(floe_jit* jit, const char* name, floe_code function) {
  return floe::Define(__func__, jit, TextOf(name), reinterpret_cast<const void*>(function));
}

floe_error* floe_jit_load(floe_jit* jit, const char* library) {
  return floe::Load(__func__, jit, TextOf(library));
}

floe_error* floe_jit_load_n(floe_jit* jit, floe_text library) {
  return floe::Load(__func__, jit, library);
}

floe_error* floe_jit_add_bitcode(floe_jit* jit, const void* bitcode, size_t size,
                                 floe_handle* handle) {
  const auto only = [&](size_t) { return floe_named_bitcode{{}, TextOf(ViewOf(bitcode, size))}; };
  return floe::WithJit(__func__, jit, [&] { return floe::AddBitcode(*jit, 1, only, handle); });
}

floe_error* floe_jit_add_bitcode_group(floe_jit* jit, const char* const* names,
                                       const void* const* bitcodes, const size_t* sizes,
                                       size_t count, floe_handle* handle) {
  if (floe_error* error = CheckArguments(__func__, {{"jit", jit != nullptr},
                                                    {"bitcodes", bitcodes != nullptr},
                                                    {"sizes", sizes != nullptr}})) {
    return error;
  }
  const auto module_at = [&](size_t i) {
    return floe_named_bitcode{TextOf(names != nullptr ? names[i] : nullptr),
                              TextOf(ViewOf(bitcodes[i], sizes[i]))};
  };
  return AtEdge([&] { return floe::AddBitcode(*jit, count, module_at, handle); });
}

floe_error* floe_jit_add_bitcode_group_n(floe_jit* jit, const floe_named_bitcode* modules,
                                         size_t count, floe_handle* handle) {
  if (floe_error* error = CheckArguments(
          __func__, {{"jit", jit != nullptr}, {"modules", modules != nullptr || count == 0}})) {
    return error;
  }
  const auto module_at = [&](size_t i) { return modules[i]; };
  return AtEdge([&] { return floe::AddBitcode(*jit, count, module_at, handle); });
}

floe_error* floe_jit_lookup(const floe_jit* jit, const char* name, void** result) {
  return floe::Find(__func__, jit, TextOf(name), result);
}

floe_error* floe_jit_lookup_n(const floe_jit* jit, floe_text name, void** result) {
  return floe::Find(__func__, jit, name, result);
}

floe_error* floe_jit_function(const floe_jit* jit, const char* name, floe_code* result) {
  return floe::Find(__func__, jit, TextOf(name), result);
}

floe_error* floe_jit_remove(floe_jit* jit, floe_handle handle) {
  return floe::WithJit(__func__, jit, [&] { return ToError(jit->Remove(handle)); });
}
