#include "src/code/arm_unwind_entry.h"

#include <algorithm>

#include "src/support/bits.h"
#include "src/support/id.h"

namespace floe {
namespace {

constexpr size_t kWord = 4;
constexpr uint8_t kShortModel = 0x80;
constexpr uint8_t kLongModel = 0x81;  // The count of further words follows.
constexpr uint8_t kFinish = 0xb0;

}  // namespace

ArmUnwindEntry PackArmUnwindEntry(std::span<const uint8_t> instructions, Arena& arena,
                                  bool has_lsda) {
  const bool is_short = instructions.size() < kWord;
  Vector<uint8_t> bytes;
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
  return {arena.Copy(bytes)};
}

}  // namespace floe
