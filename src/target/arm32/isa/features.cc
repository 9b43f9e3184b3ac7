#include "src/target/arm32/isa/features.h"

#ifdef __arm__
#include <sys/auxv.h>
#endif

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "src/support/strings.h"

namespace floe::arm32 {
namespace {

constexpr uint16_t kWithNeon = kNeon | kD32;
constexpr uint16_t kWithVfp4 = kVfp4 | kFp16;

// LLVM has a name for each mix of version and register count. Removing the name of a larger unit
// leaves the smaller ones that it builds on.
constexpr FeatureTable::Feature kNamedFeatures[] = {
    {"d32", kD32, kWithNeon},
    {"neon", kWithNeon, kNeon},
    {"vfp3", kD32, kNeon},
    {"fp16", kFp16, kWithVfp4},
    {"vfp4", kWithVfp4 | kD32, 0},
    {"vfp4d16", kWithVfp4, kVfp4},
    {"fp-armv8", kWithVfp4 | kD32, 0},
    {"fp-armv8d16", kWithVfp4, 0},
    {"hwdiv-arm", kDivide, kDivide},
    {"virtualization", kDivide, 0},
    {"fullfp16", kHalfVectors, kHalfVectors},
    {"reserve-r9", kReservesR9, kReservesR9},
    {"long-calls", kLongCalls, kLongCalls},
    {"strict-align", kStrictAlignment, kStrictAlignment},
    {"soft-float", kSoftFloat, kSoftFloat},
    {"soft-float-abi", kSoftFloat, 0},
    {"mclass", kThumbOnly, 0},
    {"noarm", kThumbOnly, kThumbOnly},
};

constexpr FeatureTable::Cpus kCpuGroups[] = {
    {kBaseline, "generic cortex-r4f"},
    {kDivide, "cortex-r5"},
    {kDivide | kFp16, "cortex-r7 cortex-r8"},
    {kWithNeon, "cortex-a8"},
    {kWithNeon | kFp16, "cortex-a9"},
    {kWithNeon | kWithVfp4, "cortex-a5"},
    {kWithNeon | kWithVfp4 | kDivide,
     "cortex-a7 cortex-a12 cortex-a15 cortex-a17 krait swift cortex-r52 cortex-r52plus cortex-a32 "
     "cortex-a35 cortex-a53 cortex-a55 cortex-a57 cortex-a72 cortex-a73 cortex-a75 cortex-a76 "
     "cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae cortex-a78c cortex-a510 cortex-a710 "
     "cortex-x1 cortex-x1c neoverse-n1 neoverse-n2 neoverse-v1 cyclone exynos-m3 exynos-m4 "
     "exynos-m5 kryo"},
};

constexpr FeatureTable kTable = {kNamedFeatures, kCpuGroups};

uint16_t HostFeatures() {
  uint16_t bits = kBaseline;
#ifdef __arm__
  const unsigned long capabilities = getauxval(AT_HWCAP);
  if ((capabilities & HWCAP_ARM_VFPD32) != 0) bits |= kD32;
  if ((capabilities & HWCAP_ARM_NEON) != 0) bits |= kWithNeon;
  if ((capabilities & HWCAP_ARM_VFPv4) != 0) bits |= kWithVfp4;
  if ((capabilities & HWCAP_ARM_IDIVA) != 0) bits |= kDivide;
#endif
  return bits;
}

constexpr std::string_view kSoftFloatRefusal =
    "soft float is not supported; compile for the hard-float ABI, as armv7-linux-gnueabihf does";
constexpr std::string_view kThumbOnlyRefusal =
    "Thumb-only cores are not supported; Floe emits A32 code, for ARMv7-A and later";

}  // namespace

absl::Status CheckTriple(std::string_view triple) {
  const auto refuse = [&](std::string_view cause) {
    return absl::UnimplementedError(Concat("target ", Quoted(triple), ": ", cause));
  };
  absl::string_view version = ForAbseil(triple.substr(0, triple.find('-')));
  if (!absl::ConsumePrefix(&version, "arm")) absl::ConsumePrefix(&version, "thumb");
  if (absl::StrContains(version, "eb")) return refuse("big-endian ARM is not supported");
  if (absl::EndsWith(version, "m") || absl::StrContains(version, "m.")) {
    return refuse(kThumbOnlyRefusal);
  }
  if (!version.empty() && version < "v7") return refuse("Floe needs ARMv7 or later");
  if (!absl::StrContains(ForAbseil(triple), "eabihf")) return refuse(kSoftFloatRefusal);
  return absl::OkStatus();
}

Features Features::OfCpu(std::string_view name) {
  if (name == "native") return Features(HostFeatures());
  if (name.starts_with("cortex-m")) return Features(kThumbOnly);
  return Features(kTable.OfCpu(name).value_or(kBaseline));
}

Features Features::With(std::string_view list) const {
  return Features(kTable.Apply(list, bits()));
}

absl::Status Features::Check() const {
  if (has(kThumbOnly)) return absl::UnimplementedError(ForAbseil(kThumbOnlyRefusal));
  if (has(kSoftFloat)) return absl::UnimplementedError(ForAbseil(kSoftFloatRefusal));
  return absl::OkStatus();
}

std::string CpuNames() { return kTable.CpuNames(); }

std::string FeatureNames() { return kTable.FeatureNames(); }

}  // namespace floe::arm32
