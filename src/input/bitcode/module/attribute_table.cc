#include "src/input/bitcode/module/attribute_table.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "src/ir/limits.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::bitcode {
namespace {

using Group = AttributeTable::Group;

constexpr uint32_t kResultPosition = 0;  // The arguments follow it.
constexpr uint32_t kFunctionPosition = ~uint32_t{0};

// The attribute `memory` has two bits for each kind of place: it may be read, and written. The
// arguments' objects come first, and then what the module can't name. What an integer argument
// points at is elsewhere to LLVM, but an argument's object here.
uint8_t EffectsOfMemory(uint64_t bits) {
  constexpr uint64_t kRead = 0x5555555555555555;
  bits &= LowMask(56);  // Since LLVM 21, the top byte is the encoding's version.
  unsigned kinds = Effects::kNeverEnds;
  if ((bits & 1) != 0) kinds |= Effects::kReadsArguments;
  if ((bits & 2) != 0) kinds |= Effects::kWritesArguments;
  if ((bits & 12) == 4 || (bits >> 4 & kRead) != 0) kinds |= Effects::kReads;
  if ((bits >> 4 & ~kRead) != 0) kinds |= Effects::kWrites;
  if ((bits >> 2 & ~kRead) != 0) kinds |= Effects::kChangesLibrary;
  return kinds;
}

// The attribute `allocsize` numbers one argument in its upper half, and maybe one in its lower.
std::array<uint8_t, 2> SizeArguments(uint64_t bits) {
  const uint32_t first = (bits >> 32) + 1;
  const uint32_t second = bits + 1;
  if (first == 0 || std::max(first, second) > UINT8_MAX) return {};
  return {static_cast<uint8_t>(first), static_cast<uint8_t>(second)};
}

// How an attribute is written.
enum class Form : uint64_t {
  kFlag = 0,
  kNumber = 1,
  kText = 3,
  kTextPair = 4,
  kNoType = 5,
  kType = 6,
  kRange = 7,
  kRangeList = 8,
};

// By their numbers in bitcode, from 1.
// clang-format off
constexpr std::string_view kKeywords[] = {
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
    "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind",
    "noredzone", "noreturn", "nounwind", "optsize", "readnone", "readonly", "returned",
    "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
    "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable",
    "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself", "swifterror",
    "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize", "writeonly",
    "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing",
    "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree", "nosync",
    "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
    "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync",
    "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",
    "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern",
    "skipprofile", "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
    "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable",
    "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison",
};
// clang-format on

// The values with which a string attribute withdraws its request.
constexpr std::string_view kNegatives[] = {"false", "none", "skip"};

// Of "all-gpr-arg" and its kin.
ZeroedRegisters ParseZeroedRegisters(std::string_view choice) {
  return {.any = true,
          .only_used = choice.starts_with("used"),
          .only_integers = choice.find("-gpr") != choice.npos,
          .only_arguments = choice.ends_with("-arg")};
}

class GroupReader {
 public:
  GroupReader(Record& record, const TypeTable& types, Arena& arena, FirstError& errors)
      : record_(record), types_(types), arena_(arena), errors_(errors) {}

  Group Read(std::string_view producer) {
    group_.position = record_.Take();
    while (record_.remaining() != 0 && errors_.ok()) ReadAttribute(producer);
    group_.align_log2 = group_.pointee.align_log2 = align_log2_.value_or(0);
    if (group_.arg.is_byval && align_log2_) group_.arg.align_log2 = *align_log2_;
    if (stack_align_log2_) group_.arg.align_log2 = *stack_align_log2_;
    std::string_view& features = group_.own.function.features;
    if (uses_soft_float_) features = arena_.CopyText(Concat(features, ",+soft-float"));
    if (const Verdict* refused = FindRefusedFeature(features)) Refuse(*refused);
    group_.own.instrumentation = arena_.Copy(instrumentation_);
    return group_;
  }

 private:
  void ReadAttribute(std::string_view producer) {
    const auto form = static_cast<Form>(record_.Take());
    if (form == Form::kText || form == Form::kTextPair) {
      const std::string key = TakeTerminatedText();
      return ApplyText(key, form == Form::kTextPair ? TakeTerminatedText() : "");
    }
    const uint64_t number = record_.Take();
    if (number - 1 >= std::size(kKeywords)) {
      return errors_.UnknownRecord("attribute", number, producer);
    }
    const Verdict& key = Judge(Subject::kKeyword, kKeywords[number - 1]);
    switch (form) {
      case Form::kFlag:
      case Form::kNoType: return ApplyKeyword(key, 0);
      case Form::kNumber:
      case Form::kType: return ApplyKeyword(key, record_.Take());
      case Form::kRange: return SkipRanges(1);
      case Form::kRangeList: return SkipRanges(record_.Take());
      default: return errors_.UnknownRecord("attribute", static_cast<uint64_t>(form), producer);
    }
  }

