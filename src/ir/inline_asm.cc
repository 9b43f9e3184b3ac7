#include "src/ir/inline_asm.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "src/ir/limits.h"
#include "src/support/strings.h"

namespace floe {
namespace {

class ConstraintParser {
 public:
  explicit ConstraintParser(std::string_view text) : rest_(text) {}

  std::optional<AsmConstraints> Parse() {
    if (rest_.empty()) return result_;
    do {
      if (!(ConsumePrefix(&rest_, "~") ? ReadClobber() : ReadOperand())) return std::nullopt;
    } while (ConsumePrefix(&rest_, ","));
    if (!rest_.empty()) return std::nullopt;
    return std::move(result_);
  }

 private:
  // Empty if there is none.
  std::string_view ReadName() {
    const size_t end = rest_.find('}');
    if (!rest_.starts_with('{') || end == rest_.npos) return {};
    return std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1);
  }

  bool ReadClobber() { return !result_.clobbers.emplace_back(ReadName()).empty(); }

  bool ReadOperand() {
    AsmConstraint operand;
    operand.is_output = ConsumePrefix(&rest_, "=");
    operand.is_indirect = ConsumePrefix(&rest_, "*");
    operand.is_result = operand.is_output && !operand.is_indirect;
    for (bool is_first = true; !rest_.empty() && rest_[0] != ',';) {
      if (ConsumePrefix(&rest_, "|")) {
        is_first = false;
      } else if (!ReadCode(operand, is_first)) {
        return false;
      }
    }
    result_.operands.push_back(std::move(operand));
    return result_.operands.size() <= kMaxAsmOperands;
  }

  bool ReadCode(AsmConstraint& operand, bool is_first_alternative) {
    const char code = rest_[0];
    if (code == '{') {
      const std::string_view name = ReadName();
      if (is_first_alternative) operand.register_name = name;
      return !name.empty();
    }
    if (absl::ascii_isdigit(code)) {
      uint32_t output = kMaxAsmOperands;
      const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), output).ptr;
      rest_.remove_prefix(end - rest_.data());
      return !is_first_alternative || Tie(operand, output);
    }
    // A caret starts a code of two letters, none of which a target here knows.
    rest_.remove_prefix(std::min<size_t>(code == '^' ? 3 : 1, rest_.size()));
    if (absl::ascii_isalpha(code)) operand.letters.push_back(code);
    return code != '!' && code != '@';
  }

  bool Tie(AsmConstraint& input, uint32_t index) {
    if (index >= result_.operands.size() || input.is_output || input.tie) return false;
    AsmConstraint& output = result_.operands[index];
    if (!output.is_output || output.tie || (input.is_indirect && !output.is_indirect)) return false;
    input.tie = index;
    output.tie = result_.operands.size();
    output.is_result = !input.is_indirect;
    return true;
  }

  std::string_view rest_;
  AsmConstraints result_;
};

// Of "$(a$|b$)", keeps a for AT&T's syntax and b for Intel's.
std::string ChooseDialect(std::string_view rest, int wanted, std::string_view comment) {
  std::string text;
  int variant = wanted;
  while (!rest.empty()) {
    if (ConsumePrefix(&rest, "$(")) {
      variant = 0;
    } else if (ConsumePrefix(&rest, "$|")) {
      ++variant;
    } else if (ConsumePrefix(&rest, "$)")) {
      variant = wanted;
    } else if (ConsumePrefix(&rest, "${:comment}")) {
      if (variant == wanted) text.append(comment);
    } else {
      const size_t size = rest.starts_with("$$") ? 2 : 1;
      if (variant == wanted) text.append(rest.substr(0, size));
      rest.remove_prefix(size);
    }
  }
  return text;
}

std::vector<std::string> Split(std::string_view rest, std::string_view comment) {
  std::vector<std::string> statements;
  std::string statement;
  const auto finish = [&] {
    absl::StripAsciiWhitespace(&statement);
    if (!statement.empty()) statements.push_back(std::exchange(statement, {}));
  };
  const auto skip_to = [&](std::string_view end) {
    rest.remove_prefix(std::min(rest.find(end), rest.size()));
  };
  while (!rest.empty()) {
    // On every target, a hash that starts a statement starts a comment.
    if (rest.starts_with(comment) || rest.starts_with("//") ||
        (rest[0] == '#' && statement.empty())) {
      skip_to("\n");
    } else if (ConsumePrefix(&rest, "/*")) {
      skip_to("*/");
      if (!ConsumePrefix(&rest, "*/")) statement += "/*";
    } else if (ConsumePrefix(&rest, "\n") || ConsumePrefix(&rest, ";")) {
      finish();
    } else {
      const bool is_space = absl::ascii_isspace(rest[0]);
      if (!is_space || !statement.empty()) statement.push_back(is_space ? ' ' : rest[0]);
      rest.remove_prefix(1);
    }
  }
  finish();
  return statements;
}

}  // namespace

std::optional<AsmConstraints> ParseConstraints(std::string_view text) {
  return ConstraintParser(text).Parse();
}

std::vector<std::string> SplitStatements(const Builtin& assembly, std::string_view comment) {
  const int dialect = assembly.kind == Builtin::Kind::kIntelAsm ? 1 : 0;
  return Split(ChooseDialect(assembly.text, dialect, comment), comment);
}

bool IsBlankAssembly(std::string_view text, std::string_view comment) {
  return Split(text, comment).empty();
}

std::string QuotedStart(std::string_view text) {
  constexpr size_t kMaxQuoted = 200;
  return Quoted(text.substr(0, kMaxQuoted)) + (text.size() > kMaxQuoted ? "..." : "");
}

std::string DescribeAssembly(const Builtin& assembly, std::string_view fault) {
  return Concat("inline assembly ", QuotedStart(assembly.text), ": ", fault);
}

}  // namespace floe
