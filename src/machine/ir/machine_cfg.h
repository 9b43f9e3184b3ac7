// One function's machine code. It starts with a copy of the IR's graph and slots, under the same
// ids. After selection the IR is only read: for the function's attributes, and for what may alias.
//
// A node's body is a kHeader, then other instructions, then one terminator. The code stays in SSA
// form throughout: allocation only adds a register to each operand, and instructions that carry a
// value from place to place.
//
// A constant has no place in a body. It is a VReg with a defining instruction, which the allocator
// rematerialises wherever it wants the value.

#ifndef FLOE_SRC_MACHINE_IR_MACHINE_CFG_H_
#define FLOE_SRC_MACHINE_IR_MACHINE_CFG_H_

#include <cstdint>
#include <span>

#include <initializer_list>
#include <memory>
#include <string_view>
#include "src/ir/cfg.h"
#include "src/ir/symbol.h"
#include "src/machine/ir/descriptor.h"
#include "src/machine/ir/machine_inst.h"
#include "src/machine/ir/registers.h"
#include "src/support/id.h"

namespace floe {

struct MachineDebugInfo;

enum class PoolId : uint32_t {};

struct VRegInfo {
  bool is_constant() const { return definition != kNo<MachineInstId>; }

  RegClass reg_class;
  uint8_t size;  // The bytes that a move or spill must carry.
  // Has the constant as its only operand, and leaves the flags alone.
  MachineInstId definition = kNo<MachineInstId>;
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

// An address in the frame.
struct FramePlace {
  Reg base = kNo<Reg>;
  int32_t displacement = 0;
};

// Where things are, once the frame is laid out.
struct FrameLayout {
  bool is_known() const { return outgoing.base != kNo<Reg>; }

  FramePlace locals;  // What the slots' offsets count from.
  FramePlace incoming;
  FramePlace outgoing;
  // How far the locals start below the stack arguments, before any realignment. What lies in a red
  // zone doesn't count.
  uint32_t depth = 0;
  IdVector<SlotId, uint32_t> offsets;
};

// A node's place in the finished code.
struct Placement {
  NodeId node;
  bool is_aligned = false;  // It is the top of a hot loop.
  // Of two successors that both lie elsewhere, the one to reach by the first of the two jumps.
  NodeId likelier = kNo<NodeId>;
};

// What shared passes need to know of a terminator, besides its Descriptor.
enum class Ending : uint8_t {
  kPlain,        // A jump, a branch, a return or a tail call.
  kUnreachable,  // Control never gets there.
  kJumpTable,
  kIndirectJump,  // To a label, so its edges can't be split.
};

class MachineCfg : public FlowGraph {
 public:
  struct Body {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  // Starts another function, with the graph of `cfg` and no bodies. It keeps the storage.
  void Reset(const Cfg& cfg, const RegisterFile& registers, const FormTable& forms);

  const Cfg& cfg() const { return *cfg_; }
  const RegisterFile& registers() const { return *registers_; }

  // ----- Debug information -----

  // Null unless the IR has any.
  MachineDebugInfo* debug() { return debug_; }
  const MachineDebugInfo* debug() const { return debug_; }
  // For the selector. The first stamps the instructions made since it was last called.
  void NoteSelected(Value value);
  void NoteVReg(Value value, VReg vreg);
  // A parameter that nothing uses is still in its register, until that is written.
  void NoteUnusedParameter(Value param, Reg reg);

  // ----- The frame -----

  FrameNeeds& frame() { return frame_; }
  const FrameNeeds& frame() const { return frame_; }
  IdVector<SlotId, Slot>& slots() { return slots_; }
  const IdVector<SlotId, Slot>& slots() const { return slots_; }
  FrameLayout& frame_layout() { return frame_layout_; }
  const FrameLayout& frame_layout() const { return frame_layout_; }
  // For an address that is anchored in the frame, once that is laid out.
  FramePlace Locate(const Address& address) const {
    FramePlace place = frame_layout_.outgoing;
    // A displacement that is out of bounds may be anything, and wraps as the address does.
    auto distance = static_cast<uint32_t>(address.displacement);
    if (address.anchor == Anchor::kIncoming) place = frame_layout_.incoming;
    if (address.anchor == Anchor::kSlot) {
      place = frame_layout_.locals;
      distance += frame_layout_.offsets[SlotId{address.id}];
    }
    return {place.base, static_cast<int32_t>(place.displacement + distance)};
  }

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
  const FormTable& forms() const { return forms_; }
  std::string_view name(const MachineInst& inst) const { return forms_.names[inst.opcode]; }
  const Descriptor& descriptor(Opcode opcode) const { return forms_.descriptors[IndexOf(opcode)]; }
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

