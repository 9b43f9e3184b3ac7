#include "src/target/x86_64/select/intrinsic_table.h"

#include <algorithm>

#include "src/ir/inst.h"
#include "src/machine/select/asm_statement.h"
#include "src/support/strings.h"
#include "src/target/x86_64/isa/registers.h"

namespace floe::x86_64 {
namespace {

using enum Condition;
using enum Lowering;

// clang-format off
#define FLOE_ORDER(relation, predicate)                                                            \
  {"sse.comi" relation ".ss", "", "ivv", kComissRR, kOrder, IndexOf(FloatPredicate::predicate)},   \
  {"sse2.comi" relation ".sd", "", "ivv", kComisdRR, kOrder, IndexOf(FloatPredicate::predicate)},  \
  {"sse.ucomi" relation ".ss", "", "ivv", kUcomissRR, kOrder, IndexOf(FloatPredicate::predicate)}, \
  {"sse2.ucomi" relation ".sd", "", "ivv", kUcomisdRR, kOrder, IndexOf(FloatPredicate::predicate)}
#define FLOE_STRING(suffix, result, flag, form)                                                    \
  {"sse42.pcmpistr" suffix "128", "", result "vvc", kPcmpistr##form##RRI, kString, flag},          \
  {"sse42.pcmpestr" suffix "128", "", result "vivic", kPcmpestr##form##RRI, kString, flag}
// clang-format on

constexpr Intrinsic kIntrinsics[] = {
    // Floats.
    {"sse.min.ps", "avx.min.ps.256", "vvv", kMinpsRR},
    {"sse.min.ss", "", "vvv", kMinssRR},
    {"sse2.min.pd", "avx.min.pd.256", "vvv", kMinpdRR},
    {"sse2.min.sd", "", "vvv", kMinsdRR},
    {"sse.max.ps", "avx.max.ps.256", "vvv", kMaxpsRR},
    {"sse.max.ss", "", "vvv", kMaxssRR},
    {"sse2.max.pd", "avx.max.pd.256", "vvv", kMaxpdRR},
    {"sse2.max.sd", "", "vvv", kMaxsdRR},
    {"sse.rcp.ps", "avx.rcp.ps.256", "vv", kRcppsRR},
    {"sse.rcp.ss", "", "vv", kRcpssRR, kLowLane},
    {"sse.rsqrt.ps", "avx.rsqrt.ps.256", "vv", kRsqrtpsRR},
    {"sse.rsqrt.ss", "", "vv", kRsqrtssRR, kLowLane},
    {"sse3.addsub.ps", "avx.addsub.ps.256", "vvv", kAddsubpsRR},
    {"sse3.addsub.pd", "avx.addsub.pd.256", "vvv", kAddsubpdRR},
    {"sse3.hadd.ps", "avx.hadd.ps.256", "vvv", kHaddpsRR},
    {"sse3.hadd.pd", "avx.hadd.pd.256", "vvv", kHaddpdRR},
    {"sse3.hsub.ps", "avx.hsub.ps.256", "vvv", kHsubpsRR},
    {"sse3.hsub.pd", "avx.hsub.pd.256", "vvv", kHsubpdRR},
    {"sse41.round.ps", "avx.round.ps.256", "vvc", kRoundpsRRI},
    {"sse41.round.ss", "", "vvvc", kRoundssRRI, kLowLane},
    {"sse41.round.pd", "avx.round.pd.256", "vvc", kRoundpdRRI},
    {"sse41.round.sd", "", "vvvc", kRoundsdRRI, kLowLane},
    {"sse41.dpps", "avx.dp.ps.256", "vvvc", kDppsRRI},
    {"sse41.dppd", "", "vvvc", kDppdRRI},

    // Conversions.
    {"sse2.cvtps2dq", "avx.cvt.ps2dq.256", "vv", kCvtps2dqRR},
    {"sse2.cvttps2dq", "avx.cvtt.ps2dq.256", "vv", kCvttps2dqRR},
    {"sse2.cvtpd2dq", "avx.cvt.pd2dq.256", "xv", kCvtpd2dqRR},
    {"sse2.cvttpd2dq", "avx.cvtt.pd2dq.256", "xv", kCvttpd2dqRR},
    {"sse2.cvtpd2ps", "avx.cvt.pd2.ps.256", "xv", kCvtpd2psRR},
    {"sse2.cvtsd2ss", "", "vvv", kCvtsd2ssRR, kLowLane},
    {"sse.cvtss2si", "", "iv", kCvtss2siRR, kToInteger},
    {"sse.cvtss2si64", "", "iv", kCvtss2siRR, kToInteger},
    {"sse.cvttss2si", "", "iv", kCvttss2siRR, kToInteger},
    {"sse.cvttss2si64", "", "iv", kCvttss2siRR, kToInteger},
    {"sse2.cvtsd2si", "", "iv", kCvtsd2siRR, kToInteger},
    {"sse2.cvtsd2si64", "", "iv", kCvtsd2siRR, kToInteger},
    {"sse2.cvttsd2si", "", "iv", kCvttsd2siRR, kToInteger},
    {"sse2.cvttsd2si64", "", "iv", kCvttsd2siRR, kToInteger},

    // Comparisons.
    {"sse.cmp.ps", "avx.cmp.ps.256", "vvvc", kCmppsRRI, kCompare},
    {"sse.cmp.ss", "", "vvvc", kCmpssRRI, kCompare},
    {"sse.movmsk.ps", "avx.movmsk.ps.256", "iv", kMovmskpsRR, kToInteger},
    {"sse2.cmp.pd", "avx.cmp.pd.256", "vvvc", kCmppdRRI, kCompare},
    {"sse2.cmp.sd", "", "vvvc", kCmpsdRRI, kCompare},
    {"sse2.movmsk.pd", "avx.movmsk.pd.256", "iv", kMovmskpdRR, kToInteger},
    {"sse2.pmovmskb.128", "avx2.pmovmskb", "iv", kPmovmskbRR, kToInteger},
    {"sse41.ptestz", "avx.ptestz.256", "ivv", kPtestRR, kTest, IndexOf(kEqual)},
    {"sse41.ptestc", "avx.ptestc.256", "ivv", kPtestRR, kTest, IndexOf(kBelow)},
    {"sse41.ptestnzc", "avx.ptestnzc.256", "ivv", kPtestRR, kTest, IndexOf(kAbove)},
    FLOE_ORDER("eq", kOeq),
    FLOE_ORDER("neq", kUne),
    FLOE_ORDER("lt", kOlt),
    FLOE_ORDER("le", kOle),
    FLOE_ORDER("gt", kOgt),
    FLOE_ORDER("ge", kOge),

    // Strings.
    FLOE_STRING("i", "i", kNoFlag, i),
    FLOE_STRING("m", "v", kNoFlag, m),
    FLOE_STRING("ia", "i", IndexOf(kAbove), i),
    FLOE_STRING("ic", "i", IndexOf(kBelow), i),
    FLOE_STRING("io", "i", IndexOf(kOverflow), i),
    FLOE_STRING("is", "i", IndexOf(kSign), i),
    FLOE_STRING("iz", "i", IndexOf(kEqual), i),

    // Packed integers.
    {"sse2.pavg.b", "avx2.pavg.b", "vvv", kPavgbRR},
    {"sse2.pavg.w", "avx2.pavg.w", "vvv", kPavgwRR},
    {"sse2.pmadd.wd", "avx2.pmadd.wd", "vvv", kPmaddwdRR},
    {"sse2.pmulh.w", "avx2.pmulh.w", "vvv", kPmulhwRR},
    {"sse2.pmulhu.w", "avx2.pmulhu.w", "vvv", kPmulhuwRR},
    {"sse2.psad.bw", "avx2.psad.bw", "vvv", kPsadbwRR},
    {"ssse3.phadd.w.128", "avx2.phadd.w", "vvv", kPhaddwRR},
    {"ssse3.phadd.d.128", "avx2.phadd.d", "vvv", kPhadddRR},
    {"ssse3.phadd.sw.128", "avx2.phadd.sw", "vvv", kPhaddswRR},
    {"ssse3.phsub.w.128", "avx2.phsub.w", "vvv", kPhsubwRR},
    {"ssse3.phsub.d.128", "avx2.phsub.d", "vvv", kPhsubdRR},
    {"ssse3.phsub.sw.128", "avx2.phsub.sw", "vvv", kPhsubswRR},
    {"ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw", "vvv", kPmaddubswRR},
    {"ssse3.pmul.hr.sw.128", "avx2.pmul.hr.sw", "vvv", kPmulhrswRR},
    {"ssse3.psign.b.128", "avx2.psign.b", "vvv", kPsignbRR},
    {"ssse3.psign.w.128", "avx2.psign.w", "vvv", kPsignwRR},
    {"ssse3.psign.d.128", "avx2.psign.d", "vvv", kPsigndRR},
    {"sse41.phminposuw", "", "vv", kPhminposuwRR},
    {"sse41.mpsadbw", "avx2.mpsadbw", "vvvc", kMpsadbwRRI},
    {"sse2.psll.w", "avx2.psll.w", "vvx", kPsllwRR},
    {"sse2.pslli.w", "avx2.pslli.w", "vvi", kPsllwRR, kShift, 0, kPsllwRI},
    {"sse2.psll.d", "avx2.psll.d", "vvx", kPslldRR},
    {"sse2.pslli.d", "avx2.pslli.d", "vvi", kPslldRR, kShift, 0, kPslldRI},
    {"avx2.psllv.d", "avx2.psllv.d.256", "vvv", kVpsllvdRRR},
    {"sse2.psll.q", "avx2.psll.q", "vvx", kPsllqRR},
    {"sse2.pslli.q", "avx2.pslli.q", "vvi", kPsllqRR, kShift, 0, kPsllqRI},
    {"avx2.psllv.q", "avx2.psllv.q.256", "vvv", kVpsllvqRRR},
    {"sse2.psrl.w", "avx2.psrl.w", "vvx", kPsrlwRR},
    {"sse2.psrli.w", "avx2.psrli.w", "vvi", kPsrlwRR, kShift, 0, kPsrlwRI},
    {"sse2.psrl.d", "avx2.psrl.d", "vvx", kPsrldRR},
    {"sse2.psrli.d", "avx2.psrli.d", "vvi", kPsrldRR, kShift, 0, kPsrldRI},
    {"avx2.psrlv.d", "avx2.psrlv.d.256", "vvv", kVpsrlvdRRR},
    {"sse2.psrl.q", "avx2.psrl.q", "vvx", kPsrlqRR},
    {"sse2.psrli.q", "avx2.psrli.q", "vvi", kPsrlqRR, kShift, 0, kPsrlqRI},
    {"avx2.psrlv.q", "avx2.psrlv.q.256", "vvv", kVpsrlvqRRR},
    {"sse2.psra.w", "avx2.psra.w", "vvx", kPsrawRR},
    {"sse2.psrai.w", "avx2.psrai.w", "vvi", kPsrawRR, kShift, 0, kPsrawRI},
    {"sse2.psra.d", "avx2.psra.d", "vvx", kPsradRR},
    {"sse2.psrai.d", "avx2.psrai.d", "vvi", kPsradRR, kShift, 0, kPsradRI},
    {"avx2.psrav.d", "avx2.psrav.d.256", "vvv", kVpsravdRRR},

    // Rearranging lanes.
    {"sse2.packsswb.128", "avx2.packsswb", "vvv", kPacksswbRR},
    {"sse2.packssdw.128", "avx2.packssdw", "vvv", kPackssdwRR},
    {"sse2.packuswb.128", "avx2.packuswb", "vvv", kPackuswbRR},
    {"sse41.packusdw", "avx2.packusdw", "vvv", kPackusdwRR},
    {"ssse3.pshuf.b.128", "avx2.pshuf.b", "vvv", kPshufbRR},
    {"sse41.insertps", "", "vvvc", kInsertpsRRI},
    {"sse41.pblendvb", "avx2.pblendvb", "vvvv", kPblendvbRR, kBlend},
    {"sse41.blendvps", "avx.blendv.ps.256", "vvvv", kBlendvpsRR, kBlend},
    {"avx.vpermilvar.ps", "avx.vpermilvar.ps.256", "vvv", kVpermilpsRRR},
    {"sse41.blendvpd", "avx.blendv.pd.256", "vvvv", kBlendvpdRR, kBlend},
    {"avx.vpermilvar.pd", "avx.vpermilvar.pd.256", "vvv", kVpermilpdRRR},
    {"", "avx2.permd", "vvv", kVpermdRRR, kPermute},
    {"", "avx2.permps", "vvv", kVpermdRRR, kPermute},

    // Memory.
    {"sse3.ldu.dq", "avx.ldu.dq.256", "vp", kMovdquRM, kMemory},
    {"avx.maskload.ps", "avx.maskload.ps.256", "vpv", kVmaskmovpsRRM, kMemory},
    {"avx.maskstore.ps", "avx.maskstore.ps.256", "-pvv", kVmaskmovpsMRR, kMemory},
    {"avx.maskload.pd", "avx.maskload.pd.256", "vpv", kVmaskmovpdRRM, kMemory},
    {"avx.maskstore.pd", "avx.maskstore.pd.256", "-pvv", kVmaskmovpdMRR, kMemory},
    {"avx2.maskload.d", "avx2.maskload.d.256", "vpv", kVmaskmovpsRRM, kMemory},
    {"avx2.maskstore.d", "avx2.maskstore.d.256", "-pvv", kVmaskmovpsMRR, kMemory},
    {"avx2.maskload.q", "avx2.maskload.q.256", "vpv", kVmaskmovpdRRM, kMemory},
    {"avx2.maskstore.q", "avx2.maskstore.q.256", "-pvv", kVmaskmovpdMRR, kMemory},
    {"sse2.maskmov.dqu", "", "-vvp", kMaskmovdquRR, kStoreBytes},
    {"sse2.clflush", "", "-p", kClflushM, kMemory},
    {"sse.ldmxcsr", "", "-p", kLdmxcsrM, kMemory},
    {"sse.stmxcsr", "", "-p", kStmxcsrM, kMemory},
    {"sse.sfence", "", "-", kSfence, kMemory},
    {"sse2.lfence", "", "-", kLfence, kMemory},
    {"sse2.mfence", "", "-", kMfence, kMemory},
    {"sse2.pause", "", "-", kPause, kMemory},
    // No value can tell that these do nothing, and clear-upper-lanes places each vzeroupper.
    {"avx.vzeroupper", "", "-", kBarrier, kMemory},
    {"avx.vzeroall", "", "-", kBarrier, kMemory},

    // General registers.
    {"sse42.crc32.32.8", "", "iii", kCrc32RR, kScalar},
    {"sse42.crc32.32.16", "", "iii", kCrc32RR, kScalar},
    {"sse42.crc32.32.32", "", "iii", kCrc32RR, kScalar},
    {"sse42.crc32.64.64", "", "iii", kCrc32RR, kScalar},
    {"bmi.bextr.32", "", "iii", kBextrRRR, kScalar},
    {"bmi.bextr.64", "", "iii", kBextrRRR, kScalar},
    {"bmi.bzhi.32", "", "iii", kBzhiRRR, kScalar},
    {"bmi.bzhi.64", "", "iii", kBzhiRRR, kScalar},
    {"bmi.pdep.32", "", "iii", kPdepRRR, kScalar},
    {"bmi.pdep.64", "", "iii", kPdepRRR, kScalar},
    {"bmi.pext.32", "", "iii", kPextRRR, kScalar},
    {"bmi.pext.64", "", "iii", kPextRRR, kScalar},
    {"rdtsc", "", "i", kRdtsc, kCounter},
    {"xgetbv", "", "ii", kXgetbv, kCounter},
};

#undef FLOE_ORDER
#undef FLOE_STRING

struct FeatureName {
  Feature feature;
  std::string_view name;  // As -mattr spells it.
};

constexpr FeatureName kFeatureNames[] = {{kAvx2, "avx2"},   {kAvx, "avx"},      {kBmi2, "bmi2"},
                                         {kBmi, "bmi"},     {kSse42, "sse4.2"}, {kSse41, "sse4.1"},
                                         {kSsse3, "ssse3"}, {kSse3, "sse3"}};

Feature FeatureOf(std::string_view name, Opcode form) {
  if (name.starts_with("avx2.")) return kAvx2;
  if (name.starts_with("avx.")) return kAvx;
  return name.starts_with("sse3.") ? kSse3 : RequiredFeature(form);
}

}  // namespace

absl::StatusOr<FoundIntrinsic> FindIntrinsic(std::string_view whole_name, Features features) {
  std::string_view name = whole_name;
  if (!ConsumePrefix(&name, "llvm.x86.") || name.empty()) return UnsupportedIntrinsic(whole_name);
  const Intrinsic* row = std::ranges::find_if(kIntrinsics, [&](const Intrinsic& candidate) {
    return name == candidate.name || name == candidate.wide_name;
  });
  if (row == std::end(kIntrinsics)) return UnsupportedIntrinsic(whole_name);
  if (const Feature needed = FeatureOf(name, row->form); !features.has(needed)) {
    const FeatureName* lacking = std::ranges::find(kFeatureNames, needed, &FeatureName::feature);
    return UnsupportedIntrinsic(whole_name,
                                Concat("the function lacks the feature ", lacking->name));
  }
  return FoundIntrinsic{*row, name == row->name ? 16U : 32U};
}

}  // namespace floe::x86_64
