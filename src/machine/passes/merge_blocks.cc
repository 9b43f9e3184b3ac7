#include "src/machine/passes/merge_blocks.h"

#include <algorithm>
#include <span>

#include "src/machine/ir/machine_debug_info.h"

namespace floe {
namespace {

// Whether they come to the same machine code, whichever values they work on.
bool AreAlike(const MachineCfg& code, const MachineInst& a, const MachineInst& b) {
  return a.opcode == b.opcode && a.size == b.size && a.condition == b.condition &&
         a.address == b.address && a.immediate == b.immediate &&
         std::ranges::equal(code.operands(a), code.operands(b), {}, &Operand::reg, &Operand::reg);
}

bool AreAlike(const MachineCfg& code, std::span<const MachineInstId> a,
              std::span<const MachineInstId> b) {
  return std::ranges::equal(
      a, b, [&](MachineInstId x, MachineInstId y) { return AreAlike(code, code[x], code[y]); });
}

uint32_t Hash(const MachineCfg& code, std::span<const MachineInstId> insts) {
  constexpr uint32_t kGoldenRatio = 0x9e3779b1;
  uint32_t hash = 0;
  const auto mix = [&](uint32_t part) { hash = (hash + part) * kGoldenRatio; };
  for (const MachineInstId id : insts) {
    mix(code[id].immediate);
    mix(code[id].address.id);
    mix(code[id].address.displacement);
    for (const Operand& operand : code.operands(code[id])) mix(IndexOf(operand.reg));
  }
  return hash;
}

// The instructions of `kept` now stand for those of `merged` too.
void MergeStamps(MachineCfg& code, NodeId kept, NodeId merged) {
  if (code.debug() == nullptr) return;
  IdVector<MachineInstId, Stamp>& stamps = code.debug()->stamps;
  const auto& locations = code.cfg().debug()->locations;
  for (size_t i = 1; i < code.body(kept).size(); ++i) {
    const MachineInstId id = code.OriginOf(code.body(kept)[i]);
    const MachineInstId other = code.OriginOf(code.body(merged)[i]);
    if (IndexOf(id) >= stamps.size()) continue;
    const LocationId a = stamps[id].location;
    const LocationId b = IndexOf(other) < stamps.size() ? stamps[other].location : kNoLine;
    stamps[id] = {a < kNoLine && b < kNoLine && locations[a] == locations[b] ? a : kNoLine};
  }
}

}  // namespace

void MergeBlocks::Run(MachineCfg& code, const BlockOrder& order) {
  if (code.has_invokes()) MergeLandings(code, order);
  if (code.labels().empty() && !code.cfg().keeps_duplicates()) MergeDeadEnds(code, order);
}

// The earliest of each kind stays, so some edge still reaches it from earlier in the order.
void MergeBlocks::MergeDeadEnds(MachineCfg& code, const BlockOrder& order) {
  const auto insts_of = [&](NodeId node) { return code.body(node).subspan(1); };
  dead_ends_.clear();
  for (const NodeId node : order.nodes()) {
    if (code.ending(node) != Ending::kUnreachable) continue;
    dead_ends_.push_back(uint64_t{Hash(code, insts_of(node))} << 32 | order.position(node));
  }
  if (dead_ends_.size() < 2) return;

  std::ranges::sort(dead_ends_);
  replacements_.Assign(code.nodes().size(), kNo<NodeId>);
  NodeId kept = kNo<NodeId>;
  for (const uint64_t key : dead_ends_) {
    const NodeId node = order.nodes()[static_cast<uint32_t>(key)];
    if (kept == kNo<NodeId> || !AreAlike(code, insts_of(kept), insts_of(node))) {
      kept = node;
      continue;
    }
    replacements_[node] = kept;
    code.DropPhis(kept);
    MergeStamps(code, kept, node);
  }
  for (const EdgeId edge : code.all_edges()) {
    const NodeId replacement = replacements_[code.edge(edge).to];
    if (replacement != kNo<NodeId>) code.Repoint(edge, replacement);
  }
}

void MergeBlocks::MergeLandings(MachineCfg& code, const BlockOrder& order) {
  last_landings_.Assign(code.nodes().size(), kNo<NodeId>);
  for (const NodeId node : order.nodes()) {
    if (code.invoked_call(node) == kNo<MachineInstId>) continue;
    const EdgeId edge = code.edges(node)[kUnwindEdge];
    const NodeId landing = code.edge(edge).to;
    if (code.terminator(landing).opcode != Opcode::kJump || code.edges(landing).size() != 1)
      continue;
    NodeId& last = last_landings_[code.Successor(landing, 0)];
    if (last != kNo<NodeId> && AreAlike(code, code.body(last), code.body(landing))) {
      code.Repoint(edge, last);
      MergeStamps(code, last, landing);
    } else {
      last = landing;
    }
  }
}

}  // namespace floe
