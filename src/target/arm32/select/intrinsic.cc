#include "src/target/arm32/select/intrinsic.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "src/machine/select/asm_statement.h"
#include "src/machine/select/call_lowering.h"
#include "src/support/strings.h"
#include "src/target/arm32/asm/parser.h"
#include "src/target/arm32/select/inline_asm.h"

namespace floe::arm32 {
namespace {

constexpr Opcode kNone = Opcode::kNop;

struct NeonRow {
  std::string_view name;  // Between "llvm.arm.neon." and the types.
  Opcode for_integers;
  Opcode for_floats = kNone;
  bool widens = false;  // The last type in the name has lanes of twice the form's size.
};

// clang-format off
constexpr NeonRow kNeonRows[] = {
    {"vabds", kVabdS, kVabdF32},       {"vabdu", kVabdU},
    {"vabs", kVabsInt},                {"vqabs", kVqabs},          {"vqneg", kVqneg},
    {"vacge", kNone, kVacge},          {"vacgt", kNone, kVacgt},
    {"vbsl", kVbsl, kVbsl},            {"vcls", kVcls},
    {"vhadds", kVhaddS},               {"vhaddu", kVhaddU},
    {"vrhadds", kVrhaddS},             {"vrhaddu", kVrhaddU},
    {"vhsubs", kVhsubS},               {"vhsubu", kVhsubU},
    {"vraddhn", kVraddhn},             {"vrsubhn", kVrsubhn},
    {"vmaxs", kVmaxS, kVmaxF32},       {"vmaxu", kVmaxU},
    {"vmins", kVminS, kVminF32},       {"vminu", kVminU},
    {"vpmaxs", kVpmaxS, kVpmaxF32},    {"vpmaxu", kVpmaxU},
    {"vpmins", kVpminS, kVpminF32},    {"vpminu", kVpminU},
    {"vpadd", kVpadd, kVpaddF32},
    {"vpaddls", kVpaddlS},             {"vpaddlu", kVpaddlU},
    {"vpadals", kVpadalS},             {"vpadalu", kVpadalU},
    {"vmulp", kVmulP8},                {"vmullp", kVmullP8, kNone, true},
    {"vqdmulh", kVqdmulh},             {"vqrdmulh", kVqrdmulh},
    {"vqdmull", kVqdmull, kNone, true},
    {"vqmovns", kVqmovnS},             {"vqmovnu", kVqmovnU},      {"vqmovnsu", kVqmovun},
    {"vshifts", kVshlS},               {"vshiftu", kVshlU},
    {"vrshifts", kVrshlS},             {"vrshiftu", kVrshlU},      {"vrshiftn", kVrshrn},
    {"vqshifts", kVqshlS},             {"vqshiftu", kVqshlU},      {"vqshiftsu", kVqshlu},
    {"vqrshifts", kVqrshlS},           {"vqrshiftu", kVqrshlU},
    {"vqshiftns", kVqshrnS},           {"vqshiftnu", kVqshrnU},    {"vqshiftnsu", kVqshrun},
    {"vqrshiftns", kVqrshrnS},         {"vqrshiftnu", kVqrshrnU},  {"vqrshiftnsu", kVqrshrun},
    {"vrecpe", kVrecpeU32, kVrecpeF32},    {"vrecps", kNone, kVrecps},
    {"vrsqrte", kVrsqrteU32, kVrsqrteF32}, {"vrsqrts", kNone, kVrsqrts},
    {"vcvtfp2fxs", kNone, kVcvtToFixedS},  {"vcvtfp2fxu", kNone, kVcvtToFixedU},
    {"vcvtfxs2fp", kVcvtFromFixedS},       {"vcvtfxu2fp", kVcvtFromFixedU},
    {"vcvtfp2hf", kVcvtLanesToHalf},       {"vcvthf2fp", kVcvtLanesFromHalf},
};
// clang-format on

// With the size of its lanes. It is a pseudo-instruction if there is none.
Instr FormNamed(std::string_view name) {
  const auto* row = std::ranges::find(kNeonRows, name.substr(0, name.find('.')), &NeonRow::name);
  if (row == std::end(kNeonRows) || name.ends_with("f16") || name.ends_with("f64")) return {kNone};
  if (name.ends_with("f32")) return {row->for_floats};
  const unsigned size = name.ends_with("i64")   ? 8
                        : name.ends_with("i32") ? 4
                        : name.ends_with("i16") ? 2
                                                : 1;
  return Instr{row->for_integers}.Sized(row->widens ? size / 2 : size);
}

// Returns whether the operands fit.
bool TryForm(Context& s, const BuiltinCall& call, Instr form) {
  llvm::SmallVector<VReg, 4> operands = {call.results[0]};
  operands.append(call.args);
  const Encoding& encoding = EncodingOf(form.opcode);
  if (encoding.detail != Detail::kNoDetail && !call.args.empty()) {
    form.immediate = s.AsWord(s.cfg().list(call.inst.list()).back()).value_or(UINT32_MAX);
    operands.pop_back();
  }
  const Descriptor& descriptor = DescriptorOf(form.opcode);
  if (operands.size() != descriptor.num_operands) return false;
  const auto class_of = [&](unsigned i) { return s.code()[operands[i]].reg_class; };
  if (descriptor.operands[0].role == Role::kTiedDef && class_of(0) != class_of(1)) return false;
  // Any register of its class can stand in for an operand.
  for (unsigned i = 0; i < encoding.num_regs; ++i)
    form.regs[i] = kRegisterFile[class_of(encoding.regs[i].operand)].order[0];
  if (!IsEncodable(form)) return false;
  s.EmitOver(form.opcode, form.size, operands, form.immediate);
  return true;
}

// The arguments are the bytes to keep if any, a table of up to four registers, and the indices. The
// allocator has nothing wider than two of those, so a longer table takes a second step.
bool TryLookUp(Context& s, const BuiltinCall& call, bool keeps_others) {
  constexpr uint64_t kSixteenInEachByte = 0x1010101010101010;
  const auto is_double = [&](VReg vreg) { return s.code()[vreg].reg_class == kDouble; };
  const size_t first = keeps_others ? 1 : 0;
  if (call.args.size() < first + 2 || call.args.size() > first + 5 ||
      !std::ranges::all_of(call.args, is_double) || !is_double(call.results[0])) {
    return false;
  }
  VReg found = keeps_others ? call.args[0] : kNo<VReg>;
  VReg indices = call.args.back();
  for (size_t i = first; i + 1 < call.args.size(); i += 2) {
    if (i != first)
      indices = s.Make(kDouble, kVsubInt, 1, {indices, s.Constant(kSixteenInEachByte, kDouble)});
    const VReg table = i + 2 == call.args.size()
                           ? call.args[i]
                           : s.Make(kQuad, kJoinHalves, 1, {call.args[i], call.args[i + 1]});
    found = found == kNo<VReg> ? s.Make(kDouble, kVtbl, 1, {table, indices})
                               : s.Make(kDouble, kVtbx, 1, {found, table, indices});
  }
  s.Copy(call.results[0], found);
  return true;
}

}  // namespace

void SelectBuiltin(Context& s, Value value) {
  const Builtin& builtin = *s.cfg().BuiltinCalled(s.At(value));
  if (builtin.kind != Builtin::Kind::kIntrinsic) return SelectAsm(s, value);
  const BuiltinCall call = BindBuiltin(s, value);
  std::string_view name = builtin.text;
  if (name == "llvm.arm.hint" && call.args.size() == 1 && call.results.empty()) {
    // The others wait for events, or send them.
    const std::optional<uint32_t> hint = s.AsWord(s.cfg().list(call.inst.list())[0]);
    if (hint == 0 || hint == 1) {
      s.Emit(hint == 0 ? kNopHint : kYield, 4);
      return;
    }
  }
  const bool is_neon = ConsumePrefix(&name, "llvm.arm.neon.");
  const bool looks_up = name.starts_with("vtbl") || name.starts_with("vtbx");
  const Instr form = looks_up ? Instr{kVtbl} : FormNamed(name);
  if (!is_neon || IsPseudo(form.opcode)) return s.Refuse(UnsupportedIntrinsic(builtin.text));
  if (!s.has(RequiredFeature(form.opcode))) {
    return s.Refuse(
        UnsupportedIntrinsic(builtin.text, s.has(kNeon) ? "the function lacks the feature fp16"
                                                        : "the function lacks the feature neon"));
  }
  if (call.results.size() != 1 ||
      !(looks_up ? TryLookUp(s, call, name.starts_with("vtbx")) : TryForm(s, call, form))) {
    s.Refuse(UnsupportedIntrinsic(builtin.text, "its operands do not fit it"));
  }
}

}  // namespace floe::arm32
