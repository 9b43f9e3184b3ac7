#include "src/target/x86_64/elf.h"

#include <elf.h>

#include <cstdint>

#include "src/code/cfi.h"
#include "src/code/function_code.h"

namespace floe::x86_64 {
namespace {

constexpr uint8_t kInt3 = 0xcc;
constexpr uint16_t kDwarfRsp = 7;
constexpr uint16_t kDwarfReturnAddress = 16;

// The call has just pushed the return address.
constexpr Cfi kEntryFrame[] = {Cfi::DefCfa(kDwarfRsp, 8), Cfi::Offset(kDwarfReturnAddress, -8)};

uint32_t RelocationType(RelocKind kind) {
  switch (kind) {
    case RelocKind::kAbsolute32: return R_X86_64_32;
    case RelocKind::kAbsolute64: return R_X86_64_64;
    case RelocKind::kRelative32: return R_X86_64_PC32;
    case RelocKind::kRelative64: return R_X86_64_PC64;
    case RelocKind::kCall: return R_X86_64_PLT32;
    case RelocKind::kGot: return R_X86_64_GOTPCREL;
    case RelocKind::kGotRelaxable: return R_X86_64_GOTPCRELX;
    case RelocKind::kGotRelaxablePrefix: return R_X86_64_REX_GOTPCRELX;
    case RelocKind::kGotStart64: return R_X86_64_GOTPC64;
    case RelocKind::kFromGot64: return R_X86_64_GOTOFF64;
    case RelocKind::kGotIndex64: return R_X86_64_GOT64;
    case RelocKind::kTlsOffset: return R_X86_64_TPOFF32;
    case RelocKind::kTlsGot: return R_X86_64_GOTTPOFF;
    case RelocKind::kTlsGeneralDynamic: return R_X86_64_TLSGD;
    case RelocKind::kTlsLocalDynamic: return R_X86_64_TLSLD;
    case RelocKind::kTlsModuleOffset: return R_X86_64_DTPOFF32;
    default: return R_X86_64_NONE;
  }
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
    .machine = EM_X86_64,
    .pointer_size = 8,
    .instruction_align_log2 = 0,
    .function_align_log2 = 4,
    .code_fill = kInt3,
    .relocation_type = RelocationType,
    .properties = Properties,
    .eh_frame_type = SHT_X86_64_UNWIND,
    .return_address_column = kDwarfReturnAddress,
    .entry_frame = kEntryFrame,
};

}  // namespace floe::x86_64
