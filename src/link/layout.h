// Where things lie: the pieces of one section, and the variables of a whole program.

#ifndef FLOE_SRC_LINK_LAYOUT_H_
#define FLOE_SRC_LINK_LAYOUT_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include "src/code/function_code.h"
#include "src/ir/module.h"
#include "src/support/bits.h"
#include "src/support/id.h"

namespace floe {

// Pieces that follow one another, each at its alignment. It refers to their bytes, and copies none.
struct SectionContents {
  // `bytes`, then zeros up to `size`.
  struct Chunk {
    uint64_t offset;
    uint64_t size;
    std::span<const uint8_t> bytes;
  };

  // Each returns the piece's offset.
  uint64_t Append(std::span<const uint8_t> bytes, uint64_t piece_size, unsigned piece_align_log2) {
    const uint64_t offset = AlignUp(size, uint64_t{1} << piece_align_log2);
    align_log2 = std::max<uint8_t>(align_log2, piece_align_log2);
    size = offset + piece_size;
    if (piece_size != 0) chunks.push_back({offset, piece_size, bytes});
    return offset;
  }
  uint64_t Append(const FunctionCode::Part& part) {
    return Append(part.bytes, part.bytes.size(), part.align_log2);
  }

  // Returns the offset of the code, which its prefix lies just before.
  uint64_t AppendCode(const FunctionCode& function) {
    const FunctionCode::Part& code = function.code;
    const uint64_t prefix_size = function.prefix.bytes.size();
    if (prefix_size == 0) return Append(code);
    Append({}, function.aligns_prefix ? 0 : -prefix_size & LowMask(code.align_log2),
           code.align_log2);
    Append(function.prefix);
    return Append(code.bytes, code.bytes.size(), 0);
  }

  uint8_t align_log2 = 0;
  uint64_t size = 0;
  Vector<Chunk> chunks = {};
};

// Does for variables what a linker script would. Constants come first, then the named sections, the
// other variables that have contents, and last those that are zero, so that a huge array of zeros
// puts nothing else out of reach. A section's members lie together, in the order of their modules.
class VariableLayout {
 public:
  struct Options {
    uint64_t start = 0;
    uint64_t page_size = 1;               // Constants share no page with the rest.
    bool includes_thread_locals = false;  // For a program that has one thread.
  };

  struct Place {
    GlobalId variable;
    uint64_t offset;
    std::string_view section;  // Empty if it isn't a member of one.
  };

  VariableLayout(std::span<const ModuleSymbols* const> modules, Options options);

  // Both are at the end of a page. One that overflows stays huge.
  uint64_t constants_end() const { return constants_end_; }
  uint64_t end() const { return end_; }
  unsigned align_log2() const { return align_log2_; }
  // By rising offset.
  std::span<const Place> places(size_t module) const { return places_[module]; }

 private:
  Vector<Vector<Place>> places_;
  uint64_t constants_end_;
  uint64_t end_;
  unsigned align_log2_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_LINK_LAYOUT_H_
