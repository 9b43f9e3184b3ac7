// The sizes and alignments that a module's data layout string gives to scalars and vectors.

#ifndef FLOE_SRC_INPUT_BITCODE_MODULE_DATA_LAYOUT_H_
#define FLOE_SRC_INPUT_BITCODE_MODULE_DATA_LAYOUT_H_

#include <cstdint>
#include <map>
#include <string_view>

#include "src/input/bitcode/first_error.h"
#include "src/ir/type.h"

namespace floe::bitcode {

// Both as the log2 of a number of bytes.
struct Alignment {
  uint8_t abi = 0;
  uint8_t preferred = 0;
};

class DataLayout {
 public:
  void Parse(std::string_view text, FirstError& errors);

  Type pointer_type() const { return pointer_type_; }
  Alignment pointer_alignment() const { return pointer_; }
  Alignment least_struct_alignment() const { return struct_; }
  Alignment AlignmentOf(Type scalar_or_vector) const;

 private:
  void ParseItems(std::string_view text, FirstError& errors);
  void ParseItem(std::string_view item, FirstError& errors);

  Type pointer_type_ = kI64;
  Alignment pointer_;
  Alignment struct_;
  std::map<uint32_t, Alignment> integers_, floats_, vectors_;  // By width.
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_MODULE_DATA_LAYOUT_H_
