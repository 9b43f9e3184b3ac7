// An instruction is its prefixes, its opcode, ModRM and SIB, a displacement and an immediate. The
// encoder starts from the form's row, lets the size and the immediate pick a variant of the opcode,
// and writes the parts in that order. The buffer has room to spare, so an optional byte is always
// stored and only sometimes kept, which saves a branch that would be hard to predict.

#include "src/target/x86_64/encoder.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "src/support/bits.h"
#include "src/support/check.h"

namespace floe::x86_64 {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint8_t kFsPrefix = 0x64, kWordPrefix = 0x66, kLockPrefix = 0xf0, kVexPrefix = 0xc4;
constexpr uint8_t kRex = 0x40, kRexW = 8, kRexR = 4, kRexX = 2, kRexB = 1;

// ModRM's modes, and the values of its rm field and of SIB's fields that name no register.
constexpr unsigned kNoDisplacement = 0, kDisplacement8 = 1, kDisplacement32 = 2, kDirect = 3;
constexpr unsigned kSibFollows = 4, kNoIndex = 4, kNoBase = 5;

constexpr unsigned NumberOf(Reg reg) { return IndexOf(reg) & 15; }
// ModRM and SIB have the same layout.
constexpr uint8_t Pack(unsigned high, unsigned middle, unsigned low) {
  return high << 6 | (middle & 7) << 3 | (low & 7);
}

class InstrEncoder {
 public:
  InstrEncoder(const Instr& instr, CodeBuffer& out)
      : instr_(instr), form_(EncodingOf(instr.opcode)), out_(out), at_(out.Reserve()) {}

  void Run() {
    Check(form_.sizing != Sizing::kPseudo, "a pseudo-instruction reached the encoder");
    if (form_.immediate != ImmediateKind::kNoImm) ChooseImmediate();
    WriteOpcode();
    if (shape_ == Encoding::kRegisterInRm) Put(Pack(kDirect, reg_, rm_));
    if (shape_ == Encoding::kMemoryInRm) WriteMemory(instr_.memory);
    PutNumber(immediate_, immediate_bytes_);
    out_.Commit(at_);
  }

 private:
  unsigned Operand(uint8_t index, unsigned otherwise) const {
    return index == Encoding::kNoOperand ? otherwise : NumberOf(instr_.regs[index]);
  }

  void Put(uint8_t byte) { *at_++ = byte; }
  void PutIf(bool is_needed, uint8_t byte) {
    *at_ = byte;
    at_ += is_needed ? 1 : 0;
  }
  void PutNumber(int64_t number, unsigned bytes) {
    std::memcpy(at_, &number, sizeof number);
    at_ += bytes;
  }

  void ChooseImmediate() {
    immediate_bytes_ = 1;
    switch (form_.immediate) {
      case ImmediateKind::kCountImm:
        if (static_cast<uint8_t>(immediate_) != 1) return;
        opcode_ += 0x10;
        immediate_bytes_ = 0;
        return;
      case ImmediateKind::kShortImm:
        if (size_ > 1 && FitsSigned(instr_.sized_immediate(), 8)) {
          opcode_ |= 2;
          return;
        }
        [[fallthrough]];
      case ImmediateKind::kImm:
        Check(FitsSigned(instr_.sized_immediate(), 32), "an immediate is too large for its form");
        immediate_bytes_ = std::min(size_, 4U);
        if (form_.rax_opcode == 0 || rm_ != NumberOf(kRax)) return;
        opcode_ = form_.rax_opcode;
        shape_ = Encoding::kBare;
        return;
      case ImmediateKind::kWholeImm:
        immediate_bytes_ = size_ = instr_.size_to_move();
        if (size_ < 8 || !FitsSigned(immediate_, 32)) return;
        opcode_ = EncodingOf(kMovMI).opcode;
        shape_ = Encoding::kRegisterInRm;
        immediate_bytes_ = 4;
        return;
      default: return;
    }
  }

