// The time from the first call of a builder to a function's first result, for Floe and for LLVM's
// ORC LLJIT at its default level, and Floe's memory over many additions and removals.
//
// Each JIT lives through the whole of its benchmark and keeps every function, so its start-up is
// not counted, and its fresh pages are.

#include <benchmark/benchmark.h>
#include <floe/builder.h>
#include <floe/jit.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <utility>

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/TargetSelect.h"

namespace {

constexpr uint64_t kPrime = 0x100000001b3;

// What both builders make, in 20 instructions.
uint64_t Hash(const uint32_t* words, uint64_t count) {
  uint64_t hash = 1;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t product = (hash ^ words[i]) * kPrime;
    const uint64_t mixed = product ^ product >> 29;
    hash = (mixed & 7) == 0 ? product : mixed;
  }
  return hash * kPrime;
}

void Check(benchmark::State& state, decltype(Hash)* compiled) {
  static constexpr uint32_t kWords[] = {3, 1, 4, 1, 5, 9, 2, 6};
  if (compiled(kWords, 8) != Hash(kWords, 8)) state.SkipWithError("the result is wrong");
}

floe::ModuleBuilder BuildForFloe(const std::string& name) {
  using enum floe::ValueType;
  using enum floe::BinaryOp;
  floe::ModuleBuilder module;
  floe::FunctionBuilder f = module.AddFunction(name, {kU64, {kPtr, kU64}});
  const auto words = f.Param(0), count = f.Param(1);
  const auto zero = f.Int(kU64, 0), one = f.Int(kU64, 1), prime = f.Int(kU64, kPrime);
  const auto entry = f.CurrentBlock(), loop = f.NewBlock(), done = f.NewBlock();
  f.Branch(f.Eq(count, zero), done, loop);

  f.SetBlock(loop);
  const auto i = f.Phi(kU64), hash = f.Phi(kU64);
  const auto word = f.Convert(kU64, f.Load(kU32, f.Index(words, i, 4)));
  const auto product = f.Mul(f.Binary(kXor, hash, word), prime);
  const auto mixed = f.Binary(kXor, product, f.Binary(kShr, product, f.Int(kU64, 29)));
  const auto chosen = f.Select(f.Eq(f.Binary(kAnd, mixed, f.Int(kU64, 7)), zero), product, mixed);
  const auto next = f.Add(i, one);
  f.Branch(f.Lt(next, count), loop, done);
  f.AddIncoming(i, entry, zero);
  f.AddIncoming(i, loop, next);
  f.AddIncoming(hash, entry, one);
  f.AddIncoming(hash, loop, chosen);

  f.SetBlock(done);
  const auto last = f.Phi(kU64);
  f.AddIncoming(last, entry, one);
  f.AddIncoming(last, loop, chosen);
  f.Return(f.Mul(last, prime));
  return module;
}

std::unique_ptr<llvm::Module> BuildForLlvm(const std::string& name, llvm::LLVMContext& context) {
  auto module = std::make_unique<llvm::Module>(name, context);
  llvm::IRBuilder<> b(context);
  llvm::Type* i64 = b.getInt64Ty();
  auto* f = llvm::Function::Create(llvm::FunctionType::get(i64, {b.getPtrTy(), i64}, false),
                                   llvm::Function::ExternalLinkage, name, *module);
  llvm::Value *words = f->getArg(0), *count = f->getArg(1);
  llvm::Value *zero = b.getInt64(0), *one = b.getInt64(1), *prime = b.getInt64(kPrime);
  const auto new_block = [&] { return llvm::BasicBlock::Create(context, "", f); };
  llvm::BasicBlock *entry = new_block(), *loop = new_block(), *done = new_block();
  b.SetInsertPoint(entry);
  b.CreateCondBr(b.CreateICmpEQ(count, zero), done, loop);

  b.SetInsertPoint(loop);
  llvm::PHINode *i = b.CreatePHI(i64, 2), *hash = b.CreatePHI(i64, 2);
  auto* word =
      b.CreateZExt(b.CreateLoad(b.getInt32Ty(), b.CreateGEP(b.getInt32Ty(), words, i)), i64);
  auto* product = b.CreateMul(b.CreateXor(hash, word), prime);
  auto* mixed = b.CreateXor(product, b.CreateLShr(product, 29));
  auto* chosen = b.CreateSelect(b.CreateICmpEQ(b.CreateAnd(mixed, 7), zero), product, mixed);
  auto* next = b.CreateAdd(i, one);
  b.CreateCondBr(b.CreateICmpULT(next, count), loop, done);
  i->addIncoming(zero, entry);
  i->addIncoming(next, loop);
  hash->addIncoming(one, entry);
  hash->addIncoming(chosen, loop);

  b.SetInsertPoint(done);
  llvm::PHINode* last = b.CreatePHI(i64, 2);
  last->addIncoming(one, entry);
  last->addIncoming(chosen, loop);
  b.CreateRet(b.CreateMul(last, prime));
  return module;
}

std::string NameFor(int64_t number) { return "hash" + std::to_string(number); }

floe::ModuleHandle AddAndCall(benchmark::State& state, floe::Jit& jit, int64_t number) {
  const std::string name = NameFor(number);
  const floe::ModuleHandle handle = jit.Add(BuildForFloe(name)).value();
  Check(state, jit.Function<decltype(Hash)>(name).value());
  return handle;
}

void Floe(benchmark::State& state, bool optimize) {
  floe::Jit jit = floe::Jit::Create({.compile = {.optimize = optimize}}).value();
  for (int64_t number = 0; state.KeepRunning(); ++number) AddAndCall(state, jit, number);
}

void FloeBuilderAlone(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(BuildForFloe("hash"));
}

// The modules share a context, which is LLVM's quicker way.
void Lljit(benchmark::State& state) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::orc::ThreadSafeContext context(std::make_unique<llvm::LLVMContext>());
  const auto jit = llvm::cantFail(llvm::orc::LLJITBuilder().create());
  for (int64_t number = 0; state.KeepRunning(); ++number) {
    const std::string name = NameFor(number);
    llvm::cantFail(jit->addIRModule({BuildForLlvm(name, *context.getContext()), context}));
    Check(state, llvm::cantFail(jit->lookup(name)).toPtr<decltype(Hash)>());
  }
}

double ResidentKibibytes() {
  double pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE) / 1024;
}

void FloeAddAndRemove(benchmark::State& state) {
  constexpr int64_t kWarmUp = 100;
  floe::Jit jit = floe::Jit::Create().value();
  double warm = ResidentKibibytes();
  for (int64_t number = 0; state.KeepRunning(); ++number) {
    if (!jit.Remove(AddAndCall(state, jit, number)).ok()) state.SkipWithError("removal failed");
    if (number == kWarmUp) warm = ResidentKibibytes();
  }
  state.counters["growth_KiB"] = ResidentKibibytes() - warm;
}

// This is first, so that no other leaves it free memory to grow into.
BENCHMARK(FloeAddAndRemove)->Iterations(100'000)->Repetitions(1);
BENCHMARK(FloeBuilderAlone);
BENCHMARK_CAPTURE(Floe, O2, true);
BENCHMARK_CAPTURE(Floe, O0, false);
BENCHMARK(Lljit);

}  // namespace

BENCHMARK_MAIN();
