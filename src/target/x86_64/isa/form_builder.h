// The parts that a row of forms.def is written in, and how they add up to a form.
//
// Besides those below, a part may be a set of Descriptor traits, a FormTrait, an ImmediateKind, a
// Feature or a SchedClass.

#ifndef FLOE_SRC_TARGET_X86_64_ISA_FORM_BUILDER_H_
#define FLOE_SRC_TARGET_X86_64_ISA_FORM_BUILDER_H_

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "src/machine/ir/descriptor.h"
#include "src/target/x86_64/isa/features.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/isa/sched_classes.h"

namespace floe::x86_64::form_builder {

using enum Descriptor::Trait;
using enum FlagsResult;
using enum FormTrait;
using enum ImmediateKind;
using enum Syntax::Kind;

// ----- The code. `bytes` are as the manual gives them, and `extension` is its "/digit". -----

inline constexpr int kNoExtension = -1;

struct Code {
  Sizing sizing;
  uint32_t bytes;
  int extension;
  bool is_vex = false;
  bool is_256 = false;
};

template <Sizing kSizing>
constexpr Code SizedCode(uint32_t bytes, int extension = kNoExtension) {
  return {kSizing, bytes, extension};
}

// clang-format off
constexpr Code Plain(auto... code)   { return SizedCode<Sizing::kPlain>(code...); }
constexpr Code Wide(auto... code)    { return SizedCode<Sizing::kWide>(code...); }
constexpr Code Long(auto... code)    { return SizedCode<Sizing::kLong>(code...); }
constexpr Code Word(auto... code)    { return SizedCode<Sizing::kWord>(code...); }
constexpr Code AnySize(auto... code) { return SizedCode<Sizing::kAnySize>(code...); }
// clang-format on

constexpr Code Vex(Code code) {
  code.is_vex = true;
  return code;
}

constexpr Code Vex256(Code code) {
  code.is_256 = true;
  return Vex(code);
}

enum class OnRax : uint8_t {};
enum class FixedRm : uint8_t {};
enum Lock { kLocked };
// A scalar result leaves the other lanes of its register as they were.
enum Merging { kMerges };
enum Sharing { kSharesMemory };

// The mnemonic, where it is not the first word of the name.
struct Spelled {
  constexpr explicit Spelled(std::string_view usual, std::string_view wide = {})
      : usual(usual), wide(wide) {}
  std::string_view usual;
  std::string_view wide;
};

// ----- Operands -----

// Where the encoding holds a register.
enum Field : uint8_t { kNowhere, kReg, kRm, kRegAndRm, kVvvv, kInOpcode };

struct Register {
  bool is_read;
  bool is_written;
  Field field = kNowhere;
  Syntax::Kind kind = kSized;
  Reg fixed = kNo<Reg>;
  bool is_early = false;
};

constexpr Register In(Field field = kNowhere, Syntax::Kind kind = kSized) {
  return {true, false, field, kind};
}
constexpr Register Out(Field field = kNowhere, Syntax::Kind kind = kSized) {
  return {false, true, field, kind};
}
constexpr Register InOut(Field field = kNowhere, Syntax::Kind kind = kSized) {
  return {true, true, field, kind};
}
constexpr Register In(Reg fixed) { return {true, false, kNowhere, kSized, fixed}; }
constexpr Register Out(Reg fixed) { return {false, true, kNowhere, kSized, fixed}; }
constexpr Register InOut(Reg fixed) { return {true, true, kNowhere, kSized, fixed}; }

// A result that is written while the uses are still needed, or a scratch register.
constexpr Register EarlyOut(Reg fixed = kNo<Reg>) {
  return {false, true, kNowhere, kSized, fixed, true};
}
// Encoded, but not in the Descriptor.
constexpr Register Unlisted(Field field, Syntax::Kind kind) { return {false, false, field, kind}; }

inline constexpr Register kCl = {true, false, kNowhere, kCount, kRcx};

enum Memory : uint16_t {
  kAddress = kHasAddress,
  kLoad = kHasAddress | kLoads,
  kStore = kHasAddress | kStores,
  kUpdate = kHasAddress | kLoads | kStores,
};

// How much memory a form touches, where neither its size nor its register form says so.
enum class Bytes : uint8_t {};

// ----- Relatives -----

struct MemoryForm {
  constexpr MemoryForm(Opcode opcode, uint8_t operand, uint8_t bytes = 0)
      : opcode(opcode), operand(operand), bytes(bytes) {}
  Opcode opcode;
  uint8_t operand;
  uint8_t bytes;
};

struct RmwForm {
  constexpr explicit RmwForm(Opcode opcode) : opcode(opcode) {}
  Opcode opcode;
};

// ----- The sum of the parts -----

class Form {
 public:
  constexpr explicit Form(const GenericForm& generic)
      : name(generic.name), descriptor(generic.descriptor) {}
  constexpr explicit Form(std::string_view name, auto... parts) : name(name) {
    (Add(parts), ...);
    ListOperands();
    if (encoding.avx == Encoding::kNoAvx) encoding.avx = AvxVariant();
    if (encoding.avx == Encoding::kOtherLanes ||
        descriptor.sched_class == IndexOf(SchedClass::kBitCount))
      Add(FormTrait::kFalseDependence);
    encoding.has_condition = descriptor.has(kHasCondition);
    encoding.is_simple = encoding.map == Encoding::kOneByte && encoding.prefix == 0 &&
                         !encoding.rm_is_byte && !encoding.has_condition && !encoding.is_locked &&
                         !encoding.is_vex;
    if (mnemonic.empty() && encoding.sizing != Sizing::kPseudo) SpellAfterName();
  }

