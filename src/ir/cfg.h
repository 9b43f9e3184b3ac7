// One function in SSA form.
//
// Instructions live in one table, where a Value is an index that never changes. A node's body is a
// run of Values in a pool: its phis, its other instructions, and a terminator. An Editor that
// inserts or deletes writes the body again at the pool's end.

#ifndef FLOE_SRC_IR_CFG_H_
#define FLOE_SRC_IR_CFG_H_

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "src/ir/alias_tag.h"
#include "src/ir/attributes.h"
#include "src/ir/exceptions.h"
#include "src/ir/flow_graph.h"
#include "src/ir/inst.h"
#include "src/ir/module.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

struct DebugInfo;

enum class SlotId : uint32_t {};
enum class CallSiteId : uint32_t {};
enum class BuiltinId : uint32_t {};

struct CfgNode {
  uint32_t body_begin = 0;
  uint32_t body_end = 0;
  uint32_t num_phis = 0;
};

// A fixed-size local variable.
struct Slot {
  // A protected frame has its slots in this order, from low addresses to high.
  enum Rank : uint8_t { kPlain, kExposed, kArray, kCanary };

  uint32_t size;
  uint8_t align_log2;
  Rank rank = kPlain;
  // See MarkPrivateSlots.
  bool is_private = false;
  bool is_uncaptured = false;
};

// Where a variable's life begins or ends. Only the order of the marks matters, so they stand beside
// the bodies: node by node, and in the order in which they run.
struct LifetimeMark {
  NodeId node;
  Value address;  // A kSlot, or none for a life that begins in any of them.
  bool begins;
};

// What some loop of a function asks. It holds for them all, since a loop has no lasting identity.
struct LoopHints {
  bool forbids_vectorizing = false;
  bool forbids_unrolling = false;
};

// A span that the Cfg returns is valid until the next addition to the same pool, and a reference
// to an Inst until the next instruction is made.
class Cfg : public FlowGraph {
 public:
  // Empties the Cfg for another function, and keeps the storage.
  void Reset(const Module& module, GlobalId function);

  const Module& module() const { return *module_; }
  GlobalId function() const { return function_; }
  const FunctionAttributes& attributes() const {
    const FunctionAttributes* own = module_->globals[function_].function;
    return own != nullptr ? *own : kPlainAttributes;
  }
  const Abi& abi() const { return *module_->abi; }
  Type pointer_type() const { return module_->pointer_type; }

  // The values that were ever made, and the entries of their lists and constants.
  size_t size() const { return insts_.size() + lists_.size() + numbers_.size() + words_.size(); }
  bool IsTooLarge() const { return size() > module_->limits.function_size; }

  Signature& signature() { return signature_; }
  const Signature& signature() const { return signature_; }
  // The result's type: kTuple once it is split into the signature's result_parts.
  Type result_type() const { return result_type_; }
  void set_result_type(Type type) { result_type_ = type; }
  std::span<const Value> params() const { return params_; }
  Value AddParam(Type type);
  void ClearParams() { params_.clear(); }
  // See MarkPrivateSlots.
  ArgumentSet uncaptured_params() const { return uncaptured_params_; }
  void set_uncaptured_params(ArgumentSet params) { uncaptured_params_ = params; }

  // ----- Instructions -----

  Inst& operator[](Value value) { return insts_[value]; }
  const Inst& operator[](Value value) const { return insts_[value]; }
  Type type(Value value) const { return insts_[value].type(); }
  // All that were ever made, including those that no body holds any more.
  IdRange<Value> values() const { return insts_.ids(); }

  // Makes an instruction without placing it.
  Value New(Inst inst) { return insts_.Add(inst); }

  // Calls `visit` with each value that `inst` reads, edge arguments aside.
  template <typename Visitor>
  void ForEachOperand(Inst inst, Visitor visit) const {
    const OpInfo info = inst.info();
    for (unsigned i = 0; i < info.num_fixed(); ++i) visit(inst.operand(i));
    if (!info.has_list()) return;
    for (const Value value : list(inst.list())) visit(value);
  }

  // Turns `value` into a copy of `with`. A pass that does so ends with RemoveCopies, which points
  // the uses at the original and drops the copies from the bodies.
  void Replace(Value value, Value with);
  Value Resolve(Value value) const {
    while (insts_[value].op() == Op::kCopy) value = insts_[value].a();
    return value;
  }
  void RemoveCopies();

  // ----- Constants. Equal ones need not be the same Value. -----

