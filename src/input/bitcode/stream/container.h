// Finds the module in a file, or says what kind of file it is instead.

#ifndef FLOE_SRC_INPUT_BITCODE_STREAM_CONTAINER_H_
#define FLOE_SRC_INPUT_BITCODE_STREAM_CONTAINER_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "src/input/bitcode/first_error.h"
#include "src/input/bitcode/stream/bitstream.h"

namespace floe::bitcode {

struct Container {
  Block module;
  std::string_view names;  // The string table, which the module's globals point into.
};

// Also fills in the stream's bytes and producer.
Container OpenContainer(std::span<const uint8_t> file, Stream& stream, FirstError& errors);

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_STREAM_CONTAINER_H_
