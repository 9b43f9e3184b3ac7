#include "src/target/x86_64/elf.h"

#include <elf.h>

#include <algorithm>
#include <cstdint>

#include "src/abi/x86_64.h"
#include "src/code/bytes.h"
#include "src/code/cfi.h"
#include "src/code/relocation.h"
#include "src/support/bits.h"
#include "src/support/check.h"

namespace floe::x86_64 {
namespace {

constexpr uint8_t kInt3 = 0xcc;
constexpr uint16_t kDwarfRsp = 7;
constexpr uint16_t kDwarfReturnAddress = 16;

// The call has just pushed the return address.
constexpr Cfi kEntryFrame[] = {Cfi::DefCfa(kDwarfRsp, 8), Cfi::Offset(kDwarfReturnAddress, -8)};

template <unsigned kBytes>
bool ApplyAbsolute(uint8_t* field, uint64_t value, uint64_t /*place*/) {
  if (!FitsUnsigned(value, 8 * kBytes)) return false;
  StoreNumber(field, value, kBytes);
  return true;
}

template <unsigned kBytes>
bool ApplyRelative(uint8_t* field, uint64_t value, uint64_t place) {
  if (!FitsSigned(value - place, 8 * kBytes)) return false;
  StoreNumber(field, value - place, kBytes);
  return true;
}

RelocationType TypeOf(RelocKind kind) {
  using Operand = RelocationType::Operand;
  const auto distance_to = [](Operand operand, uint32_t number) -> RelocationType {
    return {number, 4, operand, true, ApplyRelative<4>};
  };
  switch (kind) {
    case RelocKind::kAbsolute32:
      return {R_X86_64_32, 4, Operand::kAddress, false, ApplyAbsolute<4>};
    case RelocKind::kAbsolute64:
      return {R_X86_64_64, 8, Operand::kAddress, false, ApplyAbsolute<8>};
    case RelocKind::kRelative32: return distance_to(Operand::kAddress, R_X86_64_PC32);
    case RelocKind::kRelative64:
      return {R_X86_64_PC64, 8, Operand::kAddress, true, ApplyRelative<8>};
    case RelocKind::kCall: return distance_to(Operand::kCallee, R_X86_64_PLT32);
    case RelocKind::kGot: return distance_to(Operand::kGotEntry, R_X86_64_GOTPCREL);
    case RelocKind::kGotRelaxable: return distance_to(Operand::kGotEntry, R_X86_64_GOTPCRELX);
    case RelocKind::kGotRelaxablePrefix:
      return distance_to(Operand::kGotEntry, R_X86_64_REX_GOTPCRELX);
    case RelocKind::kTlsGeneralDynamic: return distance_to(Operand::kTlsIndex, R_X86_64_TLSGD);
    case RelocKind::kGotStart64: return {R_X86_64_GOTPC64, 8, Operand::kOther};
    case RelocKind::kFromGot64: return {R_X86_64_GOTOFF64, 8, Operand::kOther};
    case RelocKind::kGotIndex64: return {R_X86_64_GOT64, 8, Operand::kOther};
    case RelocKind::kTlsOffset: return {R_X86_64_TPOFF32, 4, Operand::kOther};
    case RelocKind::kTlsBlockOffset: return {R_X86_64_DTPOFF64, 8, Operand::kOther};
    case RelocKind::kTlsGot: return {R_X86_64_GOTTPOFF, 4, Operand::kOther};
    default: Bug("x86-64 has no relocation of this kind");
  }
}

void WriteStub(uint8_t* stub, uint64_t destination) {
  constexpr uint8_t kJumpThroughNextWord[] = {0xff, 0x25, 0, 0, 0, 0};  // jmp *0(%rip)
  StoreNumber(std::ranges::copy(kJumpThroughNextWord, stub).out, destination, sizeof(destination));
}

// The linker turns a protection on only if every object says that it is ready for it.
std::string Properties(const ModuleFlags& flags) {
  const uint32_t ready = (flags.tracks_branches ? GNU_PROPERTY_X86_FEATURE_1_IBT : 0) |
                         (flags.has_shadow_stack ? GNU_PROPERTY_X86_FEATURE_1_SHSTK : 0);
  if (ready == 0) return {};
  const struct {
    Elf64_Nhdr header = {sizeof name, sizeof property, NT_GNU_PROPERTY_TYPE_0};
    char name[4] = ELF_NOTE_GNU;
    uint32_t property[4];  // Its type, its size, its value and padding.
  } note = {.property = {GNU_PROPERTY_X86_FEATURE_1_AND, sizeof ready, ready, 0}};
  return {reinterpret_cast<const char*>(&note), sizeof note};
}

}  // namespace

constexpr ElfTarget kElfTarget = {
    .abi = &kX8664Abi,
    .machine = EM_X86_64,
    .instruction_align_log2 = 0,
    .function_align_log2 = 4,
    .code_fill = kInt3,
    .relocation_type = TypeOf,
    .stub_size = 16,
    .write_stub = WriteStub,
    .large_section_flag = 0x10000000,  // SHF_X86_64_LARGE
    .got_suffix = "@GOTPCREL",
    .tls_block_suffix = "@DTPOFF",
    .properties = Properties,
    .eh_frame_type = SHT_X86_64_UNWIND,
    .return_address_column = kDwarfReturnAddress,
    .entry_frame = kEntryFrame,
};

}  // namespace floe::x86_64
