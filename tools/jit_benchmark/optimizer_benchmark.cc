// Small unoptimised functions through Floe's JIT, and through ORC's LLJIT behind LLVM's -O2
// pipeline: the time from the module to the function's address, and that of a call.
//
// Each argument is NAME=BITCODE, for a function of functions.c. Floe also takes two of them from
// its builder. Each JIT lives through the whole of its benchmark, so its start-up is not counted.

#include <benchmark/benchmark.h>
#include <floe/builder.h>
#include <floe/jit.h>

#include <cstdint>
#include <fstream>
#include <functional>
#include <iterator>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

namespace {

using enum floe::ValueType;
using floe::ValueRef;

using Function = uint64_t(const uint32_t* words, uint64_t count);

// ----- The builder's modules, as a simple front end would make them -----

void Repeat(floe::FunctionBuilder& f, ValueRef count, const std::function<void(ValueRef)>& body) {
  const floe::VariableRef i = f.NewVariable(kU64);
  const floe::BlockRef test = f.NewBlock(), turn = f.NewBlock(), done = f.NewBlock();
  f.Jump(test);
  f.SetBlock(test);
  f.Branch(f.Lt(f.Get(i), count), turn, done);
  f.SetBlock(turn);
  body(f.Get(i));
  const ValueRef one = f.Int(kU64, 1);
  f.Set(i, f.Add(f.Get(i), one));
  f.Jump(test);
  f.SetBlock(done);
}

floe::ModuleBuilder BuildQuery() {
  floe::ModuleBuilder module;
  floe::FunctionBuilder getter = module.AddFunction("", {kU32, {kPtr, kU64}});
  getter.Return(getter.Load(kU32, getter.Index(getter.Param(0), getter.Param(1), 4)));

  floe::FunctionBuilder f = module.AddFunction("run", {kU64, {kPtr, kU64}});
  const floe::VariableRef total = f.NewVariable(kU64);
  Repeat(f, f.Div(f.Param(1), f.Int(kU64, 4)), [&](ValueRef i) {
    const ValueRef row = f.Index(f.Param(0), i, 16);
    const auto column = [&](int index) {
      return f.Call(getter.symbol(), {row, f.Int(kU64, index)});
    };
    const floe::BlockRef second = f.NewBlock(), chosen = f.NewBlock(), next = f.NewBlock();
    f.Branch(f.Lt(column(0), f.Int(kU32, 900)), second, next);
    f.SetBlock(second);
    f.Branch(f.Eq(column(1), f.Int(kU32, 7)), next, chosen);
    f.SetBlock(chosen);
    const ValueRef price = column(2);
    const ValueRef product = f.Convert(kU64, f.Mul(price, column(3)));
    f.Set(total, f.Add(f.Get(total), product));
    f.Jump(next);
    f.SetBlock(next);
  });
  f.Return(f.Get(total));
  return module;
}

floe::ModuleBuilder BuildNorm() {
  floe::ModuleBuilder module;
  floe::FunctionBuilder square = module.AddFunction("", {kU32, {kU32}});
  square.Return(square.Mul(square.Param(0), square.Param(0)));

  floe::FunctionBuilder f = module.AddFunction("run", {kU64, {kPtr, kU64}});
  const floe::VariableRef total = f.NewVariable(kU32);
  Repeat(f, f.Param(1), [&](ValueRef i) {
    const ValueRef term = f.Call(square.symbol(), {f.Load(kU32, f.Index(f.Param(0), i, 4))});
    f.Set(total, f.Add(f.Get(total), term));
  });
  f.Return(f.Convert(kU64, f.Get(total)));
  return module;
}

// ----- The JITs. Each holds one module at a time. -----

class FloeJit {
 public:
  Function* Add(const std::string& bitcode) { return Find(jit_.AddBitcode(bitcode).value()); }
  Function* Add(floe::ModuleBuilder (*build)()) { return Find(jit_.Add(build()).value()); }
  bool Remove() { return jit_.Remove(module_).ok(); }

 private:
  Function* Find(floe::ModuleHandle module) {
    module_ = module;
    return jit_.Function<Function>("run").value();
  }

  floe::Jit jit_ = floe::Jit::Create().value();
  floe::ModuleHandle module_ = {};
};

class OrcJit {
 public:
  Function* Add(const std::string& bitcode) {
    auto context = std::make_unique<llvm::LLVMContext>();
    auto module = llvm::cantFail(llvm::parseBitcodeFile({bitcode, "module"}, *context));
    Optimize(*module);
    llvm::cantFail(jit_->addIRModule({std::move(module), std::move(context)}));
    return llvm::cantFail(jit_->lookup("run")).toPtr<Function>();
  }
  bool Remove() { return !llvm::errorToBool(jit_->getMainJITDylib().clear()); }

 private:
  void Optimize(llvm::Module& module) {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
    llvm::PipelineTuningOptions tuning;
    tuning.SLPVectorization = true;  // As clang has it at -O2.
    llvm::PassBuilder builder(machine_.get(), tuning);
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
    builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2).run(module, modules);
  }

  std::unique_ptr<llvm::TargetMachine> machine_ = llvm::cantFail(
      llvm::cantFail(llvm::orc::JITTargetMachineBuilder::detectHost()).createTargetMachine());
  std::unique_ptr<llvm::orc::LLJIT> jit_ = llvm::cantFail(llvm::orc::LLJITBuilder().create());
};

// ----- The benchmarks -----

// The label is the function's result, which the script compares.
void TimeCalls(benchmark::State& state, Function* function) {
  std::vector<uint32_t> words(12'000);
  std::minstd_rand random;
  for (uint32_t& word : words) word = random() % 1000;
  uint64_t result = 0;
  while (state.KeepRunning()) result = function(words.data(), words.size());
  state.SetLabel(std::to_string(result));
}

template <typename Jit, typename Source>
void Register(const std::string& name, const Source& source) {
  benchmark::RegisterBenchmark(("compile/" + name).c_str(), [source](benchmark::State& state) {
    for (Jit jit; state.KeepRunning(); state.ResumeTiming()) {
      jit.Add(source);
      state.PauseTiming();
      if (!jit.Remove()) return state.SkipWithError("removal failed");
    }
  });
  benchmark::RegisterBenchmark(("run/" + name).c_str(), [source](benchmark::State& state) {
    Jit jit;
    TimeCalls(state, jit.Add(source));
  });
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  for (const std::string argument : std::span(argv, argc).subspan(1)) {
    const std::string name = argument.substr(0, argument.find('='));
    std::ifstream file(argument.substr(name.size() + 1), std::ios::binary);
    const std::string bitcode(std::istreambuf_iterator<char>(file), {});
    Register<OrcJit>(name + "/ORC", bitcode);
    Register<FloeJit>(name + "/bitcode", bitcode);
  }
  Register<FloeJit>("Query/builder", &BuildQuery);
  Register<FloeJit>("Norm/builder", &BuildNorm);
  benchmark::RunSpecifiedBenchmarks();
}