  // The bits that extend the fields, and kRex if the prefix is needed even without them.
  unsigned RexBits(bool is_bytewise) const {
    const bool is_wide =
        form_.sizing == Sizing::kWide || (form_.sizing > Sizing::kWide && size_ == 8);
    unsigned rex = (is_wide ? kRexW : 0) | (reg_ >= 8 ? kRexR : 0) | (rm_ >= 8 ? kRexB : 0);
    if (shape_ == Encoding::kMemoryInRm) {
      const auto is_extended = [](Reg reg) { return reg >= kR8 && reg <= kR15; };
      rex |= (is_extended(instr_.memory.index) ? kRexX : 0) |
             (is_extended(instr_.memory.base) ? kRexB : 0);
    }
    // Without the prefix, the numbers of spl to dil mean ah to bh.
    if ((is_bytewise || form_.rm_is_byte) && rm_ >= 4) rex |= kRex;
    if (is_bytewise && form_.reg != Encoding::kNoOperand && reg_ >= 4) rex |= kRex;
    return rex;
  }

  void WriteOpcode() {
    Check(form_.sizing < Sizing::kLong || size_ >= SmallestSize(form_.sizing),
          "an instruction is too narrow for its form");
    const bool is_bytewise = form_.sizing == Sizing::kAnySize && size_ == 1;
    const unsigned rex = RexBits(is_bytewise);
    PutIf(shape_ == Encoding::kMemoryInRm && instr_.memory.in_fs, kFsPrefix);
    if (form_.is_vex) [[unlikely]] {
      WriteVex(rex);
    } else {
      PutIf(form_.sizing >= Sizing::kWord && size_ == 2, kWordPrefix);
      PutIf(form_.is_locked, kLockPrefix);
      PutIf(form_.prefix != 0, form_.prefix);
      has_rex_ = rex != 0;
      PutIf(has_rex_, kRex | rex);
      PutIf(form_.map != Encoding::kOneByte, 0x0f);
      PutIf(form_.map >= Encoding::k0f38, form_.map == Encoding::k0f38 ? 0x38 : 0x3a);
    }
    unsigned opcode = opcode_ + (form_.has_condition ? IndexOf(instr_.condition) : 0);
    if (shape_ == Encoding::kRegisterInOpcode) {
      opcode += (rm_ & 7) - (is_bytewise ? 8 : 0);
    } else {
      opcode -= is_bytewise ? 1 : 0;
    }
    Put(opcode);
  }

  // No form lies in the one map that the shorter VEX prefix can name.
  void WriteVex(unsigned rex) {
    const uint8_t prefix = form_.prefix;
    const unsigned prefix_code = prefix == 0 ? 0 : prefix == 0x66 ? 1 : prefix == 0xf3 ? 2 : 3;
    Put(kVexPrefix);
    Put((~rex & 7) << 5 | form_.map);
    Put((rex & kRexW) << 4 | (~Operand(form_.vvvv, 0) & 15) << 3 | prefix_code);
  }

  void WriteMemory(const MemoryOperand& memory) {
    assert(memory.index != kRsp);
    if (memory.is_rip_relative()) {
      assert(memory.base == kNo<Reg> && memory.index == kNo<Reg>);
      Put(Pack(kNoDisplacement, reg_, kNoBase));
      WriteAnchor(memory);
      return;
    }
    const bool has_base = memory.base != kNo<Reg>;
    const bool has_index = memory.index != kNo<Reg>;
    const unsigned base = has_base ? NumberOf(memory.base) & 7 : kNoBase;
    unsigned mode = kDisplacement32;
    unsigned bytes = 4;
    if (!has_base) {
      mode = kNoDisplacement;
    } else if (memory.anchor == Anchor::kNone && FitsSigned(memory.displacement, 8)) {
      bytes = memory.displacement != 0 || base == kNoBase ? 1 : 0;
      mode = bytes == 1 ? kDisplacement8 : kNoDisplacement;
    }
    const bool has_sib = has_index || !has_base || base == kSibFollows;
    Put(Pack(mode, reg_, has_sib ? kSibFollows : base));
    PutIf(has_sib, has_index ? Pack(std::countr_zero(memory.scale), NumberOf(memory.index), base)
                             : Pack(0, kNoIndex, base));
    if (memory.anchor == Anchor::kNone) {
      PutNumber(memory.displacement, bytes);
    } else {
      WriteAnchor(memory);
    }
  }

