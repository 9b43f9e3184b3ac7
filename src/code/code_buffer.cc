#include "src/code/code_buffer.h"

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <span>
#include <string_view>

#include "src/code/bytes.h"
#include "src/support/bits.h"
#include "src/support/check.h"

namespace floe {
namespace {

// Real code settles in three or four rounds. A chain of branches, each pushed out of range by the
// next, would take one for each branch.
constexpr int kMaxRelaxationRounds = 12;

constexpr size_t kInitialBytes = 4096;
constexpr unsigned kTableEntryLog2 = 2;

}  // namespace

void CodeBuffer::Reset() {
  cursor_ = bytes_.data();
  code_align_log2_ = data_align_log2_ = 0;
  labels_.Clear();
  fragments_.clear();
  symbol_fields_.clear();
  label_fields_.clear();
  frame_steps_.clear();
  frame_program_.clear();
  exports_.clear();
  data_runs_.clear();
  features_ = 0;
  data_.clear();
  table_entries_.clear();
  lsda_source_ = {};
  prefix_ = {};
  tables_.clear();
}

void CodeBuffer::Grow() {
  const size_t used = cursor_ - bytes_.data();
  Check(used < (size_t{1} << 29), "a function's code exceeds 512 MiB");
  bytes_.resize_for_overwrite(std::max(2 * bytes_.size(), kInitialBytes));
  cursor_ = bytes_.begin() + used;
  limit_ = bytes_.end();
}

void CodeBuffer::Align(unsigned align_log2, unsigned max_skip, PadFunction pad) {
  assert(align_log2 <= kMaxAlignLog2);
  pad_ = pad;
  code_align_log2_ = std::max<uint8_t>(code_align_log2_, align_log2);
  fragments_.push_back(
      {.offset = PositionOf(cursor_).offset,
       .align_log2 = static_cast<uint8_t>(align_log2),
       .max_skip = static_cast<uint8_t>(std::min<uint64_t>(max_skip, LowMask(align_log2)))});
}

void CodeBuffer::AddBytes(const FunctionCode::Part& part) {
  while (static_cast<size_t>(limit_ - cursor_) < part.bytes.size()) Grow();
  for (const Relocation& item : part.relocations)
    Relocate(cursor_ + item.offset, item.kind, item.symbol, item.addend);
  cursor_ = std::ranges::copy(part.bytes, cursor_).out;
}

void CodeBuffer::BindInData(CodeLabel label, unsigned align_log2) {
  data_align_log2_ = std::max<uint8_t>(data_align_log2_, align_log2);
  data_.resize(AlignUp(data_.size(), uint64_t{1} << align_log2));
  labels_[label] = {static_cast<uint32_t>(data_.size()), kInData};
}

void CodeBuffer::AddConstant(CodeLabel label, std::span<const uint8_t> bytes, unsigned align_log2) {
  BindInData(label, align_log2);
  data_.append(bytes.begin(), bytes.end());
}

void CodeBuffer::AddJumpTable(CodeLabel label, std::span<const CodeLabel> targets) {
  BindInData(label, kTableEntryLog2);
  for (const CodeLabel target : targets) {
    table_entries_.push_back({static_cast<uint32_t>(data_.size()), labels_[label].offset, target});
    AppendNumber(0, 1 << kTableEntryLog2, data_);
  }
}

// ----- Relaxation -----

// Every branch starts short, and once lengthened stays so. Each round is linear in the fragments.
void CodeBuffer::SizeFragments() {
  shifts_.resize_for_overwrite(fragments_.size() + 1);
  shifts_[0] = 0;
  for (int round = 0; round < kMaxRelaxationRounds; ++round) {
    ComputeShifts();
    if (!LengthenFarBranches()) return;
  }
  LengthenDoubtfulBranches();
  ComputeShifts();
}

// Sizes the alignments, given the branches.
void CodeBuffer::ComputeShifts() {
  uint32_t shift = 0;
  uint32_t* next = shifts_.data();
  for (Fragment& fragment : fragments_) {
    if (!fragment.is_branch()) {
      const uint32_t padding = -(fragment.offset + shift) & LowMask(fragment.align_log2);
      fragment.size = padding <= fragment.max_skip ? padding : 0;
    }
    *++next = shift += fragment.size;
  }
}

bool CodeBuffer::LengthenFarBranches() {
  bool changed = false;
  for (uint32_t i = 0; i < fragments_.size(); ++i) {
    Fragment& fragment = fragments_[i];
    while (fragment.is_branch() && fragment.form->longer != nullptr && !Reaches(i)) {
      fragment.form = fragment.form->longer;
      fragment.size = fragment.form->size;
      changed = true;
    }
  }
  return changed;
}

// Leaves short only the branches that would be in range with every fragment at its largest.
void CodeBuffer::LengthenDoubtfulBranches() {
  for (uint32_t i = 0; i < fragments_.size(); ++i) {
    uint8_t largest = fragments_[i].max_skip;
    for (const BranchForm* form = fragments_[i].form; form != nullptr; form = form->longer) {
      largest = form->size;
    }
    shifts_[i + 1] = shifts_[i] + largest;
  }
  LengthenFarBranches();
}

// ----- Finishing -----

void CodeBuffer::WriteFragment(uint32_t index, uint8_t* at) const {
  const Fragment& fragment = fragments_[index];
  if (!fragment.is_branch()) return pad_({at, fragment.size});
  Check(fragment.form->longer != nullptr || Reaches(index), "a branch is out of range");
  fragment.form->write(fragment.operands, static_cast<int32_t>(Displacement(index)), at);
}

std::span<uint8_t> CodeBuffer::CopyCode(Arena& arena) const {
  const std::span<uint8_t> code = arena.NewArray<uint8_t>(FinalOffset(PositionOf(cursor_)));
  const uint8_t* from = bytes_.data();
  uint8_t* to = code.data();
  for (uint32_t i = 0; i < fragments_.size(); ++i) {
    const uint8_t* fragment_start = bytes_.data() + fragments_[i].offset;
    to = std::copy(from, fragment_start, to);
    from = fragment_start;
    WriteFragment(i, to);
    to += fragments_[i].size;
  }
  std::copy<const uint8_t*>(from, cursor_, to);
  return code;
}

FunctionCode::Part CodeBuffer::FinishCode(Arena& arena) {
  const std::span<uint8_t> code = CopyCode(arena);
  relocations_.clear();
  for (const SymbolField& field : symbol_fields_) {
    relocations_.push_back({FinalOffset(field.position), field.addend, field.symbol, field.kind,
                            Relocation::Base::kSymbol});
  }
  for (const LabelField& field : label_fields_) {
    const uint32_t offset = FinalOffset(field.position);
    const Position target = labels_[field.label];
    const bool is_in_data = field.writer == nullptr && target.num_fragments == kInData;
    const auto addend =
        static_cast<int32_t>((is_in_data ? target.offset : FinalOffset(target)) + field.addend);
    if (field.writer != nullptr) {
      field.writer(static_cast<int32_t>(addend - offset), &code[offset]);
    } else if (field.kind == RelocKind::kRelative32 && !is_in_data) {
      StoreNumber(&code[offset], addend - offset, sizeof(int32_t));
    } else {
      relocations_.push_back({offset, addend, kNo<SymbolId>, field.kind,
                              is_in_data ? Relocation::Base::kData : Relocation::Base::kCode});
    }
  }
  return {code, arena.Copy(relocations_), code_align_log2_};
}

FunctionCode::Part CodeBuffer::FinishData(Arena& arena) const {
  const std::span<Relocation> relocations = arena.NewArray<Relocation>(table_entries_.size());
  std::ranges::transform(table_entries_, relocations.begin(), [&](const TableEntry& entry) {
    // The relocation counts from the entry; the addend moves that back to the table's start.
    const int32_t addend = FinalOffset(labels_[entry.target]) + (entry.offset - entry.table_offset);
    return Relocation{entry.offset, addend, kNo<SymbolId>, RelocKind::kRelative32,
                      Relocation::Base::kCode};
  });
  return {arena.Copy(data_), relocations, data_align_log2_};
}

std::span<const FunctionCode::Table> CodeBuffer::FinishTables(Arena& arena) {
  const std::span<FunctionCode::Table> tables = arena.NewArray<FunctionCode::Table>(tables_.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const auto& [section, words, size] = tables_[i];
    const std::span<uint8_t> bytes = arena.NewArray<uint8_t>(words.size() * size);
    relocations_.clear();
    uint32_t offset = 0;
    for (const TableWord& word : words) {
      const RelocKind kind = DataRelocKind(size, word.is_distance);
      if (word.base == TableWord::Base::kNone) {
        StoreNumber(&bytes[offset], word.number, size);
      } else if (word.base == TableWord::Base::kLabel) {
        const auto addend = static_cast<int32_t>(FinalOffset(labels_[word.label]) + word.number);
        relocations_.push_back({offset, addend, kNo<SymbolId>, kind, Relocation::Base::kCode});
      } else {
        relocations_.push_back(
            {offset, word.number, kNo<SymbolId>, kind, Relocation::Base::kFirstTable});
      }
      offset += size;
    }
    tables[i] = {{arena.CopyText(section.name), section.is_writable},
                 {bytes, arena.Copy(relocations_), static_cast<uint8_t>(Log2(size))}};
  }
  return tables;
}

std::span<const uint8_t> CodeBuffer::FinishFrameProgram(Arena& arena) {
  frame_program_.clear();
  uint32_t reached = 0;
  for (const FrameStep& step : frame_steps_) {
    const uint32_t offset = FinalOffset(step.position);
    EncodeCfiAdvance(offset - reached, frame_program_);
    EncodeCfi(step.directive, frame_program_);
    reached = offset;
  }
  return arena.Copy(frame_program_);
}

FunctionCode CodeBuffer::Finish(std::span<const std::string_view> helpers, Arena& arena) {
  SizeFragments();
  const std::span<LabelDefinition> labels = arena.NewArray<LabelDefinition>(exports_.size());
  std::ranges::transform(exports_, labels.begin(), [&](const Export& item) {
    return LabelDefinition{item.symbol, FinalOffset(labels_[item.label])};
  });
  const std::span<std::string_view> helper_names = arena.Copy(helpers);
  for (std::string_view& name : helper_names) name = arena.CopyText(name);
  const ExceptionTable* const exceptions = lsda_source_.table;
  const auto offset_of = [this](CodeLabel label) { return OffsetOf(label); };
  const std::span<const uint8_t> own_program = arena.Copy(frame_program_);
  const std::span<const uint8_t> dwarf_program = FinishFrameProgram(arena);
  return {.code = FinishCode(arena),
          .data = FinishData(arena),
          .personality = exceptions != nullptr ? exceptions->personality : kNo<GlobalId>,
          .lsda = exceptions != nullptr ? lsda_.Encode(lsda_source_, offset_of, arena)
                                        : FunctionCode::Part(),
          .data_runs = arena.Copy(data_runs_),
          .features = features_,
          .frame_program = own_program.empty() ? dwarf_program : own_program,
          .debug_frame_program = dwarf_program,
          .labels = labels,
          .helpers = helper_names,
          .prefix = {arena.Copy(prefix_.bytes), arena.Copy(prefix_.relocations)},
          .aligns_prefix = aligns_prefix_,
          .tables = FinishTables(arena)};
}

}  // namespace floe
