#include "src/target/arm32/isa/forms.h"

#include "src/machine/ir/form_table.h"
#include "src/target/arm32/isa/form_builder.h"

namespace floe::arm32 {
namespace form_builder {
namespace {

constexpr Form kForms[] = {
#define FLOE_FORM(name, ...) Form(#name, __VA_ARGS__),
#include "src/target/arm32/isa/forms.def"
#undef FLOE_FORM
};

}  // namespace
}  // namespace form_builder

using form_builder::Form;
using form_builder::kForms;

constexpr std::array<Descriptor, kNumOpcodes> kDescriptors = Column(kForms, &Form::descriptor);
constexpr std::array<Encoding, kNumOpcodes> kEncodings = Column(kForms, &Form::encoding);
constexpr std::array<uint8_t, kNumOpcodes> kFormTraits = Column(kForms, &Form::traits);
constexpr std::array<Relatives, kNumOpcodes> kRelatives = Column(kForms, &Form::relatives);
constexpr std::array<std::string_view, kNumOpcodes> kSyntaxes = Column(kForms, &Form::syntax);
constexpr std::array<Feature, kNumOpcodes> kRequiredFeatures = Column(kForms, &Form::feature);

constexpr WordColumn<kForms, &Form::name> kNames;
constexpr FormTable kFormTable = {kDescriptors, kNames.words()};

}  // namespace floe::arm32
