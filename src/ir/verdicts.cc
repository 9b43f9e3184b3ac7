#include "src/ir/verdicts.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/str_split.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr Verdict kVerdicts[] = {
#define FLOE_HONOURED(subject, name, request) {Subject::k##subject, Request::k##request, name},
#define FLOE_IN_TARGET(subject, names)
#define FLOE_HARMLESS(subject, names, reason)
#define FLOE_REFUSED(subject, name, origin) {Subject::k##subject, Request::kRefused, name, origin},
#include "src/ir/verdicts.def"
#undef FLOE_HONOURED
#undef FLOE_IN_TARGET
#undef FLOE_HARMLESS
#undef FLOE_REFUSED
};
static_assert(std::ranges::is_sorted(kVerdicts, {}, &Verdict::subject));

// Every client judges features, and only a reader of files judges the rest.
constexpr auto kFeatureVerdicts = [] {
  std::array<Verdict, std::ranges::count(kVerdicts, Subject::kFeature, &Verdict::subject)> rows;
  std::ranges::copy(std::ranges::equal_range(kVerdicts, Subject::kFeature, {}, &Verdict::subject),
                    rows.begin());
  return rows;
}();

constexpr Verdict kIgnored;

const Verdict& FindAmong(std::span<const Verdict> rows, std::string_view name) {
  const auto found = std::ranges::find(rows, name, &Verdict::name);
  return found == rows.end() ? kIgnored : *found;
}

std::string_view NameOf(Subject subject) {
  switch (subject) {
    case Subject::kKeyword:
    case Subject::kAttribute: return "attribute ";
    case Subject::kModuleFlag: return "module flag ";
    case Subject::kNamedMetadata:
    case Subject::kAttachment: return "metadata !";
    case Subject::kFeature: return "target feature ";
  }
  return {};
}

template <typename Visitor>
void JudgeFeatures(std::string_view features, Visitor visit) {
  for (const absl::string_view item : absl::StrSplit(ForAbseil(features), ',')) {
    visit(FindAmong(kFeatureVerdicts, FromAbseil(item)));
  }
}

}  // namespace

std::string Verdict::Describe() const { return Concat(NameOf(subject), name, ", from ", origin); }

const Verdict& Judge(Subject subject, std::string_view name) {
  return FindAmong(std::ranges::equal_range(kVerdicts, subject, {}, &Verdict::subject), name);
}

const Verdict* FindRefusedFeature(std::string_view features) {
  const Verdict* refused = nullptr;
  JudgeFeatures(features, [&](const Verdict& verdict) {
    if (verdict.request == Request::kRefused && refused == nullptr) refused = &verdict;
  });
  return refused;
}

std::string RestrictionsAmong(std::string_view features) {
  std::string list;
  JudgeFeatures(features, [&](const Verdict& verdict) {
    if (verdict.request == Request::kRestriction) AppendTo(list, verdict.name, ",");
  });
  return list;
}

}  // namespace floe
