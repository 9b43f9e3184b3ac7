// Decides the order of the nodes in the finished code, after allocation, and deletes those that
// the entry no longer reaches.
//
// Phi lowering has by then put nodes on split edges, which the BlockOrder and the Frequencies
// don't know. Such a node runs as often as the edge that leads to it.

#ifndef FLOE_SRC_MACHINE_PASSES_PLACEMENT_H_
#define FLOE_SRC_MACHINE_PASSES_PLACEMENT_H_

#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/analysis/frequencies.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

// Takes an order that was chosen elsewhere, and aligns nothing.
void PlaceInOrder(MachineCfg& code, std::span<const NodeId> nodes);

class BlockPlacer {
 public:
  // Without frequencies it keeps the order, and puts each split edge's node after its source.
  void PlaceBlocks(MachineCfg& code, const BlockOrder& order, const Frequencies* frequencies);

 private:
  struct Block {
    uint32_t position = BlockOrder::kUnreachable;  // A split edge's node has its source's.
    LoopId loop = kNo<LoopId>;
    float frequency = 0;
    // The forward edges that come from hot nodes not yet placed.
    uint32_t unplaced_in_edges = 0;
    float unplaced_in_frequency = 0;
    NodeId next = kNo<NodeId>;  // In the layout.
    bool is_split : 1 = false;
    bool is_reached : 1 = false;
    bool is_listed : 1 = false;
    bool is_hot : 1 = false;
    bool is_placed : 1 = false;
    bool is_aligned : 1 = false;
  };
  // A hot node or a loop that lies directly in a region. Each region lists its members in order.
  enum class MemberId : uint32_t {};
  struct Member {
    NodeId node;
    LoopId loop;
    MemberId next = kNo<MemberId>;
  };
  // A loop, or the whole function.
  struct Region {
    MemberId first = kNo<MemberId>;  // Those before it are placed.
    MemberId last = kNo<MemberId>;
    float entry_frequency = 0;
    NodeId before = kNo<NodeId>;  // What precedes it in the layout, once it is begun.
    uint32_t first_cut_point = 0;
    LoopId skip = kNo<LoopId>;  // A loop around it, for searches outwards.
  };

  void ClassifyNodes();
  void LinkLoops();
  void ClassifyNode(NodeId node);
  void DescribeSplit(NodeId split, EdgeId in_edge);
  void AddMember(NodeId node);
  bool IsCold(NodeId from, NodeId to, float frequency) const;

  void PlaceHotNodes();
  NodeId ChooseSuccessor() const;
  NodeId NextUnplacedMember();
  void Place(NodeId node);
  void BeginLoop(LoopId loop);
  void EndLoop();
  void Rotate(NodeId before, std::span<const NodeId> cut_points);

  float FrequencyOf(const Block& source, EdgeId edge) const;
  static bool IsForward(const Block& source, const Block& target);
  bool CanFallThrough(NodeId node) const;
  float FallThroughGain(EdgeId edge) const;
  float FallThroughGain(NodeId from, NodeId to) const;
  float ExitGain(NodeId node) const;
  NodeId LikelierSuccessor(NodeId node) const;
  bool Contains(LoopId loop, NodeId node) const;
  Region& RegionOf(LoopId loop) { return regions_[IndexOf(loop) + 1]; }
  const Region& RegionOf(LoopId loop) const { return regions_[IndexOf(loop) + 1]; }

  const MachineCfg* code_ = nullptr;
  const BlockOrder* order_ = nullptr;
  const Frequencies* frequencies_ = nullptr;

  IdVector<NodeId, Block> blocks_;
  IdVector<MemberId, Member> members_;
  Vector<Region> regions_;   // The function, and then the loops.
  Vector<NodeId> sequence_;  // The reached nodes, in the BlockOrder's order.
  // The nodes that end a member of an unfinished loop: the places where that loop may be cut.
  Vector<NodeId> cut_points_;
  LoopId loop_ = kNo<LoopId>;  // The innermost unfinished one.
  NodeId last_ = kNo<NodeId>;  // The end of the layout so far.
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_PLACEMENT_H_
