#include "src/target/x86_64/asm/assembler.h"

#include "src/code/assembly_text.h"
#include "src/code/bytes.h"

namespace floe::x86_64 {
namespace {

constexpr uint8_t kCallOpcode[] = {0xe8};
constexpr uint8_t kJumpOpcode[] = {0xe9};
// The psABI fixes these, idle prefixes and all, so that the linker can rewrite them.
constexpr uint8_t kTlsLeaOpcode[] = {0x66, 0x48, 0x8d, 0x3d};
constexpr uint8_t kTlsCallOpcode[] = {0x66, 0x66, 0x48, 0xe8};
constexpr uint8_t kTlsGotCallOpcode[] = {0x66, 0x48, 0xff, 0x15};

// A condition, if there is one, is added to the opcode's last byte.
template <typename Displacement, uint8_t... kOpcode>
constexpr BranchForm FormOf(const BranchForm* longer = nullptr) {
  const auto write = [](uint32_t condition, int32_t displacement, uint8_t* at) {
    ((*at++ = kOpcode), ...);
    at[-1] += condition;
    StoreNumber(at, displacement, sizeof(Displacement));
  };
  return {sizeof...(kOpcode) + sizeof(Displacement), 8 * sizeof(Displacement), 0, write, longer};
}

constexpr BranchForm kLongJump = FormOf<int32_t, 0xe9>();
constexpr BranchForm kShortJump = FormOf<int8_t, 0xeb>(&kLongJump);
constexpr BranchForm kLongJumpIf = FormOf<int32_t, 0x0f, 0x80>();
constexpr BranchForm kShortJumpIf = FormOf<int8_t, 0x70>(&kLongJumpIf);

}  // namespace

void Assembler::Record(const Instr& instr) { trace_->push_back(instr); }

void Assembler::Jump(CodeLabel target) {
  Trace({.opcode = Opcode::kJump});
  if (bytes_ != nullptr) return bytes_->Branch(kShortJump, 0, target);
  text_->Append("\tjmp ").AppendLabel(target).Append("\n");
}

void Assembler::JumpIf(Condition condition, CodeLabel target) {
  Trace({.opcode = kBranch, .condition = condition});
  if (bytes_ != nullptr) return bytes_->Branch(kShortJumpIf, IndexOf(condition), target);
  text_->Append("\tj", NameOf(condition), " ").AppendLabel(target).Append("\n");
}

void Assembler::CallSymbol(SymbolId symbol) {
  Trace({.opcode = kCallSymbol});
  if (bytes_ != nullptr) return EncodeWithSymbol(kCallOpcode, RelocKind::kCall, symbol, *bytes_);
  text_->Append("\tcall ").AppendSymbol(symbol).Append("@PLT\n");
}

void Assembler::JumpSymbol(SymbolId symbol) {
  Trace({.opcode = kTailCallSymbol});
  if (bytes_ != nullptr) return EncodeWithSymbol(kJumpOpcode, RelocKind::kCall, symbol, *bytes_);
  text_->Append("\tjmp ").AppendSymbol(symbol).Append("@PLT\n");
}

void Assembler::CallForTlsAddress(SymbolId variable, SymbolId tls_get_addr, bool avoids_plt) {
  Trace({.opcode = kTlsCall});
  if (bytes_ != nullptr) {
    EncodeWithSymbol(kTlsLeaOpcode, RelocKind::kTlsGeneralDynamic, variable, *bytes_);
    return EncodeWithSymbol(avoids_plt ? kTlsGotCallOpcode : kTlsCallOpcode,
                            avoids_plt ? RelocKind::kGotRelaxable : RelocKind::kCall, tls_get_addr,
                            *bytes_);
  }
  text_->Append("\t.byte 0x66\n\tleaq ").AppendSymbol(variable).Append("@TLSGD(%rip), %rdi\n");
  text_->Append(avoids_plt ? "\t.byte 0x66, 0x48\n" : "\t.byte 0x66, 0x66, 0x48\n");
  if (!avoids_plt) return CallSymbol(tls_get_addr);
  Emit({.opcode = kCallM, .memory = MemoryOperand::At(Anchor::kGot, tls_get_addr)});
}

void Assembler::LoadGotBase(Reg to, Reg scratch, SymbolId table) {
  constexpr int32_t kFieldFromLabel = 9;  // The lea, and the opcode of the movabs.
  const CodeLabel here = NewLabel();
  Bind(here);
  Emit({.opcode = kLeaRM, .regs = {to}, .memory = MemoryOperand::At(here)});
  if (bytes_ != nullptr) {
    EncodeWideMove(scratch, RelocKind::kGotStart64, table, kFieldFromLabel, *bytes_);
  } else {
    text_->Append("\tmovabsq $").AppendSymbol(table).Append("-").AppendLabel(here);
    text_->Append(", %", NameOf(scratch, 8), "\n");
  }
  Emit({.opcode = kAddRR, .regs = {to, scratch}});
}

void Assembler::LoadDistanceFromGot(Reg to, SymbolId symbol, bool is_of_entry) {
  const RelocKind kind = is_of_entry ? RelocKind::kGotIndex64 : RelocKind::kFromGot64;
  if (bytes_ != nullptr) return EncodeWideMove(to, kind, symbol, 0, *bytes_);
  text_->Append("\tmovabsq $").AppendSymbol(symbol);
  text_->Append(is_of_entry ? "@GOT" : "@GOTOFF", ", %", NameOf(to, 8), "\n");
}

}  // namespace floe::x86_64
