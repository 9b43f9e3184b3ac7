#include "src/sandbox/passes/confine.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "src/ir/inline_asm.h"
#include "src/machine/confinement.h"
#include "src/sandbox/passes/arguments.h"
#include "src/sandbox/passes/guest_editor.h"
#include "src/support/check.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

using enum IntPredicate;

// An indirect jump to fewer than one in this many labels is a switch, and needs no table of all.
constexpr uint32_t kMaxLabelsPerEdge = 8;

// Room for the C library's jmp_buf, on any target.
constexpr Slot kJumpBuffer = {512, 4};

bool IsSignedDivision(Op op) { return op == Op::kSDiv || op == Op::kSRem; }

class Confiner {
 public:
  Confiner(Cfg& cfg, const Linker& linker, const Unit& unit)
      : cfg_(cfg), linker_(linker), program_(linker.program()), unit_(unit), e_(cfg) {}

  absl::Status Run() {
    const IdRange<Value> values = cfg_.values();
    const IdRange<NodeId> nodes = cfg_.nodes();
    // Equal traps and calls of abort stay apart, so that a backtrace can tell their lines.
    if (cfg_.debug() != nullptr) cfg_.set_keeps_duplicates();
    NumberLabels();
    for (const NodeId node : nodes) RewriteNode(node);
    e_.WriteTrapNodes();
    if (calls_setjmp_) LeaveFrameAtReturns();
    if (!status_.ok()) return status_;
    RewriteFloating(values);
    cfg_.labels().Clear();
    cfg_.RemoveCopies();
    return absl::OkStatus();
  }

 private:
  void Refuse(std::string_view what) { status_.Update(UnsupportedInSandbox(what)); }

  const Function& self() const {
    return program_.functions[unit_.bindings[cfg_.function()].function];
  }

  void RewriteNode(NodeId node) {
    last_division_.reset();
    for (const Value value : e_.Walk(node)) Rewrite(value);
  }

  void Rewrite(Value value) {
    const Inst inst = cfg_[value];
    switch (inst.op()) {
      case Op::kUDiv:
      case Op::kSDiv:
      case Op::kURem:
      case Op::kSRem: return CheckDivision(inst);
      // For a zero, x86-64 would leave the result's register as it was.
      case Op::kCtlz:
      case Op::kCttz: return cfg_[value].set_field(2, 0U);
      case Op::kShuffle: return ZeroUndefinedLanes(value);
      case Op::kTlsAddress: return e_.Replace(e_.Word(AddressOf(inst.a<GlobalId>())));
      case Op::kCycleCount: return e_.Replace(cfg_.Zero(inst.type()));

      case Op::kAlloca: return e_.Replace(Allocate(inst));
      case Op::kStackSave: return e_.Replace(e_.LoadStackPointer());
      case Op::kStackRestore:
        cfg_.set_moves_guest_stack();
        e_.StoreStackPointer(inst.a());
        return e_.Remove();
      case Op::kVaStart: arguments_.LowerVaStart(inst); return e_.Remove();
      case Op::kVaCopy: arguments_.LowerVaCopy(inst); return e_.Remove();

      case Op::kSetJump:
      case Op::kLongJump: e_.Redefine(AsLibraryCall(inst)); [[fallthrough]];
      case Op::kCall: return RewriteCall(value);
      case Op::kResult:
        if (inst.a() == assembly_) e_.Replace(assembly_results_[inst.b<uint32_t>()]);
        return;
      case Op::kTrap: e_.Trap(Fault::kUnreachable); return e_.Remove();
      case Op::kUnreachable:
        if (!FollowsTrap()) e_.Trap(Fault::kUnreachable);
        return;
      case Op::kReturn:
        if (self().never_returns) e_.Trap(Fault::kUnreachable);
        return;
      case Op::kIndirectJump: return JumpToLabel(inst.a());

      case Op::kInvoke:
      case Op::kLandingPad: return Refuse("exceptions");
      case Op::kFrameAddress: return Refuse("llvm.frameaddress");
      case Op::kReturnAddress: return Refuse("llvm.returnaddress");
      case Op::kSetRoundingMode: return Refuse("llvm.set.rounding");
      case Op::kThreadPointer: return Refuse("llvm.thread.pointer");
      default: return;
    }
  }

