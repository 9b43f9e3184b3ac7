#include "src/target/x86_64/isa/forms.h"

#include <cstddef>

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

namespace {

// A column of words in lower case, end to end. Pointers would need relocating as Floe starts.
template <std::string_view Form::* kMember>
class Words {
 public:
  constexpr Words() {
    size_t size = 0, count = 0;
    for (const std::string_view word : Column(kForms, kMember)) {
      for (const char c : word) letters_[size++] = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
      starts_[++count] = size;
    }
  }
  std::string_view operator[](Opcode opcode) const {
    const size_t start = starts_[IndexOf(opcode)];
    return {letters_.data() + start, starts_[IndexOf(opcode) + 1] - start};
  }

 private:
  static constexpr size_t kNumLetters = [] {
    size_t sum = 0;
    for (const Form& form : kForms) sum += (form.*kMember).size();
    return sum;
  }();

  std::array<char, kNumLetters> letters_ = {};
  std::array<uint16_t, kNumOpcodes + 1> starts_ = {};
};

constexpr Words<&Form::mnemonic> kMnemonics;
constexpr Words<&Form::wide_mnemonic> kWideMnemonics;

}  // namespace

std::string_view MnemonicOf(Opcode opcode) { return kMnemonics[opcode]; }
std::string_view WideMnemonicOf(Opcode opcode) { return kWideMnemonics[opcode]; }

}  // namespace floe::x86_64
