// FunctionBuilder's calls, blocks and terminators.

#include <algorithm>
#include <string_view>

#include "src/api/builder.h"
#include "src/builder/conversions.h"
#include "src/builder/function_draft.h"
#include "src/ir/limits.h"

namespace floe {
namespace {

using builder::FactsOf;
using builder::FunctionDraft;
using builder::NameOf;
using builder::Prototype;

// As C compilers do, the builder knows these by name.
constexpr std::string_view kReturnTwice[] = {"setjmp",      "_setjmp",    "sigsetjmp",
                                             "__sigsetjmp", "getcontext", "vfork"};

bool ReturnsTwice(const Cfg& cfg, Value callee) {
  if (callee == kNo<Value> || cfg[callee].op() != Op::kSymbol) return false;
  return std::ranges::count(kReturnTwice, cfg.module().globals[cfg[callee].a<GlobalId>()].name) !=
         0;
}

// C's default argument promotions.
ValueType Promoted(ValueType type) {
  if (type == ValueType::kF32) return ValueType::kF64;
  return FactsOf(type).extension() != Extension::kNone ? ValueType::kI32 : type;
}

ValueRef EmitCall(FunctionDraft& draft, Value callee, const Prototype& prototype,
                  absl::Span<const ValueRef> args) {
  const size_t num_fixed = prototype.params.size();
  const bool is_variadic = prototype.signature.is_variadic;
  if (is_variadic ? args.size() < num_fixed : args.size() != num_fixed) {
    return draft.Fail("the number of arguments is ", args.size(), ", not ",
                      is_variadic ? "at least " : "", num_fixed);
  }
  if (args.size() > kMaxArguments) return draft.Fail("the number of arguments is past the limit");

  Cfg& cfg = draft.cfg();
  const ValueList list = cfg.AddList(args.size());
  for (size_t i = 0; i < args.size(); ++i) {
    const builder::Operand arg = draft.Use(args[i], "an argument");
    if (i < num_fixed && arg.type != prototype.params[i]) {
      draft.Fail("argument ", i, " is ", NameOf(arg.type), ", not ", NameOf(prototype.params[i]));
    }
    if (!draft.ok()) return {};
    cfg.list(list)[i] = i < num_fixed ? arg.value : Converted(draft, arg, Promoted(arg.type));
  }
  const CallSiteId site = cfg.AddCallSite(
      {.signature = prototype.signature, .returns_twice = ReturnsTwice(cfg, callee)});
  const Value call = draft.Emit({Op::kCall, FactsOf(prototype.result).ir, callee, list, site});
  return draft.Define(call, prototype.result);
}

// The cases' constants, which must all differ.
ValueList ListCases(FunctionDraft& draft, absl::Span<const SwitchCase> cases, ValueType type) {
  Cfg& cfg = draft.cfg();
  const ValueList list = cfg.AddList(cases.size());
  Vector<int64_t> numbers;
  for (const SwitchCase& item : cases) {
    const Value constant = draft.Constant(type, item.value);
    cfg.list(list)[numbers.size()] = constant;
    const Inst inst = cfg[constant];
    const bool is_signed = FactsOf(type).family == builder::Family::kSigned;
    numbers.push_back(is_signed ? inst.signed_value() : inst.unsigned_value());
  }
  std::ranges::sort(numbers);
  if (const int64_t* twice = std::ranges::adjacent_find(numbers); twice != numbers.end()) {
    draft.Fail("two cases have the value ", *twice);
  }
  return list;
}

}  // namespace

// ----- Calls -----

ValueRef FunctionBuilder::Call(SymbolRef function, absl::Span<const ValueRef> args) {
  if (!BeginInstruction(draft_, "Call")) return {};
  const builder::ModuleDraft& module = draft_->module();
  const GlobalId global = draft_->Use(function);
  if (module.module().globals[global].kind != GlobalKind::kFunction) {
    return draft_->Fail(module.Describe(global), " is not a function");
  }
  const Value callee = draft_->cfg().New({Op::kSymbol, builder::kHostPointer, global});
  return EmitCall(*draft_, callee, module.prototype(global), args);
}

ValueRef FunctionBuilder::CallIndirect(const FunctionType& type, ValueRef address,
                                       absl::Span<const ValueRef> args) {
  if (!BeginInstruction(draft_, "CallIndirect")) return {};
  const Value callee = draft_->Use(address, ValueType::kPtr, "the address");
  Prototype prototype;
  if (const char* fault = draft_->module().MakePrototype(type, prototype)) {
    return draft_->Fail(fault);
  }
  return EmitCall(*draft_, callee, prototype, args);
}

// ----- Blocks -----

BlockRef FunctionBuilder::NewBlock(std::string_view name) {
  return Begin(draft_, "NewBlock") ? draft_->NewBlock(name) : BlockRef();
}

BlockRef FunctionBuilder::CurrentBlock() const {
  return draft_ != nullptr ? draft_->current_block() : BlockRef();
}

void FunctionBuilder::SetBlock(BlockRef block) {
  if (Begin(draft_, "SetBlock")) draft_->set_current(draft_->Use(block, "the block"));
}

ValueRef FunctionBuilder::Phi(ValueType type) {
  return Begin(draft_, "Phi") && draft_->Expect(type) ? draft_->NewPhi(type) : ValueRef();
}

void FunctionBuilder::AddIncoming(ValueRef phi, BlockRef from, ValueRef value) {
  if (Begin(draft_, "AddIncoming")) draft_->AddIncoming(phi, from, value);
}

// ----- Terminators -----

void FunctionBuilder::Jump(BlockRef target) {
  if (!BeginInstruction(draft_, "Jump")) return;
  draft_->Terminate({Op::kJump, kVoid});
  draft_->AddEdge(target, "the target");
}

void FunctionBuilder::Branch(ValueRef condition, BlockRef if_true, BlockRef if_false) {
  if (!BeginInstruction(draft_, "Branch")) return;
  const Value test = draft_->Use(condition, ValueType::kBool, "the condition");
  draft_->Terminate({Op::kBranch, kVoid, test});
  draft_->AddEdge(if_true, "the first target");
  draft_->AddEdge(if_false, "the second target");
}

void FunctionBuilder::Switch(ValueRef value, absl::Span<const SwitchCase> cases,
                             BlockRef otherwise) {
  if (!BeginInstruction(draft_, "Switch")) return;
  const builder::Operand x = draft_->Use(value, "the value");
  if (!x.facts().is_integer()) draft_->Fail("the value is ", NameOf(x.type), ", not an integer");
  if (!draft_->ok()) return;
  draft_->Terminate({Op::kSwitch, kVoid, x.value, ListCases(*draft_, cases, x.type)});
  draft_->AddEdge(otherwise, "the default target");
  for (const SwitchCase& item : cases) draft_->AddEdge(item.target, "a case's target");
}

void FunctionBuilder::Return(ValueRef value) {
  if (!BeginInstruction(draft_, "Return")) return;
  const Value result = draft_->Use(value, draft_->prototype().result, "the result");
  draft_->Terminate({Op::kReturn, kVoid, {}, draft_->cfg().AddList({&result, 1})});
}

void FunctionBuilder::Return() {
  if (!BeginInstruction(draft_, "Return")) return;
  if (const ValueType result = draft_->prototype().result; result != ValueType::kVoid) {
    draft_->Fail("the function must return ", NameOf(result));
  }
  draft_->Terminate({Op::kReturn, kVoid, {}, ValueList::kEmpty});
}

void FunctionBuilder::Trap() {
  if (!BeginInstruction(draft_, "Trap")) return;
  draft_->Emit({Op::kTrap, kVoid});
  draft_->Terminate({Op::kUnreachable, kVoid});
}

}  // namespace floe
