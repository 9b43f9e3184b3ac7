#include "src/pipeline/targets.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/ir/module.h"
#include "src/machine/features.h"
#include "src/machine/subtarget.h"
#include "src/support/strings.h"
#include "src/target/arm32/target.h"
#include "src/target/x86_64/target.h"

namespace floe {
namespace {

constexpr const Target* kTargets[] = {&x86_64::kTarget, &arm32::kTarget};

// Fields of a triple that name no operating system.
constexpr std::string_view kNeutralFields[] = {"",    "unknown", "pc",    "none",
                                               "elf", "eabi",    "eabihf"};

// Other systems differ in their object format or their calling convention, and so does x32.
bool IsLinuxOrBare(std::string_view fields) {
  if (fields.find("-linux") != std::string_view::npos) return !fields.ends_with("x32");
  return std::ranges::all_of(std::views::split(fields, '-'), [](const auto& field) {
    return std::ranges::count(kNeutralFields, std::string_view(field.begin(), field.end())) != 0;
  });
}

// Each of the names has a space after it.
void AppendWrapped(std::string& text, std::string_view title, std::string_view names) {
  constexpr size_t kWidth = 78;
  AppendTo(text, title, "\n");
  while (!names.empty()) {
    const size_t end = names.rfind(' ', kWidth);
    AppendTo(text, "  ", names.substr(0, end), "\n");
    names.remove_prefix(end + 1);
  }
}

}  // namespace

absl::StatusOr<const Target*> FindTarget(std::string_view triple) {
  const Abi* abi = triple.empty() ? &DefaultAbi() : FindAbi(triple);
  const auto* found = std::ranges::find(kTargets, abi, [](const Target* it) { return &it->abi; });
  if (found == std::end(kTargets) ||
      !IsLinuxOrBare(triple.substr(std::min(triple.find('-'), triple.size())))) {
    return absl::UnimplementedError(Concat("unsupported target ", Quoted(triple),
                                           "; Floe compiles for Linux on ", AbiNames(" and ")));
  }
  const Target* target = *found;
  if (triple.empty() || target->check_triple == nullptr) return target;
  if (absl::Status status = target->check_triple(triple); !status.ok()) return status;
  return target;
}

absl::Status CheckPointers(const Target& target, const Module& module) {
  if (module.pointer_type.bits() == target.abi.pointer_bytes * 8U) return absl::OkStatus();
  return absl::InvalidArgumentError(Concat("the module's ", module.pointer_type.bits(),
                                           "-bit pointers don't suit ", target.abi.name));
}

absl::Status CheckCpu(const Target& target, std::string_view cpu) {
  if (cpu.empty() || cpu == "native" || IsAmong(cpu, target.cpu_names())) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Concat("unknown processor ", Quoted(cpu), " for ", target.abi.name));
}

absl::Status CheckRunsOn(const Target& host, const Module& module) {
  const absl::StatusOr<const Target*> target =
      module.triple.empty() ? &host : FindTarget(module.triple);
  if (!target.ok()) return target.status();
  if (*target == &host) return CheckPointers(host, module);
  return absl::InvalidArgumentError(
      Concat("the module is for ", (*target)->abi.name, ", and this machine is ", host.abi.name));
}

absl::StatusOr<std::string> ListProcessors(std::string_view triple) {
  const absl::StatusOr<const Target*> chosen = FindTarget(triple);
  if (!chosen.ok()) return chosen.status();
  std::string text;
  for (const Target* target : kTargets) {
    if (!triple.empty() && target != *chosen) continue;
    AppendWrapped(text, Concat(target->abi.name, " processors:"), "native " + target->cpu_names());
    AppendWrapped(text, Concat(target->abi.name, " features:"), target->feature_names());
  }
  AppendWrapped(text, "Tuning features, for any target:", TuningNames());
  return text;
}

}  // namespace floe
