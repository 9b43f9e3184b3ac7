// The state of instruction selection and the walk that drives it, which every target shares.
//
// Selection runs backwards, through the nodes and through each node, so an instruction is met after
// all its users. A user either folds it into itself or asks for its register, and one that nobody
// asked for is skipped. Because a user may fold a value from any dominating node, this is also what
// sinks address arithmetic and comparisons to their uses.
//
// A target's patterns are free functions, a file for each family of operations. Each takes the
// target's context as `s`, which derives from SelectionContext and adds:
//
//   VReg NewVRegFor(Type type);
//
// The target's namespace also has this, which gives a constant or another value's register, or none
// if the value needs code of its own:
//
//   VReg SelectWithoutCode(Context& s, Value value);

#ifndef FLOE_SRC_MACHINE_SELECT_CONTEXT_H_
#define FLOE_SRC_MACHINE_SELECT_CONTEXT_H_

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/ir/symbol.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/policy.h"
#include "src/machine/select/use_facts.h"
#include "src/support/id.h"

namespace floe {

// An address with its registers.
struct Memory {
  static Memory At(Anchor anchor, uint32_t id, int32_t displacement, MemorySpace space) {
    return {{.displacement = displacement, .id = id, .anchor = anchor, .space = space}};
  }
  // What the linker makes of a symbol: its entry in a table, or its offset.
  static Memory Of(Anchor anchor, SymbolId symbol) {
    return At(anchor, IndexOf(symbol), 0, MemorySpace::kPool);
  }
  static Memory At(VReg base, int32_t displacement = 0) {
    return {{.displacement = displacement, .has_base = true}, base};
  }
  [[nodiscard]] Memory Plus(int32_t offset) const {
    Memory moved = *this;
    moved.address.displacement += offset;
    return moved;
  }
  [[nodiscard]] Memory Indexed(VReg by, unsigned scale) const {
    Memory indexed = *this;
    indexed.index = by;
    indexed.address.scale = scale;
    return indexed;
  }

  Address address;
  VReg base = kNo<VReg>;
  VReg index = kNo<VReg>;
};

// For an instruction that the legaliser should not have let through.
absl::Status CannotSelect(const Cfg& cfg, Inst inst);
// For what the input asks of a call in vain.
absl::Status TooManyStackArguments();
absl::Status CannotJump();

// The bytes of a kWords of at most 32.
PoolEntry PackWords(const Cfg& cfg, Inst words);
// What every lane of a constant vector holds, if that is the same.
std::optional<uint64_t> UniformLaneOf(const Cfg& cfg, Value vector);

// The callee of a direct call.
inline std::optional<SymbolId> SymbolCalled(Inst callee) {
  if (callee.op() == Op::kHelper) return HelperSymbol(callee.a<uint32_t>());
  if (callee.op() != Op::kSymbol || callee.b<int32_t>() != 0) return std::nullopt;
  return SymbolOf(callee.a<GlobalId>());
}

using VRegs = std::initializer_list<VReg>;
using OperandList = llvm::SmallVectorImpl<Operand>;

// Whether an instruction may make its operands' loads itself. One that is emitted more than once,
// as a comparison is for each of its branches, may not: each copy would load again.
enum class Folding : bool { kForbidden, kAllowed };
constexpr Folding FoldingIf(bool is_emitted_once) { return Folding{is_emitted_once}; }

template <typename Target>
class SelectionContext {
 public:
  // ----- The walk -----

  // `code` has been reset. The ABI aligns the stack to 2 to the `stack_align_log2` bytes.
  void StartFunction(Cfg& cfg, MachineCfg& code, uint8_t stack_align_log2) {
    code_ = &code;
    cfg_ = &cfg;
    status_ = absl::OkStatus();
    keeps_arguments_ =
        std::ranges::count(cfg_->call_sites(), TailKind::kMust, &CallSite::tail) == 0;
    FrameNeeds& frame = code.frame();
    frame.calls_returns_twice = cfg_->CallsReturnsTwice();
    for (const Slot& slot : cfg_->slots())
      frame.align_log2 = std::max(frame.align_log2, slot.align_log2);
    const FunctionAttributes& attributes = cfg_->attributes();
    const uint8_t overridden = cfg_->module().flags.stack_align_log2;
    frame.needs_frame_pointer = attributes.keeps_frame_pointer;
    frame.may_be_misaligned =
        attributes.realigns_stack || (overridden != 0 && overridden < stack_align_log2);
    frame.align_log2 = std::max({frame.align_log2, attributes.stack_align_log2, overridden,
                                 frame.may_be_misaligned ? stack_align_log2 : uint8_t{0}});
  }

