#include "src/object/eh_frame.h"

#include <cstdint>

#include "src/object/bytes.h"
#include "src/object/cfi.h"
#include "src/support/bits.h"

namespace floe {
namespace {

constexpr unsigned kFieldSize = 4;
constexpr uint8_t kVersion = 1;
constexpr uint8_t kRelativeSigned32 = 0x1b;  // DW_EH_PE_pcrel | DW_EH_PE_sdata4

}  // namespace

EhFrame::EhFrame(const ElfTarget& target) : alignment_(target.pointer_size) {
  const uint32_t start = StartEntry();
  AppendNumber(0, kFieldSize, bytes_);  // Marks a CIE.
  // "zR" announces one byte of augmentation: how the functions' addresses are encoded. Both factors
  // are LEB128 numbers of one byte.
  bytes_.append({kVersion, 'z', 'R', '\0', kCfiCodeFactor, kCfiDataFactor & 0x7f,
                 target.return_address_column, 1, kRelativeSigned32});
  for (const Cfi directive : target.entry_frame) EncodeCfi(directive, bytes_);
  EndEntry(start);
}

uint32_t EhFrame::AddFunction(const FunctionCode& function) {
  const uint32_t start = StartEntry();
  AppendNumber(bytes_.size(), kFieldSize, bytes_);  // The distance back to the CIE.
  const uint32_t address_field = bytes_.size();
  AppendNumber(0, kFieldSize, bytes_);
  AppendNumber(function.code.bytes.size(), kFieldSize, bytes_);
  bytes_.push_back(0);  // No augmentation.
  bytes_.append(function.frame_program.begin(), function.frame_program.end());
  EndEntry(start);
  return address_field;
}

// An entry opens with its length.
uint32_t EhFrame::StartEntry() {
  AppendNumber(0, kFieldSize, bytes_);
  return bytes_.size();
}

void EhFrame::EndEntry(uint32_t start) {
  bytes_.resize(AlignUp(bytes_.size(), alignment_));  // Zero is DW_CFA_nop.
  StoreNumber(&bytes_[start - kFieldSize], bytes_.size() - start, kFieldSize);
}

}  // namespace floe