  bool FollowsTrap() const {
    const std::span<const Value> body = e_.before();
    return !body.empty() && cfg_[body.back()].op() == Op::kTrap;
  }

  // ----- Values -----

  uint64_t AddressOf(GlobalId global) const {
    const Binding& binding = unit_.bindings[global];
    if (binding.function != FunctionId::kNull) linker_.Reach(binding.function);
    return binding.address;
  }

  void RewriteFloating(IdRange<Value> values) {
    for (const Value value : values) {
      const Inst inst = cfg_[value];
      if (inst.op() == Op::kUndef) e_.MakeZero(value);
      if (inst.op() != Op::kSymbol && inst.op() != Op::kLabel) continue;
      const Value number =
          e_.Word(inst.op() == Op::kSymbol ? AddressOf(inst.a<GlobalId>()) + inst.b<int32_t>()
                                           : label_numbers_[cfg_.labels()[inst.a<LabelId>()].node]);
      cfg_[value] = cfg_[number];
    }
  }

  void ZeroUndefinedLanes(Value value) {
    const Inst inst = cfg_[value];
    const std::span<const uint32_t> lanes = cfg_.numbers(inst.c<NumberList>());
    if (std::ranges::count(lanes, kAnyLane) == 0) return;
    llvm::SmallVector<uint32_t, 16> picks;
    for (const uint32_t lane : lanes)
      picks.push_back(picks.size() + (lane == kAnyLane) * lanes.size());
    const Value loose = e_.Append(inst);
    const Value zero = cfg_.Zero(inst.type());
    cfg_[value] = {Op::kShuffle, inst.type(), loose, zero, cfg_.AddNumbers(picks)};
  }

  // Whether it is a constant, none of whose lanes is `number`.
  bool Excludes(Value value, int64_t number) const {
    const Inst inst = cfg_[value];
    if (inst.op() == Op::kConst) return inst.signed_value() != number;
    const uint32_t bits = inst.type().lane_bits();
    return inst.op() == Op::kWords && bits <= 64 &&
           std::ranges::count(cfg_.words(inst), number & LowMask(bits)) == 0;
  }

  void CheckDivision(Inst inst) {
    const Type type = inst.type();
    const Value x = inst.a(), y = inst.b();
    // A quotient and its remainder stay in one node, where one instruction can give both.
    const Inst division(IsSignedDivision(inst.op()) ? Op::kSDiv : Op::kUDiv, type, x, y);
    if (std::exchange(last_division_, division) == division) return;
    if (!Excludes(y, 0)) e_.TrapIf(e_.Compare(kEq, y, cfg_.Zero(type)), Fault::kDivision);
    if (division.op() == Op::kUDiv || Excludes(y, -1)) return;
    const Value one = e_.Constant(type, 1);
    const Value least = e_.Shl(one, e_.Constant(type, type.lane_bits() - 1));
    const Value from_least = e_.Xor(x, least);
    const Value either = e_.Or(from_least, e_.Add(y, one));
    e_.TrapIf(e_.Compare(kEq, either, cfg_.Zero(type)), Fault::kDivision);
  }

  Value Allocate(Inst alloca) {
    cfg_.set_moves_guest_stack();
    const uint64_t alignment =
        std::max<uint64_t>(uint64_t{1} << alloca.c<uint32_t>(), kGuestStackAlignment);
    const Value top = e_.LoadStackPointer();
    e_.TrapIf(e_.Compare(kUgt, alloca.a(), top), Fault::kStackOverflow);
    const Value bottom = e_.And(e_.Sub(top, alloca.a()), e_.Word(-alignment));
    e_.TrapIf(e_.Compare(kUlt, bottom, e_.Word(program_.stack_floor)), Fault::kStackOverflow);
    e_.StoreStackPointer(bottom);
    return bottom;
  }

  // ----- Calls -----

