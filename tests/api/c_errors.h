// Reading the errors of the C API.

#ifndef FLOE_TESTS_API_C_ERRORS_H_
#define FLOE_TESTS_API_C_ERRORS_H_

#include <string>

#include "src/api/floe.h"

// Frees the error. Success gives an empty message.
inline std::string MessageOf(floe_error* error) {
  std::string message = floe_error_message(error);
  floe_error_free(error);
  return message;
}

#endif  // FLOE_TESTS_API_C_ERRORS_H_
