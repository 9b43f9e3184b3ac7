#include "src/target/arm32/asm/assembler.h"

#include <algorithm>
#include <string_view>

#include "src/code/assembly_text.h"
#include "src/code/bytes.h"
#include "src/support/check.h"
#include "src/target/arm32/asm/encoder.h"
#include "src/target/arm32/asm/printer.h"

namespace floe::arm32 {
namespace {

constexpr uint64_t kBranchReach = uint64_t{1} << 25;
constexpr uint32_t kLdrReach = 4092;
constexpr uint32_t kVldrReach = 1020;
// A larger pool would leave a vldr's literal out of reach from the start.
constexpr uint32_t kMaxPoolBytes = 960;
// A gap takes the pool if the deadline is this near, as there may be no other in time.
constexpr uint32_t kEarlyPoolBytes = 512;

struct LiteralKind {
  RelocKind relocation;
  std::string_view suffix;
  bool is_in_got;
};

LiteralKind KindOf(Anchor anchor) {
  switch (anchor) {
    case Anchor::kGot: return {RelocKind::kGot, "(GOT_PREL)", true};
    case Anchor::kTlsOffset: return {RelocKind::kTlsOffset, "(tpoff)", false};
    case Anchor::kTlsGot: return {RelocKind::kTlsGot, "(gottpoff)", true};
    case kTlsIndexAnchor: return {RelocKind::kTlsGeneralDynamic, "(tlsgd)", false};
    default: return {RelocKind::kRelative32, "", false};
  }
}

}  // namespace

void Assembler::Start(CodeOutput out, uint64_t max_bytes, bool keeps_trace) {
  keeps_trace_ = keeps_trace;
  trace_.clear();
  static_cast<CodeOutput&>(*this) = out;
  has_long_calls_ = is_far_ = max_bytes >= kBranchReach;
  position_ = 0;
}

void Assembler::Emit(const Instr& instr) {
  Trace(instr);
  MakeRoom(kMaxInstrBytes);
  if (!IsPseudo(instr.opcode)) [[likely]] {
    return Put(instr);
  }
  switch (instr.opcode) {
    case kLabel: return Bind(CodeLabel{instr.id});
    case kBranch:
      if (is_far_) {
        return PutAddress({.opcode = kLoadAddress,
                           .condition = instr.condition,
                           .regs = {kPc},
                           .anchor = Anchor::kLabel,
                           .id = instr.id});
      }
      [[fallthrough]];
    case kLoopBranch: return PutBranch(instr.condition, CodeLabel{instr.id});
    case kCallSymbol:
    case kTailCallSymbol: return PutCall(instr);
    case kLoadAddress: return PutAddress(instr);
    case kSled: return PutSled(CodeLabel{instr.id});
    case kConstant:
      return PutLoad(instr.regs[0], instr.condition,
                     {.anchor = Anchor::kNone,
                      .is_double = IsDouble(instr.regs[0]),
                      .low = instr.immediate,
                      .id = instr.id});
    default: Bug("no expansion for a pseudo-instruction");
  }
}

// The load reads pc as the table's address, and the addition as one word more.
void Assembler::JumpThroughTable(Reg index, std::span<const CodeLabel> targets) {
  Trace(Instr::Of(kJumpTable, {index}, targets.size()));
  const uint32_t table_bytes = kInstrBytes * targets.size();
  MakeRoom(kMaxInstrBytes + table_bytes);
  Put(Instr::Of(kLdr, {kIp}, {.base = kPc, .index = index, .scale = kInstrBytes}));
  const CodeLabel user = NewLabel();
  const uint32_t user_position = position_;
  Bind(user);
  Put(Instr::Of(kAddRR, {kPc, kPc, kIp}));
  if (bytes_ != nullptr) bytes_->MarkData(table_bytes);
  for (const CodeLabel target : targets) PutDistance(target, 0, user, user_position);
}

void Assembler::NoteGap() {
  if (position_ + kEarlyPoolBytes > deadline_) EmitPool();
}

void Assembler::Describe(const FrameShape& frame) {
  if (bytes_ != nullptr) return bytes_->SetFrameProgram(UnwindInstructions(frame));
  text_->Append(UnwindDirectives(frame));
}

// ----- Instructions -----

void Assembler::PutWord(uint32_t word) {
  position_ += kInstrBytes;
  if (bytes_ == nullptr) return;  // The caller has printed it.
  uint8_t* const at = bytes_->Reserve();
  StoreNumber(at, word, kInstrBytes);
  bytes_->Commit(at + kInstrBytes);
}

void Assembler::Put(const Instr& instr) {
  if (bytes_ == nullptr) [[unlikely]] {
    print_(instr, *text_);
  }
  PutWord(Encode(instr));
}

void Assembler::PutBranch(Condition condition, CodeLabel target) {
  if (bytes_ != nullptr) {
    bytes_->ReferToLabel(bytes_->Reserve(), target, -kPcBias, StoreDistance);
  } else {
    text_->Append("\tb", SuffixOf(condition), " ").AppendLabel(target).Append("\n");
  }
  PutWord(EncodeBranch(condition, false));
}

// The linker turns bl into blx for a Thumb function, and gives any other branch a veneer.
void Assembler::PutCall(const Instr& instr) {
  const bool links = instr.opcode == kCallSymbol;
  if (has_long_calls_) {
    PutAddress({.opcode = kLoadAddress,
                .condition = instr.condition,
                .regs = {kIp},
                .anchor = Anchor::kGot,
                .id = instr.id});
    return Put(Instr::Of(links ? kBlx : kBx, {kIp}).If(instr.condition));
  }
  const SymbolId symbol{instr.id};
  if (bytes_ != nullptr) {
    const bool may_exchange = links && instr.condition == Condition::kAlways;
    bytes_->Relocate(bytes_->Reserve(), may_exchange ? RelocKind::kCall : RelocKind::kJump, symbol,
                     -kPcBias);
  } else {
    text_->Append(links ? "\tbl" : "\tb", SuffixOf(instr.condition), " ")
        .AppendSymbol(symbol)
        .Append("\n");
  }
  PutWord(EncodeBranch(instr.condition, links));
}

// A branch over six words, with which the runtime makes a call of seven instructions.
void Assembler::PutSled(CodeLabel start) {
  constexpr uint32_t kNops = 6;
  MakeRoom(kInstrBytes * (1 + kNops));
  const CodeLabel end = NewLabel();
  Bind(start);
  PutBranch(Condition::kAlways, end);
  for (uint32_t i = 0; i < kNops; ++i) Put({kNopHint});
  Bind(end);
}

void Assembler::PutAddress(const Instr& instr) {
  const Reg result = instr.regs[0];
  const Reg distance = result == kPc ? kIp : result;
  Literal literal = {
      .anchor = instr.anchor, .is_double = false, .low = instr.immediate, .id = instr.id};
  if (instr.anchor == Anchor::kTlsOffset) return PutLoad(result, instr.condition, literal);

  literal.user = NewLabel();
  literal.user_position = position_ + kInstrBytes;
  PutLoad(distance, instr.condition, literal);
  Bind(literal.user);
  const Instr user = KindOf(instr.anchor).is_in_got
                         ? Instr::Of(kLdr, {result}, {.base = kPc, .index = distance, .scale = 1})
                         : Instr::Of(kAddRR, {result, kPc, distance});
  Put(user.If(instr.condition));
}

void Assembler::PutLoad(Reg reg, Condition condition, Literal literal) {
  if (literal.user == kNo<CodeLabel>) {
    const auto* const same = std::ranges::find_if(pool_, [&](const Literal& old) {
      return old.low == literal.low && old.id == literal.id && old.anchor == literal.anchor &&
             old.is_double == literal.is_double;
    });
    if (same != pool_.end()) literal.label = same->label;
  }
  if (literal.label == kNo<CodeLabel>) {
    literal.label = NewLabel();
    pool_.push_back(literal);
    const uint32_t reach = IsCore(reg) ? kLdrReach : kVldrReach;
    deadline_ = std::min(deadline_, position_ + kPcBias + reach - pool_bytes_);
    pool_bytes_ += literal.size();
    if (pool_bytes_ >= kMaxPoolBytes) deadline_ = position_;
  }

  Instr load = Instr::Of(IsCore(reg) ? kLdr : kVldr, {reg}, {.base = kPc});
  load.anchor = Anchor::kLabel;
  load.id = IndexOf(literal.label);
  if (bytes_ != nullptr)
    bytes_->ReferToLabel(bytes_->Reserve(), literal.label, -kPcBias, StoreDistance);
  Put(load.Sized(literal.size()).If(condition));
}

// ----- Literals -----

void Assembler::PutDistance(CodeLabel target, uint32_t addend, CodeLabel user,
                            uint32_t user_position) {
  if (bytes_ != nullptr) {
    bytes_->Relocate(bytes_->Reserve(), RelocKind::kRelative32, target,
                     addend + position_ - user_position - kPcBias);
  } else {
    text_->Append("\t.long ").AppendLabel(target).Append("-").AppendLabel(user);
    text_->Append("+", static_cast<int32_t>(addend - kPcBias), "\n");
  }
  PutWord(0);
}

void Assembler::PutLiteral(const Literal& literal) {
  Bind(literal.label);
  if (literal.anchor == Anchor::kNone) {
    for (const uint32_t word : {literal.low, literal.id}) {
      if (text_ != nullptr) text_->Append("\t.long 0x", absl::Hex(word), "\n");
      PutWord(word);
      if (!literal.is_double) break;
    }
    return;
  }
  if (literal.anchor == Anchor::kLabel) {
    return PutDistance(CodeLabel{literal.id}, literal.low, literal.user, literal.user_position);
  }

  // A relocation counts from the literal, and the code from the pc that its user reads.
  const LiteralKind kind = KindOf(literal.anchor);
  const bool is_distance = literal.user != kNo<CodeLabel>;
  const auto addend = static_cast<int32_t>(
      literal.low + (is_distance ? position_ - literal.user_position - kPcBias : 0));
  if (bytes_ != nullptr) {
    bytes_->Relocate(bytes_->Reserve(), kind.relocation, SymbolId{literal.id}, addend);
  } else {
    text_->Append("\t.long ").AppendSymbol(SymbolId{literal.id}).Append(kind.suffix);
    if (is_distance) {
      // The suffixes already mean a distance from here.
      text_->Append(kind.suffix.empty() ? "-(" : "+(.-").AppendLabel(literal.user);
      text_->Append(kind.suffix.empty() ? "+8)" : "-8)");
    }
    if (literal.low != 0) text_->Append("+", static_cast<int32_t>(literal.low));
    text_->Append("\n");
  }
  PutWord(0);
}

void Assembler::MakeRoom(uint32_t bytes) {
  if (position_ + bytes + kInstrBytes <= deadline_) [[likely]] {
    return;
  }
  const CodeLabel after = NewLabel();
  PutBranch(Condition::kAlways, after);
  EmitPool();
  Bind(after);
}

void Assembler::EmitPool() {
  if (pool_.empty()) return;
  if (bytes_ != nullptr) bytes_->MarkData(pool_bytes_);
  for (const Literal& literal : pool_) PutLiteral(literal);
  pool_.clear();
  pool_bytes_ = 0;
  deadline_ = kNoDeadline;
}

}  // namespace floe::arm32
