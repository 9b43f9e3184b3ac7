#include "src/lower/legalize/builder.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string>

#include "src/ir/limits.h"
#include "src/lower/legalize/checks.h"
#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {

void Builder::Refuse(std::string_view what) {
  if (status_.ok()) status_ = absl::UnimplementedError("unsupported " + std::string(what));
}

bool Builder::CheckSize() {
  if (cfg_.IsTooLarge() && status_.ok()) {
    status_ = absl::ResourceExhaustedError(
        "in legal operations, the function's size exceeds the limit of " +
        std::to_string(cfg_.module().limits.function_size));
  }
  return status_.ok();
}

bool Builder::Refuses(Type type) {
  // Floats that no target holds are computed by routines that take them in float registers.
  if (!type.lane().is_float() || legality_.types.Has(type.lane() == kF80 ? kF80 : kF32))
    return false;
  Refuse(legality_.types.Has(kF32)
             ? "type x86_fp80, which needs the x87 unit of x86-64, and no -mno-80387"
             : "floating point in a function that must not use SSE2, as under "
               "-mgeneral-regs-only, -mno-sse or -mno-sse2");
  return true;
}

Value Builder::Emit(Inst inst) {
  if (const Value folded = TryFold(*this, inst); folded != kNoValue) return folded;
  return IsLegal(cfg_, legality_, inst) ? cfg_.Append(inst) : Lower(*this, inst);
}

Value Builder::EmitList(Op op, Type type, ValueSpan operands, Inst::Field c) {
  return Emit({op, type, {}, cfg_.AddList(operands), c});
}

Values Builder::ListOf(Inst inst) const {
  const auto list = cfg_.list(inst.list());
  return {list.begin(), list.end()};
}

Value Builder::ValueOf(Operand operand, Type type) {
  return operand.value == kNoValue ? Constant(type, operand.number) : operand.value;
}

Value Builder::Binary(Op op, Value x, Operand y) {
  return Emit({op, TypeOf(x), x, ValueOf(y, TypeOf(x))});
}

Pair Builder::BinaryPair(Op op, Value x, Value y) {
  const Type type = TypeOf(x);
  const bool is_product = op == Op::kSMulWide || op == Op::kUMulWide;
  const Value tuple = Emit({op, kTuple, x, y});
  return {Emit({Op::kResult, type, tuple, 0}),
          Emit({Op::kResult, is_product ? type : IntLanes(type, 1), tuple, 1})};
}

Value Builder::Compare(IntPredicate predicate, Value x, Operand y) {
  return Emit({Op::kICmp, IntLanes(TypeOf(x), 1), x, ValueOf(y, TypeOf(x)), predicate});
}

Value Builder::Compare(FloatPredicate predicate, Value x, Value y) {
  return Emit({Op::kFCmp, IntLanes(TypeOf(x), 1), x, y, predicate});
}

Value Builder::Select(Value condition, Value if_true, Operand if_false) {
  const Type type = TypeOf(if_true);
  return Emit({Op::kSelect, type, condition, if_true, ValueOf(if_false, type)});
}

Value Builder::AnyExt(Value x, Type to) {
  if (to.is_vector() || cfg_[x].op() == Op::kConst) return SExt(x, to);
  Values parts = Parts(x);
  parts[0] = ZExt(parts[0], PartType(to));
  while (parts.size() < NumParts(to)) parts.push_back(Constant(word(), 0));
  return Join(to, parts);
}

Value Builder::Resize(Value x, Type to) {
  return to.lane_bits() < TypeOf(x).lane_bits() ? Trunc(x, to) : ZExt(x, to);
}

Value Builder::Lane(Value vector, uint32_t i) {
  return Emit({Op::kExtractLane, TypeOf(vector).lane(), vector, Constant(kI32, i)});
}

Value Builder::WithLane(Value vector, uint32_t i, Value lane) {
  return Emit({Op::kInsertLane, TypeOf(vector), vector, lane, Constant(kI32, i)});
}

Value Builder::Shuffle(Value x, Value y, absl::Span<const uint32_t> lanes) {
  const Type type = Type::VectorOf(TypeOf(x).lane(), lanes.size());
  return Emit({Op::kShuffle, type, x, y, cfg_.AddNumbers(lanes)});
}

Value Builder::Offset(Value address, uint64_t bytes) {
  if (bytes == 0) return address;
  return cfg_.Append({Op::kOffset, TypeOf(address), address, static_cast<uint32_t>(bytes)});
}

Value Builder::Load(Type type, Value address, Access access, uint64_t offset) {
  return Emit({Op::kLoad, type, Offset(address, offset), {}, AtOffset(access, offset)});
}

void Builder::Store(Value value, Value address, Access access, uint64_t offset) {
  Emit({Op::kStore, kVoid, Offset(address, offset), value, AtOffset(access, offset)});
}

