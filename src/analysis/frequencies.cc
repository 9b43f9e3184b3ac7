// Estimates frequencies from branch weights, or from static heuristics where there are none.
//
// One sweep in block order spreads a mass of 1 from each loop's header. When the sweep leaves a
// loop, the mass that came back gives its trip count, and the factor by which its exits grow so as
// to sum to its entries. An edge may leave many loops at once; path compression multiplies their
// factors, which keeps deep nests near-linear. A second sweep turns masses into frequencies.

#include "src/analysis/frequencies.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace floe {
namespace {

// The weights of edges, against 1 for an ordinary one. The ratios are close to LLVM's.
constexpr float kAlmostNever = 0x1p-20F;
constexpr float kCold = 1.0F / 16;
constexpr float kLoopExit = 1.0F / 31;
constexpr float kUnlikely = 12.0F / 20;

constexpr double kMaxTripCount = 4096;
constexpr double kLeastExitMass = 1e-9;  // Rounding would swamp anything less.
constexpr double kLeastMass = 1e-30;
constexpr double kLeastFrequency = 0x1p-40;
constexpr double kGreatestFrequency = 0x1p50;

double ClampFactor(double factor) { return std::clamp(factor, kLeastMass, 1 / kLeastMass); }

bool IsRare(const CallSite& site) { return site.is_cold || site.never_returns; }

float AppealOfCalls(const Cfg& cfg, NodeId node) {
  float appeal = 1;
  for (const Value value : cfg.body(node)) {
    if (cfg[value].op() != Op::kCall) continue;
    const CallSite& site = cfg.call_site(cfg[value]);
    if (site.never_returns) return kAlmostNever;
    if (site.is_cold) appeal = kCold;
  }
  return appeal;
}

bool TestsOneBit(const Cfg& cfg, Inst inst) {
  if (inst.type() == kI1) return true;
  return inst.op() == Op::kAnd && cfg[inst.b()].op() == Op::kConst &&
         std::has_single_bit(cfg[inst.b()].unsigned_value());
}

// Values are seldom equal, and seldom negative.
float IntegerOdds(const Cfg& cfg, Inst compare) {
  const auto predicate = compare.c<IntPredicate>();
  if (IsEquality(predicate)) {
    if (TestsOneBit(cfg, cfg[compare.a()])) return 1;
    return predicate == IntPredicate::kEq ? kUnlikely : 1 / kUnlikely;
  }
  const std::optional<int64_t> bound = cfg.AsConst(compare.b());
  if (!IsSigned(predicate) || !bound || *bound < -1 || *bound > 1) return 1;
  const bool is_less = predicate == IntPredicate::kSlt || predicate == IntPredicate::kSle;
  return is_less ? kUnlikely : 1 / kUnlikely;
}

// The weight of a condition's being true, against 1 for false.
float Odds(const Cfg& cfg, Inst condition) {
  if (condition.op() == Op::kICmp) return IntegerOdds(cfg, condition);
  if (condition.op() != Op::kFCmp) return 1;
  switch (condition.c<FloatPredicate>()) {
    case FloatPredicate::kOeq:
    case FloatPredicate::kUeq: return kUnlikely;
    case FloatPredicate::kOne:
    case FloatPredicate::kUne: return 1 / kUnlikely;
    case FloatPredicate::kUno: return kAlmostNever;
    case FloatPredicate::kOrd: return 1 / kAlmostNever;
    default: return 1;
  }
}

}  // namespace

void Frequencies::Estimate(const FlowGraph& graph, const Cfg* cfg, const BlockOrder& order) {
  cfg_ = cfg;
  nodes_.Assign(graph.nodes().size(), kLeastFrequency);
  edges_.Assign(graph.all_edges().size(), kLeastFrequency);
  appeal_.Assign(graph.nodes().size(), 1);
  node_mass_.Resize(graph.nodes().size());
  edge_mass_.Resize(graph.all_edges().size());
  flows_.Assign(order.loops().size(), {});
  if (cfg != nullptr) FindAppeal(*cfg, order);
  SpreadMass(graph, order);
  ScaleByLoops(graph, order);
}

// A back edge finds its target's appeal still at 1, so a loop never looks doomed by its exits.
void Frequencies::FindAppeal(const Cfg& cfg, const BlockOrder& order) {
  const bool has_rare_calls = std::any_of(cfg.call_sites().begin(), cfg.call_sites().end(), IsRare);
  for (size_t i = order.nodes().size(); i-- > 0;) {
    const NodeId node = order.nodes()[i];
    float appeal = kAlmostNever;
    for (const EdgeId id : cfg.edges(node)) appeal = std::max(appeal, appeal_[cfg.edge(id).to]);
    if (cfg.edges(node).empty() && cfg[cfg.terminator(node)].op() != Op::kUnreachable) appeal = 1;
    if (has_rare_calls && appeal > kAlmostNever)
      appeal = std::min(appeal, AppealOfCalls(cfg, node));
    appeal_[node] = appeal;
  }
}

