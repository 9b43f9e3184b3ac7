#include "src/target/arm32/elf.h"

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "src/code/bytes.h"
#include "src/code/function_code.h"
#include "src/support/strings.h"
#include "src/target/arm32/asm/encoder.h"
#include "src/target/arm32/isa/features.h"

namespace floe::arm32 {
namespace {

uint32_t RelocationType(RelocKind kind) {
  switch (kind) {
    case RelocKind::kAbsolute32: return R_ARM_ABS32;
    case RelocKind::kRelative32: return R_ARM_REL32;
    case RelocKind::kRelative31: return R_ARM_PREL31;
    case RelocKind::kCall: return R_ARM_CALL;
    case RelocKind::kJump: return R_ARM_JUMP24;
    case RelocKind::kGot: return R_ARM_GOT_PREL;
    case RelocKind::kTlsOffset: return R_ARM_TLS_LE32;
    case RelocKind::kTlsGot: return R_ARM_TLS_IE32;
    case RelocKind::kTlsGeneralDynamic: return R_ARM_TLS_GD32;
    default: return R_ARM_NONE;
  }
}

void StoreAddend(RelocKind kind, int64_t addend, uint8_t* field) {
  if (kind == RelocKind::kCall || kind == RelocKind::kJump) {
    return StoreDistance(static_cast<int32_t>(addend), field);
  }
  StoreNumber(field, kind == RelocKind::kRelative31 ? addend & 0x7fffffff : addend, 4);
}

struct Attribute {
  uint8_t tag;
  uint8_t value;
};

// The Addenda to the ABI for the ARM Architecture number these. One that is 0 goes unsaid.
Vector<Attribute> AttributesOf(Features features, const ModuleFlags& flags) {
  const auto when = [=](Feature feature, int value) -> uint8_t {
    return features.has(feature) ? value : 0;
  };
  const uint8_t vfp = 4 + when(kVfp4, 2) - when(kD32, 1);
  const uint8_t enums = std::min<uint8_t>(flags.enum_bytes, 2);
  Vector<Attribute> attributes = {
      {6, 10},                                // CPU_arch: v7.
      {7, 'A'},                               // CPU_arch_profile.
      {8, 1},                                 // ARM_ISA_use.
      {9, 2},                                 // THUMB_ISA_use: veneers may be Thumb-2.
      {10, vfp},                              // FP_arch: v3, v3-D16, v4, v4-D16 from 3 up.
      {12, when(kNeon, 1 + when(kVfp4, 1))},  // Advanced_SIMD_arch.
      {15, 1},                                // ABI_PCS_RW_data: relative to pc.
      {16, 1},                                // ABI_PCS_RO_data: likewise.
      {17, 2},                                // ABI_PCS_GOT_use: indirect.
      {18, flags.wchar_bytes},                // ABI_PCS_wchar_t.
      {20, 1},                                // ABI_FP_denormal: as IEEE 754 has them.
      {23, 3},                                // ABI_FP_number_model: all of IEEE 754's.
      {24, 1},                                // ABI_align_needed: 8 bytes.
      {25, 1},                                // ABI_align_preserved: except in leaves.
      {26, enums},                            // ABI_enum_size: the smallest that fits, or 32 bits.
      {28, 1},                                // ABI_VFP_args: in VFP registers.
      {34, when(kUnalignedAccess, 1)},        // CPU_unaligned_access.
      {36, when(kFp16, 1)},                   // FP_HP_extension.
      {44, when(kDivide, 2)},                 // DIV_use.
  };
  attributes.erase(std::ranges::remove(attributes, 0, &Attribute::value).begin(), attributes.end());
  return attributes;
}

// A tag, and a size that counts the tag, itself and the contents.
std::string WithSize(std::string_view tag, std::string_view contents) {
  uint8_t size[4];
  StoreNumber(size, tag.size() + sizeof(size) + contents.size(), sizeof(size));
  return Concat(tag, AsText(size), contents);
}

// The format's version, the one vendor, and the attributes of the whole file.
std::string AttributesSection(uint32_t features, const ModuleFlags& flags) {
  using std::string_view_literals::operator""sv;
  std::string pairs;
  for (const auto [tag, value] : AttributesOf(Features(features), flags)) {
    pairs += {static_cast<char>(tag), static_cast<char>(value)};
  }
  return Concat("A", WithSize("", Concat("aeabi\0"sv, WithSize("\1", pairs))));
}

std::string_view FpuName(Features features) {
  if (features.has(kNeon)) {
    if (features.has(kVfp4)) return "neon-vfpv4";
    return features.has(kFp16) ? "neon-fp16" : "neon";
  }
  if (features.has(kVfp4)) return features.has(kD32) ? "vfpv4" : "vfpv4-d16";
  if (features.has(kFp16)) return features.has(kD32) ? "vfpv3-fp16" : "vfpv3-d16-fp16";
  return features.has(kD32) ? "vfpv3" : "vfpv3-d16";
}

std::string Preamble(uint32_t bits, const ModuleFlags& flags) {
  const Features features(bits);
  std::string text = Concat("\t.syntax unified\n\t.arch armv7-a\n",
                            features.has(kDivide) ? "\t.arch_extension idiv\n" : "", "\t.fpu ",
                            FpuName(features), "\n\t.arm\n");
  for (const auto [tag, value] : AttributesOf(features, flags)) {
    AppendTo(text, "\t.eabi_attribute ", int{tag}, ", ", int{value}, "\n");
  }
  return text;
}

}  // namespace

constexpr ElfTarget kElfTarget = {
    .machine = EM_ARM,
    .flags = EF_ARM_EABI_VER5,
    .pointer_size = 4,
    .instruction_align_log2 = 2,
    .function_align_log2 = 2,
    .code_fill = 0,
    .relocation_type = RelocationType,
    .store_addend = StoreAddend,
    .call_bits = 26,
    .has_mapping_symbols = true,
    .attributes = AttributesSection,
    .preamble = Preamble,
    .unwinding = ElfTarget::Unwinding::kArmIndex,
};

}  // namespace floe::arm32
