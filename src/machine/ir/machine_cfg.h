// One function's machine instructions. The nodes and edges are the Cfg's own.
//
// A node's body is a kHeader, then other instructions, then one terminator. The code stays in SSA
// form throughout: allocation only adds a register to each operand, and instructions that carry a
// value from place to place.
//
// A constant has no place in a body. It is a VReg with a recipe, an instruction that the allocator
// copies to wherever it wants the value.

#ifndef FLOE_SRC_MACHINE_IR_MACHINE_CFG_H_
#define FLOE_SRC_MACHINE_IR_MACHINE_CFG_H_

#include <cstdint>
#include <span>

#include "src/ir/cfg.h"
#include "src/ir/symbol.h"
#include "src/machine/ir/descriptor.h"
#include "src/machine/ir/machine_inst.h"
#include "src/machine/ir/registers.h"
#include "src/support/id.h"

namespace floe {

enum class PoolId : uint32_t {};

struct VRegInfo {
  bool is_constant() const { return recipe != kNo<MachineInstId>; }

  RegClass reg_class;
  uint8_t size;  // The bytes that a move or spill must carry.
  // Has the constant as its only operand, and leaves the flags alone.
  MachineInstId recipe = kNo<MachineInstId>;
  SlotId slot = kNo<SlotId>;  // Where the allocator keeps it when it has no register.
  Value source = kNo<Value>;  // What it holds of the IR, if that is known. It says what may alias.
};

// Read-only data, aligned to its size.
struct PoolEntry {
  bool operator==(const PoolEntry&) const = default;

  uint64_t words[4];
  uint32_t size;
};

// What the frame must provide.
struct FrameNeeds {
  uint32_t outgoing_bytes = 0;
  // Room just below the stack arguments, at negative displacements from Anchor::kIncoming. The code
  // stores register arguments there, to make one run of memory with those on the stack.
  uint8_t incoming_room = 0;
  uint8_t align_log2 = 0;  // The most that a local variable or a stack argument asks for.
  bool makes_calls = false;
  bool calls_returns_twice = false;
  bool moves_stack_pointer = false;
  bool needs_frame_pointer = false;
  bool may_be_misaligned = false;  // The stack, as the function is entered.
  // The helper that names the global offset table, if a register must hold that table's address.
  SymbolId got_base = kNo<SymbolId>;
  Units reserved = 0;  // The allocator keeps off these.
  Units written = 0;   // All that the allocator used.
};

class MachineCfg {
 public:
  struct Body {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  // Empties the code for another function, and keeps the storage.
  void Reset(Cfg& cfg, const RegisterFile& registers, std::span<const Descriptor> descriptors);

  Cfg& cfg() { return *cfg_; }
  const Cfg& cfg() const { return *cfg_; }
  const RegisterFile& registers() const { return *registers_; }
  FrameNeeds& frame() { return frame_; }
  const FrameNeeds& frame() const { return frame_; }

  // ----- Values -----

  VReg NewVReg(RegClass reg_class, unsigned size) {
    return vregs_.Add({reg_class, static_cast<uint8_t>(size)});
  }
  VRegInfo& operator[](VReg vreg) { return vregs_[vreg]; }
  const VRegInfo& operator[](VReg vreg) const { return vregs_[vreg]; }
  IdRange<VReg> vregs() const { return vregs_.ids(); }

  PoolId AddToPool(const PoolEntry& entry);
  const IdVector<PoolId, PoolEntry>& pool() const { return pool_; }

  // ----- Instructions -----

  MachineInst& operator[](MachineInstId id) { return insts_[id]; }
  const MachineInst& operator[](MachineInstId id) const { return insts_[id]; }
  std::span<const Descriptor> descriptors() const { return descriptors_; }
  const Descriptor& descriptor(Opcode opcode) const { return descriptors_[IndexOf(opcode)]; }
  const Descriptor& descriptor(const MachineInst& inst) const { return descriptor(inst.opcode); }
  std::span<Operand> operands(const MachineInst& inst) {
    return {operands_.data() + inst.first_operand, inst.num_operands};
  }
  std::span<const Operand> operands(const MachineInst& inst) const {
    return {operands_.data() + inst.first_operand, inst.num_operands};
  }
  // Whether it must run even if nothing needs its results or its flags.
  bool HasEffect(const MachineInst& inst) const {
    return inst.address.is_ordered ||
           descriptor(inst).has(Descriptor::kHasEffect | Descriptor::kStores | Descriptor::kCalls |
                                Descriptor::kTerminates);
  }

