// Passes each kind of string, container, callback and status to Floe and back. tools/test-package
// builds it with other libraries and flags than Floe's own, and gives it guest.c's bitcode.
//
// It reads no status's message: with the old string ABI, the system's Abseil can't give one.

#include <floe/builder.h>
#include <floe/jit.h>
#include <floe/sandbox.h>
#include <floe/translate.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>
#include <utility>

namespace {

using floe::GuestValue;

bool Translates(const std::string& bitcode) {
  std::string log, saved;
  const floe::Options options = {
      .flags = {"--print-after=read", "--dot-cfg=divide_a_hundred_by"},
      .log = [&](std::string_view text) { log += text; },
      .save = [&](const std::string& name, std::string_view) { saved = name; }};
  const std::string text = floe::Translate(bitcode, floe::FileFormat::kAssembly, options).value();
  return text.find("relay:") != text.npos && log.find("relay") != log.npos &&
         saved.find("divide_a_hundred_by") != saved.npos &&
         absl::IsInvalidArgument(floe::Translate("no bitcode").status());
}

int Twice(int number) { return 2 * number; }

bool Jits(const std::string& bitcode) {
  using enum floe::ValueType;
  floe::ModuleBuilder module;
  floe::FunctionBuilder f = module.AddFunction("a_function_with_a_long_name", {kI32, {kI32}});
  f.Return(f.Call(module.DeclareFunction("relay", {kI32, {kI32}}), {f.Param(0)}));

  floe::Jit jit = floe::Jit::Create({.compile = {.flags = {"-mcpu=native", "--verify"}}}).value();
  const floe::NamedBitcode group[] = {{"guest.bc", bitcode}};
  return jit.Define("ask_the_host_a_question", Twice).ok() && jit.AddBitcode(group).ok() &&
         jit.Add(std::move(module)).ok() &&
         jit.Function<int(int)>("a_function_with_a_long_name").value()(20) == 41 &&
         absl::IsNotFound(jit.Lookup("nothing").status());
}

bool Sandboxes(const std::string& bitcode) {
  const floe::GuestSignature signature = {floe::GuestType::kI32, {floe::GuestType::kI32}};
  const auto ask = [](floe::SandboxInstance&,
                      std::span<const GuestValue> args) -> absl::StatusOr<GuestValue> {
    if (args[0].i32() < 0) return absl::PermissionDeniedError("the number is negative");
    return GuestValue::I32(Twice(args[0].i32()));
  };
  std::string output;
  const floe::SandboxModule module = floe::SandboxModule::Compile(bitcode).value();
  floe::SandboxInstance guest =
      module
          .Instantiate({.imports = {{"ask_the_host_a_question", signature, ask}},
                        .output = [&](int, std::string_view text) { output += text; }})
          .value();
  const auto trap = floe::TrapOf(guest.Call("divide_a_hundred_by", {GuestValue::I32(0)}).status());
  return module.SignatureOf(module.Lookup("relay").value()).value() == signature &&
         guest.Call("relay", {GuestValue::I32(20)}).value().i32() == 41 &&
         absl::IsPermissionDenied(guest.Call("relay", {GuestValue::I32(-1)}).status()) && trap &&
         trap->kind == floe::TrapKind::kDivision && trap->function == "divide_a_hundred_by" &&
         floe::ExitCodeOf(guest.Call("leave").status()) == -7 &&
         output == "a line that is too long for a short string\n";
}

}  // namespace

int main(int /*argc*/, char** argv) {
  std::ifstream file(argv[1], std::ios::binary);
  const std::string bitcode(std::istreambuf_iterator<char>(file), {});
  std::printf("translate %s\n", Translates(bitcode) ? "ok" : "wrong");
  std::printf("jit %s\n", Jits(bitcode) ? "ok" : "wrong");
  std::printf("sandbox %s\n", Sandboxes(bitcode) ? "ok" : "wrong");
}
