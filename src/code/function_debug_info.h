// Where one compiled function's code comes from in the source, and where its variables are.

#ifndef FLOE_SRC_CODE_FUNCTION_DEBUG_INFO_H_
#define FLOE_SRC_CODE_FUNCTION_DEBUG_INFO_H_

#include <cstdint>
#include <span>

#include "src/ir/source_location.h"

namespace floe {

// A place in the code. Labels rise with the address, and neighbours may share one. The first is at
// the function's start, and the last at its end.
struct CodePoint {
  bool operator==(const CodePoint&) const = default;

  uint32_t label = 0;  // The number of a CodeLabel.
  // One byte before the label, inside a call. That is where a debugger looks up a caller's frame.
  bool is_in_call = false;
};

// It holds up to the next row, or to the function's end.
struct LineRow {
  uint32_t label;
  LocationId location;
  bool is_statement = false;
  bool ends_prologue = false;
};

struct LocationRange {
  CodePoint begin;
  CodePoint end;
  // A DWARF location description of the whole variable, in pieces if need be. It needs no
  // relocation, and means the same in versions 4 and 5.
  std::span<const uint8_t> description;
};

struct VariableLocations {
  MetadataId variable;
  LocationId inlined_at;
  // Then it has one range, which holds wherever the variable is in scope.
  bool is_fixed = false;
  // In order, and disjoint. There are none if it is optimised out.
  std::span<const LocationRange> ranges = {};
};

// Refers to storage that it doesn't own.
struct FunctionDebugInfo {
  const SourceLocation& operator[](LocationId id) const { return locations[IndexOf(id)]; }
  uint32_t OffsetOf(CodePoint point) const {
    return offsets[point.label] - (point.is_in_call ? 1 : 0);
  }

  MetadataId subprogram = kNo<MetadataId>;
  // The DWARF number of the register that DW_OP_fbreg counts from.
  uint16_t frame_base = 0;
  uint32_t end_label = 0;
  // Of each label up to that one, from the start of the code. Assembly text has none.
  std::span<const uint32_t> offsets = {};
  std::span<const SourceLocation> locations = {};
  // In order. The prologue comes before the first, and belongs to the subprogram's scope line.
  std::span<const LineRow> rows = {};
  std::span<const VariableLocations> variables = {};  // Each once for each inlined instance.
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_FUNCTION_DEBUG_INFO_H_
