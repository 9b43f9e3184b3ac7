// The C API's JIT.

#include <utility>
#include <vector>

#include "src/api/c_access.h"

struct floe_jit {  // NOLINT(readability-identifier-naming)
  floe::Jit jit;
};

namespace {

using floe::c_api::CheckArguments;
using floe::c_api::OptionsOf;
using floe::c_api::ToError;
using floe::c_api::ViewOf;

floe_error* CheckJit(const char* call, const floe_jit* jit) {
  return CheckArguments(call, {{"jit", jit != nullptr}});
}

floe_error* Deliver(const absl::StatusOr<floe::ModuleHandle>& added, floe_handle* handle) {
  if (added.ok() && handle != nullptr) *handle = static_cast<floe_handle>(*added);
  return ToError(added.status());
}

template <typename Pointer>
floe_error* Find(const char* call, const floe_jit* jit, const char* name, Pointer* result) {
  if (floe_error* error =
          CheckArguments(call, {{"jit", jit != nullptr}, {"result", result != nullptr}})) {
    return error;
  }
  const absl::StatusOr<void*> found = jit->jit.Lookup(ViewOf(name));
  if (found.ok()) *result = reinterpret_cast<Pointer>(*found);
  return ToError(found.status());
}

}  // namespace

floe_error* floe_jit_new(const floe_options* options, floe_jit** jit) {
  if (floe_error* error = CheckArguments(__func__, {{"jit", jit != nullptr}})) return error;
  absl::StatusOr<floe::Jit> created = floe::Jit::Create(OptionsOf(options));
  if (!created.ok()) return ToError(created.status());
  *jit = new floe_jit{*std::move(created)};
  return nullptr;
}

void floe_jit_free(floe_jit* jit) { delete jit; }

floe_error* floe_jit_define(floe_jit* jit, const char* name, const void* address) {
  if (floe_error* error = CheckJit(__func__, jit)) return error;
  return ToError(jit->jit.Define(ViewOf(name), address));
}

floe_error* floe_jit_define_function(floe_jit* jit, const char* name, floe_code function) {
  if (floe_error* error = CheckJit(__func__, jit)) return error;
  return ToError(jit->jit.Define(ViewOf(name), function));
}

floe_error* floe_jit_load(floe_jit* jit, const char* library) {
  if (floe_error* error = CheckJit(__func__, jit)) return error;
  return ToError(jit->jit.Load(ViewOf(library)));
}

floe_error* floe_jit_add_bitcode(floe_jit* jit, const void* bitcode, size_t size,
                                 floe_handle* handle) {
  if (floe_error* error = CheckJit(__func__, jit)) return error;
  return Deliver(jit->jit.AddBitcode(ViewOf(bitcode, size)), handle);
}

floe_error* floe_jit_add_bitcode_group(floe_jit* jit, const char* const* names,
                                       const void* const* bitcodes, const size_t* sizes,
                                       size_t count, floe_handle* handle) {
  if (floe_error* error = CheckArguments(__func__, {{"jit", jit != nullptr},
                                                    {"bitcodes", bitcodes != nullptr},
                                                    {"sizes", sizes != nullptr}})) {
    return error;
  }
  std::vector<floe::NamedBitcode> modules(count);
  for (size_t i = 0; i < count; ++i) {
    modules[i] = {ViewOf(names != nullptr ? names[i] : nullptr), ViewOf(bitcodes[i], sizes[i])};
  }
  return Deliver(jit->jit.AddBitcode(modules), handle);
}

floe_error* floe_jit_add_module(floe_jit* jit, floe_module* module, floe_handle* handle) {
  if (floe_error* error =
          CheckArguments(__func__, {{"jit", jit != nullptr}, {"module", module != nullptr}})) {
    return error;
  }
  return Deliver(jit->jit.Add(std::move(module->builder)), handle);
}

floe_error* floe_jit_lookup(const floe_jit* jit, const char* name, void** result) {
  return Find(__func__, jit, name, result);
}

floe_error* floe_jit_function(const floe_jit* jit, const char* name, floe_code* result) {
  return Find(__func__, jit, name, result);
}

floe_error* floe_jit_remove(floe_jit* jit, floe_handle handle) {
  if (floe_error* error = CheckJit(__func__, jit)) return error;
  return ToError(jit->jit.Remove(floe::ModuleHandle{handle}));
}
