// Invokes, landing pads and resume.
//
// An invoke's unwind edge first leads straight to LLVM's pad. Once all edges are known, a pad that
// has phis or several invokes gets a landing node on each edge, and its own two results become
// phis.

#include <algorithm>
#include <functional>

#include "src/input/bitcode/body/body_reader.h"
#include "src/ir/editor.h"

namespace floe::bitcode {
// Before LLVM 15, a cast hides the global. Null is none.
GlobalId BodyReader::GlobalNamedBy(Value value) {
  const Inst inst = InstOf(value);
  if (inst.op() == Op::kSymbol && inst.b<uint32_t>() == 0) return inst.a<GlobalId>();
  if (cfg_->AsConst(value) != 0) errors_.Unsupported("expression as a type or a personality");
  return kNo<GlobalId>;
}

uint32_t BodyReader::TypeNumber(GlobalId type) {
  Vector<GlobalId>& types = cfg_->exceptions().types;
  const auto [entry, is_new] = type_numbers_.try_emplace(type, types.size() + 1);
  if (is_new) types.push_back(type);
  return entry->second;
}

GlobalId BodyReader::Personality() {
  GlobalId& personality = cfg_->exceptions().personality;
  const uint32_t number = tables_.symbol(cfg_->function()).personality;
  if (personality == kNo<GlobalId> && number != Symbol::kNoDefinition) {
    personality = GlobalNamedBy(ConstantOperand(number));
  }
  errors_.Expect(personality != kNo<GlobalId>, "a function that unwinds has no personality");
  return personality;
}

void BodyReader::ReadInvoke() {
  constexpr uint64_t kConventionMask = 1023;
  Personality();
  const AttributeList& attributes = tables_.attributes.At(record_.Take(), errors_);
  const uint64_t convention = record_.Take() & kConventionMask;
  AddEdge(TakeNode());
  AddEdge(TakeNode());
  const uint32_t first_site = cfg_->call_sites().size();
  ReadCallee(attributes, convention, 0, {.unwinds = true});
  if (!errors_.ok()) return;
  const auto& sites = cfg_->call_sites();
  nodes_[cfg_->current_node()].unwinds =
      std::any_of(sites.begin() + first_site, sites.end(), std::mem_fn(&CallSite::unwinds));
  const IdRange<EdgeId> edges = cfg_->edges(cfg_->current_node());
  cfg_->edge(edges[kNormalEdge]).weight = kNormalWeight;
  cfg_->edge(edges[kUnwindEdge]).weight = kUnwindWeight;
  ++num_unlanded_invokes_;
  Terminate(Op::kInvoke);
}

// An array of types.
void BodyReader::ReadFilter(Vector<uint32_t>& types) {
  const Constant* filter = FindConstant(TakeValueNumber());
  if (filter != nullptr && filter->kind == Constant::Kind::kAggregate) {
    unexpanded_size_ += filter->operands.size();
    CheckSize();
    if (!errors_.ok()) return;
    for (const uint64_t type : filter->operands) {
      types.push_back(TypeNumber(GlobalNamedBy(ConstantOperand(type))));
    }
  } else if (errors_.Expect(filter != nullptr, "bad filter") && filter->type->count != 0) {
    types.push_back(TypeNumber(kNo<GlobalId>));
  }
}

void BodyReader::ReadLandingPad() {
  const NodeId node = cfg_->current_node();
  errors_.Expect(node != NodeId::kEntry, "a landingpad is reached without unwinding");
  errors_.Expect(cfg_->body(node).size() == cfg_->phis(node).size(),
                 "a landingpad follows an instruction");
  const Type pair = TakeValueType();
  const bool is_cleanup = record_.Take() != 0;
  const uint64_t count = record_.Take();
  if (!errors_.Expect(count <= record_.remaining() && (is_cleanup || count != 0),
                      "bad number of clauses")) {
    return;
  }
  const std::span<Clause> clauses = cfg_->arena().NewArray<Clause>(count + (is_cleanup ? 1 : 0));
  for (Clause& clause : clauses.first(count)) {
    clause.kind = record_.Take() == 0 ? Clause::Kind::kCatch : Clause::Kind::kFilter;
    lanes_.clear();
    if (clause.kind == Clause::Kind::kCatch) {
      lanes_.push_back(TypeNumber(GlobalNamedBy(TakePointer())));
    } else {
      ReadFilter(lanes_);
    }
    clause.types = cfg_->arena().Copy(lanes_);
  }
  if (is_cleanup) clauses.back().kind = Clause::Kind::kCleanup;
  cfg_->exceptions().handlers.Add(clauses);
  pads_.Add(node);
  const auto [exception, selector] = AppendLandingPad();
  Define(Pair(exception, selector, pair));
}

std::array<Value, 2> BodyReader::AppendLandingPad() {
  const Value both = cfg_->Append({Op::kLandingPad, kTuple});
  return {cfg_->Append({Op::kResult, pointer_type_, both, 0}),
          cfg_->Append({Op::kResult, kI32, both, 1})};
}

// Under ARM's exception-handling ABI, the C++ runtime notes each cleanup that it starts, and must
// be told of its end. It then resumes the exception itself.
void BodyReader::ReadResume() {
  const Value pair = TakeValue();
  const Value exception = Checked(ExtractField(pair, 0), pointer_type_);
  if (tables_.keeps_hints)
    Emit({Op::kResume, kVoid, exception, Checked(ExtractField(pair, 1), kI32)});
  const GlobalId personality = Personality();
  if (!errors_.ok()) return;
  const bool ends_cleanup = module_.abi->unwinding == Unwinding::kArmIndex &&
                            module_.globals[personality].name == "__gxx_personality_v0";
  Emit({Op::kCall, kVoid, cfg_->Helper(ends_cleanup ? "__cxa_end_cleanup" : "_Unwind_Resume"),
        ends_cleanup ? ValueList::kEmpty : cfg_->AddList({&exception, 1}),
        cfg_->AddCallSite({.never_returns = true})});
  Terminate(Op::kUnreachable);
}

void BodyReader::ConnectPads() {
  for (const HandlerId handler : pads_.ids()) {
    const NodeId pad = pads_[handler];
    for (EdgeId* link = &nodes_[pad].last_edge_in; *link != kNo<EdgeId>;) {
      const EdgeId id = *link;
      const NodeId from = cfg_->edge(id).from;
      Inst& terminator = (*cfg_)[cfg_->terminator(from)];
      if (!errors_.Expect(terminator.op() == Op::kInvoke && cfg_->edges(from)[kUnwindEdge] == id,
                          "a landingpad is reached without unwinding")) {
        return;
      }
      --num_unlanded_invokes_;
      if (nodes_[from].unwinds) {
        terminator.set_field(2, handler);
        link = &previous_edge_in_[id];
      } else {
        // No intrinsic or assembly that Floe accepts can throw.
        JumpAlong(cfg_->edges(from)[kNormalEdge]);
        *link = previous_edge_in_[id];
      }
    }
    if (nodes_[pad].num_edges_in > 1 || !cfg_->phis(pad).empty()) AddLandingNodes(pad);
  }
  errors_.Expect(num_unlanded_invokes_ == 0, "an invoke unwinds to no landingpad");
}

void BodyReader::AddLandingNodes(NodeId pad) {
  Editor editor(*cfg_);
  for (const Value value : editor.Walk(pad)) {
    if ((*cfg_)[value].op() != Op::kLandingPad) continue;
    for (const Value result : {editor.Nearby(1), editor.Nearby(2)}) {
      (*cfg_)[result] = {Op::kPhi, cfg_->type(result)};
    }
    editor.Remove();
    break;
  }
  editor.Close();

  for (EdgeId id = nodes_[pad].last_edge_in; id != kNo<EdgeId>; id = previous_edge_in_[id]) {
    const NodeId landing = cfg_->AddNode();
    cfg_->StartBody(landing);
    const std::span<const Value> args = cfg_->list(cfg_->edge(id).args);
    operands_.assign(args.begin(), args.end());
    for (const Value result : AppendLandingPad()) operands_.push_back(result);
    cfg_->Append({Op::kJump, kVoid});
    cfg_->AddEdge({.from = landing, .to = pad, .args = cfg_->AddList(operands_)});
    cfg_->Repoint(id, landing);
  }
}

}  // namespace floe::bitcode
