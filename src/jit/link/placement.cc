#include "src/jit/link/placement.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "src/link/layout.h"
#include "src/support/bits.h"
#include "src/support/id.h"

namespace floe {
namespace {

// For lazy functions. The other half of what a distance can span is left to the rest.
constexpr uint64_t kMaxReserve = 1 << 30;

}  // namespace

absl::StatusOr<Mapping> PlaceTogether(std::span<LinkedModule* const> modules,
                                      SectionBounds& bounds) {
  llvm::SmallVector<const ModuleSymbols*, 1> tables;
  std::multimap<std::string_view, CodePart*> parts;  // By section, and then in the modules' order.
  for (LinkedModule* module : modules) {
    tables.push_back(&module->module());
    for (CodePart& part : module->LayOutCode(bounds, kMaxReserve / modules.size())) {
      parts.emplace(part.section, &part);
    }
  }
  const VariableLayout variables(tables, {.page_size = PageSize()});
  unsigned align_log2 = variables.align_log2();
  uint64_t code_end = 0;
  for (const auto& [section, part] : parts) {
    align_log2 = std::max(align_log2, part->block.align_log2());
    part->offset = AlignUp(code_end, uint64_t{1} << part->block.align_log2());
    code_end = part->offset + part->size();
  }
  const uint64_t data_offset = AlignUp(code_end, uint64_t{1} << variables.align_log2());
  absl::StatusOr<Pages> pages = Pages::Map(data_offset + variables.end(), align_log2);
  if (!pages.ok()) return modules[0]->WithName(pages.status());

  uint8_t* const start = pages->bytes().data();
  uint8_t* const data = start + data_offset;
  for (size_t i = 0; i < modules.size(); ++i) {
    const absl::Status status = modules[i]->Place(start, data, variables.places(i), bounds);
    if (!status.ok()) return modules[i]->WithName(status);
  }
  return Mapping{*std::move(pages), {data, data + variables.constants_end()}};
}

}  // namespace floe
