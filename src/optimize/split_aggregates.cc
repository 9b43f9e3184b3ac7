// A slot is cut wherever an access begins or ends, and a copy carries the cuts of each side to the
// other. So every access covers whole pieces. One that covers several, as when a struct is passed
// in a register, joins or parts them by lanes or with shifts, which the simplifier mostly cancels.

#include "src/optimize/split_aggregates.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "src/analysis/alias.h"
#include "src/optimize/debug/variable_updater.h"
#include "src/support/bits.h"

namespace floe {
namespace {

using enum Op;

constexpr uint32_t kMaxPieces = 32;
constexpr uint32_t kMaxJoinedBytes = 8;
constexpr int kMaxRounds = 8;
// What is only ever copied is held in words, up to this size.
constexpr uint32_t kMaxBlobBytes = 48;

Value Reinterpret(Editor& editor, Value value, Type type) {
  return editor.TypeOf(value) == type ? value : editor.Bitcast(value, type);
}

// As when two floats are passed in one register.
bool AreLanesOf(Type type, const auto& pieces) {
  return pieces.size() > 1 && pieces.size() == type.lanes() &&
         std::ranges::all_of(
             pieces, [&](const auto& piece) { return 8 * piece.bytes == type.lane_bits(); });
}

Access AccessOf(uint32_t bytes) { return Access::Aligned(std::min(std::bit_floor(bytes), 16U)); }

}  // namespace

bool SplitAggregates::Run(Cfg& cfg, const BlockOrder& order) {
  if (cfg.CallsReturnsTwice()) return false;
  cfg_ = &cfg;
  FindAccesses(order);
  SpreadCuts();
  if (CutBlobs()) SpreadCuts();
  MakePieces();
  ChooseTypes();
  if (cfg.debug() != nullptr) {
    SplitDebugObjects(cfg, [this](SlotId slot, PieceVisitor visit) {
      if (IndexOf(slot) >= variables_.size() || !variables_[slot].can_split) return;
      for (const Piece& piece : PiecesAt({slot, 0}, kMaxBytes))
        visit(piece.offset, piece.bytes, piece.slot);
    });
  }
  Editor editor(cfg);
  for (const NodeId node : order.nodes()) {
    for (const Value value : editor.Walk(node)) {
      if (!cfg[value].info().is_pure()) Rewrite(editor);
    }
  }
  cfg.RemoveCopies();
  return std::ranges::any_of(variables_, &Variable::can_split);
}

// ----- Finding the pieces -----

SplitAggregates::Address SplitAggregates::AddressOf(Value value) const {
  if ((*cfg_)[value].op() == kSlot) return {(*cfg_)[value].a<SlotId>(), 0};
  return IndexOf(value) < addresses_.size() ? addresses_[value] : Address();
}

void SplitAggregates::FindAccesses(const BlockOrder& order) {
  addresses_.Assign(cfg_->values().size(), {});
  variables_.Assign(cfg_->slots().size(), {});
  slices_.clear();
  copies_.clear();
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg_->body(node)) Note(value);
    for (const EdgeId edge : cfg_->edges(node)) {
      for (const Value arg : cfg_->list(cfg_->edge(edge).args)) Escape(arg);
    }
  }
}

void SplitAggregates::Escape(Value value) {
  if (const SlotId slot = AddressOf(value).slot; slot != kNo<SlotId>) {
    variables_[slot].can_split = variables_[slot].is_scalar = false;
  }
}

// Returns whether the address is in a slot that may still be split.
bool SplitAggregates::Cut(Address address, uint64_t bytes) {
  if (!CanSplit(address)) return false;
  Variable& variable = variables_[address.slot];
  const uint32_t size = cfg_->slots()[address.slot].size;
  variable.can_split = size <= kMaxBytes && address.offset >= 0 && bytes != 0 && bytes <= size &&
                       address.offset + bytes <= size;
  if (variable.can_split) variable.cuts.set(address.offset).set(address.offset + bytes);
  return variable.can_split;
}

