#include "tests/sandbox/test_guest.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "absl/strings/str_replace.h"
#include "src/link/memory/pages.h"
#include "src/machine/confinement.h"
#include "src/sandbox/layout.h"
#include "src/support/strings.h"
#include "tests/support/host.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

constexpr size_t kCanaryBytes = 1 << 14;
constexpr uint64_t kRegionBytes = host::kIsArm ? 16 << 20 : uint64_t{1} << 32;
constexpr std::string_view kArmLayout =
    "target datalayout = \"e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64\"\n";

// Both levels share what the tool made.
const std::string& Translated(const std::string& tool, const std::string& source) {
  static std::map<std::string, std::string> cache;
  std::string& bitcode = cache[tool + source];
  if (bitcode.empty()) {
    const std::string name = Concat("guest", getpid());
    Save(name, source);
    bitcode = Shell(Concat(tool, " -o - ", name));
  }
  return bitcode;
}

template <typename T>
T OrDie(absl::StatusOr<T> made) {
  if (made.ok()) return *std::move(made);
  ADD_FAILURE() << made.status();
  std::exit(EXIT_FAILURE);
}

}  // namespace

const std::string& GuestFromC(std::string_view source, std::string_view flags) {
  return Translated(
      Concat("clang-19 -w -c -emit-llvm --target=", host::kTriple, " ", flags, " -xc"),
      std::string(source));
}

const std::string& GuestFromIr(std::string_view text) {
  return Translated(
      "llvm-as-19 --disable-verify",
      Concat(host::kIsArm ? kArmLayout : "",
             absl::StrReplaceAll(ForAbseil(text), {{"iPTR", host::kIsArm ? "i32" : "i64"}})));
}

std::string Describe(const absl::StatusOr<GuestValue>& outcome) {
  if (const std::optional<Trap> trap = TrapOf(outcome.status())) {
    return Concat(TrapName(trap->kind), " in ", trap->function);
  }
  if (!outcome.ok()) return std::string(outcome.status().message());
  switch (outcome->type) {
    case GuestType::kVoid: return "void";
    case GuestType::kI32: return Concat(outcome->i32());
    case GuestType::kI64: return Concat(outcome->i64());
    case GuestType::kF32: return Concat(outcome->f32());
    default: return Concat(outcome->f64());
  }
}

Canaries::Canaries(const SandboxInstance& instance)
    : base_(AddressOf(instance.View(sandbox::kNullBytes, 1)->data()) - sandbox::kNullBytes) {
  const uintptr_t below = base_ - kRegionGuardBytes - kCanaryBytes;
  const uintptr_t above = base_ + kRegionBytes + kRegionGuardBytes;
  for (const uintptr_t wanted : {below, above, uintptr_t{0}}) {
    void* const block = mmap(PointerTo<void>(wanted), kCanaryBytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::ranges::fill(blocks_.emplace_back(static_cast<uint8_t*>(block), kCanaryBytes), kByte);
  }
}

Canaries::~Canaries() {
  for (const std::span<uint8_t> block : blocks_) {
    EXPECT_EQ(std::ranges::count(block, kByte), std::ssize(block)) << "a canary has changed";
    munmap(block.data(), block.size());
  }
}

std::vector<GuestAddress> Canaries::Baits() const {
  std::vector<GuestAddress> baits;
  for (const std::span<uint8_t> block : blocks_) {
    const uintptr_t middle = AddressOf(block.data()) + kCanaryBytes / 2;
    baits.insert(baits.end(), {middle, middle - base_});
  }
  return baits;
}

absl::StatusOr<SandboxModule> GuestTest::Compile(const std::string& bitcode) const {
  return SandboxModule::Compile(bitcode, {.compile = {.flags = {"-" + GetParam(), "--verify"}},
                                          .max_memory_bytes = kMemoryBytes});
}

void GuestTest::Start(const std::string& bitcode, InstanceOptions options) {
  module_ = OrDie(Compile(bitcode));
  instance_ = OrDie(module_->Instantiate(std::move(options)));
  canaries_.emplace(*instance_);
}

}  // namespace floe