  // __builtin_setjmp's buffer is too small for a jmp_buf, so its second word points to one.
  Inst AsLibraryCall(Inst jump) {
    const Value link = e_.Offset(jump.a(), e_.word().bytes());
    if (jump.op() == Op::kLongJump) {
      const Value args[] = {e_.LoadAligned(e_.word(), link), cfg_.Const(kI32, 1)};
      return {Op::kCall, kVoid, cfg_.Helper("_longjmp"), cfg_.AddList(args),
              cfg_.AddCallSite({.never_returns = true})};
    }
    const Value args[] = {cfg_.AddSlot(kJumpBuffer)};
    e_.StoreAligned(link, args[0]);
    return {Op::kCall, kI32, cfg_.Helper("_setjmp"), cfg_.AddList(args),
            cfg_.AddCallSite({.returns_twice = true})};
  }

  void RewriteCall(Value value) {
    const Inst call = cfg_[value];
    if (const Builtin* builtin = cfg_.BuiltinCalled(call)) {
      if (builtin->kind == Builtin::Kind::kIntrinsic) return;
      PassThroughAssembly(value, *builtin);
      return e_.Remove();
    }
    const Inst callee = cfg_[call.a()];
    FunctionId id = FunctionId::kNull;
    if (callee.op() == Op::kHelper) {
      id = linker_.FindBuiltin(cfg_.helper_name(callee));
      if (id == FunctionId::kNull) return;
    } else if (callee.op() == Op::kSymbol && callee.b<int32_t>() == 0) {
      id = unit_.bindings[callee.a<GlobalId>()].function;
    }

    const bool never_returns = cfg_.call_site(call).never_returns;
    const Inst lowered = LowerCall(call, id);
    e_.Redefine(lowered);
    // A musttail call must stay next to its return.
    if (never_returns && cfg_.call_site(lowered).tail != TailKind::kMust) {
      e_.Remove();
      e_.Place(value);
      e_.Trap(Fault::kUnreachable);
    }
  }

  // A direct call that doesn't match goes through the table too, and traps there.
  Inst LowerCall(Inst call, FunctionId id) {
    const Function& target = program_.functions[id];
    const std::span<const Value> args = cfg_.list(call.list());
    const SignatureKey key =
        unit_.speller.Spell(cfg_, cfg_.call_site(call).signature, call.type(), args);
    const unsigned view = ViewOf(cfg_, call);
    const SignatureTable& signatures = program_.signatures;
    const bool matches = signatures.Matches(signatures.InView(target.signature, view), key);
    if (matches && target.origin == Function::Origin::kBuiltin) {
      calls_setjmp_ |= target.service == Service::kSetJump;
      return e_.GateCall(target.service, llvm::SmallVector<Value, 2>(args.begin(), args.end()));
    }
    if (matches || target.takes_anything) {
      // The other uses of the old value are about to become numbers.
      call.set_field(0, cfg_.New(cfg_[call.a()]));
    } else {
      const Value pointer = cfg_[call.a()].op() == Op::kHelper ? e_.Word(0) : call.a();
      call.set_field(0, e_.Offset(pointer, view * program_.table_size));
      cfg_.call_site(call).signature_number = IndexOf(signatures.Find(key));
    }
    return arguments_.LowerCall(call);
  }

  // The runtime must hear of each return, or a longjmp could resume a frame that has gone.
  void LeaveFrameAtReturns() {
    if (std::ranges::count(cfg_.call_sites(), TailKind::kMust, &CallSite::tail) != 0) {
      Refuse("musttail in a function that calls setjmp");
    }
    for (const NodeId node : cfg_.nodes()) {
      if (cfg_.body(node).empty() || cfg_[cfg_.terminator(node)].op() != Op::kReturn) continue;
      e_.OpenAtEnd(node);
      e_.Append(e_.GateCall(Service::kLeaveFrame, {}));
      e_.Close();
    }
  }

  // Assembly without instructions gives each output its tied input. Any other would be stale.
  void PassThroughAssembly(Value value, const Builtin& assembly) {
    for (const std::string& line : SplitStatements(assembly, cfg_.abi().asm_comment)) {
      if (!line.starts_with(".p2align ")) Refuse(DescribeAssembly(assembly, "it has instructions"));
    }
    assembly_ = value;
    assembly_results_.clear();
    const ValueList args = cfg_[value].list();
    const std::optional<AsmConstraints> constraints = ParseConstraints(assembly.constraints);
    for (size_t i = 0; i < constraints->operands.size(); ++i) {
      const AsmConstraint& output = constraints->operands[i];
      if (!output.is_result) continue;
      const Type type = cfg_.type(cfg_.list(args)[i]);
      const Value input = cfg_.list(args)[output.tie.value_or(i)];
      assembly_results_.push_back(cfg_.type(input) == type ? input
                                  : cfg_.type(input).is_int() && type.is_int()
                                      ? e_.Resize(input, type)
                                      : cfg_.Zero(type));
    }
  }

