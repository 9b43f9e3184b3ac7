#include "src/code/ehabi.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include "src/support/bits.h"
#include "src/support/id.h"

namespace floe {
namespace {

using Base = Relocation::Base;

constexpr uint32_t kWord = 4;
constexpr uint8_t kWordLog2 = 2;
constexpr uint8_t kShortModel = 0x80;
constexpr uint8_t kLongModel = 0x81;  // The count of further words follows.
constexpr uint8_t kFinish = 0xb0;

// The routines that interpret the two models, for a function without an LSDA.
constexpr std::string_view kHelpers[] = {"__aeabi_unwind_cpp_pr0", "__aeabi_unwind_cpp_pr1"};

using Bytes = llvm::SmallVector<uint8_t, 32>;

// With an LSDA, they follow a word for the distance to the function's own personality routine.
Bytes PackInstructions(std::span<const uint8_t> instructions, bool has_lsda) {
  const bool is_short = instructions.size() < kWord;
  Bytes bytes;
  if (has_lsda) {
    bytes.append(kWord, 0);
    bytes.push_back(instructions.size() / kWord);
  } else {
    bytes.push_back(is_short ? kShortModel : kLongModel);
    if (!is_short) bytes.push_back((instructions.size() + 1) / kWord);
  }
  bytes.append(instructions.begin(), instructions.end());
  bytes.resize(AlignUp(bytes.size(), kWord), kFinish);
  // Each word is read from its most significant byte down.
  for (uint8_t* word = bytes.begin(); word != bytes.end(); word += kWord) {
    std::reverse(word, word + kWord);
  }
  if (!is_short && !has_lsda) bytes.append(kWord, 0);  // Ends an empty list of handlers.
  return bytes;
}

FunctionCode::Part BuildTable(const FunctionCode& function, Bytes bytes, Arena& arena) {
  Vector<Relocation> relocations;
  if (function.personality != kNo<GlobalId>) {
    relocations.push_back(
        {0, 0, SymbolOf(function.personality), RelocKind::kRelative31, Base::kSymbol});
  }
  for (Relocation relocation : function.lsda.relocations) {
    relocation.offset += bytes.size();
    relocations.push_back(relocation);
  }
  bytes.append(function.lsda.bytes.begin(), function.lsda.bytes.end());
  return {arena.Copy(bytes), arena.Copy(relocations), kWordLog2};
}

}  // namespace

// An entry is two words: the function, and how to unwind it or else the table that says so.
UnwindRecord BuildEhabiRecord(const FunctionCode& function, Arena& arena) {
  const bool has_lsda = function.personality != kNo<GlobalId>;
  const Bytes instructions = PackInstructions(function.frame_program, has_lsda);
  const bool is_inline = instructions.size() == kWord;

  const std::span<uint8_t> entry = arena.NewArray<uint8_t>(size_t{2} * kWord);
  llvm::SmallVector<Relocation, 3> relocations = {
      {0, 0, kNo<SymbolId>, RelocKind::kRelative31, Base::kCode}};
  if (!has_lsda) {
    relocations.push_back({0, 0, HelperSymbol(is_inline ? 0 : 1), RelocKind::kNone, Base::kSymbol});
  }
  FunctionCode::Part table;
  if (is_inline) {
    std::ranges::copy(instructions, &entry[kWord]);
  } else {
    relocations.push_back({kWord, 0, kNo<SymbolId>, RelocKind::kRelative31, Base::kUnwindTable});
    table = BuildTable(function, instructions, arena);
  }
  return {{entry, arena.Copy(relocations), kWordLog2}, table, kHelpers};
}

}  // namespace floe
