// The extensions to ARMv7-A that code may use. VFPv3 with 16 double registers is always there.

#ifndef FLOE_SRC_TARGET_ARM32_ISA_FEATURES_H_
#define FLOE_SRC_TARGET_ARM32_ISA_FEATURES_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/machine/features.h"

namespace floe::arm32 {

enum Feature : uint16_t {
  kBaseline = 0,
  kD32 = 1 << 0,  // Registers d16 to d31.
  kNeon = 1 << 1,
  kFp16 = 1 << 2,  // Conversions to and from half precision.
  kVfp4 = 1 << 3,  // Fused multiply-add.
  kDivide = 1 << 4,
  // Floe compiles for neither of these.
  kSoftFloat = 1 << 5,
  kThumbOnly = 1 << 6,
  kHalfVectors = 1 << 7,  // Floe doesn't compute on them, but they change the ABI.
  kReservesR9 = 1 << 8,
  kLongCalls = 1 << 9,
  kStrictAlignment = 1 << 10,
  kUnalignedAccess = 1 << 11,  // Its opposite, which is what finished code says that it needs.
};

// Refuses soft float, big-endian, Thumb-only cores, and whatever is older than ARMv7.
absl::Status CheckTriple(std::string_view triple);

class Features : public FeatureSet<Feature> {
 public:
  using FeatureSet::FeatureSet;

  // Takes LLVM's name for a processor, or "native". One that Floe doesn't know is the baseline.
  static Features OfCpu(std::string_view name);
  // Applies a list such as "+neon,-vfp4d16".
  [[nodiscard]] Features With(std::string_view list) const;

  // Refuses kSoftFloat and kThumbOnly.
  absl::Status Check() const;
};

// What Features knows, with a space after each name.
std::string CpuNames();
std::string FeatureNames();

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ISA_FEATURES_H_
