#include "src/optimize/loops/rotate_loops.h"
#include <algorithm>
#include <ranges>
#include "src/optimize/loops/loop_shape.h"

namespace floe {
namespace {

constexpr size_t kMaxHeaderSize = 16;

bool Exits(const Cfg& cfg, const BlockOrder& order, const Loop& loop, NodeId node) {
  if (cfg[cfg.terminator(node)].op() != Op::kBranch) return false;
  return !Contains(order, loop, cfg.Successor(node, 0)) ||
         !Contains(order, loop, cfg.Successor(node, 1));
}

// A loop whose latch can leave it has been rotated already.
bool IsWorthRotating(const Cfg& cfg, const BlockOrder& order, const Loop& loop) {
  const NodeId header = order.nodes()[loop.begin];
  const std::span<const Value> body = cfg.body(header).subspan(cfg.phis(header).size());
  return Exits(cfg, order, loop, header) &&
         !Exits(cfg, order, loop, cfg.edge(order.in_edges(header).back()).from) &&
         body.size() <= kMaxHeaderSize && std::ranges::all_of(cfg.body(header), [&](Value value) {
           return LoopCloner::CanClone(cfg[value]);
         });
}

}  // namespace

bool RotateLoops::Run(Cfg& cfg, const BlockOrder& order) {
  if (cfg.attributes().optimizes_for_size || !HasPlainLoops(cfg, order)) return false;
  entries_.clear();
  for (const NodeId node : order.nodes()) {
    if (!order.IsHeader(node)) continue;
    const Loop& loop = order.loops()[order.loop_of(node)];
    const EdgeId entry = EntryOf(cfg, order, loop);
    if (entry != kNo<EdgeId> && IsWorthRotating(cfg, order, loop)) entries_.push_back(entry);
  }
  cloner_.Start(cfg, /*rematerializes=*/true);
  // A header may hold the entry of a later loop, which must have moved before it is copied.
  for (const EdgeId entry : std::views::reverse(entries_)) {
    const NodeId header = cfg.edge(entry).to;
    const NodeId copy = cfg.AddNode();
    cloner_.Clone({&header, 1}, entry, copy, header, LoopCloner::Exits::kKept);
    cfg.Repoint(entry, copy, cfg.edge(entry).args);
  }
  cloner_.RepairSsa(order);
  return !entries_.empty();
}

}  // namespace floe