inline double Frequencies::MassInOpenLoop(const FlowGraph& graph, const BlockOrder& order,
                                          EdgeId edge) {
  const auto is_closed = [this](LoopId id) { return id != kNo<LoopId> && flows_[id].is_closed; };
  double mass = edge_mass_[edge];
  for (LoopId id = order.loop_of(graph.edge(edge).from); is_closed(id); id = flows_[id].outer) {
    LoopFlow& flow = flows_[id];
    if (is_closed(flow.outer)) {
      flow.factor = ClampFactor(flow.factor * flows_[flow.outer].factor);
      flow.outer = flows_[flow.outer].outer;
    }
    mass = ClampFactor(mass * flow.factor);
  }
  return mass;
}

inline void Frequencies::ShareAmongEdges(const FlowGraph& graph, const BlockOrder& order,
                                         NodeId node) {
  const IdRange<EdgeId> edges = graph.edges(node);
  if (edges.size() <= 1) {
    if (!edges.empty()) edge_mass_[edges[0]] = node_mass_[node];
    return;
  }
  const Inst terminator =
      cfg_ != nullptr ? (*cfg_)[cfg_->terminator(node)] : Inst(Op::kJump, kVoid);
  const bool is_branch = terminator.op() == Op::kBranch;
  bool has_weights = false;
  for (const EdgeId id : edges) has_weights |= graph.edge(id).weight != 0;
  const bool is_guessed = (is_branch || terminator.op() == Op::kJumpTable) &&
                          terminator.b<WeightSource>() == WeightSource::kGuessed;
  const LoopId loop = order.loop_of(node);

  double total = 0;
  for (const EdgeId id : edges) {
    const Edge& edge = graph.edge(id);
    // A weight of zero among others is the rarest of all, but not impossible.
    double weight = has_weights ? std::max<double>(edge.weight, kAlmostNever) : 1;
    if (!has_weights || is_guessed) {
      weight *= appeal_[edge.to];
      if (loop != kNo<LoopId>) {
        const uint32_t position = order.position(edge.to);
        const Loop& range = order.loops()[loop];
        if (position < range.begin || position >= range.end) weight *= kLoopExit;
      }
    }
    total += edge_mass_[id] = weight;
  }
  if (is_branch && !has_weights && edge_mass_[edges[0]] == edge_mass_[edges[1]]) {
    edge_mass_[edges[0]] *= Odds(*cfg_, (*cfg_)[terminator.a()]);
    total = edge_mass_[edges[0]] + edge_mass_[edges[1]];
  }
  const double scale = node_mass_[node] / total;
  for (const EdgeId id : edges) edge_mass_[id] *= scale;
}

void Frequencies::SpreadMass(const FlowGraph& graph, const BlockOrder& order) {
  uint32_t position = 0;
  for (const NodeId node : order.nodes()) {
    double mass = node == NodeId::kEntry ? 1 : 0;
    order.ForEachEntry(node, [&](EdgeId id) { mass += MassInOpenLoop(graph, order, id); });
    mass = std::clamp(mass, kLeastMass, 1.0);
    LoopId loop = order.loop_of(node);
    if (loop != kNo<LoopId> && order.loops()[loop].begin == position) {
      flows_[loop].header_runs = std::exchange(mass, 1);
    }
    node_mass_[node] = mass;
    ShareAmongEdges(graph, order, node);

    ++position;
    for (; loop != kNo<LoopId> && order.loops()[loop].end == position; loop = flows_[loop].outer) {
      CloseLoop(graph, order, loop);
    }
  }
}

void Frequencies::CloseLoop(const FlowGraph& graph, const BlockOrder& order, LoopId loop) {
  double exit_mass = 1;
  order.ForEachBackEdge(order.nodes()[order.loops()[loop].begin],
                        [&](EdgeId id) { exit_mass -= MassInOpenLoop(graph, order, id); });
  const double trip_count = 1 / std::max(exit_mass, kLeastExitMass);
  const double entry_mass = flows_[loop].header_runs;
  flows_[loop] = {.header_runs = entry_mass * std::min(trip_count, kMaxTripCount),
                  .factor = entry_mass * trip_count,
                  .outer = order.loops()[loop].parent,
                  .is_closed = true};
}

void Frequencies::ScaleByLoops(const FlowGraph& graph, const BlockOrder& order) {
  const auto clamp = [](double runs) {
    return std::clamp(runs, kLeastFrequency, kGreatestFrequency);
  };
  const auto runs_of = [this](LoopId id) { return id == kNo<LoopId> ? 1 : flows_[id].header_runs; };
  for (const LoopId id : order.loops().ids()) {
    flows_[id].header_runs = clamp(flows_[id].header_runs * runs_of(order.loops()[id].parent));
  }
  for (const NodeId node : order.nodes()) {
    const double runs = runs_of(order.loop_of(node));
    nodes_[node] = clamp(runs * node_mass_[node]);
    for (const EdgeId id : graph.edges(node)) edges_[id] = clamp(runs * edge_mass_[id]);
  }
}

}  // namespace floe
