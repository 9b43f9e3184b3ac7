// Range lists and location lists, which are alike but for the expression after each range.

#ifndef FLOE_SRC_LINK_DWARF_RANGE_LISTS_H_
#define FLOE_SRC_LINK_DWARF_RANGE_LISTS_H_

#include <cstdint>
#include <span>
#include "src/ir/dwarf.h"
#include "src/link/dwarf/context.h"

namespace floe::dwarf {

class RangeList {
 public:
  // Starts one at the end of that section.
  RangeList(Context& context, Section section)
      : context_(context),
        section_(section),
        out_(context.sections[section]),
        offset_(out_.size()) {}

  uint32_t offset() const { return offset_; }

  // Comes before a function's ranges. Version 5 has its address in .debug_addr, at that index.
  // GNU addr2line reads no range list that uses an index.
  void SetBase(GlobalId function, uint32_t address_index) {
    function_ = function;
    if (context_.version >= 5 && section_ == Section::kRanges) {
      out_.AddByte(DW_RLE_base_address);
      context_.AddAddress(function, 0, out_);
    } else if (context_.version >= 5) {
      out_.AddByte(DW_LLE_base_addressx);
      out_.AddUleb(address_index);
    } else if (!has_whole_addresses()) {
      out_.AddNumber(~uint64_t{0}, context_.address_bytes);
      context_.AddAddress(function, 0, out_);
    }
  }

  void Add(uint32_t begin, uint32_t end) {
    if (context_.version >= 5) out_.AddByte(DW_RLE_offset_pair);
    for (const uint32_t position : {begin, end}) {
      if (context_.version >= 5) {
        context_.AddDistance(function_, 0, position, 0, out_);
      } else if (has_whole_addresses()) {
        context_.AddAddress(function_, position, out_);
      } else {
        out_.AddNumber(position, context_.address_bytes);
      }
    }
  }
  void Add(uint32_t begin, uint32_t end, std::span<const uint8_t> expression) {
    if (begin == end || expression.size() > UINT16_MAX) return;
    Add(begin, end);
    if (context_.version >= 5) {
      out_.AddUleb(expression.size());
    } else {
      out_.AddNumber(expression.size(), 2);
    }
    out_.bytes.append(expression.begin(), expression.end());
  }

  // A linker gives all addresses in a discarded function one value near zero. That leaves this
  // range empty, where one that counts from a base would cover other code.
  void AddWhole(GlobalId function, uint32_t end) {
    if (context_.version >= 5) out_.AddByte(DW_RLE_start_end);
    context_.AddAddress(function, 0, out_);
    context_.AddAddress(function, end, out_);
  }

  void End() {
    out_.bytes.append(context_.version >= 5 ? 1 : 2 * context_.address_bytes, DW_RLE_end_of_list);
  }

 private:
  // In version 4, two zeros end a list, and only the assembler knows whether two labels are both at
  // the function's start. And GNU addr2line overlooks a range list's 32-bit base address.
  bool has_whole_addresses() const {
    return context_.output == Output::kAssembly ||
           (section_ == Section::kRanges && context_.address_bytes == 4);
  }

  Context& context_;
  Section section_;
  Bytes& out_;
  uint32_t offset_;
  GlobalId function_ = kNo<GlobalId>;
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_RANGE_LISTS_H_
