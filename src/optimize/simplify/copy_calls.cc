// Calls, inlining and exceptions.
//
// A callee that is inlined at an invoke hands its exceptions to the caller's pad. Its calls become
// invokes, its own pads take the caller's clauses after theirs, and a resume becomes a jump.

#include <algorithm>
#include <utility>

#include "src/optimize/simplify/copier.h"

namespace floe {
namespace {

using enum Op;

bool CatchesAll(const ExceptionTable& table, const Clause& clause) {
  return clause.kind == Clause::Kind::kCatch && table.types[clause.types[0] - 1] == kNo<GlobalId>;
}

// Each of the callee's pads gets the clauses of the caller's.
int64_t SizeOfCopy(const Body& callee, const ExceptionTable& table, HandlerId outer) {
  const int64_t num_pads = callee.cfg.exceptions().handlers.size();
  if (num_pads == 0 || outer == kNo<HandlerId>) return callee.summary.total_size;
  return callee.summary.total_size + num_pads * TotalSize(table.handlers[outer]);
}

}  // namespace

bool Copier::CopyCall(Frame& frame, NodeId node, Value value) {
  const Cfg& source = *frame.source;
  const Inst call = source[value];
  const Value callee = Map(frame, call.a());
  const Values args = MapList(frame, call.list());
  CallSite site = source.call_site(call);
  const bool is_invoked = std::exchange(site.unwinds, false);
  site.never_unwinds |= frame.never_unwinds && !is_invoked;
  if (depth_ != 0) site.tail = TailKind::kNone;

  const Body* body = policy_ != nullptr ? policy_->BodyOf(*out_, callee) : nullptr;
  // Another definition of a linkonce function may do what this one has optimised away.
  if (body != nullptr && !out_->module().globals[body->cfg.function()].is_odr) {
    site.never_unwinds |= body->summary.never_unwinds;
    const auto type_here = [this](Value arg) { return out_->type(arg); };
    const auto type_there = [&](Value param) { return body->cfg.type(param); };
    if (std::ranges::equal(args, body->cfg.params(), {}, type_here, type_there))
      site.effects.Narrow(body->summary.effects);
  }
  Catcher catcher;
  if (MayUnwind(source, call) && !site.never_unwinds)
    catcher = is_invoked ? CatcherOf(frame, node) : frame.catcher;

  const bool is_new = depth_ == 0 || source[call.a()].op() != kSymbol;
  if (body != nullptr && is_new && depth_ + 1 < kMaxDepth) {
    const int64_t size = SizeOfCopy(*body, out_->exceptions(), catcher.handler);
    if (policy_->Wants(*out_, site, call.type(), args, *body, size, is_cold_)) {
      policy_->Charge(*body, size);
      return InlineCall(*body, site, args, catcher, frame.values[value]);
    }
  }
  site.signature = CopyOf(site.signature, args.size());
  site.unwinds = catcher.pad != nullptr;
  frame.values[value] =
      editor_->Emit({kCall, call.type(), callee, out_->AddList(args), out_->AddCallSite(site)});
  if (site.unwinds) Invoke(catcher);
  return true;
}

// ----- Inlining -----

bool Copier::InlineCall(const Body& callee, const CallSite& site, std::span<const Value> args,
                        Catcher catcher, Value& result) {
  const Cfg& source = callee.cfg;
  Join exit;
  Frame& frame = frames_[++depth_];
  StartFrame(frame, source);
  const Stamp call = stamp_;
  if (HasStamps()) frame.stamps.Start(source, *out_, call);
  frame.exit = &exit;
  frame.catcher = catcher;
  frame.never_unwinds = site.never_unwinds;

  const Value stack =
      callee.summary.has_allocas ? editor_->Emit({kStackSave, out_->pointer_type()}) : kNo<Value>;
  const auto begin_life = [&](Value slot) {
    editor_->Emit({kLifetime, kVoid, slot, {}, 1U});
    frame.unmarked_slots.push_back(slot);
  };
  for (uint32_t i = 0; i < source.params().size(); ++i) {
    Value& param = frame.values[source.params()[i]] = args[i];
    const ArgAttributes& attributes = source.signature().arg(i);
    if (!attributes.is_byval) continue;
    param = out_->AddSlot({std::max(attributes.byval_size, 1U), attributes.align_log2});
    begin_life(param);
    const Value size = out_->Const(out_->pointer_type(), attributes.byval_size);
    editor_->EmitList(kMemCopy, kVoid, {{param, args[i], size}}, Access());
  }
  for (const Value slot : callee.unmarked_slots) begin_life(Map(frame, slot));

  CopyNodes(frame, callee.order);
  if (pending_join_ != &exit) FlushJump();
  --depth_;
  const Type type = source.result_type();
  Values results;
  if (!Enter(exit, {&type, type.is_void() ? 0U : 1U}, results)) return false;
  if (HasStamps()) StampWith(call);
  if (!type.is_void()) result = results[0];
  if (stack != kNo<Value>) editor_->Emit({kStackRestore, kVoid, stack});
  for (const Value slot : frame.unmarked_slots) editor_->Emit({kLifetime, kVoid, slot});
  return true;
}

// ----- Exceptions -----

// Ends the node with the call that has just been made, and goes on where that returns.
void Copier::Invoke(Catcher catcher) {
  const NodeId from = editor_->node();
  const NodeId next = out_->AddNode();
  const NodeId landing = out_->AddNode();
  editor_->Terminate(
      {kInvoke, kVoid, {}, {}, catcher.handler},
      {{{.to = next, .weight = kNormalWeight}, {.to = landing, .weight = kUnwindWeight}}});

  const bool was_cold = std::exchange(is_cold_, true);
  EnterAfter(landing, from);
  const Value both = editor_->Append({kLandingPad, kTuple});
  const Value exception = editor_->Append({kResult, out_->pointer_type(), both, 0U});
  GoTo(*catcher.pad, {{exception, editor_->Append({kResult, kI32, both, 1U})}});
  FlushJump();
  is_cold_ = was_cold;
  EnterAfter(next, from);
}

Copier::Catcher Copier::CatcherOf(Frame& frame, NodeId node) {
  const Cfg& source = *frame.source;
  const auto handler = source[source.terminator(node)].c<HandlerId>();
  HandlerId& copy = frame.handlers[handler];
  if (copy == kNo<HandlerId>) copy = CopyHandler(source, handler, frame.catcher.handler);
  return {&frame.joins[source.Successor(node, kUnwindEdge)], copy};
}

// The outer clauses follow, unless every exception is caught before them. A cleanup stays last.
HandlerId Copier::CopyHandler(const Cfg& source, HandlerId handler, HandlerId outer) {
  ExceptionTable& table = out_->exceptions();
  llvm::SmallVector<Clause, 4> clauses;
  bool has_cleanup = false;
  for (Clause clause : source.exceptions().handlers[handler]) {
    has_cleanup |= clause.kind == Clause::Kind::kCleanup;
    if (clause.kind == Clause::Kind::kCleanup) continue;
    const std::span<uint32_t> types = out_->arena().Copy(clause.types);
    for (uint32_t& type : types) type = CopyTypeNumber(source, type);
    clauses.push_back({clause.kind, types});
  }
  if (outer != kNo<HandlerId> &&
      std::ranges::none_of(clauses, [&](const Clause& it) { return CatchesAll(table, it); })) {
    for (const Clause& clause : table.handlers[outer]) {
      has_cleanup |= clause.kind == Clause::Kind::kCleanup;
      if (clause.kind != Clause::Kind::kCleanup) clauses.push_back(clause);
    }
  }
  if (has_cleanup) clauses.push_back({Clause::Kind::kCleanup});
  return table.handlers.Add(out_->arena().Copy(clauses));
}

uint32_t Copier::CopyTypeNumber(const Cfg& source, uint32_t number) {
  Vector<GlobalId>& types = out_->exceptions().types;
  const GlobalId type = source.exceptions().types[number - 1];
  const auto [entry, is_new] = type_numbers_.try_emplace(type, types.size() + 1);
  if (is_new) types.push_back(type);
  return entry->second;
}

}  // namespace floe
