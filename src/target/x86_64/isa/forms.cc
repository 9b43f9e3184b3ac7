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
constexpr std::array<Syntax, kNumOpcodes> kSyntaxes = Column(kForms, &Form::syntax);
constexpr std::array<Feature, kNumOpcodes> kRequiredFeatures = Column(kForms, &Form::feature);
constexpr std::array<uint8_t, kNumOpcodes> kAccessBytes = [] {
  std::array<uint8_t, kNumOpcodes> bytes = Column(kForms, &Form::access_bytes);
  for (const Descriptor& form : kDescriptors) {
    if (form.twin_bytes != 0) bytes[IndexOf(form.memory_twin)] = form.twin_bytes;
  }
  return bytes;
}();

}  // namespace floe::x86_64
