#include "src/optimize/simplify/copier.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace floe {
namespace {

using enum Op;

// The test must compare numbers, or addresses that are a known way apart.
std::optional<uint32_t> CountTurns(const Cfg& cfg, const CountedLoop& count, Op step, Value start,
                                   Value end, uint32_t limit) {
  constexpr unsigned kOffsetBits = 16;
  const Type type = cfg.type(start);
  if (step == kAdd) {
    if (!cfg.AsConst(start) || !cfg.AsConst(end)) return std::nullopt;
    return count.CountTurns(type, *cfg.AsConst(start), *cfg.AsConst(end), limit);
  }
  const MemoryLocation first = Locate(cfg, start, 1);
  const MemoryLocation last = Locate(cfg, end, 1);
  if (!IsEquality(count.predicate) || !ShareAnchor(cfg, first, last) ||
      IsLiteral(cfg[first.anchor].op()) || !FitsSigned(first.offset, kOffsetBits) ||
      !FitsSigned(count.counter.step, kOffsetBits)) {
    return std::nullopt;
  }
  return count.CountTurns(type, first.offset, last.offset, limit);
}

}  // namespace

void Copier::Run(Cfg& cfg, const BlockOrder& order, InlinePolicy* policy) {
  mark_private_slots_.Run(cfg, order);
  source_order_.Compute(cfg, order);
  std::swap(cfg, source_);
  cfg.Reset(source_.module(), source_.function());
  Simplifier editor(cfg, storage_, source_.values().size());
  out_ = &cfg;
  editor_ = &editor;
  policy_ = policy;
  depth_ = 0;
  is_cold_ = false;
  const bool unrolls =
      !cfg.attributes().optimizes_for_size && (policy == nullptr || !policy->only_forced());
  unrolling_budget_ = !unrolls ? 0 : source_.values().size() + 4 * kMaxUnrolledSize;
  pending_join_ = nullptr;
  previous_edges_.Clear();
  type_numbers_.clear();

  cfg.signature() = CopyOf(source_.signature(), source_.params().size());
  cfg.set_result_type(source_.result_type());
  if (policy == nullptr) cfg.set_uncaptured_params(source_.uncaptured_params());
  Frame& frame = frames_[0];
  StartFrame(frame, source_);
  if (source_.debug() != nullptr) {
    cfg.AddDebugInfo().subprogram = source_.debug()->subprogram;
    frame.stamps.Start(source_, cfg, std::nullopt);
    stamp_ = {};
    num_stamped_ = 0;
  }
  for (const Value param : source_.params())
    frame.values[param] = cfg.AddParam(source_.type(param));
  for (const Label& label : source_.labels())
    cfg.labels().Add({NodeOf(frame.joins[label.node]), label.symbol});
  CopyNodes(frame, source_order_);
  FlushJump();
  if (HasStamps()) StampWith({});
  for (const Label& label : cfg.labels()) {
    if (cfg.body(label.node).empty()) editor.MakeUnreachable(label.node);
  }
}

void Copier::StartFrame(Frame& frame, const Cfg& source) {
  frame.source = &source;
  frame.values.Assign(source.values().size(), kNo<Value>);
  frame.joins.Assign(source.nodes().size(), {});
  frame.handlers.Assign(source.exceptions().handlers.size(), kNo<HandlerId>);
  frame.alias_tags = {};
  frame.unmarked_slots.clear();
  out_->loop_hints().forbids_vectorizing |= source.loop_hints().forbids_vectorizing;
  out_->loop_hints().forbids_unrolling |= source.loop_hints().forbids_unrolling;
  if (source.keeps_duplicates()) out_->set_keeps_duplicates();
  if (source.exceptions().personality != kNo<GlobalId>)
    out_->exceptions().personality = source.exceptions().personality;
}

void Copier::CopyNodes(Frame& frame, const CopyOrder& order) {
  CopyBody(frame, NodeId::kEntry);
  CopyRange(frame, order, 1, order.nodes.size());
  if (HasStamps()) frame.stamps.Finish(CopiesIn(frame));
}

void Copier::StampWith(Stamp stamp) {
  IdVector<Value, Stamp>& stamps = out_->debug()->stamps;
  stamps.Resize(out_->values().size());
  for (; num_stamped_ < stamps.size(); ++num_stamped_) {
    const Value value{num_stamped_};
    if ((*out_)[value].op() != kPhi) stamps[value] = stamp_;
  }
  stamp_ = stamp;
}

