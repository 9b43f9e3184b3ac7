// Each use claims that a location holds a VReg. The checker traces every claim backwards along all
// paths. A move, spill or reload turns a claim on its destination into one on its source, and an
// edge turns a claim about a phi into one about its argument. The claim is met by a definition of
// that VReg in that location, and broken by any other write there, or by reaching the entry.
//
// That accepts the same code as a forward analysis of what each location must hold. But it follows
// only values that are still needed, so its cost is that of liveness, however many slots there are.
//
// The rules that concern one instruction or one node are checked apart from that, first.

#include "src/regalloc/checker.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "src/machine/ir/printer.h"
#include "src/support/hash_map.h"

namespace floe {
namespace {

// The first thing that was found wrong.
class FirstFault {
 public:
  explicit FirstFault(const MachineCfg& code) : code_(code) {}

  void MoveTo(NodeId node, const MachineInst& inst) {
    node_ = node;
    inst_ = &inst;
  }
  void Require(bool holds, const char* otherwise) {
    if (!holds) Fail(otherwise);
  }
  void Fail(const std::string& reason) {
    if (!status_.ok()) return;
    status_ = absl::InternalError(absl::StrCat("wrong allocation in n", IndexOf(node_), " at '",
                                               PrintMachineInst(code_, *inst_), "': ", reason));
  }
  const absl::Status& status() const { return status_; }

 private:
  const MachineCfg& code_;
  NodeId node_ = NodeId::kEntry;
  const MachineInst* inst_ = nullptr;
  absl::Status status_;
};

SlotId SlotOf(const MachineInst& inst) {
  return inst.address.anchor == Anchor::kSlot ? SlotId{inst.address.id} : kNo<SlotId>;
}

// Whether the instruction reads a constant from where its rematerialisation would.
bool ReadsConstant(const MachineCfg& code, const MachineInst& inst, VReg vreg) {
  if (!code[vreg].is_constant()) return false;
  const MachineInst& definition = code[code[vreg].definition];
  return code.descriptor(definition).has(Descriptor::kPlainLoad) &&
         definition.address == inst.address;
}

class RuleChecker {
 public:
  RuleChecker(const MachineCfg& code, FirstFault& fault)
      : code_(code), fault_(fault), memory_bytes_(code.forms().descriptors.size()) {
    for (const Descriptor& descriptor : code.forms().descriptors) {
      memory_bytes_[IndexOf(descriptor.memory_form)] = descriptor.memory_bytes;
    }
  }

  void Check(NodeId node) {
    for (const MachineInstId id : code_.body(node).subspan(1)) {
      const MachineInst& inst = code_[id];
      if (inst.opcode == Opcode::kNop) continue;
      fault_.MoveTo(node, inst);
      for (const Operand& operand : code_.operands(inst)) CheckOperand(inst, operand);
      if (inst.opcode == Opcode::kSpill || inst.opcode == Opcode::kReload)
        CheckSlot(inst, inst.size);
    }
    fault_.MoveTo(node, code_.header(node));
    for (const Operand& phi : code_.operands(code_.header(node))) {
      if (phi.reg != kNo<Reg>) CheckRegister(phi);
    }
  }

 private:
  Units UnitsOf(const Operand& operand) const {
    return operand.reg == kNo<Reg> ? 0 : code_.registers().units(operand.reg);
  }

  void CheckOperand(const MachineInst& inst, const Operand& operand) {
    if (operand.reg == kNo<Reg>) {
      CheckInMemory(inst, operand);
    } else {
      CheckRegister(operand);
    }
    if (operand.is_use()) return;
    fault_.Require((UnitsOf(operand) & ~code_.frame().written) == 0,
                   "the frame doesn't know that a register is written");
    if (operand.rule.role == Role::kTiedDef && !code_.descriptor(inst).has(Descriptor::kMayUntie)) {
      fault_.Require(IsTied(inst, operand), "a result is not where its tied use is");
    }
    for (const Operand& other : code_.operands(inst)) {
      if (&other == &operand || (UnitsOf(other) & UnitsOf(operand)) == 0) continue;
      fault_.Require(other.is_use(), "two results overlap");
      fault_.Require(operand.rule.role != Role::kEarlyDef, "an early result overlaps a use");
    }
  }

