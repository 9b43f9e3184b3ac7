#include "src/machine/probes.h"

#include <optional>

namespace floe {
namespace {

using Base = TableWord::Base;

// compiler-rt's XRaySledEntry has four words: the distances to the sled and to its function, then a
// byte each for the kind, for whether the function is always instrumented and for the version, and
// padding.
constexpr int32_t kSledWords = 4;
constexpr int32_t kSledVersion = 2;

int32_t SledKind(Probe probe, const XRay& xray) {
  if (probe == Probe::kEntrySled) return xray.logs_argument ? 3 : 0;
  return probe == Probe::kExitSled ? 1 : 2;
}

// `start` is the data's distance from the function's entry.
FunctionCode::Part PartOf(const InlineData& data, int64_t start, Vector<Relocation>& relocations) {
  relocations.clear();
  for (const DataFixup& fixup : data.fixups) {
    const bool is_distance = fixup.base != kNo<GlobalId>;
    const uint64_t addend = fixup.addend + (is_distance ? start + fixup.offset : 0);
    relocations.push_back({static_cast<uint32_t>(fixup.offset), static_cast<int32_t>(addend),
                           SymbolOf(fixup.target), DataRelocKind(fixup.size, is_distance),
                           Relocation::Base::kSymbol});
  }
  return {data.bytes, relocations};
}

}  // namespace

void ProbeTables::Start(const Cfg& cfg, CodeOutput& out) {
  cfg_ = &cfg;
  sleds_.clear();
  out.Bind(entry_ = out.NewLabel());
}

void ProbeTables::WriteInlineData(CodeOutput& out) {
  const InlineData& prefix = wanted().prefix;
  out.SetPrefix(PartOf(prefix, -std::ssize(prefix.bytes), prefix_relocations_),
                wanted().aligns_prefix);
  out.AddBytes(PartOf(wanted().prologue, 0, prologue_relocations_));
}

void ProbeTables::Note(Probe probe, CodeLabel label) {
  if (probe == Probe::kPatchArea) {
    const auto before = static_cast<int32_t>(wanted().patch_area->bytes_before_entry);
    patch_area_ = {-before, Base::kLabel, before != 0 ? entry_ : label};
    return;
  }
  const XRay& xray = *wanted().xray;
  sleds_.append({{0, Base::kLabel, label, true},
                 {0, Base::kLabel, entry_, true},
                 {SledKind(probe, xray) | (xray.is_forced ? 1 << 8 : 0) | kSledVersion << 16},
                 {}});
}

void ProbeTables::Finish(CodeOutput& out) {
  const uint8_t word_bytes = cfg_->abi().pointer_bytes;
  if (!sleds_.empty()) {
    const auto num_words = static_cast<int32_t>(sleds_.size());
    const bool is_absolute = wanted().xray->has_absolute_index;
    index_[0] = {.base = Base::kFirstTable, .is_distance = !is_absolute};
    index_[1] = is_absolute ? TableWord{num_words * word_bytes, Base::kFirstTable}
                            : TableWord{num_words / kSledWords};
    out.AddTable({"xray_instr_map", false}, sleds_, word_bytes);
    out.AddTable({"xray_fn_idx", is_absolute}, index_, word_bytes);
  }
  if (const std::optional<PatchArea>& area = wanted().patch_area)
    out.AddTable({area->section, true}, {&patch_area_, 1}, word_bytes);
}

}  // namespace floe
