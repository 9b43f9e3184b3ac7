// What the printer and the parser agree on: the words, and what each operation's fields hold.

#ifndef FLOE_SRC_IR_TEXT_SYNTAX_H_
#define FLOE_SRC_IR_TEXT_SYNTAX_H_

#include <span>
#include <string_view>

#include "src/ir/cfg.h"

namespace floe::syntax {

// The names of an enumeration's values, in order. A default that goes unwritten has an empty one.
using Names = std::span<const std::string_view>;

inline constexpr std::string_view kOps[] = {
#define FLOE_OP(name, text, ...) text,
#include "src/ir/ops.def"
#undef FLOE_OP
};
inline constexpr std::string_view kIntFlagBits[] = {"nuw", "nsw", "exact", "disjoint"};
inline constexpr std::string_view kIntPredicates[] = {"eq",  "ne",  "ult", "uge", "ugt",
                                                      "ule", "slt", "sge", "sgt", "sle"};
inline constexpr std::string_view kFloatPredicates[] = {
    "never", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "always"};
inline constexpr std::string_view kMathFunctions[] = {
    "sin",  "cos",  "tan",   "asin",   "acos",    "atan",  "atan2", "sinh",
    "cosh", "tanh", "exp",   "exp2",   "exp10",   "log",   "log2",  "log10",
    "pow",  "powi", "ldexp", "lround", "llround", "lrint", "llrint"};
inline constexpr std::string_view kOrderings[] = {"",        "relaxed", "acquire",
                                                  "release", "acq_rel", "seq_cst"};
inline constexpr std::string_view kRmwOps[] = {
    "xchg", "add",       "sub",       "and",       "nand",     "or",       "xor",
    "smax", "smin",      "umax",      "umin",      "fadd",     "fsub",     "fmax",
    "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum"};
inline constexpr std::string_view kWeightSources[] = {"", "guessed"};
inline constexpr std::string_view kExtensions[] = {"", "zeroext", "signext"};
inline constexpr std::string_view kConventions[] = {"", "arm_base"};
inline constexpr std::string_view kBuiltinKinds[] = {"intrinsic", "asm", "intel_asm"};
inline constexpr std::string_view kTailKinds[] = {"", "tail", "musttail"};
inline constexpr std::string_view kClauseKinds[] = {"catch", "filter", "cleanup"};
inline constexpr std::string_view kGlobalKinds[] = {"declare", "variable", "alias", "ifunc",
                                                    "label"};
inline constexpr std::string_view kLinkages[] = {"", "weak", "common", "internal", "private"};
inline constexpr std::string_view kVisibilities[] = {"", "hidden", "protected"};
inline constexpr std::string_view kTlsModels[] = {"", "general_dynamic", "local_dynamic",
                                                  "initial_exec", "local_exec"};

// A word that is present when a member is true.
template <typename Owner>
struct Flag {
  std::string_view name;
  bool Owner::* member;
};

inline constexpr Flag<ArgAttributes> kArgFlags[] = {{"sret", &ArgAttributes::is_sret},
                                                    {"noalias", &ArgAttributes::is_noalias},
                                                    {"lower_half", &ArgAttributes::is_lower_half}};
inline constexpr Flag<CallSite> kCallFlags[] = {
    {"noreturn", &CallSite::never_returns}, {"returns_twice", &CallSite::returns_twice},
    {"cold", &CallSite::is_cold},           {"square_root", &CallSite::is_square_root},
    {"bcmp", &CallSite::is_bcmp},           {"unwinds", &CallSite::unwinds}};
inline constexpr Flag<Global> kGlobalFlags[] = {{"dso_local", &Global::is_dso_local},
                                                {"constant", &Global::is_constant},
                                                {"unnamed_addr", &Global::is_unnamed_addr}};
inline constexpr Flag<FunctionAttributes> kFunctionFlags[] = {
    {"frame_pointer", &FunctionAttributes::keeps_frame_pointer},
    {"no_red_zone", &FunctionAttributes::forbids_red_zone},
    {"optsize", &FunctionAttributes::optimizes_for_size}};

constexpr bool HasWeightSource(Op op) { return op == Op::kBranch || op == Op::kJumpTable; }
constexpr bool HasRmwOp(Op op) { return op == Op::kAtomicRmw || op == Op::kAtomicRmwPair; }
constexpr bool HasNumberList(Op op) { return op == Op::kShuffle || op == Op::kJumpTable; }

// Where field c is an enumerator, which is written before the operands, its names.
constexpr Names ChoicesOf(Op op) {
  switch (op) {
    case Op::kICmp:
    case Op::kAssume:
    case Op::kCmpWide: return kIntPredicates;
    case Op::kFCmp: return kFloatPredicates;
    case Op::kMath: return kMathFunctions;
    case Op::kReduce:
    case Op::kStrict: return kOps;
    default: return {};
  }
}

// Whether the field (0 for a) is a plain number, which is written after the operands.
constexpr bool IsNumberField(Op op, unsigned field) {
  using enum Op;
  switch (op) {
    case kStrict:
    case kFrameAddress:
    case kTypeNumber:
    case kReturnAddress: return field == 0;
    case kResult:
    case kOffset: return field == 1;
    case kPrefetch: return field >= 1;
    case kCtlz:
    case kCttz:
    case kIsFpClass:
    case kExtractField:
    case kInsertField:
    case kZExtHalf:
    case kSExtHalf:
    case kNarrow:
    case kFpExtHalf:
    case kSiToFpHalf:
    case kIndex:
    case kAlloca:
    case kSegmentLoad:
    case kLifetime:
    case kObjectSize:
    case kTrap: return field == 2;
    default: return false;
  }
}

// The type that a bare literal has as operand `i`. Void where it takes that of the other operands.
inline Type ImpliedType(const Cfg& cfg, Op op, unsigned i) {
  using enum Op;
  switch (op) {
    case kSelect:
    case kBranch: return i == 0 ? kI1 : kVoid;
    case kExtractLane: return i == 1 ? kI32 : kVoid;
    case kSetRoundingMode: return kI32;
    case kInsertLane: return i == 2 ? kI32 : kVoid;
    case kReturn: return cfg.result_type() == kTuple ? kVoid : cfg.result_type();
    case kMemSet:
    case kMemSetInline: return i == 1 ? kI8 : cfg.pointer_type();
    case kOffset:
    case kIndex:
    case kMemCopy:
    case kMemCopyInline:
    case kSegmentLoad:
    case kMemMove:
    case kAlloca:
    case kJumpTable: return cfg.pointer_type();
    default: return i == 0 && (HasAccess(op) || op == kCall) ? cfg.pointer_type() : kVoid;
  }
}

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsNameCharacter(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.';
}

}  // namespace floe::syntax

#endif  // FLOE_SRC_IR_TEXT_SYNTAX_H_
