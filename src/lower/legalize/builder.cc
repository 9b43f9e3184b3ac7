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
  if (const Value folded = TryFold(*this, inst); folded != kNo<Value>) return folded;
  return IsLegal(cfg_, legality_, inst) ? Append(inst) : Lower(*this, inst);
}

Value Builder::AnyExt(Value x, Type to) {
  if (to.is_vector() || cfg_[x].op() == Op::kConst) return SExt(x, to);
  Values parts = Parts(x);
  parts[0] = ZExt(parts[0], PartType(to));
  while (parts.size() < NumParts(to)) parts.push_back(Constant(word(), 0));
  return Join(to, parts);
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

ValueList Builder::FlatList(std::span<const Value> values) {
  Values legal;
  for (const Value value : values) Flatten(value, legal);
  return cfg_.AddList(legal);
}

void Builder::Loop(Values& state, absl::FunctionRef<Value()> body) {
  const NodeId header = cfg_.AddNode();
  const NodeId after = cfg_.AddNode();
  Jump({header, FlatList(state)});

  Start(header);
  for (Value& value : state)
    value = Assemble(TypeOf(value), [&](Type type) { return Append({Op::kPhi, type}); });
  const Value again = body();
  Branch(again, {header, FlatList(state)}, {after});
  Start(after);
}

Value Builder::SplatScalar(Value vector) {
  const Inst inst = cfg_[vector];
  if (const auto number = cfg_.AsSplat(vector)) return Constant(inst.type().lane(), *number);
  if (inst.op() == Op::kSplat) return cfg_.Resolve(inst.a());
  if (inst.op() == Op::kParts && FormOf(inst.type()) == Form::kRegisters) {
    const auto parts = cfg_.list(inst.list()).first(NumParts(inst.type()));
    const bool all_equal = std::ranges::adjacent_find(parts, std::not_equal_to()) == parts.end();
    return all_equal ? SplatScalar(parts[0]) : kNo<Value>;
  }
  if (inst.op() != Op::kShuffle) return kNo<Value>;

  // LLVM's idiom: insert as lane 0, and copy that to all.
  const Inst insert = cfg_[cfg_.Resolve(inst.a())];
  if (insert.op() != Op::kInsertLane || cfg_.AsConst(insert.c()) != 0) return kNo<Value>;
  for (const uint32_t lane : cfg_.numbers(inst.c<NumberList>())) {
    if (lane != 0 && lane != kAnyLane) return kNo<Value>;
  }
  return cfg_.Resolve(insert.b());
}

}  // namespace floe::legalize