  // A scalar of at most 64 bits, from its low bits.
  Value Const(Type type, uint64_t bits) {
    const uint64_t extended = SignExtend(bits, type.bits());
    return New(
        {Op::kConst, type, static_cast<uint32_t>(extended), static_cast<uint32_t>(extended >> 32)});
  }
  // A vector or a wide scalar. Each lane takes WordsPerLane words, least significant first, and
  // the bits above its width are zero.
  Value Words(Type type, std::span<const uint64_t> words);
  Value Zero(Type type);
  // The low bits of `bits` in each lane, which must be at most 64 bits wide.
  Value Splat(Type type, uint64_t bits);
  Value Undef(Type type) { return New({Op::kUndef, type}); }
  // The address of a routine of the C library or the compiler's runtime. `name` must last as long
  // as the module.
  Value Helper(std::string_view name);
  Value AddSlot(Slot slot) { return New({Op::kSlot, pointer_type(), slots_.Add(slot)}); }

  static uint32_t WordsPerLane(Type type) { return (type.lane_bits() + 63) / 64; }
  std::span<const uint64_t> words(Inst inst) const {
    return {&words_[inst.a<uint32_t>()], inst.type().lanes() * WordsPerLane(inst.type())};
  }
  std::string_view helper_name(Inst inst) const { return helpers_[inst.a<uint32_t>()]; }
  std::span<const std::string_view> helpers() const { return helpers_; }
  std::optional<int64_t> AsConst(Value value) const {
    if (insts_[value].op() != Op::kConst) return std::nullopt;
    return insts_[value].signed_value();
  }
  bool AreSame(Value x, Value y) const {
    return x == y || (insts_[x].is_floating() && insts_[x] == insts_[y]);
  }
  // Also the number that fills a vector's lanes, and a wide one that is small and not negative.
  std::optional<int64_t> AsSplat(Value value) const {
    if (insts_[value].op() == Op::kZero) return 0;
    return insts_[value].op() == Op::kWords ? WordsAsSplat(insts_[value]) : AsConst(value);
  }

  // ----- Lists -----

  // `values` must not lie in this Cfg's own lists.
  ValueList AddList(std::span<const Value> values);
  // The caller fills it in.
  ValueList AddList(uint32_t size) {
    if (size == 0) return ValueList::kEmpty;
    const uint32_t start = lists_.size();
    lists_.resize_for_overwrite(start + 1 + size);
    lists_[start] = Value{size};
    return ValueList{start};
  }
  std::span<Value> list(ValueList id) {
    return {&lists_[IndexOf(id)] + 1, IndexOf(lists_[IndexOf(id)])};
  }
  std::span<const Value> list(ValueList id) const { return const_cast<Cfg*>(this)->list(id); }

  NumberList AddNumbers(std::span<const uint32_t> numbers);
  std::span<const uint32_t> numbers(NumberList id) const {
    return {&numbers_[IndexOf(id)] + 1, numbers_[IndexOf(id)]};
  }

  // ----- Nodes -----

  NodeId AddNode() {
    nodes_.Add({});
    return AddBareNode();
  }
  const CfgNode& node(NodeId id) const { return nodes_[id]; }

  std::span<const Value> body(NodeId id) const {
    return {bodies_.data() + nodes_[id].body_begin, bodies_.data() + nodes_[id].body_end};
  }
  std::span<const Value> phis(NodeId id) const { return body(id).first(nodes_[id].num_phis); }
  Value terminator(NodeId id) const { return bodies_[nodes_[id].body_end - 1]; }

  // For readers; a pass uses an Editor. Gives the node an empty body, which Place and Append then
  // add to.
  void StartBody(NodeId id) {
    current_ = id;
    nodes_[id].body_begin = nodes_[id].body_end = bodies_.size();
    nodes_[id].num_phis = 0;
  }
  NodeId current_node() const { return current_; }
  void Place(Value value) { Place(value, insts_[value].op()); }
  // For a caller that knows the operation, which then costs nothing to check.
  void Place(Value value, Op op) {
    bodies_.push_back(value);
    CfgNode& node = nodes_[current_];
    ++node.body_end;
    if (op == Op::kPhi) ++node.num_phis;
  }
  Value Append(Inst inst) {
    const Value value = New(inst);
    Place(value, inst.op());
    return value;
  }

  // ----- Edges -----

  bool IsUnconditional(NodeId id) const { return insts_[terminator(id)].op() == Op::kJump; }
  bool OnlyJumps(NodeId id) const { return edges(id).size() == 1 && body(id).size() == 1; }
  // Puts a node that only jumps in the middle of the edge, and returns it.
  NodeId SplitEdge(EdgeId id);

  // ----- Side tables -----

