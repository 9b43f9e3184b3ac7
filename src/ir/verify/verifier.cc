// Two walks over the reachable nodes: the first finds them and the values that they define, and the
// second checks each instruction and edge against those. The sandbox runs both on every function.

#include "src/ir/verify/verifier.h"

#include <algorithm>
#include <string>
#include <utility>

#include "src/ir/text/text.h"
#include "src/ir/verify/type_rules.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// What is wrong; null if nothing is.
using Fault = const char*;

class StructureVerifier {
 public:
  explicit StructureVerifier(const Cfg& cfg) : cfg_(cfg) {}

  absl::Status Run() {
    if (cfg_.nodes().empty()) return absl::InternalError("there is no entry node");
    for (const Label& label : cfg_.labels()) {
      if (!Exists(label.node)) return absl::InternalError("a label names no node");
    }
    is_placed_.Assign(cfg_.values().size(), false);
    is_reached_.Assign(cfg_.nodes().size(), false);
    reached_.reserve(cfg_.nodes().size());
    reached_.push_back(NodeId::kEntry);
    for (uint32_t i = 0; i < reached_.size(); ++i) {
      const NodeId node = reached_[i];
      Fault fault = CheckLayout(node);
      if (fault == nullptr) fault = ReachSuccessors(node);
      if (fault != nullptr) return absl::InternalError(Concat("n", IndexOf(node), ": ", fault));
    }
    for (const NodeId node : reached_) {
      uint32_t index = 0;
      if (const Fault fault = CheckBody(node, index)) return FaultAt(cfg_, node, index, fault);
    }
    return absl::OkStatus();
  }

 private:
  bool Exists(NodeId node) const { return IndexOf(node) < cfg_.nodes().size(); }
  bool Exists(Value value) const { return IndexOf(value) < cfg_.values().size(); }

  Fault CheckLayout(NodeId node) {
    const std::span<const Value> body = cfg_.body(node);
    for (size_t i = 0; i < body.size(); ++i) {
      if (!Exists(body[i]) || IndexOf(cfg_[body[i]].op()) >= kNumOps) {
        return "the body holds what is no instruction";
      }
      const Inst inst = cfg_[body[i]];
      if (std::exchange(is_placed_[body[i]], true)) return "an instruction is placed twice";
      if (inst.is_floating()) return "a floating value is placed";
      if (inst.op() == Op::kCopy) return "a copy is left";
      if ((inst.op() == Op::kPhi) != (i < cfg_.node(node).num_phis)) return "phis must come first";
      if (inst.is_terminator() && i + 1 < body.size()) return "a terminator must come last";
    }
    if (body.empty() || !cfg_[body.back()].is_terminator()) return "there is no terminator";
    if (node == NodeId::kEntry && !cfg_.phis(node).empty()) return "the entry has phis";
    return nullptr;
  }

  Fault ReachSuccessors(NodeId node) {
    for (const EdgeId id : cfg_.edges(node)) {
      const Edge& edge = cfg_.edge(id);
      if (edge.from != node) return "an edge names another node as its source";
      if (!Exists(edge.to)) return "an edge leads to no node";
      if (edge.to == NodeId::kEntry) return "an edge leads to the entry";
      if (!std::exchange(is_reached_[edge.to], true)) reached_.push_back(edge.to);
    }
    return nullptr;
  }

  // Leaves `index` at the instruction that has the fault.
  Fault CheckBody(NodeId node, uint32_t& index) {
    const std::span<const Value> body = cfg_.body(node);
    for (uint32_t i = 0; i < body.size(); ++i) {
      index = i;
      const Inst& inst = cfg_[body[i]];
      Fault fault = nullptr;
      cfg_.ForEachOperand(inst, [&](Value operand) {
        if (!IsUsable(operand) && fault == nullptr) fault = WhyUnusable(operand);
      });
      if (fault != nullptr) return fault;
      if (inst.op() == Op::kResult && (i == 0 || TupleOf(body[i - 1]) != inst.a())) {
        return "a result must directly follow its tuple";
      }
      if (!IsWellTyped(cfg_, inst)) return WhyIllTyped(inst);
    }
    return CheckTerminator(node, cfg_[body.back()]);
  }

  Fault Keep(std::string text) { return (message_ = std::move(text)).c_str(); }

  Value TupleOf(Value value) const {
    return cfg_[value].op() == Op::kResult ? cfg_[value].a() : value;
  }

