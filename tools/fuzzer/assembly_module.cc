#include "tools/fuzzer/assembly_module.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "src/support/strings.h"
#include "tools/fuzzer/records.h"

namespace floe::fuzzer {
namespace {

// The codes of records, block by block.
constexpr uint64_t kProducer = 1;
constexpr uint64_t kVersion = 1, kFunction = 8;
constexpr uint64_t kVoid = 2, kFloat = 3, kDouble = 4, kInteger = 7, kHalf = 10, kVector = 12,
                   kExtended = 13, kStruct = 18, kFunctionType = 21, kPointer = 25;
constexpr uint64_t kSetType = 1, kNumber = 4, kAssembly = 30;
constexpr uint64_t kDeclareBlocks = 1, kReturn = 10, kCall = 34;
constexpr uint64_t kNames = 1;

constexpr uint64_t kHasEffects = 1, kIsIntel = 4, kHasExplicitType = 1 << 15;

// A letter's place here is its type's number. Any other letter is the first.
constexpr std::string_view kLetters = "ifpblcsowhdxvuyz";
std::vector<Entry> LetteredTypes() {
  return {{kInteger, {32}},  {kFloat},          {kPointer, {0}},   {kInteger, {1}},
          {kInteger, {64}},  {kInteger, {8}},   {kInteger, {16}},  {kInteger, {24}},
          {kInteger, {128}}, {kHalf},           {kDouble},         {kExtended},
          {kVector, {4, 1}}, {kVector, {2, 0}}, {kVector, {8, 0}}, {kVector, {3, 3}}};
}
constexpr uint64_t kResultType = kLetters.size(), kSignature = kResultType + 1;

uint64_t TypeOf(char letter) {
  const size_t at = kLetters.find(letter);
  return at == std::string_view::npos ? 0 : at;
}

Entry WithTypes(Entry record, std::string_view letters) {
  for (const char letter : letters) record.operands.push_back(TypeOf(letter));
  return record;
}

std::string_view TakeField(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find('`'));
  rest.remove_prefix(std::min(rest.size(), field.size() + 1));
  return field;
}

Entry Types(std::string_view results, std::string_view arguments) {
  std::vector<Entry> types = LetteredTypes();
  types.push_back(results.empty() ? Entry{kVoid} : WithTypes({kStruct, {0}}, results));
  const uint64_t result = results.size() == 1 ? TypeOf(results[0]) : kResultType;
  types.push_back(WithTypes({kFunctionType, {0, result}}, arguments));
  return Entry::Block(BlockId::kTypes, std::move(types));
}

// The function has the statement's own type, and hands its parameters on. After those, its values
// are a number and the assembly.
Entry Body(bool has_result, std::string_view arguments, std::string_view constraints,
           std::string_view text) {
  const uint64_t flags = kHasEffects | (ConsumePrefix(&text, "!") ? kIsIntel : 0);
  Entry assembly = Entry::Text(kAssembly, text, {kSignature, flags, text.size()});
  assembly.operands.push_back(constraints.size());
  assembly = Entry::Text(kAssembly, constraints, assembly.operands);
  const std::vector<Entry> constants = {
      {kSetType, {0}}, {kNumber, {2 * text.size()}}, {kSetType, {TypeOf('p')}}, assembly};

  Entry call = {kCall, {0, kHasExplicitType, kSignature, 1}};
  for (size_t i = 0; i < arguments.size(); ++i) {
    call.operands.push_back(arguments[i] == 'n' ? 2 : 2 + arguments.size() - i);
  }
  return Entry::Block(BlockId::kFunction, {{kDeclareBlocks, {1}},
                                           Entry::Block(BlockId::kConstants, constants),
                                           call,
                                           has_result ? Entry{kReturn, {1}} : Entry{kReturn}});
}

}  // namespace

std::string ModuleAroundAssembly(std::string_view statement) {
  const std::string_view results = TakeField(statement);
  const std::string_view arguments = TakeField(statement);
  const std::string_view constraints = TakeField(statement);
  return Encode({
      Entry::Block(BlockId::kIdentification, {Entry::Text(kProducer, "LLVM19")}),
      Entry::Block(BlockId::kModule, {{kVersion, {2}},
                                      Types(results, arguments),
                                      {kFunction, {0, 1, kSignature, 0, 0, 0}},
                                      Body(!results.empty(), arguments, constraints, statement)}),
      Entry::Block(BlockId::kStringTable, {{.code = kNames, .blob = "f"}}),
  });
}

}  // namespace floe::fuzzer