void SplitAggregates::Note(Value value) {
  const Inst inst = (*cfg_)[value];
  ForEachEscapingOperand(*cfg_, inst, [this](Value operand) { Escape(operand); });
  switch (inst.op()) {
    case kIndex: return Escape(inst.a());
    case kOffset: {
      const Address base = AddressOf(inst.a());
      if (base.slot == kNo<SlotId>) return;
      variables_[base.slot].is_scalar = false;
      const int64_t offset = int64_t{base.offset} + inst.b<int32_t>();
      if (!FitsSigned(offset, 32)) return Escape(inst.a());
      addresses_[value] = {base.slot, static_cast<int32_t>(offset)};
      return;
    }
    case kLoad:
    case kStore: {
      const Address address = AddressOf(inst.a());
      if (address.slot == kNo<SlotId>) return;
      const Type type = inst.op() == kLoad ? inst.type() : cfg_->type(inst.b());
      Variable& variable = variables_[address.slot];
      const Type before = std::exchange(variable.type, type);
      variable.is_scalar &= before.is_void() || before == type;
      variable.can_split &= FillsItsBytes(type);
      if (variable.can_split && Cut(address, type.bytes())) slices_.push_back({address, type});
      return;
    }
    case kMemCopy:
    case kMemMove:
    case kMemSet: {
      const std::span<const Value> operands = cfg_->list(inst.list());
      const Address to = AddressOf(operands[0]);
      const Address from = AddressOf(operands[1]);
      for (const Address side : {to, from}) {
        if (side.slot != kNo<SlotId>) variables_[side.slot].is_scalar = false;
      }
      const bool is_known = inst.op() != kMemSet || cfg_->AsConst(operands[1]).has_value();
      const uint64_t bytes = is_known ? cfg_->AsConst(operands[2]).value_or(0) : 0;
      const bool splits_target = Cut(to, bytes);
      if (Cut(from, bytes) && splits_target)
        copies_.push_back({to, from, static_cast<uint32_t>(bytes)});
      return;
    }
    default: return;
  }
}

void SplitAggregates::SpreadCuts() {
  const auto cuts_in = [this](Address address, uint32_t bytes) {
    return variables_[address.slot].cuts >> address.offset & ~(~Cuts() << bytes);
  };
  const auto spread = [&] {
    bool has_changed = false;
    for (const auto& [to, from, bytes] : copies_) {
      if (!CanSplit(to) || !CanSplit(from) || cuts_in(to, bytes) == cuts_in(from, bytes)) continue;
      const Cuts both = cuts_in(to, bytes) | cuts_in(from, bytes);
      variables_[to.slot].cuts |= both << to.offset;
      variables_[from.slot].cuts |= both << from.offset;
      has_changed = true;
    }
    std::ranges::reverse(copies_);
    return has_changed;
  };
  for (int round = 0; round < kMaxRounds && spread();) ++round;
  for (const auto& [to, from, bytes] : copies_) {
    if (CanSplit(to) && CanSplit(from) && cuts_in(to, bytes) != cuts_in(from, bytes))
      variables_[to.slot].can_split = false;
  }
}

// A stretch that a load or a store takes whole, such as a vector, is left as it is.
bool SplitAggregates::CutBlobs() {
  for (const auto& [address, type] : slices_)
    variables_[address.slot].has_wide_access |= type.bytes() > kMaxJoinedBytes;
  bool has_changed = false;
  for (const SlotId slot : variables_.ids()) {
    Variable& variable = variables_[slot];
    if (!variable.can_split || variable.is_scalar || variable.has_wide_access ||
        variable.cuts.none())
      continue;
    for (uint32_t begin = 0, end = 1; end <= cfg_->slots()[slot].size; ++end) {
      if (!variable.cuts[end]) continue;
      const uint32_t bytes = end - std::exchange(begin, end);
      // Two whole words move as a vector.
      if (bytes <= kMaxJoinedBytes || bytes == 2 * kMaxJoinedBytes || bytes > kMaxBlobBytes)
        continue;
      for (uint32_t at = (end - 1) & -kMaxJoinedBytes; at > end - bytes; at -= kMaxJoinedBytes)
        variable.cuts.set(at);
      has_changed = true;
    }
  }
  return has_changed;
}

