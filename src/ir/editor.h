// The one way in which passes add, move and remove instructions.
//
// An editor has a cursor in a node, and what it writes goes just before that:
//
//   for (const Value value : editor.Walk(node)) {
//     if (cfg[value].op() == Op::kAbs) editor.Replace(ExpandAbs(editor, cfg[value]));
//   }
//
// The node's body is written anew only once something changes. A Jump or a Branch in the middle of
// a walk splits the node. The rest of its instructions, and its edges, go to the node that was
// started last.
//
// In a function with debug information, what is written or placed takes the stamp of the
// instruction at the cursor. Where there is none, it takes that of the model.

#ifndef FLOE_SRC_IR_EDITOR_H_
#define FLOE_SRC_IR_EDITOR_H_

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>

#include "llvm/ADT/SmallVector.h"
#include "src/ir/cfg.h"

namespace floe {

using Values = llvm::SmallVector<Value, 8>;

// The same shape with integer lanes.
constexpr Type IntLanes(Type type, uint32_t bits) { return type.WithLane(Type::Int(bits)); }
constexpr Type AsInt(Type type) { return IntLanes(type, type.lane_bits()); }

// What is known of an access at `offset` from the one given.
inline Access AtOffset(Access access, uint64_t offset) {
  access.align_log2 = std::min<int>(access.align_log2, std::countr_zero(offset));
  return access;
}

// The two results of a tuple.
struct Pair {
  Value first;
  Value second;
};

// The list with each value mapped. Lists may be shared, so it is a new one if it differs.
template <typename Map>
ValueList MapList(Cfg& cfg, ValueList list, Map map) {
  if (list == ValueList::kEmpty) return list;
  Values values(cfg.list(list).begin(), cfg.list(list).end());
  for (Value& value : values) value = map(value);
  return std::ranges::equal(values, cfg.list(list)) ? list : cfg.AddList(values);
}

template <typename Map>
Inst MapOperands(Cfg& cfg, Inst inst, Map map) {
  for (unsigned i = 0; i < inst.info().num_fixed(); ++i) inst.set_field(i, map(inst.operand(i)));
  if (inst.info().has_list()) inst.set_field(1, MapList(cfg, inst.list(), map));
  return inst;
}

// Neighbouring edges that share a list go on sharing one.
template <typename Map>
void MapEdgeArguments(Cfg& cfg, IdRange<EdgeId> edges, Map map) {
  ValueList old = ValueList::kEmpty;
  ValueList mapped = old;
  for (const EdgeId id : edges) {
    if (const ValueList args = cfg.edge(id).args; std::exchange(old, args) != args)
      mapped = MapList(cfg, args, map);
    cfg.edge(id).args = mapped;
  }
}

// Where a new edge leads.
struct Successor {
  NodeId to;
  ValueList args = ValueList::kEmpty;
  uint32_t weight = 0;
};

class Editor {
 public:
  // A value, or a number that takes the other operand's type.
  struct Operand {
    // NOLINTBEGIN(google-explicit-constructor)
    Operand(Value given) : value(given) {}
    Operand(int64_t given) : number(given) {}
    // NOLINTEND(google-explicit-constructor)
    Value value = kNo<Value>;
    int64_t number = 0;
  };

  // The rest of a node's instructions, for a range-based for. One that is left early must be
  // closed.
  class Cursor {
   public:
    explicit Cursor(Editor& editor) : editor_(editor) {}

    Cursor begin() const { return *this; }
    std::default_sentinel_t end() const { return {}; }
    bool operator==(std::default_sentinel_t) const { return editor_.at_ == editor_.end_; }
    Value operator*() const { return editor_.current(); }
    void operator++() { editor_.Advance(); }

   private:
    Editor& editor_;
  };

  explicit Editor(Cfg& cfg) : cfg_(cfg) {}
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  virtual ~Editor() = default;

  Cfg& cfg() const { return cfg_; }
  Type TypeOf(Value value) const { return cfg_.type(value); }

  // ----- The cursor -----