Value Builder::CallHelper(const char* name, Type result, ValueSpan arguments,
                          CallingConvention convention) {
  const CallSiteId site = cfg_.AddCallSite({.signature = {.convention = convention}});
  return Emit({Op::kCall, result, cfg_.Helper(name), cfg_.AddList(arguments), site});
}

Value Builder::SlotFor(Type type) {
  const uint8_t align_log2 = AlignedFor(type).align_log2;
  const uint64_t size = type.is_aggregate() ? aggregate(type).size : type.bytes();
  if (size > kMaxFrameBytes) Refuse("value: an aggregate larger than a frame may be");
  return cfg_.AddSlot(
      {static_cast<uint32_t>(AlignUp(size, uint64_t{1} << align_log2)), align_log2});
}

Access Builder::AlignedFor(Type type) const {
  if (type.is_aggregate()) return {.align_log2 = aggregate(type).align_log2};
  return Access::Aligned(std::min(std::bit_ceil(type.bytes()), 1u << cfg().abi().max_align_log2));
}

ValueList Builder::FlatList(ValueSpan values) {
  Values legal;
  for (const Value value : values) Flatten(value, legal);
  return cfg_.AddList(legal);
}

void Builder::Loop(Values& state, absl::FunctionRef<Value()> body) {
  const NodeId before = cfg_.current_node();
  const NodeId header = cfg_.AddNode();
  const NodeId after = cfg_.AddNode();
  cfg_.TransferEdges(before, after);
  cfg_.AddEdge({.from = before, .to = header, .args = FlatList(state)});
  cfg_.Append({Op::kJump, kVoid});

  cfg_.StartBody(header);
  for (Value& value : state)
    value = Assemble(TypeOf(value), [&](Type type) { return cfg_.Append({Op::kPhi, type}); });
  const Value again = body();
  const ValueList next = FlatList(state);
  cfg_.AddEdge({.from = cfg_.current_node(), .to = header, .args = next});
  cfg_.AddEdge({.from = cfg_.current_node(), .to = after});
  cfg_.Append({Op::kBranch, kVoid, again});
  cfg_.StartBody(after);
}

Value Builder::Constant(Type type, int64_t number) {
  if (number == 0) return cfg_.Zero(type);
  if (type.is_vector()) return Splat(Constant(type.lane(), number), type);
  if (type.bits() <= 64) return cfg_.Const(type, number);
  llvm::SmallVector<uint64_t, 4> words(Cfg::WordsPerLane(type), number >> 63);
  words.front() = number;
  words.back() &= LowMask((type.bits() - 1) % 64 + 1);
  return cfg_.Words(type, words);
}

Value Builder::Ones(Type type, uint32_t begin, uint32_t end) {
  if (type.is_vector()) return Splat(Ones(type.lane(), begin, end), type);
  llvm::SmallVector<uint64_t, 4> words;
  for (uint32_t at = 0; at < type.bits(); at += 64)
    words.push_back(LowMask(end - std::min(end, at)) & ~LowMask(begin - std::min(begin, at)));
  return words.size() == 1 ? cfg_.Const(type, words[0]) : cfg_.Words(type, words);
}

std::optional<int64_t> Builder::AsConstant(Value value) const {
  const Inst inst = cfg_[value];
  if (inst.op() == Op::kZero) return 0;
  if (inst.op() != Op::kWords) return cfg_.AsConst(value);

  const auto words = cfg_.words(inst);
  const uint32_t bits = inst.type().lane_bits();
  // A wide number counts if it is small and not negative.
  const uint64_t rest = bits <= 64 ? words[0] : 0;
  if (bits > 64 && (inst.type().is_vector() || words[0] >> 63 != 0)) return std::nullopt;
  for (const uint64_t word : words.subspan(1)) {
    if (word != rest) return std::nullopt;
  }
  return SignExtend(words[0], std::min(bits, 64u));
}

Value Builder::SplatScalar(Value vector) {
  const Inst inst = cfg_[vector];
  if (const auto number = AsConstant(vector)) return Constant(inst.type().lane(), *number);
  if (inst.op() == Op::kSplat) return cfg_.Resolve(inst.a());
  if (inst.op() == Op::kParts && FormOf(inst.type()) == Form::kRegisters) {
    const auto parts = cfg_.list(inst.list()).first(NumParts(inst.type()));
    const bool all_equal = std::ranges::adjacent_find(parts, std::not_equal_to()) == parts.end();
    return all_equal ? SplatScalar(parts[0]) : kNoValue;
  }
  if (inst.op() != Op::kShuffle) return kNoValue;

  // LLVM's idiom: insert as lane 0, and copy that to all.
  const Inst insert = cfg_[cfg_.Resolve(inst.a())];
  if (insert.op() != Op::kInsertLane || cfg_.AsConst(insert.c()) != 0) return kNoValue;
  for (const uint32_t lane : cfg_.numbers(inst.c<NumberList>())) {
    if (lane != 0 && lane != kAnyLane) return kNoValue;
  }
  return cfg_.Resolve(insert.b());
}

}  // namespace floe::legalize
