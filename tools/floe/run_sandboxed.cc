#include "tools/floe/run_sandboxed.h"

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "src/api/sandbox.h"
#include "src/support/strings.h"
#include "tools/floe/files.h"
#include "tools/floe/messages.h"

namespace floe {
namespace {

// What a shell reports of a program that aborts.
constexpr int kTrapStatus = 128 + SIGABRT;
// The C library's exit, under a name that no guest replaces.
constexpr char kExit[] = "__floe_exit";

uint64_t MemoryBytes(const CommandLine& command) { return uint64_t{command.memory_mb} << 20; }

void RequireWritten(bool is_written) {
  if (!is_written) Fail(Concat("<stdout>: ", std::strerror(errno)));
}

void Print(int stream, std::string_view text) {
  if (stream == 2) return PrintToStderr(text);
  RequireWritten(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void DumpCode(const SandboxModule& module, const std::string& path) {
  OutputFile file(path);
  const auto write = [&](std::span<const uint8_t> bytes, const std::string& label) {
    const absl::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    file.Write(
        Concat(absl::Hex(bytes.data()), " ", absl::BytesToHexString(text), " ", label, "\n"));
  };
  for (const GuestCode& function : module.Code()) write(function.bytes, Quoted(function.name));
  if (!module.Constants().empty()) write(module.Constants(), "constants");
  Require(file.Commit(), path);
}

// The addresses of copies of the arguments, and then null.
absl::StatusOr<GuestAddress> CopyArguments(const CommandLine& command, SandboxInstance& instance) {
  std::vector<GuestAddress> list;
  for (const char* argument : command.arguments) {
    const absl::StatusOr<GuestAddress> copy = instance.CopyIn(argument);
    if (!copy.ok()) return copy.status();
    list.push_back(*copy);
  }
  list.push_back(0);
  return instance.CopyIn(
      {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(GuestAddress)});
}

// Never returns OK: a guest ends by exiting, if not by a fault.
absl::Status RunMain(const CommandLine& command, const SandboxModule& module) {
  const absl::StatusOr<GuestAddress> main = module.Lookup("main");
  if (!main.ok()) return main.status();
  const absl::StatusOr<GuestSignature> signature = module.SignatureOf(*main);
  if (!signature.ok()) return signature.status();
  absl::StatusOr<SandboxInstance> instance =
      module.Instantiate({.memory_bytes = MemoryBytes(command),
                          .time_limit = std::chrono::milliseconds(command.timeout_ms),
                          .output = Print});
  if (!instance.ok()) return instance.status();

  std::vector<GuestValue> args;
  if (!signature->params.empty()) {
    const absl::StatusOr<GuestAddress> argv = CopyArguments(command, *instance);
    if (!argv.ok()) return argv.status();
    const size_t argc = command.arguments.size();
    // The null that ends the arguments is the empty environment too.
    args = {GuestValue::I32(argc), GuestValue::Pointer(*argv),
            GuestValue::Pointer(*argv + argc * sizeof(GuestAddress))};
    args.resize(signature->params.size());
  }
  const absl::StatusOr<GuestValue> result = instance->Call(*main, args);
  if (!result.ok()) return result.status();
  return instance->Call(kExit, {GuestValue::I32(result->i32())}).status();
}

}  // namespace

int RunSandboxed(const CommandLine& command) {
  const std::string_view name = InputName(command.input);
  InputFile input;
  Require(input.Open(command.input), name);
  const absl::StatusOr<SandboxModule> module =
      SandboxModule::Compile(input.bytes(), {.compile = command.options,
                                             .max_memory_bytes = MemoryBytes(command),
                                             .library_exports = {"malloc", kExit}});
  Require(module.status(), name);
  if (!command.code_dump.empty()) {
    DumpCode(*module, command.code_dump);
    return EXIT_SUCCESS;
  }

  const absl::Status ending = RunMain(command, *module);
  RequireWritten(std::fflush(stdout) == 0);
  if (TrapOf(ending)) Fail(std::string(ending.message()), kTrapStatus);
  const std::optional<int> code = ExitCodeOf(ending);
  if (!code) Require(ending, name);
  return code.value_or(EXIT_FAILURE);
}

}  // namespace floe
