// Bitcode that LLVM's own tools wrote, and what the reader makes of it.

#ifndef FLOE_TESTS_INPUT_BITCODE_TEST_MODULE_H_
#define FLOE_TESTS_INPUT_BITCODE_TEST_MODULE_H_

#include <memory>
#include <string>
#include <string_view>

#include "src/input/module_file.h"

namespace floe {

// What a shell command prints, given `input`.
std::string OutputOf(const std::string& command, std::string_view input = {});
std::string Assemble(std::string_view llvm_ir, int version = 19);
// Compiles sample.c. `compiler` may include flags.
std::string CompileSample(const std::string& compiler);

class TestModule {
 public:
  explicit TestModule(std::string bitcode, std::string_view triple = {});

  // The message of the first fault in the module or in a body; empty if there is none.
  const std::string& error() const { return error_; }
  // All the functions in Floe's text form. Fails the test unless they were read and they verify.
  const std::string& text() const;

  const ModuleFile& file() const { return *file_; }
  const Module& module() const { return file_->module(); }
  // None if there is no such global.
  GlobalId id(std::string_view name) const;
  const Global& operator[](std::string_view name) const;

 private:
  std::string bitcode_;
  std::unique_ptr<ModuleFile> file_;
  std::string error_;
  std::string verifier_error_;
  std::string text_;
};

}  // namespace floe

#endif  // FLOE_TESTS_INPUT_BITCODE_TEST_MODULE_H_
