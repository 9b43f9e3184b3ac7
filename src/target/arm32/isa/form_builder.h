// The parts that a row of forms.def is written in, and how they add up to a form.
//
// A real instruction's row starts with its text and its fixed bits. Besides those below, a part may
// be a set of Descriptor traits, a FormTrait, a Detail, an Indexing, a Feature or a SchedClass.

#ifndef FLOE_SRC_TARGET_ARM32_ISA_FORM_BUILDER_H_
#define FLOE_SRC_TARGET_ARM32_ISA_FORM_BUILDER_H_

#include <cstdint>
#include <string_view>

#include "src/machine/ir/descriptor.h"
#include "src/target/arm32/isa/features.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/registers.h"
#include "src/target/arm32/isa/sched_classes.h"

namespace floe::arm32::form_builder {

using enum Descriptor::Trait;
using enum FlagsResult;
using enum Detail;
using enum FormTrait;
using Bank = Encoding::Bank;

inline constexpr int kPredicated = kHasCondition | kReadsFlags;
inline constexpr int kAtomic = kLoads | kStores | kWritesFlags;

struct Sizing {
  uint8_t sizes;
  uint8_t shift = 0;
};
template <uint8_t kShift>
constexpr Sizing Lanes(uint8_t sizes) {
  return {sizes, kShift};
}
constexpr Sizing Sizes(uint8_t sizes) { return {sizes}; }

// ----- Relatives -----

struct SourceForms {
  Opcode with_register, with_register_shift;
};
struct FlagForms {
  Opcode setting_flags = Opcode::kNop, predicated = Opcode::kNop;
};
struct IndexedForms {
  Opcode pre = Opcode::kNop, post = Opcode::kNop;
};

// ----- Operands -----

// Where the encoding holds a register. The manual calls those of VFP and NEON d, n and m.
struct Field {
  Bank bank = Bank::kCore;
  uint8_t shift = 0;
};

// clang-format off
inline constexpr Field kAt0{Bank::kCore, 0}, kAt8{Bank::kCore, 8}, kAt12{Bank::kCore, 12},
    kAt16{Bank::kCore, 16}, kNext{Bank::kCore, Encoding::Register::kImplied};
inline constexpr Field kSd{Bank::kSingle, 12}, kSn{Bank::kSingle, 16}, kSm{Bank::kSingle, 0};
inline constexpr Field kDd{Bank::kDouble, 12}, kDn{Bank::kDouble, 16}, kDm{Bank::kDouble, 0};
inline constexpr Field kQd{Bank::kQuad, 12},   kQn{Bank::kQuad, 16},   kQm{Bank::kQuad, 0};
inline constexpr Field kFd{Bank::kFloat, 12},  kFn{Bank::kFloat, 16},  kFm{Bank::kFloat, 0};
inline constexpr Field kVd{Bank::kVector, 12}, kVn{Bank::kVector, 16}, kVm{Bank::kVector, 0};
// clang-format on

struct Register {
  Role role;
  Field field = {};
  Reg fixed = kNo<Reg>;
  bool is_listed = true;  // In the Descriptor.
};

constexpr Register In(Field field = {}) { return {Role::kUse, field}; }
constexpr Register Out(Field field = {}) { return {Role::kDef, field}; }
constexpr Register InOut(Field field = {}) { return {Role::kTiedDef, field}; }
constexpr Register EarlyOut(Field field = {}) { return {Role::kEarlyDef, field}; }
constexpr Register In(Reg fixed) { return {Role::kUse, {}, fixed}; }
constexpr Register Out(Reg fixed) { return {Role::kDef, {}, fixed}; }
// The last of the operands that an instruction brings.
constexpr Register Last(Field field) { return {Role::kUse, field, kNo<Reg>, false}; }

// ----- The sum of the parts -----

class Form {
 public:
  constexpr explicit Form(const GenericForm& generic)
      : name(generic.name), descriptor(generic.descriptor) {}

  constexpr Form(std::string_view name, auto... parts) : name(name) {
    Start(parts...);
    ListOperands();
    if (descriptor.sched_class == 0 && !encoding.is_pseudo) Add(DefaultSchedClass());
  }

  std::string_view name;
  Descriptor descriptor;
  Encoding encoding;
  uint8_t traits = 0;
  Relatives relatives;
  std::string_view syntax;
  Feature feature = kBaseline;

 private:
  constexpr void Start(auto... parts) { (Add(parts), ...); }
  constexpr void Start(const char* text, auto bits, auto... parts) {
    syntax = text;
    encoding.bits = bits;
    encoding.is_pseudo = false;
    (Add(parts), ...);
  }