  Fault WhyIllTyped(Inst inst) {
    std::string operands;
    cfg_.ForEachOperand(inst, [&](Value operand) {
      operands += (operands.empty() ? "" : ", ") + PrintType(cfg_.type(operand));
    });
    return Keep(Concat("wrong types or fields: (", operands, ") -> ", PrintType(inst.type())));
  }

  bool IsValue(Value value) const { return Exists(value) && IndexOf(cfg_[value].op()) < kNumOps; }

  bool IsStrayParameter(Value value) const {
    const auto position = cfg_[value].a<uint32_t>();
    return cfg_[value].op() == Op::kParam &&
           (position >= cfg_.params().size() || cfg_.params()[position] != value);
  }

  bool IsUsable(Value value) { return (Exists(value) && is_placed_[value]) || Admit(value); }

  // A floating value is checked at its first use, and then counts as placed.
  bool Admit(Value value) {
    if (!IsValue(value) || !cfg_[value].is_floating() || IsStrayParameter(value)) return false;
    return is_placed_[value] = IsWellTyped(cfg_, cfg_[value]);
  }

  Fault WhyUnusable(Value value) {
    if (!IsValue(value)) return "uses what is no value";
    if (IsStrayParameter(value)) return "uses a parameter that the function does not have";
    const std::string name(OpName(cfg_[value].op()));
    return Keep(cfg_[value].is_floating()
                    ? "uses a malformed " + name
                    : "uses a value (" + name + ") that no reachable node holds");
  }

  Fault OnEdge(const Edge& edge, Fault fault) {
    return Keep(Concat("the edge to n", IndexOf(edge.to), " ", fault));
  }

  Fault CheckTerminator(NodeId node, Inst inst) {
    if (!FitsEdges(inst, cfg_.edges(node).size())) return "wrong number of edges";
    for (const EdgeId id : cfg_.edges(node)) {
      if (const Fault fault = CheckArguments(cfg_.edge(id))) return OnEdge(cfg_.edge(id), fault);
    }
    return inst.op() == Op::kSwitch ? CheckCases(cfg_.list(inst.list())) : nullptr;
  }

  bool FitsEdges(Inst terminator, uint32_t num_edges) const {
    switch (terminator.op()) {
      case Op::kJump: return num_edges == 1;
      case Op::kBranch:
      case Op::kInvoke: return num_edges == 2;
      case Op::kSwitch: return num_edges == cfg_.list(terminator.list()).size() + 1;
      case Op::kJumpTable: {
        const std::span<const uint32_t> table = cfg_.numbers(terminator.c<NumberList>());
        return !table.empty() && std::ranges::max(table) < num_edges;
      }
      case Op::kIndirectJump: return true;
      default: return num_edges == 0;
    }
  }

  Fault CheckArguments(const Edge& edge) {
    const std::span<const Value> args = cfg_.list(edge.args);
    const std::span<const Value> phis = cfg_.phis(edge.to);
    if (args.size() != phis.size()) return "needs one argument for each phi";
    for (size_t i = 0; i < args.size(); ++i) {
      if (!IsUsable(args[i])) return WhyUnusable(args[i]);
      if (cfg_.type(args[i]) != cfg_.type(phis[i])) return "has an argument of the wrong type";
    }
    return nullptr;
  }

  Fault CheckCases(std::span<const Value> cases) const {
    Vector<int64_t> numbers;
    for (const Value value : cases) {
      const Op op = cfg_[value].op();
      if (op == Op::kConst) {
        numbers.push_back(cfg_[value].signed_value());
      } else if (op != Op::kZero && op != Op::kWords) {
        return "a case is not a constant";
      }
    }
    std::ranges::sort(numbers);
    return std::ranges::adjacent_find(numbers) == numbers.end() ? nullptr : "two cases are equal";
  }

  const Cfg& cfg_;
  IdVector<Value, bool> is_placed_;
  IdVector<NodeId, bool> is_reached_;
  Vector<NodeId> reached_;
  std::string message_;  // Of a fault that is not a literal.
};

}  // namespace

absl::Status VerifyStructure(const Cfg& cfg) { return StructureVerifier(cfg).Run(); }

absl::Status FaultAt(const Cfg& cfg, NodeId node, uint32_t index, std::string_view fault) {
  return absl::InternalError(Concat("n", IndexOf(node), ", instruction ", index, " (",
                                    OpName(cfg[cfg.body(node)[index]].op()), "): ", fault));
}

}  // namespace floe
