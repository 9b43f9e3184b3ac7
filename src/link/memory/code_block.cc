#include "src/link/memory/code_block.h"

#include <algorithm>
#include <cstring>

#include "src/code/arm_unwind_entry.h"
#include "src/code/bytes.h"
#include "src/code/eh_frame.h"
#include "src/code/elf_target.h"
#include "src/ir/symbol.h"
#include "src/jit/host.h"
#include "src/link/memory/pages.h"
#include "src/support/bits.h"
#include "src/support/check.h"
#include "src/support/strings.h"

namespace floe {
namespace {

using enum RelocKind;

constexpr unsigned kWordLog2 = 2;
constexpr uint8_t kZeroWord[4] = {};

bool IsBranch(RelocKind kind) { return kind == kCall || kind == kJump; }
bool UsesSlot(RelocKind kind) {
  return kind == kGot || kind == kGotRelaxable || kind == kGotRelaxablePrefix ||
         kind == kTlsGeneralDynamic;
}

}  // namespace

// ----- Layout -----

CodeBlock::CodeBlock(const Module& module, std::span<const GlobalId> ids,
                     std::span<const FunctionCode> code)
    : module_(module), ids_(ids), code_(code), offsets_(code.size()) {
  if (code.empty()) return;
  for (size_t i = 0; i < code.size(); ++i) {
    offsets_[i].code = Append(code[i].code, host::target().elf.AlignLog2Of(module.globals[ids[i]]));
    if (code[i].personality != kNo<GlobalId>) max_far_bytes_ += host::kStubBytes;
  }
  data_offset_ = far_offset_;
  for (size_t i = 0; i < code.size(); ++i) offsets_[i].data = Append(code[i].data);
  if constexpr (host::kIsArm) {
    AppendArmIndex();
  } else {
    AppendEhFrame();
  }
  Append(std::span<const uint8_t>(), Log2(host::kStubBytes));
}

uint64_t CodeBlock::Append(std::span<const uint8_t> bytes, unsigned align_log2) {
  const uint64_t offset = AlignUp(far_offset_, uint64_t{1} << align_log2);
  align_log2_ = std::max(align_log2_, align_log2);
  if (!bytes.empty()) pieces_.push_back({offset, bytes});
  far_offset_ = offset + bytes.size();
  return offset;
}

uint64_t CodeBlock::Append(const FunctionCode::Part& part, unsigned align_log2) {
  for (const Relocation& item : part.relocations) {
    if (IsBranch(item.kind) || UsesSlot(item.kind)) max_far_bytes_ += host::kStubBytes;
  }
  return Append(part.bytes, std::max<unsigned>(part.align_log2, align_log2));
}

void CodeBlock::AppendEhFrame() {
  index_offset_ = Append(std::span<const uint8_t>(), Log2(sizeof(void*)));
  const auto within_index = [&](uint32_t field) { return field == 0 ? 0 : index_offset_ + field; };
  EhFrame eh_frame(host::target().elf);
  for (size_t i = 0; i < code_.size(); ++i) {
    const EhFrame::Fields fields = eh_frame.AddFunction(code_[i]);
    offsets_[i].code_field = within_index(fields.code);
    offsets_[i].table_field = within_index(fields.lsda);
    offsets_[i].personality_field = within_index(fields.personality);
  }
  Append(arena_.Copy(eh_frame.bytes()), 0);
  Append(kZeroWord, 0);  // Ends the entries.
  tables_offset_ = far_offset_;
  for (size_t i = 0; i < code_.size(); ++i) {
    offsets_[i].table = offsets_[i].lsda = Append(code_[i].lsda);
  }
}

// An entry is two words: the function, and how to unwind it or where that is told.
void CodeBlock::AppendArmIndex() {
  index_offset_ = Append(std::span<const uint8_t>(), kWordLog2);
  tables_offset_ = far_offset_ += 8 * code_.size();
  for (size_t i = 0; i < code_.size(); ++i) {
    Offsets& offsets = offsets_[i];
    const bool has_lsda = code_[i].personality != kNo<GlobalId>;
    const ArmUnwindEntry entry = PackArmUnwindEntry(code_[i].frame_program, arena_, has_lsda);
    offsets.code_field = index_offset_ + 8 * i;
    if (entry.is_inline()) {
      pieces_.push_back({offsets.code_field + 4, entry.bytes});
      continue;
    }
    offsets.table_field = offsets.code_field + 4;
    offsets.table = Append(entry.bytes, kWordLog2);
    if (has_lsda) offsets.personality_field = offsets.table;
    offsets.lsda = Append(code_[i].lsda);
  }
}

// ----- Linking -----

uintptr_t CodeBlock::AddressAt(uint64_t offset) const { return AddressOf(memory_ + offset); }

absl::Status CodeBlock::Link(uint8_t* memory, const SymbolResolver& resolver) {
  memory_ = memory;
  far_end_ = far_offset_;
  std::fill_n(memory, data_offset_, host::target().elf.code_fill);
  for (const Piece& piece : pieces_) std::ranges::copy(piece.bytes, memory + piece.offset);
  for (size_t i = 0; i < code_.size(); ++i) {
    absl::Status status = Relocate(i, code_[i].code, offsets_[i].code, resolver);
    status.Update(Relocate(i, code_[i].data, offsets_[i].data, resolver));
    status.Update(Relocate(i, code_[i].lsda, offsets_[i].lsda, resolver));
    if (!LinkUnwinding(i, resolver)) status.Update(absl::OutOfRangeError("there is too much code"));
    if (status.ok()) continue;
    return {status.code(), Concat("in function ", Quoted(name_of(i)), ": ", status.message())};
  }
  return absl::OkStatus();
}

absl::Status CodeBlock::Relocate(size_t i, const FunctionCode::Part& part, uint64_t start,
                                 const SymbolResolver& resolver) {
  for (const Relocation& item : part.relocations) {
    uintptr_t destination = 0;
    std::string_view name = name_of(i);
    if (item.base != Relocation::Base::kSymbol) {
      const bool is_code = item.base == Relocation::Base::kCode;
      destination = AddressAt(is_code ? offsets_[i].code : offsets_[i].data);
    } else if (IsHelper(item.symbol)) {
      name = code_[i].helpers[HelperIndex(item.symbol)];
      const absl::StatusOr<uintptr_t> helper = resolver.helper(name);
      if (!helper.ok()) return helper.status();
      destination = *helper;
    } else {
      name = module_.globals[GlobalOf(item.symbol)].name;
      destination = resolver.global(GlobalOf(item.symbol), IsBranch(item.kind));
    }
    if (!Refer(start + item.offset, item.kind, destination, item.addend)) {
      return absl::OutOfRangeError(
          Concat("the module is too large for its code to reach ", Quoted(name)));
    }
  }
  return absl::OkStatus();
}

bool CodeBlock::LinkUnwinding(size_t i, const SymbolResolver& resolver) {
  const Offsets& offsets = offsets_[i];
  const RelocKind distance = host::kIsArm ? kRelative31 : kRelative32;
  bool fits = Store(offsets.code_field, distance, AddressAt(offsets.code));
  if (offsets.table_field != 0) {
    fits &= Store(offsets.table_field, distance, AddressAt(offsets.table));
  }
  if (offsets.personality_field != 0) {
    const uintptr_t routine = resolver.global(code_[i].personality, /*is_call=*/false);
    fits &=
        Store(offsets.personality_field, distance, FarEntry(host::kIsArm ? kCall : kGot, routine));
  }
  return fits;
}

bool CodeBlock::Refer(uint64_t field, RelocKind kind, uintptr_t destination, int32_t addend) {
  if (!UsesSlot(kind)) {
    Check(IsBranch(kind) || kind == kRelative32, "the JIT's policy allows no such relocation");
    // An odd address is of Thumb code, to which only a stub can switch.
    const bool needs_stub = host::kIsArm && IsBranch(kind) && destination % 2 != 0;
    if (!needs_stub && Store(field, kind, destination + addend)) return true;
    if (!IsBranch(kind)) return false;
  }
  return Store(field, kind, FarEntry(kind, destination) + addend);
}

// Stores the distance, if the field can hold it.
bool CodeBlock::Store(uint64_t field, RelocKind kind, uintptr_t destination) {
  const ElfTarget& elf = host::target().elf;
  const auto distance = static_cast<intptr_t>(destination - AddressAt(field));
  if (!FitsSigned(distance, IsBranch(kind) ? elf.call_bits : kind == kRelative31 ? 31 : 32)) {
    return false;
  }
  if (elf.store_addend != nullptr) {
    elf.store_addend(kind, distance, memory_ + field);
  } else {
    StoreNumber(memory_ + field, distance, 4);
  }
  return true;
}

uintptr_t CodeBlock::FarEntry(RelocKind kind, uintptr_t destination) {
  uint8_t* entry = memory_ + far_end_;
  const auto [known, is_new] =
      (IsBranch(kind) ? stubs_ : slots_).try_emplace(destination, AddressOf(entry));
  if (!is_new) return known->second;
  far_end_ += host::kStubBytes;
  if (IsBranch(kind)) {
    host::WriteJump(entry, destination);
  } else if (kind == kTlsGeneralDynamic) {
    std::memcpy(entry, PointerTo<void>(destination), 2 * sizeof(void*));
  } else {
    StoreNumber(entry, destination, sizeof(destination));
  }
  return known->second;
}

}  // namespace floe
