// One walk backwards, which carries a few locations that are dead: every path writes them, or ends
// their lives, before it reads them. Nothing is dead across a back edge, so equal addresses are
// always those of one turn of a loop.

#include "src/optimize/remove_dead_stores.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "src/ir/debug_values.h"
#include "src/ir/editor.h"

namespace floe {
namespace {

using enum Op;

constexpr size_t kMaxLocations = 12;

// It has no alias tag, since a store of one type makes an earlier store of another dead.
std::optional<MemoryLocation> TargetOf(const Cfg& cfg, Inst inst) {
  if (inst.op() == kStore && inst.access().is_plain())
    return Locate(cfg, inst.a(), BytesOf(cfg, cfg.type(inst.b())));
  return IsPlainCopyOrFill(inst) ? std::optional(LocateBlock(cfg, inst, 0)) : std::nullopt;
}

SlotId SlotOf(const Cfg& cfg, Value object) {
  return object != kNo<Value> && cfg[object].op() == kSlot ? cfg[object].a<SlotId>() : kNo<SlotId>;
}

MemoryLocation WholeSlot(const Cfg& cfg, Value slot) {
  return Locate(cfg, slot, cfg.slots()[cfg[slot].a<SlotId>()].size);
}

bool IsAmong(const Cfg& cfg, const MemoryLocation& location, std::span<const MemoryLocation> all) {
  return std::ranges::any_of(all, [&](const auto& other) { return Covers(cfg, other, location); });
}

}  // namespace

void RemoveDeadStores::Run(Cfg& cfg, const BlockOrder& order) {
  if (cfg.CallsReturnsTwice()) return;
  mark_private_slots_.Run(cfg, order);
  FindReadSlots(cfg, order);
  dead_on_entry_.Assign(cfg.nodes().size(), {});
  saved_.clear();
  Editor editor(cfg);
  for (const NodeId node : std::views::reverse(order.nodes())) {
    StartAtEnd(cfg, node);
    for (const Value value : std::views::reverse(cfg.body(node))) {
      const Inst inst = cfg[value];
      if (inst.info().has_any(OpInfo::kReads | OpInfo::kWrites) && IsDead(cfg, inst))
        removed_.push_back(value);
    }
    dead_on_entry_[node] = {static_cast<uint32_t>(saved_.size()),
                            static_cast<uint32_t>(dead_.size())};
    saved_.append(dead_);
    if (removed_.empty()) continue;
    for (const Value value : editor.Walk(node)) {
      if (removed_.empty() || value != removed_.back()) continue;
      NoteDroppedStore(cfg, TargetOf(cfg, cfg[value])->object);
      editor.Remove();
      removed_.pop_back();
    }
  }
}

void RemoveDeadStores::FindReadSlots(const Cfg& cfg, const BlockOrder& order) {
  is_read_.Clear();
  frame_.clear();
  if (cfg.slots().empty()) return;
  for (const Slot& slot : cfg.slots()) is_read_.Add(!slot.is_private);
  bool has_lost_track = false;
  const auto read = [&](Value address) {
    const Value object = Locate(cfg, address, 0).object;
    has_lost_track |= object == kNo<Value>;
    if (const SlotId slot = SlotOf(cfg, object); slot != kNo<SlotId>) is_read_[slot] = true;
  };
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      if (inst.op() == kLoad) read(inst.a());
      if (inst.op() == kMemCopy || inst.op() == kMemMove) read(cfg.list(inst.list())[1]);
      if (frame_.size() == kMaxLocations / 2) continue;
      const std::optional<MemoryLocation> target = TargetOf(cfg, inst);
      if (target && SlotOf(cfg, target->object) != kNo<SlotId> &&
          !IsAmong(cfg, WholeSlot(cfg, target->object), frame_))
        frame_.push_back(WholeSlot(cfg, target->object));
    }
  }
  if (has_lost_track) is_read_.Assign(cfg.slots().size(), true);
}

// A successor that hasn't been visited is a loop's header, and has nothing dead.
void RemoveDeadStores::StartAtEnd(const Cfg& cfg, NodeId node) {
  dead_.clear();
  if (cfg[cfg.terminator(node)].op() == kReturn) dead_.append(frame_);
  bool is_first = true;
  for (const EdgeId edge : cfg.edges(node)) {
    const auto [begin, size] = dead_on_entry_[cfg.edge(edge).to];
    const std::span<const MemoryLocation> there = std::span(saved_).subspan(begin, size);
    if (std::exchange(is_first, false)) {
      dead_.append(there.begin(), there.end());
    } else {
      Revive([&](const auto& location) { return !IsAmong(cfg, location, there); });
    }
  }
}

// Also steps back over the instruction.
bool RemoveDeadStores::IsDead(const Cfg& cfg, Inst inst) {
  if (inst.op() == kLifetime) {
    if (inst.c<uint32_t>() == 0) Add(WholeSlot(cfg, inst.a()));
    return false;
  }
  if (const std::optional<MemoryLocation> target = TargetOf(cfg, inst)) {
    const SlotId slot = SlotOf(cfg, target->object);
    if ((slot != kNo<SlotId> && !is_read_[slot]) || IsAmong(cfg, *target, dead_)) return true;
    // A store of an aggregate or of odd bits need not write all the bytes that it spans.
    if (inst.op() == kStore ? FillsItsBytes(cfg.type(inst.b()))
                            : target->bytes != MemoryLocation::kUnknownSize)
      Add(*target);
    if (inst.op() == kStore) return false;
  }
  if (inst.op() == kLoad && inst.access().is_plain()) {
    const MemoryLocation source = Locate(cfg, inst);
    Revive([&](const auto& location) { return MayAlias(cfg, location, source); });
  } else {
    Revive([&](const auto& location) { return MayRead(cfg, inst, location); });
  }
  return false;
}

// The one that was added first gives way.
void RemoveDeadStores::Add(const MemoryLocation& location) {
  if (dead_.size() == kMaxLocations) dead_.erase(dead_.begin());
  dead_.push_back(location);
}

}  // namespace floe