  // Puts it at the node's first instruction.
  void Open(NodeId node) {
    assert(at_ == end_);
    node_ = node;
    begin_ = at_ = cfg_.node(node).body_begin;
    end_ = cfg_.node(node).body_end;
    is_rewriting_ = false;
  }
  // Puts it at the last instruction but `distance`.
  void OpenAtEnd(NodeId node, uint32_t distance = 0) {
    Open(node);
    at_ = end_ - 1 - distance;
  }
  // Puts it where a node that returns gives up the frame: at the return, or at a musttail call.
  void OpenAtExit(NodeId node);
  Cursor Walk(NodeId node) {
    Open(node);
    return Rest();
  }
  Cursor Rest() { return Cursor(*this); }
  void Advance() {
    if (is_rewriting_) [[unlikely]]
      PlaceCurrent();
    ++at_;
  }
  // Keeps the rest of the instructions as they are.
  void Close();

  Value current() const { return cfg_.body_entry(at_); }
  // One of the instructions that the node had, by its distance from the cursor; none past either
  // end.
  Value Nearby(int32_t distance) const {
    const uint32_t at = at_ + distance;
    return at >= begin_ && at < end_ ? cfg_.body_entry(at) : kNo<Value>;
  }
  bool is_at_terminator() const { return at_ + 1 == end_; }
  // The node that is being written, and its instructions before the cursor.
  NodeId node() const { return node_; }
  std::span<const Value> before() const {
    return is_rewriting_ ? cfg_.body(node_) : cfg_.body(node_).first(at_ - begin_);
  }
  // Those of the terminator that the walk will end at.
  IdRange<EdgeId> edges() const { return is_split_ ? held_edges_ : cfg_.edges(node_); }

  // ----- Changing the instruction at the cursor -----

  // Gives its value a new definition.
  void Redefine(Inst inst) { cfg_[current()] = inst; }
  // Leaves it out when the cursor moves on. A terminator's edges stay, for the one in its place.
  void Remove() {
    StartRewriting();
    is_removed_ = true;
  }
  // Also points its uses at `with`. A pass that does so ends with Cfg::RemoveCopies.
  void Replace(Value with);
  // Gives the terminator new edges.
  void SetSuccessors(std::span<const Successor> successors);

  // ----- Writing -----

  // Exactly what is given.
  Value Append(Inst inst);
  void Place(Value value) {
    PlaceWithOwnStamp(value);
    if (cfg_.debug() != nullptr) [[unlikely]]
      StampHere(value);
  }
  // For an instruction that still runs exactly when it did, as when two nodes are merged.
  void PlaceWithOwnStamp(Value value) {
    StartRewriting();
    cfg_.Place(value);
  }
  // The model is an instruction, or none for code that belongs to no line. Reopen makes it the
  // terminator, for as long as it writes in that node.
  void StampLike(Value model) {
    model_ = model;
    is_model_local_ = false;
  }

  // ----- Nodes -----

  // Goes on writing in the node, which starts out empty.
  void Start(NodeId node);
  // Takes away the node's edges and its terminator, which it returns, and goes on writing there.
  Value Reopen(NodeId node);
  // Leaves the node with no edges, and nothing but a kUnreachable.
  void MakeUnreachable(NodeId node);
  // Each ends the node that is being written.
  void Terminate(Inst terminator, std::span<const Successor> successors);
  void Jump(Successor successor) { Terminate({Op::kJump, kVoid}, {{successor}}); }
  void Branch(Value condition, Successor if_true, Successor if_false,
              WeightSource source = WeightSource::kGiven) {
    Terminate({Op::kBranch, kVoid, condition, source}, {{if_true, if_false}});
  }

  // ----- Operations. All go through Emit, where a subclass may simplify or lower them. -----

  virtual Value Emit(Inst inst);
  Value EmitList(Op op, Type type, std::span<const Value> operands, Inst::Field c = {});
  Values ListOf(Inst inst) const;

