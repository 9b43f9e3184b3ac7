// All that a user can choose about a compilation.

#ifndef FLOE_SRC_PIPELINE_OPTIONS_H_
#define FLOE_SRC_PIPELINE_OPTIONS_H_

#include <any>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "src/code/section_options.h"
#include "src/input/module_file.h"
#include "src/ir/limits.h"
#include "src/machine/policy.h"
#include "src/pipeline/pass_table.h"

namespace floe {

class Describer;
struct Inspector;

// The default is by frequency when optimising, and otherwise close to the input's order.
enum class BlockOrdering : uint8_t { kDefault, kDominator, kStructured, kFrequency };

struct CompileOptions {
  PassSet EnabledPasses() const { return passes.Enabled(optimize, disabled); }
  OptimizerUse optimizer_use() const {
    return optimize ? optimizer : OptimizerUse::kOnlyForcedInlining;
  }

  // The client's table, which the flags refer to, and whatever its own passes need to know.
  PassTable passes = PassTable();
  std::any pass_context;

  bool optimize = true;
  OptimizerUse optimizer = OptimizerUse::kIfUnoptimized;  // When optimising.
  BlockOrdering block_order = BlockOrdering::kDefault;
  Policy::Relocation relocation = Policy::Relocation::kPic;
  SectionOptions sections;
  bool strips_debug = false;
  std::shared_ptr<Describer> (*new_describer)() = nullptr;  // Debug information needs it.

  // Each is empty to follow the module. A cpu replaces a function's own cpu and features;
  // `features` are applied last.
  std::string triple;
  std::string cpu;
  std::string features;
  std::string_view default_cpu;  // For functions that name none.

  // For testing: schedules every region, and picks among the ready instructions at random.
  std::optional<uint32_t> random_schedule_seed;

  // 0 means one for each available core, or fewer for a small module. The output is the same.
  unsigned threads = 0;

  Limits limits;     // For bitcode.
  PassSet disabled;  // Only optional passes.

  const Inspector* inspector = nullptr;  // What follows needs it.
  bool verify = false;
  bool time_passes = false;
  // Any of these makes the compilation use one thread, so that dumps come in the module's order.
  PassSet print_after;
  std::function<void(std::string_view)> print;

  std::string dot_cfg;  // The function to draw, if any.
  std::string dot_dag;
  std::function<void(const std::string& file_name, std::string_view contents)> save;
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_OPTIONS_H_
