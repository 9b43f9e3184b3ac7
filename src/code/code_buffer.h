// Collects one function's machine code, and settles its labels and branch sizes at the end.
//
// Branches and alignments, whose sizes aren't known yet, take no room in the buffer: they are
// listed beside it as fragments. Finish sizes those and copies the code out around them, once. The
// target says which forms a branch has, and how to pad.
//
//   uint8_t* at = buffer.Reserve();
//   *at++ = kCallOpcode;
//   buffer.Relocate(at, RelocKind::kCall, callee, addend);
//   buffer.Commit(at + kFieldSize);
//
// AssemblyText has the same calls, so an emitter can be a template over the two.

#ifndef FLOE_SRC_CODE_CODE_BUFFER_H_
#define FLOE_SRC_CODE_CODE_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "src/code/cfi.h"
#include "src/code/function_code.h"
#include "src/code/lsda.h"
#include "src/ir/symbol.h"
#include "src/support/arena.h"
#include "src/support/bits.h"
#include "src/support/check.h"
#include "src/support/id.h"

namespace floe {

// A place in a function's code or in its read-only data. It may be used before it is defined.
enum class CodeLabel : uint32_t {};

// One way to encode a branch, as one instruction or as several. Relaxation starts from the
// shortest.
struct BranchForm {
  uint8_t size;
  uint8_t displacement_bits;  // As a signed number of bytes, whatever its field's unit is.
  uint8_t bias;               // How far before the form's end the displacement counts from.
  // `operands` are the target's own: a condition, perhaps, or a register and a bit to test.
  void (*write)(uint32_t operands, int32_t displacement, uint8_t* at);
  const BranchForm* longer = nullptr;  // It reaches at least as far.
};

// Fills the bytes with instructions that do nothing.
using PadFunction = void (*)(std::span<uint8_t> bytes);
// Puts a distance into an instruction's own kind of field.
using FieldWriter = void (*)(int32_t distance, uint8_t* field);

// A word of a FunctionCode::Table: `number`, plus an address if it has a base.
struct TableWord {
  enum class Base : uint8_t { kNone, kLabel, kFirstTable };

  int32_t number = 0;
  Base base = Base::kNone;
  CodeLabel label = {};
  bool is_distance = false;  // From the word itself.
};

class CodeBuffer {
 public:
  static constexpr size_t kReservedBytes = 64;
  static constexpr uint8_t kMaxAlignLog2 = 7;

  CodeBuffer() = default;
  CodeBuffer(const CodeBuffer&) = delete;
  CodeBuffer& operator=(const CodeBuffer&) = delete;

  // Empties the buffer for another function, and keeps the storage.
  void Reset();
  // All of the result lives in `arena`. `helpers` are the names that the helper symbols stand for.
  FunctionCode Finish(std::span<const std::string_view> helpers, Arena& arena);
  // Once it has finished.
  uint32_t OffsetOf(CodeLabel label) const { return FinalOffset(labels_[label]); }

  // ----- Instructions -----

  // Gives kReservedBytes of room at the end of the code. Commit keeps those before `end`.
  uint8_t* Reserve() {
    if (static_cast<size_t>(limit_ - cursor_) < kReservedBytes) [[unlikely]] {
      Grow();
    }
    return cursor_;
  }
  void Commit(uint8_t* end) { cursor_ = end; }

  // These name a field of the instruction that is being written. The caller zeroes it.
  void Relocate(const uint8_t* field, RelocKind kind, SymbolId symbol, int32_t addend) {
    symbol_fields_.push_back({PositionOf(field), symbol, addend, kind});
  }
  // A RelocKind::kRelative32 to a label in the code is filled in at once, and leaves no relocation.
  void Relocate(const uint8_t* field, RelocKind kind, CodeLabel label, int32_t addend) {
    label_fields_.push_back({PositionOf(field), label, addend, nullptr, kind});
  }
  // For a label in the code. `writer` is given label + addend - the field's address.
  void ReferToLabel(const uint8_t* field, CodeLabel label, int32_t addend, FieldWriter writer) {
    label_fields_.push_back({PositionOf(field), label, addend, writer, RelocKind::kNone});
  }

  // ----- Labels and layout: only between instructions -----

  // Labels are numbered from 0, in the order of their making.
  CodeLabel NewLabel() { return labels_.Add(kUnbound); }
  IdRange<CodeLabel> NewLabels(uint32_t count) {
    const CodeLabel first{labels_.size()};
    labels_.Resize(labels_.size() + count, kUnbound);
    return {first, count};
  }
  void Bind(CodeLabel label) { labels_[label] = PositionOf(cursor_); }
  // Defines a global of GlobalKind::kLabel as the address of a label in the code.
  void BindSymbol(GlobalId symbol, CodeLabel label) { exports_.push_back({symbol, label}); }

  // The forms must last until Finish.
  void Branch(const BranchForm& shortest, uint32_t operands, CodeLabel target) {
    fragments_.push_back({.form = &shortest,
                          .offset = PositionOf(cursor_).offset,
                          .target = target,
                          .operands = operands,
                          .size = shortest.size});
  }
  // Pads to a multiple of 2^align_log2, unless that takes more than `max_skip` bytes.
  void Align(unsigned align_log2, unsigned max_skip, PadFunction pad);

