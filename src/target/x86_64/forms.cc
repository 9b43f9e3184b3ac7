#include "src/target/x86_64/forms.h"

#include <iterator>

#include "src/target/x86_64/form_builder.h"

namespace floe::x86_64 {
namespace form_builder {
namespace {

constexpr Form kTargetForms[] = {
#define FLOE_FORM(name, ...) Form(#name, __VA_ARGS__),
#include "src/target/x86_64/forms.def"
#undef FLOE_FORM
};

// The rows are split into tables, so that each reader has only its own facts in the cache.
template <typename T>
constexpr std::array<T, kNumOpcodes> Column(T Form::* member) {
  std::array<T, kNumOpcodes> column = {};
  unsigned next = 0;
  for (const Descriptor& generic : kGenericDescriptors) column[next++] = Form(generic).*member;
  for (const Form& form : kTargetForms) column[next++] = form.*member;
  return column;
}

static_assert(std::size(kGenericDescriptors) + std::size(kTargetForms) == kNumOpcodes);

}  // namespace
}  // namespace form_builder

using form_builder::Column;
using form_builder::Form;

constexpr std::array<Descriptor, kNumOpcodes> kDescriptors = Column(&Form::descriptor);
constexpr std::array<Encoding, kNumOpcodes> kEncodings = Column(&Form::encoding);
constexpr std::array<Syntax, kNumOpcodes> kSyntaxes = Column(&Form::syntax);
constexpr std::array<Feature, kNumOpcodes> kRequiredFeatures = Column(&Form::feature);

}  // namespace floe::x86_64