  bool IsTied(const MachineInst& inst, const Operand& result) const {
    return result.reg == code_.operands(inst)[result.rule.tied].reg;
  }

  void CheckRegister(const Operand& operand) {
    if (operand.rule.fixed != kNo<Reg>) {
      fault_.Require(operand.reg == operand.rule.fixed, "an operand is not in its fixed register");
      return;
    }
    const std::span<const Reg> allowed = code_.registers()[code_[operand.vreg].reg_class].order;
    fault_.Require(std::ranges::find(allowed, operand.reg) != allowed.end(),
                   "a register is of the wrong class");
    fault_.Require((UnitsOf(operand) & code_.frame().reserved) == 0, "a reserved register is used");
  }

  // An operand has no register once its instruction has become a memory form.
  void CheckInMemory(const MachineInst& inst, const Operand& operand) {
    const Descriptor& descriptor = code_.descriptor(inst);
    const auto is_in_memory = [](const Operand& other) {
      return other.is_use() && other.reg == kNo<Reg>;
    };
    if (!descriptor.has(operand.is_use() ? Descriptor::kLoads : Descriptor::kStores) ||
        operand.rule.fixed != kNo<Reg> || inst.address.num_registers() != 0 ||
        std::ranges::count_if(code_.operands(inst), is_in_memory) != 1) {
      return fault_.Fail("an operand has no register");
    }
    const unsigned memory_bytes = memory_bytes_[IndexOf(inst.opcode)];
    const unsigned bytes = memory_bytes != 0 ? memory_bytes : inst.size;
    if (!operand.is_use()) {
      fault_.Require(operand.rule.role == Role::kTiedDef, "a result has no register");
      fault_.Require(inst.size >= code_[operand.vreg].size, "a result is written only in part");
    } else if (ReadsConstant(code_, inst, operand.vreg)) {
      fault_.Require(bytes <= code_[code_[operand.vreg].definition].size,
                     "a memory form reads more than the constant's definition");
      fault_.Require(!descriptor.has(Descriptor::kStores), "a memory form writes over a constant");
    } else {
      CheckSlot(inst, bytes);
      fault_.Require(memory_bytes == 0 || SlotOf(inst) == kNo<SlotId> ||
                         (1U << code_.slots()[SlotOf(inst)].align_log2) >= memory_bytes,
                     "a slot is not aligned for a memory form");
    }
  }

  void CheckSlot(const MachineInst& inst, unsigned bytes) {
    const Address& address = inst.address;
    if (SlotOf(inst) == kNo<SlotId> || address.displacement != 0 || address.num_registers() != 0) {
      return fault_.Fail("the address is not that of a slot");
    }
    fault_.Require(bytes <= code_.slots()[SlotOf(inst)].size, "a slot is too small");
  }

  const MachineCfg& code_;
  FirstFault& fault_;
  std::vector<uint8_t> memory_bytes_;  // By the memory form's opcode.
};

// That the first `bytes` of a register or a slot are those of a VReg.
struct Claim {
  bool operator==(const Claim&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Claim& claim) {
    return Hash::combine(std::move(hash), claim.vreg, claim.slot, claim.reg);
  }

  VReg vreg;
  SlotId slot;
  Reg reg;
  uint8_t bytes;
};

class ClaimTracer {
 public:
  ClaimTracer(const MachineCfg& code, FirstFault& fault, std::span<const NodeId> nodes)
      : code_(code), fault_(fault), nodes_(nodes) {
    facts_.Resize(code.nodes().size());
    on_slot_.Resize(code.slots().size());
    phi_index_.Resize(code.vregs().size());
    for (const NodeId node : nodes) {
      for (const EdgeId edge : code.edges(node)) {
        facts_[code.edge(edge).to].in_edges.push_back(edge);
      }
      uint32_t index = 0;
      for (const Operand& phi : code.operands(code.header(node))) phi_index_[phi.vreg] = index++;
    }
  }

