#include "src/target/arm32/elf.h"

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "src/abi/arm32.h"
#include "src/code/bytes.h"
#include "src/code/relocation.h"
#include "src/support/bits.h"
#include "src/support/check.h"
#include "src/support/strings.h"
#include "src/target/arm32/asm/encoder.h"
#include "src/target/arm32/isa/features.h"

namespace floe::arm32 {
namespace {

constexpr uint16_t kDwarfSp = 13;
constexpr uint16_t kDwarfLr = 14;
constexpr Cfi kEntryFrame[] = {Cfi::DefCfa(kDwarfSp, 0)};

// Addresses wrap around at 32 bits, so a word reaches everywhere.
bool ApplyAbsolute(uint8_t* field, uint64_t value, uint64_t /*place*/) {
  StoreNumber(field, value, 4);
  return true;
}

bool ApplyRelative(uint8_t* field, uint64_t value, uint64_t place) {
  return ApplyAbsolute(field, value - place, place);
}

bool ApplyRelative31(uint8_t* field, uint64_t value, uint64_t place) {
  const auto distance = static_cast<int32_t>(value - place);
  return FitsSigned(distance, 31) && ApplyAbsolute(field, distance & LowMask(31), place);
}

// An odd address is of Thumb code, to which only a stub can switch.
bool ApplyBranch(uint8_t* field, uint64_t value, uint64_t place) {
  const auto distance = static_cast<int32_t>(value - place);
  if (distance % 4 != 0 || !FitsSigned(distance, 26)) return false;
  StoreDistance(distance, field);
  return true;
}

RelocationType TypeOf(RelocKind kind) {
  using Operand = RelocationType::Operand;
  switch (kind) {
    case RelocKind::kNone: return {R_ARM_NONE, 0, Operand::kNone};
    case RelocKind::kAbsolute32: return {R_ARM_ABS32, 4, Operand::kAddress, false, ApplyAbsolute};
    case RelocKind::kRelative32: return {R_ARM_REL32, 4, Operand::kAddress, true, ApplyRelative};
    case RelocKind::kRelative31: return {R_ARM_PREL31, 4, Operand::kCallee, true, ApplyRelative31};
    case RelocKind::kCall: return {R_ARM_CALL, 4, Operand::kCallee, true, ApplyBranch};
    case RelocKind::kJump: return {R_ARM_JUMP24, 4, Operand::kCallee, true, ApplyBranch};
    case RelocKind::kGot: return {R_ARM_GOT_PREL, 4, Operand::kGotEntry, true, ApplyRelative};
    case RelocKind::kTlsGeneralDynamic:
      return {R_ARM_TLS_GD32, 4, Operand::kTlsIndex, true, ApplyRelative};
    case RelocKind::kTlsOffset: return {R_ARM_TLS_LE32, 4, Operand::kOther, false, ApplyAbsolute};
    case RelocKind::kTlsBlockOffset:
      return {R_ARM_TLS_LDO32, 4, Operand::kOther, false, ApplyAbsolute};
    case RelocKind::kTlsGot: return {R_ARM_TLS_IE32, 4, Operand::kOther, true, ApplyRelative};
    default: Bug("ARM32 has no relocation of this kind");
  }
}

void WriteStub(uint8_t* stub, uint64_t destination) {
  StoreNumber(stub, 0xe51ff004, 4);  // ldr pc, [pc, #-4]
  StoreNumber(stub + 4, destination, 4);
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
    .abi = &kArm32Abi,
    .machine = EM_ARM,
    .flags = EF_ARM_EABI_VER5,
    .instruction_align_log2 = 2,
    .function_align_log2 = 2,
    .code_fill = 0,
    .relocation_type = TypeOf,
    .has_explicit_addends = false,
    .stub_size = 8,
    .write_stub = WriteStub,
    .code_mapping_symbol = "$a",
    .got_suffix = "(GOT_PREL)",
    .tls_block_suffix = "(tlsldo)",
    .attributes = AttributesSection,
    .preamble = Preamble,
    .attributes_section = ".ARM.attributes",
    .attributes_type = SHT_ARM_ATTRIBUTES,
    .return_address_column = kDwarfLr,
    .entry_frame = kEntryFrame,
};

}  // namespace floe::arm32
