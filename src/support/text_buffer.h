// Text that grows piece by piece. A printer has hundreds of pieces, so each costs it only a call.

#ifndef FLOE_SRC_SUPPORT_TEXT_BUFFER_H_
#define FLOE_SRC_SUPPORT_TEXT_BUFFER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace floe {

class TextBuffer {
 public:
  void Add(const char* text);
  void Add(std::string_view text);
  void AddNumber(int64_t number);

  std::string Take() { return std::move(text_); }

 private:
  std::string text_;
};

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_TEXT_BUFFER_H_
