// The builder's calls, blocks and terminators.

#include <algorithm>
#include <string_view>

#include "src/input/builder/build.h"
#include "src/input/builder/conversions.h"
#include "src/input/builder/function_draft.h"
#include "src/ir/limits.h"

namespace floe::builder {
namespace {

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
                  std::span<const ValueRef> args) {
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
    const Operand arg = draft.Use(args[i], "an argument");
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
ValueList ListCases(FunctionDraft& draft, std::span<const SwitchCase> cases, ValueType type) {
  Cfg& cfg = draft.cfg();
  const ValueList list = cfg.AddList(cases.size());
  Vector<int64_t> numbers;
  for (const SwitchCase& item : cases) {
    const Value constant = draft.Constant(type, item.value);
    cfg.list(list)[numbers.size()] = constant;
    const Inst inst = cfg[constant];
    const bool is_signed = FactsOf(type).family == Family::kSigned;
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

ValueRef BuildCall(FunctionDraft& draft, SymbolRef function, std::span<const ValueRef> args) {
  if (!draft.BeginInstruction("Call")) return {};
  const ModuleDraft& module = draft.module();
  const GlobalId global = draft.Use(function);
  if (module.module().globals[global].kind != GlobalKind::kFunction) {
    return draft.Fail(module.Describe(global), " is not a function");
  }
  const Value callee = draft.cfg().New({Op::kSymbol, kHostPointer, global});
  return EmitCall(draft, callee, module.prototype(global), args);
}

ValueRef BuildCallIndirect(FunctionDraft& draft, const FunctionTypeView& type, ValueRef address,
                           std::span<const ValueRef> args) {
  if (!draft.BeginInstruction("CallIndirect")) return {};
  const Value callee = draft.Use(address, ValueType::kPtr, "the address");
  Prototype prototype;
  if (const char* fault = draft.module().MakePrototype(type, prototype)) {
    return draft.Fail(fault);
  }
  return EmitCall(draft, callee, prototype, args);
}

// ----- Blocks -----

BlockRef BuildNewBlock(FunctionDraft& draft, std::string_view name) {
  return draft.Begin("NewBlock") ? draft.NewBlock(name) : BlockRef();
}

void BuildSetBlock(FunctionDraft& draft, BlockRef block) {
  if (draft.Begin("SetBlock")) draft.set_current(draft.Use(block, "the block"));
}

void BuildSetLocation(FunctionDraft& draft, std::string_view file, uint32_t line, uint32_t column) {
  if (!draft.Begin("SetLocation")) return;
  if (file.empty() || file.find('\0') != file.npos) {
    draft.Fail("the file's name is empty, or holds a zero byte");
  } else {
    draft.SetLocation(file, line, column);
  }
}

ValueRef BuildPhi(FunctionDraft& draft, ValueType type) {
  return draft.Begin("Phi") && draft.Expect(type) ? draft.NewPhi(type) : ValueRef();
}

void BuildAddIncoming(FunctionDraft& draft, ValueRef phi, BlockRef from, ValueRef value) {
  if (draft.Begin("AddIncoming")) draft.AddIncoming(phi, from, value);
}

// ----- Terminators -----

void BuildJump(FunctionDraft& draft, BlockRef target) {
  if (!draft.BeginInstruction("Jump")) return;
  draft.Terminate({Op::kJump, kVoid});
  draft.AddEdge(target, "the target");
}

void BuildBranch(FunctionDraft& draft, ValueRef condition, BlockRef if_true, BlockRef if_false) {
  if (!draft.BeginInstruction("Branch")) return;
  const Value test = draft.Use(condition, ValueType::kBool, "the condition");
  draft.Terminate({Op::kBranch, kVoid, test});
  draft.AddEdge(if_true, "the first target");
  draft.AddEdge(if_false, "the second target");
}

void BuildSwitch(FunctionDraft& draft, ValueRef value, std::span<const SwitchCase> cases,
                 BlockRef otherwise) {
  if (!draft.BeginInstruction("Switch")) return;
  const Operand x = draft.Use(value, "the value");
  if (!x.facts().is_integer()) draft.Fail("the value is ", NameOf(x.type), ", not an integer");
  if (!draft.ok()) return;
  draft.Terminate({Op::kSwitch, kVoid, x.value, ListCases(draft, cases, x.type)});
  draft.AddEdge(otherwise, "the default target");
  for (const SwitchCase& item : cases) draft.AddEdge(item.target, "a case's target");
}

void BuildReturn(FunctionDraft& draft, ValueRef value) {
  if (!draft.BeginInstruction("Return")) return;
  const Value result = draft.Use(value, draft.prototype().result, "the result");
  draft.Terminate({Op::kReturn, kVoid, {}, draft.cfg().AddList({&result, 1})});
}

void BuildReturnVoid(FunctionDraft& draft) {
  if (!draft.BeginInstruction("Return")) return;
  if (const ValueType result = draft.prototype().result; result != ValueType::kVoid) {
    draft.Fail("the function must return ", NameOf(result));
  }
  draft.Terminate({Op::kReturn, kVoid, {}, ValueList::kEmpty});
}

void BuildTrap(FunctionDraft& draft) {
  if (!draft.BeginInstruction("Trap")) return;
  draft.Emit({Op::kTrap, kVoid});
  draft.Terminate({Op::kUnreachable, kVoid});
}

}  // namespace floe::builder
