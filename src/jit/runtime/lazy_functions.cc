#include "src/jit/runtime/lazy_functions.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "src/link/memory/code_block.h"
#include "src/support/bits.h"
#include "src/support/process/fork_delay.h"
#include "src/support/process/host_exceptions.h"
#include "src/support/process/own_stack.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr uint64_t kCodePerBodyByte = 32;  // Ordinary code takes less than one.
constexpr uint64_t kCacheLine = 64;
// With 32-bit addresses, everything is within reach and addresses are scarce.
constexpr bool kNeedsReserve = sizeof(void*) == 8;

// Where a block lies in its pages.
struct Extent {
  explicit Extent(const CodeBlock& block)
      : alignment(std::max(kCacheLine, uint64_t{1} << block.align_log2())),
        size(WholePages(alignment + block.max_size())),
        num_starts((size - block.max_size()) / alignment) {}

  // If every function had the same, they would all compete for the same few sets of the cache.
  uint64_t StartOf(uint32_t turn) const {
    return (1 + uint64_t{turn} * 7 % num_starts) * alignment;
  }
  // Empty if the reserve is too small.
  std::span<uint8_t> Within(std::span<uint8_t> reserve) const {
    const uint64_t skip = AlignUp(AddressOf(reserve.data()), alignment) - AddressOf(reserve.data());
    return skip + size <= reserve.size() ? reserve.subspan(skip, size) : std::span<uint8_t>();
  }

  static_assert(kCacheLine >= host::kLeadingPaddingBytes);
  const uint64_t alignment;
  const uint64_t size;
  const uint64_t num_starts;
};

}  // namespace

absl::Status TornByForkError() {
  return absl::FailedPreconditionError(
      "this process was forked while another thread was held up inside Floe, so it can't use a "
      "JIT");
}

LazyCompiler::LazyCompiler(Compiler& compiler)
    : near(compiler),
      far(compiler.target(),
          {.optimize = compiler.options().optimize,
           .relocation = Policy::Relocation::kJit,
           .is_far_from_module = true},
          compiler.options()) {}

LazyFunctions::LazyFunctions(const ModuleSource& source, std::span<const GlobalId> functions,
                             const Addresses& addresses, const HelperFinder& helpers,
                             LazyCompiler& compiler, const JitSettings& settings)
    : source_(source),
      addresses_(addresses),
      helpers_(helpers),
      compiler_(compiler),
      settings_(settings),
      num_functions_(functions.size()),
      functions_(new Function[functions.size()]) {
  const uintptr_t trampoline = host::ResolverTrampoline();
  for (size_t i = 0; i < functions.size(); ++i) {
    Function& function = functions_[i];
    function.code.store(trampoline, std::memory_order_relaxed);
    function.resolve = Enter;
    function.owner = this;
    function.id = functions[i];
  }
}

uint64_t LazyFunctions::WantedReserve() const {
  uint64_t reserve = 0;
  for (size_t i = 0; kNeedsReserve && i < num_functions_; ++i) {
    reserve += WholePages(source_.body_bytes(functions_[i].id) * kCodePerBodyByte + 1);
  }
  return reserve;
}

void LazyFunctions::Place(std::span<uint8_t> reserve, uint8_t* stubs) {
  reserve_ = reserve;
  stubs_ = AddressOf(stubs);
  for (size_t i = 0; i < num_functions_; ++i) {
    host::WriteJumpThrough(stubs + i * host::kStubBytes, functions_[i]);
  }
}

// This is on the caller's stack, which may be tiny. The handler may never return, so nothing is
// held or owned while it runs.
uintptr_t LazyFunctions::Enter(host::JumpSlot& slot) {
  auto& function = static_cast<Function&>(slot);
  LazyFunctions& owner = *function.owner;
  const absl::Status* error = &owner.compiler_.no_stack;
  TryOnOwnStack([&] { error = owner.CompileOnce(function); });
  if (error == nullptr) return function.code;

  if (const auto& handler = owner.settings_.on_lazy_failure) {
    const std::string_view name = owner.source_.module().globals[function.id].name;
    if (const void* substitute = handler(name, *error)) return AddressOf(substitute);
  }
  std::fputs("floe: ", stderr);
  std::fwrite(error->message().data(), 1, error->message().size(), stderr);
  std::fputc('\n', stderr);
  std::abort();
}

