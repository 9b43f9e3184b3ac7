#include "src/ir/text/tokens.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "absl/strings/escaping.h"

namespace floe::syntax {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

size_t EndOfName(std::string_view text, size_t i) {
  while (i < text.size() && IsNameCharacter(text[i])) ++i;
  return i;
}

// `i` is at the opening quote. A string that is never closed runs to the end of the line.
size_t EndOfString(std::string_view text, size_t i) {
  for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
  return i + 1;
}

size_t EndOfNumber(std::string_view text) {
  const size_t end = EndOfName(text, 1);
  const bool has_signed_exponent =
      text[end - 1] == 'e' && end < text.size() && (text[end] == '+' || text[end] == '-');
  return has_signed_exponent ? EndOfName(text, end + 1) : end;
}

Token FirstToken(std::string_view text, uint32_t line) {
  using enum TokenKind;
  const auto token = [&](TokenKind kind, size_t size) {
    return Token{kind, text.substr(0, size), line};
  };
  const char second = text.size() > 1 ? text[1] : ' ';
  switch (text[0]) {
    case '"': return token(kString, EndOfString(text, 0));
    case '%': return token(kLocal, EndOfName(text, 1));
    case '$': return token(kAggregate, EndOfName(text, 1));
    case '@': return token(kGlobal, second == '"' ? EndOfString(text, 1) : EndOfName(text, 1));
    case '-': return second == '>' ? token(kMark, 2) : token(kNumber, EndOfNumber(text));
    default:
      if (IsDigit(text[0])) return token(kNumber, EndOfNumber(text));
      return IsNameCharacter(text[0]) ? token(kWord, EndOfName(text, 1)) : token(kMark, 1);
  }
}

}  // namespace

Tokens::Tokens(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  uint32_t line = 0;
  while (!text.empty()) {
    const size_t size = std::min(text.find_first_of("\r\n"), text.size());
    AddLine(text.substr(0, size), ++line);
    text.remove_prefix(
        std::min(size + (text.substr(size).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  tokens_.push_back({TokenKind::kEnd, "", line});
}

void Tokens::AddLine(std::string_view text, uint32_t line) {
  const size_t first = tokens_.size();
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    if (text.empty() || text[0] == ';') break;
    tokens_.push_back(FirstToken(text, line));
    text.remove_prefix(tokens_.back().text.size());
  }
  if (tokens_.size() > first) tokens_.push_back({TokenKind::kNewline, "", line});
}

void Tokens::FailAt(const Token& token, std::string_view fault) {
  if (!status_.ok()) return;
  status_ =
      absl::InvalidArgumentError("line " + std::to_string(token.line) + ": " + std::string(fault));
  position_ = tokens_.size() - 1;
}

void Tokens::FailExpecting(std::string_view what) {
  std::string found = AtEnd() ? "the end of the text" : "the end of the line";
  if (!AtLineEnd()) found = "'" + absl::CEscape({Peek().text.data(), Peek().text.size()}) + "'";
  Fail("expected " + std::string(what) + ", found " + found);
}

void Tokens::Seek(size_t position) {
  if (status_.ok()) position_ = position;
}

const Token& Tokens::Peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::Next() { return AtEnd() ? Peek() : tokens_[position_++]; }

const Token& Tokens::SkipLine() {
  const Token* last = &Peek();
  while (!AtLineEnd()) last = &Next();
  Next();
  return *last;
}

bool Tokens::Accept(std::string_view text) {
  if (text.empty() || !At(text)) return false;
  Next();
  return true;
}

std::optional<uint32_t> Tokens::AcceptOneOf(Names names) {
  for (uint32_t i = 0; i < names.size(); ++i) {
    if (Accept(names[i])) return i;
  }
  return std::nullopt;
}

bool Tokens::AcceptAlignment(uint8_t& log2) {
  if (!Accept("align")) return false;
  const uint64_t bytes = ExpectNumber(1, int64_t{1} << 32);
  if (!std::has_single_bit(bytes)) Fail("an alignment must be a power of two");
  log2 = Log2(bytes);
  return true;
}

void Tokens::Expect(std::string_view text) {
  if (!Accept(text)) FailExpecting("'" + std::string(text) + "'");
}

const Token& Tokens::Expect(TokenKind kind, std::string_view what) {
  if (!At(kind)) FailExpecting(what);
  return Next();
}

uint32_t Tokens::ExpectOneOf(Names names, std::string_view what) {
  const std::optional<uint32_t> index = AcceptOneOf(names);
  if (!index) FailExpecting(what);
  return index.value_or(0);
}

int64_t Tokens::ExpectNumber(int64_t min, int64_t max) {
  const std::string_view text = Peek().text;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < min || number > max) {
    FailExpecting("a number from " + std::to_string(min) + " to " + std::to_string(max));
    return min;
  }
  Next();
  return number;
}

std::string Tokens::Unquote(std::string_view quoted) {
  std::string text;
  if (quoted.size() < 2 || quoted.back() != '"' ||
      !absl::CUnescape({quoted.data() + 1, quoted.size() - 2}, &text)) {
    Fail("malformed string");
  }
  return text;
}

}  // namespace floe::syntax
