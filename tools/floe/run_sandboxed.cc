#include "tools/floe/run_sandboxed.h"

#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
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
// Entry points of the guest's C library, under names that no guest replaces.
constexpr char kBatchOutput[] = "__floe_batch_output";
constexpr char kReserve[] = "__floe_reserve";
constexpr char kConstruct[] = "__floe_construct";
constexpr char kExit[] = "__floe_exit";

uint64_t MemoryBytes(const CommandLine& command) { return uint64_t{command.memory_mb} << 20; }

// ----- Output -----

// The time limit can't stop host code, and a write blocks for as long as its reader stalls. So once
// a call's time is up, a repeating alarm interrupts any write that blocks.
constexpr timeval kAlarmInterval = {0, 50'000};
volatile std::sig_atomic_t is_late = 0;

void SetAlarm(uint64_t milliseconds) {
  if (milliseconds == 0) return;
  struct sigaction action = {};
  action.sa_handler = [](int) { is_late = 1; };
  sigaction(SIGALRM, &action, nullptr);
  sigaddset(&action.sa_mask, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
  const itimerval timer = {kAlarmInterval,
                           {static_cast<time_t>(milliseconds / 1000),
                            static_cast<suseconds_t>(milliseconds % 1000 * 1000)}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  is_late = 0;
}

[[noreturn]] void FailToWrite(int error) {
  if (error == EINTR) Fail("trap: timeout in __floe_write", kTrapStatus);
  Fail(Concat("<stdout>: ", std::strerror(error)));
}

// Checks the time limit between pieces, since the alarm fails no write to a slow but steady reader.
// Other failures of standard error are ignored: there is nowhere to report them.
void Print(int stream, std::string_view text) {
  FILE* const file = stream == 2 ? stderr : stdout;
  for (size_t done = 0; done < text.size(); done += BUFSIZ) {
    const std::string_view piece = text.substr(done, BUFSIZ);
    if (done != 0 && is_late != 0) {
      std::fflush(stdout);
      FailToWrite(EINTR);
    }
    const bool is_written = std::fwrite(piece.data(), 1, piece.size(), file) == piece.size();
    if (!is_written && (file == stdout || errno == EINTR)) FailToWrite(errno);
  }
}

[[noreturn]] void ReportTrap(const absl::Status& trap) {
  PrintLine(Concat("floe: ", trap.message()));
  const Backtrace trace = BacktraceOf(trap);
  for (const GuestFrame& frame : trace.frames) {
    std::string line = Concat("  in ", frame.function, frame.is_inlined ? " (inlined)" : "");
    if (!frame.file.empty()) AppendTo(line, " at ", frame.file);
    if (frame.line != 0) AppendTo(line, ":", frame.line);
    if (frame.line != 0 && frame.column != 0) AppendTo(line, ":", frame.column);
    PrintLine(line);
  }
  if (trace.is_truncated) PrintLine("  and more");
  std::_Exit(kTrapStatus);
}

// ----- Running -----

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

// Builds argv in the guest's memory: the pointers, a null, and then the strings.
absl::StatusOr<GuestAddress> CopyArguments(const CommandLine& command, SandboxInstance& instance) {
  const size_t list_bytes = (command.arguments.size() + 1) * sizeof(GuestAddress);
  size_t size = list_bytes;
  for (const char* argument : command.arguments) size += std::strlen(argument) + 1;
  const absl::StatusOr<GuestValue> block = instance.Call(kReserve, {GuestValue::Pointer(size)});
  if (!block.ok()) return block.status();
  const absl::StatusOr<std::span<uint8_t>> bytes = instance.View(block->pointer(), size);
  if (!bytes.ok()) return absl::ResourceExhaustedError("the guest is out of memory");
  for (size_t i = 0, offset = list_bytes; i < command.arguments.size(); ++i) {
    const GuestAddress address = block->pointer() + offset;
    std::memcpy(&(*bytes)[i * sizeof address], &address, sizeof address);
    const size_t length = std::strlen(command.arguments[i]);
    std::memcpy(&(*bytes)[offset], command.arguments[i], length);
    offset += length + 1;
  }
  return block->pointer();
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

  // Batching only saves time, so its failure is ignored.
  if (isatty(STDOUT_FILENO) == 0) instance->Call(kBatchOutput).IgnoreError();
  const absl::StatusOr<GuestAddress> argv = CopyArguments(command, *instance);
  if (!argv.ok()) return argv.status();
  const size_t argc = command.arguments.size();
  // The null that ends the arguments is the empty environment too.
  std::vector<GuestValue> args = {GuestValue::I32(argc), GuestValue::Pointer(*argv),
                                  GuestValue::Pointer(*argv + argc * sizeof(GuestAddress))};

  SetAlarm(command.timeout_ms);
  absl::StatusOr<GuestValue> result = instance->Call(kConstruct, {args[0], args[1]});
  if (!result.ok()) return result.status();
  args.resize(signature->params.size());
  SetAlarm(command.timeout_ms);
  result = instance->Call(*main, args);
  if (!result.ok()) return result.status();
  SetAlarm(command.timeout_ms);
  return instance->Call(kExit, {GuestValue::I32(result->i32())}).status();
}

}  // namespace

int RunSandboxed(const CommandLine& command) {
  const std::string_view name = InputName(command.input);
  InputFile input;
  Require(input.Open(command.input), name);
  const absl::StatusOr<SandboxModule> module = SandboxModule::Compile(
      input.bytes(), {.compile = command.options,
                      .max_memory_bytes = MemoryBytes(command),
                      .library_exports = {kBatchOutput, kReserve, kConstruct, kExit}});
  Require(module.status(), name);
  if (!command.code_dump.empty()) {
    DumpCode(*module, command.code_dump);
    return EXIT_SUCCESS;
  }

  const absl::Status ending = RunMain(command, *module);
  // If the guest trapped, report that, and not that the flush timed out.
  if (std::fflush(stdout) != 0 && (errno != EINTR || !TrapOf(ending))) FailToWrite(errno);
  if (TrapOf(ending)) ReportTrap(ending);
  const std::optional<int> code = ExitCodeOf(ending);
  if (!code) Require(ending, name);
  return code.value_or(EXIT_FAILURE);
}

}  // namespace floe