void Copier::CopyRange(Frame& frame, const CopyOrder& order, uint32_t begin, uint32_t end) {
  for (uint32_t i = begin; i < end; ++i) {
    const NodeId node = order.nodes[i];
    const bool is_header = order.is_header[node];
    // A back edge may be the only way into an irreducible loop, and a label stays with its node.
    const bool is_direct = is_header && (order.is_irreducible || !frame.source->labels().empty());
    if (!is_direct && !EnterNode(frame, node)) continue;
    if (is_header) {
      const auto* small =
          std::ranges::lower_bound(order.small_loops, i, {}, &CopyOrder::SmallLoop::begin);
      if (small != order.small_loops.end() && small->begin == i &&
          TryUnrolling(frame, order, *small)) {
        i = small->end - 1;
        continue;
      }
      if (!StartLoop(frame, order, node, is_direct)) continue;
    }
    CopyBody(frame, node);
  }
}

// A landing node is copied as a join of two values, which each invoke reaches through a new one.
bool Copier::EnterNode(Frame& frame, NodeId node) {
  const Cfg& source = *frame.source;
  const std::span<const Value> body = source.body(node);
  const std::span<const Value> inputs =
      source[body[0]].op() == kLandingPad ? body.subspan(1, 2) : source.phis(node);
  llvm::SmallVector<Type, 8> types;
  for (const Value input : inputs) types.push_back(source.type(input));
  Values values;
  if (!Enter(frame.joins[node], types, values)) return false;
  // The last stamp may be that of just one of the ways in.
  if (HasStamps() && frame.joins[node].is_entered) StampWith(frame.stamps.base());
  for (size_t i = 0; i < inputs.size(); ++i) frame.values[inputs[i]] = values[i];
  return true;
}

// Unless `is_direct`, the loop's entries have been joined, and the current node is its preheader.
// In an irreducible loop, nothing but the function's entry is sure to dominate the back edges.
bool Copier::StartLoop(Frame& frame, const CopyOrder& order, NodeId header, bool is_direct) {
  const bool is_irreducible = order.is_irreducible;
  Join& join = frame.joins[header];
  const std::span<const Value> phis = frame.source->phis(header);
  if (!is_direct) {
    Values args;
    for (const Value phi : phis) args.push_back(frame.values[phi]);
    GoTo(join = {}, args);
  }
  if (pending_join_ != &join && join.last_edge == kNo<EdgeId> && !is_irreducible) return false;
  FlushJump();
  editor_->Enter(NodeOf(join), is_irreducible ? NodeId::kEntry : join.dominator, {});
  join.is_entered = true;
  is_cold_ = join.is_cold && !is_irreducible;
  for (const Value phi : phis) {
    const Value first = frame.values[phi];
    frame.values[phi] = editor_->Append({kPhi, frame.source->type(phi)});
    if (is_direct) continue;
    for (const auto& trend :
         std::ranges::equal_range(order.trends, phi, {}, &CopyOrder::Trend::phi))
      editor_->Assume(trend.predicate, frame.values[phi], first);
  }
  return true;
}

// The header has been entered. The one exit is taken in the last turn and no other, so what follows
// the loop sees that turn's values.
bool Copier::TryUnrolling(Frame& frame, const CopyOrder& order, const CopyOrder::SmallLoop& loop) {
  const Cfg& source = *frame.source;
  const CountedLoop& count = loop.count;
  const NodeId header = order.nodes[loop.begin];
  const std::optional<uint32_t> turns = CountTurns(
      *out_, count, source[count.counter.next].op(), frame.values[count.counter.phi],
      Map(frame, count.bound), std::min(kMaxUnrolledSize, unrolling_budget_) / loop.size);
  if (!turns) return false;
  unrolling_budget_ -= *turns * loop.size;
  const IdRange<EdgeId> ways = source.edges(count.exiting);
  uint32_t turn = 0;
  const uint32_t mark = frame.stamps.Mark();
  do {
    for (uint32_t i = loop.begin; i < loop.end; ++i) frame.joins[order.nodes[i]] = {};
    frame.joins[count.exiting].way_out = ways[turn++ == *turns ? loop.exit : 1 - loop.exit];
    CopyBody(frame, header);
    CopyRange(frame, order, loop.begin + 1, loop.end);
    if (HasStamps()) frame.stamps.Repeat(mark, CopiesIn(frame));
  } while (EnterNode(frame, header));
  return true;
}

