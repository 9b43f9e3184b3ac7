// libFuzzer's way in. FLOE_FUZZ_TARGET names the target; tools/fuzz builds and runs this.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "src/support/check.h"
#include "tools/fuzzer/mutator.h"
#include "tools/fuzzer/targets.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace floe::fuzzer {
namespace {

const Target& ChosenTarget() {
  static const char* const kName = std::getenv("FLOE_FUZZ_TARGET");
  static const Target* const kTarget = FindTarget(kName == nullptr ? "" : kName);
  Check(kTarget != nullptr, "FLOE_FUZZ_TARGET names no target");
  return *kTarget;
}

void MutateBytes(std::string& bytes) {
  constexpr size_t kGrowth = 32;
  const size_t size = bytes.size();
  bytes.resize(size + kGrowth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = ChosenTarget().run({reinterpret_cast<const char*>(data), size});
  if (IsFinding(status)) Bug(status.ToString().c_str());
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  if (ChosenTarget().takes_bitcode) {
    std::string file(data, data + size);
    MutateBitcode(file, seed, MutateBytes);
    if (file.size() <= max_size) return std::ranges::copy(file, data).out - data;
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace floe::fuzzer