  void Run() {
    for (bool is_first_pass = true; is_first_pass || num_waiting_ != 0; is_first_pass = false) {
      for (const NodeId node : nodes_ | std::views::reverse) {
        if (!fault_.status().ok()) return;
        const NodeFacts& facts = facts_[node];
        if (is_first_pass || !facts.at_end.waiting.empty() || !facts.at_call.waiting.empty()) {
          Trace(node, is_first_pass);
        }
      }
    }
  }

 private:
  using Claims = std::vector<Claim>;
  // The claims that edges make on one place: all so far, and those not yet traced.
  struct Demands {
    HashSet<Claim> known;
    Claims waiting;
  };
  struct NodeFacts {
    std::vector<EdgeId> in_edges;
    Demands at_end;
    Demands at_call;  // An unwind edge's, on the moment after the call.
  };

  void TakeUp(Demands& demands) {
    num_waiting_ -= demands.waiting.size();
    for (const Claim& claim : std::exchange(demands.waiting, {})) Add(claim);
  }

  void Trace(NodeId node, bool with_own_uses) {
    TakeUp(facts_[node].at_end);
    for (const MachineInstId id : code_.body(node).subspan(1) | std::views::reverse) {
      if (code_[id].opcode == Opcode::kNop) continue;
      fault_.MoveTo(node, code_[id]);
      if (id == code_.invoked_call(node)) TakeUp(facts_[node].at_call);
      Step(code_[id], with_own_uses);
    }
    fault_.MoveTo(node, code_.header(node));
    for (const Claim& claim : std::exchange(on_registers_, {})) Leave(node, claim);
    for (const SlotId slot : std::exchange(claimed_slots_, {})) {
      for (const Claim& claim : std::exchange(on_slot_[slot], {})) Leave(node, claim);
    }
  }

  void Add(const Claim& claim) {
    Claims& claims = claim.reg != kNo<Reg> ? on_registers_ : on_slot_[claim.slot];
    if (claims.empty() && claim.reg == kNo<Reg>) claimed_slots_.push_back(claim.slot);
    if (std::ranges::find(claims, claim) == claims.end()) claims.push_back(claim);
  }

  // Removes the claims that a write to these units or to this slot bears on.
  Claims Take(Units units, SlotId slot) {
    Claims taken;
    if (slot != kNo<SlotId>) taken.swap(on_slot_[slot]);
    std::erase_if(on_registers_, [&](const Claim& claim) {
      const bool overlaps = (code_.registers().units(claim.reg) & units) != 0;
      if (overlaps) taken.push_back(claim);
      return overlaps;
    });
    return taken;
  }

  void Step(const MachineInst& inst, bool with_own_uses) {
    const std::span<const Operand> operands = code_.operands(inst);
    switch (inst.opcode) {
      case Opcode::kMove: return Carry(inst, operands[0].reg, operands[1].reg);
      case Opcode::kSpill: return Carry(inst, kNo<Reg>, operands[0].reg);
      case Opcode::kReload: return Carry(inst, operands[0].reg, kNo<Reg>);
      default: break;
    }
    for (const Operand& operand : operands) {
      if (operand.is_use()) continue;
      for (const Claim& claim : TakeOn(inst, operand.reg)) {
        if (claim.vreg != operand.vreg || claim.reg != operand.reg) Break(claim, "overwritten");
      }
    }
    const Descriptor& descriptor = code_.descriptor(inst);
    const Units clobbered =
        descriptor.has(Descriptor::kCalls) ? ~code_.registers().callee_saved : 0;
    const SlotId stored = descriptor.has(Descriptor::kStores) ? SlotOf(inst) : kNo<SlotId>;
    for (const Claim& claim : Take(clobbered, stored)) Break(claim, "clobbered");

    if (!with_own_uses) return;
    for (const Operand& operand : operands) {
      if (!operand.is_use()) continue;
      const bool is_in_memory = operand.reg == kNo<Reg>;
      if (is_in_memory && ReadsConstant(code_, inst, operand.vreg)) continue;
      Add({operand.vreg, is_in_memory ? SlotOf(inst) : kNo<SlotId>, operand.reg,
           code_[operand.vreg].size});
    }
  }

