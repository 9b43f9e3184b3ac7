#include "src/ir/editor.h"

#include <utility>

#include "src/ir/debug_info.h"
#include "src/support/bits.h"

namespace floe {

// ----- The cursor -----

void Editor::CopyWhatIsBefore() {
  is_rewriting_ = true;
  cfg_.StartBody(node_);
  for (uint32_t i = begin_; i < at_; ++i) cfg_.Place(cfg_.body_entry(i));
}

void Editor::PlaceCurrent() {
  if (!std::exchange(is_removed_, false)) cfg_.Place(current());
  if (is_at_terminator() && std::exchange(is_split_, false)) cfg_.AdoptEdges(node_, held_edges_);
}

void Editor::StampHere(Value value) {
  DebugInfo& debug = *cfg_.debug();
  debug.SetStamp(value, debug.StampOf(at_ != end_ ? current() : model_));
}

void Editor::Close() {
  if (!is_rewriting_) at_ = end_;
  while (at_ != end_) Advance();
}

// In unreachable code a value may stand for itself, and a cycle of copies would never resolve.
void Editor::Replace(Value with) {
  with = cfg_.ResolveAndShorten(with);
  cfg_.Replace(current(), with == current() ? cfg_.Undef(TypeOf(with)) : with);
  Remove();
}

// ----- Nodes -----

void Editor::Start(NodeId node) {
  assert(at_ == end_ || is_split_);
  if (is_model_local_) StampLike(kNo<Value>);
  node_ = node;
  is_rewriting_ = true;
  cfg_.StartBody(node);
}

Value Editor::Reopen(NodeId node) {
  OpenAtEnd(node);
  const Value terminator = model_ = current();
  is_model_local_ = true;
  Remove();
  Advance();
  cfg_.ClearEdges(node);
  return terminator;
}

void Editor::MakeUnreachable(NodeId node) {
  cfg_.ClearEdges(node);
  Start(node);
  Append({Op::kUnreachable, kVoid});
}

void Editor::Terminate(Inst terminator, std::span<const Successor> successors) {
  Append(terminator);
  if (at_ != end_ && !std::exchange(is_split_, true)) held_edges_ = cfg_.edges(node_);
  SetEdges(successors);
}

void Editor::SetSuccessors(std::span<const Successor> successors) {
  assert(is_at_terminator());
  is_split_ = false;
  SetEdges(successors);
}

void Editor::SetEdges(std::span<const Successor> successors) {
  cfg_.ClearEdges(node_);
  for (const auto& [to, args, weight] : successors) cfg_.AddEdge({node_, to, args, weight});
}

// ----- Operations -----

Value Editor::Append(Inst inst) {
  StartRewriting();
  const Value value = cfg_.Append(inst);
  if (cfg_.debug() != nullptr) [[unlikely]]
    StampHere(value);
  return value;
}

Value Editor::Emit(Inst inst) { return Append(inst); }

Value Editor::EmitList(Op op, Type type, std::span<const Value> operands, Inst::Field c) {
  return Emit({op, type, {}, cfg_.AddList(operands), c});
}

Values Editor::ListOf(Inst inst) const {
  const auto list = cfg_.list(inst.list());
  return {list.begin(), list.end()};
}

Value Editor::ValueOf(Operand operand, Type type) {
  return operand.value == kNo<Value> ? Constant(type, operand.number) : operand.value;
}

Value Editor::Binary(Op op, Value x, Operand y) {
  return Emit({op, TypeOf(x), x, ValueOf(y, TypeOf(x))});
}

Pair Editor::BinaryPair(Op op, Value x, Value y) {
  const Type type = TypeOf(x);
  const bool is_product = op == Op::kSMulWide || op == Op::kUMulWide;
  const Value tuple = Emit({op, kTuple, x, y});
  return {Emit({Op::kResult, type, tuple, 0}),
          Emit({Op::kResult, is_product ? type : IntLanes(type, 1), tuple, 1})};
}

Value Editor::Compare(IntPredicate predicate, Value x, Operand y) {
  return Emit({Op::kICmp, IntLanes(TypeOf(x), 1), x, ValueOf(y, TypeOf(x)), predicate});
}

Value Editor::Compare(FloatPredicate predicate, Value x, Value y) {
  return Emit({Op::kFCmp, IntLanes(TypeOf(x), 1), x, y, predicate});
}

Value Editor::Select(Value condition, Value if_true, Operand if_false) {
  const Type type = TypeOf(if_true);
  return Emit({Op::kSelect, type, condition, if_true, ValueOf(if_false, type)});
}

Value Editor::Resize(Value x, Type to) {
  if (to == TypeOf(x)) return x;
  return to.lane_bits() < TypeOf(x).lane_bits() ? Trunc(x, to) : ZExt(x, to);
}

Value Editor::Lane(Value vector, uint32_t i) {
  return Emit({Op::kExtractLane, TypeOf(vector).lane(), vector, Constant(kI32, i)});
}

Value Editor::WithLane(Value vector, uint32_t i, Value lane) {
  return Emit({Op::kInsertLane, TypeOf(vector), vector, lane, Constant(kI32, i)});
}

Value Editor::Shuffle(Value x, Value y, std::span<const uint32_t> lanes) {
  const Type type = Type::VectorOf(TypeOf(x).lane(), lanes.size());
  return Emit({Op::kShuffle, type, x, y, cfg_.AddNumbers(lanes)});
}

Value Editor::Offset(Value address, uint64_t bytes) {
  if (bytes == 0) return address;
  return Emit({Op::kOffset, TypeOf(address), address, static_cast<uint32_t>(bytes)});
}

Value Editor::Load(Type type, Value address, Access access, uint64_t offset) {
  return Emit({Op::kLoad, type, Offset(address, offset), {}, AtOffset(access, offset)});
}

void Editor::Store(Value value, Value address, Access access, uint64_t offset) {
  Emit({Op::kStore, kVoid, Offset(address, offset), value, AtOffset(access, offset)});
}

void Editor::OpenAtExit(NodeId node) {
  const std::span<const Value> body = cfg_.body(node);
  const Inst before = cfg_[body[body.size() - std::min<size_t>(body.size(), 2)]];
  const bool jumps = before.op() == Op::kCall && cfg_.call_site(before).tail == TailKind::kMust;
  OpenAtEnd(node, jumps ? 1 : 0);
}

Value Editor::CallHelper(std::string_view name, Type result, std::span<const Value> arguments,
                         CallingConvention convention) {
  const CallSiteId site = cfg_.AddCallSite({.signature = {.convention = convention}});
  return Emit({Op::kCall, result, cfg_.Helper(name), cfg_.AddList(arguments), site});
}

Value Editor::Constant(Type type, int64_t number) {
  if (number == 0) return cfg_.Zero(type);
  if (type.is_vector()) return Splat(Constant(type.lane(), number), type);
  if (type.bits() <= 64) return cfg_.Const(type, number);
  llvm::SmallVector<uint64_t, 4> words(Cfg::WordsPerLane(type), number >> 63);
  words.front() = number;
  words.back() &= LowMask((type.bits() - 1) % 64 + 1);
  return cfg_.Words(type, words);
}

Value Editor::Ones(Type type, uint32_t begin, uint32_t end) {
  if (type.is_vector()) return Splat(Ones(type.lane(), begin, end), type);
  llvm::SmallVector<uint64_t, 4> words;
  for (uint32_t at = 0; at < type.bits(); at += 64)
    words.push_back(LowMask(end - std::min(end, at)) & ~LowMask(begin - std::min(begin, at)));
  return words.size() == 1 ? cfg_.Const(type, words[0]) : cfg_.Words(type, words);
}

}  // namespace floe
