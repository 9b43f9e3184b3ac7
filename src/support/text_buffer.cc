#include "src/support/text_buffer.h"

namespace floe {

void TextBuffer::Add(const char* text) { text_ += text; }
void TextBuffer::Add(std::string_view text) { text_ += text; }
void TextBuffer::AddNumber(int64_t number) { text_ += std::to_string(number); }

}  // namespace floe