  // The directive holds from the end of the last instruction.
  void Frame(Cfi directive) { frame_steps_.push_back({PositionOf(cursor_), directive}); }
  // Instead of those, for a target that has its own instructions for unwinding.
  void SetFrameProgram(std::span<const uint8_t> program) {
    frame_program_.assign(program.begin(), program.end());
  }
  void SetFeatures(uint32_t features) { features_ = features; }
  // The next `size` bytes are not instructions. Only for code that has no fragments.
  void MarkData(uint32_t size) { data_runs_.push_back({PositionOf(cursor_).offset, size}); }

  // ----- Read-only data, which these define `label` as the start of -----

  void AddConstant(CodeLabel label, std::span<const uint8_t> bytes, unsigned align_log2);
  // Each entry has 32 bits, and holds its target's address less the table's.
  void AddJumpTable(CodeLabel label, std::span<const CodeLabel> targets);

  // Gives the function an exception table. What `source` refers to must last until Finish.
  void AddLsda(const LsdaSource& source) { lsda_source_ = source; }

  // ----- Instrumentation. What each is given must last until Finish. -----

  // The parts' relocations are in order, and are those of plain data against globals.
  void SetPrefix(const FunctionCode::Part& prefix, bool is_aligned) {
    prefix_ = prefix;
    aligns_prefix_ = is_aligned;
  }
  // Appends to the code.
  void AddBytes(const FunctionCode::Part& part);
  void AddTable(TableSection section, std::span<const TableWord> words, uint8_t word_bytes) {
    tables_.push_back({section, words, word_bytes});
  }

 private:
  // A place in the buffer. It follows exactly `num_fragments` fragments, which orders those at one
  // offset.
  struct Position {
    uint32_t offset;
    uint32_t num_fragments;
  };
  // In place of num_fragments.
  static constexpr uint32_t kInData = ~uint32_t{0} - 1;
  static constexpr Position kUnbound = {0, ~uint32_t{0}};

  // A branch, or without a form an alignment.
  struct Fragment {
    bool is_branch() const { return form != nullptr; }

    const BranchForm* form = nullptr;
    uint32_t offset;
    CodeLabel target = kNo<CodeLabel>;
    uint32_t operands = 0;
    uint8_t size = 0;
    uint8_t align_log2 = 0;
    uint8_t max_skip = 0;
  };
  struct SymbolField {
    Position position;
    SymbolId symbol;
    int32_t addend;
    RelocKind kind;
  };
  struct LabelField {
    Position position;
    CodeLabel label;
    int32_t addend;
    FieldWriter writer;
    RelocKind kind;
  };
  struct TableEntry {
    uint32_t offset;
    uint32_t table_offset;
    CodeLabel target;
  };
  struct FrameStep {
    Position position;
    Cfi directive;
  };
  struct Table {
    TableSection section;
    std::span<const TableWord> words;
    uint8_t word_bytes;
  };
  struct Export {
    GlobalId symbol;
    CodeLabel label;
  };

  Position PositionOf(const uint8_t* at) const {
    return {static_cast<uint32_t>(at - bytes_.data()), static_cast<uint32_t>(fragments_.size())};
  }
  uint32_t FinalOffset(Position position) const {
    Check(position.num_fragments < kInData, "a label in the code was never bound");
    return position.offset + shifts_[position.num_fragments];
  }

  // Of a branch, given the shifts of the moment.
  int64_t Displacement(uint32_t fragment) const {
    const Fragment& branch = fragments_[fragment];
    const uint32_t end = branch.offset + shifts_[fragment + 1];
    return int64_t{FinalOffset(labels_[branch.target])} - end + branch.form->bias;
  }
  bool Reaches(uint32_t fragment) const {
    return FitsSigned(Displacement(fragment), fragments_[fragment].form->displacement_bits);
  }

  void Grow();
  void BindInData(CodeLabel label, unsigned align_log2);
  void SizeFragments();
  void ComputeShifts();
  bool LengthenFarBranches();
  void LengthenDoubtfulBranches();
  std::span<uint8_t> CopyCode(Arena& arena) const;
  void WriteFragment(uint32_t index, uint8_t* at) const;
  FunctionCode::Part FinishCode(Arena& arena);
  FunctionCode::Part FinishData(Arena& arena) const;
  std::span<const FunctionCode::Table> FinishTables(Arena& arena);
  std::span<const uint8_t> FinishFrameProgram(Arena& arena);

  Vector<uint8_t> bytes_;  // Its size is the room; the code ends at cursor_.
  uint8_t* cursor_ = bytes_.data();
  uint8_t* limit_ = cursor_;
  uint8_t code_align_log2_ = 0;
  PadFunction pad_ = nullptr;

  IdVector<CodeLabel, Position> labels_;
  Vector<Fragment> fragments_;
  Vector<uint32_t> shifts_;  // The total size of the first i fragments.
  Vector<SymbolField> symbol_fields_;
  Vector<LabelField> label_fields_;
  Vector<FrameStep> frame_steps_;
  Vector<uint8_t> frame_program_;
  Vector<Export> exports_;
  Vector<DataRun> data_runs_;
  uint32_t features_ = 0;

  Vector<uint8_t> data_;
  uint8_t data_align_log2_ = 0;
  Vector<TableEntry> table_entries_;
  LsdaSource lsda_source_;
  FunctionCode::Part prefix_;
  bool aligns_prefix_ = false;
  Vector<Table> tables_;

  // Scratch for Finish.
  Vector<Relocation> relocations_;
  LsdaBuilder lsda_;
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_CODE_BUFFER_H_
