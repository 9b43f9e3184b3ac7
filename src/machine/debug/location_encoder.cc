// The debugger computes in words. As in a register, the bits above a value's width are undefined,
// and an operation that depends on them extends its operands first.

#include "src/machine/debug/location_encoder.h"

#include <algorithm>
#include <bit>

#include "src/code/bytes.h"
#include "src/ir/debug_values.h"
#include "src/ir/dwarf.h"
#include "src/machine/ir/machine_debug_info.h"
#include "src/machine/passes/frame_layout.h"
#include "src/support/bits.h"

namespace floe {
namespace {

using enum Op;

constexpr uint32_t kToTheEnd = UINT32_MAX;  // Of a variable of unknown size.
constexpr uint16_t kNumShortForms = 32;     // Of DW_OP_reg, DW_OP_breg and DW_OP_lit.
// The upper half of a longer register may be cleared without notice.
constexpr uint32_t kMaxRegisterBits = 128;

// Whether a debugger would read no more than the value's own bits.
bool FillsItsPlace(Type type) {
  return !type.is_int() || (type.bits() >= 8 && std::has_single_bit(type.bits()));
}

DwarfOperation OperationFor(Op op) {
  switch (op) {
    case kAdd: return DW_OP_plus;
    case kSub: return DW_OP_minus;
    case kMul: return DW_OP_mul;
    case kAnd: return DW_OP_and;
    case kOr: return DW_OP_or;
    default: return DW_OP_xor;
  }
}

DwarfOperation OperationFor(IntPredicate predicate) {
  using enum IntPredicate;
  switch (predicate) {
    case kEq: return DW_OP_eq;
    case kNe: return DW_OP_ne;
    case kUlt:
    case kSlt: return DW_OP_lt;
    case kUle:
    case kSle: return DW_OP_le;
    case kUgt:
    case kSgt: return DW_OP_gt;
    default: return DW_OP_ge;
  }
}

}  // namespace

void LocationEncoder::Reset(const MachineCfg& code, ValueTracker& tracker) {
  code_ = &code;
  cfg_ = &code.cfg();
  tracker_ = &tracker;
  word_bits_ = cfg_->pointer_type().bits();
  // Variables that share a slot still have an address each.
  num_addresses_.Assign(code.slots().size(), 0);
  if (cfg_->lifetime_marks().empty()) return;
  for (const Value value : cfg_->values()) {
    if ((*cfg_)[value].op() == kSlot) ++num_addresses_[(*cfg_)[value].a<SlotId>()];
  }
}

// ----- Pieces -----

void LocationEncoder::Begin() {
  bytes_.clear();
  dependences_.clear();
  described_bits_ = num_pieces_ = 0;
  uses_shared_slot_ = false;
}

void LocationEncoder::Add(const DebugVariable& fragment, Value value) {
  budget_ = kMaxDebugOperations;
  AddPieces(value, fragment.offset_bits,
            fragment.size_bits != 0 ? fragment.offset_bits + fragment.size_bits : kToTheEnd);
}

std::span<const uint8_t> LocationEncoder::End(uint32_t whole_bits) {
  if (num_pieces_ == 1 && (described_bits_ == whole_bits || described_bits_ == kToTheEnd)) {
    bytes_.truncate(last_piece_);
  } else if (num_pieces_ != 0 && described_bits_ < whole_bits) {
    AppendPiece(whole_bits - described_bits_);
  }
  return bytes_;
}

void LocationEncoder::AddPieces(Value value, uint32_t begin, uint32_t end) {
  if (value == kNo<Value> || begin >= end || --budget_ < 0) return;
  value = DebugResolve(*cfg_, value);
  const Inst inst = DebugInstOf(*cfg_, value);
  const auto after = [&](uint64_t bits) -> uint32_t {
    return std::min<uint64_t>(begin + bits, end);
  };
  if (inst.op() == kFromWords && DebugInfo::IsGhost(value)) {
    AddPieces(inst.a(), begin, after(inst.c<uint32_t>()));
    return AddPieces(inst.b(), after(inst.c<uint32_t>()), end);
  }
  if (inst.op() == kParts) return AddParts(inst, begin, end);
  if (inst.type().is_vector()) {
    const std::optional<Place> place = PlaceOf(value);
    const DwarfRegister reg =
        place && !place->displacement ? code_->registers().dwarf(place->reg) : DwarfRegister{};
    for (uint32_t i = 0; i < 2 && reg.half_bytes != 0; ++i) {
      AddPiece(after(8 * reg.half_bytes * i), after(8 * reg.half_bytes * (i + 1)), [&] {
        DescribeRegister(reg.number + i);
        return true;
      });
    }
    if (reg.half_bytes != 0) return;
  }
  // A long double is padded.
  const bool is_sized = !inst.type().is_void() && inst.type() != kF80 && end != kToTheEnd;
  AddPiece(begin, is_sized ? after(8 * inst.type().bytes()) : end, [&] { return Describe(value); });
}

// Of a value that the legaliser has split.
void LocationEncoder::AddParts(Inst parts, uint32_t begin, uint32_t end) {
  const Type type = parts.type();
  if (type.is_aggregate() || type == kTuple) return;
  const std::span<const Value> list = cfg_->list(parts.list());
  // A number that has been widened has undefined bits, so it must be computed.
  if (type.is_int() && !FillsItsPlace(type) && list.size() == 1) {
    return AddPiece(begin, end, [&] {
      if (!Push(list[0])) return false;
      PushConstant(LowMask(type.bits()));
      return Append({DW_OP_and, DW_OP_stack_value});
    });
  }
  if (type.lane_bits() % 8 != 0) return;
  end = std::min<uint64_t>(end, uint64_t{begin} + type.bits());
  for (const Value part : list) {
    const uint32_t bits = std::min(cfg_->type(cfg_->Resolve(part)).bits(), end - begin);
    // Lanes that have been taken apart may each have been widened.
    const uint32_t own =
        type.is_vector() && !cfg_->type(part).is_vector() ? std::min(bits, type.lane_bits()) : bits;
    AddPieces(part, begin, begin + own);
    begin += own;
  }
}

void LocationEncoder::AddPiece(uint32_t begin, uint32_t end, absl::FunctionRef<bool()> describe) {
  if (begin < described_bits_ || begin >= end || (begin != 0 && end == kToTheEnd)) return;
  const size_t size = bytes_.size();
  const bool has_gap = begin > described_bits_;
  if (has_gap) AppendPiece(begin - described_bits_);
  if (!describe()) return bytes_.truncate(size);
  last_piece_ = bytes_.size();
  AppendPiece(end - begin);
  num_pieces_ += has_gap ? 2 : 1;
  described_bits_ = end;
}

void LocationEncoder::AppendPiece(uint32_t bits) {
  const bool is_in_bytes = bits % 8 == 0;
  bytes_.push_back(is_in_bytes ? DW_OP_piece : DW_OP_bit_piece);
  AppendUleb128(is_in_bytes ? bits / 8 : bits, bytes_);
  if (!is_in_bytes) bytes_.push_back(0);
}

// ----- Simple descriptions -----

bool LocationEncoder::Describe(Value value) {
  const Inst inst = DebugInstOf(*cfg_, value);
  if (inst.op() == kLoad && DebugInfo::IsGhost(value)) return Push(inst.a());
  if (IsLiteral(inst.op())) return DescribeConstant(inst);
  if (FillsItsPlace(inst.type())) {
    if (const std::optional<Place> place = PlaceOf(value)) {
      if (place->displacement) {
        PushAddress(*place);
        return true;
      }
      DescribeRegister(code_->registers().dwarf(place->reg).number);
      return inst.type().bits() <= kMaxRegisterBits;
    }
  }
  if (!inst.type().is_int() || inst.type().bits() > word_bits_) return false;
  return (FillsItsPlace(inst.type()) ? Push(value) : PushExtended(value, false)) &&
         Append({DW_OP_stack_value});
}

bool LocationEncoder::DescribeConstant(Inst constant) {
  const Type type = constant.type();
  if (constant.op() == kUndef || type.is_aggregate()) return false;
  if (type.is_int() && type.bits() <= word_bits_) {
    PushConstant(FillsItsPlace(type) ? constant.signed_value() : constant.unsigned_value());
    return Append({DW_OP_stack_value});
  }
  if (type == kF80 || (type.is_vector() && type.lane_bits() % 8 != 0)) return false;
  Append({DW_OP_implicit_value});
  AppendUleb128(type.bytes(), bytes_);
  const size_t end = bytes_.size() + type.bytes();
  if (constant.op() == kConst) AppendNumber(constant.unsigned_value(), 8, bytes_);
  if (constant.op() == kWords) {
    for (const uint64_t word : cfg_->words(constant))
      AppendNumber(word, std::min(type.lane().bytes(), 8U), bytes_);
  }
  bytes_.resize(end);
  return true;
}

void LocationEncoder::DescribeRegister(uint16_t number) {
  bytes_.push_back(number < kNumShortForms ? DW_OP_reg0 + number : DW_OP_regx);
  if (number >= kNumShortForms) AppendUleb128(number, bytes_);
}

// ----- Places -----

std::optional<LocationEncoder::Place> LocationEncoder::InFrame(Anchor anchor, uint32_t id,
                                                               int64_t displacement) {
  if (anchor == Anchor::kSlot) {
    if (code_->frame_layout().offsets[SlotId{id}] == SlotLayout::kUnused) return std::nullopt;
    uses_shared_slot_ |= num_addresses_[SlotId{id}] > 1;
  }
  dependences_.push_back(frame());
  if (!has_frame_ || !FitsSigned(displacement, 32)) return std::nullopt;
  const FramePlace place = code_->Locate(
      {.displacement = static_cast<int32_t>(displacement), .id = id, .anchor = anchor});
  return Place{place.base, place.displacement};
}

// If the value is an address in the frame.
std::optional<LocationEncoder::Place> LocationEncoder::FrameAddress(Value value) {
  const auto [base, offset] = SplitDebugAddress(*cfg_, value);
  const Inst inst = DebugInstOf(*cfg_, base);
  if (inst.op() == kSlot) return InFrame(Anchor::kSlot, inst.a<uint32_t>(), offset);
  const MachineDebugInfo::StackParameter* param = code_->debug()->FindOnStack(base);
  if (param == nullptr || !param->is_address) return std::nullopt;
  return InFrame(Anchor::kIncoming, 0, param->offset + offset);
}

VReg LocationEncoder::VRegOf(Value value) const {
  const IdVector<Value, VReg>& vregs = code_->debug()->vregs;
  return IndexOf(value) < vregs.size() ? vregs[value] : kNo<VReg>;
}

std::optional<LocationEncoder::Place> LocationEncoder::PlaceOf(Value value) {
  if (const MachineDebugInfo::StackParameter* param = code_->debug()->FindOnStack(value))
    return param->is_address ? std::nullopt : InFrame(Anchor::kIncoming, 0, param->offset);
  const VReg vreg = VRegOf(value);
  if (vreg == kNo<VReg>) return std::nullopt;
  dependences_.push_back(vreg);
  const std::optional<ValueTracker::Holding> holding = tracker_->Find(vreg);
  if (!holding) return std::nullopt;
  if (!holding->is_in_slot()) return Place{holding->reg()};
  return InFrame(Anchor::kSlot, IndexOf(holding->slot()), 0);
}

// ----- Computing -----

bool LocationEncoder::Append(std::initializer_list<uint16_t> operations) {
  bytes_.append(operations.begin(), operations.end());
  return true;
}

void LocationEncoder::PushConstant(int64_t number) {
  if (number >= 0 && number < kNumShortForms) return bytes_.push_back(DW_OP_lit0 + number);
  Append({DW_OP_consts});
  AppendSleb128(SignExtend(number, word_bits_), bytes_);
}

void LocationEncoder::PushAddress(Place place) {
  const uint16_t number = code_->registers().dwarf(place.reg).number;
  bytes_.push_back(place.displacement && place.reg == code_->frame_layout().locals.base
                       ? DW_OP_fbreg
                       : DW_OP_breg0 + number);
  AppendSleb128(place.displacement.value_or(0), bytes_);
}

bool LocationEncoder::Push(Value value) {
  if (value == kNo<Value> || --budget_ < 0) return false;
  value = DebugResolve(*cfg_, value);
  const Inst inst = DebugInstOf(*cfg_, value);
  if (!inst.type().is_int()) return false;
  if (const std::optional<Place> address = FrameAddress(value)) {
    PushAddress(*address);
    return true;
  }
  if (const std::optional<Place> place = inst.op() != kConst ? PlaceOf(value) : std::nullopt) {
    if (!place->displacement && !code_->registers().Holds(RegClass{0}, place->reg)) return false;
    PushAddress(*place);
    return !place->displacement || Append({DW_OP_deref});
  }
  return (DebugInfo::IsGhost(value) || IsSalvageable(inst) || inst.op() == kParts) &&
         PushOperation(inst);
}

bool LocationEncoder::PushExtended(Value value, bool is_signed) {
  if (value == kNo<Value>) return false;
  const Inst inst = DebugInstOf(*cfg_, DebugResolve(*cfg_, value));
  const uint32_t bits = inst.type().bits();
  if (!inst.type().is_int() || bits > word_bits_) return false;
  if (inst.op() == kConst) {
    PushConstant(is_signed ? inst.signed_value() : inst.unsigned_value());
    return true;
  }
  if (!Push(value)) return false;
  if (bits == word_bits_) return true;
  PushConstant(is_signed ? word_bits_ - bits : LowMask(bits));
  if (!is_signed) return Append({DW_OP_and});
  Append({DW_OP_shl});
  PushConstant(word_bits_ - bits);
  return Append({DW_OP_shra});
}

// Of a number that is wider than a word, this gives the lowest word.
bool LocationEncoder::PushOperation(Inst inst) {
  const uint32_t bits = inst.type().bits();
  switch (inst.op()) {
    case kConst: PushConstant(inst.signed_value()); return true;
    case kParts: return Push(cfg_->list(inst.list())[0]);
    case kTrunc:
    case kFreeze: return Push(inst.a());
    case kZExt:
    case kSExt: return PushExtended(inst.a(), inst.op() == kSExt);
    case kLoad:
      return bits <= word_bits_ && Push(inst.a()) &&
             Append({DW_OP_deref_size, static_cast<uint16_t>(inst.type().bytes())});
    case kOffset:
      if (!Push(inst.a())) return false;
      PushConstant(inst.b<int32_t>());
      return Append({DW_OP_plus});
    case kIndex:
      if (!Push(inst.a()) || !PushExtended(inst.b(), true)) return false;
      PushConstant(inst.c<uint32_t>());
      return Append({DW_OP_mul, DW_OP_plus});
    case kAdd:
    case kSub:
    case kMul:
    case kAnd:
    case kOr:
    case kXor: return Push(inst.a()) && Push(inst.b()) && Append({OperationFor(inst.op())});
    case kShl: return Push(inst.a()) && PushExtended(inst.b(), false) && Append({DW_OP_shl});
    case kLShr:
    case kAShr:
      return PushExtended(inst.a(), inst.op() == kAShr) && PushExtended(inst.b(), false) &&
             Append({inst.op() == kAShr ? DW_OP_shra : DW_OP_shr});
    case kICmp: return PushComparison(inst);
    default: return IsDivision(inst.op()) && PushDivision(inst);
  }
}

// DWARF divides and compares only signed words, which serves for narrower unsigned numbers too.
bool LocationEncoder::PushDivision(Inst inst) {
  const bool is_signed = inst.op() == kSDiv || inst.op() == kSRem;
  if (!is_signed && inst.type().bits() >= word_bits_) return false;
  if (!PushExtended(inst.a(), is_signed) || !PushExtended(inst.b(), is_signed)) return false;
  if (inst.op() == kSDiv || inst.op() == kUDiv) return Append({DW_OP_div});
  return Append({DW_OP_over, DW_OP_over, DW_OP_div, DW_OP_mul, DW_OP_minus});
}

bool LocationEncoder::PushComparison(Inst inst) {
  const auto predicate = inst.c<IntPredicate>();
  const bool is_signed = IsSigned(predicate);
  if (!PushExtended(inst.a(), is_signed) || !PushExtended(inst.b(), is_signed)) return false;
  return (is_signed || IsEquality(predicate) ||
          DebugInstOf(*cfg_, inst.a()).type().bits() < word_bits_) &&
         Append({OperationFor(predicate)});
}

}  // namespace floe