  constexpr void Add(int shared) { descriptor.traits |= shared; }
  constexpr void Add(FormTrait trait) { traits |= IndexOf(trait); }
  constexpr void Add(FlagsResult result) { descriptor.flags_result = result; }
  constexpr void Add(SchedClass sched_class) { descriptor.sched_class = IndexOf(sched_class); }
  constexpr void Add(Feature needed) { feature = needed; }
  constexpr void Add(Indexing indexing) { encoding.indexing = indexing; }
  constexpr void Add(SourceForms forms) {
    relatives.with_register = forms.with_register;
    relatives.with_register_shift = forms.with_register_shift;
  }
  constexpr void Add(FlagForms forms) {
    relatives.setting_flags = forms.setting_flags;
    relatives.predicated = forms.predicated;
  }
  constexpr void Add(IndexedForms forms) {
    relatives.pre_indexed = forms.pre;
    relatives.post_indexed = forms.post;
  }
  constexpr void Add(Sizing sizing) {
    encoding.sizes = sizing.sizes;
    encoding.lane_shift = sizing.shift;
  }
  constexpr void Add(Detail detail) {
    encoding.detail = detail;
    switch (detail) {
      case kWordAddress:
      case kHalfAddress:
      case kFloatAddress:
      case kBareAddress:
      case kVectorAddress: encoding.is_access = true; return Add(kHasAddress);
      case kTable: return;
      case kSplat: return Add(Sizes(1 | 2 | 4));
      case kLane:
      case kLaneToSplat:
      case kWidening: Add(Sizes(1 | 2 | 4)); break;
      case kLaneConstant:
      case kLeftCount:
      case kRightCount: Add(Sizes(1 | 2 | 4 | 8)); break;
      default: break;
    }
    Add(kHasImmediate);
  }
  constexpr void Add(Register reg) {
    registers_[num_registers_++] = reg;
    if (reg.field.bank == Bank::kVector) encoding.has_vectors = true;
    if (reg.field.bank == Bank::kFloat) {
      encoding.has_floats = true;
      Add(Sizes(4 | 8));
    }
  }

  constexpr SchedClass DefaultSchedClass() const {
    const bool is_neon = (feature & kNeon) != 0 || encoding.detail == kLane;
    const bool is_vfp = syntax[0] == 'v';
    if (descriptor.has(kLoads))
      return is_neon  ? SchedClass::kVectorLoad
             : is_vfp ? SchedClass::kFloatLoad
                      : SchedClass::kLoad;
    if (descriptor.has(kStores))
      return is_neon  ? SchedClass::kVectorStore
             : is_vfp ? SchedClass::kFloatStore
                      : SchedClass::kStore;
    if (is_vfp) return is_neon ? SchedClass::kVectorLogic : SchedClass::kFloatAdd;
    if (encoding.results == 0) return SchedClass::kCompare;
    switch (encoding.detail) {
      case kShiftKind: return SchedClass::kRegisterShift;
      case kFieldToExtract:
      case kFieldToInsert:
      case kRotation: return SchedClass::kField;
      default: return SchedClass::kAlu;
    }
  }

  constexpr int8_t List(OperandRule rule) {
    descriptor.operands[descriptor.num_operands] = rule;
    return static_cast<int8_t>(descriptor.num_operands++);
  }

  constexpr void ListOperands() {
    int8_t places[Descriptor::kMaxOperands] = {};
    for (unsigned i = 0; i < num_registers_; ++i) {
      const Register& reg = registers_[i];
      if (reg.role != Role::kUse) places[i] = List({reg.role, reg.fixed});
    }
    const int8_t new_base = encoding.indexing != Indexing::kOffset ? List({Role::kTiedDef}) : -1;
    for (unsigned i = 0; i < num_registers_; ++i) {
      const Register& reg = registers_[i];
      if (reg.role == Role::kTiedDef) descriptor.operands[places[i]].tied = List({});
      if (reg.role == Role::kUse) places[i] = reg.is_listed ? List({reg.role, reg.fixed}) : -1;
    }
    if (new_base >= 0) descriptor.operands[new_base].tied = descriptor.num_operands;

    if (encoding.is_pseudo) return;
    encoding.num_regs = num_registers_;
    for (unsigned i = 0; i < num_registers_; ++i) {
      const Field field = registers_[i].field;
      encoding.regs[i] = Encoding::Register{field.bank, field.shift, places[i]};
      if (registers_[i].role != Role::kUse) encoding.results = encoding.results | 1 << i;
    }
  }

  Register registers_[Descriptor::kMaxOperands] = {};
  uint8_t num_registers_ = 0;
};

}  // namespace floe::arm32::form_builder

#endif  // FLOE_SRC_TARGET_ARM32_ISA_FORM_BUILDER_H_
