// The opcodes of ARM32, and the tables that forms.def makes for them.

#ifndef FLOE_SRC_TARGET_ARM32_ISA_FORMS_H_
#define FLOE_SRC_TARGET_ARM32_ISA_FORMS_H_

#include <array>
#include <cstdint>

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
  constexpr bool has_address() const { return detail >= Detail::kWordAddress; }

  uint32_t bits = 0;
  Register regs[4] = {};  // In the order of the text.
  uint8_t num_regs : 3 = 0;
  uint8_t results : 4 = 0;  // A bit for each of `regs` that is written.
  bool is_pseudo : 1 = true;
  Detail detail = Detail::kNoDetail;
  uint8_t lane_shift : 5 = 0;  // Of the field for log2 of the size, or 0 if there is none.
  Indexing indexing : 2 = Indexing::kOffset;
  bool has_flags_twin : 1 = false;
  uint8_t sizes : 4 = 0;  // All that it takes, as bits; 0 if it ignores the size.
  bool has_floats : 1 = false;
  bool has_vectors : 1 = false;
};

// The mnemonic, and then the operands if they are not simply the registers and the detail.
using Syntax = std::array<char, 28>;

// Each is indexed by opcode.
extern const std::array<Descriptor, kNumOpcodes> kDescriptors;
extern const std::array<Encoding, kNumOpcodes> kEncodings;
extern const std::array<Syntax, kNumOpcodes> kSyntaxes;
extern const std::array<Feature, kNumOpcodes> kRequiredFeatures;

inline const Descriptor& DescriptorOf(Opcode opcode) { return kDescriptors[IndexOf(opcode)]; }
inline const Encoding& EncodingOf(Opcode opcode) { return kEncodings[IndexOf(opcode)]; }
inline Feature RequiredFeature(Opcode opcode) { return kRequiredFeatures[IndexOf(opcode)]; }
inline bool IsPseudo(Opcode opcode) { return EncodingOf(opcode).is_pseudo; }
// Whether it is arithmetic that widens its sources.
constexpr bool IsLong(Opcode opcode) { return opcode >= kVaddlS && opcode <= kVmlalU; }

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

// ----- Relatives, which the order of the rows puts at fixed distances -----

constexpr Opcode Relative(Opcode opcode, Opcode from, Opcode to) {
  return static_cast<Opcode>(IndexOf(opcode) + IndexOf(to) - IndexOf(from));
}
// From a data-processing form with an immediate: kAddRR and kAddRRR from kAddRI.
constexpr Opcode WithRegister(Opcode opcode) { return Relative(opcode, kAddRI, kAddRR); }
constexpr Opcode WithRegisterShift(Opcode opcode) { return Relative(opcode, kAddRI, kAddRRR); }
// From a plain data-processing form: kAddsRI and kAddIfRI from kAddRI.
constexpr Opcode SettingFlags(Opcode opcode) { return Relative(opcode, kAddRI, kAddsRI); }
constexpr Opcode Predicated(Opcode opcode) { return Relative(opcode, kAddRI, kAddIfRI); }
// From a load or store of a core register.
constexpr Opcode PreIndexed(Opcode opcode) { return Relative(opcode, kLdr, kLdrPre); }
constexpr Opcode PostIndexed(Opcode opcode) { return Relative(opcode, kLdr, kLdrPost); }

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ISA_FORMS_H_