  // `select(value)` emits the code for one instruction, in forward order. `select_parameters()`
  // does so for the entry, and lists in header() what arrives in registers.
  absl::Status SelectFunction(const BlockOrder& order, auto select, auto select_parameters) {
    MachineCfg& code = *code_;
    order_ = &order;
    facts_.Compute(*cfg_, order);
    bindings_.Assign(cfg_->values().size(), {});

    // The instructions are made back to front, and reversed at the end.
    const std::span<const NodeId> nodes = order.nodes();
    for (size_t i = nodes.size(); i-- > 0;) SelectNode(nodes[i], select, select_parameters);
    std::ranges::reverse(code.entries());
    const uint32_t size = code.entries().size();
    for (const NodeId node : nodes) {
      code.extent(node) = {size - code.extent(node).end, size - code.extent(node).begin};
    }
    code.slots() = cfg_->slots();
    if (code.debug() != nullptr) {
      for (const Value value : bindings_.ids()) code.NoteVReg(value, bindings_[value].vreg);
    }
    // Each alloca moves the outgoing arguments to just below itself, and they stay aligned.
    FrameNeeds& frame = code.frame();
    if (frame.moves_stack_pointer)
      frame.outgoing_bytes = AlignUp(frame.outgoing_bytes, uint64_t{1} << frame.align_log2);
    return status_;
  }

  void Refuse(absl::Status reason) { status_.Update(std::move(reason)); }

  const Policy& policy() const { return policy_; }
  Cfg& cfg() const { return *cfg_; }
  MachineCfg& code() const { return *code_; }
  // The node and the instruction being selected.
  NodeId node() const { return node_; }
  Value current() const { return current_; }
  // The operands of this node's kHeader, so far.
  OperandList& header() { return header_; }
  // No musttail call overwrites the function's stack arguments.
  bool keeps_arguments() const { return keeps_arguments_; }

  // ----- Reading the IR -----

  const UseFacts::Facts& facts(Value value) const { return facts_[value]; }
  Inst At(Value value) const { return (*cfg_)[value]; }
  Type TypeOf(Value value) const { return cfg_->type(value); }
  bool HasOneUse(Value value) const { return facts_[value].num_uses == 1; }
  bool IsInThisNode(Value value) const { return facts_[value].epoch >= node_epoch_; }
  // Whether it is computed in the innermost loop around this node, or there is no such loop.
  bool IsInThisLoop(Value value) const {
    const LoopId loop = order_->loop_of(node_);
    return loop == kNo<LoopId> ||
           facts_[value].epoch >= EpochOf(order_->nodes()[order_->loops()[loop].begin]);
  }
  // Whether this node leads back to the top of its loop.
  bool EndsIteration() const {
    for (const EdgeId edge : cfg_->edges(node_)) {
      if (order_->position(cfg_->edge(edge).to) <= order_->position(node_)) return true;
    }
    return false;
  }
  // Whether it is an `op` that would disappear if its user did its work.
  bool IsFoldable(Value value, Op op) const {
    return At(value).op() == op && HasOneUse(value) && IsInThisNode(value);
  }
  // Whether the instruction being selected is its one user, and no effect comes between the two.
  bool CanSinkToUser(Value value, Folding folding) const {
    return HasOneUse(value) && folding == Folding::kAllowed &&
           facts_[value].epoch == facts_[current_].epoch;
  }
  // Whether it is a load that the instruction being selected can make instead.
  bool IsFoldableLoad(Value value, Folding folding = Folding::kAllowed) const {
    return At(value).op() == Op::kLoad && CanSinkToUser(value, folding);
  }
  std::optional<uint64_t> UniformLane(Value vector) const { return UniformLaneOf(*cfg_, vector); }
  // Whether code can reach it without the global offset table.
  bool IsNear(SymbolId symbol) const {
    return !IsHelper(symbol) && policy_.IsNear(cfg_->module().globals[GlobalOf(symbol)]);
  }
  // An i1 is 0 or 1, but one that was loaded may be whatever memory held.
  bool FreezesByte(Inst freeze) const {
    return freeze.type() == kI1 && At(freeze.a()).op() != Op::kICmp &&
           At(freeze.a()).op() != Op::kFCmp;
  }
  bool IsNeeded(Value value) const { return bindings_[value].vreg != kNo<VReg>; }
  bool AwaitsCode(Value value) const { return bindings_[value].needs_code; }
  // The instruction that comes `distance` before the one being selected, or none.
  Value Preceding(uint32_t distance) const {
    return distance <= index_ ? cfg_->body(node_)[index_ - distance] : kNo<Value>;
  }
  // Skips the instructions that the one being selected has dealt with, just before it.
  void Skip(uint32_t count) { index_ -= count; }
  // Makes the instruction that comes `distance` earlier the one being selected.
  void SkipTo(uint32_t distance) {
    current_ = Preceding(distance);
    Skip(distance);
  }
  SymbolId HelperNamed(std::string_view name) { return *SymbolCalled(At(cfg_->Helper(name))); }

