// What a module can ask of its code generator, and what Floe does about each request.
//
// Ignoring a name is a decision too, so verdicts.def gives a reason for each one that is ignored.

#ifndef FLOE_SRC_IR_VERDICTS_H_
#define FLOE_SRC_IR_VERDICTS_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace floe {

// Where a name stands in a module.
enum class Subject : uint8_t {
  kKeyword,    // An attribute such as noreturn.
  kAttribute,  // One that is a string, such as "target-cpu".
  kModuleFlag,
  kNamedMetadata,
  kAttachment,  // The kind of some metadata on a global or an instruction.
  kFeature,
};

// What a name that Floe honours asks for.
enum class Request : uint8_t {
  kNothing,
  kRefused,
  // clang-format off
  kAbsoluteSymbol, kAlign, kAlignStack, kAssociated, kBranchTracking, kBssSection, kByValue,
  kCodeModel, kCold, kCommandLine, kCpu, kDataSection, kDistrustLibrary, kElementType, kEnumSize,
  kErrorIfCalled, kExclude, kExecutable, kFeatures, kFramePointer, kGuardKind, kGuardOffset,
  kGuardSegment, kGuardSymbol, kLargeDataThreshold, kLibraries, kLinkerOptions, kModuleFlags,
  kNoAlias, kNoBranchTracking, kNoImplicitFloat, kNoJumpTables, kNoMerge, kNoPlt, kNoRedZone,
  kNoReturn, kNoTailCalls, kOptimizeForSize, kProtectAlways, kProtectArrays, kProtectStrongly,
  kReadOnlySection, kRealignStack, kRelroSection, kRestriction, kReturnsTwice, kSaveAllRegisters,
  kShadowStack, kSignExtend, kSoftFloat, kStructReturn, kTextSection, kTrapFunction, kWarnIfCalled,
  kWeights, kWideCharSize, kZeroExtend, kZeroRegisters,
  // Instrumentation.
  kEntryHook, kExitHook, kFentry, kFunctionType, kLateEntryHook, kLateExitHook, kPatchableEntry,
  kPatchablePrefix, kPatchableSection, kXRayChoice, kXRayIgnoreLoops, kXRayLogArgument,
  kXRaySkipEntry, kXRaySkipExit, kXRayThreshold,
  // For the optimiser.
  kAliasTag, kAlwaysInline, kInlineHint, kInterposition, kMemoryEffects, kNoInline, kNoOptimizing,
  kNoUnwind, kNoWrites, kStrictFloats, kAllocationSize, kArgumentMemory, kCaptures,
  kDereferenceable, kInferred, kNoAccess, kNonNull, kNullIsValid, kWillReturn, kLoopHints,
  kVectorWidth,
  // For debug information.
  kDebug, kDebugVersion, kDwarfVersion,
  // clang-format on
};

struct Verdict {
  // What completes "unsupported " for one that is refused.
  std::string Describe() const;

  Subject subject = {};
  Request request = Request::kNothing;
  std::string_view name = {};
  std::string_view origin = {};
};

// A name that asks for nothing gets a verdict that says so.
const Verdict& Judge(Subject subject, std::string_view name);

// The first of a list of features, such as "+avx2,-x87", that is refused; or null.
const Verdict* FindRefusedFeature(std::string_view features);
// Those of the list that hold whichever processor runs the code, as a list.
std::string RestrictionsAmong(std::string_view features);

}  // namespace floe

#endif  // FLOE_SRC_IR_VERDICTS_H_
