#include "src/input/bitcode/body/intrinsic_table.h"

#include <algorithm>

namespace floe::bitcode {
namespace {

using enum Lowering;

constexpr Intrinsic kIntrinsics[] = {
    // Hints and debug information.
    {"lifetime.start", "-?p", kLifetime, Op::kUndef, 1},
    {"lifetime.end", "-?p", kLifetime},
    {"dbg.declare", "", kDrop},
    {"dbg.value", "", kDrop},
    {"dbg.label", "", kDrop},
    {"dbg.assign", "", kDrop},
    {"dbg.addr", "", kDrop},
    {"assume", "-b", kAssume},
    {"experimental.noalias.scope.decl", "", kDrop},
    {"invariant.start", "", kDrop},
    {"invariant.end", "", kDrop},
    {"donothing", "", kDrop},
    {"sideeffect", "", kDrop},
    {"va_end", "", kDrop},
    {"fake.use", "", kDrop},
    {"pseudoprobe", "", kDrop},
    {"pcmarker", "", kDrop},
    {"var.annotation", "", kDrop},
    {"codeview.annotation", "", kDrop},
    {"expect", "III", kExpect},
    {"expect.with.probability", "IIIF", kFirstArgument},
    {"launder.invariant.group", "pp", kFirstArgument},
    {"strip.invariant.group", "pp", kFirstArgument},
    {"annotation", "IIppi", kFirstArgument},
    {"ptr.annotation", "ppppip", kFirstArgument},
    {"arithmetic.fence", "FF", kFirstArgument},
    {"ssa.copy", "TT", kFirstArgument},
    {"threadlocal.address", "pp", kFirstArgument},
    {"allow.runtime.check", "b*", kConstant, Op::kConst, 1},
    {"allow.ubsan.check", "b*", kConstant, Op::kConst, 1},
    {"experimental.widenable.condition", "b", kConstant, Op::kConst, 1},
    {"public.type.test", "bp", kConstant, Op::kConst, 1},  // Only ever assumed.
    {"is.constant", "b*", kIsConstant},
    {"objectsize", "ipbbb", kObjectSize},

    // Integers.
    {"smin", "III", kDirect, Op::kSMin},
    {"smax", "III", kDirect, Op::kSMax},
    {"umin", "III", kDirect, Op::kUMin},
    {"umax", "III", kDirect, Op::kUMax},
    {"sadd.sat", "III", kDirect, Op::kSAddSat},
    {"uadd.sat", "III", kDirect, Op::kUAddSat},
    {"ssub.sat", "III", kDirect, Op::kSSubSat},
    {"usub.sat", "III", kDirect, Op::kUSubSat},
    {"sshl.sat", "III", kDirect, Op::kSShlSat},
    {"ushl.sat", "III", kDirect, Op::kUShlSat},
    {"scmp", "sII", kDirect, Op::kSCmp},
    {"ucmp", "sII", kDirect, Op::kUCmp},
    {"abs", "IIb", kDirect, Op::kAbs},
    {"ctlz", "IIb", kWithImmediate, Op::kCtlz},
    {"cttz", "IIb", kWithImmediate, Op::kCttz},
    {"ctpop", "II", kDirect, Op::kCtpop},
    {"cttz.elts", "iIb", kFirstLane},
    {"bswap", "eI", kDirect, Op::kBswap},
    {"bitreverse", "II", kDirect, Op::kBitReverse},
    {"fshl", "IIII", kDirect, Op::kFunnelShl},
    {"fshr", "IIII", kDirect, Op::kFunnelShr},
    {"sadd.with.overflow", "*II", kOverflow, Op::kSAddOverflow},
    {"uadd.with.overflow", "*II", kOverflow, Op::kUAddOverflow},
    {"ssub.with.overflow", "*II", kOverflow, Op::kSSubOverflow},
    {"usub.with.overflow", "*II", kOverflow, Op::kUSubOverflow},
    {"smul.with.overflow", "*II", kOverflow, Op::kSMulOverflow},
    {"umul.with.overflow", "*II", kOverflow, Op::kUMulOverflow},
    {"clmul", "III", kCarrylessProduct},
    {"smul.fix", "IIIw", kFixedPoint, Op::kMul, kIsSigned},
    {"umul.fix", "IIIw", kFixedPoint, Op::kMul},
    {"smul.fix.sat", "IIIw", kFixedPoint, Op::kMul, kIsSigned | kSaturates},
    {"umul.fix.sat", "IIIw", kFixedPoint, Op::kMul, kSaturates},
    {"sdiv.fix", "IIIw", kFixedPoint, Op::kSDiv, kIsSigned},
    {"udiv.fix", "IIIw", kFixedPoint, Op::kUDiv},
    {"sdiv.fix.sat", "IIIw", kFixedPoint, Op::kSDiv, kIsSigned | kSaturates},
    {"udiv.fix.sat", "IIIw", kFixedPoint, Op::kUDiv, kSaturates},

    // Floats.
    {"fabs", "FF", kDirect, Op::kFAbs},
    {"sqrt", "FF", kDirect, Op::kSqrt},
    {"floor", "FF", kDirect, Op::kFloor},
    {"ceil", "FF", kDirect, Op::kCeil},
    {"rint", "FF", kDirect, Op::kRint},
    {"nearbyint", "FF", kDirect, Op::kNearbyInt},
    {"round", "FF", kDirect, Op::kRound},
    {"roundeven", "FF", kDirect, Op::kRoundEven},
    {"trunc", "FF", kDirect, Op::kFTrunc},
    {"copysign", "FFF", kDirect, Op::kCopySign},
    {"minnum", "FFF", kDirect, Op::kMinNum},
    {"maxnum", "FFF", kDirect, Op::kMaxNum},
    {"minimum", "FFF", kDirect, Op::kMinimum},
    {"maximum", "FFF", kDirect, Op::kMaximum},
    {"minimumnum", "FFF", kMinMaxNumber, Op::kMinimum},
    {"maximumnum", "FFF", kMinMaxNumber, Op::kMaximum},
    {"fma", "FFFF", kDirect, Op::kFma},
    {"fmuladd", "FFFF", kDirect, Op::kFMulAdd},
    {"is.fpclass", "mFi", kWithImmediate, Op::kIsFpClass},
    {"fptosi.sat", "IF", kDirect, Op::kFpToSiSat},
    {"fptoui.sat", "IF", kDirect, Op::kFpToUiSat},
    {"sin", "FF", kList, Op::kMath, IndexOf(MathFunction::kSin)},
    {"cos", "FF", kList, Op::kMath, IndexOf(MathFunction::kCos)},
    {"tan", "FF", kList, Op::kMath, IndexOf(MathFunction::kTan)},
    {"asin", "FF", kList, Op::kMath, IndexOf(MathFunction::kAsin)},
    {"acos", "FF", kList, Op::kMath, IndexOf(MathFunction::kAcos)},
    {"atan", "FF", kList, Op::kMath, IndexOf(MathFunction::kAtan)},
    {"atan2", "FFF", kList, Op::kMath, IndexOf(MathFunction::kAtan2)},
    {"sinh", "FF", kList, Op::kMath, IndexOf(MathFunction::kSinh)},
    {"cosh", "FF", kList, Op::kMath, IndexOf(MathFunction::kCosh)},
    {"tanh", "FF", kList, Op::kMath, IndexOf(MathFunction::kTanh)},
    {"exp", "FF", kList, Op::kMath, IndexOf(MathFunction::kExp)},
    {"exp2", "FF", kList, Op::kMath, IndexOf(MathFunction::kExp2)},
    {"exp10", "FF", kList, Op::kMath, IndexOf(MathFunction::kExp10)},
    {"log", "FF", kList, Op::kMath, IndexOf(MathFunction::kLog)},
    {"log2", "FF", kList, Op::kMath, IndexOf(MathFunction::kLog2)},
    {"log10", "FF", kList, Op::kMath, IndexOf(MathFunction::kLog10)},
    {"pow", "FFF", kList, Op::kMath, IndexOf(MathFunction::kPow)},
    {"powi", "FFi", kList, Op::kMath, IndexOf(MathFunction::kPowi)},
    {"ldexp", "FFI", kList, Op::kMath, IndexOf(MathFunction::kLdexp)},
    {"lround", "IF", kList, Op::kMath, IndexOf(MathFunction::kLround)},
    {"llround", "IF", kList, Op::kMath, IndexOf(MathFunction::kLlround)},
    {"lrint", "IF", kList, Op::kMath, IndexOf(MathFunction::kLrint)},
    {"llrint", "IF", kList, Op::kMath, IndexOf(MathFunction::kLlrint)},
    {"frexp", "*F", kThroughMemory, Op::kCall, 1},
    {"modf", "*F", kThroughMemory, Op::kCall, 1},
    {"sincos", "*F", kThroughMemory, Op::kCall, 2},
    {"canonicalize", "FF", kCanonicalize},
    {"convert.to.fp16", "iF", kHalfBits},
    {"convert.from.fp16", "Fi", kHalfBits},
    {"get.rounding", "w", kDirect, Op::kRoundingMode},
    {"flt.rounds", "w", kDirect, Op::kRoundingMode},
    {"set.rounding", "-w", kDirect, Op::kSetRoundingMode},
    {"get.fpenv", "i", kEnvironment, Op::kCall, 0, "fegetenv"},
    {"set.fpenv", "-i", kEnvironment, Op::kCall, 0, "fesetenv"},
    {"reset.fpenv", "-", kEnvironment, Op::kCall, 0, "fesetenv"},
    {"get.fpmode", "i", kEnvironment, Op::kCall, 0, "fegetmode"},
    {"set.fpmode", "-i", kEnvironment, Op::kCall, 0, "fesetmode"},
    {"reset.fpmode", "-", kEnvironment, Op::kCall, 0, "fesetmode"},

    // The other constrained operations share the rows of their plain forms.
    {"experimental.constrained.fadd", "FFF", kDirect, Op::kFAdd},
    {"experimental.constrained.fsub", "FFF", kDirect, Op::kFSub},
    {"experimental.constrained.fmul", "FFF", kDirect, Op::kFMul},
    {"experimental.constrained.fdiv", "FFF", kDirect, Op::kFDiv},
    {"experimental.constrained.frem", "FFF", kDirect, Op::kFRem},
    {"experimental.constrained.fptoui", "**", kCast, Op::kUndef, 3},
    {"experimental.constrained.fptosi", "**", kCast, Op::kUndef, 4},
    {"experimental.constrained.uitofp", "**", kCast, Op::kUndef, 5},
    {"experimental.constrained.sitofp", "**", kCast, Op::kUndef, 6},
    {"experimental.constrained.fptrunc", "**", kCast, Op::kUndef, 7},
    {"experimental.constrained.fpext", "**", kCast, Op::kUndef, 8},
    {"experimental.constrained.fcmp", "mFF", kCompare},
    {"experimental.constrained.fcmps", "mFF", kCompare, Op::kUndef, 1},

    // Vectors. LLVM 22 moved the alignment of a masked access from an argument to an attribute.
    {"vector.reduce.add", "lI", kDirect, Op::kReduce, IndexOf(Op::kAdd)},
    {"vector.reduce.mul", "lI", kDirect, Op::kReduce, IndexOf(Op::kMul)},
    {"vector.reduce.and", "lI", kDirect, Op::kReduce, IndexOf(Op::kAnd)},
    {"vector.reduce.or", "lI", kDirect, Op::kReduce, IndexOf(Op::kOr)},
    {"vector.reduce.xor", "lI", kDirect, Op::kReduce, IndexOf(Op::kXor)},
    {"vector.reduce.smin", "lI", kDirect, Op::kReduce, IndexOf(Op::kSMin)},
    {"vector.reduce.smax", "lI", kDirect, Op::kReduce, IndexOf(Op::kSMax)},
    {"vector.reduce.umin", "lI", kDirect, Op::kReduce, IndexOf(Op::kUMin)},
    {"vector.reduce.umax", "lI", kDirect, Op::kReduce, IndexOf(Op::kUMax)},
    {"vector.reduce.fmin", "lF", kDirect, Op::kReduce, IndexOf(Op::kMinNum)},
    {"vector.reduce.fmax", "lF", kDirect, Op::kReduce, IndexOf(Op::kMaxNum)},
    {"vector.reduce.fminimum", "lF", kDirect, Op::kReduce, IndexOf(Op::kMinimum)},
    {"vector.reduce.fmaximum", "lF", kDirect, Op::kReduce, IndexOf(Op::kMaximum)},
    {"vector.reduce.fadd", "llF", kOrderedReduce, Op::kFAdd},
    {"vector.reduce.fmul", "llF", kOrderedReduce, Op::kFMul},
    {"vector.extract", "**q", kSubvector},
    {"vector.insert", "TT*q", kSubvector},
    {"vector.reverse", "VV", kReverse},
    {"vector.splice", "VVVw", kSplice, Op::kUndef, IndexOf(SpliceKind::kBySign)},
    {"vector.splice.left", "VVVw", kSplice, Op::kUndef, IndexOf(SpliceKind::kLeft)},
    {"vector.splice.right", "VVVw", kSplice, Op::kUndef, IndexOf(SpliceKind::kRight)},
    {"vector.interleave2", "vVV", kInterleave},
    {"vector.deinterleave2", "*v", kDeinterleave},
    {"vector.partial.reduce.add", "II*", kPartialReduce, Op::kAdd},
    {"vector.partial.reduce.fadd", "FF*", kPartialReduce, Op::kFAdd},
    {"vector.compress", "VVmV", kCompress},
    {"vector.extract.last.active", "*vm*", kLastActive},
    {"vector.match", "mIvm", kMatch},
    {"vector.histogram.add", "-jim", kHistogram, Op::kAdd},
    {"vector.histogram.uadd.sat", "-jim", kHistogram, Op::kUAddSat},
    {"vector.histogram.umax", "-jim", kHistogram, Op::kUMax},
    {"vector.histogram.umin", "-jim", kHistogram, Op::kUMin},
    {"stepvector", "I", kLaneNumbers},
    {"get.active.lane.mask", "mSS", kActiveLanes},
    {"get.vector.length", "wiwb", kVectorLength},
    {"masked.load", "Tp?jT", kMasked, Op::kMaskedLoad},
    {"masked.store", "-Tp?j", kMasked, Op::kMaskedStore},
    {"masked.gather", "Tj?jT", kMasked, Op::kGather},
    {"masked.scatter", "-Tj?j", kMasked, Op::kScatter},
    {"masked.expandload", "TpjT", kCompressed, Op::kGather},
    {"masked.compressstore", "-Tpj", kCompressed, Op::kScatter},

    // Memory.
    {"memcpy", "-ppib", kMemory, Op::kMemCopy},
    {"memcpy.inline", "-ppib", kMemory, Op::kMemCopyInline},
    {"memmove", "-ppib", kMemory, Op::kMemMove},
    {"memset", "-pcib", kMemory, Op::kMemSet},
    {"memset.inline", "-pcib", kMemory, Op::kMemSetInline},
    {"memcpy.element.unordered.atomic", "-ppiw", kElementwiseAtomic, Op::kMemCopy},
    {"memmove.element.unordered.atomic", "-ppiw", kElementwiseAtomic, Op::kMemMove},
    {"memset.element.unordered.atomic", "-pciw", kElementwiseAtomic, Op::kMemSet},
    {"prefetch", "-piii", kPrefetch},
    {"ptrmask", "IIj", kPointerMask},
    {"load.relative", "ppi", kLoadRelative},
    {"clear_cache", "-pp", kClearCache},
    {"eh.typeid.for", "ip", kTypeNumber},

    // The frame, and traps.
    {"stacksave", "p", kDirect, Op::kStackSave},
    {"stackaddress", "p", kDirect, Op::kStackSave},
    {"stackrestore", "-p", kDirect, Op::kStackRestore},
    {"va_start", "-p", kDirect, Op::kVaStart},
    {"va_copy", "-pp", kDirect, Op::kVaCopy},
    {"frameaddress", "pi", kFrameQuery, Op::kFrameAddress},
    {"returnaddress", "pi", kFrameQuery, Op::kReturnAddress},
    {"get.dynamic.area.offset", "p", kConstant, Op::kConst, 0},  // See Op::kStackSave.
    {"eh.sjlj.setjmp", "wp", kJump, Op::kSetJump},
    {"eh.sjlj.longjmp", "-p", kJump, Op::kLongJump},
    {"thread.pointer", "p", kDirect, Op::kThreadPointer},
    {"readcyclecounter", "q", kDirect, Op::kCycleCount},
    {"readsteadycounter", "q", kConstant, Op::kConst, 0},
    {"trap", "-", kTrap, Op::kTrap},
    {"ubsantrap", "-c", kTrap, Op::kTrap},
    {"debugtrap", "-", kTrap, Op::kTrap, 1},

    // Objective-C's reference counting.
    {"objc.clang.arc.use", "", kDrop},
#define FLOE_OBJC(name, signature) {"objc." #name, signature, kRoutine, Op::kCall, 0, "objc_" #name}
    FLOE_OBJC(autorelease, "pp"),
    FLOE_OBJC(autoreleasePoolPop, "-p"),
    FLOE_OBJC(autoreleasePoolPush, "p"),
    FLOE_OBJC(autoreleaseReturnValue, "pp"),
    FLOE_OBJC(copyWeak, "-pp"),
    FLOE_OBJC(destroyWeak, "-p"),
    FLOE_OBJC(initWeak, "ppp"),
    FLOE_OBJC(loadWeak, "pp"),
    FLOE_OBJC(loadWeakRetained, "pp"),
    FLOE_OBJC(moveWeak, "-pp"),
    FLOE_OBJC(release, "-p"),
    FLOE_OBJC(retain, "pp"),
    FLOE_OBJC(retainAutorelease, "pp"),
    FLOE_OBJC(retainAutoreleaseReturnValue, "pp"),
    FLOE_OBJC(retainAutoreleasedReturnValue, "pp"),
    FLOE_OBJC(retainBlock, "pp"),
    FLOE_OBJC(storeStrong, "-pp"),
    FLOE_OBJC(storeWeak, "ppp"),
    FLOE_OBJC(unsafeClaimAutoreleasedReturnValue, "pp"),
#undef FLOE_OBJC
};

// Cuts the name at the first part that spells a type, such as i32, f64, p0 or v4i32.
std::string_view WithoutTypes(std::string_view name) {
  for (size_t i = 0; i + 2 < name.size(); ++i) {
    const bool is_type_letter = std::string_view("ifpva").find(name[i + 1]) != name.npos;
    if (name[i] == '.' && is_type_letter && name[i + 2] >= '0' && name[i + 2] <= '9') {
      return name.substr(0, i);
    }
  }
  return name;
}

// Checks types against the letters of one signature.
class SignatureMatcher {
 public:
  SignatureMatcher(Type pointer_type, Type last) : pointer_type_(pointer_type), last_(last) {}

