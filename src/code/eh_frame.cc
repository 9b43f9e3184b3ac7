#include "src/code/eh_frame.h"

#include <cstdint>

#include "src/code/bytes.h"
#include "src/code/cfi.h"
#include "src/code/lsda.h"
#include "src/support/bits.h"

namespace floe {
namespace {

constexpr unsigned kFieldSize = 4;
constexpr uint8_t kVersion = 1;

}  // namespace

void EhFrame::AddCommonEntry(GlobalId personality) {
  const bool has_personality = personality != kNo<GlobalId>;
  const uint32_t start = StartEntry();
  AppendNumber(0, kFieldSize, bytes_);  // Marks a CIE.
  // Each letter after "z" announces an encoding: of the personality's address, which follows it, of
  // the LSDAs' and of the functions'. The factors are LEB128 numbers of one byte.
  bytes_.append({kVersion, 'z'});
  if (has_personality) bytes_.append({'P', 'L'});
  bytes_.append({'R', '\0', kCfiCodeFactor, kCfiDataFactor & 0x7f, target_.return_address_column});
  if (has_personality) {
    bytes_.append({3 + kFieldSize, kIndirectPointer});
    AddReference(Relocation::Base::kPointerToSymbol, SymbolOf(personality));
    bytes_.append({kRelativePointer, kRelativePointer});
  } else {
    bytes_.append({1, kRelativePointer});
  }
  for (const Cfi directive : target_.entry_frame) EncodeCfi(directive, bytes_);
  EndEntry(start);
}

FunctionCode::Part EhFrame::AddFunction(const FunctionCode& function, Arena& arena) {
  bytes_.clear();
  relocations_.clear();
  const bool has_personality = function.personality != kNo<GlobalId>;
  const auto [common, is_new] = common_entries_.try_emplace(function.personality, size_);
  if (is_new) AddCommonEntry(function.personality);

  const uint32_t start = StartEntry();
  AppendNumber(size_ + bytes_.size() - common->second, kFieldSize, bytes_);
  AddReference(Relocation::Base::kCode);
  AppendNumber(function.code.bytes.size(), kFieldSize, bytes_);
  bytes_.push_back(has_personality ? kFieldSize : 0);  // The size of the augmentation.
  if (has_personality) AddReference(Relocation::Base::kUnwindTable);
  bytes_.append(function.frame_program.begin(), function.frame_program.end());
  EndEntry(start);
  size_ += bytes_.size();
  return {arena.Copy(bytes_), arena.Copy(relocations_),
          static_cast<uint8_t>(Log2(target_.abi->pointer_bytes))};
}

void EhFrame::AddReference(Relocation::Base base, SymbolId symbol) {
  relocations_.push_back(
      {static_cast<uint32_t>(bytes_.size()), 0, symbol, RelocKind::kRelative32, base});
  AppendNumber(0, kFieldSize, bytes_);
}

// An entry opens with its length.
uint32_t EhFrame::StartEntry() {
  AppendNumber(0, kFieldSize, bytes_);
  return bytes_.size();
}

void EhFrame::EndEntry(uint32_t start) {
  bytes_.resize(AlignUp(bytes_.size(), target_.abi->pointer_bytes));  // Zero is DW_CFA_nop.
  StoreNumber(&bytes_[start - kFieldSize], bytes_.size() - start, kFieldSize);
}

}  // namespace floe
