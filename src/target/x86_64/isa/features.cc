#include "src/target/x86_64/isa/features.h"

#ifdef __x86_64__
// The header is written for C.
#define _Bool bool  // NOLINT(readability-identifier-naming)
#include <sys/platform/x86.h>
#endif

namespace floe::x86_64 {
namespace {

constexpr uint32_t kUpToSsse3 = kSse3 | kSsse3;
constexpr uint32_t kUpToSse41 = kUpToSsse3 | kSse41;
constexpr uint32_t kUpToSse42 = kUpToSse41 | kSse42;
constexpr uint32_t kUpToAvx = kUpToSse42 | kAvx;
constexpr uint32_t kFromAvx = kAvx | kAvx2 | kFma | kF16c | kAvx512;
constexpr uint32_t kFromSse41 = kSse41 | kSse42 | kFromAvx;
constexpr uint32_t kFromSse3 = kUpToSsse3 | kFromSse41;
constexpr uint32_t kUpToAvx512 = kUpToAvx | kFromAvx;

constexpr FeatureTable::Feature kNamedFeatures[] = {
    {"x87", 0, 0, kNoX87},
    {"sse", 0, kFromSse3, kNoSse},
    {"sse2", 0, kFromSse3, kNoSse2},
    {"soft-float", kSoftFloat, kSoftFloat},
    {"sse3", kSse3, kFromSse3},
    {"ssse3", kUpToSsse3, kSsse3 | kFromSse41},
    {"sse4.1", kUpToSse41, kFromSse41},
    {"sse4.2", kUpToSse42, kSse42 | kFromAvx},
    {"popcnt", kPopcnt, kPopcnt},
    {"lzcnt", kLzcnt, kLzcnt},
    {"bmi", kBmi, kBmi},
    {"bmi2", kBmi2, kBmi2},
    {"cx16", kCx16, kCx16},
    {"movbe", kMovbe, kMovbe},
    {"avx", kUpToAvx, kFromAvx},
    {"avx2", kUpToAvx | kAvx2, kAvx2 | kAvx512},
    {"fma", kUpToAvx | kFma, kFma},
    {"f16c", kUpToAvx | kF16c, kF16c},
    {"avx512f", kUpToAvx512, kAvx512},
    {"evex512", 0, kAvx512},
    // These matter only for what they build on.
    {"sse4a", kSse3, 0},
    {"avx512bw", kUpToAvx512, 0},
    {"avx512dq", kUpToAvx512, 0},
    {"avx512vl", kUpToAvx512, 0},
    {"avx10.1", kUpToAvx512, 0},
};

// The psABI's levels.
constexpr uint32_t kLevel2 = kUpToSse42 | kPopcnt | kCx16;
constexpr uint32_t kLevel3 = kLevel2 | kAvx | kAvx2 | kBmi | kBmi2 | kF16c | kFma | kLzcnt | kMovbe;

constexpr FeatureTable::Cpus kCpuGroups[] = {
    {kBaseline, "generic x86-64 k8 opteron athlon64 athlon-fx"},
    {kSse3 | kCx16, "nocona k8-sse3 opteron-sse3 athlon64-sse3"},
    {kSse3 | kCx16 | kPopcnt | kLzcnt, "amdfam10 barcelona"},
    {kUpToSsse3 | kCx16, "core2"},
    {kUpToSsse3 | kCx16 | kMovbe, "bonnell atom"},
    {kUpToSsse3 | kCx16 | kPopcnt | kLzcnt, "btver1"},
    {kUpToSse41 | kCx16, "penryn"},
    {kLevel2, "x86-64-v2 nehalem corei7 westmere"},
    {kLevel2 | kMovbe, "silvermont slm goldmont goldmont-plus tremont"},
    {kLevel2 | kAvx, "sandybridge corei7-avx"},
    {kLevel2 | kAvx | kF16c, "ivybridge core-avx-i"},
    {kLevel2 | kAvx | kLzcnt, "bdver1"},
    {kLevel2 | kAvx | kLzcnt | kBmi | kF16c | kFma, "bdver2 bdver3"},
    {kLevel2 | kAvx | kLzcnt | kBmi | kF16c | kMovbe, "btver2"},
    {kLevel3,
     "x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake arrowlake "
     "arrowlake-s lunarlake pantherlake gracemont sierraforest grandridge clearwaterforest bdver4 "
     "znver1 znver2 znver3"},
    {kLevel3 | kAvx512,
     "x86-64-v4 skylake-avx512 skx cascadelake cooperlake cannonlake icelake-client icelake-server "
     "rocketlake tigerlake sapphirerapids emeraldrapids graniterapids graniterapids-d "
     "diamondrapids knl knm znver4 znver5"},
};

constexpr FeatureTable kTable = {kNamedFeatures, kCpuGroups};

// The C library has asked the processor already. Asking again would take a virtual machine tens of
// microseconds for each question.
uint32_t HostFeatures() {
  uint32_t bits = kBaseline;
#ifdef __x86_64__
  // In the order of Feature's bits.
  constexpr uint32_t kQuestions[] = {
      x86_cpu_SSE3,  x86_cpu_SSSE3, x86_cpu_SSE4_1, x86_cpu_SSE4_2,     x86_cpu_POPCNT,
      x86_cpu_LZCNT, x86_cpu_BMI1,  x86_cpu_BMI2,   x86_cpu_CMPXCHG16B, x86_cpu_MOVBE,
      x86_cpu_AVX,   x86_cpu_AVX2,  x86_cpu_FMA,    x86_cpu_F16C,       x86_cpu_AVX512F};
  for (unsigned i = 0; i < std::size(kQuestions); ++i) {
    if (x86_cpu_active(kQuestions[i])) bits |= 1U << i;
  }
#endif
  return bits;
}

}  // namespace

std::optional<Features> Features::OfCpu(std::string_view name) {
  if (name.empty()) return Features();
  if (name == "native") return Features(HostFeatures());
  const std::optional<uint32_t> bits = kTable.OfCpu(name);
  return bits.has_value() ? std::optional(Features(*bits)) : std::nullopt;
}

Features Features::With(std::string_view list) const {
  uint32_t result = kTable.Apply(list, bits());
  // Removing SSE removes what builds on it, so any of that has been added since.
  if ((result & kFromSse3) != 0) result &= ~(kNoSse | kNoSse2);
  if ((result & kSoftFloat) != 0) result &= ~kFromSse3;
  return Features(result);
}

// Only AMD has SSE4a. Zen 3 added VAES, and Zen 4 added AVX-512.
bool HostIsZen3() {
#ifdef __x86_64__
  return CPU_FEATURE_PRESENT(SSE4A) && CPU_FEATURE_PRESENT(VAES) && !CPU_FEATURE_PRESENT(AVX512F);
#else
  return false;
#endif
}

std::string CpuNames() { return kTable.CpuNames(); }

std::string FeatureNames() { return kTable.FeatureNames(); }

}  // namespace floe::x86_64
