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

absl::StatusOr<const Abi*> AbiOf(std::string_view triple) {
  const Abi* abi = FindAbi(triple);
  if (abi != nullptr && IsLinuxOrBare(triple.substr(std::min(triple.find('-'), triple.size()))))
    return abi;
  return absl::UnimplementedError(Concat("unsupported target ", Quoted(triple),
                                         "; Floe compiles for Linux on ", AbiNames(" and ")));
}

absl::Status CheckVariant(const Target& target, std::string_view triple) {
  return target.check_triple != nullptr ? target.check_triple(triple) : absl::OkStatus();
}

absl::Status CheckRunsOn(const Target& host, std::string_view triple) {
  if (triple.empty()) return absl::OkStatus();
  const absl::StatusOr<const Abi*> abi = AbiOf(triple);
  if (!abi.ok()) return abi.status();
  if (*abi == &host.abi) return CheckVariant(host, triple);
  return absl::InvalidArgumentError(
      Concat("the module is for ", (*abi)->name, ", and this machine is ", host.abi.name));
}

}  // namespace

absl::StatusOr<const Target*> FindTarget(std::string_view triple) {
  if (triple.empty()) triple = DefaultAbi().triple;
  const absl::StatusOr<const Abi*> abi = AbiOf(triple);
  if (!abi.ok()) return abi.status();
  const Target* target =
      *std::ranges::find(kTargets, *abi, [](const Target* it) { return &it->abi; });
  if (absl::Status status = CheckVariant(*target, triple); !status.ok()) return status;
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

absl::StatusOr<std::unique_ptr<ModuleFile>> OpenToRun(const Target& host, std::string_view bytes,
                                                      const Limits& limits, OptimizerUse optimizer,
                                                      const bitcode::DebugReader* debug_reader) {
  auto file = OpenModule(bytes, {.triple = host.abi.triple,
                                 .limits = limits,
                                 .optimizer = optimizer,
                                 .debug_reader = debug_reader});
  if (!file.ok()) return file;
  absl::Status status = CheckRunsOn(host, (*file)->module().triple);
  if (status.ok()) status = CheckPointers(host, (*file)->module());
  if (!status.ok()) return status;
  return file;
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
