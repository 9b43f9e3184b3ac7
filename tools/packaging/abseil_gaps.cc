// What the parts of Abseil that seal.sh takes need from the parts that it leaves out.
//
// A status calls Cord only for its payloads, and Floe's own statuses have none. Abseil's
// conversions of integers share a section with its parser of floats, for which Floe has
// std::from_chars.

#include <stdexcept>
#include <string>

#include "absl/base/internal/throw_delegate.h"
#include "absl/strings/charconv.h"
#include "absl/strings/cord.h"
#include "src/support/check.h"

namespace {

[[noreturn]] void NoCord() { floe::Bug("the package's libraries have no absl::Cord"); }
[[noreturn]] void NoFloats() { floe::Bug("the package's libraries have no absl::from_chars"); }

}  // namespace

void absl::base_internal::ThrowStdOutOfRange(const char* what) { throw std::out_of_range(what); }
void absl::base_internal::ThrowStdLengthError(const char* what) { throw std::length_error(what); }

absl::Cord::operator std::string() const { NoCord(); }
bool absl::Cord::EqualsImpl(const Cord&, size_t) const { NoCord(); }
void absl::Cord::DestroyCordSlow() { NoCord(); }
void absl::Cord::InlineRep::UnrefTree() { NoCord(); }
void absl::cord_internal::CordzInfo::MaybeTrackCordImpl(InlineData&, const InlineData&,
                                                        MethodIdentifier) {
  NoCord();
}

absl::from_chars_result absl::from_chars(const char*, const char*, float&, chars_format) {
  NoFloats();
}
absl::from_chars_result absl::from_chars(const char*, const char*, double&, chars_format) {
  NoFloats();
}
