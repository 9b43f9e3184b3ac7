#include "tests/input/bitcode/test_module.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <utility>

#include "src/analysis/verifier.h"
#include "src/ir/text/text.h"
#include "src/support/check.h"
#include "src/support/strings.h"
#include "tests/support/shell.h"

namespace floe {

std::string OutputOf(const std::string& command, std::string_view input) {
  Save("input", input);
  Shell(command + " <input >output");
  return Shell("cat output");
}

std::string Assemble(std::string_view llvm_ir, int version) {
  return OutputOf("llvm-as-" + std::to_string(version), llvm_ir);
}

std::string CompileSample(const std::string& compiler) {
  const std::string source = std::filesystem::absolute("tests/input/bitcode/sample.c");
  return OutputOf(Concat(compiler, " -c -emit-llvm '", source, "' -o -"));
}

TestModule::TestModule(std::string bitcode, std::string_view triple)
    : bitcode_(std::move(bitcode)) {
  auto file = OpenModule(bitcode_, {.triple = triple});
  if (!file.ok()) {
    error_ = std::string(file.status().message());
    return;
  }
  file_ = *std::move(file);
  const std::unique_ptr<FunctionReader> reader = file_->NewReader();
  Cfg cfg;
  for (const GlobalId id : module().globals.ids()) {
    if (module().globals[id].function == nullptr) continue;
    if (const absl::Status status = reader->Read(id, cfg); !status.ok()) {
      if (error_.empty()) error_ = std::string(status.message());
    } else if (const absl::Status verdict = Verify(cfg); !verdict.ok()) {
      verifier_error_ += verdict.ToString();
    } else {
      text_ += PrintCfg(cfg);
    }
  }
}

const std::string& TestModule::text() const {
  EXPECT_EQ(error_, "");
  EXPECT_EQ(verifier_error_, "");
  return text_;
}

GlobalId TestModule::id(std::string_view name) const {
  Check(file_ != nullptr, error_.c_str());
  for (const GlobalId id : module().globals.ids()) {
    if (module().globals[id].name == name) return id;
  }
  return kNo<GlobalId>;
}

const Global& TestModule::operator[](std::string_view name) const {
  Check(id(name) != kNo<GlobalId>, "the module has no such global");
  return module().globals[id(name)];
}

}  // namespace floe