  std::string TakeTerminatedText() {
    std::string text;
    while (const uint64_t character = record_.Take()) text.push_back(static_cast<char>(character));
    return text;
  }

  // Bounds wider than 64 bits follow their two word counts, which share an operand.
  void SkipRanges(uint64_t count) {
    const bool is_wide = record_.Take() > 64;
    for (; count != 0 && record_.remaining() != 0; --count) {
      const uint64_t counts = is_wide ? record_.Take() : 2;
      uint64_t words = (counts >> 32) + (counts & LowMask(32));
      for (; words != 0 && record_.remaining() != 0; --words) record_.Take();
    }
  }

  void ApplyKeyword(const Verdict& verdict, uint64_t value) {
    using enum Request;
    ArgAttributes& arg = group_.arg;
    OwnAttributes& own = group_.own;
    uint8_t& kinds = own.function.effects.kinds;
    switch (verdict.request) {
      case kAlign: align_log2_ = AlignmentOf(value); break;
      case kAlignStack:
        stack_align_log2_ = own.function.stack_align_log2 = AlignmentOf(value);
        errors_.Expect(value <= kMaxStackAlignment, "bad alignment");
        own.function.realigns_stack = true;
        break;
      case kByValue: PassByValue(types_.At(value, errors_)); break;
      case kElementType:
        group_.pointee_size = std::min<uint64_t>(types_.At(value, errors_).size, UINT32_MAX);
        break;
      case kNoAlias: arg.is_noalias = true; break;
      case kStructReturn: arg.is_sret = true; break;
      case kSignExtend: arg.extension = Extension::kSign; break;
      case kZeroExtend: arg.extension = Extension::kZero; break;
      case kNoReturn: own.never_returns = true; break;
      case kReturnsTwice: own.returns_twice = true; break;
      case kCold: own.is_cold = true; break;
      case kDistrustLibrary: own.distrusts_library = true; break;
      case kStrictFloats: own.distrusts_library = own.function.has_strict_floats = true; break;
      case kInlineHint: Steer(Inlining::kHinted); break;
      case kAlwaysInline: Steer(Inlining::kAlways); break;
      case kNoInline: Steer(Inlining::kNever); break;
      case kNoOptimizing: own.function.forbids_optimizing = true; break;
      case kNoUnwind: own.never_unwinds = true; break;
      case kNoAccess: kinds &= Effects::kNeverEnds; break;
      case kNoWrites: kinds &= ~Effects::kWrites; break;
      case kArgumentMemory: kinds &= EffectsOfMemory(3); break;
      case kMemoryEffects: kinds &= EffectsOfMemory(value); break;
      case kWillReturn: kinds &= ~Effects::kNeverEnds; break;
      case kCaptures: group_.is_captured = value != 0; break;
      case kAllocationSize: own.size_arguments = SizeArguments(value); break;
      case kDereferenceable: group_.pointee.bytes = std::min<uint64_t>(value, INT32_MAX); break;
      case kNonNull: group_.pointee.is_nonnull = true; break;
      case kNullIsValid: group_.is_null_valid = true; break;
      case kInferred: own.is_inferred = true; break;
      case kNoMerge: own.forbids_merging = true; break;
      case kNoPlt: own.avoids_plt = true; break;
      case kNoBranchTracking: own.function.is_untracked = true; break;
      case kNoImplicitFloat: own.function.forbids_implicit_floats = true; break;
      case kOptimizeForSize: own.function.optimizes_for_size = true; break;
      case kNoRedZone: own.function.forbids_red_zone = true; break;
      case kProtectArrays: Protect(StackProtection::kArrays); break;
      case kProtectStrongly: Protect(StackProtection::kStrong); break;
      case kProtectAlways: Protect(StackProtection::kAlways); break;
      case kRefused: Refuse(verdict); break;
      default: break;
    }
  }

