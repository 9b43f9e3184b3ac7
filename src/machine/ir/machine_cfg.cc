#include "src/machine/ir/machine_cfg.h"

#include <algorithm>

#include "src/machine/ir/machine_debug_info.h"

namespace floe {

void MachineCfg::Reset(const Cfg& cfg, const RegisterFile& registers, const FormTable& forms) {
  cfg_ = &cfg;
  registers_ = &registers;
  forms_ = forms;
  frame_ = {};
  slots_.Clear();
  frame_layout_.outgoing = {};
  vregs_.Clear();
  pool_.Clear();
  insts_.Clear();
  operands_.clear();
  derivations_.clear();
  bodies_.Assign(cfg.nodes().size(), {});
  entries_.clear();
  args_.clear();
  infos_.Assign(cfg.nodes().size(), {});
  tables_.assign(1, 0);
  layout_.clear();
  has_invokes_ = false;
  bare_clobbers_.clear();
  debug_ = nullptr;
  if (cfg.debug() != nullptr) {
    if (debug_storage_ == nullptr) debug_storage_ = std::make_shared<MachineDebugInfo>();
    debug_ = debug_storage_.get();
    debug_->stamps.Clear();
    debug_->vregs.Assign(cfg.values().size(), kNo<VReg>);
    debug_->unused_parameters.clear();
    debug_->stack_parameters.clear();
    debug_->models.clear();
  }
  // Growing costs no copy while they are empty. Few functions need more than this.
  insts_.Reserve(2 * cfg.values().size());
  operands_.reserve(4 * cfg.values().size());

  FlowGraph::operator=(cfg);
  for (const EdgeId id : all_edges()) edge(id).args = ValueList::kEmpty;
  for (const NodeId node : nodes()) {
    if (cfg.body(node).empty()) continue;
    const Inst last = cfg[cfg.terminator(node)];
    switch (last.op()) {
      case Op::kUnreachable: set_ending(node, Ending::kUnreachable); break;
      case Op::kIndirectJump: set_ending(node, Ending::kIndirectJump); break;
      case Op::kJumpTable: SetJumpTable(node, cfg.numbers(last.c<NumberList>())); break;
      case Op::kInvoke: set_handler(node, last.c<HandlerId>()); break;
      default: break;
    }
  }
}

void MachineCfg::NoteSelected(Value value) {
  debug_->stamps.Resize(insts_.size(), cfg_->debug()->StampOf(value));
}

void MachineCfg::NoteVReg(Value value, VReg vreg) { debug_->vregs[value] = vreg; }

void MachineCfg::NoteUnusedParameter(Value param, Reg reg) {
  debug_->unused_parameters.emplace_back(param, reg);
}

PoolId MachineCfg::AddToPool(const PoolEntry& entry) {
  // Repeats are nearly always recent, and looking no further keeps this linear.
  constexpr uint32_t kLookBack = 32;
  for (uint32_t i = pool_.size() - std::min(pool_.size(), kLookBack); i < pool_.size(); ++i) {
    if (pool_[PoolId{i}] == entry) return PoolId{i};
  }
  return pool_.Add(entry);
}

MachineInstId MachineCfg::NewPhysical(const MachineInst& inst, std::initializer_list<Reg> regs) {
  const Descriptor& form = descriptor(inst);
  const MachineInstId id = New(inst);
  unsigned i = 0;
  for (const Reg reg : regs) {
    AddOperand({kNo<VReg>, i < form.num_operands ? form.operands[i++] : OperandRule(), reg});
  }
  return id;
}

uint32_t MachineCfg::NumAsmLines(MachineInstId id) const {
  return name(insts_[id]) == kAsmStatement ? insts_[id].immediate : 0;
}

MachineInstId MachineCfg::Clone(MachineInstId id) {
  const uint32_t num_lines = NumAsmLines(id);
  MachineInstId clone = id;
  for (const MachineInstId source :
       IdRange(MachineInstId{IndexOf(id) - num_lines}, num_lines + 1)) {
    const MachineInst inst = insts_[source];
    clone = NewFrom(source, inst);
    for (uint32_t i = 0; i < inst.num_operands; ++i) AddOperand(operands(inst)[i]);
  }
  return clone;
}

MachineInstId MachineCfg::NewFrom(MachineInstId original, MachineInst inst) {
  const MachineInstId origin = OriginOf(original);
  return derivations_.emplace_back(Derivation{New(inst), origin}).inst;
}

MachineInstId MachineCfg::OriginOf(MachineInstId id) const {
  const auto found = std::ranges::lower_bound(derivations_, id, {}, &Derivation::inst);
  return found != derivations_.end() && found->inst == id ? found->origin : id;
}

void MachineCfg::Insert(NodeId node, std::span<const Insertion> insertions) {
  if (insertions.empty()) return;
  const Body old = bodies_[node];
  StartBody(node);
  for (uint32_t i = 0; old.begin + i < old.end; ++i) {
    for (; !insertions.empty() && insertions.front().before == i;
         insertions = insertions.subspan(1))
      Place(insertions.front().inst);
    Place(entries_[old.begin + i]);
  }
  EndBody(node);
}

NodeId MachineCfg::AddNode() {
  bodies_.Add({});
  infos_.Add({});
  return AddBareNode();
}

void MachineCfg::DeleteNode(NodeId node) {
  bodies_[node] = {};
  infos_[node] = {};
  ClearEdges(node);
}

NodeId MachineCfg::SplitEdge(EdgeId edge) {
  const NodeId middle = AddNode();
  infos_[middle].is_split = true;
  Interpose(edge, middle);
  return middle;
}

bool MachineCfg::IsSmallEnoughToCopy(NodeId node) const {
  constexpr uint32_t kMaxInsts = 64;
  uint32_t count = 0;
  for (const MachineInstId id : body(node)) {
    count += 1 + NumAsmLines(id);
    if (count > kMaxInsts) return false;
  }
  return true;
}

void MachineCfg::SetJumpTable(NodeId node, std::span<const uint32_t> entries) {
  set_ending(node, Ending::kJumpTable);
  infos_[node].table = tables_.size();
  tables_.push_back(entries.size());
  tables_.append(entries.begin(), entries.end());
}

void MachineCfg::Replace(NodeId node, uint32_t index, uint32_t count,
                         std::span<const MachineInstId> ids) {
  const Body old = bodies_[node];
  // Nothing moves the pool while it is copied from.
  entries_.reserve(entries_.size() + (old.end - old.begin) + ids.size());
  const MachineInstId* const place = entries_.data() + old.begin + index;
  StartBody(node);
  entries_.append(place - index, place);
  entries_.append(ids.begin(), ids.end());
  entries_.append(place + count, place - index + (old.end - old.begin));
  EndBody(node);
}

}  // namespace floe
