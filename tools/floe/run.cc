#include "tools/floe/run.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <forward_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "src/api/jit.h"
#include "src/api/options_access.h"
#include "src/input/module_file.h"
#include "src/pipeline/host.h"
#include "src/pipeline/pictures.h"
#include "src/pipeline/targets.h"
#include "tools/floe/files.h"
#include "tools/floe/messages.h"

namespace floe {
namespace {

// Checks that the functions to draw exist. The JIT can't, since a later module might define them.
void RequireDrawnFunctions(const Options& options, std::span<const NamedBitcode> inputs) {
  const absl::StatusOr<CompileOptions> resolved = ResolveOptions(options);
  if (!resolved.ok() || (resolved->dot_cfg.empty() && resolved->dot_dag.empty())) return;
  std::forward_list<std::unique_ptr<ModuleFile>> files;
  Vector<const Module*> modules;
  for (const NamedBitcode& input : inputs) {
    auto file = OpenToRun(host::target(), input.bytes, resolved->limits, OptimizerUse::kNever);
    Require(file.status(), input.name);
    modules.push_back(&files.emplace_front(*std::move(file))->module());
  }
  Require(CheckDrawnFunctions(modules, *resolved), inputs[0].name);
}

void AddModules(const CommandLine& command, Jit& jit) {
  std::forward_list<InputFile> files;
  std::vector<NamedBitcode> modules;
  const auto open = [&](const std::string& path) {
    Require(files.emplace_front().Open(path), InputName(path));
    modules.push_back({InputName(path), files.front().bytes()});
  };
  open(command.input);
  for (const std::string& path : command.more_inputs) open(path);
  RequireDrawnFunctions(command.options, modules);
  Require(jit.AddBitcode(modules).status());
}

}  // namespace

// The JIT is never destroyed, since the program's threads may run on while it exits.
void RunProgram(const CommandLine& command) {
  // These are the tail of this process's own argv, so they are writable and end with a null.
  char** argv = const_cast<char**>(command.arguments.data());
  const auto on_failure = [](std::string_view /*function*/, const absl::Status& error) -> void* {
    std::fflush(nullptr);
    Fail(std::string(error.message()));
  };
  absl::StatusOr<Jit> jit = Jit::Create({.compile = command.options,
                                         .lazy = command.lazy,
                                         .gdb = command.gdb,
                                         .perf = command.perf,
                                         .argv = argv,
                                         .on_lazy_failure = on_failure});
  Require(jit.status());
  for (const std::string& library : command.libraries) {
    // dlopen would not look in the working folder.
    const bool is_here =
        library.find('/') == std::string::npos && access(library.c_str(), F_OK) == 0;
    Require(jit->Load(is_here ? "./" + library : library));
  }
  AddModules(command, *jit);
  const auto main = jit->Function<int(int, char**, char**)>("main");
  Require(main.status(), InputName(command.input));
  errno = 0;
  std::exit((*main)(static_cast<int>(command.arguments.size()), argv, environ));
}

}  // namespace floe
