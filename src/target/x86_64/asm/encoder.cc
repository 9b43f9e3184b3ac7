// An instruction is its prefixes, its opcode, ModRM and SIB, a displacement and an immediate. The
// encoder starts from the form's row, lets the size and the immediate pick a variant of the opcode,
// and writes the parts in that order. The buffer has room to spare, so an optional byte is always
// stored and only sometimes kept, which saves a branch that would be hard to predict.

#include "src/target/x86_64/asm/encoder.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "src/support/bits.h"
#include "src/support/check.h"

namespace floe::x86_64 {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint8_t kFsPrefix = 0x64, kWordPrefix = 0x66, kLockPrefix = 0xf0;
constexpr uint8_t kGsPrefix = 0x65, kAddressSizePrefix = 0x67;
constexpr uint8_t kVexPrefix = 0xc4, kShortVexPrefix = 0xc5;
constexpr uint8_t kRex = 0x40, kRexW = 8, kRexR = 4, kRexX = 2, kRexB = 1;

// ModRM's modes, and the values of its rm field and of SIB's fields that name no register.
constexpr unsigned kNoDisplacement = 0, kDisplacement8 = 1, kDisplacement32 = 2, kDirect = 3;
constexpr unsigned kSibFollows = 4, kNoIndex = 4, kNoBase = 5;

constexpr unsigned NumberOf(Reg reg) { return IndexOf(reg) & 15; }
// ModRM and SIB have the same layout.
constexpr uint8_t Pack(unsigned high, unsigned middle, unsigned low) {
  return high << 6 | (middle & 7) << 3 | (low & 7);
}

// Each shape, with an immediate and without, gets code of its own, in which most tests fold away.
template <Encoding::Shape kShape, bool kHasImmediate>
class InstrEncoder {
 public:
  // Inlining it all keeps the encoder's state in registers. Even -O2 leaves some parts out of line.
  [[gnu::flatten]] static void Encode(const Instr& instr, const Encoding& form, CodeBuffer& out) {
    InstrEncoder(instr, form, out).Run();
  }

 private:
  static constexpr bool kHasMemory = kShape == Encoding::kMemoryInRm;

  InstrEncoder(const Instr& instr, const Encoding& form, CodeBuffer& out)
      : instr_(instr), form_(form), out_(out), at_(out.Reserve()) {}

