// Splits a target's rows into tables, so that each reader has only its own facts in the cache.

#ifndef FLOE_SRC_MACHINE_IR_FORM_TABLE_H_
#define FLOE_SRC_MACHINE_IR_FORM_TABLE_H_

#include <array>
#include <cstddef>
#include <iterator>

#include <cstdint>
#include <string_view>
#include "src/machine/ir/descriptor.h"

namespace floe {

// One member of every form, indexed by opcode. A Form can be made from a GenericForm.
template <typename T, typename Form, size_t kNumForms>
constexpr auto Column(const Form (&forms)[kNumForms], T Form::* member) {
  std::array<T, std::size(kGenericForms) + kNumForms> column = {};
  size_t next = 0;
  for (const GenericForm& generic : kGenericForms) column[next++] = Form(generic).*member;
  for (const Form& form : forms) column[next++] = form.*member;
  return column;
}

enum class LetterCase : bool { kAsWritten, kLower };

// Holds the FormWords of one member of every form.
template <const auto& kForms, auto kMember, LetterCase kCase = LetterCase::kAsWritten>
class WordColumn {
 public:
  constexpr WordColumn() {
    size_t size = 0, count = 0;
    for (const std::string_view word : kWords) {
      for (const char c : word) {
        letters_[size++] = kCase == LetterCase::kLower && c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
      }
      starts_[++count] = size;
    }
  }
  constexpr FormWords words() const { return {letters_.data(), starts_.data()}; }

 private:
  static constexpr auto kWords = Column(kForms, kMember);
  static constexpr size_t kNumLetters = [] {
    size_t sum = 0;
    for (const std::string_view word : kWords) sum += word.size();
    return sum;
  }();
  static_assert(kNumLetters <= UINT16_MAX);

  std::array<char, kNumLetters> letters_ = {};
  std::array<uint16_t, kWords.size() + 1> starts_ = {};
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_FORM_TABLE_H_