  // In these two, no register means the instruction's slot.
  Claims TakeOn(const MachineInst& inst, Reg reg) {
    return reg == kNo<Reg> ? Take(0, SlotOf(inst))
                           : Take(code_.registers().units(reg), kNo<SlotId>);
  }
  void Carry(const MachineInst& inst, Reg to, Reg from) {
    for (const Claim& claim : TakeOn(inst, to)) {
      if (claim.reg != to) Break(claim, "overwritten");
      if (claim.bytes > inst.size) Break(claim, "carried only in part");
      Add({claim.vreg, from == kNo<Reg> ? SlotOf(inst) : kNo<SlotId>, from, claim.bytes});
    }
  }

  // Hands a claim on the node's start to its predecessors.
  void Leave(NodeId node, const Claim& claim) {
    const std::span<const Operand> phis = code_.operands(code_.header(node));
    const uint32_t index = phi_index_[claim.vreg];
    const bool is_phi = index < phis.size() && phis[index].vreg == claim.vreg;
    const bool is_in_own_register = is_phi && claim.reg != kNo<Reg> && claim.reg == phis[index].reg;
    if (node == NodeId::kEntry && !is_in_own_register) Break(claim, "never put");

    for (const EdgeId edge : facts_[node].in_edges) {
      Claim before = claim;
      if (is_phi) before.vreg = code_.args(edge)[index];
      if (before.vreg == kNo<VReg>) {
        const bool is_in_own_slot = claim.reg == kNo<Reg> && claim.slot == code_[claim.vreg].slot;
        if (!is_in_own_register && !is_in_own_slot) Break(claim, "never put");
        continue;
      }
      before.bytes = std::min(claim.bytes, code_[before.vreg].size);
      NodeFacts& from = facts_[code_.edge(edge).from];
      Demands& source = code_.IsUnwindEdge(edge) ? from.at_call : from.at_end;
      if (!source.known.insert(before).second) continue;
      source.waiting.push_back(before);
      ++num_waiting_;
    }
  }

  void Break(const Claim& claim, const char* how) {
    const std::string location =
        claim.reg == kNo<Reg> ? absl::StrCat("slot", IndexOf(claim.slot))
                              : std::string(code_.registers().registers[IndexOf(claim.reg)].name);
    fault_.Fail(absl::StrCat("v", IndexOf(claim.vreg), " is needed in ", location, ", but is ", how,
                             " there"));
  }

  const MachineCfg& code_;
  FirstFault& fault_;
  std::span<const NodeId> nodes_;
  IdVector<NodeId, NodeFacts> facts_;
  IdVector<VReg, uint32_t> phi_index_;  // Of a phi, among its header's operands.
  size_t num_waiting_ = 0;

  // The claims at the instruction that has been reached.
  Claims on_registers_;
  IdVector<SlotId, Claims> on_slot_;
  std::vector<SlotId> claimed_slots_;
};

// The order's nodes, each followed by those that phi lowering has put on its edges.
std::vector<NodeId> ListNodes(const FlowGraph& cfg, const BlockOrder& order) {
  std::vector<bool> is_listed(cfg.nodes().size());
  for (const NodeId node : order.nodes()) is_listed[IndexOf(node)] = true;
  std::vector<NodeId> nodes;
  for (const NodeId node : order.nodes()) {
    nodes.push_back(node);
    for (size_t i = nodes.size() - 1; i < nodes.size(); ++i) {
      for (const EdgeId edge : cfg.edges(nodes[i])) {
        const NodeId target = cfg.edge(edge).to;
        if (!is_listed[IndexOf(target)]) nodes.push_back(target);
        is_listed[IndexOf(target)] = true;
      }
    }
  }
  return nodes;
}

}  // namespace

absl::Status CheckAllocation(const MachineCfg& code, const BlockOrder& order) {
  const std::vector<NodeId> nodes = ListNodes(code, order);
  FirstFault fault(code);
  RuleChecker rules(code, fault);
  for (const NodeId node : nodes) rules.Check(node);
  if (fault.status().ok()) ClaimTracer(code, fault, nodes).Run();
  return fault.status();
}

}  // namespace floe
