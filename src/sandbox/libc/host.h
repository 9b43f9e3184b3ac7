// What the guest's C library asks of the host, besides maths. Both sides include this file.
//
// A guest can call these too, with any arguments, so the host checks them all.

#ifndef FLOE_SRC_SANDBOX_LIBC_HOST_H_
#define FLOE_SRC_SANDBOX_LIBC_HOST_H_

enum {
  // The most bytes that one call takes, so that the time limit is seen in between.
  kMaxBulkBytes = 1 << 20,
  // Every digit of every long double fits.
  kMaxFloatPrecision = 20000,
  // Every significant digit fits, of a long double or the midpoint of two: at most 11,515.
  kMaxFloatText = 12000,
};

// What the host may report through the guest's errno.
enum { kDomainError = 33, kRangeError = 34 };

#ifndef __cplusplus

#include <stdbool.h>
#include <stddef.h>

// The heap's bounds, which start as multiples of 64 KiB. It starts as zeros.
extern char *__floe_heap_begin, *__floe_heap_end;

// The guest's constructors and destructors. .init_array directly follows .preinit_array.
typedef void Procedure(void);
extern Procedure *const __preinit_array_start[], *const __init_array_end[];
extern Procedure *const __fini_array_start[], *const __fini_array_end[];
// How many parameters each constructor has.
extern const unsigned char __floe_constructor_arities[];

// Hands text to the host's sink. `stream` is 1 for stdout and 2 for stderr.
void __floe_write(int stream, const char* text, size_t size);
// Leaves text for stdout with the runtime, until the next write or the end of the host's call.
// Returns 0 if it has taken none.
int __floe_hold(const char* text, size_t size);

// memmove and memset, by the host's C library, which knows the processor's widest vectors.
void __floe_copy(void* to, const void* from, size_t size);
void __floe_fill(void* to, int byte, size_t size);

// Writes `*value` as snprintf does with that `conversion`, and returns its full length.
// `value` points to a long double if `is_long`, and otherwise to a double.
int __floe_format_float(char* text, size_t room, const void* value, int is_long, int conversion,
                        int precision, int is_alternate);

// Reads a number from the start of `text`, and returns how many bytes it took. `value_size` says
// which of the three float types `value` points to. `size` is at most kMaxFloatText.
size_t __floe_parse_float(const char* text, size_t size, void* value, size_t value_size);

// Applies the function in that row of maths.def. Its result replaces the first operand.
void __floe_long_maths(int row, long double operands[3]);

// Replaces two integers of two words each with their quotient and their remainder.
void __floe_divide(void* operands, int is_signed);

#endif  // __cplusplus

#endif  // FLOE_SRC_SANDBOX_LIBC_HOST_H_