  // Makes an instruction without placing it. AddOperand adds to the one made last.
  MachineInstId New(MachineInst inst) {
    inst.first_operand = operands_.size();
    inst.num_operands = 0;
    return insts_.Add(inst);
  }
  void AddOperand(Operand operand) {
    operands_.push_back(operand);
    ++(insts_.end() - 1)->num_operands;
  }

  // ----- Bodies -----

  std::span<const MachineInstId> body(NodeId node) const {
    return {entries_.data() + bodies_[node].begin, entries_.data() + bodies_[node].end};
  }
  const MachineInst& header(NodeId node) const { return insts_[entries_[bodies_[node].begin]]; }
  MachineInst& terminator(NodeId node) { return insts_[entries_[bodies_[node].end - 1]]; }
  const MachineInst& terminator(NodeId node) const {
    return insts_[entries_[bodies_[node].end - 1]];
  }

  // All bodies are runs of one pool, and are rewritten at its end, as a Cfg's are.
  Body& extent(NodeId node) { return bodies_[node]; }
  const Body& extent(NodeId node) const { return bodies_[node]; }
  Vector<MachineInstId>& entries() { return entries_; }
  const Vector<MachineInstId>& entries() const { return entries_; }
  void StartBody(NodeId node) { bodies_[node].begin = entries_.size(); }
  void Place(MachineInstId id) { entries_.push_back(id); }
  void EndBody(NodeId node) { bodies_[node].end = entries_.size(); }

  // ----- Edges -----

  // What the edge gives to each operand of its target's header; none where that is undefined.
  // Phi lowering leaves these behind for the checker alone.
  std::span<VReg> args(EdgeId edge) {
    return {args_.data() + first_arg_[edge], header(cfg_->edge(edge).to).num_operands};
  }
  std::span<const VReg> args(EdgeId edge) const {
    return const_cast<MachineCfg*>(this)->args(edge);
  }
  void SetArgs(EdgeId edge, std::span<const VReg> args) {
    first_arg_[edge] = args_.size();
    args_.append(args.begin(), args.end());
  }
  // Splits the edge in the Cfg. The caller gives the new node its body.
  NodeId SplitEdge(EdgeId edge);

  // Statements of inline assembly that have no instructions, but do have clobbers.
  Vector<MachineInstId>& bare_clobbers() { return bare_clobbers_; }

  // ----- Invokes -----

  bool has_invokes() const { return !invoked_calls_.empty(); }
  // The instruction that the node's unwind edge leaves from, or none.
  MachineInstId invoked_call(NodeId node) const {
    return IndexOf(node) < invoked_calls_.size() ? invoked_calls_[node] : kNo<MachineInstId>;
  }
  void SetInvokedCall(NodeId node, MachineInstId call) {
    invoked_calls_.Resize(bodies_.size(), kNo<MachineInstId>);
    invoked_calls_[node] = call;
  }
  bool IsUnwindEdge(EdgeId edge) const {
    const NodeId from = cfg_->edge(edge).from;
    return invoked_call(from) != kNo<MachineInstId> && cfg_->edges(from)[kUnwindEdge] == edge;
  }

 private:
  Cfg* cfg_ = nullptr;
  const RegisterFile* registers_ = nullptr;
  std::span<const Descriptor> descriptors_;
  FrameNeeds frame_;

  IdVector<VReg, VRegInfo> vregs_;
  IdVector<PoolId, PoolEntry> pool_;
  IdVector<MachineInstId, MachineInst> insts_;
  Vector<Operand> operands_;
  IdVector<NodeId, Body> bodies_;
  Vector<MachineInstId> entries_;
  IdVector<EdgeId, uint32_t> first_arg_;
  Vector<VReg> args_;
  IdVector<NodeId, MachineInstId> invoked_calls_;
  Vector<MachineInstId> bare_clobbers_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_MACHINE_CFG_H_