  // ----- Registers -----

  VReg Use(Value value) {
    if (!IsNeeded(value)) {
      const VReg alias = TryWithoutCode(value);
      const bool needs_code = alias == kNo<VReg>;
      bindings_[value] = {needs_code ? target().NewVRegFor(TypeOf(value)) : alias, needs_code};
      Value& source = (*code_)[bindings_[value].vreg].source;
      if (source == kNo<Value>) source = value;
    }
    return bindings_[value].vreg;
  }
  // The register for the result of an instruction that is being selected.
  VReg Def(Value value) {
    return IsNeeded(value) ? bindings_[value].vreg : target().NewVRegFor(TypeOf(value));
  }
  // The same for another instruction, whose work the one being selected does too.
  VReg TakeOver(Value value) {
    bindings_[value].needs_code = false;
    return bindings_[value].vreg;
  }
  // The kResult that names result `i` of the tuple being selected, if anything needs it.
  Value NeededResult(uint32_t i) const {
    const auto found =
        std::ranges::find_if(results_, [&](Value v) { return At(v).template b<uint32_t>() == i; });
    return found != results_.end() ? *found : kNo<Value>;
  }
  VReg DefResult(uint32_t i, Type type) {
    const Value result = NeededResult(i);
    return result != kNo<Value> ? bindings_[result].vreg : target().NewVRegFor(type);
  }
  VReg NewConstant(VReg vreg, const MachineInst& definition) {
    (*code_)[vreg].definition = code_->New(definition);
    code_->AddOperand({vreg, {Role::kDef}});
    return vreg;
  }

  // ----- Emitting. The reference that these return lasts until the next instruction is made. -----

  // `vregs` are the descriptor's operands.
  MachineInst& Emit(Opcode opcode, unsigned size, VRegs vregs = {}, int64_t immediate = 0) {
    return EmitOver(opcode, size, {vregs.begin(), vregs.size()}, immediate);
  }
  MachineInst& EmitOver(Opcode opcode, unsigned size, std::span<const VReg> vregs,
                        int64_t immediate) {
    const Descriptor& descriptor = code_->descriptor(opcode);
    assert(vregs.size() == descriptor.num_operands);
    const MachineInstId id =
        code_->New({.opcode = opcode, .size = static_cast<uint8_t>(size), .immediate = immediate});
    const OperandRule* rule = descriptor.operands;
    for (const VReg vreg : vregs) code_->AddOperand({vreg, *rule++});
    code_->Place(id);
    return (*code_)[id];
  }
  MachineInst& Emit(Opcode opcode, unsigned size, VRegs vregs, const Memory& memory,
                    int64_t immediate = 0) {
    MachineInst& inst = Emit(opcode, size, vregs, immediate);
    AddAddress(inst, memory);
    return inst;
  }
  // For the instruction made last, after its other operands.
  void AddAddress(MachineInst& inst, const Memory& memory) {
    inst.address = memory.address;
    if (memory.address.has_base) code_->AddOperand({memory.base});
    if (memory.address.scale != 0) code_->AddOperand({memory.index});
  }
  void Copy(VReg result, VReg source) {
    Emit(Opcode::kCopy, (*code_)[result].size, {result, source});
  }
  // Makes `computed`, which nothing has read since it was made, the result of `value`.
  void SetResult(Value value, VReg computed) {
    for (Operand& operand : code_->operands((*code_)[code_->entries().back()])) {
      if (operand.is_use() || operand.vreg != computed) continue;
      operand.vreg = Def(value);
      return;
    }
    Copy(Def(value), computed);
  }

