// One unit's part of .debug_line: its files, and a sequence of rows for each function.

#ifndef FLOE_SRC_LINK_DWARF_LINE_TABLE_H_
#define FLOE_SRC_LINK_DWARF_LINE_TABLE_H_

#include <cstdint>
#include "src/link/dwarf/compiled_function.h"
#include "src/link/dwarf/context.h"
#include "src/support/hash_map.h"

namespace floe::dwarf {

class LineTable {
 public:
  LineTable(Context& context, MetadataId unit_file);

  // From one. What is not a file counts as the unit's own.
  uint32_t NumberOf(MetadataId file) {
    if (file != last_file_) LookUp(file);
    return last_number_;
  }
  void AddFunction(const CompiledFunction& function);
  void Write() const;

 private:
  // The registers of the machine that reads the program.
  struct State {
    uint32_t position = 0;
    uint32_t file = 1;
    uint32_t line = 1;
    uint32_t column = 0;
    bool is_statement = true;
  };

  void LookUp(MetadataId file);
  void AddRow(GlobalId function, const State& row);
  void Advance(GlobalId function, uint32_t position);
  void WriteFiles(Bytes& out) const;

  Context* context_;
  Vector<const DiFile*> files_;
  HashMap<MetadataId, uint32_t> numbers_;
  MetadataId last_file_;
  uint32_t last_number_ = 1;
  Bytes program_;
  State state_;
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_LINE_TABLE_H_
