#include "src/sandbox/runtime/instance.h"

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <cstring>
#include <exception>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "src/machine/confinement.h"
#include "src/sandbox/runtime/library_imports.h"
#include "src/sandbox/runtime/outcome.h"
#include "src/sandbox/runtime/signals.h"
#include "src/support/bits.h"
#include "src/support/process/own_stack.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

// A multiple of any page size.
constexpr uint64_t kGranule = 1 << 16;
constexpr uint64_t kMaxStackBytes = 1 << 30;
constexpr uint32_t kNativeStackAlignment = 16;
// glibc's printf may take some 100 KiB, and a signal's handler may come on top of that.
constexpr uint64_t kServiceStackBytes = 1 << 18;

// From a cell, whose bits above the value's are the guest's junk.
uint64_t Cleaned(uint64_t cell, Type type, bool is_signed) {
  if (type.is_void()) return 0;
  const bool extends = is_signed && type.is_int() && type.bits() < 32;
  return extends ? SignExtend(cell, type.bits()) & LowMask(32) : cell & LowMask(type.bits());
}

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

}  // namespace

// One call from the host. All that changes during it is here, so a forked child can forget it.
struct Instance::Activation : GuardedTransfer {
  // A call of the host's code, for which the guest is waiting.
  struct Request {
    FunctionId import;
    uintptr_t cells;
  };

  // Forgets the points of the frames whose native stack pointer is below `sp`.
  void DropJumpPoints(uintptr_t sp) {
    while (!jump_points.empty() && jump_points.back().state.sp < sp) jump_points.pop_back();
  }

  Instance* instance;
  CallStack* stopped;
  uintptr_t return_address = 0;  // Of the last call of the gate that has left the guest.
  const Activation* outer;
  std::optional<std::fenv_t> float_state;  // The guest's, once it has run.
  std::vector<JumpPoint> jump_points;      // From the outermost frame inwards.
  size_t num_outer_jump_points = 0;

  // Why RunGuest has returned, if not for a signal or because the call has.
  std::optional<Request> request;
  bool is_late = false;
  absl::Status status;
  std::exception_ptr exception;

  // If so, the instance has gone on without this call, which must change nothing more of it.
  bool is_abandoned = false;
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
  const uint64_t native_bytes =
      WholePages(limits_.stack_bytes + kNativeStackSlack) + kServiceStackBytes;
  absl::Status status = region_.Map(region_bytes, region_bytes, kRegionGuardBytes, kNullBytes, end);
  if (status.ok()) {
    status = native_stack_.Map(native_bytes, kGranule, kNativeStackGuardBytes, 0, native_bytes);
  }
  if (!status.ok()) return status;

