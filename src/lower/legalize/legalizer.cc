// One scan of the instruction table finds what is illegal, and usually nothing is. Otherwise the
// nodes that hold something illegal are written again, each after its dominators, so that an
// operand's parts are known when it is used. Legal instructions keep their Values.

#include "src/lower/legalize/legalizer.h"

#include <algorithm>
#include <utility>

#include "src/lower/legalize/builder.h"
#include "src/lower/legalize/checks.h"
#include "src/lower/legalize/lowerings.h"

namespace floe {
namespace legalize {
namespace {

class NodeRewriter {
 public:
  NodeRewriter(Builder& builder, const Vector<uint8_t>& illegal, bool has_illegal_types)
      : b_(builder),
        cfg_(builder.cfg()),
        illegal_(illegal),
        has_illegal_types_(has_illegal_types),
        phi_width_(builder.legality().computes_on_wide_registers ? Width::kWide : Width::kNarrow) {}

  void Rewrite(NodeId node) {
    const bool lowers_signature = has_illegal_types_ && node == NodeId::kEntry;
    if (!lowers_signature && !HoldsIllegal(node)) return;

    const uint32_t num_phis = cfg_.node(node).num_phis;
    b_.Open(node);
    if (lowers_signature) LowerSignature(b_);
    RewritePhis(num_phis);
    for (const Value value : b_.Rest()) {
      if (!b_.status().ok()) break;
      if (has_illegal_types_ && b_.is_at_terminator()) RewriteEdges();
      RewriteInst(value);
      b_.CheckSize();
    }
    last_insertion_ = kNo<Value>;
  }

 private:
  bool IsMarked(Value value) const { return illegal_[IndexOf(value)] != 0; }

  bool HasIllegalArgs(EdgeId edge) const {
    return std::ranges::any_of(cfg_.list(cfg_.edge(edge).args), [&](Value value) {
      return !b_.legality().types.Has(cfg_.type(value));
    });
  }

  bool HoldsIllegal(NodeId node) const {
    for (const Value value : cfg_.body(node)) {
      if (IsMarked(value)) return true;
    }
    if (!has_illegal_types_) return false;
    for (const EdgeId edge : cfg_.edges(node)) {
      if (HasIllegalArgs(edge)) return true;
    }
    return false;
  }

  void RewritePhis(uint32_t count) {
    // All the new phis come first, since putting their values together may take instructions.
    Values lowered, legal;
    for (uint32_t i = 0; i < count; ++i, b_.Advance()) {
      const Value phi = b_.current();
      if (!IsMarked(phi)) continue;
      b_.Remove();
      if (!b_.CheckSize()) return;
      lowered.push_back(phi);
      const auto add_phi = [&](Type type) {
        legal.push_back(b_.Append({Op::kPhi, type}));
        return cfg_.Undef(type);
      };
      b_.Assemble(cfg_.type(phi), add_phi, phi_width_);
    }
    llvm::SmallVector<Pair, 2> in_memory;  // Each such phi, and its value so far.
    const Value* next = legal.begin();
    for (const Value phi : lowered) {
      const Value value = b_.Assemble(cfg_.type(phi), [&](Type) { return *next++; }, phi_width_);
      cfg_.Replace(phi, value);
      if (b_.FormOf(cfg_.type(value)) == Form::kMemory) in_memory.push_back({phi, value});
    }

    // A loop may overwrite what such a phi points to while the phi is live, so it gets its own
    // copy. One phi may point to another's copy, so several are copied in two rounds.
    for (size_t round = 0; round < std::min<size_t>(in_memory.size(), 2); ++round) {
      for (auto& [phi, value] : in_memory) {
        const Type type = cfg_.type(value);
        value = b_.Load(type, b_.Part(value, 0), b_.AlignedFor(type));
        cfg_.Replace(phi, value);
      }
    }
  }

  void RewriteEdges() {
    for (const EdgeId edge : b_.edges()) {
      if (!HasIllegalArgs(edge) || !b_.CheckSize()) continue;
      const auto list = cfg_.list(cfg_.edge(edge).args);
      Values legal;
      for (const Value arg : Values(list.begin(), list.end()))
        b_.Flatten(cfg_.Resolve(arg), legal, phi_width_);
      cfg_.edge(edge).args = cfg_.AddList(legal);
    }
  }

