#include "src/target/x86_64/isa/forms.h"

#include "src/machine/ir/form_table.h"
#include "src/target/x86_64/isa/form_builder.h"

namespace floe::x86_64 {
namespace form_builder {
namespace {

constexpr Form kForms[] = {
#define FLOE_FORM(name, ...) Form(#name, __VA_ARGS__),
#include "src/target/x86_64/isa/forms.def"
#undef FLOE_FORM
};

}  // namespace
}  // namespace form_builder

using form_builder::Form;
using form_builder::kForms;

constexpr std::array<Descriptor, kNumOpcodes> kDescriptors = Column(kForms, &Form::descriptor);
constexpr std::array<Encoding, kNumOpcodes> kEncodings = Column(kForms, &Form::encoding);
constexpr std::array<uint8_t, kNumOpcodes> kFormTraits = Column(kForms, &Form::traits);
constexpr std::array<Syntax, kNumOpcodes> kSyntaxes = Column(kForms, &Form::syntax);
constexpr std::array<Feature, kNumOpcodes> kRequiredFeatures = Column(kForms, &Form::feature);
constexpr std::array<uint8_t, kNumOpcodes> kAccessBytes = [] {
  std::array<uint8_t, kNumOpcodes> bytes = Column(kForms, &Form::access_bytes);
  for (const Descriptor& form : kDescriptors) {
    if (form.memory_bytes != 0) bytes[IndexOf(form.memory_form)] = form.memory_bytes;
  }
  return bytes;
}();

constexpr WordColumn<kForms, &Form::name> kNames;
constexpr WordColumn<kForms, &Form::mnemonic, LetterCase::kLower> kMnemonics;
constexpr WordColumn<kForms, &Form::wide_mnemonic, LetterCase::kLower> kWideMnemonics;

constexpr FormTable kFormTable = {kDescriptors, kNames.words()};

std::string_view MnemonicOf(Opcode opcode) { return kMnemonics.words()[opcode]; }
std::string_view WideMnemonicOf(Opcode opcode) { return kWideMnemonics.words()[opcode]; }

}  // namespace floe::x86_64