  IdVector<SlotId, Slot>& slots() { return slots_; }
  const IdVector<SlotId, Slot>& slots() const { return slots_; }
  Vector<LifetimeMark>& lifetime_marks() { return lifetime_marks_; }
  std::span<const LifetimeMark> lifetime_marks() const { return lifetime_marks_; }
  CallSiteId AddCallSite(const CallSite& site) { return call_sites_.Add(site); }
  CallSite& call_site(Inst call) { return call_sites_[call.c<CallSiteId>()]; }
  const CallSite& call_site(Inst call) const { return call_sites_[call.c<CallSiteId>()]; }
  const IdVector<CallSiteId, CallSite>& call_sites() const { return call_sites_; }
  // A second return from setjmp takes a path that the graph doesn't show.
  bool CallsReturnsTwice() const {
    return std::ranges::any_of(call_sites_, &CallSite::returns_twice);
  }
  // Its text must last as long as the function does.
  Value AddBuiltin(const Builtin& builtin) {
    return New({Op::kBuiltin, pointer_type(), builtins_.Add(builtin)});
  }
  const IdVector<BuiltinId, Builtin>& builtins() const { return builtins_; }
  // Null for an ordinary call.
  const Builtin* BuiltinCalled(Inst call) const {
    const Inst callee = insts_[call.a()];
    return callee.op() == Op::kBuiltin ? &builtins_[callee.a<BuiltinId>()] : nullptr;
  }
  // Whether some call or trap must keep an address of its own, even if another is just like it.
  bool keeps_duplicates() const { return keeps_duplicates_; }
  void set_keeps_duplicates() { keeps_duplicates_ = true; }
  // Whether some of its slots are the builder's variables.
  bool has_variables() const { return has_variables_; }
  void set_has_variables() { has_variables_ = true; }
  // Whether a guest's function allocates on its stack as it runs, and so must restore the pointer.
  bool moves_guest_stack() const { return moves_guest_stack_; }
  void set_moves_guest_stack() { moves_guest_stack_ = true; }

  LoopHints& loop_hints() { return loop_hints_; }
  const LoopHints& loop_hints() const { return loop_hints_; }

  // For an Access. It is 0, which says nothing, once the function has too many.
  uint8_t AddAliasTag(AliasTag tag);
  const AliasTag* alias_tag(Access access) const {
    return access.alias_tag() != 0 ? &alias_tags_[access.alias_tag() - 1] : nullptr;
  }

  // Null unless the function has debug information. A reader adds it, empty, and fills it in.
  DebugInfo* debug() { return debug_.active; }
  const DebugInfo* debug() const { return debug_.active; }
  DebugInfo& AddDebugInfo();

  ExceptionTable& exceptions() { return exceptions_; }
  const ExceptionTable& exceptions() const { return exceptions_; }
  // For what signatures and clauses refer to. Copies of the Cfg share it.
  Arena& arena() {
    if (arena_ == nullptr) arena_ = std::make_shared<Arena>();
    return *arena_;
  }

 private:
  friend class Editor;

  // It is copied with its Cfg, and keeps its storage while it is not in use.
  struct OwnedDebugInfo {
    OwnedDebugInfo() = default;
    OwnedDebugInfo(const OwnedDebugInfo& other);
    OwnedDebugInfo(OwnedDebugInfo&& other) noexcept { *this = std::move(other); }
    OwnedDebugInfo& operator=(const OwnedDebugInfo& other) { return *this = OwnedDebugInfo(other); }
    OwnedDebugInfo& operator=(OwnedDebugInfo&& other) noexcept {
      storage.swap(other.storage);
      std::swap(active, other.active);
      return *this;
    }

    std::shared_ptr<DebugInfo> storage;
    DebugInfo* active = nullptr;
  };

  // A body that has been written anew stays in the pool.
  Value body_entry(uint32_t i) const { return bodies_[i]; }
  // Shortens the chain of copies that it follows, so that a long one is walked once.
  Value ResolveAndShorten(Value value) {
    const Value original = Resolve(value);
    while (value != original)
      value = std::exchange(insts_[value], {Op::kCopy, type(original), original}).a();
    return original;
  }
  std::optional<int64_t> WordsAsSplat(Inst inst) const;

  const Module* module_ = nullptr;
  GlobalId function_ = kNo<GlobalId>;
  Signature signature_;
  Type result_type_;
  Vector<Value> params_;
  ArgumentSet uncaptured_params_ = 0;

  IdVector<Value, Inst> insts_;
  IdVector<NodeId, CfgNode> nodes_;
  Vector<Value> bodies_;
  NodeId current_ = kNo<NodeId>;
  bool has_copies_ = false;
  bool keeps_duplicates_ = false;
  bool has_variables_ = false;
  bool moves_guest_stack_ = false;
  LoopHints loop_hints_;

  Vector<Value> lists_;  // Each list follows its size; so does each in numbers_.
  Vector<uint32_t> numbers_;
  Vector<uint64_t> words_;
  Vector<std::string_view> helpers_;
  IdVector<SlotId, Slot> slots_;
  Vector<LifetimeMark> lifetime_marks_;
  IdVector<CallSiteId, CallSite> call_sites_;
  IdVector<BuiltinId, Builtin> builtins_;
  Vector<AliasTag> alias_tags_;
  ExceptionTable exceptions_;
  OwnedDebugInfo debug_;
  std::shared_ptr<Arena> arena_;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_CFG_H_