  void Run() {
    if (kShape == Encoding::kBare) {
      Check(form_.sizing != Sizing::kPseudo, "a pseudo-instruction reached the encoder");
    }
    if (kHasImmediate) ChooseImmediate();
    WriteOpcode();
    if (shape_ == Encoding::kRegisterInRm) Put(Pack(kDirect, reg_, rm_));
    if (kHasMemory) WriteMemory(instr_.memory);
    if (kHasImmediate) PutNumber(instr_.immediate, immediate_bytes_);
    out_.Commit(at_);
  }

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
        if (static_cast<uint8_t>(instr_.immediate) != 1) return;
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
        if (kHasMemory || form_.rax_opcode == 0 || rm_ != NumberOf(kRax)) return;
        opcode_ = form_.rax_opcode;
        shape_ = Encoding::kBare;
        return;
      case ImmediateKind::kWholeImm:
        if (kShape != Encoding::kRegisterInOpcode) return;
        immediate_bytes_ = size_ = instr_.size_to_move();
        if (size_ < 8 || !FitsSigned(instr_.immediate, 32)) return;
        opcode_ = EncodingOf(kMovMI).opcode;
        shape_ = Encoding::kRegisterInRm;
        immediate_bytes_ = 4;
        return;
      default: return;
    }
  }

  // The bits of REX that extend the registers' fields. Bit 4 is set only in kNo<Reg>.
  unsigned ExtensionBits() const {
    const auto high_bit = [](Reg reg) { return (IndexOf(reg) & ~IndexOf(reg) >> 1) >> 3 & 1; };
    if (!kHasMemory) return reg_ / 8 * kRexR + rm_ / 8 * kRexB;
    return reg_ / 8 * kRexR + high_bit(instr_.memory.index) * kRexX +
           high_bit(instr_.memory.base) * kRexB;
  }

  void WriteOpcode() {
    const bool is_sized = IsSized(form_.sizing);
    const bool is_wide = (form_.sizing == Sizing::kWide) | (is_sized & (size_ == 8));
    rex_ = ExtensionBits() | (is_wide ? kRexW : 0);
    if (kHasMemory && (instr_.memory.in_fs | instr_.memory.in_gs | instr_.memory.in_region))
        [[unlikely]] {
      Put(instr_.memory.in_fs ? kFsPrefix : kGsPrefix);
      PutIf(instr_.memory.in_region, kAddressSizePrefix);
    }
    if (is_sized & (size_ < 4)) Narrow();
    if (form_.is_simple) [[likely]] {
      PutIf(rex_ != 0, kRex | rex_);
    } else {
      WritePrefixesAndMap();
    }
    Put(opcode_ + (shape_ == Encoding::kRegisterInOpcode ? rm_ & 7 : 0));
  }

  void Narrow() {
    Check(size_ >= SmallestSize(form_.sizing), "an instruction is too narrow for its form");
    if (size_ == 2) return Put(kWordPrefix);
    opcode_ -= kShape == Encoding::kRegisterInOpcode ? 8 : 1;
    NoteByteRegister(rm_);
    NoteByteRegister(Operand(form_.reg, 0));
  }

  // Without REX, the numbers of spl to dil mean ah to bh.
  void NoteByteRegister(unsigned number) { rex_ |= number >= 4 ? kRex : 0; }

  void WritePrefixesAndMap() {
    if (form_.is_vex || instr_.mode != VectorMode::kSse) return WriteVex();
    if (form_.rm_is_byte) NoteByteRegister(rm_);
    if (form_.has_condition) opcode_ += IndexOf(instr_.condition);
    PutIf(form_.is_locked, kLockPrefix);
    PutIf(form_.prefix != 0, form_.prefix);
    PutIf(rex_ != 0, kRex | rex_);
    PutIf(form_.map != Encoding::kOneByte, 0x0f);
    PutIf(form_.map >= Encoding::k0f38, form_.map == Encoding::k0f38 ? 0x38 : 0x3a);
  }

  void WriteVex() {
    const uint8_t prefix = form_.prefix;
    const unsigned prefix_code = prefix == 0 ? 0 : prefix == 0x66 ? 1 : prefix == 0xf3 ? 2 : 3;
    const unsigned vvvv = Operand(form_.vvvv, form_.gains_vvvv() ? NumberOf(instr_.vvvv) : 0);
    const bool is_256 = form_.is_256 || instr_.mode == VectorMode::kAvx256;
    const unsigned tail = (~vvvv & 15) << 3 | is_256 << 2 | prefix_code;
    if (form_.map == Encoding::k0f && (rex_ & ~kRexR) == 0) {
      Put(kShortVexPrefix);
      return Put((~rex_ & kRexR) << 5 | tail);
    }
    Put(kVexPrefix);
    Put((~rex_ & 7) << 5 | form_.map);
    Put((rex_ & kRexW) << 4 | tail);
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
      out_.Relocate(at_, RelocKind::kRelative32, CodeLabel{memory.id}, addend);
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
        return rex_ != 0 ? RelocKind::kGotRelaxablePrefix : RelocKind::kGotRelaxable;
      default: Bug("an unresolved anchor reached the encoder");
    }
  }

  const Instr& instr_;
  const Encoding& form_;
  CodeBuffer& out_;
  uint8_t* at_;

  const unsigned reg_ = Operand(form_.reg, form_.extension);
  const unsigned rm_ = kHasMemory ? 0 : Operand(form_.rm, form_.fixed_rm);
  unsigned size_ = instr_.size;
  unsigned opcode_ = form_.opcode;
  Encoding::Shape shape_ = kShape;
  unsigned immediate_bytes_ = 0;
  unsigned rex_ = 0;
};

using EncodeFunction = void (*)(const Instr&, const Encoding&, CodeBuffer&);

constexpr EncodeFunction kEncoders[][2] = {
    {InstrEncoder<Encoding::kBare, false>::Encode, InstrEncoder<Encoding::kBare, true>::Encode},
    {InstrEncoder<Encoding::kRegisterInOpcode, false>::Encode,
     InstrEncoder<Encoding::kRegisterInOpcode, true>::Encode},
    {InstrEncoder<Encoding::kRegisterInRm, false>::Encode,
     InstrEncoder<Encoding::kRegisterInRm, true>::Encode},
    {InstrEncoder<Encoding::kMemoryInRm, false>::Encode,
     InstrEncoder<Encoding::kMemoryInRm, true>::Encode},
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

void Encode(const Instr& instr, CodeBuffer& out) {
  const Encoding& form = EncodingOf(instr.opcode);
  kEncoders[form.shape][form.immediate != ImmediateKind::kNoImm ? 1 : 0](instr, form, out);
}

void EncodeWithSymbol(std::span<const uint8_t> opcode, RelocKind kind, SymbolId symbol,
                      CodeBuffer& out) {
  uint8_t* at = out.Reserve();
  for (const uint8_t byte : opcode) *at++ = byte;
  out.Relocate(at, kind, symbol, -4);
  out.Commit(std::fill_n(at, 4, 0));
}

void EncodeWideMove(Reg to, RelocKind kind, SymbolId symbol, int32_t addend, CodeBuffer& out) {
  uint8_t* at = out.Reserve();
  *at++ = kRex | kRexW | NumberOf(to) / 8 * kRexB;
  *at++ = EncodingOf(kMovRI).opcode + NumberOf(to) % 8;
  out.Relocate(at, kind, symbol, addend);
  out.Commit(std::fill_n(at, 8, 0));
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
