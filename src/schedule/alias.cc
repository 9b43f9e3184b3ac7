#include "src/schedule/alias.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "src/ir/symbol.h"
#include "src/machine/subtarget.h"

namespace floe {
namespace {

using Kind = MemoryObject::Kind;

// Past these, a pointer may point anywhere.
constexpr int kMaxSteps = 16;
constexpr int kMaxRounds = 6;

// A form may move a whole vector register, whatever its size says.
uint32_t BytesOf(const MachineCfg& code, const MachineInst& inst) {
  uint32_t bytes = inst.size;
  for (const Operand& operand : code.operands(inst)) {
    const VRegInfo& info = code[operand.vreg];
    if (info.reg_class != RegClass{0}) bytes = std::max<uint32_t>(bytes, info.size);
  }
  return bytes;
}

}  // namespace

bool MayAlias(const Location& a, const Location& b) {
  const auto [lesser, greater] = std::minmax(a.object.kind, b.object.kind);
  if (greater == Kind::kReadOnly) return false;
  if (a.origin == b.origin && a.bytes != 0 && b.bytes != 0)
    return b.offset - a.offset < a.bytes || a.offset - b.offset < b.bytes;
  if (a.object == b.object) return true;
  if (greater == Kind::kSpillSlot) return lesser == Kind::kSlot && a.object.id == b.object.id;
  return lesser == Kind::kUnknown || (lesser == Kind::kParameter && greater <= Kind::kGlobal);
}

Location AliasAnalysis::Locate(const MachineInst& inst) {
  const Address& address = inst.address;
  const std::span<const Operand> registers = code_->operands(inst).last(address.num_registers());
  Location location = {
      .object = ObjectAt(address),
      .origin = {.anchor = address.anchor, .scale = address.scale, .id = address.id},
      .offset = static_cast<uint32_t>(address.displacement),
      .bytes = BytesOf(*code_, inst)};
  if (inst.opcode == Opcode::kSpill || inst.opcode == Opcode::kReload)
    location.object.kind = Kind::kSpillSlot;
  if (address.scale != 0) location.origin.index = registers.back().vreg;
  if (!address.has_base) return location;

  // It reaches memory either before its step or after.
  if (SteppedBase(*code_, inst) != nullptr) {
    location.offset = std::min(address.displacement, 0);
    location.bytes += std::abs(address.displacement);
  }
  const VRegInfo& base = (*code_)[registers.front().vreg];
  Value pointer = base.source;
  if (pointer == kNo<Value>) {
    location.origin.base = registers.front().vreg;
    // A constant base is a symbol's address, or its entry in the global offset table.
    const Address made = base.is_constant() ? (*code_)[base.definition].address : Address();
    const bool is_symbol = made.anchor == Anchor::kSymbol || made.anchor == Anchor::kGot;
    location.object =
        is_symbol ? ObjectAt({.id = made.id, .anchor = Anchor::kSymbol}) : MemoryObject();
    return location;
  }
  const Cfg& cfg = code_->cfg();
  for (int step = 0; step < kMaxSteps && cfg[pointer].op() == Op::kOffset; ++step) {
    location.offset += cfg[pointer].b<uint32_t>();
    pointer = cfg[pointer].a();
  }
  if (const Inst root = cfg[pointer]; root.op() == Op::kSymbol && address.anchor == Anchor::kNone) {
    // Many values may name one symbol.
    location.origin.anchor = Anchor::kSymbol;
    location.origin.id = IndexOf(SymbolOf(root.a<GlobalId>()));
    location.offset += root.b<uint32_t>();
  } else {
    location.origin.base_value = pointer;
  }
  location.object = ObjectOf(pointer);
  if (location.object.kind == Kind::kPending || address.anchor != Anchor::kNone)
    location.object = {};
  return location;
}

MemoryObject AliasAnalysis::ObjectAt(const Address& address) const {
  switch (address.anchor) {
    case Anchor::kSlot: return {Kind::kSlot, address.id};
    case Anchor::kIncoming:
    case Anchor::kOutgoing: return {Kind::kStackArguments, IndexOf(address.anchor)};
    case Anchor::kPool:
    case Anchor::kTable:
    case Anchor::kGot:
    case Anchor::kTlsGot: return {Kind::kReadOnly};
    case Anchor::kSymbol:
      if (IsHelper(SymbolId{address.id})) return {};
      return ObjectOfGlobal(GlobalOf(SymbolId{address.id}));
    default: return {};
  }
}

// An alias is another name for some variable, which the linker may choose.
MemoryObject AliasAnalysis::ObjectOfGlobal(GlobalId id) const {
  const Global& global = code_->cfg().module().globals[id];
  if (global.kind != GlobalKind::kVariable) return {};
  return {global.is_constant ? Kind::kReadOnly : Kind::kGlobal, IndexOf(id)};
}

MemoryObject AliasAnalysis::ObjectOf(Value pointer) {
  const Cfg& cfg = code_->cfg();
  for (int step = 0; step < kMaxSteps; ++step) {
    const Inst inst = cfg[pointer];
    switch (inst.op()) {
      case Op::kOffset:
      case Op::kIndex: pointer = inst.a(); break;
      case Op::kSlot: return {Kind::kSlot, inst.a<uint32_t>()};
      case Op::kSymbol: return ObjectOfGlobal(inst.a<GlobalId>());
      case Op::kParam: {
        const ArgAttributes& attributes = cfg.signature().arg(inst.a<uint32_t>());
        if (attributes.is_byval) return ObjectAt({.anchor = Anchor::kIncoming});
        return {attributes.is_noalias ? Kind::kNoAliasParameter : Kind::kParameter,
                inst.a<uint32_t>()};
      }
      case Op::kPhi:
        if (phis_.empty()) TracePhis();
        return phis_[pointer];
      default: return {};
    }
  }
  return {};
}

// A phi points into an object if all of its arguments do. Assuming that until an argument says
// otherwise is what lets a loop's pointer keep the object that it started in.
void AliasAnalysis::TracePhis() {
  const Cfg& cfg = code_->cfg();
  phis_.Assign(cfg.values().size(), {Kind::kPending});
  for (int round = 0; round < kMaxRounds; ++round) {
    bool has_changed = false;
    for (const NodeId node : cfg.nodes()) {
      if (code_->body(node).empty()) continue;
      for (const EdgeId id : cfg.edges(node)) {
        const Value* phi = cfg.phis(cfg.edge(id).to).data();
        for (const Value arg : cfg.list(cfg.edge(id).args)) {
          MemoryObject& known = phis_[*phi++];
          if (known.kind == Kind::kUnknown) continue;
          const MemoryObject given = ObjectOf(arg);
          if (given.kind == Kind::kPending || given == known) continue;
          known = known.kind == Kind::kPending ? given : MemoryObject();
          has_changed = true;
        }
      }
    }
    if (!has_changed) return;
  }
  phis_.Assign(cfg.values().size(), {});
}

}  // namespace floe
