#include "src/jit/lazy_functions.h"

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <cstdlib>

#include "src/jit/code_block.h"
#include "src/support/bits.h"

namespace floe {
namespace {

constexpr uint64_t kCodePerBodyByte = 32;  // Ordinary code takes less than one.
constexpr uint64_t kSpareRoom = 16 << 20;
constexpr uint64_t kMaxRoom = 1 << 30;
constexpr uint64_t kCacheLine = 64;

}  // namespace

LazyFunctions::LazyFunctions(const ModuleSource& source, std::span<const GlobalId> functions,
                             const Addresses& addresses, const HelperFinder& helpers,
                             Compiler& compiler, const JitSettings& settings)
    : source_(source),
      addresses_(addresses),
      helpers_(helpers),
      compiler_(compiler),
      settings_(settings),
      num_functions_(functions.size()),
      functions_(new Function[functions.size()]) {
  const uintptr_t keeper = host::GateKeeper();
  for (size_t i = 0; i < functions.size(); ++i) {
    Function& function = functions_[i];
    function.code.store(keeper, std::memory_order_relaxed);
    function.ask = Enter;
    function.owner = this;
    function.id = functions[i];
  }
}

// With 32-bit addresses, everything is within reach and addresses are scarce.
uint64_t LazyFunctions::WantedRoom() const {
  if (sizeof(void*) == 4) return 0;
  uint64_t room = kSpareRoom;
  for (size_t i = 0; i < num_functions_; ++i) {
    room += WholePages(source_.body_bytes(functions_[i].id) * kCodePerBodyByte + 1);
  }
  return std::min(room, kMaxRoom);
}

void LazyFunctions::Place(std::span<uint8_t> room, uint8_t* stubs) {
  room_ = room;
  stubs_ = AddressOf(stubs);
  for (size_t i = 0; i < num_functions_; ++i) {
    host::WriteJumpThrough(stubs + i * host::kStubBytes, functions_[i]);
  }
}

// The handler may never return, so nothing is held or owned while it runs.
uintptr_t LazyFunctions::Enter(host::Gate& gate) {
  auto& function = static_cast<Function&>(gate);
  LazyFunctions& owner = *function.owner;
  owner.CompileOnce(function);
  if (function.error.ok()) return function.code;

  if (const auto& handler = owner.settings_.on_lazy_failure) {
    const std::string_view name = owner.source_.module().globals[function.id].name;
    if (const void* substitute = handler(name, function.error)) return AddressOf(substitute);
  }
  const absl::string_view message = function.error.message();
  std::fprintf(stderr, "floe: %.*s\n", static_cast<int>(message.size()), message.data());
  std::abort();
}

// The caller must see no trace of it, and its rounding mode must not affect the constants.
void LazyFunctions::CompileOnce(Function& function) {
  const int saved_errno = errno;
  std::fenv_t environment;
  std::fegetenv(&environment);
  std::fesetenv(FE_DFL_ENV);
  {
    const std::lock_guard guard(mutex_);
    if (function.code == host::GateKeeper() && function.error.ok()) {
      function.error = Compile(function);
    }
  }
  std::fesetenv(&environment);
  errno = saved_errno;
}

absl::Status LazyFunctions::Compile(Function& function) {
  if (reader_ == nullptr) reader_ = source_.NewReader();
  Arena storage;
  const auto code = compiler_.CompileOne(source_.module(), *reader_, function.id, storage);
  if (!code.ok()) return code.status();
  CodeBlock block(source_.module(), {&function.id, 1}, {&*code, 1});

  Body& body = bodies_.emplace_front();
  const uint64_t alignment = std::max(kCacheLine, uint64_t{1} << block.align_log2());
  const uint64_t lead_in = AlignUp(host::kLeadInBytes, alignment);
  const uint64_t size = WholePages(lead_in + block.max_size());
  const uint64_t skip = AlignUp(AddressOf(room_.data()), alignment) - AddressOf(room_.data());
  std::span<uint8_t> pages;
  if (skip + size <= room_.size()) {
    pages = room_.subspan(skip, size);
    room_ = room_.subspan(skip + size);
  } else {
    absl::StatusOr<Pages> more = Pages::Map(size, block.align_log2());
    if (!more.ok()) return more.status();
    body.pages = *std::move(more);
    pages = body.pages.bytes();
  }
  // If every function started a page, they would all compete for the same few sets of the cache.
  const uint64_t num_starts = (size - lead_in - block.max_size()) / alignment + 1;
  uint8_t* start = pages.data() + lead_in + uint64_t{num_bodies_++} * 7 % num_starts * alignment;

  const auto find_global = [&](GlobalId id, bool is_call) {
    if (!is_call) return addresses_[id];
    const bool is_self = addresses_[id] == stubs_ + (&function - &functions_[0]) * host::kStubBytes;
    return is_self ? AddressOf(start) : CallAddress(id);
  };
  const auto find_helper = [&](std::string_view name) { return helpers_.FindHelper(name); };
  absl::Status status = block.Link(start, {find_global, find_helper});
  if (status.ok()) status = body.code.Start(block, pages, settings_);
  if (status.ok()) function.code = AddressOf(start);
  return status;
}

uintptr_t LazyFunctions::CallAddress(GlobalId id) const {
  const uintptr_t index = (addresses_[id] - stubs_) / host::kStubBytes;
  const bool is_compiled = index < num_functions_ && functions_[index].code != host::GateKeeper();
  return is_compiled ? functions_[index].code.load() : addresses_[id];
}

}  // namespace floe