  // The unwinder leaves the results in these registers, so the edge itself gives them nothing.
  void SelectLandingPad(Reg exception, Reg selector) {
    for (const Value result : results_) {
      const Reg reg = At(result).template b<uint32_t>() == 0 ? exception : selector;
      header_.push_back({Def(result), {Role::kDef, reg}});
    }
    args_.assign(header_.size(), kNo<VReg>);
    code_->SetArgs(order_->in_edges(node_).front(), args_);
  }

 protected:
  explicit SelectionContext(const Policy& policy) : policy_(policy) {}

 private:
  struct Binding {
    VReg vreg = kNo<VReg>;
    bool needs_code = false;
  };

  Target& target() { return static_cast<Target&>(*this); }

  VReg TryWithoutCode(Value value) {
    // A long chain of aliases gets a copy now and then, which bounds the recursion.
    constexpr unsigned kMaxDepth = 32;
    if (alias_depth_ >= kMaxDepth && !At(value).is_floating()) return kNo<VReg>;
    ++alias_depth_;
    const VReg alias = SelectWithoutCode(target(), value);
    --alias_depth_;
    return alias;
  }
  uint32_t EpochOf(NodeId node) const { return facts_[cfg_->body(node).front()].epoch; }

  template <typename Action>
  void EmitGroup(Action action) {
    const size_t start = code_->entries().size();
    action();
    std::reverse(code_->entries().begin() + start, code_->entries().end());
  }

  void SelectNode(NodeId node, auto& select, auto& select_parameters) {
    node_ = node;
    node_epoch_ = EpochOf(node);
    header_.clear();
    code_->StartBody(node);
    for (const EdgeId edge : cfg_->edges(node)) SelectArguments(edge);

    const std::span<const Value> body = cfg_->body(node);
    const uint32_t num_phis = cfg_->node(node).num_phis;
    for (index_ = body.size(); index_-- > num_phis;) {
      current_ = body[index_];
      const Inst inst = At(current_);
      if (inst.op() == Op::kResult) {
        if (IsNeeded(current_)) results_.push_back(current_);
      } else if (inst.has_effect() || !results_.empty() || bindings_[current_].needs_code) {
        EmitGroup([&] { select(current_); });
        results_.clear();
        if (code_->debug() != nullptr) [[unlikely]]
          code_->NoteSelected(current_);
      }
    }

    if (node == NodeId::kEntry) EmitGroup(select_parameters);
    for (const Value phi : body.first(num_phis)) header_.push_back({Use(phi), {Role::kDef}});
    code_->Place(code_->New({.opcode = Opcode::kHeader}));
    for (const Operand& operand : header_) code_->AddOperand(operand);
    if (code_->debug() != nullptr) [[unlikely]]
      code_->NoteSelected(kNo<Value>);
    code_->EndBody(node);
  }

  void SelectArguments(EdgeId edge) {
    const std::span<const Value> values = cfg_->list(cfg_->edge(edge).args);
    if (values.empty()) return;
    args_.clear();
    for (const Value value : values) {
      // Even an undefined i1 has to be 0 or 1.
      const bool is_undefined = At(value).op() == Op::kUndef && TypeOf(value) != kI1;
      args_.push_back(is_undefined ? kNo<VReg> : Use(value));
    }
    code_->SetArgs(edge, args_);
  }

  const Policy& policy_;
  Cfg* cfg_ = nullptr;
  MachineCfg* code_ = nullptr;
  UseFacts facts_;
  NodeId node_ = {};
  Value current_ = {};
  bool keeps_arguments_ = true;
  Vector<Operand> header_;
  const BlockOrder* order_ = nullptr;
  absl::Status status_;
  IdVector<Value, Binding> bindings_;
  unsigned alias_depth_ = 0;
  uint32_t node_epoch_ = 0;
  uint32_t index_ = 0;  // Of current_, in its node's body.
  Vector<Value> results_;
  Vector<VReg> args_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_SELECT_CONTEXT_H_