void Copier::CopyBody(Frame& frame, NodeId node) {
  const Cfg& source = *frame.source;
  const std::span<const Value> body = source.body(node);
  const Inst terminator = source[body.back()];
  is_cold_ |= terminator.op() == kUnreachable && (node != NodeId::kEntry || depth_ != 0);
  const size_t first = source[body[0]].op() == kLandingPad ? 3 : source.phis(node).size();
  for (const Value value : body.subspan(first, body.size() - 1 - first)) {
    const Inst inst = source[value];
    if (HasStamps()) StampWith(frame.stamps.Copy(value));
    if (inst.op() == kCall) {
      if (!CopyCall(frame, node, value)) return;
    } else if (inst.op() == kResume && frame.catcher.pad != nullptr) {
      const Value exception = Map(frame, inst.a());
      return GoTo(*frame.catcher.pad, {{exception, Map(frame, inst.b())}});
    } else {
      frame.values[value] = editor_->Emit(CopyFields(frame, inst));
    }
  }
  if (HasStamps()) StampWith(frame.stamps.Copy(body.back()));
  CopyTerminator(frame, node, terminator);
}

Inst Copier::CopyFields(Frame& frame, Inst inst) {
  for (unsigned i = 0; i < inst.info().num_fixed(); ++i)
    inst.set_field(i, Map(frame, inst.operand(i)));
  if (inst.info().has_list()) inst.set_field(1, out_->AddList(MapList(frame, inst.list())));
  if (inst.op() == kShuffle || inst.op() == kJumpTable)
    inst.set_field(2, out_->AddNumbers(frame.source->numbers(inst.c<NumberList>())));
  if (inst.is_plain_load_or_store() && inst.access().alias_tag() != 0) {
    uint8_t& copy = frame.alias_tags[inst.access().alias_tag()];
    if (copy == 0) copy = out_->AddAliasTag(*frame.source->alias_tag(inst.access()));
    inst.set_field(2, inst.access().WithAliasTag(copy));
  }
  if (inst.op() == kSetJump) out_->AddCallSite({.returns_twice = true});  // As the reader has.
  if (inst.op() == kTypeNumber)
    inst.set_field(0, CopyTypeNumber(*frame.source, inst.a<uint32_t>()));
  return inst;
}

Values Copier::MapList(Frame& frame, ValueList list) {
  Values mapped;
  for (const Value value : frame.source->list(list)) mapped.push_back(Map(frame, value));
  return mapped;
}

Value Copier::CopyLeaf(const Cfg& source, Value value) {
  const Inst inst = source[value];
  switch (inst.op()) {
    case kWords: return out_->Words(inst.type(), source.words(inst));
    case kHelper: return out_->Helper(source.helper_name(inst));
    case kSlot: {
      Slot slot = source.slots()[inst.a<SlotId>()];
      // A callee's body may do more with it than its call.
      slot.is_uncaptured &= policy_ == nullptr;
      return out_->AddSlot(slot);
    }
    case kBuiltin: {
      const auto& [kind, text, constraints] = source.builtins()[inst.a<BuiltinId>()];
      // An intrinsic's name lasts as long as the module.
      if (kind == Builtin::Kind::kIntrinsic) return out_->AddBuiltin({kind, text});
      return out_->AddBuiltin(
          {kind, out_->arena().CopyText(text), out_->arena().CopyText(constraints)});
    }
    // Only an irreducible loop that nothing reaches can use what has not been copied.
    default: return inst.is_floating() ? out_->New(inst) : out_->Undef(inst.type());
  }
}

// Any number of calls may share a long list of attributes for arguments that they lack.
Signature Copier::CopyOf(Signature signature, size_t num_args) {
  signature.args = signature.args.first(std::min(signature.args.size(), num_args));
  if (!signature.args.empty()) signature.args = out_->arena().Copy(signature.args);
  if (!signature.result_parts.empty())
    signature.result_parts = out_->arena().Copy(signature.result_parts);
  return signature;
}

}  // namespace floe
