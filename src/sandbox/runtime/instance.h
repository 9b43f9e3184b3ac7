// One guest's memory and stacks, and the calls between it and the host.
//
// A call uses three native stacks. The guest's code runs on one, and the runtime's services, such
// as setjmp and formatting a float, on another: so neither they nor a signal need room on the
// host's. To run the host's own code, an import or the output sink, the guest is suspended and the
// thread goes back to the state and the stack that the host gave it. An exception from there
// unwinds through ordinary frames alone.
//
// The host's code may also yield to another coroutine, whose call then looks like a nested one and
// takes the stacks below the first's frames. If the first goes on before that has ended, it
// overwrites the other's frames. So the other is abandoned, and its guest never runs again.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_INSTANCE_H_
#define FLOE_SRC_SANDBOX_RUNTIME_INSTANCE_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "src/sandbox/link/image.h"
#include "src/sandbox/runtime/backtrace.h"
#include "src/sandbox/runtime/host_call.h"
#include "src/sandbox/runtime/host_stack.h"
#include "src/sandbox/runtime/reservation.h"
#include "src/sandbox/runtime/transfer.h"
#include "src/sandbox/runtime/watchdog.h"

namespace floe::sandbox {

struct Limits {
  uint64_t memory_bytes;
  uint64_t stack_bytes;
  std::chrono::nanoseconds time;
};

// Arguments and results are values' bits, as in a HostCall. A narrow integer fills 32 of them.
class Instance {
 public:
  Instance(std::shared_ptr<const Image> image, const Limits& limits, OutputSink output);
  virtual ~Instance() = default;

  // Maps the memory, and gives the variables their first values.
  absl::Status Prepare();
  // The function's values must be able to cross, and it must have code. A trap, or an import's
  // error, fills in `stopped`.
  absl::Status Call(FunctionId function, const uint64_t* args, uint64_t& result,
                    CallStack& stopped);
  void Interrupt() { watch_.Interrupt(); }

  const Image& image() const { return image_; }
  const GuestMemory& memory() const { return memory_; }
  // The trap for a view that was refused.
  absl::Status OutOfBounds() const;

 protected:
  // For an import that is not a trusted one.
  virtual absl::Status CallHost(FunctionId import, const uint64_t* args, uint64_t& result) = 0;

 private:
  struct Activation;

  absl::Status Enter(FunctionId function, const uint64_t* args, uint64_t& result,
                     Activation& activation);
  absl::Status Run(const Function& callee, Activation& activation);
  absl::Status Continue(Activation& activation, std::string_view place);
  void Resume(Activation& activation);
  absl::Status NoteStop(absl::Status status, Activation& activation) const;
  Fault FaultOf(const Activation& activation) const;

  static uint32_t Serve(Service service, uintptr_t first, uintptr_t second, Transfer& transfer);
  absl::Status Perform(Service service, uintptr_t first, uintptr_t second, Activation& activation);
  absl::Status TrapInCaller(Fault fault, const Activation& activation) const;
  bool RunsHostCode(FunctionId import) const;
  absl::Status CallImport(FunctionId import, uintptr_t cells, Activation& activation);
  bool Reclaim(const Activation& activation);
  absl::Status SetJump(Activation& activation, uintptr_t buffer);
  absl::Status LongJump(Activation& activation, uintptr_t buffer);

  const std::shared_ptr<const Image> shared_image_;
  const Image& image_ = *shared_image_;
  const Program& program_ = image_.program;
  const Limits limits_;
  GuestOutput output_;

  Reservation region_;
  GuestMemory memory_;
  uintptr_t guest_stack_top_ = 0;
  Reservation native_stack_;  // The services' stack lies above the guest's.
  uintptr_t native_stack_top_ = 0;
  HostStack host_stack_;

  Watch watch_;
  const Activation* innermost_ = nullptr;  // Only the call that has the turn may look.
  uint32_t last_serial_ = 0;
  FunctionId current_import_ = FunctionId::kNull;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_INSTANCE_H_