  // ----- Labels -----

  // Those that have symbols got the first numbers from the linker.
  void NumberLabels() {
    if (cfg_.labels().empty()) return;
    label_numbers_.Assign(cfg_.nodes().size(), 0);
    uint32_t last = cfg_.labels().size();
    for (const Label& label : cfg_.labels()) {
      label_numbers_[label.node] =
          label.symbol != kNo<GlobalId> ? unit_.bindings[label.symbol].address : last--;
      Check(label_numbers_[label.node] <= cfg_.labels().size(), "a label has been lost");
    }
  }

  // Edge 0 traps. The target itself traps for a number past the end of a table.
  void JumpToLabel(Value number) {
    const NodeId node = e_.node();
    Vector<Successor> successors(1);
    for (const EdgeId id : e_.edges()) {
      const auto [from, to, args, weight] = cfg_.edge(id);
      if (IndexOf(to) >= label_numbers_.size() || label_numbers_[to] == 0) continue;
      last_jump_to_.Resize(label_numbers_.size(), kNo<NodeId>);
      if (std::exchange(last_jump_to_[to], node) != node) successors.push_back({to, args, weight});
    }
    const std::span<const Successor> edges = std::span(successors).subspan(1);
    if (edges.empty() || cfg_.labels().size() > kMaxLabelsPerEdge * edges.size()) {
      Vector<Value> cases;
      for (const Successor& edge : edges) cases.push_back(e_.Word(label_numbers_[edge.to]));
      e_.Redefine({Op::kSwitch, kVoid, number, cfg_.AddList(cases)});
    } else {
      Vector<uint32_t> table(cfg_.labels().size() + 1, 0);
      for (size_t i = 0; i < edges.size(); ++i) table[label_numbers_[edges[i].to]] = i + 1;
      e_.Redefine({Op::kJumpTable, kVoid, number, WeightSource::kGiven, cfg_.AddNumbers(table)});
    }
    successors[0] = {e_.TrapNode(Fault::kBadCall)};
    e_.SetSuccessors(successors);
  }

  Cfg& cfg_;
  const Linker& linker_;
  const Program& program_;
  const Unit& unit_;
  GuestEditor e_;
  ArgumentLowering arguments_{e_};
  absl::Status status_;
  bool calls_setjmp_ = false;
  std::optional<Inst> last_division_;
  Value assembly_ = kNo<Value>;  // The last call of any.
  Vector<Value> assembly_results_;
  IdVector<NodeId, uint32_t> label_numbers_;  // 0 for a node that has no label.
  IdVector<NodeId, NodeId> last_jump_to_;
};

}  // namespace

absl::Status Confine(Cfg& cfg, const Linker& linker, const Unit& unit) {
  const Program& program = linker.program();
  const Function& function = program.functions[unit.bindings[cfg.function()].function];
  Check(program.signatures.Matches(function.signature, unit.speller.Spell(cfg)),
        "a body does not fit its prototype");
  return Confiner(cfg, linker, unit).Run();
}

absl::Status CheckHelperCalls(const Cfg& cfg, const Linker& linker) {
  if (std::ranges::count(cfg.helpers(), kGateName) == std::ssize(cfg.helpers()))
    return absl::OkStatus();
  for (const NodeId node : cfg.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst call = cfg[value];
      if (call.op() != Op::kCall || cfg[call.a()].op() != Op::kHelper) continue;
      const std::string_view name = cfg.helper_name(cfg[call.a()]);
      if (name == kGateName) continue;
      const std::optional<SignatureKey> routine = linker.SignatureOfHelper(name);
      if (routine && !LegalCallFits(cfg, call, *routine)) {
        return UnsupportedInSandbox(Concat("a call of ", name, " with other types than its own"));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace floe::sandbox
