// The tokens of the text form, and a cursor over them.

#ifndef FLOE_SRC_IR_TEXT_TOKENS_H_
#define FLOE_SRC_IR_TEXT_TOKENS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "src/ir/text/syntax.h"

namespace floe::syntax {

enum class TokenKind : uint8_t {
  kWord,
  kNumber,
  kString,
  kLocal,      // %name
  kGlobal,     // @name or @"name"
  kAggregate,  // $name
  kMark,
  kNewline,  // Ends every line that has a token, and no other.
  kEnd,
};

struct Token {
  TokenKind kind;
  std::string_view text;
  uint32_t line;
};

// The first fault is kept and moves the cursor to the end for good, so that a parser need only stop
// its loops there.
class Tokens {
 public:
  explicit Tokens(std::string_view text);

  const absl::Status& status() const { return status_; }
  void Fail(std::string_view fault) { FailAt(Peek(), fault); }
  void FailAt(const Token& token, std::string_view fault);
  void FailExpecting(std::string_view what);

  size_t position() const { return position_; }
  void Seek(size_t position);
  const Token& Peek(size_t ahead = 0) const;
  const Token& Next();
  bool At(TokenKind kind) const { return Peek().kind == kind; }
  bool At(std::string_view text) const { return Peek().text == text; }
  bool AtEnd() const { return At(TokenKind::kEnd); }
  bool AtLineEnd() const { return At(TokenKind::kNewline) || AtEnd(); }
  // Moves to the next line, and returns the last token of this one.
  const Token& SkipLine();

  bool Accept(std::string_view text);
  std::optional<uint32_t> AcceptOneOf(Names names);
  template <Id T>
  bool Accept(Names names, T& choice) {
    const std::optional<uint32_t> index = AcceptOneOf(names);
    if (index) choice = static_cast<T>(*index);
    return index.has_value();
  }
  template <typename Owner, size_t N>
  bool Accept(const Flag<Owner> (&flags)[N], Owner& owner) {
    for (const auto& flag : flags) {
      if (Accept(flag.name)) return owner.*flag.member = true;
    }
    return false;
  }
  bool AcceptAlignment(uint8_t& log2);

  void Expect(std::string_view text);
  const Token& Expect(TokenKind kind, std::string_view what);
  uint32_t ExpectOneOf(Names names, std::string_view what);
  int64_t ExpectNumber(int64_t min = 0, int64_t max = UINT32_MAX);
  std::string ExpectString() { return Unquote(Expect(TokenKind::kString, "a string").text); }
  std::string Unquote(std::string_view quoted);

  // Reads items between commas, up to and including `close`.
  template <typename Reader>
  void ReadList(std::string_view close, Reader read_item) {
    if (Accept(close)) return;
    do {
      read_item();
    } while (Accept(","));
    Expect(close);
  }

 private:
  void AddLine(std::string_view text, uint32_t line);

  std::vector<Token> tokens_;
  size_t position_ = 0;
  absl::Status status_;
};

}  // namespace floe::syntax

#endif  // FLOE_SRC_IR_TEXT_TOKENS_H_
