// Compiles a formula in x to machine code while it parses it.
//
//   expression '3 * x * x - sin(x) / 2' 1.5    prints the formula's value at 1.5
//   expression                                 checks some formulas against C++

#include <floe/builder.h>
#include <floe/jit.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace {

using enum floe::ValueType;
using floe::ValueRef;

//   sum     = product {("+" | "-") product}
//   product = factor {("*" | "/") factor}
//   factor  = number | "x" | "-" factor | [name] "(" sum ")"
class Parser {
 public:
  Parser(floe::ModuleBuilder& module, std::string_view text)
      : module_(module), f_(module.AddFunction("formula", {kF64, {kF64}})), rest_(text) {}

  absl::Status Run() {
    f_.Return(Sum());
    if (Peek() != '\0') Fail();
    return status_;
  }

 private:
  static constexpr int kMaxDepth = 200;

  ValueRef Sum() {
    ValueRef sum = Product();
    while (Peek() == '+' || Peek() == '-') {
      sum = Take() == '+' ? f_.Add(sum, Product()) : f_.Sub(sum, Product());
    }
    return sum;
  }

  ValueRef Product() {
    ValueRef product = Factor();
    while (Peek() == '*' || Peek() == '/') {
      product = Take() == '*' ? f_.Mul(product, Factor()) : f_.Div(product, Factor());
    }
    return product;
  }

  ValueRef Factor() {
    if (Accept('-')) return f_.Unary(floe::UnaryOp::kNeg, Nested(&Parser::Factor));
    if (std::isdigit(Peek())) return Number();
    std::string name;
    while (std::isalnum(Peek())) name += Take();
    if (name == "x") return f_.Param(0);
    if (!Accept('(')) return Fail();
    const ValueRef inner = Nested(&Parser::Sum);
    if (!Accept(')')) return Fail();
    // The JIT finds names such as "sin" in the maths library.
    return name.empty() ? inner : f_.Call(module_.DeclareFunction(name, {kF64, {kF64}}), {inner});
  }

  ValueRef Number() {
    double number = 0;
    const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number).ptr;
    rest_.remove_prefix(end - rest_.data());
    return f_.Float(kF64, number);
  }

  ValueRef Nested(ValueRef (Parser::*rule)()) {
    const ValueRef value = ++depth_ > kMaxDepth ? Fail() : (this->*rule)();
    --depth_;
    return value;
  }

  unsigned char Peek() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.empty() ? '\0' : rest_.front();
  }
  char Take() { return std::exchange(rest_, rest_.substr(1)).front(); }
  bool Accept(char wanted) { return Peek() == wanted && Take() == wanted; }

  // The builder puts up with the empty handle, so the parser needs no other error path.
  ValueRef Fail() {
    status_.Update(absl::InvalidArgumentError("syntax error at '" + std::string(rest_) + "'"));
    rest_ = {};
    return {};
  }

  floe::ModuleBuilder& module_;
  floe::FunctionBuilder f_;
  std::string_view rest_;
  int depth_ = 0;
  absl::Status status_;
};

absl::StatusOr<double> Evaluate(floe::Jit& jit, std::string_view formula, double x) {
  floe::ModuleBuilder module;
  if (absl::Status parsed = Parser(module, formula).Run(); !parsed.ok()) return parsed;
  const absl::StatusOr<floe::ModuleHandle> added = jit.Add(std::move(module));
  if (!added.ok()) return added.status();
  const double result = jit.Function<double(double)>("formula").value()(x);
  if (absl::Status removed = jit.Remove(*added); !removed.ok()) return removed;
  return result;
}

bool Checks(floe::Jit& jit) {
  const double x = 0.75;
  const std::pair<const char*, double> formulas[] = {
      {"1 + 2 * x", 1 + 2 * x},
      {"(1 + 2) * -x / 4 - 1", (1 + 2) * -x / 4 - 1},
      {"sqrt(exp(x) - sin(x * x))", std::sqrt(std::exp(x) - std::sin(x * x))},
  };
  bool all_hold = true;
  for (const auto& [formula, expected] : formulas) {
    const double result = Evaluate(jit, formula, x).value_or(NAN);
    std::printf("%s = %g\n", formula, result);
    all_hold &= std::abs(result - expected) < 1e-12;
  }
  for (const char* mistake : {"2 * (x + 1", "nosuchfunction(x)"}) {
    const absl::Status status = Evaluate(jit, mistake, x).status();
    std::printf("%s: %s\n", mistake, status.ToString().c_str());
    all_hold &= !status.ok();
  }
  return all_hold;
}

}  // namespace

int main(int argc, char** argv) {
  floe::Jit jit = floe::Jit::Create().value();
  if (argc != 3) return Checks(jit) ? 0 : 1;
  const absl::StatusOr<double> result = Evaluate(jit, argv[1], std::strtod(argv[2], nullptr));
  if (!result.ok()) {
    std::fprintf(stderr, "%s\n", result.status().ToString().c_str());
    return 1;
  }
  std::printf("%g\n", *result);
}