  bool NeedsNoCode(const MachineInst& inst) const {
    if (inst.opcode != Opcode::kCopy) return inst.opcode == Opcode::kNop;
    // Until registers are assigned both have none, and the allocator will try to keep them equal.
    return operands(inst)[0].reg == operands(inst)[1].reg;
  }

  IdRange<MachineInstId> insts() const { return insts_.ids(); }
  // Makes an instruction without placing it. AddOperand adds to the one made last.
  MachineInstId New(const MachineInst& inst) {
    const MachineInstId id = insts_.Add(inst);
    insts_[id].first_operand = operands_.size();
    insts_[id].num_operands = 0;
    return id;
  }
  void AddOperand(Operand operand) {
    operands_.push_back(operand);
    ++(insts_.end() - 1)->num_operands;
  }
  // For passes after allocation. `regs` are the descriptor's operands, and then any further uses.
  MachineInstId NewPhysical(const MachineInst& inst, std::initializer_list<Reg> regs = {});
  // Each makes one that will do the work of another: with no operands yet, or as a copy.
  MachineInstId NewFrom(MachineInstId original, MachineInst inst);
  MachineInstId Clone(MachineInstId id);
  // The instruction that this one was first made from, or else itself.
  MachineInstId OriginOf(MachineInstId id) const;
  // The operands must not be the code's own, which this may move.
  void SetOperands(MachineInst& inst, std::span<const Operand> operands) {
    inst.first_operand = operands_.size();
    inst.num_operands = operands.size();
    operands_.append(operands.begin(), operands.end());
  }

  // ----- Nodes -----

  // The caller gives a new node its body. One without a body doesn't exist.
  NodeId AddNode();
  void DeleteNode(NodeId node);
  // Puts a new node in the middle of the edge.
  NodeId SplitEdge(EdgeId edge);
  // Or stands on a split edge.
  bool OnlyJumps(NodeId node) const {
    return edges(node).size() == 1 && (infos_[node].is_split || body(node).size() == 2);
  }

  // Whether a copy for each way in keeps the work linear. A target's own measure doesn't see to
  // that, as some instructions come to no code, and one of inline assembly to any amount.
  bool IsSmallEnoughToCopy(NodeId node) const;

  // Whether the flags survive all of its edges. Other terminators may expand to comparisons.
  bool KeepsFlags(NodeId node) const {
    const MachineInst& last = terminator(node);
    return invoked_call(node) == kNo<MachineInstId> && ending(node) == Ending::kPlain &&
           (last.opcode == Opcode::kJump || descriptor(last).has(Descriptor::kHasCondition));
  }

  Ending ending(NodeId node) const { return infos_[node].ending; }
  void set_ending(NodeId node, Ending ending) { infos_[node].ending = ending; }
  // For each entry of the node's jump table, the number of the edge that it takes.
  std::span<const uint32_t> jump_table(NodeId node) const {
    return {&tables_[infos_[node].table] + 1, tables_[infos_[node].table]};
  }
  void SetJumpTable(NodeId node, std::span<const uint32_t> entries);
  // The copies of one indirect jump share its edges and its table, which would otherwise grow with
  // the square of the function. Each copy has one edge, to a node that holds those and has no code.
  bool IsFactoredJump(NodeId node) const {
    return ending(node) != Ending::kPlain && terminator(node).opcode == Opcode::kJump;
  }

