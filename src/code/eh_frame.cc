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

// Returns the offset of the personality's field, or zero.
uint32_t EhFrame::AddCommonEntry(bool has_personality) {
  const uint32_t start = StartEntry();
  AppendNumber(0, kFieldSize, bytes_);  // Marks a CIE.
  // Each letter after "z" announces an encoding: of the personality's address, which follows it, of
  // the LSDAs' and of the functions'. The factors are LEB128 numbers of one byte.
  bytes_.append({kVersion, 'z'});
  if (has_personality) bytes_.append({'P', 'L'});
  bytes_.append({'R', '\0', kCfiCodeFactor, kCfiDataFactor & 0x7f, target_.return_address_column});
  uint32_t field = 0;
  if (has_personality) {
    bytes_.append({3 + kFieldSize, kIndirectPointer});
    field = AddField();
    bytes_.append({kRelativePointer, kRelativePointer});
  } else {
    bytes_.append({1, kRelativePointer});
  }
  for (const Cfi directive : target_.entry_frame) EncodeCfi(directive, bytes_);
  EndEntry(start);
  return field;
}

EhFrame::Fields EhFrame::AddFunction(const FunctionCode& function) {
  Fields fields;
  const bool has_personality = function.personality != kNo<GlobalId>;
  const auto [common, is_new] = common_entries_.try_emplace(function.personality, bytes_.size());
  if (is_new) fields.personality = AddCommonEntry(has_personality);

  const uint32_t start = StartEntry();
  AppendNumber(bytes_.size() - common->second, kFieldSize, bytes_);
  fields.code = AddField();
  AppendNumber(function.code.bytes.size(), kFieldSize, bytes_);
  bytes_.push_back(has_personality ? kFieldSize : 0);  // The size of the augmentation.
  if (has_personality) fields.lsda = AddField();
  bytes_.append(function.frame_program.begin(), function.frame_program.end());
  EndEntry(start);
  return fields;
}

uint32_t EhFrame::AddField() {
  AppendNumber(0, kFieldSize, bytes_);
  return bytes_.size() - kFieldSize;
}

// An entry opens with its length.
uint32_t EhFrame::StartEntry() { return AddField() + kFieldSize; }

void EhFrame::EndEntry(uint32_t start) {
  bytes_.resize(AlignUp(bytes_.size(), target_.pointer_size));  // Zero is DW_CFA_nop.
  StoreNumber(&bytes_[start - kFieldSize], bytes_.size() - start, kFieldSize);
}

}  // namespace floe
