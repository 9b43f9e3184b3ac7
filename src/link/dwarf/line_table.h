// One unit's part of .debug_line: its files, and a sequence of rows for each function.

#ifndef FLOE_SRC_LINK_DWARF_LINE_TABLE_H_
#define FLOE_SRC_LINK_DWARF_LINE_TABLE_H_

#include <cstdint>
#include <string>
#include "src/link/dwarf/compiled_function.h"
#include "src/link/dwarf/context.h"
#include "src/support/hash_map.h"

namespace floe::dwarf {

class LineTable {
 public:
  LineTable(Context& context, MetadataId unit_file);

  // What is not a file counts as the unit's own, which is the first.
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

  uint32_t first_number() const { return context_->version >= 5 ? 0 : 1; }
  void LookUp(MetadataId file);
  void AddRow(GlobalId function, const State& row);
  void Advance(GlobalId function, uint32_t position);
  void WriteFiles(Bytes& out) const;

  Context* context_;
  Vector<const DiFile*> files_;
  HashMap<MetadataId, uint32_t> numbers_;
  HashMap<std::string, uint32_t> numbers_by_path_;  // Nodes may spell one path differently.
  MetadataId last_file_ = kNoMetadata;
  uint32_t last_number_ = first_number();
  Bytes program_;
  State state_;
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_LINE_TABLE_H_
