// One guest's memory and stacks, and the calls between it and the host.

#ifndef FLOE_SRC_SANDBOX_INSTANCE_H_
#define FLOE_SRC_SANDBOX_INSTANCE_H_

#include <chrono>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "src/sandbox/host_call.h"
#include "src/sandbox/image.h"
#include "src/sandbox/reservation.h"
#include "src/sandbox/transfer.h"
#include "src/sandbox/watchdog.h"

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
  // The function's values must be able to cross, and it must have code.
  absl::Status Call(FunctionId function, const uint64_t* args, uint64_t& result);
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
  // A setjmp whose frame is live. A jmp_buf holds only a Handle.
  struct JumpPoint {
    GuestState state;
    uintptr_t guest_stack_pointer;
    uintptr_t buffer;
    uint32_t serial;
  };
  struct Handle {
    uint32_t index;
    uint32_t serial;
  };

  absl::Status Enter(FunctionId function, const uint64_t* args, uint64_t& result,
                     const Activation* outer);
  absl::Status Run(FunctionId entry, const Activation* outer);
  Fault FaultOf(const Activation& activation) const;

  static uint32_t Serve(Service service, uintptr_t first, uintptr_t second, Transfer& transfer);
  absl::Status TrapInCaller(Fault fault, const Activation& activation) const;
  absl::Status CallImport(FunctionId import, uintptr_t cells);
  absl::Status SetJump(const Activation& activation, uintptr_t buffer);
  absl::Status LongJump(Activation& activation, uintptr_t buffer);
  // Forgets the points of the frames whose native stack pointer is below `sp`.
  void DropJumpPoints(const Activation& activation, uintptr_t sp);

  const std::shared_ptr<const Image> shared_image_;
  const Image& image_ = *shared_image_;
  const Program& program_ = image_.program;
  const Limits limits_;
  const OutputSink output_;

  Reservation region_;
  GuestMemory memory_;
  uintptr_t guest_stack_top_ = 0;
  Reservation native_stack_;
  uintptr_t native_stack_top_ = 0;

  Watch watch_;
  Vector<JumpPoint> jump_points_;  // From the outermost frame inwards.
  uint32_t last_serial_ = 0;
  FunctionId current_import_ = FunctionId::kNull;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_INSTANCE_H_
