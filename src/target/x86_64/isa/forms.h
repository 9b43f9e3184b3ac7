// The opcodes of x86-64, and the tables that forms.def makes for them.

#ifndef FLOE_SRC_TARGET_X86_64_ISA_FORMS_H_
#define FLOE_SRC_TARGET_X86_64_ISA_FORMS_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "src/machine/ir/descriptor.h"
#include "src/support/id.h"
#include "src/target/x86_64/isa/features.h"

namespace floe::x86_64 {

enum class FormNumber : uint16_t {
  kLastGeneric = IndexOf(Opcode::kFirstOfTarget) - 1,
#define FLOE_FORM(name, ...) k##name,
#include "src/target/x86_64/isa/forms.def"
#undef FLOE_FORM
  kEnd,
};
inline constexpr unsigned kNumOpcodes = IndexOf(FormNumber::kEnd);

#define FLOE_FORM(name, ...) inline constexpr Opcode k##name{IndexOf(FormNumber::k##name)};
#include "src/target/x86_64/isa/forms.def"
#undef FLOE_FORM

// What a form makes of the instruction's size.
enum class Sizing : uint8_t {
  kPseudo,   // The form has no encoding.
  kPlain,    // Nothing.
  kWide,     // Nothing, and REX.W is always set.
  kLong,     // It is 4 or 8.
  kWord,     // It is 2, 4 or 8.
  kAnySize,  // It is 1, 2, 4 or 8.
};

constexpr bool IsSized(Sizing sizing) {
  return sizing == Sizing::kLong || sizing == Sizing::kWord || sizing == Sizing::kAnySize;
}
// For a form that is sized.
constexpr unsigned SmallestSize(Sizing sizing) {
  return sizing == Sizing::kLong ? 4 : sizing == Sizing::kWord ? 2 : 1;
}

enum class ImmediateKind : uint8_t {
  kNoImm,
  kByteImm,
  kRegisterImm,  // A byte whose upper four bits name an xmm register.
  kCountImm,     // A byte, which a shift by one leaves out.
  kImm,          // Of the instruction's size, but four bytes at most.
  kShortImm,     // Likewise, or a signed byte where that serves.
  kWholeImm,     // Of the instruction's size.
};

// Whether it takes one byte, whatever the instruction's size.
constexpr bool IsByte(ImmediateKind kind) {
  using enum ImmediateKind;
  return kind == kByteImm || kind == kRegisterImm || kind == kCountImm;
}

// What the encoder needs.
struct Encoding {
  enum Map : uint8_t { kOneByte, k0f, k0f38, k0f3a };  // Numbered as in a VEX prefix.
  enum Shape : uint8_t { kBare, kRegisterInOpcode, kRegisterInRm, kMemoryInRm };
  // What vvvv holds when a form on xmm registers is written with a VEX prefix.
  enum Avx : uint8_t {
    kNoAvx,        // It is no such form.
    kOwnOperands,  // Nothing that the row doesn't list.
    kFirstSource,  // The use that SSE writes over.
    kResult,       // The result, and rm has the use that SSE writes over.
    kOtherLanes,   // The register that gives the other lanes of a scalar result.
  };
  static constexpr uint8_t kNoOperand = 3;

  // Whether AVX gives the form one more register than SSE does, in vvvv.
  constexpr bool gains_vvvv() const { return avx != kNoAvx && avx != kOwnOperands; }

  Sizing sizing = Sizing::kPseudo;
  Shape shape = kBare;
  ImmediateKind immediate = ImmediateKind::kNoImm;
  uint8_t prefix = 0;
  Map map = kOneByte;
  uint8_t opcode = 0;
  uint8_t rax_opcode = 0;  // Of a shorter form for rax and an immediate, if there is one.
  uint8_t extension = 0;   // Stands in ModRM.reg if no operand does.
  uint8_t fixed_rm = 0;    // Likewise in ModRM.rm.
  // Which of the explicit registers each field holds.
  uint8_t reg = kNoOperand;
  uint8_t rm = kNoOperand;
  uint8_t vvvv = kNoOperand;
  Avx avx = kNoAvx;
  // Has a one-byte opcode, no prefix of its own, and none of the traits below.
  bool is_simple : 1 = false;
  bool rm_is_byte : 1 = false;
  bool has_condition : 1 = false;
  bool is_locked : 1 = false;
  bool is_vex : 1 = false;
  bool is_256 : 1 = false;
  bool shares_memory : 1 = false;  // The halves of a ymm register use the same bytes of it.
};

// What the printer and the parser need, besides the mnemonic.
struct Syntax {
  // A kVector is as wide as the instruction's vectors, and a kHalf is an xmm register regardless.
  enum Kind : uint8_t { kByte, kWord, kLong, kQuad, kSized, kVector, kHalf, kYmm, kMemory, kCount };
  struct Operand {
    Kind kind;
    uint8_t index;  // Of a register, among the explicit ones.
  };

  // Of a general register whose size is fixed, and otherwise 0.
  static constexpr unsigned BytesOf(Kind kind) {
    return kind == kByte ? 1 : kind == kWord ? 2 : kind == kLong ? 4 : kind == kQuad ? 8 : 0;
  }
  static constexpr bool IsVector(Kind kind) {
    return kind == kVector || kind == kHalf || kind == kYmm;
  }

  uint8_t num_operands = 0;
  Operand operands[3] = {};  // In Intel order, without the immediate.
};

// What a row may say of its form, besides the Descriptor's traits.
enum class FormTrait : uint8_t {
  kComparison = 1 << 0,  // cmp or test.
  kAlu = 1 << 1,         // add, or, adc, sbb, and, sub or xor.
  kAlias = 1 << 2,       // Another form has its text and bytes, and more general operands.
  // Its effect neither shows nor changes the host's state, so a sandbox may allow it.
  kHarmlessEffect = 1 << 3,
  // Some processor has it wait for whatever last wrote its result's register.
  kFalseDependence = 1 << 4,
};

// Each is indexed by opcode.
extern const std::array<Descriptor, kNumOpcodes> kDescriptors;
extern const std::array<Encoding, kNumOpcodes> kEncodings;
extern const std::array<uint8_t, kNumOpcodes> kFormTraits;
extern const std::array<Syntax, kNumOpcodes> kSyntaxes;
extern const std::array<Feature, kNumOpcodes> kRequiredFeatures;
// How much memory a form reads or writes, or 0 for as much as the instruction's size.
extern const std::array<uint8_t, kNumOpcodes> kAccessBytes;

extern const FormTable kFormTable;

inline std::string_view NameOf(Opcode opcode) { return kFormTable.names[opcode]; }
inline const Descriptor& DescriptorOf(Opcode opcode) { return kDescriptors[IndexOf(opcode)]; }
inline const Encoding& EncodingOf(Opcode opcode) { return kEncodings[IndexOf(opcode)]; }
inline Feature RequiredFeature(Opcode opcode) { return kRequiredFeatures[IndexOf(opcode)]; }
inline bool IsPseudo(Opcode opcode) { return EncodingOf(opcode).sizing == Sizing::kPseudo; }
inline bool Has(Opcode opcode, FormTrait trait) {
  return (kFormTraits[IndexOf(opcode)] & IndexOf(trait)) != 0;
}

// Without a lock prefix, a condition or a suffix for the size.
std::string_view MnemonicOf(Opcode opcode);
// For a size of 8, in a form that takes no suffix. Most forms have none.
std::string_view WideMnemonicOf(Opcode opcode);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ISA_FORMS_H_
