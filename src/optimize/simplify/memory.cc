// A load looks back through the writes before it, as far as the first that may touch its bytes. It
// takes its value from that write, or from an earlier load that stopped at the same one.

#include <algorithm>
#include <bit>
#include <optional>

#include "src/optimize/simplify/simplifier.h"

namespace floe {
namespace {

using enum Op;

constexpr Value kNone = kNo<Value>;
constexpr int kMaxWritesPassed = 40;
constexpr uint32_t kMaxCopiesPassed = 4;

bool IsSmallScalar(Type type) {
  return FillsItsBytes(type) && !type.is_vector() && type.bits() <= 64;
}

}  // namespace

// Gives `limit` if nothing since then writes to the location.
Simplifier::MemoryId Simplifier::LastWrite(const MemoryLocation& location, MemoryId from,
                                           MemoryId limit, int& budget) const {
  for (; from != limit && budget > 0; from = s_.memories[from].previous) {
    --budget;
    const Storage::Memory& memory = s_.memories[from];
    if (memory.previous == kNo<MemoryId>) break;
    if (memory.write != kNone && MayWrite(cfg_, cfg_[memory.write], location)) break;
    for (const MemoryId input :
         std::span(s_.join_inputs).subspan(memory.first_input, memory.num_inputs)) {
      --budget;
      if (budget <= 0 || LastWrite(location, input, memory.previous, budget) != memory.previous)
        return from;
    }
  }
  return from;
}

bool Simplifier::IsUnchangedSince(MemoryId state, const MemoryLocation& location) const {
  int budget = kMaxWritesPassed;
  return LastWrite(location, memory_, state, budget) == state;
}

// If the state's write has copied the location's bytes, the address of the original, where they
// still are. Reading that is worth while if it is a constant, or may leave a temporary unread.
Value Simplifier::OriginalOf(MemoryId state, const MemoryLocation& location) {
  const Inst copy = cfg_[s_.memories[state].write];
  if (copy.op() != kMemCopy || !copy.access().is_plain() || depth_ >= kMaxCopiesPassed)
    return kNone;
  const MemoryLocation target = LocateBlock(cfg_, copy, 0);
  if (!Covers(cfg_, target, location) || !FitsUnsigned(target.bytes, 31)) return kNone;
  MemoryLocation source = LocateBlock(cfg_, copy, 1);
  source.offset += location.offset - target.offset;
  source.bytes = location.bytes;
  const Inst object = cfg_[location.object];
  const bool is_temporary = object.op() == kSlot && cfg_.slots()[object.a<SlotId>()].is_private;
  if ((!is_temporary && ConstantAt(cfg_, source) == nullptr) || !IsUnchangedSince(state, source))
    return kNone;
  return Offset(cfg_.list(copy.list())[1], location.offset - target.offset);
}

// Such an aggregate is loaded and stored a field at a time.
bool Simplifier::HasFewFields(Type type) const {
  constexpr uint64_t kMaxFields = 4;
  if (!type.is_aggregate()) return false;
  const AggregateType& aggregate = cfg_.module().aggregate(type);
  if (aggregate.num_fields == 0 || aggregate.num_fields > kMaxFields ||
      !FitsSigned(aggregate.size, 16))
    return false;
  for (uint64_t i = 0; i < aggregate.num_fields; ++i) {
    if (aggregate.field_type(i).is_aggregate() || aggregate.field_type(i).is_void()) return false;
  }
  return true;
}

Value Simplifier::EmitLoad(Inst load) {
  const Type type = load.type();
  if (!load.access().is_plain()) return AppendWithFacts(load);
  if (HasFewFields(type)) {
    const AggregateType& aggregate = cfg_.module().aggregate(type);
    Values fields;
    for (uint64_t i = 0; i < aggregate.num_fields; ++i) {
      fields.push_back(
          Load(aggregate.field_type(i), load.a(), load.access(), aggregate.field_offset(i)));
    }
    return EmitList(kBuild, type, fields);
  }
  const MemoryLocation location = Locate(cfg_, load);
  if (const Value constant = LoadConstant(location, type); constant != kNone) return constant;
  if (const Value chosen = LoadBoth(load, location); chosen != kNone) return chosen;
  int budget = kMaxWritesPassed;
  const MemoryId last = LastWrite(location, memory_, kNo<MemoryId>, budget);
  if (const Value write = s_.memories[last].write; write != kNone) {
    if (const Value stored = Forward(cfg_[write], location, type); stored != kNone) return stored;
    if (const Value original = OriginalOf(last, location); original != kNone) {
      const Access copy = cfg_[write].access();
      const int64_t offset = location.offset - LocateBlock(cfg_, cfg_[write], 0).offset;
      ++depth_;
      const Value value = Load(type, original, AtOffset(copy, offset));
      --depth_;
      return value;
    }
  }
  ValueTable::Entry& entry = s_.values.Find(cfg_, {kLoad, type, load.a(), last});
  if (entry.value == kNone || !s_.dominators.Holds(entry.node)) {
    entry.value = Append(load);
    entry.node = node();
  } else {
    ShareAliasTag(entry.value, load);
  }
  return entry.value;
}

// std::max chooses between two addresses. This chooses between their values instead, if each has
// just been loaded or can't fault, so that their variables can stay in registers.
Value Simplifier::LoadBoth(Inst load, const MemoryLocation& location) {
  const Inst choice = cfg_[location.anchor];
  if (choice.op() != kSelect || !IsSmallScalar(load.type()) || depth_ >= kMaxCopiesPassed)
    return kNone;
  Value values[2] = {kNone, kNone};
  Access access = load.access().WithAliasTag(0);
  for (const unsigned i : {0, 1}) {
    load.set_field(0, choice.operand(1 + i));
    MemoryLocation side = Locate(cfg_, load);
    side.offset += location.offset;
    if (side.object != kNone && cfg_[side.object].op() == kSlot && IsDereferenceable(cfg_, side)) {
      access.align_log2 = std::min<unsigned>(access.align_log2, AlignLog2Of(cfg_, side));
      continue;
    }
    if (location.offset != 0) return kNone;
    if (side.offset == 0) {  // As in std::min(std::max(x, low), high).
      ++depth_;
      values[i] = LoadBoth(load, side);
      --depth_;
      if (values[i] != kNone) continue;
    }
    int budget = kMaxWritesPassed;
    const MemoryId last = LastWrite(side, memory_, kNo<MemoryId>, budget);
    const ValueTable::Entry& entry = s_.values.Peek(cfg_, {kLoad, load.type(), load.a(), last});
    if (entry.value == kNone || !s_.dominators.Holds(entry.node)) return kNone;
    values[i] = entry.value;
    ShareAliasTag(entry.value, load);
  }
  ++depth_;
  for (const unsigned i : {0, 1}) {
    if (values[i] == kNone)
      values[i] = Load(load.type(), Offset(choice.operand(1 + i), location.offset), access);
  }
  --depth_;
  return Select(choice.a(), values[0], values[1]);
}

// An earlier load that serves for this one keeps its tag only if they agree.
void Simplifier::ShareAliasTag(Value earlier, Inst load) {
  const Access access = cfg_[earlier].access();
  if (access.alias_tag() != load.access().alias_tag())
    cfg_[earlier].set_field(2, access.WithAliasTag(0));
}

Value Simplifier::LoadConstant(const MemoryLocation& location, Type type) {
  const Global* constant = ConstantAt(cfg_, location);
  if (constant == nullptr || !IsSmallScalar(type)) return kNone;
  const Global& global = *constant;
  const uint64_t begin = location.offset;
  const auto fixup = std::ranges::partition_point(
      global.fixups, [&](const DataFixup& it) { return it.offset + it.size <= begin; });
  if (fixup != global.fixups.end() && fixup->offset < begin + location.bytes) {
    const bool is_address = fixup->offset == begin && fixup->size == location.bytes &&
                            type == cfg_.pointer_type() && fixup->base == kNo<GlobalId> &&
                            FitsSigned(fixup->addend, 32);
    if (!is_address) return kNone;
    const Global& target = cfg_.module().globals[fixup->target];
    if (target.kind == GlobalKind::kLabel || target.tls != TlsModel::kNone) return kNone;
    return cfg_.New({kSymbol, type, fixup->target, static_cast<uint32_t>(fixup->addend)});
  }
  uint64_t bits = 0;
  for (uint64_t i = 0; i < location.bytes && begin + i < global.contents.size(); ++i) {
    bits |= uint64_t{global.contents[begin + i]} << 8 * i;
  }
  return cfg_.Const(type, bits);
}

// What the write has left at the location, if it has written all of that.
Value Simplifier::Forward(Inst write, const MemoryLocation& location, Type type) {
  if ((write.op() != kStore && write.op() != kMemSet) || !write.access().is_plain()) return kNone;
  const bool fills = write.op() == kMemSet;
  const MemoryLocation written = fills ? LocateBlock(cfg_, write, 0) : Locate(cfg_, write);
  if (!Covers(cfg_, written, location)) return kNone;
  const int64_t offset = location.offset - written.offset;
  if (fills) {
    const Inst byte = cfg_[cfg_.list(write.list())[1]];
    if (!IsSmallScalar(type) || byte.op() != kConst) return kNone;
    return cfg_.Const(type, byte.unsigned_value() * (~uint64_t{0} / 0xff));
  }
  const Type stored = TypeOf(write.b());
  if (stored == type) return write.b();
  if (!FillsItsBytes(stored) || !FillsItsBytes(type)) return kNone;
  if (stored.bits() == type.bits()) return Bitcast(write.b(), type);
  if (!stored.is_int() || stored.bits() > 64) return kNone;
  return Bitcast(Trunc(LShr(write.b(), 8 * offset), Type::Int(type.bits())), type);
}

Value Simplifier::EmitStore(Inst store) {
  const Type type = TypeOf(store.b());
  if (!store.access().is_plain()) return AppendWithFacts(store);
  if (cfg_[store.b()].op() == kUndef) return kNone;
  // Putting back what was loaded changes nothing, unless it gives the bytes another type. So may
  // any store between, whose tag therefore says nothing here.
  if (const Inst load = cfg_[store.b()]; load.op() == kLoad && cfg_.AreSame(load.a(), store.a()) &&
                                         load.access().alias_tag() == store.access().alias_tag()) {
    int budget = kMaxWritesPassed;
    const MemoryId last =
        LastWrite(Locate(cfg_, store.a(), BytesOf(cfg_, type)), memory_, kNo<MemoryId>, budget);
    if (s_.values.Peek(cfg_, {kLoad, type, load.a(), last}).value == store.b()) return kNone;
  }
  if (!HasFewFields(type)) return AppendWithFacts(store);
  const AggregateType& aggregate = cfg_.module().aggregate(type);
  for (uint32_t i = 0; i < aggregate.num_fields; ++i) {
    Store(Emit({kExtractField, aggregate.field_type(i), store.b(), {}, i}), store.a(),
          store.access(), aggregate.field_offset(i));
  }
  return kNone;
}

// A copy of one word is a load and a store, and a copy of a copy or a fill does without that.
Value Simplifier::EmitCopy(Inst copy) {
  const Values operands = ListOf(copy);
  const std::optional<int64_t> bytes = cfg_.AsConst(operands[2]);
  if (!copy.access().is_plain() || !bytes) return AppendWithFacts(copy);
  if (*bytes == 0 || cfg_.AreSame(operands[0], operands[1])) return kNone;
  if (std::has_single_bit<uint64_t>(*bytes) &&
      static_cast<uint64_t>(*bytes) <= cfg_.pointer_type().bytes()) {
    Store(Load(Type::Int(8 * *bytes), operands[1], copy.access()), operands[0], copy.access());
    return kNone;
  }
  const MemoryLocation source = LocateBlock(cfg_, copy, 1);
  int budget = kMaxWritesPassed;
  const MemoryId last = LastWrite(source, memory_, kNo<MemoryId>, budget);
  if (s_.memories[last].write == kNone) return AppendWithFacts(copy);
  const Inst write = cfg_[s_.memories[last].write];
  if (!IsPlainCopyOrFill(write)) return AppendWithFacts(copy);
  const MemoryLocation written = LocateBlock(cfg_, write, 0);
  if (write.op() == kMemSet && Covers(cfg_, written, source)) {
    const Value byte = cfg_.list(write.list())[1];
    return EmitList(kMemSet, kVoid, {{operands[0], byte, operands[2]}}, copy.access());
  }
  const Value original = OriginalOf(last, source);
  if (original == kNone ||
      MayAlias(cfg_, LocateBlock(cfg_, copy, 0), Locate(cfg_, original, *bytes)))
    return AppendWithFacts(copy);
  const uint8_t align_log2 =
      std::min(copy.access().align_log2,
               AtOffset(write.access(), source.offset - written.offset).align_log2);
  const ValueList direct = cfg_.AddList({{operands[0], original, operands[2]}});
  return AppendWithFacts({kMemCopy, kVoid, {}, direct, Access{align_log2}});
}

}  // namespace floe
