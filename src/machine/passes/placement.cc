// The layout grows from the entry. Each node is followed by its likeliest successor, unless that
// has other heavy paths not yet placed: estimates are too rough to tear an if-else apart for a
// small gain. Where no successor will do, the earliest node that is left comes next, which keeps
// branches short.
//
// A loop that is begun is finished before anything else is placed. It is then rotated to
// leave the fewest taken branches. Nodes that only very unlikely edges lead to take
// no part in all this, and go last.

#include "src/machine/passes/placement.h"

#include <algorithm>
#include <utility>

#include "src/support/check.h"

namespace floe {
namespace {

// An edge is cold if it has less than this part of its fair share.
constexpr float kColdShare = 1.0F / 200;
// To be followed early, an edge must outweigh the rest into its target this many times,
constexpr float kLeadOverUnplaced = 2;
// and its sibling this many.
constexpr float kLeadOverSibling = 3;
// What a jump instruction costs, beyond the 1 of any taken branch.
constexpr float kJumpCost = 0.5F;
// A loop's top is aligned if it runs this often, relative to the entry and to the loop's header.
constexpr float kAlignedShare = 0.2F;

}  // namespace

void PlaceInOrder(MachineCfg& code, std::span<const NodeId> nodes) {
  IdVector<NodeId, bool> is_placed;
  is_placed.Assign(code.nodes().size(), false);
  code.layout().clear();
  for (const NodeId node : nodes) {
    code.layout().push_back({node});
    is_placed[node] = true;
  }
  for (const NodeId node : code.nodes()) {
    if (!is_placed[node]) code.DeleteNode(node);
  }
}

// ----- Finding the reachable nodes, and the hot ones -----

void BlockPlacer::PlaceBlocks(MachineCfg& code, const BlockOrder& order,
                              const Frequencies* frequencies) {
  code_ = &code;
  order_ = &order;
  frequencies_ = frequencies;
  code.layout().clear();
  ClassifyNodes();
  if (frequencies != nullptr) {
    PlaceHotNodes();
    for (NodeId node = NodeId::kEntry; node != kNo<NodeId>; node = blocks_[node].next) {
      code.layout().push_back({node, blocks_[node].is_aligned, LikelierSuccessor(node)});
    }
  }
  for (const NodeId node : sequence_) {
    if (!blocks_[node].is_placed) code.layout().push_back({node});
  }
  for (const NodeId node : code.nodes()) {
    if (!blocks_[node].is_reached) code.DeleteNode(node);
  }
}

// One sweep is enough, as some edge reaches each node from earlier in the order.
void BlockPlacer::ClassifyNodes() {
  blocks_.Assign(code_->nodes().size(), {});
  for (const NodeId node : order_->nodes()) {
    blocks_[node].position = order_->position(node);
    if (frequencies_ == nullptr) continue;
    blocks_[node].loop = order_->loop_of(node);
    blocks_[node].frequency = frequencies_->of(node);
  }
  blocks_[NodeId::kEntry].is_reached = blocks_[NodeId::kEntry].is_hot = true;
  sequence_.clear();
  members_.Clear();
  regions_.assign(order_->loops().size() + 1, {});
  if (frequencies_ != nullptr) LinkLoops();
  for (const NodeId node : order_->nodes()) {
    if (!blocks_[node].is_reached) continue;
    sequence_.push_back(node);
    for (size_t i = sequence_.size() - 1; i < sequence_.size(); ++i) ClassifyNode(sequence_[i]);
  }
}

// Two skips of equal length make one longer, so any loop around another is a logarithmic number of
// steps from it. An irreducible graph may have any number of edges that enter a whole nest.
void BlockPlacer::LinkLoops() {
  const auto depth = [&](LoopId id) { return id == kNo<LoopId> ? 0 : order_->loops()[id].depth; };
  for (const LoopId loop : order_->loops().ids()) {
    const LoopId parent = order_->loops()[loop].parent;
    const LoopId near = RegionOf(parent).skip;
    const LoopId far = RegionOf(near).skip;
    RegionOf(loop).skip = depth(parent) - depth(near) == depth(near) - depth(far) ? far : parent;
  }
}

void BlockPlacer::ClassifyNode(NodeId node) {
  const Block& block = blocks_[node];
  const bool is_weighed = frequencies_ != nullptr && block.is_hot;
  if (is_weighed) AddMember(node);
  for (const EdgeId edge : code_->edges(node)) {
    const NodeId to = code_->edge(edge).to;
    Block& target = blocks_[to];
    if (target.position == BlockOrder::kUnreachable) DescribeSplit(to, edge);
    const bool is_forward = IsForward(block, target);
    Check(is_forward || target.is_reached, "a node is reached only from later in the order");
    target.is_reached = true;
    if (!is_weighed || !is_forward) continue;
    const float frequency = FrequencyOf(block, edge);
    ++target.unplaced_in_edges;
    target.unplaced_in_frequency += frequency;
    if (!Contains(target.loop, node)) RegionOf(target.loop).entry_frequency += frequency;
    if (!target.is_hot && !target.is_listed) target.is_hot = !IsCold(node, to, frequency);
  }
  blocks_[node].is_listed = true;
}

void BlockPlacer::DescribeSplit(NodeId split, EdgeId in_edge) {
  const NodeId source = code_->edge(in_edge).from;
  Block& block = blocks_[split];
  sequence_.push_back(split);
  block.is_split = true;
  block.position = blocks_[source].position;
  if (frequencies_ == nullptr) return;
  block.frequency = FrequencyOf(blocks_[source], in_edge);
  // It belongs to the innermost loop that holds both ends of its edge.
  block.loop = blocks_[code_->Successor(split, 0)].loop;
  while (!Contains(block.loop, source)) {
    const LoopId skip = RegionOf(block.loop).skip;
    block.loop = Contains(skip, source) ? order_->loops()[block.loop].parent : skip;
  }
}

// A loop joins its parent along with its own first member.
void BlockPlacer::AddMember(NodeId node) {
  Member member = {node, kNo<LoopId>};
  for (LoopId loop = blocks_[node].loop;; loop = order_->loops()[loop].parent) {
    Region& region = RegionOf(loop);
    const bool is_first = region.first == kNo<MemberId>;
    const MemberId id = members_.Add(member);
    (is_first ? region.first : members_[region.last].next) = id;
    region.last = id;
    if (!is_first || loop == kNo<LoopId>) return;
    member = {kNo<NodeId>, loop};
  }
}

bool BlockPlacer::IsCold(NodeId from, NodeId to, float frequency) const {
  const Block& source = blocks_[from];
  const float as_share = frequency * code_->edges(from).size() / kColdShare;
  if (as_share >= source.frequency) return false;
  // However long a loop runs, it is left as often as it is entered.
  return Contains(source.loop, to) || as_share < RegionOf(source.loop).entry_frequency;
}

// ----- Growing the layout -----

void BlockPlacer::PlaceHotNodes() {
  cut_points_.clear();
  loop_ = kNo<LoopId>;
  last_ = kNo<NodeId>;
  Place(NodeId::kEntry);
  while (true) {
    NodeId node = ChooseSuccessor();
    if (node == kNo<NodeId>) node = NextUnplacedMember();
    if (node != kNo<NodeId>) {
      Place(node);
    } else if (loop_ != kNo<LoopId>) {
      EndLoop();
    } else {
      return;
    }
  }
}

NodeId BlockPlacer::ChooseSuccessor() const {
  if (!CanFallThrough(last_)) return kNo<NodeId>;
  NodeId best = kNo<NodeId>;
  float best_score = 0;
  for (const EdgeId edge : code_->edges(last_)) {
    const NodeId node = code_->edge(edge).to;
    const Block& block = blocks_[node];
    if (block.is_placed || !block.is_hot) continue;
    const bool enters_child =
        block.loop != kNo<LoopId> && order_->loops()[block.loop].parent == loop_;
    if (block.loop != loop_ && !enters_child) continue;
    float score = FrequencyOf(blocks_[last_], edge);
    if (block.unplaced_in_edges != 0) {
      if (score < kLeadOverUnplaced * block.unplaced_in_frequency) continue;
      score /= kLeadOverSibling;
    }
    if (best == kNo<NodeId> || score > best_score ||
        (score == best_score && block.position < blocks_[best].position)) {
      best = node;
      best_score = score;
    }
  }
  return best;
}

// Goes into the loops that it meets.
NodeId BlockPlacer::NextUnplacedMember() {
  while (RegionOf(loop_).first != kNo<MemberId>) {
    const Member member = members_[RegionOf(loop_).first];
    RegionOf(loop_).first = member.next;
    if (member.loop != kNo<LoopId>) {
      if (RegionOf(member.loop).before == kNo<NodeId>) BeginLoop(member.loop);
    } else if (!blocks_[member.node].is_placed) {
      return member.node;
    }
  }
  return kNo<NodeId>;
}

void BlockPlacer::Place(NodeId node) {
  if (blocks_[node].loop != loop_) BeginLoop(blocks_[node].loop);
  if (last_ != kNo<NodeId>) blocks_[last_].next = node;
  last_ = node;
  if (loop_ != kNo<LoopId>) cut_points_.push_back(node);
  blocks_[node].is_placed = true;
  for (const EdgeId edge : code_->edges(node)) {
    Block& target = blocks_[code_->edge(edge).to];
    if (!IsForward(blocks_[node], target)) continue;
    --target.unplaced_in_edges;
    target.unplaced_in_frequency -= FrequencyOf(blocks_[node], edge);
  }
}

void BlockPlacer::BeginLoop(LoopId loop) {
  loop_ = loop;
  RegionOf(loop).before = last_;
  RegionOf(loop).first_cut_point = cut_points_.size();
}

void BlockPlacer::EndLoop() {
  const Region& region = RegionOf(loop_);
  if (last_ != region.before) {
    Rotate(region.before, std::span<const NodeId>(cut_points_).subspan(region.first_cut_point));
    cut_points_.truncate(region.first_cut_point);
    cut_points_.push_back(last_);
  }
  loop_ = order_->loops()[loop_].parent;
}

// The cycle runs from the loop's first node to the latch that would best fall into that. What was
// placed after the latch are side paths, which stay beside the cycle.
void BlockPlacer::Rotate(NodeId before, std::span<const NodeId> cut_points) {
  const NodeId first = blocks_[before].next;
  size_t latch_index = cut_points.size() - 1;
  float closing_gain = 0;
  for (size_t i = 0; i < cut_points.size(); ++i) {
    const float gain = FallThroughGain(cut_points[i], first);
    if (gain == 0 || gain < closing_gain) continue;
    latch_index = i;
    closing_gain = gain;
  }
  const NodeId latch = cut_points[latch_index];
  const NodeId side = blocks_[latch].next;

  NodeId bottom = latch;
  float best_gain = FallThroughGain(before, first) +
                    (side == kNo<NodeId> ? ExitGain(latch) : FallThroughGain(latch, side));
  for (const NodeId cut : cut_points.first(latch_index)) {
    const float gain = closing_gain + ExitGain(cut) - FallThroughGain(cut, blocks_[cut].next);
    if (gain < best_gain || (gain == best_gain && bottom == latch)) continue;
    bottom = cut;
    best_gain = gain;
  }

  NodeId top = first;
  if (bottom != latch) {
    top = std::exchange(blocks_[bottom].next, kNo<NodeId>);
    blocks_[latch].next = first;
    // The way in is a jump now, so the side paths cost nothing there.
    if (side != kNo<NodeId>) blocks_[last_].next = top;
    blocks_[before].next = side != kNo<NodeId> ? side : top;
    last_ = bottom;
  }
  if (blocks_[top].frequency >= kAlignedShare * std::max(1.0F, blocks_[first].frequency)) {
    blocks_[top].is_aligned = true;
  }
}

// ----- Frequencies and gains -----

float BlockPlacer::FrequencyOf(const Block& source, EdgeId edge) const {
  return source.is_split ? source.frequency : frequencies_->of(edge);
}

bool BlockPlacer::IsForward(const Block& source, const Block& target) {
  return target.position + (target.is_split ? 1 : 0) > source.position;
}

bool BlockPlacer::CanFallThrough(NodeId node) const {
  return code_->edges(node).size() <= 2 && code_->ending(node) != Ending::kJumpTable &&
         code_->ending(node) != Ending::kIndirectJump;
}

// A node that falls through neither way needs a jump, which its less frequent edge takes.
float BlockPlacer::FallThroughGain(EdgeId edge) const {
  const NodeId from = code_->edge(edge).from;
  const IdRange<EdgeId> edges = code_->edges(from);
  const auto frequency = [&](EdgeId id) { return FrequencyOf(blocks_[from], id); };
  return frequency(edge) +
         kJumpCost * std::min(frequency(edges[0]), frequency(edges[edges.size() - 1]));
}

float BlockPlacer::FallThroughGain(NodeId from, NodeId to) const {
  if (!CanFallThrough(from)) return 0;
  for (const EdgeId edge : code_->edges(from)) {
    if (code_->edge(edge).to == to) return FallThroughGain(edge);
  }
  return 0;
}

// What falling out of the loop that has just been placed would gain.
float BlockPlacer::ExitGain(NodeId node) const {
  if (!CanFallThrough(node)) return 0;
  float gain = 0;
  for (const EdgeId edge : code_->edges(node)) {
    const Block& target = blocks_[code_->edge(edge).to];
    if (target.is_hot && !target.is_placed) gain = std::max(gain, FallThroughGain(edge));
  }
  return gain;
}

NodeId BlockPlacer::LikelierSuccessor(NodeId node) const {
  const IdRange<EdgeId> edges = code_->edges(node);
  if (edges.size() != 2) return kNo<NodeId>;
  return code_->edge(edges[frequencies_->of(edges[1]) > frequencies_->of(edges[0]) ? 1 : 0]).to;
}

bool BlockPlacer::Contains(LoopId loop, NodeId node) const {
  const LoopId innermost = blocks_[node].loop;
  if (loop == kNo<LoopId> || loop == innermost) return true;
  if (innermost == kNo<LoopId>) return false;
  const Loop& outer = order_->loops()[loop];
  const Loop& inner = order_->loops()[innermost];
  return inner.depth > outer.depth && outer.begin <= inner.begin && inner.begin < outer.end;
}

}  // namespace floe
