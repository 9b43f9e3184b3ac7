// The opcodes of ARM32, and the tables that forms.def makes for them.

#ifndef FLOE_SRC_TARGET_ARM32_ISA_FORMS_H_
#define FLOE_SRC_TARGET_ARM32_ISA_FORMS_H_

#include <array>
#include <cassert>
#include <cstdint>
#include <string_view>

#include "src/machine/ir/descriptor.h"
#include "src/support/id.h"
#include "src/target/arm32/isa/features.h"

namespace floe::arm32 {

enum class FormNumber : uint16_t {
  kLastGeneric = IndexOf(Opcode::kFirstOfTarget) - 1,
#define FLOE_FORM(name, ...) k##name,
#include "src/target/arm32/isa/forms.def"
#undef FLOE_FORM
  kEnd,
};
inline constexpr unsigned kNumOpcodes = IndexOf(FormNumber::kEnd);

#define FLOE_FORM(name, ...) inline constexpr Opcode k##name{IndexOf(FormNumber::k##name)};
#include "src/target/arm32/isa/forms.def"
#undef FLOE_FORM

// What an instruction holds besides its registers. The functions named are in immediates.h.
enum class Detail : uint8_t {
  kNoDetail,

  // The immediate is:
  kRotatedByte,     // A value whose low word passes IsRotatedByte.
  kShift,           // ShiftBy, for the last register. 0 leaves that as it is.
  kShiftKind,       // ShiftByRegister.
  kHalfword,        // 0 to 65535.
  kFieldToExtract,  // BitField.
  kFieldToInsert,   // BitField.
  kRotation,        // 0, 8, 16 or 24 bits to rotate the last register right by.
  kCoreList,        // A bit for each register.
  kDoubleList,      // How many registers, counting from the one named.
  kFloatByte,       // FloatField.
  kLaneConstant,    // A lane: one byte and zeros, or with size 8, bytes that are 0 or 255.
  kLeftCount,       // From 0 to one less than a lane's bits.
  kRightCount,      // From 1 to a lane's bits.
  kByteIndex,       // The first byte to take, of the two sources joined.
  kLane,            // The number of a lane.
  kLaneToSplat,     // Likewise.

  // These have no immediate in the instruction, only their own way to encode the operands.
  kWidening,
  kSplat,
  kTable,

  // An address that is a base and:
  kWordAddress,    // Up to 4095 either way, or a scaled index.
  kHalfAddress,    // Up to 255 either way, or an index with a scale of 1.
  kFloatAddress,   // A multiple of 4, up to 1020 either way.
  kBareAddress,    // Nothing.
  kVectorAddress,  // Nothing.
};

// Whether the form's operands are lanes, halves or tables, in registers that may be larger.
constexpr bool TakesPartsOfRegisters(Detail detail) {
  using enum Detail;
  return detail == kLane || detail == kLaneToSplat || detail == kWidening || detail == kSplat ||
         detail == kTable;
}

// Whether an address is a base alone.
constexpr bool IsBaseOnly(Detail detail) {
  return detail == Detail::kBareAddress || detail == Detail::kVectorAddress;
}

enum class Indexing : uint8_t { kOffset, kPre, kPost };

// What the encoder and the printer need.
struct Encoding {
  enum class Bank : uint8_t { kCore, kSingle, kDouble, kQuad, kFloat, kVector };
  struct Register {
    static constexpr uint8_t kImplied = 31;  // It is the one after the register before it.

    Bank bank : 3;
    uint8_t shift : 5;  // Of its field of 4 bits.
    int8_t operand;     // Its place among a MachineInst's operands, or -1 for the last.
  };

  // One that isn't has its own bits where the condition would be.
  constexpr bool is_conditional() const { return bits >> 28 == 0; }
  constexpr bool has_address() const { return is_access; }