void SplitAggregates::MakePieces() {
  pieces_.clear();
  for (const SlotId slot : variables_.ids()) {
    Variable& variable = variables_[slot];
    variable.can_split &=
        !variable.is_scalar && variable.cuts.any() && variable.cuts.count() <= kMaxPieces;
    if (!variable.can_split) continue;
    variable.first_piece = pieces_.size();
    for (uint32_t begin = 0, end = 1; end <= cfg_->slots()[slot].size; ++end) {
      if (!variable.cuts[end]) continue;
      pieces_.push_back({begin, end - begin});
      begin = end;
    }
    variable.num_pieces = pieces_.size() - variable.first_piece;
  }
}

// A piece has the type of an access that fits it. Otherwise it is an integer, however long.
void SplitAggregates::ChooseTypes() {
  for (const auto& [address, type] : slices_) {
    if (!CanSplit(address)) continue;
    const std::span<Piece> pieces = PiecesAt(address, type.bytes());
    if (pieces.size() > 1 && type.bytes() > kMaxJoinedBytes)
      variables_[address.slot].can_split = false;
    if (pieces.size() == 1 && pieces[0].type.is_void()) pieces[0].type = type;
  }
  for (const auto& [to, from, bytes] : copies_) {
    if (!CanSplit(to) || !CanSplit(from)) continue;
    Piece* source = PiecesAt(from, bytes).data();
    for (Piece& piece : PiecesAt(to, bytes)) {
      if (piece.type.is_void()) piece.type = source->type;
      if (source->type.is_void()) source->type = piece.type;
      ++source;
    }
  }
  for (Variable& variable : variables_) {
    if (!variable.can_split) continue;
    const std::span<Piece> pieces =
        std::span(pieces_).subspan(variable.first_piece, variable.num_pieces);
    const auto is_blob = [](const Piece& piece) {
      return piece.type.is_void() && piece.bytes > 2 * kMaxJoinedBytes;
    };
    variable.can_split = std::ranges::none_of(pieces, is_blob);
    if (!variable.can_split) continue;
    for (Piece& piece : pieces) {
      if (piece.type.is_void()) piece.type = Type::Int(8 * piece.bytes);
      piece.slot = cfg_->AddSlot({piece.bytes, AccessOf(piece.bytes).align_log2});
    }
  }
}

std::span<SplitAggregates::Piece> SplitAggregates::PiecesAt(Address address, uint32_t bytes) {
  const Variable& variable = variables_[address.slot];
  const std::span<Piece> all =
      std::span(pieces_).subspan(variable.first_piece, variable.num_pieces);
  const uint32_t offset = address.offset;
  return {std::ranges::lower_bound(all, offset, {}, &Piece::offset),
          std::ranges::lower_bound(all, offset + bytes, {}, &Piece::offset)};
}

// ----- Rewriting. Both targets are little-endian. -----

void SplitAggregates::Rewrite(Editor& editor) {
  const Inst inst = (*cfg_)[editor.current()];
  switch (inst.op()) {
    case kLifetime:
      if (const Address address = AddressOf(inst.a());
          CanSplit(address) || variables_[address.slot].is_scalar)
        editor.Remove();
      return;
    case kLoad:
      if (CanSplit(AddressOf(inst.a())))
        editor.Replace(LoadPieces(editor, AddressOf(inst.a()), inst.type()));
      return;
    case kStore:
      if (!CanSplit(AddressOf(inst.a()))) return;
      StorePieces(editor, AddressOf(inst.a()), inst.b());
      return editor.Remove();
    case kMemCopy:
    case kMemMove: return RewriteCopy(editor, inst);
    case kMemSet: return RewriteFill(editor, inst);
    default: return;
  }
}

