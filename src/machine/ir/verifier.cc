#include "src/machine/ir/verifier.h"
#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include "src/machine/ir/printer.h"
#include "src/support/strings.h"

namespace floe {
namespace {

class MachineVerifier {
 public:
  explicit MachineVerifier(const MachineCfg& code) : code_(code) {}

  absl::Status Run() {
    Require(Exists(NodeId::kEntry), "the entry has no body");
    for (const NodeId node : code_.nodes()) {
      node_ = node;
      if (Exists(node) && status_.ok()) CheckBody();
    }
    // The rest reads headers and terminators.
    for (const NodeId node : code_.nodes()) {
      node_ = node;
      if (Exists(node) && status_.ok()) CheckEdges();
    }
    if (status_.ok() && !code_.layout().empty()) CheckLayout();
    return status_;
  }

 private:
  bool Exists(NodeId node) const {
    return IndexOf(node) < code_.nodes().size() && !code_.body(node).empty();
  }
  void Require(bool holds, std::string_view otherwise) {
    if (holds || !status_.ok()) return;
    status_ = absl::InternalError(
        Concat("malformed machine code in n", IndexOf(node_),
               inst_ != nullptr ? Concat(" at '", PrintMachineInst(code_, *inst_), "'") : "", ": ",
               otherwise));
  }

  void CheckBody() {
    const std::span<const MachineInstId> body = code_.body(node_);
    Require(code_.header(node_).opcode == Opcode::kHeader, "there is no header");
    const MachineInst& last = code_.terminator(node_);
    Require(code_.descriptor(last).has(Descriptor::kTerminates) && !last.is_predicated,
            "there is no terminator");
    const MachineInstId invoked = code_.invoked_call(node_);
    Require(invoked == kNo<MachineInstId> || std::ranges::count(body, invoked) == 1,
            "the invoked call is not in the node");

    const bool has_frame = code_.frame_layout().is_known();
    bool has_prologue = false;
    bool is_in_epilogue = false;
    for (const MachineInstId id : body.subspan(1)) {
      inst_ = &code_[id];
      CheckInst(*inst_);
      const Descriptor& form = code_.descriptor(*inst_);
      Require(id != invoked || form.has(Descriptor::kCalls), "what is invoked is no call");
      has_prologue |= inst_->opcode == Opcode::kPrologueEnd;
      is_in_epilogue |= inst_->opcode == Opcode::kEpilogue;
      Require(!is_in_epilogue || !form.has(Descriptor::kCalls), "a call follows the epilogue");
      if (!form.has(Descriptor::kTerminates)) continue;
      Require(id == body.back() || inst_->is_predicated, "a terminator is not last");
      const bool leaves = inst_->is_predicated ||
                          (code_.edges(node_).empty() && code_.ending(node_) == Ending::kPlain);
      Require(std::exchange(is_in_epilogue, false) == (has_frame && leaves),
              "an epilogue belongs before each exit, and nowhere else");
    }
    inst_ = nullptr;
    Require(has_prologue == (has_frame && node_ == NodeId::kEntry),
            "a prologue belongs in the entry, and nowhere else");
  }

  void CheckInst(const MachineInst& inst) {
    const Descriptor& form = code_.descriptor(inst);
    Require(inst.opcode != Opcode::kHeader, "a header is not first");
    Require(inst.num_operands >= form.num_operands + inst.address.num_registers(),
            "an operand is missing");
    for (const Operand& operand : code_.operands(inst)) {
      Require(operand.vreg == kNo<VReg> ? operand.reg != kNo<Reg>
                                        : IndexOf(operand.vreg) < code_.vregs().size(),
              "an operand is neither a value nor a register");
    }
    Require(!inst.is_predicated || !form.has(Descriptor::kReadsFlags | Descriptor::kWritesFlags),
            "a predicated instruction reads or writes the flags itself");
    Require(HasAnchor(inst.address), "the address names something that doesn't exist");
  }

  bool HasAnchor(const Address& address) const {
    switch (address.anchor) {
      case Anchor::kSlot: return address.id < code_.slots().size();
      case Anchor::kPool: return address.id < code_.pool().size();
      case Anchor::kLabel: return address.id < code_.labels().size();
      case Anchor::kTable: return address.id < code_.nodes().size();
      default: return true;
    }
  }

  void CheckEdges() {
    const IdRange<EdgeId> edges = code_.edges(node_);
    for (const EdgeId id : edges) {
      const Edge& edge = code_.edge(id);
      Require(edge.from == node_, "an edge has another node for its source");
      Require(edge.to != NodeId::kEntry && Exists(edge.to), "an edge leads to no node");
    }
    if (!status_.ok()) return;
    for (const uint32_t entry : code_.jump_table(node_)) {
      Require(entry < edges.size(), "an entry of the jump table has no edge");
    }
    Require(HasRightEdges(), "the edges don't suit the terminator");
  }

  bool HasRightEdges() const {
    const uint32_t count = code_.edges(node_).size();
    const MachineInst& last = code_.terminator(node_);
    if (code_.invoked_call(node_) != kNo<MachineInstId>) {
      return count == 2 && last.opcode == Opcode::kJump && code_.handler(node_) != kNo<HandlerId>;
    }
    if (code_.ending(node_) == Ending::kUnreachable) return count == 0;
    if (code_.ending(node_) != Ending::kPlain) return true;
    if (code_.descriptor(last).has(Descriptor::kHasCondition)) return count == 2;
    const bool is_copy = count == 1 && code_.IsFactoredJump(code_.Successor(node_, 0));
    return last.opcode == Opcode::kJump ? count == 1 && !is_copy : count == 0 || is_copy;
  }

  void CheckLayout() {
    IdVector<NodeId, uint32_t> places;
    places.Assign(code_.nodes().size(), 0);
    for (const Placement& placement : code_.layout()) ++places[placement.node];
    for (const NodeId node : code_.nodes()) {
      node_ = node;
      Require(places[node] == (Exists(node) && !code_.IsFactoredJump(node) ? 1U : 0U),
              "the layout must have each node that has code, once");
    }
    node_ = code_.layout().front().node;
    Require(node_ == NodeId::kEntry, "the layout doesn't start with the entry");
  }

  const MachineCfg& code_;
  NodeId node_ = NodeId::kEntry;
  const MachineInst* inst_ = nullptr;
  absl::Status status_;
};

}  // namespace

absl::Status VerifyMachineCfg(const MachineCfg& code) { return MachineVerifier(code).Run(); }

}  // namespace floe