  memory_ = {region_.base(), kNullBytes, end};
  guest_stack_top_ = stack_top;
  native_stack_top_ = AddressOf(native_stack_.base() + native_bytes) - kServiceStackBytes;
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

absl::Status Instance::Call(FunctionId function, const uint64_t* args, uint64_t& result,
                            CallStack& stopped) {
  const std::string_view name = program_.functions[function].name;
  const Watch::Start start = watch_.Begin(limits_.time);
  if (start == Watch::Start::kInterrupted) return TrapStatus(Fault::kTimeout, name);
  if (start == Watch::Start::kBusy) {
    return absl::FailedPreconditionError("the instance is running another call");
  }
  const bool is_nested = start == Watch::Start::kNested;
  if (!is_nested) {
    innermost_ = nullptr;
    current_import_ = FunctionId::kNull;
    memory_.Write(kStackPointerWord, guest_stack_top_);
  }
  Activation activation;
  activation.stopped = &stopped;
  activation.outer = std::exchange(innermost_, &activation);
  const absl::Cleanup end = [&] {
    if (activation.is_abandoned) return;
    innermost_ = activation.outer;
    is_nested ? watch_.OfferTurn() : watch_.End();
  };
  absl::Status status =
      host_stack_.WithRoom(name, [&] { return Enter(function, args, result, activation); });
  if (is_nested || activation.is_abandoned) return status;
  watch_.EndTurns();
  output_.Flush();
  return status;
}

absl::Status Instance::Enter(FunctionId function, const uint64_t* args, uint64_t& result,
                             Activation& activation) {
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
  const absl::Cleanup restore = [&] {
    if (activation.is_abandoned) return;
    memory_.Write(kStackPointerWord, top);
    memory_.Write(kFaultWord, Fault::kBadCall);
  };

  if (absl::Status status = Run(callee, activation); !status.ok())
    return NoteStop(std::move(status), activation);
  memory_.Read(cells, result);
  result = Cleaned(result, types[0], callee.IsSigned(0));
  return absl::OkStatus();
}

absl::Status Instance::Run(const Function& callee, Activation& activation) {
  const Activation* const outer = activation.outer;
  activation.serve = Serve;
  activation.guest = StartingState(
      AddressOf(image_.code[image_.entries[callee.signature]].data()),
      (outer != nullptr ? outer->guest.sp : native_stack_top_) & -uintptr_t{kNativeStackAlignment},
      AddressOf(region_.base()));
  activation.code = image_.all_code;
  activation.watch = &watch_;
  activation.instance = this;
  if (outer != nullptr) {
    activation.num_outer_jump_points = outer->num_outer_jump_points + outer->jump_points.size();
  }

  for (std::string_view place = callee.name;;) {
    absl::Status status;
    // An exception is thrown afresh on the host's stack, where a sanitizer can follow it.
    CallOnStack(native_stack_top_ + kServiceStackBytes, [&] {
      try {
        status = Continue(activation, place);
      } catch (const std::bad_alloc&) {
        activation.exception = std::current_exception();
      }
    });
    if (activation.exception) std::rethrow_exception(activation.exception);
    if (!status.ok() || !activation.request) return status;

    const Activation::Request request = *std::exchange(activation.request, std::nullopt);
    place = program_.functions[request.import].name;
    status = CallImport(request.import, request.cells, activation);
    if (!status.ok()) return status;
    activation.guest.pc = activation.return_address;
  }
}

// This is on the services' stack, as starting a thread or wording a trap may take more than a
// coroutine has. The dynamic linker alone takes some KiB to bind a function at its first call.
absl::Status Instance::Continue(Activation& activation, std::string_view place) {
  if (absl::Status status = watch_.Arm(); !status.ok()) return status;
  Resume(activation);
  if (activation.is_late) return TrapStatus(Fault::kTimeout, place);
  if (activation.signal == 0) return std::exchange(activation.status, absl::OkStatus());
  return TrapStatus(FaultOf(activation), image_.FunctionAt(activation.signal_pc));
}

// Lends the thread to the guest until that ends or needs the host, and gives it back as it was.
void Instance::Resume(Activation& activation) {
  const absl::Cleanup restore_errno = [saved = errno] { errno = saved; };
  const SignalScope signals(activation);
  std::fenv_t host_float_state;
  std::fegetenv(&host_float_state);
  std::fesetenv(activation.float_state ? &*activation.float_state : FE_DFL_ENV);
  activation.is_late = !watch_.EnterGuest();
  if (!activation.is_late) RunGuest(activation, AddressOf(region_.base()));
  watch_.LeaveGuest();
  if (activation.request) std::fegetenv(&activation.float_state.emplace());
  std::fesetenv(&host_float_state);
}

// The guest's frames are still as it left them, unless it has been abandoned.
absl::Status Instance::NoteStop(absl::Status status, Activation& activation) const {
  if (activation.is_abandoned || absl::IsCancelled(status)) return status;
  StopPoint point = {activation.return_address - 1, activation.guest.sp};
  if (activation.signal != 0) {
    // All of a target's own checks in a function lead to one trap.
    point = {activation.signal_pc, activation.signal_sp, activation.signal_link,
             FaultOf(activation) != Fault::kBadCall};
  }
  *activation.stopped =
      Unwind(image_, point, {native_stack_.base(), PointerTo<uint8_t>(native_stack_top_)});
  return status;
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
  // Nothing can unwind through the gate.
  try {
    activation.status = self.Perform(service, first, second, activation);
    if (activation.status.ok() && !activation.request && self.watch_.is_due()) {
      activation.status = self.TrapInCaller(Fault::kTimeout, activation);
    }
  } catch (...) {
    activation.exception = std::current_exception();
  }
  if (!activation.status.ok() || activation.request || activation.exception) {
    activation.return_address = std::exchange(activation.guest.pc, LeaveAddress());
  }
  return service == Service::kLongJump ? std::max<uint32_t>(second, 1) : 0;
}

absl::Status Instance::Perform(Service service, uintptr_t first, uintptr_t second,
                               Activation& activation) {
  switch (service) {
    case Service::kAbort: return TrapInCaller(Fault::kAbort, activation);
    case Service::kExit: return ExitStatus(static_cast<int>(first));
    case Service::kSetJump: return SetJump(activation, first);
    case Service::kLongJump: return LongJump(activation, first);
    case Service::kLeaveFrame: activation.DropJumpPoints(activation.guest.sp + 1); break;
    case Service::kImport:
      const auto import = static_cast<FunctionId>(first);
      if (!RunsHostCode(import)) return CallImport(import, second, activation);
      activation.request = {import, second};
      break;
  }
  return absl::OkStatus();
}

bool Instance::RunsHostCode(FunctionId import) const {
  const auto trusted = program_.functions[import].trusted;
  return trusted == nullptr || (trusted == WriteOutput && output_.has_sink());
}

absl::Status Instance::TrapInCaller(Fault fault, const Activation& activation) const {
  return TrapStatus(fault, image_.FunctionAt(activation.guest.pc - 1));
}

// Only a stub passes an import's number, and only a constant.
absl::Status Instance::CallImport(FunctionId import, uintptr_t cells, Activation& activation) {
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
  {
    const bool may_yield = RunsHostCode(import);
    const FunctionId outer_import = std::exchange(current_import_, import);
    uintptr_t guest_stack_pointer = 0;
    memory_.Read(kStackPointerWord, guest_stack_pointer);
    if (may_yield) watch_.OfferTurn();
    const absl::Cleanup restore = [&] {
      activation.is_abandoned = may_yield && !Reclaim(activation);
      if (activation.is_abandoned) return;
      current_import_ = outer_import;
      memory_.Write(kStackPointerWord, guest_stack_pointer);
    };
    if (function.trusted == nullptr) {
      status = CallHost(import, args, call.result);
    } else if (!function.trusted(call)) {
      status = OutOfBounds();
    }
  }
  if (activation.is_abandoned) {
    return absl::FailedPreconditionError(
        "the call was abandoned: an earlier call of the instance went on while it was suspended");
  }
  const uint64_t result = Cleaned(call.result, types[0], false);
  std::memcpy(bytes->data(), &result, kCellBytes);
  return status;
}

// Takes the instance back after the host's code, and abandons any later calls that are still open.
// False if this one has been abandoned itself.
bool Instance::Reclaim(const Activation& activation) {
  if (!watch_.AwaitTurn()) return false;
  for (const Activation* open = innermost_; open != nullptr; open = open->outer) {
    if (open != &activation) continue;
    innermost_ = open;
    return true;
  }
  watch_.OfferTurn();
  return false;
}

// ----- setjmp and longjmp -----

absl::Status Instance::SetJump(Activation& activation, uintptr_t buffer) {
  std::vector<JumpPoint>& points = activation.jump_points;
  JumpPoint point = {activation.guest, 0, buffer, ++last_serial_};
  memory_.Read(kStackPointerWord, point.guest_stack_pointer);
  // A loop that fills the same buffer again and again takes one point.
  uint32_t index = points.size();
  for (uint32_t i = index; i-- > 0;) {
    if (points[i].state.sp != point.state.sp) break;
    if (points[i].buffer == buffer && points[i].state.pc == point.state.pc) index = i;
  }
  if (index < points.size()) {
    points[index] = point;
  } else if ((activation.num_outer_jump_points + index) * sizeof point < limits_.stack_bytes) {
    points.push_back(point);
  } else {
    return TrapInCaller(Fault::kStackOverflow, activation);
  }
  if (memory_.Write(buffer, Handle{index, point.serial})) return absl::OkStatus();
  return TrapInCaller(Fault::kOutOfBounds, activation);
}

absl::Status Instance::LongJump(Activation& activation, uintptr_t buffer) {
  const std::vector<JumpPoint>& points = activation.jump_points;
  Handle handle = {};
  if (!memory_.Read(buffer, handle)) return TrapInCaller(Fault::kOutOfBounds, activation);
  // The points of outer activations lie beyond the host's own frames, and match no serial here.
  if (handle.index >= points.size() || points[handle.index].serial != handle.serial) {
    return TrapInCaller(Fault::kBadCall, activation);
  }
  const JumpPoint& point = points[handle.index];
  activation.guest = point.state;
  memory_.Write(kStackPointerWord, point.guest_stack_pointer);
  activation.DropJumpPoints(activation.guest.sp);
  return absl::OkStatus();
}

}  // namespace floe::sandbox