Value SplitAggregates::LoadPieces(Editor& editor, Address address, Type type) {
  const std::span<const Piece> pieces = PiecesAt(address, type.bytes());
  const auto load = [&](const Piece& piece) {
    return editor.Load(piece.type, piece.slot, AccessOf(piece.bytes));
  };
  if (AreLanesOf(type, pieces)) {
    Value vector = cfg_->Undef(type);
    for (uint32_t i = 0; i < pieces.size(); ++i)
      vector = editor.WithLane(vector, i, Reinterpret(editor, load(pieces[i]), type.lane()));
    return vector;
  }
  Value whole = kNo<Value>;
  for (const Piece& piece : pieces) {
    Value part = load(piece);
    if (pieces.size() == 1) return Reinterpret(editor, part, type);
    part =
        editor.ZExt(Reinterpret(editor, part, Type::Int(8 * piece.bytes)), Type::Int(type.bits()));
    part = editor.Shl(part, 8 * (piece.offset - address.offset));
    whole = whole == kNo<Value> ? part : editor.Or(whole, part);
  }
  return Reinterpret(editor, whole, type);
}

void SplitAggregates::StorePieces(Editor& editor, Address address, Value value) {
  const Type type = cfg_->type(value);
  const std::span<const Piece> pieces = PiecesAt(address, type.bytes());
  const bool is_by_lanes = AreLanesOf(type, pieces);
  const bool is_by_shifts = !is_by_lanes && pieces.size() > 1;
  if (is_by_shifts) value = Reinterpret(editor, value, Type::Int(type.bits()));
  for (const Piece& piece : pieces) {
    Value part = is_by_lanes ? editor.Lane(value, &piece - pieces.data()) : value;
    if (is_by_shifts)
      part = editor.Trunc(editor.LShr(value, 8 * (piece.offset - address.offset)),
                          Type::Int(8 * piece.bytes));
    editor.Store(Reinterpret(editor, part, piece.type), piece.slot, AccessOf(piece.bytes));
  }
}

// The sides may overlap, so all the loads come first.
void SplitAggregates::RewriteCopy(Editor& editor, Inst inst) {
  const Values operands = editor.ListOf(inst);
  const Address to = AddressOf(operands[0]);
  const Address from = AddressOf(operands[1]);
  if (!CanSplit(to) && !CanSplit(from)) return;
  const Address guide = CanSplit(to) ? to : from;
  const std::span<const Piece> pieces = PiecesAt(guide, *cfg_->AsConst(operands[2]));
  Values values;
  for (const Piece& piece : pieces) {
    const int32_t at = piece.offset - guide.offset;
    values.push_back(CanSplit(from) ? LoadPieces(editor, {from.slot, from.offset + at}, piece.type)
                                    : editor.Load(piece.type, operands[1], inst.access(), at));
  }
  for (size_t i = 0; i < pieces.size(); ++i) {
    const int32_t at = pieces[i].offset - guide.offset;
    CanSplit(to) ? StorePieces(editor, {to.slot, to.offset + at}, values[i])
                 : editor.Store(values[i], operands[0], inst.access(), at);
  }
  editor.Remove();
}

void SplitAggregates::RewriteFill(Editor& editor, Inst inst) {
  const Values operands = editor.ListOf(inst);
  if (!CanSplit(AddressOf(operands[0]))) return;
  const uint64_t pattern = (*cfg_)[operands[1]].unsigned_value() * (~uint64_t{0} / 0xff);
  for (const Piece& piece : PiecesAt(AddressOf(operands[0]), *cfg_->AsConst(operands[2]))) {
    Value value = cfg_->Zero(piece.type);
    if (pattern != 0) {
      const Type type =
          piece.type.lane_bits() <= 64 ? piece.type : Type::VectorOf(kI8, piece.bytes);
      value = Reinterpret(editor, cfg_->Splat(type, pattern), piece.type);
    }
    editor.Store(value, piece.slot, AccessOf(piece.bytes));
  }
  editor.Remove();
}

}  // namespace floe
