// Holds each model's table to llvm-mca's figures, over every form that may be scheduled.
//
// A class stands for several forms. At least one of them must have exactly its latency,
// micro-operations and throughput, and none may have a latency that is far from it.

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include "src/code/assembly_names.h"
#include "src/code/assembly_text.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/target/arm32/asm/printer.h"
#include "src/target/arm32/elf.h"
#include "src/target/arm32/isa/sched_classes.h"
#include "src/target/arm32/subtarget.h"
#include "src/target/x86_64/asm/printer.h"
#include "src/target/x86_64/elf.h"
#include "src/target/x86_64/subtarget.h"
#include "tests/support/shell.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

class Specimens {
 public:
  Specimens(const ElfTarget& target, const Subtarget& subtarget, const RegisterFile& registers,
            const FormTable& forms)
      : subtarget_(subtarget), names_(function_.module(), target) {
    code_.Reset(function_.cfg(), registers, forms);
  }

  // `print` writes the same instruction, whose registers are all of the given class.
  void Add(const MachineInst& inst, RegClass reg_class,
           const std::function<void(AssemblyText&)>& print) {
    const MachineInstId id = code_.New(inst);
    for (int i = 0; i < code_.descriptor(inst).num_operands; ++i)
      code_.AddOperand({code_.NewVReg(reg_class, 4)});
    AssemblyText text;
    text.Reset(names_, function_.cfg());
    print(text);
    specimens_.push_back({id, std::string(text.Finish(arena_).code)});
  }

  // Returns the classes that no form's figures confirm.
  std::set<unsigned> Check(std::string_view flags, std::string_view comment) {
    std::string source;
    for (size_t i = 0; i < specimens_.size(); ++i)
      AppendTo(source, comment, " LLVM-MCA-BEGIN ", i, "\n", specimens_[i].text, "nop\n", comment,
               " LLVM-MCA-END\n");
    Save("forms.s", source);
    const SchedModel& model = *subtarget_.model;
    const std::string command = Concat("llvm-mca-19 -mcpu=", model.name, " ", flags);
    const std::string report =
        Shell(command +
              " -instruction-tables -resource-pressure=0 "
              "-skip-unsupported-instructions=lack-sched forms.s 2>/dev/null | "
              "grep -A1 'Code Region\\|Instructions:'");
    EXPECT_NE(Shell("tail -n +2 forms.s | head -1 | " + command)
                  .find(Concat("Dispatch Width:    ", int{model.issue_width})),
              std::string::npos);

    std::set<unsigned> unconfirmed;
    for (unsigned i = 0; i < model.costs.size(); ++i) unconfirmed.insert(i);
    const std::regex row(R"(Region - (\d+)\n\n--\n.*\n (\d+) +(\d+) +([\d.]+)(.*))");
    for (std::sregex_iterator it(report.begin(), report.end(), row), end; it != end; ++it) {
      if (it->str(5).ends_with("nop")) continue;  // It has no figures for the form.
      const Specimen& specimen = specimens_[std::stoi(it->str(1))];
      const MachineInst& inst = code_[specimen.inst];
      const Timing timing = subtarget_.TimingOf(code_, inst);
      const int latency = std::stoi(it->str(3));
      const double throughput = 1.0 * timing.cycles / model.pipes[timing.resource];
      EXPECT_NEAR(timing.latency, latency, std::max(2, latency / 2)) << specimen.text;
      if (timing.latency == latency && timing.micro_ops == std::stoi(it->str(2)) &&
          std::abs(throughput - std::stod(it->str(4))) < 0.01) {
        unconfirmed.erase(subtarget_.rules->classify(code_, inst));
      }
    }
    return unconfirmed;
  }

 private:
  struct Specimen {
    MachineInstId inst;
    std::string text;
  };

  const Subtarget subtarget_;
  TestFunction function_{"function @f() {\n  return\n}\n"};
  const AssemblyNames names_;
  MachineCfg code_;
  Arena arena_;
  std::vector<Specimen> specimens_;
};

