#include "src/analysis/alias.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace floe {
namespace {

using enum Op;

constexpr int kMaxChain = 12;

enum class ObjectKind : uint8_t {
  kUnknown,    // Any object but a private slot.
  kParameter,  // Nor any other slot.
  kDistinct,   // No other parameter or distinct object overlaps it.
  kPrivate,
};

bool IsOwnSlot(const Cfg& cfg, Value object) { return cfg[object].op() == kSlot; }

ObjectKind KindOf(const Cfg& cfg, Value object) {
  const Inst inst = cfg[object];
  switch (inst.op()) {
    case kSlot:
      return cfg.slots()[inst.a<SlotId>()].is_private ? ObjectKind::kPrivate
                                                      : ObjectKind::kDistinct;
    case kSymbol:
    case kTlsAddress:
      return cfg.module().globals[inst.a<GlobalId>()].kind == GlobalKind::kVariable
                 ? ObjectKind::kDistinct
                 : ObjectKind::kUnknown;
    case kParam: {
      const ArgAttributes& attributes = cfg.signature().arg(inst.a<uint32_t>());
      return attributes.is_noalias ? ObjectKind::kDistinct : ObjectKind::kParameter;
    }
    default: return ObjectKind::kUnknown;
  }
}

// A kSymbol's own offset is no part of its object.
bool IsSameObject(const Cfg& cfg, Value x, Value y) {
  const Op op = cfg[x].op();
  return x == y || ((op == kSlot || op == kSymbol || op == kTlsAddress) && op == cfg[y].op() &&
                    cfg[x].a() == cfg[y].a());
}

bool MayBeSameObject(const Cfg& cfg, Value x, Value y) {
  using enum ObjectKind;
  if (x == kNo<Value> || y == kNo<Value> || IsSameObject(cfg, x, y)) return true;
  if (KindOf(cfg, x) > KindOf(cfg, y)) std::swap(x, y);
  const ObjectKind lesser = KindOf(cfg, x);
  if (KindOf(cfg, y) != kDistinct) return KindOf(cfg, y) != kPrivate;
  if (lesser == kParameter) return !IsOwnSlot(cfg, y) && cfg[y].op() != kParam;
  return lesser == kUnknown;
}

bool IsConstant(const Cfg& cfg, Value object) {
  return object != kNo<Value> && cfg[object].op() == kSymbol &&
         cfg.module().globals[cfg[object].a<GlobalId>()].is_constant;
}

}  // namespace

MemoryLocation Locate(const Cfg& cfg, Value address, uint64_t bytes) {
  MemoryLocation location = {address, 0, std::min(bytes, MemoryLocation::kUnknownSize), kNo<Value>};
  for (int step = 0; step < kMaxChain; ++step) {
    const Inst inst = cfg[address];
    const bool is_anchor = address == location.anchor;
    if (is_anchor && (inst.op() == kOffset || inst.op() == kSymbol))
      location.offset += inst.b<int32_t>();
    if (inst.op() != kOffset && inst.op() != kIndex) {
      location.object = address;
      break;
    }
    address = inst.a();
    if (is_anchor && inst.op() == kOffset) location.anchor = address;
  }
  return location;
}

MemoryLocation Locate(const Cfg& cfg, Inst access) {
  const Type type = access.op() == kLoad ? access.type() : cfg.type(access.b());
  MemoryLocation location = Locate(cfg, access.a(), BytesOf(cfg, type));
  location.tag = cfg.alias_tag(access.access());
  return location;
}

uint64_t BytesOf(const Cfg& cfg, Type type) {
  return type.is_aggregate() ? cfg.module().aggregate(type).size : type.bytes();
}

bool ShareAnchor(const Cfg& cfg, const MemoryLocation& x, const MemoryLocation& y) {
  return x.object != kNo<Value> && y.object != kNo<Value> && IsSameObject(cfg, x.anchor, y.anchor);
}

bool MayAlias(const Cfg& cfg, const MemoryLocation& x, const MemoryLocation& y) {
  if (!ShareAnchor(cfg, x, y)) {
    return MayBeSameObject(cfg, x.object, y.object) &&
           (x.tag == nullptr || y.tag == nullptr || x.tag->MayAlias(*y.tag));
  }
  const uint64_t mask = LowMask(cfg.pointer_type().bits());  // Addresses wrap.
  return ((y.offset - x.offset) & mask) < x.bytes || ((x.offset - y.offset) & mask) < y.bytes;
}

bool MayWrite(const Cfg& cfg, Inst inst) {
  if (inst.op() == kCall) return cfg.call_site(inst).effects.has_any(Effects::kWrites);
  return inst.has_effect() && !inst.is_terminator() && inst.op() != kPrefetch &&
         inst.op() != kResume;
}

bool MayWrite(const Cfg& cfg, Inst inst, const MemoryLocation& location) {
  if (!MayWrite(cfg, inst) || IsConstant(cfg, location.object)) return false;
  switch (inst.op()) {
    case kLifetime:
      return location.object == kNo<Value> || IsSameObject(cfg, inst.a(), location.object);
    case kStore:
      if (!inst.access().is_plain()) break;
      return MayAlias(cfg, location, Locate(cfg, inst));
    case kMemCopy:
    case kMemMove:
    case kMemSet: {
      if (!inst.access().is_plain()) break;
      const std::span<const Value> operands = cfg.list(inst.list());
      const uint64_t bytes = cfg.AsConst(operands[2]).value_or(MemoryLocation::kUnknownSize);
      return MayAlias(cfg, location, Locate(cfg, operands[0], bytes));
    }
    default: break;
  }
  return location.object == kNo<Value> || KindOf(cfg, location.object) != ObjectKind::kPrivate;
}

bool IsDereferenceable(const Cfg& cfg, const MemoryLocation& location) {
  if (location.anchor != location.object || location.offset < 0) return false;
  const Inst object = cfg[location.object];
  const uint64_t end = location.offset + location.bytes;
  if (object.op() == kSlot) return end <= cfg.slots()[object.a<SlotId>()].size;
  if (object.op() != kSymbol) return false;
  const Global& global = cfg.module().globals[object.a<GlobalId>()];
  return global.kind == GlobalKind::kVariable && global.is_defined &&
         !cfg.module().IsReplaceable(global) && end <= global.size;
}

unsigned AlignLog2Of(const Cfg& cfg, const MemoryLocation& location) {
  const Inst object = cfg[location.object];
  const uint8_t own = object.op() == kSlot ? cfg.slots()[object.a<SlotId>()].align_log2
                                           : cfg.module().globals[object.a<GlobalId>()].align_log2;
  return std::min<unsigned>(own, std::countr_zero<uint64_t>(location.offset));
}

void MarkPrivateSlots::Run(Cfg& cfg, const BlockOrder& order) {
  if (cfg.slots().empty()) return;
  for (Slot& slot : cfg.slots()) slot.is_private = true;
  slots_.Assign(cfg.values().size(), kNo<SlotId>);
  const auto slot_of = [&](Value value) {
    return cfg[value].op() == kSlot ? cfg[value].a<SlotId>() : slots_[value];
  };
  const auto escape = [&](Value value) {
    if (const SlotId slot = slot_of(value); slot != kNo<SlotId>)
      cfg.slots()[slot].is_private = false;
  };
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      if (inst.op() == kOffset || inst.op() == kIndex) slots_[value] = slot_of(inst.a());
      ForEachEscapingOperand(cfg, inst, escape);
    }
    for (const EdgeId edge : cfg.edges(node))
      std::ranges::for_each(cfg.list(cfg.edge(edge).args), escape);
  }
}

}  // namespace floe
