// The extensions to x86-64 that code may use, and the parts of the baseline that it may not.

#ifndef FLOE_SRC_TARGET_X86_64_ISA_FEATURES_H_
#define FLOE_SRC_TARGET_X86_64_ISA_FEATURES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "src/machine/features.h"

namespace floe::x86_64 {

enum Feature : uint32_t {
  kBaseline = 0,
  kSse3 = 1 << 0,
  kSsse3 = 1 << 1,
  kSse41 = 1 << 2,
  kSse42 = 1 << 3,
  kPopcnt = 1 << 4,
  kLzcnt = 1 << 5,
  kBmi = 1 << 6,
  kBmi2 = 1 << 7,
  kCx16 = 1 << 8,
  kMovbe = 1 << 9,
  kAvx = 1 << 10,
  kAvx2 = 1 << 11,
  kFma = 1 << 12,
  kF16c = 1 << 13,
  kAvx512 = 1 << 14,  // Floe uses none of it, but it changes the ABI.
  kNoSse = 1 << 15,
  kNoSse2 = 1 << 16,
  kNoX87 = 1 << 17,
  kSoftFloat = 1 << 18,
};

class Features : public FeatureSet<Feature> {
 public:
  using FeatureSet::FeatureSet;

  // Takes LLVM's name for a processor, or "native". An empty name is the baseline.
  static std::optional<Features> OfCpu(std::string_view name);
  // Applies a list such as "+avx2,-bmi".
  [[nodiscard]] Features With(std::string_view list) const;

  // Whether it may touch xmm registers at all; and whether it can compute in them, as Floe needs
  // for any type but an integer.
  bool has_xmm() const { return !has(kNoSse) && !has(kSoftFloat); }
  bool has_sse2() const { return has_xmm() && !has(kNoSse2); }
  bool has_x87() const { return !has(kNoX87) && !has(kSoftFloat); }
};

// What Features knows, with a space after each name.
std::string CpuNames();
std::string FeatureNames();

bool HostIsZen3();

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ISA_FEATURES_H_