  Value Unary(Op op, Value x) { return Emit({op, TypeOf(x), x}); }
  Value Binary(Op op, Value x, Operand y);
  Value Convert(Op op, Value x, Type to) { return Emit({op, to, x}); }
  // For the operations that check for overflow, and the wide products.
  Pair BinaryPair(Op op, Value x, Value y);

  Value Add(Value x, Operand y) { return Binary(Op::kAdd, x, y); }
  Value Sub(Value x, Operand y) { return Binary(Op::kSub, x, y); }
  Value Mul(Value x, Operand y) { return Binary(Op::kMul, x, y); }
  Value And(Value x, Operand y) { return Binary(Op::kAnd, x, y); }
  Value Or(Value x, Operand y) { return Binary(Op::kOr, x, y); }
  Value Xor(Value x, Operand y) { return Binary(Op::kXor, x, y); }
  Value Shl(Value x, Operand y) { return Binary(Op::kShl, x, y); }
  Value LShr(Value x, Operand y) { return Binary(Op::kLShr, x, y); }
  Value AShr(Value x, Operand y) { return Binary(Op::kAShr, x, y); }
  Value Not(Value x) { return Xor(x, -1); }
  Value Compare(IntPredicate predicate, Value x, Operand y);
  Value Compare(FloatPredicate predicate, Value x, Value y);
  Value Select(Value condition, Value if_true, Operand if_false);

  // -1 where x is negative, and 0 elsewhere.
  Value SignOf(Value x) { return AShr(x, TypeOf(x).lane_bits() - 1); }
  // -x where `sign` is -1, and x where it is 0.
  Value NegateIf(Value sign, Value x) { return Sub(Xor(x, sign), sign); }

  Value Trunc(Value x, Type to) { return Convert(Op::kTrunc, x, to); }
  Value ZExt(Value x, Type to) { return Convert(Op::kZExt, x, to); }
  Value SExt(Value x, Type to) { return Convert(Op::kSExt, x, to); }
  Value Bitcast(Value x, Type to) { return Convert(Op::kBitcast, x, to); }
  // Truncates, or extends with zeros.
  Value Resize(Value x, Type to);

  Value Lane(Value vector, uint32_t i);
  Value WithLane(Value vector, uint32_t i, Value lane);
  Value Splat(Value lane, Type type) { return Convert(Op::kSplat, lane, type); }
  Value Shuffle(Value x, Value y, std::span<const uint32_t> lanes);

  Value Offset(Value address, uint64_t bytes);
  // `access` describes `address`; these work out the alignment at `offset`.
  Value Load(Type type, Value address, Access access, uint64_t offset = 0);
  void Store(Value value, Value address, Access access, uint64_t offset = 0);
  Value CallHelper(std::string_view name, Type result, std::span<const Value> arguments,
                   CallingConvention convention = CallingConvention::kC);

  // ----- Constants, the same in every lane -----

  // Sign-extends or truncates `number`. For a float, it is the bits.
  Value Constant(Type type, int64_t number);
  // Ones from bit `begin` up to bit `end`.
  Value Ones(Type type, uint32_t begin, uint32_t end);
  Value TopBit(Type type) { return Ones(type, type.lane_bits() - 1, type.lane_bits()); }

 protected:
  Cfg& cfg_;

 private:
  void StartRewriting() {
    if (!is_rewriting_) CopyWhatIsBefore();
  }
  void CopyWhatIsBefore();
  void PlaceCurrent();
  void StampHere(Value value);
  void SetEdges(std::span<const Successor> successors);
  Value ValueOf(Operand operand, Type type);

  NodeId node_ = kNo<NodeId>;
  // The old body, which stays in the Cfg's pool, and the cursor in it.
  uint32_t begin_ = 0;
  uint32_t at_ = 0;
  uint32_t end_ = 0;
  bool is_rewriting_ = false;
  bool is_removed_ = false;
  bool is_split_ = false;
  bool is_model_local_ = false;
  Value model_ = kNo<Value>;
  IdRange<EdgeId> held_edges_;  // Of a node that has been split, until its terminator is placed.
};

}  // namespace floe

#endif  // FLOE_SRC_IR_EDITOR_H_