  // Empty until the blocks are placed. From then on it has each node that has code, once, and the
  // entry first.
  Vector<Placement>& layout() { return layout_; }
  const Vector<Placement>& layout() const { return layout_; }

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
  // Replaces `count` instructions of the body, from `index` on.
  void Replace(NodeId node, uint32_t index, uint32_t count, std::span<const MachineInstId> ids);
  void Insert(NodeId node, uint32_t index, std::span<const MachineInstId> ids) {
    Replace(node, index, 0, ids);
  }

  struct Insertion {
    uint32_t before;  // An index into the body.
    MachineInstId inst;
  };
  // They are in the order of the body.
  void Insert(NodeId node, std::span<const Insertion> insertions);

  // ----- Edges -----

  // What the edge gives to each operand of its target's header; none where that is undefined.
  // Phi lowering leaves these behind for the checker alone.
  std::span<VReg> args(EdgeId id) {
    return {args_.data() + IndexOf(edge(id).args), header(edge(id).to).num_operands};
  }
  std::span<const VReg> args(EdgeId id) const { return const_cast<MachineCfg*>(this)->args(id); }
  void SetArgs(EdgeId id, std::span<const VReg> args) {
    edge(id).args = ValueList{static_cast<uint32_t>(args_.size())};
    args_.append(args.begin(), args.end());
  }
  // Once phis are lowered, this lets the node take edges that have no arguments for them.
  void DropPhis(NodeId node) { insts_[body(node).front()].num_operands = 0; }

  // Statements of inline assembly that have no instructions, but do have clobbers.
  Vector<MachineInstId>& bare_clobbers() { return bare_clobbers_; }

  // ----- Invokes -----

  bool has_invokes() const { return has_invokes_; }
  // The instruction that the node's unwind edge leaves from, or none.
  MachineInstId invoked_call(NodeId node) const { return infos_[node].invoked_call; }
  void SetInvokedCall(NodeId node, MachineInstId call) {
    has_invokes_ = true;
    infos_[node].invoked_call = call;
  }
  // Of a node that has an invoked call, in the IR's table of exceptions.
  HandlerId handler(NodeId node) const { return infos_[node].handler; }
  void set_handler(NodeId node, HandlerId handler) { infos_[node].handler = handler; }
  bool IsUnwindEdge(EdgeId id) const {
    const NodeId from = edge(id).from;
    return invoked_call(from) != kNo<MachineInstId> && edges(from)[kUnwindEdge] == id;
  }

 private:
  struct Derivation {
    MachineInstId inst;
    MachineInstId origin;
  };

  struct NodeInfo {
    MachineInstId invoked_call = kNo<MachineInstId>;
    HandlerId handler = kNo<HandlerId>;
    uint32_t table = 0;  // In tables_.
    Ending ending = Ending::kPlain;
    bool is_split = false;
  };

  uint32_t NumAsmLines(MachineInstId id) const;

  const Cfg* cfg_ = nullptr;
  const RegisterFile* registers_ = nullptr;
  FormTable forms_;
  FrameNeeds frame_;
  IdVector<SlotId, Slot> slots_;
  FrameLayout frame_layout_;

  IdVector<VReg, VRegInfo> vregs_;
  IdVector<PoolId, PoolEntry> pool_;
  IdVector<MachineInstId, MachineInst> insts_;
  Vector<Operand> operands_;
  Vector<Derivation> derivations_;  // In the order of their instructions.
  IdVector<NodeId, Body> bodies_;
  Vector<MachineInstId> entries_;
  Vector<VReg> args_;
  IdVector<NodeId, NodeInfo> infos_;
  Vector<uint32_t> tables_;  // Each follows its size. The first is empty.
  Vector<Placement> layout_;
  bool has_invokes_ = false;
  Vector<MachineInstId> bare_clobbers_;
  std::shared_ptr<MachineDebugInfo> debug_storage_;
  MachineDebugInfo* debug_ = nullptr;
};

// The form that every target has for a statement of inline assembly. Its immediate counts the
// statement's own instructions, which were made just before it and stand in no body.
inline constexpr std::string_view kAsmStatement = "InlineAsm";

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_MACHINE_CFG_H_
