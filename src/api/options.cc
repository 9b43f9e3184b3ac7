// The C API's options.

#include "src/api/options.h"

#include <new>

#include "src/api/errors_access.h"
#include "src/api/options_access.h"
#include "src/pipeline/flags.h"

namespace floe {
namespace {

absl::StatusOr<CompileOptions> Resolve(const Options& options, std::span<const PassEdit> passes,
                                       decltype(ApplyFlag)* apply_flag) {
  CompileOptions resolved;
  resolved.passes = PassTable(passes);
  resolved.optimize = options.optimize;
  resolved.threads = options.threads;
  resolved.print = options.log ? options.log : [](std::string_view) {};
  resolved.save = options.save;
  for (const std::string& flag : options.flags) {
    if (absl::Status status = apply_flag(flag, resolved); !status.ok()) return status;
  }
  return resolved;
}

}  // namespace

absl::StatusOr<CompileOptions> ResolveOptions(const Options& options) {
  return Resolve(options, {}, ApplyFlag);
}

floe_error* api::AtEdge(const floe_options* options, std::span<const PassEdit> passes,
                        absl::FunctionRef<floe_error*(const floe_options&, CompileOptions&)> body) {
  if (options != nullptr && (!IsMade(options) || options->is_incomplete)) return OutOfMemory();
  const auto run = [&](const floe_options& chosen) {
    absl::StatusOr<CompileOptions> resolved = Resolve(chosen.compile, passes, chosen.apply_flag);
    return resolved.ok() ? body(chosen, *resolved) : ToError(resolved.status());
  };
  return AtEdge([&] { return options != nullptr ? run(*options) : run({}); });
}

}  // namespace floe

using floe::CallBack;
using floe::api::ErrorView;
using floe::api::IsMade;
using floe::api::TextOf;
using floe::api::ViewOf;

namespace {

void Append(floe_options& options, std::vector<std::string>& list, floe_text item) {
  try {
    list.emplace_back(ViewOf(item));
  } catch (const std::bad_alloc&) {
    options.is_incomplete = true;
  }
}

// Empty if there is no memory for it.
std::string CopyOf(std::string_view text) {
  try {
    return std::string(text);
  } catch (const std::bad_alloc&) {
    return {};
  }
}

}  // namespace

floe_options* floe_options_new() { return floe::api::NewOrUnmade<floe_options>(); }

void floe_options_free(floe_options* options) {
  if (IsMade(options)) delete options;
}

// ----- For any compilation. A std::function holds two pointers without allocating. -----

void floe_options_set_optimize(floe_options* options, bool optimize) {
  if (IsMade(options)) options->compile.optimize = optimize;
}

void floe_options_set_threads(floe_options* options, unsigned threads) {
  if (IsMade(options)) options->compile.threads = threads;
}

void floe_options_add_flag(floe_options* options, const char* flag) {
  floe_options_add_flag_n(options, TextOf(flag));
}

void floe_options_add_flag_n(floe_options* options, floe_text flag) {
  if (!IsMade(options)) return;
  options->apply_flag = floe::ApplyFlag;
  Append(*options, options->compile.flags, flag);
}

void floe_options_set_log(floe_options* options, floe_writer log, void* context) {
  if (!IsMade(options)) return;
  options->compile.log = [=](std::string_view text) {
    if (log != nullptr) CallBack(log, context, text.data(), text.size());
  };
}

void floe_options_set_save(floe_options* options, floe_saver save, void* context) {
  if (!IsMade(options)) return;
  options->compile.save = [=](const std::string& name, std::string_view contents) {
    if (save != nullptr && !CallBack(save, context, name.c_str(), contents.data(), contents.size()))
      throw std::bad_alloc();
  };
}

// ----- For a JIT -----

void floe_options_set_lazy(floe_options* options, bool lazy) {
  if (IsMade(options)) options->lazy = lazy;
}

void floe_options_set_search_process(floe_options* options, bool search_process) {
  if (IsMade(options)) options->search_process = search_process;
}

void floe_options_set_argv(floe_options* options, char** argv) {
  if (IsMade(options)) options->argv = argv;
}

void floe_options_set_lazy_failure_handler(floe_options* options, floe_lazy_failure_handler handler,
                                           void* context) {
  if (!IsMade(options)) return;
  options->on_lazy_failure = [=](std::string_view function, const absl::Status& status) {
    const floe_error error = ErrorView(status);
    return handler != nullptr ? handler(context, CopyOf(function).c_str(), &error) : nullptr;
  };
}

void floe_options_set_lazy_failure_handler_n(floe_options* options,
                                             floe_lazy_failure_handler_n handler, void* context) {
  if (!IsMade(options)) return;
  options->on_lazy_failure = [=](std::string_view function, const absl::Status& status) {
    const floe_error error = ErrorView(status);
    return handler != nullptr ? handler(context, TextOf(function), &error) : nullptr;
  };
}

// ----- For a sandbox -----

void floe_options_set_max_memory(floe_options* options, uint64_t bytes) {
  if (IsMade(options)) options->max_memory_bytes = bytes;
}

void floe_options_add_library_export(floe_options* options, const char* name) {
  floe_options_add_library_export_n(options, TextOf(name));
}

void floe_options_add_library_export_n(floe_options* options, floe_text name) {
  if (IsMade(options)) Append(*options, options->library_exports, name);
}

void floe_options_clear_library_exports(floe_options* options) {
  if (IsMade(options)) options->library_exports.clear();
}