  std::string_view name;
  Descriptor descriptor;
  Encoding encoding;
  uint8_t traits = 0;
  Syntax syntax;
  std::string_view mnemonic;  // In either case.
  std::string_view wide_mnemonic;
  Feature feature = kBaseline;
  uint8_t access_bytes = 0;

 private:
  constexpr void Add(int shared) { descriptor.traits |= shared; }
  constexpr void Add(FormTrait trait) { traits |= IndexOf(trait); }
  constexpr void Add(FlagsResult result) { descriptor.flags_result = result; }
  constexpr void Add(SchedClass sched_class) { descriptor.sched_class = IndexOf(sched_class); }
  constexpr void Add(Feature required) { feature = required; }
  constexpr void Add(OnRax opcode) { encoding.rax_opcode = IndexOf(opcode); }
  constexpr void Add(FixedRm rm) { encoding.fixed_rm = IndexOf(rm); }
  constexpr void Add(Bytes bytes) { access_bytes = IndexOf(bytes); }
  constexpr void Add(Lock) { encoding.is_locked = true; }
  constexpr void Add(Sharing) { encoding.shares_memory = true; }
  constexpr void Add(Merging) { encoding.avx = Encoding::kOtherLanes; }
  constexpr void Add(RmwForm form) { descriptor.rmw_form = form.opcode; }

  constexpr void Add(MemoryForm form) {
    descriptor.memory_form = form.opcode;
    descriptor.memory_operand = form.operand;
    descriptor.memory_bytes = form.bytes;
  }

  constexpr void Add(Spelled spelled) {
    mnemonic = spelled.usual;
    wide_mnemonic = spelled.wide;
  }

  constexpr void Add(ImmediateKind kind) {
    encoding.immediate = kind;
    descriptor.traits |= kHasImmediate;
  }

