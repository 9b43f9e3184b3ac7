// The two halves of ParseModule: what lies outside functions, and their bodies.

#ifndef FLOE_SRC_IR_TEXT_PARSER_H_
#define FLOE_SRC_IR_TEXT_PARSER_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "src/ir/text/text.h"
#include "src/ir/text/tokens.h"

namespace floe::syntax {

class ModuleParser {
 public:
  ModuleParser(std::string_view text, TextModule& result, Cfg* body)
      : tokens_(text), result_(result), module_(result.module), body_(body) {}

  absl::Status Parse();

  Tokens& tokens() { return tokens_; }
  Module& module() { return module_; }

  bool AtType() const;
  Type ReadType();
  // A name that nothing defines becomes an external function.
  GlobalId ReadGlobal();
  // What may follow a global: "+4", "-4" or nothing.
  int64_t ReadOffset(int64_t min, int64_t max);
  bool AcceptGlobalAttribute(GlobalId id);
  std::string_view ReadText() { return module_.arena.CopyText(tokens_.ExpectString()); }

 private:
  struct Layout {
    uint64_t size;
    uint8_t align_log2;
  };

  void DeclareGlobals();
  void ReadLine();
  Type ReadScalarType();
  Layout NaturalLayout(Type type) const;
  void ReadAggregate();
  AggregateType ReadStruct();
  AggregateType ReadArray();
  void ReadGlobalDefinition(GlobalKind kind);
  DataFixup ReadFixup();
  ComdatId ReadComdat();
  Structor ReadStructor();

  Tokens tokens_;
  TextModule& result_;
  Module& module_;
  Cfg* const body_;
  bool has_functions_ = false;
  std::map<std::string, GlobalId> globals_;
  std::map<std::string_view, AggregateId> aggregates_;
  std::map<std::string_view, ComdatId> comdats_;
};

// Reads from after the word "function" to the closing brace.
void ReadFunction(ModuleParser& parser, Cfg& cfg);

}  // namespace floe::syntax

#endif  // FLOE_SRC_IR_TEXT_PARSER_H_
