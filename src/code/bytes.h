// Little-endian and LEB128 numbers in byte arrays, and a buffered stream of bytes.

#ifndef FLOE_SRC_CODE_BYTES_H_
#define FLOE_SRC_CODE_BYTES_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "src/support/id.h"

namespace floe {

static_assert(std::endian::native == std::endian::little, "hosts are as little-endian as targets");

// Stores the low `size` bytes of `value`.
inline void StoreNumber(uint8_t* at, uint64_t value, size_t size) { std::memcpy(at, &value, size); }

inline void AppendNumber(uint64_t value, size_t size, Vector<uint8_t>& bytes) {
  bytes.resize_for_overwrite(bytes.size() + size);
  StoreNumber(bytes.end() - size, value, size);
}

inline void AppendUleb128(uint64_t value, llvm::SmallVectorImpl<uint8_t>& bytes) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(value | 0x80);
  bytes.push_back(value);
}

inline void AppendSleb128(int64_t value, Vector<uint8_t>& bytes) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) bytes.push_back(value | 0x80);
  bytes.push_back(value & 0x7f);
}

inline std::string_view AsText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const uint8_t> AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// Receives a file piece by piece. One that can fail remembers its failure for its owner.
using ByteSink = absl::FunctionRef<void(std::string_view)>;

// Gathers small writes into large ones, so that a file is never whole in memory.
class ByteStream {
 public:
  explicit ByteStream(ByteSink sink) : sink_(sink) {}
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  uint64_t position() const { return flushed_ + used_; }

  void Write(std::string_view bytes) {
    if (bytes.size() > kCapacity - used_) [[unlikely]] {
      Flush();
      if (bytes.size() > kCapacity) return Send(bytes);
    }
    std::copy(bytes.begin(), bytes.end(), buffer_ + used_);
    used_ += bytes.size();
  }
  template <typename Record>
  void WriteRecord(const Record& record) {
    Write({reinterpret_cast<const char*>(&record), sizeof(record)});
  }
  void FillTo(uint64_t end, uint8_t byte = 0) {
    while (position() < end) {
      if (used_ == kCapacity) Flush();
      const size_t size = std::min<uint64_t>(end - position(), kCapacity - used_);
      std::memset(buffer_ + used_, byte, size);
      used_ += size;
    }
  }
  // The writer ends with this. A destructor couldn't let through what the sink throws.
  void Flush() {
    if (used_ != 0) Send({buffer_, used_});
    used_ = 0;
  }

 private:
  static constexpr size_t kCapacity = size_t{1} << 16;

  void Send(std::string_view bytes) {
    sink_(bytes);
    flushed_ += bytes.size();
  }

  ByteSink sink_;
  uint64_t flushed_ = 0;
  size_t used_ = 0;
  // The caller's whole stack may be no larger.
  const std::unique_ptr<char[]> storage_ = std::make_unique_for_overwrite<char[]>(kCapacity);
  char* const buffer_ = storage_.get();
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_BYTES_H_
