// Conversions between the builder's types, which several of its calls make.

#ifndef FLOE_SRC_INPUT_BUILDER_CONVERSIONS_H_
#define FLOE_SRC_INPUT_BUILDER_CONVERSIONS_H_

#include "src/input/builder/function_draft.h"

namespace floe::builder {

// An integer, a bool or a pointer at another width, extended as its own type says.
Value Resized(FunctionDraft& draft, Operand operand, Type type);

// As a cast in C, which allows none between a pointer and a float.
Value Converted(FunctionDraft& draft, Operand operand, ValueType type);

}  // namespace floe::builder

#endif  // FLOE_SRC_INPUT_BUILDER_CONVERSIONS_H_