  uint32_t bits = 0;
  Register regs[4] = {};  // In the order of the text.
  uint8_t num_regs : 3 = 0;
  uint8_t results : 4 = 0;  // A bit for each of `regs` that is written.
  bool is_pseudo : 1 = true;
  Detail detail = Detail::kNoDetail;
  uint8_t lane_shift : 5 = 0;  // Of the field for log2 of the size, or 0 if there is none.
  Indexing indexing : 2 = Indexing::kOffset;
  bool is_access : 1 = false;  // Its detail is an address.
  uint8_t sizes : 4 = 0;       // All that it takes, as bits; 0 if it ignores the size.
  bool has_floats : 1 = false;
  bool has_vectors : 1 = false;
};

// What a row may say of its form, besides the Descriptor's traits.
enum class FormTrait : uint8_t {
  kMove = 1 << 0,       // mov or mvn, which with a shifted source are the shifts.
  kAddsCarry = 1 << 1,  // It reads the carry as a number.
  kLong = 1 << 2,       // Arithmetic that widens its sources.
  kMultiple = 1 << 3,   // ldm or stm, which leave their base as it was.
  // Its effect neither shows nor changes the processor's state, so a sandbox may allow it.
  kHarmlessEffect = 1 << 4,
};

// The forms that differ from one in a single way, or kNop.
struct Relatives {
  Opcode with_register = Opcode::kNop;        // kAddRR, from kAddRI.
  Opcode with_register_shift = Opcode::kNop;  // kAddRRR, from kAddRI.
  Opcode setting_flags = Opcode::kNop;        // kAddsRI, from kAddRI.
  Opcode predicated = Opcode::kNop;           // kAddIfRI, from kAddRI.
  Opcode pre_indexed = Opcode::kNop;          // kLdrPre, from kLdr.
  Opcode post_indexed = Opcode::kNop;         // kLdrPost, from kLdr.
};

// Each is indexed by opcode.
extern const std::array<Descriptor, kNumOpcodes> kDescriptors;
extern const std::array<Encoding, kNumOpcodes> kEncodings;
extern const std::array<uint8_t, kNumOpcodes> kFormTraits;
extern const std::array<Relatives, kNumOpcodes> kRelatives;
// The mnemonic, and then the operands if they are not simply the registers and the detail.
extern const std::array<std::string_view, kNumOpcodes> kSyntaxes;
extern const std::array<Feature, kNumOpcodes> kRequiredFeatures;

extern const FormTable kFormTable;

inline std::string_view NameOf(Opcode opcode) { return kFormTable.names[opcode]; }
inline const Descriptor& DescriptorOf(Opcode opcode) { return kDescriptors[IndexOf(opcode)]; }
inline const Encoding& EncodingOf(Opcode opcode) { return kEncodings[IndexOf(opcode)]; }
inline Feature RequiredFeature(Opcode opcode) { return kRequiredFeatures[IndexOf(opcode)]; }
inline bool IsPseudo(Opcode opcode) { return EncodingOf(opcode).is_pseudo; }
inline bool Has(Opcode opcode, FormTrait trait) {
  return (kFormTraits[IndexOf(opcode)] & IndexOf(trait)) != 0;
}

// Whether a load or store encodes a base, an index times `scale` (0 for none) and a displacement.
inline bool Reaches(Opcode opcode, unsigned scale, int64_t displacement) {
  const auto is_within = [=](int limit) { return displacement >= -limit && displacement <= limit; };
  switch (EncodingOf(opcode).detail) {
    case Detail::kWordAddress: return is_within(scale == 0 ? 4095 : 0);
    case Detail::kHalfAddress: return scale <= 1 && is_within(scale == 0 ? 255 : 0);
    case Detail::kFloatAddress: return scale == 0 && is_within(1020) && displacement % 4 == 0;
    default: return scale == 0 && displacement == 0;
  }
}

inline const Relatives& RelativesOf(Opcode opcode) { return kRelatives[IndexOf(opcode)]; }
inline bool CanSetFlags(Opcode opcode) { return RelativesOf(opcode).setting_flags != Opcode::kNop; }

// Each of these needs a form that has such a relative.
inline Opcode Relative(Opcode opcode, Opcode Relatives::* relation) {
  assert(RelativesOf(opcode).*relation != Opcode::kNop);
  return RelativesOf(opcode).*relation;
}
inline Opcode WithRegister(Opcode opcode) { return Relative(opcode, &Relatives::with_register); }
inline Opcode WithRegisterShift(Opcode opcode) {
  return Relative(opcode, &Relatives::with_register_shift);
}
inline Opcode SettingFlags(Opcode opcode) { return Relative(opcode, &Relatives::setting_flags); }
inline Opcode Predicated(Opcode opcode) { return Relative(opcode, &Relatives::predicated); }
inline Opcode PreIndexed(Opcode opcode) { return Relative(opcode, &Relatives::pre_indexed); }
inline Opcode PostIndexed(Opcode opcode) { return Relative(opcode, &Relatives::post_indexed); }

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ISA_FORMS_H_
