#include "src/sandbox/instance.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "src/machine/confinement.h"
#include "src/sandbox/outcome.h"
#include "src/sandbox/signals.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

// A multiple of any page size.
constexpr uint64_t kGranule = 1 << 16;
constexpr uint64_t kMaxStackBytes = 1 << 30;
constexpr uint32_t kNativeStackAlignment = 16;
// Each call from the host takes some of the host's own stack.
constexpr uint32_t kMaxNestedCalls = 128;

// From a cell, whose bits above the value's are the guest's junk.
uint64_t Cleaned(uint64_t cell, Type type, bool is_signed) {
  if (type.is_void()) return 0;
  const bool extends = is_signed && type.is_int() && type.bits() < 32;
  return extends ? SignExtend(cell, type.bits()) & LowMask(32) : cell & LowMask(type.bits());
}

}  // namespace

// One call from the host.
struct Instance::Activation : GuardedTransfer {
  Instance* instance;
  Activation* below;  // The call that this thread was in before, of any instance.
  uint32_t depth;
  uint32_t first_jump_point;
  // Whether the guest is waiting at the gate, so that `guest` says how much stack it has.
  volatile bool is_at_gate = false;
  absl::Status status = {};
};

Instance::Instance(std::shared_ptr<const Image> image, const Limits& limits, OutputSink output)
    : shared_image_(std::move(image)), limits_(limits), output_(std::move(output)) {}

absl::Status Instance::Prepare() {
  const uint64_t region_bytes = uint64_t{1} << image_.region_bits;
  if (limits_.memory_bytes > region_bytes || limits_.stack_bytes > kMaxStackBytes) {
    return absl::InvalidArgumentError(Concat("an instance of this module can have at most ",
                                             region_bytes, " bytes of memory, and ", kMaxStackBytes,
                                             " of stack"));
  }
  // The last pages stay unmapped: a pointer just past the end must not wrap round to null.
  const uint64_t end = std::min(limits_.memory_bytes, region_bytes - kGranule) & -kGranule;
  const uint64_t stack_top =
      AlignUp(program_.stack_floor + std::min(limits_.stack_bytes, end / 4), kGuestStackAlignment);
  if (stack_top > end) {
    return absl::ResourceExhaustedError(Concat("the guest's variables and stack need ", stack_top,
                                               " bytes, and the limit is ", limits_.memory_bytes));
  }
  const uint64_t native_bytes = WholePages(limits_.stack_bytes + kNativeStackSlack);
  absl::Status status = region_.Map(region_bytes, region_bytes, kRegionGuardBytes, kNullBytes, end);
  if (status.ok()) {
    status = native_stack_.Map(native_bytes, kGranule, kNativeStackGuardBytes, 0, native_bytes);
  }
  if (!status.ok()) return status;

  memory_ = {region_.base(), kNullBytes, end};
  guest_stack_top_ = stack_top;
  native_stack_top_ = AddressOf(native_stack_.base() + native_bytes);
  for (const Program::Data& data : program_.data) {
    const auto place = memory_.View(data.address, data.bytes.size());
    if (!place) return absl::InvalidArgumentError("an initialiser lies outside its variable");
    std::ranges::copy(data.bytes, place->begin());
  }
  memory_.Write<uintptr_t>(kHeapBeginWord, AlignUp(stack_top, kGranule));
  memory_.Write<uintptr_t>(kHeapEndWord, end);
  return absl::OkStatus();
}

absl::Status Instance::OutOfBounds() const {
  const bool is_in_import = current_import_ != FunctionId::kNull;
  return TrapStatus(Fault::kOutOfBounds,
                    is_in_import ? program_.functions[current_import_].name : "the host");
}

// ----- From the host to the guest -----

