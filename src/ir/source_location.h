// Places in the source, and the names that debug metadata goes by.

#ifndef FLOE_SRC_IR_SOURCE_LOCATION_H_
#define FLOE_SRC_IR_SOURCE_LOCATION_H_

#include <cstdint>

#include "src/support/id.h"

namespace floe {

// A scope, a variable or any other node of debug metadata. It means the same throughout a module.
enum class MetadataId : uint32_t {};
// Among one function's.
enum class LocationId : uint32_t {};

struct SourceLocation {
  bool operator==(const SourceLocation&) const = default;

  uint32_t line = 0;  // 0 for code that belongs to no one line.
  uint32_t column = 0;
  MetadataId scope = kNo<MetadataId>;
  // The call that `scope` was inlined at, which has a lower id. That id names the inlined instance:
  // two calls may be equal in every field.
  LocationId inlined_at = kNo<LocationId>;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_SOURCE_LOCATION_H_