  void WriteAnchor(const MemoryOperand& memory) {
    // The processor counts from the instruction's end, and the linker from the field.
    const int32_t addend =
        memory.displacement - (memory.is_rip_relative() ? 4 + immediate_bytes_ : 0);
    if (memory.anchor == Anchor::kLabel) {
      out_.ReferToLabel(at_, CodeLabel{memory.id}, addend);
    } else {
      out_.Relocate(at_, RelocationFor(memory.anchor), SymbolId{memory.id}, addend);
    }
    PutNumber(0, 4);
  }

  RelocKind RelocationFor(Anchor anchor) const {
    switch (anchor) {
      case Anchor::kSymbol: return RelocKind::kRelative32;
      case Anchor::kTlsOffset: return RelocKind::kTlsOffset;
      case Anchor::kTlsGot: return RelocKind::kTlsGot;
      case Anchor::kGot:
        if (instr_.opcode != kMovRM && instr_.opcode != kCallM && instr_.opcode != kJmpM) {
          return RelocKind::kGot;
        }
        return has_rex_ ? RelocKind::kGotRelaxablePrefix : RelocKind::kGotRelaxable;
      default: Bug("an unresolved anchor reached the encoder");
    }
  }

  const Instr& instr_;
  const Encoding form_;
  CodeBuffer& out_;
  uint8_t* at_;

  const unsigned reg_ = Operand(form_.reg, form_.extension);
  const unsigned rm_ = Operand(form_.rm, 0);
  const int64_t immediate_ = instr_.immediate;
  unsigned size_ = instr_.size;
  unsigned opcode_ = form_.opcode;
  Encoding::Shape shape_ = form_.shape;
  unsigned immediate_bytes_ = 0;
  bool has_rex_ = false;
};

constexpr size_t kMaxInstrBytes = 15;

// Row i has i + 1 bytes. Longer ones repeat the last row's first prefix.
constexpr uint8_t kNops[][10] = {
    {0x90},
    {0x66, 0x90},
    {0x0f, 0x1f, 0x00},
    {0x0f, 0x1f, 0x40},
    {0x0f, 0x1f, 0x44},
    {0x66, 0x0f, 0x1f, 0x44},
    {0x0f, 0x1f, 0x80},
    {0x0f, 0x1f, 0x84},
    {0x66, 0x0f, 0x1f, 0x84},
    {0x66, 0x2e, 0x0f, 0x1f, 0x84},
};

}  // namespace

// Inlining it all keeps the encoder's state in registers.
[[gnu::flatten]] void Encode(const Instr& instr, CodeBuffer& out) {
  InstrEncoder(instr, out).Run();
}

void EncodeWithSymbol(std::span<const uint8_t> opcode, RelocKind kind, SymbolId symbol,
                      CodeBuffer& out) {
  uint8_t* at = out.Reserve();
  for (const uint8_t byte : opcode) *at++ = byte;
  out.Relocate(at, kind, symbol, -4);
  out.Commit(std::fill_n(at, 4, 0));
}

void FillWithNops(std::span<uint8_t> bytes) {
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kMaxInstrBytes);
    const size_t core = std::min(size, std::size(kNops));
    std::copy_n(kNops[core - 1], core, std::fill_n(bytes.begin(), size - core, kWordPrefix));
    bytes = bytes.subspan(size);
  }
}

}  // namespace floe::x86_64