  constexpr void Add(Code code) {
    encoding.sizing = code.sizing;
    encoding.is_vex = code.is_vex;
    encoding.is_256 = code.is_256;
    encoding.opcode = code.bytes & 0xff;
    uint32_t rest = code.bytes >> 8;
    if ((rest & 0xffff) == 0x0f38 || (rest & 0xffff) == 0x0f3a) {
      encoding.map = (rest & 0xff) == 0x38 ? Encoding::k0f38 : Encoding::k0f3a;
      rest >>= 16;
    } else if ((rest & 0xff) == 0x0f) {
      encoding.map = Encoding::k0f;
      rest >>= 8;
    }
    encoding.prefix = rest;
    if (code.extension == kNoExtension) return;
    encoding.extension = code.extension;
    encoding.shape = Encoding::kRegisterInRm;
  }

  constexpr void Add(Memory memory) {
    descriptor.traits |= memory;
    encoding.shape = Encoding::kMemoryInRm;
    syntax.operands[syntax.num_operands++] = {kMemory, 0};
  }

  constexpr void Add(Register operand) {
    registers_[num_registers_++] = operand;
    const Syntax::Operand printed = {operand.kind, num_explicit_};
    if (operand.field != kNowhere || operand.kind == kCount) {
      syntax.operands[syntax.num_operands++] = printed;
    }
    if (operand.field == kRegAndRm) syntax.operands[syntax.num_operands++] = printed;
    if (operand.field == kNowhere) return;
    const uint8_t index = num_explicit_++;
    if (operand.field == kVvvv) encoding.vvvv = index;
    if (operand.field == kReg || operand.field == kRegAndRm) encoding.reg = index;
    if (operand.field == kVvvv || operand.field == kReg) return;
    encoding.rm = index;
    encoding.rm_is_byte = operand.kind == kByte;
    encoding.shape =
        operand.field == kInOpcode ? Encoding::kRegisterInOpcode : Encoding::kRegisterInRm;
  }

  // A register that is both read and written becomes a result and a use, tied unless it is fixed.
  constexpr void ListOperands() {
    uint8_t next_result = 0;
    uint8_t next_use = std::ranges::count_if(registers_, &Register::is_written);
    for (const Register& operand : registers_) {
      if (operand.is_written) {
        OperandRule& rule = descriptor.operands[next_result++];
        rule = {operand.is_early ? Role::kEarlyDef : Role::kDef, operand.fixed};
        if (operand.is_read && operand.fixed == kNo<Reg>) {
          rule = {.role = Role::kTiedDef, .tied = next_use};
        }
      }
      if (operand.is_read) descriptor.operands[next_use++] = {Role::kUse, operand.fixed};
    }
    descriptor.num_operands = next_use;
  }

  constexpr Encoding::Avx AvxVariant() const {
    const auto is_vector = [](const Register& operand) { return Syntax::IsVector(operand.kind); };
    // AVX's blends, which name their mask, have other opcodes.
    const auto is_mask = [](const Register& operand) {
      return operand.is_read && operand.fixed == kXmm0;
    };
    if (std::ranges::none_of(registers_, is_vector) || std::ranges::any_of(registers_, is_mask))
      return Encoding::kNoAvx;
    const Register& first = registers_[0];
    if (encoding.is_vex) return Encoding::kOwnOperands;
    if (first.field == kRegAndRm) return Encoding::kFirstSource;
    if (!first.is_read || !first.is_written) return Encoding::kOwnOperands;
    return first.field == kRm ? Encoding::kResult : Encoding::kFirstSource;
  }

  constexpr void SpellAfterName() {
    const std::string_view rest = name.substr(encoding.is_locked ? sizeof "Lock" - 1 : 0);
    size_t size = 1;
    while (size < rest.size() && (rest[size] < 'A' || rest[size] > 'Z')) ++size;
    mnemonic = rest.substr(0, size);
  }

  Register registers_[Descriptor::kMaxOperands] = {};
  uint8_t num_registers_ = 0;
  uint8_t num_explicit_ = 0;
};

}  // namespace floe::x86_64::form_builder

#endif  // FLOE_SRC_TARGET_X86_64_ISA_FORM_BUILDER_H_