  bool Matches(char letter, Type type) {
    switch (letter) {
      case '-': return type.is_void();
      case 'b': return type == kI1;
      case 'c': return type == kI8;
      case 'w': return type == kI32;
      case 'q': return type == kI64;
      case 'p': return type == pointer_type_;
      case '?':  // May be left out.
      case 'i': return type.is_int();
      case 'j': return type.lane().is_int() && HasShape(type);
      case 'm': return type.lane() == kI1 && HasShape(type);
      case 's': return type.lane() != kI1 && Matches('j', type);          // It has room for a sign.
      case 'e': return type.lane_bits() % 16 == 0 && Matches('I', type);  // Of even bytes.
      case 'v': return type.is_vector();
      case 'l': return last_.is_vector() && type == last_.lane();
      // A capital stands for the same type wherever it occurs.
      case 'I': return type.lane().is_int() && HasShape(type) && Bind(integer_, type);
      case 'F': return type.lane().is_float() && HasShape(type) && Bind(float_, type);
      case 'S': return type.is_int() && Bind(integer_, type);
      case 'V': return type.is_vector() && HasShape(type) && Bind(any_, type);
      case 'T': return !type.is_void() && Bind(any_, type);
      default: return true;
    }
  }

 private:
  static bool Bind(Type& bound, Type type) {
    if (bound.is_void()) bound = type;
    return bound == type;
  }

