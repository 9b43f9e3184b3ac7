// The flags that set CompileOptions, in llc's syntax. The command and the API both take them, and
// docs/command.md describes them.

#ifndef FLOE_SRC_PIPELINE_FLAGS_H_
#define FLOE_SRC_PIPELINE_FLAGS_H_

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "src/pipeline/options.h"
#include "src/support/strings.h"

namespace floe {

// What is wrong with a flag's value; empty if nothing is.
using FlagFault = std::string;

// An argument that starts with one dash or two.
struct FlagUse {
  explicit FlagUse(std::string_view argument);

  absl::Status LacksValue(std::string_view syntax) const;
  absl::Status Judge(const FlagFault& fault) const;

  std::string_view argument;
  std::string_view name;
  std::optional<std::string_view> value;  // What follows an equals sign, or the O of -O2.
};

template <typename Settings>
struct Flag {
  // A switch's value is "true", unless one follows an equals sign.
  bool is_switch() const { return syntax.find_first_of("= ") == std::string_view::npos; }
  std::string_view name() const {
    const std::string_view rest = syntax.substr(syntax.find_first_not_of('-'));
    return rest.substr(0, rest.find_first_of("= "));
  }
  absl::Status Apply(const FlagUse& use, Settings& settings) const {
    if (!use.value && !is_switch()) return use.LacksValue(syntax);
    return use.Judge(set(use.value.value_or("true"), settings));
  }

  std::string_view syntax;
  FlagFault (*set)(std::string_view value, Settings& settings);
  std::string_view help;
};

template <typename Settings>
const Flag<Settings>* FindFlag(std::span<const Flag<Settings>> flags, std::string_view name) {
  for (const Flag<Settings>& flag : flags) {
    if (flag.name() == name) return &flag;
  }
  return nullptr;
}

std::span<const Flag<CompileOptions>> CompileFlags();
// Takes one of those, with its value.
absl::Status ApplyFlag(std::string_view argument, CompileOptions& options);

// ----- Reading values -----

FlagFault SetBool(std::string_view value, bool& choice);

template <typename T>
FlagFault Choose(std::string_view value,
                 std::initializer_list<std::pair<std::string_view, T>> choices, T& choice) {
  std::string names;
  for (const auto& [name, meaning] : choices) {
    if (name == value) {
      choice = meaning;
      return {};
    }
    AppendTo(names, names.empty() ? "" : ", ", name);
  }
  return "choose from " + names;
}

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_FLAGS_H_