absl::Status Instance::Call(FunctionId function, const uint64_t* args, uint64_t& result) {
  const std::string_view name = program_.functions[function].name;
  const auto* outer = static_cast<const Activation*>(floe_sandbox_transfer);
  if (outer != nullptr && outer->depth >= kMaxNestedCalls) {
    return TrapStatus(Fault::kStackOverflow, name);
  }
  while (outer != nullptr && outer->instance != this) outer = outer->below;
  if (outer != nullptr && outer->is_at_gate) {
    return watch_.is_due() ? TrapStatus(Fault::kTimeout, name)
                           : Enter(function, args, result, outer);
  }

  const Watch::Start start = watch_.Begin(limits_.time);
  if (start == Watch::Start::kInterrupted) return TrapStatus(Fault::kTimeout, name);
  if (start == Watch::Start::kBusy) {
    return absl::FailedPreconditionError("the instance is running another call");
  }
  memory_.Write(kStackPointerWord, guest_stack_top_);
  absl::Status status = Enter(function, args, result, nullptr);
  watch_.End();
  return status;
}

absl::Status Instance::Enter(FunctionId function, const uint64_t* args, uint64_t& result,
                             const Activation* outer) {
  const Function& callee = program_.functions[function];
  const std::span<const Type> types = program_.signatures.CrossingTypes(callee.signature);
  const uint32_t size = AlignUp(types.size() * kCellBytes, kGuestStackAlignment);
  uintptr_t top = 0;
  memory_.Read(kStackPointerWord, top);
  if (top < program_.stack_floor + size || top > guest_stack_top_) {
    return TrapStatus(Fault::kStackOverflow, callee.name);
  }
  const uintptr_t cells = top - size;
  memory_.Write<uint64_t>(cells, IndexOf(function));
  for (size_t i = 1; i < types.size(); ++i) {
    memory_.Write(cells + i * kCellBytes, Cleaned(args[i - 1], types[i], false));
  }
  memory_.Write(kStackPointerWord, cells);
  memory_.Write(kFaultWord, Fault::kBadCall);

  absl::Status status = Run(image_.entries[callee.signature], outer);
  memory_.Read(cells, result);
  result = Cleaned(result, types[0], callee.IsSigned(0));
  memory_.Write(kStackPointerWord, top);
  memory_.Write(kFaultWord, Fault::kBadCall);
  return status;
}

absl::Status Instance::Run(FunctionId entry, const Activation* outer) {
  Activation activation;
  activation.serve = Serve;
  activation.guest.sp =
      (outer != nullptr ? outer->guest.sp : native_stack_top_) & -uintptr_t{kNativeStackAlignment};
  activation.guest.pc = AddressOf(image_.code[entry].data());
  activation.code = image_.all_code;
  activation.watch = &watch_;
  activation.instance = this;
  activation.below = static_cast<Activation*>(floe_sandbox_transfer);
  activation.depth = activation.below != nullptr ? activation.below->depth + 1 : 1;
  activation.first_jump_point = jump_points_.size();

  watch_.set_thread(PrepareThread());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  floe_sandbox_transfer = &activation;
  RunGuest(activation, AddressOf(region_.base()));
  floe_sandbox_transfer = activation.below;
  watch_.set_thread(0);

  jump_points_.truncate(activation.first_jump_point);
  if (activation.signal == 0) return std::move(activation.status);
  return TrapStatus(FaultOf(activation), image_.FunctionAt(activation.signal_pc));
}

Fault Instance::FaultOf(const Activation& activation) const {
  if (activation.signal == kInterruptionSignal) return Fault::kTimeout;
  if (activation.signal == SIGFPE) return Fault::kDivision;
  if (activation.signal != SIGILL) {
    return native_stack_.Contains(activation.signal_address) ? Fault::kStackOverflow
                                                             : Fault::kOutOfBounds;
  }
  Fault stored = Fault::kBadCall;
  memory_.Read(kFaultWord, stored);
  return stored <= Fault::kUnreachable ? stored : Fault::kBadCall;
}

// ----- From the guest to the host -----

uint32_t Instance::Serve(Service service, uintptr_t first, uintptr_t second, Transfer& transfer) {
  auto& activation = static_cast<Activation&>(transfer);
  Instance& self = *activation.instance;
  absl::Status status;
  uint32_t result = 0;
  switch (service) {
    case Service::kAbort: status = self.TrapInCaller(Fault::kAbort, activation); break;
    case Service::kExit: status = ExitStatus(static_cast<int>(first)); break;
    case Service::kSetJump: status = self.SetJump(activation, first); break;
    case Service::kLongJump:
      status = self.LongJump(activation, first);
      result = std::max<uint32_t>(second, 1);
      break;
    case Service::kLeaveFrame: self.DropJumpPoints(activation, activation.guest.sp + 1); break;
    case Service::kImport:
      self.watch_.set_thread(0);
      activation.is_at_gate = true;
      status = self.CallImport(static_cast<FunctionId>(first), second);
      activation.is_at_gate = false;
      self.watch_.set_thread(PrepareThread());
      break;
  }
  if (status.ok() && self.watch_.is_due()) status = self.TrapInCaller(Fault::kTimeout, activation);
  if (!status.ok()) {
    activation.status = std::move(status);
    activation.guest.pc = LeaveAddress();
  }
  return result;
}

