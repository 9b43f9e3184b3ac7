// What reading a module leaves behind for reading its function bodies.

#ifndef FLOE_SRC_INPUT_BITCODE_MODULE_MODULE_TABLES_H_
#define FLOE_SRC_INPUT_BITCODE_MODULE_MODULE_TABLES_H_

#include <cstdint>
#include <forward_list>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "src/input/bitcode/body/intrinsic_table.h"
#include "src/input/bitcode/module/attribute_table.h"
#include "src/input/bitcode/module/constant_pool.h"
#include "src/input/bitcode/module/data_layout.h"
#include "src/input/bitcode/module/metadata.h"
#include "src/input/bitcode/module/type_table.h"
#include "src/input/bitcode/stream/bitstream.h"
#include "src/ir/debug_metadata.h"
#include "src/ir/instrumentation.h"
#include "src/ir/module.h"

namespace floe::bitcode {

struct DebugReader;

// A global as the bitcode has it. These take the first value numbers.
struct Symbol {
  std::string_view name;
  GlobalId global = kNo<GlobalId>;  // None for the llvm.* names, which are not emitted.
  bool is_thread_local = false;
  bool is_local_unnamed_addr = false;
  const LlvmType* type = &kNoType;      // Of the variable or the function.
  uint32_t definition = kNoDefinition;  // The value number of its initialiser, aliasee or resolver.

  // A variable.
  const AttributeList* variable_attributes = nullptr;
  uint8_t code_model = 0;  // As bitcode numbers a global's own; 0 for the module's.

  // A function.
  const AttributeList* attributes = nullptr;
  const Intrinsic* intrinsic = nullptr;
  LibraryFunction library = {};  // Only if hints are kept.
  uint32_t convention = 0;
  uint32_t personality = kNoDefinition;  // A value number.
  uint32_t prefix = kNoDefinition;       // So are these.
  uint32_t prologue = kNoDefinition;
  bool has_type_check = false;  // Its !func_sanitize has been honoured.
  Block body;
  // What its body defines, if the debug reader has been through that.
  IdRange<MetadataId> metadata;
  const Metadata* own_metadata = nullptr;  // Null unless bodies need theirs.

  static constexpr uint32_t kNoDefinition = ~uint32_t{0};
};

struct ModuleTables {
  const Symbol& symbol(GlobalId id) const { return symbols[value_numbers[id]]; }
  // None if that value is no global.
  GlobalId GlobalNumbered(uint64_t value_number) const {
    // With typed pointers, a cast may stand for it.
    const Constant* cast = constants.Find(value_number);
    if (cast != nullptr && cast->kind == Constant::Kind::kCast) value_number = cast->operands[0];
    return value_number < symbols.size() ? symbols[value_number].global : kNo<GlobalId>;
  }
  // What a number in a function's body names in Module::debug.
  MetadataId MetadataIdOf(const Symbol& function, uint64_t number) const {
    if (number < metadata.size()) return static_cast<MetadataId>(number);
    number -= metadata.size();
    return number < function.metadata.size() ? function.metadata[number] : kNoMetadata;
  }
  bool bodies_need_metadata() const { return may_have_weights || keeps_hints; }

  Stream stream;
  DataLayout layout;
  TypeTable types;
  AttributeTable attributes;
  Vector<Symbol> symbols;
  IdVector<GlobalId, uint32_t> value_numbers;  // Labels and added declarations have none.
  ConstantPool constants;
  bool may_have_weights = false;
  bool ignores_weights = false;
  bool keeps_hints = false;
  const DebugReader* debug_reader = nullptr;
  AttachmentKinds attachment_kinds;
  Metadata metadata;
  std::forward_list<Metadata> bodies_metadata;
  // The globals that name blocks, by function and block number.
  std::map<std::pair<GlobalId, uint64_t>, GlobalId> labels;
};

// Reads the module's metadata blocks as Metadata::Read does, and sets Module::debug as well.
struct DebugReader {
  void (*read)(std::span<const Block> blocks, Module& module, ModuleTables& tables,
               FirstError& errors);
};

// OpenOptions explains `triple`.
void ReadModule(std::span<const uint8_t> file, std::string_view triple, Module& module,
                ModuleTables& tables, FirstError& errors);

// Works out variables' contents, the targets of aliases, and constructors and destructors.
void ReadInitializers(Module& module, ModuleTables& tables, FirstError& errors);

// The bytes of a function's prefix or prologue data, which is the constant of that number.
InlineData ReadInlineData(Module& module, ModuleTables& tables, const Symbol& function,
                          uint32_t number, FirstError& errors);

// Gives each function that asks for instrumentation its own attributes, and declares its hooks.
void ReadInstrumentation(Module& module, ModuleTables& tables, FirstError& errors);

// Honours or refuses the module's flags and metadata, once its globals are known.
void ReadRequests(Module& module, const ModuleTables& tables, FirstError& errors);

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_MODULE_MODULE_TABLES_H_