const absl::Status* LazyFunctions::CompileOnce(Function& function) {
  if (IsTornByFork()) return &compiler_.torn;
  const std::lock_guard guard(mutex_);
  if (function.code != host::ResolverTrampoline()) return nullptr;
  if (function.fault != nullptr) return function.fault;
  try {
    Arena storage;
    absl::StatusOr<FunctionCode> code = Compile(compiler_.near, function.id, storage);
    if (code.ok() && kNeedsReserve &&
        Extent(CodeBlock(host::core_target().elf, source_.module(), {&*code, 1}))
            .Within(reserve_)
            .empty()) {
      code = Compile(compiler_.far, function.id, storage);
    }
    if (!code.ok()) return function.fault = Keep(code.status());
    absl::Status status = Install(function, *code);
    return status.ok() ? nullptr : Keep(status);
  } catch (const HostsBadAlloc& thrown) {
    std::rethrow_exception(thrown.original);
  } catch (const std::bad_alloc&) {
    return &compiler_.no_memory;
  }
}

// The reader is put back only when it is at rest, so neither an exception nor a fork leaves one
// that is half way through a body.
absl::StatusOr<FunctionCode> LazyFunctions::Compile(Compiler& compiler, GlobalId id,
                                                    Arena& storage) {
  std::unique_ptr<FunctionReader> reader;
  const auto swap_readers = [&] {
    const ProcessLock lock;
    std::swap(reader, reader_);
  };
  swap_readers();
  if (reader == nullptr) reader = source_.NewReader();
  absl::StatusOr<FunctionCode> code = compiler.CompileOne(source_.module(), *reader, id, storage);
  swap_readers();
  return code;
}

// The reserve is executable while it is empty, so that it joins its neighbours in one mapping.
// Pages of it are claimed only on success, so a failure may have left them written.
absl::Status LazyFunctions::Install(Function& function, const FunctionCode& code) {
  CodeBlock block(host::core_target().elf, source_.module(), {&code, 1});
  const Extent extent(block);
  std::forward_list<Body> fresh(1);
  Body& body = fresh.front();
  std::span<uint8_t> pages = extent.Within(reserve_);
  std::span<uint8_t> reserve_left = reserve_;
  if (pages.empty()) {
    absl::StatusOr<Pages> more = Pages::Map(extent.size, block.align_log2());
    if (!more.ok()) return more.status();
    body.pages = *std::move(more);
    pages = body.pages.bytes();
  } else {
    if (absl::Status status = MakeWritable(pages); !status.ok()) return status;
    std::ranges::fill(pages, 0);
    reserve_left = {std::to_address(pages.end()), std::to_address(reserve_.end())};
  }
  uint8_t* start = pages.data() + extent.StartOf(num_bodies_);

  absl::Status status;
  const auto find_global = [&](GlobalId id, bool is_call) {
    if (addresses_[id] == 0 && std::ranges::binary_search(missing_, id)) {
      status.Update(absl::NotFoundError(
          Concat("unresolved symbol ", Quoted(source_.module().globals[id].name))));
    }
    if (!is_call) return addresses_[id];
    const bool is_self = addresses_[id] == stubs_ + (&function - &functions_[0]) * host::kStubBytes;
    return is_self ? AddressOf(start) : CallAddress(id);
  };
  const auto find_helper = [&](std::string_view name) { return helpers_.FindHelper(name); };
  status.Update(block.Link(start, {find_global, find_helper}));
  if (status.ok()) status = body.code.Start({block, {find_global, find_helper}}, pages, settings_);
  if (!status.ok()) return status;

  const ProcessLock lock;
  reserve_ = reserve_left;
  ++num_bodies_;
  bodies_.splice_after(bodies_.before_begin(), fresh);
  function.code = AddressOf(start);
  return status;
}

uintptr_t LazyFunctions::CallAddress(GlobalId id) const {
  const uintptr_t index = (addresses_[id] - stubs_) / host::kStubBytes;
  const bool is_compiled =
      index < num_functions_ && functions_[index].code != host::ResolverTrampoline();
  return is_compiled ? functions_[index].code.load() : addresses_[id];
}

const absl::Status* LazyFunctions::Keep(const absl::Status& error) {
  const ProcessLock lock;
  return &errors_.try_emplace(std::string(error.message()), error).first->second;
}

}  // namespace floe