  // All that may be vectors have the same number of lanes.
  bool HasShape(Type type) { return Bind(shape_, type.WithLane(kI1)); }

  Type pointer_type_, last_, integer_, float_, any_, shape_;
};

}  // namespace

bool Intrinsic::Accepts(const LlvmType& function, Type pointer_type) const {
  if (signature.empty()) return true;
  const std::span<const LlvmType::Field> params = WithoutMetadata(function.fields);
  SignatureMatcher matcher(pointer_type, params.empty() ? kVoid : params.back().type->ir);
  if (function.is_variadic || !matcher.Matches(signature[0], function.element->ir)) return false;
  const bool is_short = params.size() + 1 < signature.size();
  size_t i = 0;
  for (const char letter : signature.substr(1)) {
    if (letter == '?' && is_short) continue;
    if (i == params.size() || !matcher.Matches(letter, params[i].type->ir)) return false;
    ++i;
  }
  return i == params.size();
}

const Intrinsic* FindIntrinsic(std::string_view name) {
  name.remove_prefix(std::string_view("llvm.").size());
  name = WithoutTypes(name);
  // Most of the vector intrinsics were experimental once, and some still are.
  for (const std::string_view prefix : {"", "experimental.", "experimental.constrained."}) {
    if (!name.starts_with(prefix)) break;
    const auto* found =
        std::ranges::find(kIntrinsics, name.substr(prefix.size()), &Intrinsic::name);
    if (found != std::end(kIntrinsics)) return found;
  }
  return nullptr;
}

}  // namespace floe::bitcode
