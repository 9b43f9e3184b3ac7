// Selects rows of a table of columns, as a database would: once by interpreting the WHERE clause,
// and once by compiling it. It checks that both find the same rows, and prints their times.

#include <floe/builder.h>
#include <floe/jit.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <random>
#include <utility>
#include <vector>

namespace {

using enum floe::ValueType;
using floe::BinaryOp;
using floe::ValueRef;

// Either `column op constant`, for kLt, kGt and kEq, or `left op right`, for kAnd and kOr.
struct Condition {
  BinaryOp op;
  const int32_t* column = nullptr;
  int32_t constant = 0;
  const Condition* left = nullptr;
  const Condition* right = nullptr;
};

// ----- The interpreter -----

bool Holds(const Condition& c, uint32_t row) {
  switch (c.op) {
    case BinaryOp::kAnd: return Holds(*c.left, row) && Holds(*c.right, row);
    case BinaryOp::kOr: return Holds(*c.left, row) || Holds(*c.right, row);
    case BinaryOp::kLt: return c.column[row] < c.constant;
    case BinaryOp::kGt: return c.column[row] > c.constant;
    default: return c.column[row] == c.constant;
  }
}

// Lists the rows that satisfy the condition, and returns how many they are.
uint32_t Interpret(const Condition& where, uint32_t num_rows, uint32_t* selected) {
  uint32_t count = 0;
  for (uint32_t row = 0; row < num_rows; ++row) {
    if (Holds(where, row)) selected[count++] = row;
  }
  return count;
}

// ----- The compiler -----

// The columns' addresses and the constants become part of the code.
ValueRef Emit(floe::FunctionBuilder& f, const Condition& c, ValueRef row) {
  if (c.column == nullptr) {
    const ValueRef left = Emit(f, *c.left, row);
    return f.Binary(c.op, left, Emit(f, *c.right, row));
  }
  const ValueRef cell = f.Load(kI32, f.Index(f.Pointer(c.column), row, sizeof(int32_t)));
  return f.Binary(c.op, cell, f.Int(kI32, c.constant));
}

// The same loop as Interpret's, but with no branch to mispredict: it writes every row's number, and
// moves on only from those that it keeps.
floe::ModuleBuilder Compile(const Condition& where) {
  floe::ModuleBuilder module;
  floe::FunctionBuilder f = module.AddFunction("filter", {kU32, {kU32, kPtr}});
  const ValueRef num_rows = f.Param(0), selected = f.Param(1);
  const floe::VariableRef row = f.NewVariable(kU32), count = f.NewVariable(kU32);
  const floe::BlockRef test = f.NewBlock(), body = f.NewBlock(), done = f.NewBlock();
  f.Jump(test);

  f.SetBlock(test);
  f.Branch(f.Lt(f.Get(row), num_rows), body, done);

  f.SetBlock(body);
  const ValueRef is_kept = Emit(f, where, f.Get(row));
  f.Store(f.Index(selected, f.Get(count), sizeof(uint32_t)), f.Get(row));
  f.Set(count, f.Add(f.Get(count), f.Convert(kU32, is_kept)));
  f.Set(row, f.Add(f.Get(row), f.Int(kU32, 1)));
  f.Jump(test);

  f.SetBlock(done);
  f.Return(f.Get(count));
  return module;
}

// ----- A query -----

template <typename Work>
void Time(const char* what, Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::printf("%-22s %7.3f ms\n", what, time.count());
}

}  // namespace

int main() {
  constexpr uint32_t kRows = 1'000'000;
  std::vector<int32_t> price(kRows), quantity(kRows), region(kRows);
  std::minstd_rand random(1);
  for (uint32_t row = 0; row < kRows; ++row) {
    price[row] = random() % 1000;
    quantity[row] = random() % 50;
    region[row] = random() % 8;
  }

  // WHERE price > 400 AND (quantity < 20 OR region = 3)
  const Condition dear = {BinaryOp::kGt, price.data(), 400};
  const Condition few = {BinaryOp::kLt, quantity.data(), 20};
  const Condition local = {BinaryOp::kEq, region.data(), 3};
  const Condition either = {.op = BinaryOp::kOr, .left = &few, .right = &local};
  const Condition where = {.op = BinaryOp::kAnd, .left = &dear, .right = &either};

  floe::Jit jit = floe::Jit::Create().value();
  uint32_t (*filter)(uint32_t, uint32_t*) = nullptr;
  std::vector<uint32_t> expected(kRows), found(kRows);
  Time("interpreting", [&] { expected.resize(Interpret(where, kRows, expected.data())); });
  Time("compiling", [&] {
    (void)jit.Add(Compile(where)).value();
    filter = jit.Function<uint32_t(uint32_t, uint32_t*)>("filter").value();
  });
  Time("running what it made", [&] { found.resize(filter(kRows, found.data())); });

  std::printf("%zu rows of %u, against the interpreter's %zu\n", found.size(), kRows,
              expected.size());
  return !found.empty() && found == expected ? 0 : 1;
}
