// Calls and their signatures.

#include <algorithm>
#include <string>
#include <utility>

#include "src/input/bitcode/body/body_reader.h"
#include "src/ir/library.h"
#include "src/ir/limits.h"

namespace floe::bitcode {
namespace {

// The flags of a call record, around its calling convention.
constexpr uint64_t kTail = 1, kMustTail = 1 << 14, kNoTail = 1 << 16, kHasFastMath = 1 << 17;
constexpr uint32_t ConventionOf(uint64_t flags) { return flags >> 1 & 1023; }

// fastcc and coldcc leave the choice to the code generator.
enum Convention : uint8_t { kC = 0, kFast = 8, kCold = 9, kAapcs = 67, kAapcsVfp = 68, kSysV = 78 };
constexpr uint32_t kInterrupt = 83;

ArgAttributes Merged(ArgAttributes call, const ArgAttributes& callee) {
  if (call.extension == Extension::kNone) call.extension = callee.extension;
  call.is_sret |= callee.is_sret;
  call.is_noalias |= callee.is_noalias;
  if (!call.is_byval) {
    call.is_byval = callee.is_byval;
    call.byval_size = callee.byval_size;
    call.align_log2 = std::max(call.align_log2, callee.align_log2);
  }
  return call;
}

bool IsFromLibrary(const Cfg& cfg, const Symbol& callee, const AttributeList& caller) {
  const Global& global = cfg.module().globals[callee.global];
  return callee.attributes != nullptr && !global.is_defined &&
         global.linkage == Linkage::kExternal && !callee.attributes->distrusts_library &&
         !caller.distrusts_library;
}

}  // namespace

Signature BodyReader::SignatureOf(const LlvmType& type, const AttributeList& attributes,
                                  uint32_t convention) {
  if (!attributes.refusal.empty()) errors_.Unsupported(attributes.refusal);
  if (convention == kInterrupt) {
    errors_.Unsupported("calling convention x86_intrcc, from __attribute__((interrupt))");
  } else if (convention != kC && convention != kFast && convention != kCold &&
             convention != kAapcs && convention != kAapcsVfp && convention != kSysV) {
    errors_.Unsupported("calling convention", std::to_string(convention));
  }
  return {.args = attributes.args,
          .result_extension = attributes.result_extension,
          .convention = convention == kAapcs ? CallingConvention::kArmBase : CallingConvention::kC,
          .is_variadic = type.is_variadic,
          .num_named = static_cast<uint16_t>(type.is_variadic ? type.count : 0)};
}

void BodyReader::CheckPointerArguments(const Signature& signature, std::span<const Value> values) {
  for (size_t i = 0; i < std::min(signature.args.size(), values.size()); ++i) {
    if (signature.args[i].is_sret || signature.args[i].is_byval) Checked(values[i], pointer_type_);
  }
}

void BodyReader::ReadCall() {
  const AttributeList& attributes = tables_.attributes.At(record_.Take(), errors_);
  const uint64_t flags = record_.Take();
  const uint64_t fast_math = (flags & kHasFastMath) != 0 ? record_.Take() : 0;
  const bool may_jump = (flags & kTail) != 0 && !own_attributes_->function.forbids_tail_calls;
  const TailKind tail = (flags & kMustTail) != 0 ? TailKind::kMust
                        : may_jump               ? TailKind::kMay
                                                 : TailKind::kNone;
  ReadCallee(attributes, ConventionOf(flags), fast_math,
             {.tail = tail, .forbids_tail_call = (flags & kNoTail) != 0});
}

// The records of a call and of an invoke end alike: a function's type, the callee, the arguments.
void BodyReader::ReadCallee(const AttributeList& attributes, uint32_t convention,
                            uint64_t fast_math, CallSite site) {
  const LlvmType& type = TakeType();
  if (!errors_.Expect(type.kind == LlvmType::Kind::kFunction, "bad function type")) return;
  const bool has_operand_bundle = std::exchange(has_operand_bundle_, false);

  if (attributes.forbids_merging) cfg_->set_keeps_duplicates();
  const uint32_t number = TakeValueNumber();
  if (number < tables_.symbols.size() && tables_.symbols[number].global == kNo<GlobalId>) {
    const Symbol& callee = tables_.symbols[number];
    errors_.Expect(&type == callee.type, "an intrinsic is called with the wrong type");
    return ReadIntrinsicCall(callee, attributes, fast_math);
  }
  if (const Constant* callee = number < tables_.symbols.size() ? nullptr : FindConstant(number);
      callee != nullptr && callee->is_asm()) {
    return ReadAsmCall(*callee, type, attributes);
  }
  if (has_operand_bundle) return errors_.Unsupported("operand bundle");
  const Value callee =
      Checked(ValueOf(number, number < next_number_ ? kVoid : TakeValueType()), pointer_type_);
  TakeArguments(type);

  site.signature = SignatureOf(type, attributes, convention);
  site.never_returns = attributes.never_returns;
  site.returns_twice = attributes.returns_twice;
  site.is_cold = attributes.is_cold;
  site.never_unwinds = attributes.never_unwinds;
  LearnEffects(attributes, site);
  site.inlining = attributes.function.inlining;
  site.is_untracked = attributes.function.is_untracked;
  const Type result =
      type.element->kind == LlvmType::Kind::kVoid ? kVoid : ValueType(*type.element);
  const Inst target = InstOf(callee);
  LibraryFunction library = LibraryFunction::kUnknown;
  if (target.op() == Op::kSymbol && target.b<uint32_t>() == 0 &&
      target.a<uint32_t>() < tables_.value_numbers.size()) {
    const Symbol& symbol = tables_.symbol(target.a<GlobalId>());
    MergeCallee(symbol, type, site);
    const bool is_root =
        (result == kF64 && symbol.name == "sqrt") || (result == kF32 && symbol.name == "sqrtf");
    const bool is_bcmp = symbol.name == "bcmp";
    if ((is_root || is_bcmp || symbol.library != LibraryFunction::kUnknown) &&
        !attributes.distrusts_library && IsFromLibrary(*cfg_, symbol, *own_attributes_)) {
      site.is_square_root = is_root;
      site.is_bcmp = is_bcmp;
      library = symbol.library;
    }
  }
  CheckPointerArguments(site.signature, operands_);
  const Value call =
      cfg_->Append({Op::kCall, result, callee, cfg_->AddList(operands_), cfg_->AddCallSite(site)});
  if (library != LibraryFunction::kUnknown && errors_.ok())
    NoteLibraryCall(*cfg_, InstOf(call), library);
  if (!result.is_void()) Define(call);
}

void BodyReader::LearnEffects(const AttributeList& attributes, CallSite& site) const {
  if (!tables_.keeps_hints) return;
  site.effects.Narrow(attributes.function.effects);
  site.returns_nonnull |= attributes.returns_nonnull;
  site.returns_new_object |= attributes.returns_new_object;
  if (attributes.size_arguments[0] != 0) site.size_arguments = attributes.size_arguments;
}

void BodyReader::TakeArguments(const LlvmType& type) {
  operands_.clear();
  if (!errors_.Expect(type.count <= record_.remaining(), "a call has too few arguments")) return;
  for (const LlvmType::Field& param : type.fields) {
    operands_.push_back(TakeValue(ValueType(*param.type)));
  }
  while (type.is_variadic && record_.remaining() != 0) operands_.push_back(TakeValue());
  if (operands_.size() > kMaxArguments) errors_.PastLimit("the number of arguments", kMaxArguments);
}

// What the callee says of its arguments counts only if it is called with its own type.
void BodyReader::MergeCallee(const Symbol& callee, const LlvmType& type, CallSite& site) {
  if (callee.attributes == nullptr) return;
  const AttributeList& attributes = *callee.attributes;
  site.never_returns |= attributes.never_returns;
  site.returns_twice |= attributes.returns_twice;
  site.is_cold |= attributes.is_cold;
  site.never_unwinds |= attributes.never_unwinds;
  site.inlining = std::max(site.inlining, attributes.function.inlining);
  site.is_untracked |= attributes.function.is_untracked;
  if (attributes.notice) site.notice = &*attributes.notice;
  if (attributes.forbids_merging) cfg_->set_keeps_duplicates();
  if (callee.type != &type) return;
  LearnEffects(attributes, site);
  if (!attributes.refusal.empty()) errors_.Unsupported(attributes.refusal);

  Signature& signature = site.signature;
  if (signature.result_extension == Extension::kNone) {
    signature.result_extension = attributes.result_extension;
  }
  if (signature.args.empty()) {
    signature.args = attributes.args;
    return;
  }
  const Signature declared = {.args = attributes.args};
  const auto merged = [&](uint32_t i) { return Merged(signature.arg(i), declared.arg(i)); };
  const uint32_t count = operands_.size();
  uint32_t i = 0;
  while (i < count && merged(i) == signature.arg(i)) ++i;
  if (i == count) return;
  const std::span<ArgAttributes> args = cfg_->arena().NewArray<ArgAttributes>(count);
  for (i = 0; i < count; ++i) args[i] = merged(i);
  signature.args = args;
}

}  // namespace floe::bitcode
