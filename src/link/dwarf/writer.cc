#include "src/link/dwarf/writer.h"
#include <algorithm>
#include <utility>
#include "src/code/cfi.h"
#include "src/ir/dwarf.h"
#include "src/link/dwarf/range_lists.h"
#include "src/support/bits.h"

namespace floe::dwarf {
namespace {

// Real programs take about two steps for each.
constexpr int64_t kStepsForEachNode = 16;
constexpr int64_t kStepsForEachRow = 64;
constexpr int64_t kFreeSteps = 1 << 20;

// In version 5, these open with a header, which the units share.
constexpr Section kTables[] = {Section::kStringOffsets, Section::kAddresses, Section::kRanges,
                               Section::kLocations};
constexpr uint32_t kTableHeaderBytes = 8;

bool HoldsLists(Section section) {
  return section == Section::kRanges || section == Section::kLocations;
}

}  // namespace

Writer::Writer(const ModuleSymbols& module, const ElfTarget& target, Output output)
    : target_(target),
      context_{module, *module.debug, output},
      tree_(context_),
      declarations_(context_, tree_),
      instances_(context_, tree_, declarations_) {
  context_.budget = kFreeSteps + kStepsForEachNode * static_cast<int64_t>(module.debug->size());
  if (context_.version >= 5) StartTables();
  if (output != Output::kMemory) tree_.Reserve();
}

void Writer::StartTables() {
  for (const Section section : kTables) {
    Bytes& out = context_.sections[section];
    out.StartLength();
    out.AddNumber(context_.version, 2);
    out.AddNumber(section == Section::kStringOffsets ? 0 : context_.address_bytes, 2);
    // Lists are named by their offsets, so there is no index of them.
    if (HoldsLists(section)) out.AddNumber(0, 4);
  }
}

void Writer::EndTables() {
  for (const Section section : kTables) {
    Bytes& out = context_.sections[section];
    out.EndLength(0);
    if (HoldsLists(section) && out.size() == kTableHeaderBytes + 4) out.Clear();
  }
}

void Writer::AddFunction(GlobalId symbol, const FunctionDebugInfo* info) {
  if (info == nullptr || !context_.Spend(0)) return;
  const CompiledFunction function = {symbol, *info};
  const UnitId unit = declarations_.UnitOf(context_.debug.Get<DiSubprogram>(info->subprogram).unit);
  if (unit == kNo<UnitId> || function.end() == 0) return;
  context_.budget +=
      kStepsForEachRow * static_cast<int64_t>(info->rows.size() + info->variables.size());
  const uint32_t index = functions_.size();
  functions_.push_back(function);
  if (context_.version >= 5) context_.AddAddress(symbol, 0, context_.sections[Section::kAddresses]);
  declarations_.units()[unit].functions.push_back(index);
  declarations_.units()[unit].lines.AddFunction(function);
  instances_.Describe(function, unit, index);
}

void Writer::AddFunction(const FunctionCode& function) {
  AddFunction(function.symbol, function.debug);
  if (target_.abi->unwinding != Unwinding::kEhFrame) AddFrame(function);
}

// All functions share one common entry, at the start.
void Writer::AddFrame(const FunctionCode& function) {
  constexpr uint8_t kFrameVersion = 1;
  Bytes& out = context_.sections[Section::kFrames];
  const auto end_entry = [&](uint32_t length) {
    out.bytes.resize(AlignUp(out.size(), context_.address_bytes));  // Zero is DW_CFA_nop.
    out.EndLength(length);
  };
  if (out.size() == 0) {
    const uint32_t length = out.StartLength();
    out.AddNumber(UINT32_MAX, 4);
    out.bytes.append({kFrameVersion, '\0', kCfiCodeFactor, kCfiDataFactor & 0x7f,
                      target_.return_address_column});
    for (const Cfi directive : target_.entry_frame) EncodeCfi(directive, out.bytes);
    end_entry(length);
  }
  const uint32_t length = out.StartLength();
  out.AddOffset(Section::kFrames, 0);
  context_.AddAddress(function.symbol, 0, out);
  out.AddNumber(function.code.bytes.size(), context_.address_bytes);
  out.bytes.append(function.debug_frame_program.begin(), function.debug_frame_program.end());
  end_entry(length);
}

void Writer::DescribeUnit(UnitId id) {
  const Declarations::Unit& unit = declarations_.units()[id];
  const auto& file = context_.debug.Get<DiFile>(unit.node->file);
  tree_.Start(tree_.root(id), DW_TAG_compile_unit);
  if (context_.version >= 5) {
    tree_.AddOffset(DW_AT_str_offsets_base, Section::kStringOffsets, kTableHeaderBytes);
    tree_.AddOffset(DW_AT_addr_base, Section::kAddresses, kTableHeaderBytes);
  }
  tree_.AddString(DW_AT_producer, unit.node->producer);
  tree_.Add(DW_AT_language, DW_FORM_data2).AddNumber(unit.node->language, 2);
  tree_.AddString(DW_AT_name, file.name);
  tree_.AddString(DW_AT_comp_dir, file.directory);
  tree_.AddOffset(DW_AT_stmt_list, Section::kLines, context_.sections[Section::kLines].size());
  unit.lines.Write();
  if (unit.functions.empty()) return;

  // A range for each function, since the linker may move or discard any.
  RangeList list(context_, Section::kRanges);
  for (const uint32_t index : unit.functions)
    list.AddWhole(functions_[index].symbol, functions_[index].end());
  list.End();
  tree_.Add(DW_AT_low_pc, DW_FORM_addr).AddNumber(0, context_.address_bytes);
  tree_.AddOffset(DW_AT_ranges, Section::kRanges, list.offset());
}

absl::StatusOr<Sections> Writer::Finish() {
  declarations_.Describe();
  for (const UnitId unit : declarations_.units().ids()) DescribeUnit(unit);
  if (!context_.Spend(0)) {
    return absl::ResourceExhaustedError(
        "the debug information would be out of all proportion to its metadata; use --strip-debug");
  }
  tree_.Write();
  if (context_.version >= 5) EndTables();
  const auto is_too_large = [](const Bytes& section) { return section.bytes.size() > INT32_MAX; };
  if (std::ranges::any_of(context_.sections.contents, is_too_large))
    return absl::ResourceExhaustedError("a debug section would pass 2 GiB; use --strip-debug");
  return std::move(context_.sections);
}

}  // namespace floe::dwarf