  void RewriteInst(Value value) {
    Inst inst = cfg_[value];
    const bool lost_its_tuple = inst.op() == Op::kResult && IsMarked(inst.a());
    if (!IsMarked(value) && !lost_its_tuple) return;

    b_.Remove();
    if (inst.op() == Op::kInsertField && TryInsertInPlace(value, inst)) return;

    for (unsigned i = 0; i < inst.info().num_fixed(); ++i)
      inst.set_field(i, cfg_.Resolve(inst.operand(i)));
    if (inst.info().has_list()) {
      for (Value& operand : cfg_.list(inst.list())) operand = cfg_.Resolve(operand);
    }
    const Value lowered = b_.Emit(inst);
    if (!inst.type().is_void()) cfg_.Replace(value, lowered);
  }

  // A run of insertions into a large aggregate shares one copy, if nothing else sees its steps.
  bool TryInsertInPlace(Value value, Inst inst) {
    const Type type = inst.type();
    if (b_.FormOf(type) != Form::kMemory) return false;
    if (uses_.empty()) CountUses();
    if (std::exchange(last_insertion_, value) != inst.a() || uses_[inst.a()] != 1) return false;
    const Value whole = cfg_.Resolve(inst.a());
    b_.Store(cfg_.Resolve(inst.b()), b_.Part(whole, 0), b_.AlignedFor(type),
             b_.aggregate(type).field_offset(inst.c<uint32_t>()));
    cfg_.Replace(value, whole);
    return true;
  }

  void CountUses() {
    uses_.Assign(cfg_.values().size(), 0);
    const auto count = [&](Value value) { ++uses_[value]; };
    for (const Value value : cfg_.values()) cfg_.ForEachOperand(cfg_[value], count);
    for (const EdgeId edge : cfg_.all_edges())
      std::ranges::for_each(cfg_.list(cfg_.edge(edge).args), count);
  }

  Builder& b_;
  Cfg& cfg_;
  const Vector<uint8_t>& illegal_;
  const bool has_illegal_types_;
  const Width phi_width_;
  // Counted at the first insertion into a large aggregate, when all the later ones' users are
  // intact.
  IdVector<Value, uint32_t> uses_;
  Value last_insertion_ = kNo<Value>;  // In this node.
};

}  // namespace
}  // namespace legalize

// Any search from the entry meets a node's dominators before the node.
void Legalizer::OrderNodes(Cfg& cfg) {
  reached_.assign(cfg.nodes().size(), 0);
  reached_[IndexOf(NodeId::kEntry)] = 1;
  order_.resize_for_overwrite(cfg.nodes().size() + 1);
  order_[0] = NodeId::kEntry;
  uint32_t size = 1;
  for (uint32_t i = 0; i < size; ++i) {
    for (const EdgeId edge : cfg.edges(order_[i])) {
      const NodeId to = order_[size] = cfg.edge(edge).to;
      size += 1 - std::exchange(reached_[IndexOf(to)], 1);
    }
  }
  order_.truncate(size);
  if (size == cfg.nodes().size()) return;

  // The other nodes are not rewritten, so they must not refer to anything that is.
  Editor editor(cfg);
  for (const NodeId node : cfg.nodes()) {
    if (reached_[IndexOf(node)] == 0) editor.MakeUnreachable(node);
  }
}

absl::Status Legalizer::Run(Cfg& cfg, const Legality& legality) {
  using legalize::Finding;
  const Finding finding = legalize::FindIllegal(cfg, legality, illegal_);
  if (finding == Finding::kNothing) return absl::OkStatus();

  OrderNodes(cfg);
  legalize::Builder builder(cfg, legality);
  legalize::NodeRewriter rewriter(builder, illegal_, finding == Finding::kIllegalTypes);
  for (const NodeId node : order_) {
    rewriter.Rewrite(node);
    if (!builder.status().ok()) return builder.status();
  }
  cfg.RemoveCopies();
  return absl::OkStatus();
}

}  // namespace floe