  void ApplyText(std::string_view key, std::string_view value) {
    using enum Request;
    constexpr std::string_view kNoBuiltin = "no-builtin";
    const Verdict& verdict =
        Judge(Subject::kAttribute, key.starts_with(kNoBuiltin) ? kNoBuiltin : key);
    OwnAttributes& own = group_.own;
    FunctionAttributes& function = own.function;
    const bool is_on = std::ranges::count(kNegatives, value) == 0;
    const auto text = [&] { return arena_.CopyText(value); };
    switch (verdict.request) {
      case kCpu: function.cpu = text(); break;
      case kFeatures: function.features = text(); break;
      case kSoftFloat: uses_soft_float_ = is_on; break;
      case kFramePointer: function.keeps_frame_pointer = is_on; break;
      case kRealignStack: function.realigns_stack = true; break;
      case kSaveAllRegisters: function.saves_all_registers = true; break;
      case kNoJumpTables: function.forbids_jump_tables = is_on; break;
      case kZeroRegisters:
        if (is_on) function.zeroed = ParseZeroedRegisters(value);
        break;
      case kDistrustLibrary: own.distrusts_library = function.forbids_builtins = true; break;
      case kVectorWidth: function.prefers_narrow_vectors = value == "128"; break;
      case kNoTailCalls: function.forbids_tail_calls = is_on; break;
      case kTrapFunction: own.trap_function = text(); break;
      case kErrorIfCalled: own.notice = {true, text()}; break;
      case kWarnIfCalled:
        if (!own.notice) own.notice = {false, text()};
        break;
      case kTextSection: own.sections[IndexOf(Storage::kText)] = text(); break;
      case kReadOnlySection: own.sections[IndexOf(Storage::kReadOnly)] = text(); break;
      case kRelroSection: own.sections[IndexOf(Storage::kRelro)] = text(); break;
      case kDataSection: own.sections[IndexOf(Storage::kData)] = text(); break;
      case kBssSection: own.sections[IndexOf(Storage::kBss)] = text(); break;
      case kEntryHook:
      case kExitHook:
      case kFentry:
      case kLateEntryHook:
      case kLateExitHook:
      case kPatchableEntry:
      case kPatchablePrefix:
      case kPatchableSection:
      case kXRayChoice:
      case kXRayIgnoreLoops:
      case kXRayLogArgument:
      case kXRaySkipEntry:
      case kXRaySkipExit:
      case kXRayThreshold:
        if (std::ranges::count(instrumentation_, verdict.request, &TextAttribute::request) == 0)
          instrumentation_.push_back({verdict.request, text()});
        break;
      case kRefused:
        if (is_on) Refuse(verdict);
        break;
      default: break;
    }
  }

  uint8_t AlignmentOf(uint64_t bytes) {
    return errors_.Expect(bytes != 0 && bytes <= uint64_t{1} << 32, "bad alignment") ? Log2(bytes)
                                                                                     : 0;
  }

  // Only an argument's attributes, and one of a function's, matter to its callers.
  void Refuse(const Verdict& verdict) {
    if (group_.position != kFunctionPosition || verdict.name == "no_callee_saved_registers") {
      group_.refusal = arena_.CopyText(verdict.Describe());
    } else if (group_.own.refused_in_body == nullptr) {
      group_.own.refused_in_body = &verdict;
    }
  }

  void Steer(Inlining choice) {
    group_.own.function.inlining = std::max(group_.own.function.inlining, choice);
  }

  void Protect(StackProtection level) {
    StackProtection& protection = group_.own.function.protection;
    protection = std::max(protection, level);
  }

  void PassByValue(const LlvmType& type) {
    if (!type.is_sized) group_.refusal = type.refusal;
    if (type.size > kMaxFrameBytes) group_.refusal = "byval argument larger than a frame";
    group_.arg.is_byval = true;
    group_.arg.byval_size = type.size;
    group_.arg.align_log2 = type.alignment.abi;
  }

  Record& record_;
  const TypeTable& types_;
  Arena& arena_;
  FirstError& errors_;
  Group group_;
  std::optional<uint8_t> align_log2_;
  std::optional<uint8_t> stack_align_log2_;
  bool uses_soft_float_ = false;
  Vector<TextAttribute> instrumentation_;
};

// What a list promises of the result and of the first arguments. Its groups come in any order.
class Promises {
 public:
  void Add(const Group& group) {
    if (group.position == kResultPosition) result_ = &group;
    is_null_valid_ |= group.is_null_valid;
    copies_argument_ |= group.arg.is_byval;
    const uint32_t i = group.position - 1;
    if (i >= pointees_.size()) return;
    if (!group.is_captured) effects_.captured &= ~ArgumentBit(i);
    if (!group.own.function.effects.has_any(Effects::kWrites)) effects_.written &= ~ArgumentBit(i);
    if (group.pointee.bytes == 0 && !group.pointee.is_nonnull) return;
    pointees_[i] = group.pointee;
    num_pointees_ = std::max(num_pointees_, i + 1);
  }

