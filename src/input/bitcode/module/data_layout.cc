#include "src/input/bitcode/module/data_layout.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "absl/strings/str_split.h"
#include "src/abi/abi.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::bitcode {
namespace {

// What holds unless a layout says otherwise. Floats and vectors are aligned to their size.
constexpr std::string_view kDefaults = "p:64:64-i8:8-i16:16-i32:32-i64:32:64-a:0:64";

Alignment FromBits(uint32_t abi, uint32_t preferred) {
  const auto log2_bytes = [](uint32_t bits) -> uint8_t { return Log2(std::max(bits / 8, 1U)); };
  return {log2_bytes(abi), log2_bytes(std::max(abi, preferred))};
}

}  // namespace

void DataLayout::Parse(std::string_view text, FirstError& errors) {
  ParseItems(kDefaults, errors);
  ParseItems(text, errors);
}

void DataLayout::ParseItems(std::string_view text, FirstError& errors) {
  for (const absl::string_view item : absl::StrSplit(ForAbseil(text), '-'))
    ParseItem(FromAbseil(item), errors);
}

// An item is a letter and some numbers between colons. A missing number is zero.
void DataLayout::ParseItem(std::string_view item, FirstError& errors) {
  if (item.empty()) return;
  const char letter = item[0];
  item.remove_prefix(1);
  std::array<uint32_t, 4> numbers = {};
  size_t count = 0;
  for (const absl::string_view digits : absl::StrSplit(ForAbseil(item), ':')) {
    if (count == numbers.size()) break;
    std::from_chars(digits.data(), digits.data() + digits.size(), numbers[count++]);
  }
  const Alignment alignment = FromBits(numbers[1], numbers[2]);
  const auto refuse = [&](const char* what) {
    errors.Unsupported(what + ("; build for " + AbiNames(" or ")));
  };
  switch (letter) {
    case 'E': return refuse("big-endian target");
    case 'A':  // The address spaces of allocas, and of variables.
    case 'G':
      if (numbers[0] != 0) refuse("target with address spaces");
      break;
    case 'i': integers_[numbers[0]] = alignment; break;
    case 'f': floats_[numbers[0]] = alignment; break;
    case 'v': vectors_[numbers[0]] = alignment; break;
    case 'a': struct_ = alignment; break;
    case 'p':
      if (numbers[0] != 0) break;  // Another address space.
      if (numbers[1] != 32 && numbers[1] != 64) {
        return refuse("pointer width");
      }
      pointer_type_ = Type::Int(numbers[1]);
      pointer_ = FromBits(numbers[2], numbers[3]);
      break;
    default: break;
  }
}

Alignment DataLayout::AlignmentOf(Type scalar_or_vector) const {
  const uint32_t bits = scalar_or_vector.bits();
  if (scalar_or_vector.is_int()) {
    const auto wider = integers_.lower_bound(bits);
    return wider != integers_.end() ? wider->second : integers_.rbegin()->second;
  }
  const auto& listed = scalar_or_vector.is_vector() ? vectors_ : floats_;
  const auto exact = listed.find(bits);
  return exact != listed.end() ? exact->second : FromBits(std::bit_ceil(bits), 0);
}

}  // namespace floe::bitcode
