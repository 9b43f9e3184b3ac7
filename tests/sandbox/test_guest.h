// A guest made from C or from LLVM's text, at each level, with canaries round its region.

#ifndef FLOE_TESTS_SANDBOX_TEST_GUEST_H_
#define FLOE_TESTS_SANDBOX_TEST_GUEST_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/api/sandbox.h"

namespace floe {

// Each gives bitcode for this host. In LLVM's text, iPTR is the integer as wide as a pointer.
const std::string& GuestFromC(std::string_view source, std::string_view flags = "-O1");
const std::string& GuestFromIr(std::string_view text);

// "KIND in FUNCTION" for a trap, the number for a result, and otherwise the status.
std::string Describe(const absl::StatusOr<GuestValue>& outcome);

// Memory of the host's, which fails the test if it has changed by the time that it goes. There is
// some just beyond each of the region's guards, unless that is taken, and some elsewhere.
class Canaries {
 public:
  explicit Canaries(const SandboxInstance& instance);
  Canaries(const Canaries&) = delete;
  Canaries& operator=(const Canaries&) = delete;
  ~Canaries();

  static constexpr uint8_t kByte = 0xa5;
  // What a guest would need to reach them: their addresses, and their distances from its base.
  std::vector<GuestAddress> Baits() const;

 private:
  uintptr_t base_;
  std::vector<std::span<uint8_t>> blocks_;
};

// The parameter says whether to optimise.
class GuestTest : public testing::TestWithParam<std::string> {
 protected:
  static constexpr uint64_t kMemoryBytes = 16 << 20;

  static InstanceOptions SmallInstance() {
    return {.memory_bytes = kMemoryBytes, .stack_bytes = 1 << 20};
  }
  static GuestValue Int(int32_t number) { return GuestValue::I32(number); }
  static GuestValue Word(GuestAddress bits) { return GuestValue::Pointer(bits); }

  // Checks the IR after each pass, and the allocation.
  absl::StatusOr<SandboxModule> Compile(const std::string& bitcode) const;
  // Ends the process if the guest can't start.
  void Start(const std::string& bitcode, InstanceOptions options = SmallInstance());
  std::string Run(std::string_view name, std::initializer_list<GuestValue> args = {}) {
    return Describe(instance_->Call(name, args));
  }
  std::string RefusalOf(const std::string& bitcode) const {
    return std::string(Compile(bitcode).status().message());
  }

  std::optional<SandboxModule> module_;
  std::optional<SandboxInstance> instance_;
  std::optional<Canaries> canaries_;
};

#define FLOE_AT_LEVELS(suite, ...)                                      \
  INSTANTIATE_TEST_SUITE_P(Levels, suite, testing::Values(__VA_ARGS__), \
                           [](const auto& info) { return info.param; })
#define FLOE_AT_EVERY_LEVEL(suite) FLOE_AT_LEVELS(suite, "O0", "O1", "O2")

// For what the back end makes of undefined behaviour, which an optimiser may remove first.
class BackEndTest : public GuestTest {};

}  // namespace floe

#endif  // FLOE_TESTS_SANDBOX_TEST_GUEST_H_
