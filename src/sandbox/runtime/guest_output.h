// A guest's standard output and error, on their way to the host's sink.
//
// Each call of the sink costs several system calls, to check what it has done to the signals. So a
// host that buffers standard output anyway can have the guest's library leave small pieces here.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_GUEST_OUTPUT_H_
#define FLOE_SRC_SANDBOX_RUNTIME_GUEST_OUTPUT_H_

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

namespace floe::sandbox {

using OutputSink = std::function<void(int stream, std::string_view text)>;

class GuestOutput {
 public:
  // The sink may be empty.
  explicit GuestOutput(OutputSink sink) : sink_(std::move(sink)) {}

  bool has_sink() const { return sink_ != nullptr; }

  // Keeps standard output for the next Flush or Write, or says that there is no room.
  bool Hold(std::string_view text) {
    if (!has_sink() || text.size() > sizeof(Buffer) - num_held_) return false;
    if (held_ == nullptr) held_ = std::make_unique<Buffer>();
    num_held_ += text.copy(held_->data() + num_held_, text.size());
    return true;
  }
  void Flush() {
    if (num_held_ != 0) sink_(1, {held_->data(), std::exchange(num_held_, 0)});
  }
  void Write(int stream, std::string_view text) {
    Flush();
    if (has_sink()) sink_(stream, text);
  }

 private:
  using Buffer = std::array<char, 4096>;

  const OutputSink sink_;
  std::unique_ptr<Buffer> held_;
  size_t num_held_ = 0;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_GUEST_OUTPUT_H_
