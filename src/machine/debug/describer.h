// Makes a function's FunctionDebugInfo, and chooses the labels that the emitter binds for it.

#ifndef FLOE_SRC_MACHINE_DEBUG_DESCRIBER_H_
#define FLOE_SRC_MACHINE_DEBUG_DESCRIBER_H_

#include <cstdint>
#include <memory>
#include <span>

#include "src/code/function_debug_info.h"
#include "src/ir/debug_info.h"
#include "src/machine/debug/variable_ranges.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/ir/machine_debug_info.h"
#include "src/support/arena.h"

namespace floe {

// Its methods are virtual so that only a host that makes one links them.
class Describer {
 public:
  static std::shared_ptr<Describer> New() { return std::make_shared<Describer>(); }
  virtual ~Describer() = default;

  // Comes last of the passes over code in SSA form.
  virtual void Survey(MachineCfg& code, bool is_scheduled);
  // Comes just before the emitter. The result has no offsets yet.
  virtual FunctionDebugInfo& Describe(MachineCfg& code, Arena& arena);

 private:
  // What is known of an instruction that was there in SSA form.
  struct InstFacts {
    NodeId node = kNo<NodeId>;
    // It has been scheduled across a store, so memory is not as its line would find it.
    bool is_displaced = false;
  };
  // What an instruction of the node at hand is described as.
  struct Source {
    Stamp stamp;
    NodeId node = kNo<NodeId>;  // It differs from the node at hand in a copied tail.
    bool may_be_statement = false;
  };

  void FindDisplaced(NodeId node);
  void FindPredecessors();
  Stamp StampOnEntry(NodeId node) const;
  MachineInstId SelectedOrigin(MachineInstId id) const {
    return IndexOf(id) < machine_->stamps.size() ? id : OriginOfLater(id);
  }
  MachineInstId OriginOfLater(MachineInstId id) const;
  void FindSources(NodeId node);
  void DescribeNode(NodeId node, NodeId next);
  void AddRow(MachineInstId id, const Source& source);
  bool ContinuesStatement(NodeId node) const;
  uint32_t LabelAt(MachineInstId id);

  const MachineCfg* code_ = nullptr;
  const DebugInfo* debug_ = nullptr;
  MachineDebugInfo* machine_ = nullptr;
  IdVector<MachineInstId, InstFacts> insts_;
  IdVector<NodeId, NodeId> predecessors_;  // Of those that have just one.
  IdVector<NodeId, LocationId> arrivals_;  // The line that all its edges come from, if any.
  Vector<uint32_t> ranks_;
  Vector<Source> sources_;

  Vector<SourceLocation> locations_;
  Vector<LineRow> rows_;
  SourceLocation statement_;  // The last one.
  bool has_statement_ = false;
  VariableRanges variables_;
  bool has_lists_ = false;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_DEBUG_DESCRIBER_H_
