// Runs bitcode that the host doesn't trust, inside the host's own process.
//
//   absl::StatusOr<floe::SandboxModule> module = floe::SandboxModule::Compile(bytes);
//   absl::StatusOr<floe::SandboxInstance> instance = module->Instantiate();
//   absl::StatusOr<floe::GuestValue> area = instance->Call("square", {floe::GuestValue::I32(7)});
//
// A guest reads and writes only its instance's memory, and calls only its own functions, its C
// library and the imports that the host has granted. Each of its faults comes back as a status.

#ifndef FLOE_SRC_API_SANDBOX_H_
#define FLOE_SRC_API_SANDBOX_H_

#if __cplusplus <= 201703L
#error \
    "<floe/sandbox.h> needs C++20: compile with -std=c++20, or use the C API in <floe/floe_sandbox.h>"
#endif

#include <bit>
#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "floe_sandbox.h"
#include "options.h"

#pragma GCC visibility push(default)
namespace floe {
inline namespace FLOE_ABI {

class SandboxInstance;

// A guest's pointer: an offset into its memory, or the number of a function. Zero is null.
using GuestAddress = uintptr_t;

// What can cross between the host and a guest. Narrower integers cross as kI32.
enum class GuestType : char { kVoid = 'v', kI32 = 'i', kI64 = 'l', kF32 = 'f', kF64 = 'd' };
inline constexpr GuestType kGuestPointer =
    sizeof(GuestAddress) == 8 ? GuestType::kI64 : GuestType::kI32;

struct GuestValue {
  static GuestValue I32(int32_t x) { return {GuestType::kI32, static_cast<uint32_t>(x)}; }
  static GuestValue I64(int64_t x) { return {GuestType::kI64, static_cast<uint64_t>(x)}; }
  static GuestValue F32(float x) { return {GuestType::kF32, std::bit_cast<uint32_t>(x)}; }
  static GuestValue F64(double x) { return {GuestType::kF64, std::bit_cast<uint64_t>(x)}; }
  // Also for size_t and long.
  static GuestValue Pointer(GuestAddress x) { return {kGuestPointer, x}; }

  int32_t i32() const { return static_cast<int32_t>(bits); }
  int64_t i64() const { return static_cast<int64_t>(bits); }
  float f32() const { return std::bit_cast<float>(i32()); }
  double f64() const { return std::bit_cast<double>(bits); }
  GuestAddress pointer() const { return static_cast<GuestAddress>(bits); }

  GuestType type = GuestType::kVoid;
  uint64_t bits = 0;
};

struct GuestSignature {
  bool operator==(const GuestSignature&) const = default;

  GuestType result = GuestType::kVoid;
  std::vector<GuestType> params = {};
};

// ----- How a call can end early -----

enum class TrapKind : uint8_t {
  kBadCall,
  kOutOfBounds,
  kStackOverflow,
  kDivision,
  kUnreachable,
  kAbort,
  kMissingImport,
  kTimeout,  // Also an interruption.
};

// Such as "out-of-bounds".
std::string_view TrapName(TrapKind kind);

struct Trap {
  TrapKind kind;
  std::string function;  // Where the guest was; an import's name if the fault lay in its call.
};

// A trap is a kAborted status that reads "trap: KIND in FUNCTION". None for any other status.
std::optional<Trap> TrapOf(const absl::Status& status);
// A call that the guest was in. The text is the module's own bytes, so escape it to print it.
struct GuestFrame {
  std::string function;
  std::string file;  // Empty, and the numbers 0, where the module doesn't say.
  uint32_t line = 0;
  uint32_t column = 0;
  bool is_inlined = false;  // Into the next frame.
};

struct Backtrace {
  std::vector<GuestFrame> frames;  // From the innermost, and at most FLOE_MAX_FRAMES.
  bool is_truncated = false;
};

// Of the call that a trap has ended. Empty for any other status.
Backtrace BacktraceOf(const absl::Status& status);
// What the guest passed to exit, which ends the call with a kCancelled status.
std::optional<int> ExitCodeOf(const absl::Status& status);

// ----- Modules and instances -----

struct SandboxOptions {
  // The code is always for the host's processor.
  Options compile = {};
  // The most memory that an instance can be given. It matters on ARM32 alone, where each instance
  // reserves the next power of two of addresses, up to 1 GiB. On x86-64 each reserves 4 GiB.
  uint64_t max_memory_bytes = FLOE_DEFAULT_MEMORY;
  // The functions of the guest's C library that the host may call, unless the guest has its own.
  std::vector<std::string> library_exports = {"malloc", "free"};
};

// A function that the host offers by name. The arguments have the signature's types, and so must
// the result. It may call into any instance, this one too. An error ends the guest's call and is
// returned from it, and so is an exception thrown from it. It must not jump past the guest. It
// may yield to another coroutine; when it returns, this instance's calls that began meanwhile and
// are still suspended are abandoned, and give kFailedPrecondition.
struct HostImport {
  std::string name;
  GuestSignature signature;
  std::function<absl::StatusOr<GuestValue>(SandboxInstance& caller, std::span<const GuestValue>)>
      function;
};

struct InstanceOptions {
  // All that the guest can address: its variables, its stack and its heap.
  uint64_t memory_bytes = FLOE_DEFAULT_MEMORY;
  // For each of two stacks: that of local variables, which takes at most a quarter of the memory,
  // and that of return addresses, which lies outside it.
  uint64_t stack_bytes = FLOE_DEFAULT_STACK;
  // For each call from the host, with the imports and the calls nested in it. Zero means none.
  std::chrono::nanoseconds time_limit = {};
  // Those that the guest doesn't declare, or that its C library defines, are ignored.
  std::vector<HostImport> imports = {};
  // Receives the guest's standard output (1) and standard error (2). Without it, they are lost.
  std::function<void(int stream, std::string_view text)> output = {};
};

// The machine code of one function, for a tool that audits it.
struct GuestCode {
  std::string_view name;
  std::span<const uint8_t> bytes;  // Where they run.
};

// Compiled code. Copies share it, and several threads may use it at once.
class SandboxModule {
 public:
  // The bytes are not needed after the call.
  static absl::StatusOr<SandboxModule> Compile(std::string_view bitcode,
                                               const SandboxOptions& options = {});

  // Makes the memory and runs the guest's constructors. The instance keeps the code alive.
  absl::StatusOr<SandboxInstance> Instantiate(InstanceOptions options = {}) const;

  // The address of a function or a variable that the guest exports, the same in every instance.
  absl::StatusOr<GuestAddress> Lookup(std::string_view name) const;
  // An error unless it is a function whose parameters and result can cross to the host.
  absl::StatusOr<GuestSignature> SignatureOf(GuestAddress function) const;
  std::vector<GuestCode> Code() const;
  // The literals and jump tables that lie apart from that code.
  std::span<const uint8_t> Constants() const;

 private:
  SandboxModule() = default;

  std::shared_ptr<const floe_sandbox> sandbox_;
};

// One guest's memory. One thread at a time may use it, and any may interrupt it. After a trap it
// is as safe to call as before, though the guest's data may be in any state.
class SandboxInstance {
 public:
  SandboxInstance(SandboxInstance&&) noexcept;
  SandboxInstance& operator=(SandboxInstance&&) noexcept;
  ~SandboxInstance();

  absl::StatusOr<GuestValue> Call(std::string_view name,
                                  std::initializer_list<GuestValue> args = {});
  // `function` comes from Lookup, or is any function pointer that the guest has given.
  absl::StatusOr<GuestValue> Call(GuestAddress function, std::span<const GuestValue> args);

  // These check that the bytes lie in the guest's memory. Their error, returned from an import, is
  // the guest's out-of-bounds trap. A view lasts as long as the instance, but any call of the
  // guest may change what it holds.
  absl::StatusOr<std::span<uint8_t>> View(GuestAddress address, size_t size) const;
  // Up to its terminating zero.
  absl::StatusOr<std::string_view> ViewString(GuestAddress address) const;
  // Copies the bytes, and a zero after them, to memory from the guest's malloc.
  absl::StatusOr<GuestAddress> CopyIn(std::string_view bytes);

  // Ends the call that is running, or else the next one, with a timeout trap. An import that is
  // running finishes first.
  void Interrupt();

 private:
  friend class SandboxModule;
  struct State;
  explicit SandboxInstance(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace FLOE_ABI
}  // namespace floe
#pragma GCC visibility pop

#include "inline/sandbox.h"

#endif  // FLOE_SRC_API_SANDBOX_H_