  void WriteTo(AttributeList& list, Arena& arena) const {
    list.function.effects.Narrow(effects_);
    if (copies_argument_) list.function.effects.kinds |= Effects::kReadsArguments;
    // The optimiser takes it that what can be read is not at null.
    if (!is_null_valid_)
      list.function.pointees = arena.Copy(std::span(pointees_).first(num_pointees_));
    list.returns_nonnull = result_ != nullptr && result_->pointee.is_nonnull;
    list.returns_new_object = result_ != nullptr && result_->arg.is_noalias;
  }

 private:
  const Group* result_ = nullptr;
  Effects effects_;
  bool copies_argument_ = false;
  bool is_null_valid_ = false;
  std::array<Pointee, std::numeric_limits<ArgumentSet>::digits - 1> pointees_ = {};
  uint32_t num_pointees_ = 0;
};

void AddGroup(const Group& group, AttributeList& list, Vector<ArgAttributes>& args,
              Vector<uint32_t>& pointee_sizes, FirstError& errors) {
  if (!group.refusal.empty()) list.refusal = group.refusal;
  if (group.position == kFunctionPosition) {
    static_cast<OwnAttributes&>(list) = group.own;
  } else if (group.position == kResultPosition) {
    list.result_extension = group.arg.extension;
  } else if (group.position > kMaxArguments) {
    errors.PastLimit("the number of arguments", kMaxArguments);
  } else {
    const uint32_t i = group.position - 1;
    if (i < list.pointee_align_log2.size()) list.pointee_align_log2[i] = group.align_log2;
    if (group.pointee_size != 0 && i < kMaxAsmOperands) {
      if (i >= pointee_sizes.size()) pointee_sizes.resize(i + 1);
      pointee_sizes[i] = group.pointee_size;
    }
    if (group.arg == kPlainArg) return;
    if (i >= args.size()) args.resize(i + 1);
    args[i] = group.arg;
  }
}

}  // namespace

bool IsHelperName(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

void AttributeTable::ReadGroups(const Stream& stream, const Block& block, const TypeTable& types,
                                Arena& arena, FirstError& errors) {
  Record record;
  for (Cursor cursor(stream, block, errors); cursor.NextRecord(record);) {
    Group& group = groups_[record.Take()];
    group = GroupReader(record, types, arena, errors).Read(stream.producer);
    const std::string_view name = group.own.trap_function;
    if (name.empty() || std::ranges::count(trap_functions_, name) != 0) continue;
    if (!IsHelperName(name)) return errors.Unsupported("name of a trap function:", name);
    if (trap_functions_.size() == kMaxTrapFunctions)
      return errors.PastLimit("the number of trap functions", kMaxTrapFunctions);
    trap_functions_.push_back(name);
  }
}

void AttributeTable::ReadLists(const Stream& stream, const Block& block, Arena& arena,
                               FirstError& errors) {
  Record record;
  Vector<ArgAttributes> args;
  Vector<uint32_t> pointee_sizes;
  for (Cursor cursor(stream, block, errors); cursor.NextRecord(record);) {
    AttributeList& list = lists_.emplace_back();
    args.clear();
    pointee_sizes.clear();
    Promises promises;
    for (const uint64_t id : record.TakeRest()) {
      const auto group = groups_.find(id);
      if (!errors.Expect(group != groups_.end(), "bad attribute group number")) return;
      AddGroup(group->second, list, args, pointee_sizes, errors);
      promises.Add(group->second);
    }
    promises.WriteTo(list, arena);
    // Each argument of a real call or function takes some bits of the file.
    num_args_ += args.size() + pointee_sizes.size();
    if (!errors.Expect(num_args_ / 8 <= stream.bytes.size(), "attributes for absent arguments")) {
      return;
    }
    list.args = arena.Copy(args);
    list.pointee_sizes = arena.Copy(pointee_sizes);
  }
}

}  // namespace floe::bitcode