std::set<unsigned> UnconfirmedOnX86(std::string_view cpu) {
  using namespace x86_64;
  Specimens specimens(kElfTarget, MakeSubtarget(cpu, ""), kRegisterFile, kFormTable);
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    const Opcode opcode{number};
    const Descriptor& descriptor = DescriptorOf(opcode);
    if (opcode == kVextractf128RRI) continue;  // It is the emitter's own.
    // Nothing passes these, or waits for a result of theirs.
    if (IsPseudo(opcode) || (opcode != kJmpR && opcode != kMovMR &&
                             descriptor.has(Descriptor::kHasEffect | Descriptor::kStores |
                                            Descriptor::kCalls | Descriptor::kTerminates))) {
      continue;
    }
    for (const uint8_t size : {4, 8}) {
      Instr instr = {
          .opcode = opcode, .size = size, .memory = MemoryOperand::At(kRdi), .immediate = 3};
      RegClass reg_class = kGpr;
      const Syntax& syntax = kSyntaxes[number];
      for (const auto [kind, index] : std::span(syntax.operands, syntax.num_operands)) {
        if (kind == Syntax::kVector || kind == Syntax::kYmm) reg_class = kXmm;
        if (kind != Syntax::kMemory && kind != Syntax::kCount)
          instr.regs[index] = static_cast<Reg>((Syntax::IsVector(kind) ? 16 : 8) + index);
      }
      specimens.Add({.opcode = opcode, .size = size, .immediate = 3}, reg_class,
                    [&](AssemblyText& text) { Print(instr, text); });
    }
  }
  return specimens.Check("-mtriple=x86_64", "#");
}

std::set<unsigned> UnconfirmedOnArm(std::string_view cpu) {
  using namespace arm32;
  using Bank = Encoding::Bank;
  Specimens specimens(kElfTarget, MakeSubtarget(cpu, ""), kRegisterFile, kFormTable);
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    const Opcode opcode{number};
    const Encoding& encoding = EncodingOf(opcode);
    // Pairs, lists and exclusive accesses are the emitter's own.
    const bool is_exclusive = encoding.detail == Detail::kBareAddress && !encoding.has_floats;
    if (IsPseudo(opcode) || opcode == kLdrd || opcode == kStrd || is_exclusive ||
        encoding.detail == Detail::kCoreList || encoding.detail == Detail::kDoubleList ||
        DescriptorOf(opcode).has(Descriptor::kHasEffect) || opcode == kThreadPointer ||
        (cpu == "cortex-a9" && RequiredFeature(opcode) == kDivide)) {
      continue;
    }
    const bool has_variants = encoding.has_floats || encoding.detail == Detail::kShift;
    for (int variant = 0; variant <= (has_variants ? 1 : 0); ++variant) {
      const uint8_t usual = encoding.sizes == 0 || (encoding.sizes & 4) != 0 ? 4 : 1;
      Instr instr = {.opcode = opcode,
                     .size = encoding.has_floats && variant == 1 ? uint8_t{8} : usual};
      for (unsigned i = 0; i < encoding.num_regs; ++i) {
        const Reg choices[] = {R(2 + i), S(i), D(i), Q(i), variant == 1 ? D(i) : S(i), Q(i)};
        static_assert(IndexOf(Bank::kVector) == 5);
        instr.regs[i] = choices[IndexOf(encoding.regs[i].bank)];
      }
      switch (encoding.detail) {
        case Detail::kShift: instr.immediate = ShiftBy(Shift::kLsl, variant); break;
        case Detail::kShiftKind: instr.immediate = ShiftByRegister(Shift::kLsl); break;
        case Detail::kFieldToExtract:
        case Detail::kFieldToInsert: instr.immediate = BitField(1, 3); break;
        case Detail::kRotation: break;
        default: instr.immediate = 1;
      }
      if (encoding.has_address()) instr = instr.At({kR0});
      specimens.Add({.opcode = opcode, .size = instr.size, .immediate = instr.immediate}, kCore,
                    [&](AssemblyText& text) { Print(instr, text); });
    }
  }
  return specimens.Check("-mtriple=armv7-linux-gnueabihf -mattr=+neon,+vfp4", "@");
}

using Classes = std::set<unsigned>;

TEST(ModelsTest, TheGenericX86ModelAgreesWithLlvmMca) {
  EXPECT_EQ(UnconfirmedOnX86("x86-64"), Classes());
}

TEST(ModelsTest, Zen3AgreesWithLlvmMca) { EXPECT_EQ(UnconfirmedOnX86("znver3"), Classes()); }

TEST(ModelsTest, CortexA9AgreesWithLlvmMcaButForTheDivisionThatItLacks) {
  EXPECT_EQ(UnconfirmedOnArm("cortex-a9"), Classes{IndexOf(arm32::SchedClass::kDivide)});
}

TEST(ModelsTest, CortexR52AgreesWithLlvmMcaWhereverThatHasFigures) {
  EXPECT_EQ(UnconfirmedOnArm("cortex-r52"), Classes{IndexOf(arm32::SchedClass::kVectorMultiply)});
}

}  // namespace
}  // namespace floe