absl::Status Instance::TrapInCaller(Fault fault, const Activation& activation) const {
  return TrapStatus(fault, image_.FunctionAt(activation.guest.pc - 1));
}

// Only a stub passes an import's number, and only a constant.
absl::Status Instance::CallImport(FunctionId import, uintptr_t cells) {
  const Function& function = program_.functions[import];
  const std::span<const Type> types = program_.signatures.CrossingTypes(function.signature);
  if (types.empty()) return TrapStatus(Fault::kMissingImport, function.name);
  const auto bytes = memory_.View(cells, std::max<size_t>(types.size() - 1, 1) * kCellBytes);
  if (!bytes) return TrapStatus(Fault::kOutOfBounds, function.name);
  uint64_t args[kMaxCrossingArguments];
  for (size_t i = 1; i < types.size(); ++i) {
    std::memcpy(&args[i - 1], &(*bytes)[(i - 1) * kCellBytes], kCellBytes);
    args[i - 1] = Cleaned(args[i - 1], types[i], function.IsSigned(i));
  }

  HostCall call = {memory_, output_, program_.errno_address, args};
  absl::Status status;
  const FunctionId outer = std::exchange(current_import_, import);
  if (function.trusted == nullptr) {
    status = CallHost(import, args, call.result);
  } else if (!function.trusted(call)) {
    status = OutOfBounds();
  }
  current_import_ = outer;
  const uint64_t result = Cleaned(call.result, types[0], false);
  std::memcpy(bytes->data(), &result, kCellBytes);
  return status;
}

// ----- setjmp and longjmp -----

absl::Status Instance::SetJump(const Activation& activation, uintptr_t buffer) {
  JumpPoint point = {activation.guest, 0, buffer, ++last_serial_};
  memory_.Read(kStackPointerWord, point.guest_stack_pointer);
  // A loop that fills the same buffer again and again takes one point.
  uint32_t index = jump_points_.size();
  for (uint32_t i = index; i-- > activation.first_jump_point;) {
    const JumpPoint& old = jump_points_[i];
    if (old.state.sp != point.state.sp) break;
    if (old.buffer == buffer && old.state.pc == point.state.pc) index = i;
  }
  if (index < jump_points_.size()) {
    jump_points_[index] = point;
  } else if (index * uint64_t{sizeof point} < limits_.stack_bytes) {
    jump_points_.push_back(point);
  } else {
    return TrapInCaller(Fault::kStackOverflow, activation);
  }
  if (memory_.Write(buffer, Handle{index, point.serial})) return absl::OkStatus();
  return TrapInCaller(Fault::kOutOfBounds, activation);
}

absl::Status Instance::LongJump(Activation& activation, uintptr_t buffer) {
  Handle handle = {};
  if (!memory_.Read(buffer, handle)) return TrapInCaller(Fault::kOutOfBounds, activation);
  // The points of outer activations lie beyond the host's own frames.
  if (handle.index < activation.first_jump_point || handle.index >= jump_points_.size() ||
      jump_points_[handle.index].serial != handle.serial) {
    return TrapInCaller(Fault::kBadCall, activation);
  }
  const JumpPoint& point = jump_points_[handle.index];
  activation.guest = point.state;
  memory_.Write(kStackPointerWord, point.guest_stack_pointer);
  DropJumpPoints(activation, activation.guest.sp);
  return absl::OkStatus();
}

void Instance::DropJumpPoints(const Activation& activation, uintptr_t sp) {
  while (jump_points_.size() > activation.first_jump_point && jump_points_.back().state.sp < sp) {
    jump_points_.pop_back();
  }
}

}  // namespace floe::sandbox
