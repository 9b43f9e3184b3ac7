#include "src/analysis/alias.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace floe {
namespace {

using enum Op;

constexpr int kMaxChain = 12;
constexpr size_t kMaxArgumentsToSearch = 16;

enum class ObjectKind : uint8_t {
  kUnknown,     // Any object that is captured.
  kParameter,   // Nor one that this function makes.
  kDistinct,    // No other parameter or distinct object overlaps it.
  kUncaptured,  // Only the accesses and the calls that name it reach it.
  kPrivate,     // No call names it.
};

bool IsUnaliased(const ArgAttributes& param) { return param.is_noalias || param.is_byval; }

ObjectKind KindOf(const Cfg& cfg, Value object) {
  using enum ObjectKind;
  if (object == kNo<Value>) return kUnknown;
  const Inst inst = cfg[object];
  switch (inst.op()) {
    case kSlot: {
      const Slot& slot = cfg.slots()[inst.a<SlotId>()];
      return slot.is_private ? kPrivate : slot.is_uncaptured ? kUncaptured : kDistinct;
    }
    case kSymbol:
    case kTlsAddress:
      return cfg.module().globals[inst.a<GlobalId>()].kind == GlobalKind::kVariable ? kDistinct
                                                                                    : kUnknown;
    case kParam: {
      const auto i = inst.a<uint32_t>();
      if (!IsUnaliased(cfg.signature().arg(i))) return kParameter;
      return (cfg.uncaptured_params() & ArgumentBit(i)) != 0 ? kUncaptured : kDistinct;
    }
    case kCall: return cfg.call_site(inst).returns_new_object ? kDistinct : kUnknown;
    default: return kUnknown;
  }
}

bool IsGlobal(Inst object) { return object.op() == kSymbol || object.op() == kTlsAddress; }

// A kSymbol's own offset is no part of its object.
bool IsSameObject(const Cfg& cfg, Value x, Value y) {
  const Op op = cfg[x].op();
  return x == y || ((op == kSlot || op == kSymbol || op == kTlsAddress) && op == cfg[y].op() &&
                    cfg[x].a() == cfg[y].a());
}

bool MayBeSameObject(const Cfg& cfg, Value x, Value y) {
  using enum ObjectKind;
  if (x == kNo<Value> || y == kNo<Value> || IsSameObject(cfg, x, y)) return true;
  const ObjectKind of_x = KindOf(cfg, x);
  const ObjectKind of_y = KindOf(cfg, y);
  const auto [lesser, greater] = std::minmax(of_x, of_y);
  if (greater != kDistinct) return greater < kDistinct;
  return lesser == kUnknown || (lesser == kParameter && IsGlobal(cfg[of_x == kDistinct ? x : y]));
}

// Nothing writes to what a `noalias readonly` parameter points at while its function runs.
bool IsConstant(const Cfg& cfg, Value object) {
  if (object == kNo<Value>) return false;
  const Inst inst = cfg[object];
  if (inst.op() == kSymbol) return cfg.module().globals[inst.a<GlobalId>()].is_constant;
  return inst.op() == kParam && cfg.signature().arg(inst.a<uint32_t>()).is_noalias &&
         (cfg.attributes().effects.written & ArgumentBit(inst.a<uint32_t>())) == 0;
}

// Whether one of these arguments of the call may point into the object. No variable lies in the
// first page, though a program may map something there.
bool MayPass(const Cfg& cfg, Inst call, ArgumentSet among, Value object) {
  const uint64_t first_address = KindOf(cfg, object) < ObjectKind::kDistinct ? 0 : 4096;
  const std::span<const Value> args = cfg.list(call.list());
  if (args.size() > kMaxArgumentsToSearch) return true;
  for (uint32_t i = 0; i < args.size(); ++i) {
    const Inst arg = cfg[args[i]];
    const bool is_address = arg.type().lane() == cfg.pointer_type() &&
                            (arg.op() != kConst || arg.unsigned_value() >= first_address);
    if ((among & ArgumentBit(i)) != 0 && is_address &&
        MayBeSameObject(cfg, Locate(cfg, args[i], 0).object, object))
      return true;
  }
  return false;
}

// Some C libraries make errno a plain variable.
bool MayBeErrno(const Cfg& cfg, const MemoryLocation& location) {
  if (location.bytes > kI32.bytes() && location.bytes != MemoryLocation::kUnknownSize) return false;
  if (KindOf(cfg, location.object) < ObjectKind::kDistinct) return true;
  const Inst object = cfg[location.object];
  return IsGlobal(object) && cfg.module().globals[object.a<GlobalId>()].name == "errno";
}

// `kinds` is Effects::kReads or Effects::kWrites.
bool CallMayTouch(const Cfg& cfg, Inst call, const MemoryLocation& location, unsigned kinds) {
  const Effects effects = cfg.call_site(call).effects;
  const ObjectKind kind = KindOf(cfg, location.object);
  if (kind == ObjectKind::kPrivate) return false;
  if (kind != ObjectKind::kUncaptured &&
      effects.has_any(kinds & (Effects::kReadsElsewhere | Effects::kWritesElsewhere)))
    return true;
  if (effects.has_any(Effects::kChangesLibrary) && MayBeErrno(cfg, location)) return true;
  return effects.has_any(kinds & (Effects::kReadsArguments | Effects::kWritesArguments)) &&
         MayPass(cfg, call, kinds == Effects::kWrites ? effects.written : kAllArguments,
                 location.object);
}

Pointee PointeeOf(const Cfg& cfg, Inst param) {
  const std::span<const Pointee> pointees = cfg.attributes().pointees;
  return param.a<uint32_t>() < pointees.size() ? pointees[param.a<uint32_t>()] : Pointee();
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

MemoryLocation LocateBlock(const Cfg& cfg, Inst inst, unsigned operand) {
  const std::span<const Value> operands = cfg.list(inst.list());
  const Inst size = cfg[operands[2]];
  return Locate(cfg, operands[operand],
                size.op() == kConst ? size.unsigned_value() : MemoryLocation::kUnknownSize);
}

uint64_t BytesOf(const Cfg& cfg, Type type) {
  return type.is_aggregate() ? cfg.module().aggregate(type).size : type.bytes();
}

bool ShareAnchor(const Cfg& cfg, const MemoryLocation& x, const MemoryLocation& y) {
  return x.object != kNo<Value> && y.object != kNo<Value> && IsSameObject(cfg, x.anchor, y.anchor);
}

bool Covers(const Cfg& cfg, const MemoryLocation& outer, const MemoryLocation& inner) {
  return inner.offset >= outer.offset && outer.bytes != MemoryLocation::kUnknownSize &&
         inner.offset - outer.offset + inner.bytes <= outer.bytes && ShareAnchor(cfg, outer, inner);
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
         inst.op() != kResume && inst.op() != kAssume;
}

bool MayWrite(const Cfg& cfg, Inst inst, const MemoryLocation& location) {
  if (!MayWrite(cfg, inst) || IsConstant(cfg, location.object)) return false;
  switch (inst.op()) {
    case kLifetime: return MayBeSameObject(cfg, inst.a(), location.object);
    case kStore:
      if (!inst.access().is_plain()) break;
      return MayAlias(cfg, location, Locate(cfg, inst));
    case kMemCopy:
    case kMemMove:
    case kMemSet:
      if (!inst.access().is_plain()) break;
      return MayAlias(cfg, location, LocateBlock(cfg, inst, 0));
    case kCall: return CallMayTouch(cfg, inst, location, Effects::kWrites);
    default: break;
  }
  return KindOf(cfg, location.object) < ObjectKind::kUncaptured;
}

bool MayRead(const Cfg& cfg, Inst inst, const MemoryLocation& location) {
  if (inst.info().is_pure() || inst.op() == kLifetime || inst.op() == kAssume) return false;
  if (inst.is_plain_load_or_store())
    return inst.op() == kLoad && MayAlias(cfg, location, Locate(cfg, inst));
  if (IsPlainCopyOrFill(inst))
    return inst.op() != kMemSet && MayAlias(cfg, location, LocateBlock(cfg, inst, 1));
  const bool is_in_frame = location.object != kNo<Value> && cfg[location.object].op() == kSlot;
  if (inst.op() != kCall)
    return !is_in_frame || KindOf(cfg, location.object) < ObjectKind::kUncaptured;
  const CallSite& site = cfg.call_site(inst);
  const bool may_leave = !site.never_unwinds || site.effects.has_any(Effects::kNeverEnds);
  return site.unwinds || (may_leave && !is_in_frame) ||
         CallMayTouch(cfg, inst, location, Effects::kReads);
}

bool IsRemovable(const Cfg& cfg, Inst inst) {
  if (inst.op() != kCall) return false;
  const CallSite& site = cfg.call_site(inst);
  return !site.effects.has_any(Effects::kWrites | Effects::kNeverEnds) && site.never_unwinds &&
         !site.unwinds && !site.never_returns && !site.returns_twice &&
         site.tail != TailKind::kMust;
}

bool IsPureCall(const Cfg& cfg, Inst inst) {
  return IsRemovable(cfg, inst) && !cfg.call_site(inst).effects.has_any(Effects::kReads);
}

bool IsNonNull(const Cfg& cfg, Value address) {
  const Inst inst = cfg[address];
  if (inst.op() == kCall) return cfg.call_site(inst).returns_nonnull;
  if (inst.op() == kParam && PointeeOf(cfg, inst).is_nonnull) return true;
  return IsDereferenceable(cfg, Locate(cfg, address, 1));
}

bool IsDereferenceable(const Cfg& cfg, const MemoryLocation& location) {
  if (location.anchor != location.object || location.offset < 0) return false;
  const Inst object = cfg[location.object];
  const uint64_t end = location.offset + location.bytes;
  if (object.op() == kSlot) return end <= cfg.slots()[object.a<SlotId>()].size;
  if (object.op() == kParam) return end <= PointeeOf(cfg, object).bytes;
  if (object.op() != kSymbol) return false;
  const Global& global = cfg.module().globals[object.a<GlobalId>()];
  return global.kind == GlobalKind::kVariable && global.is_defined &&
         !cfg.module().IsReplaceable(global) && end <= global.size;
}

const Global* ConstantAt(const Cfg& cfg, const MemoryLocation& location) {
  if (cfg[location.anchor].op() != kSymbol) return nullptr;
  const Global& global = cfg.module().globals[cfg[location.anchor].a<GlobalId>()];
  return global.is_constant && !global.is_initialized_outside && IsDereferenceable(cfg, location)
             ? &global
             : nullptr;
}

unsigned AlignLog2Of(const Cfg& cfg, const MemoryLocation& location) {
  const Inst object = cfg[location.object];
  const uint8_t own = object.op() == kSlot ? cfg.slots()[object.a<SlotId>()].align_log2
                      : object.op() == kParam
                          ? PointeeOf(cfg, object).align_log2
                          : cfg.module().globals[object.a<GlobalId>()].align_log2;
  return std::min<unsigned>(own, std::countr_zero<uint64_t>(location.offset));
}

void MarkPrivateSlots::Run(Cfg& cfg, const BlockOrder& order) {
  ArgumentSet uncaptured = 0;
  for (uint32_t i = 0; i < cfg.signature().args.size(); ++i) {
    if (IsUnaliased(cfg.signature().args[i])) uncaptured |= ArgumentBit(i);
  }
  cfg.set_uncaptured_params(uncaptured);
  if (cfg.slots().empty() && uncaptured == 0) return;
  // A longjmp in any call may lead back to a load of any object.
  const bool is_resumed = cfg.CallsReturnsTwice();
  if (is_resumed) uncaptured = 0;
  for (Slot& slot : cfg.slots()) slot.is_private = slot.is_uncaptured = !is_resumed;
  objects_.Assign(cfg.values().size(), kNo<Value>);
  const auto object_of = [&](Value value) {
    return cfg[value].op() == kSlot || cfg[value].op() == kParam ? value : objects_[value];
  };
  const auto pass_on = [&](Value value, bool is_captured) {
    if (object_of(value) == kNo<Value>) return;
    const Inst object = cfg[object_of(value)];
    if (object.op() == kSlot) {
      Slot& slot = cfg.slots()[object.a<SlotId>()];
      slot.is_private = false;
      slot.is_uncaptured &= !is_captured;
    } else if (is_captured) {
      uncaptured &= ~ArgumentBit(object.a<uint32_t>());
    }
  };
  const auto escape = [&](Value value) { pass_on(value, true); };
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      if (inst.op() == kOffset || inst.op() == kIndex) objects_[value] = object_of(inst.a());
      if (inst.op() == kCall) {
        escape(inst.a());
        const ArgumentSet captured = cfg.call_site(inst).effects.captured;
        uint32_t i = 0;
        for (const Value arg : cfg.list(inst.list()))
          pass_on(arg, (captured & ArgumentBit(i++)) != 0);
      } else {
        ForEachEscapingOperand(cfg, inst, escape);
      }
    }
    for (const EdgeId edge : cfg.edges(node))
      std::ranges::for_each(cfg.list(cfg.edge(edge).args), escape);
  }
  cfg.set_uncaptured_params(uncaptured);
}

}  // namespace floe
