// The C API's errors, options and translation.

#include "src/api/c_access.h"
#include "src/api/translate.h"
#include "src/support/strings.h"

namespace floe::c_api {

floe_error* ToError(const absl::Status& status) {
  return status.ok() ? nullptr : new floe_error{status, std::string(status.message())};
}

floe_error* CheckArguments(const char* call, std::initializer_list<Required> arguments) {
  for (const Required& argument : arguments) {
    if (argument.is_given) continue;
    return ToError(absl::InvalidArgumentError(Concat(call, ": '", argument.name, "' is NULL")));
  }
  return nullptr;
}

}  // namespace floe::c_api

using floe::c_api::CheckArguments;
using floe::c_api::OptionsOf;
using floe::c_api::ToError;
using floe::c_api::ViewOf;

const char* floe_version() { return floe::Version(); }

// ----- Errors -----

int floe_error_code(const floe_error* error) {
  return error != nullptr ? error->status.raw_code() : FLOE_OK;
}

const char* floe_error_message(const floe_error* error) {
  return error != nullptr ? error->message.c_str() : "";
}

void floe_error_free(floe_error* error) { delete error; }

// ----- Options -----

floe_options* floe_options_new() { return new floe_options(); }
void floe_options_free(floe_options* options) { delete options; }

void floe_options_set_optimize(floe_options* options, bool optimize) {
  if (options != nullptr) options->jit.compile.optimize = optimize;
}

void floe_options_set_threads(floe_options* options, unsigned threads) {
  if (options != nullptr) options->jit.compile.threads = threads;
}

void floe_options_add_flag(floe_options* options, const char* flag) {
  if (options != nullptr) options->jit.compile.flags.emplace_back(ViewOf(flag));
}

void floe_options_set_log(floe_options* options, floe_writer log, void* context) {
  if (options == nullptr) return;
  options->jit.compile.log = [=](std::string_view text) {
    if (log != nullptr) log(context, text.data(), text.size());
  };
}

void floe_options_set_lazy(floe_options* options, bool lazy) {
  if (options != nullptr) options->jit.lazy = lazy;
}

void floe_options_set_search_process(floe_options* options, bool search_process) {
  if (options != nullptr) options->jit.search_process = search_process;
}

void floe_options_set_gdb(floe_options* options, bool gdb) {
  if (options != nullptr) options->jit.gdb = gdb;
}

void floe_options_set_perf(floe_options* options, bool perf) {
  if (options != nullptr) options->jit.perf = perf;
}

void floe_options_set_lazy_failure_handler(floe_options* options, floe_lazy_failure_handler handler,
                                           void* context) {
  if (options == nullptr) return;
  options->jit.on_lazy_failure = [=](std::string_view function, const absl::Status& status) {
    const floe_error error = {status, std::string(status.message())};
    return handler != nullptr ? handler(context, std::string(function).c_str(), &error) : nullptr;
  };
}

// ----- Translating -----

floe_error* floe_translate(const void* bitcode, size_t size, floe_format format,
                           const floe_options* options, floe_writer write, void* context) {
  if (floe_error* error = CheckArguments(__func__, {{"write", write != nullptr}})) return error;
  if (format != FLOE_OBJECT && format != FLOE_ASSEMBLY) {
    return ToError(absl::InvalidArgumentError(floe::Concat("there is no format ", format)));
  }
  return ToError(floe::Translate(
      ViewOf(bitcode, size),
      format == FLOE_OBJECT ? floe::FileFormat::kObject : floe::FileFormat::kAssembly,
      OptionsOf(options).compile,
      [=](std::string_view piece) { write(context, piece.data(), piece.size()); }));
}
