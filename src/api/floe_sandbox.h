/* The C API of the sandbox, which runs bitcode that the host doesn't trust. It follows the
 * conventions of floe.h, and sandbox.h says more of what each call means. */

#ifndef FLOE_SRC_API_FLOE_SANDBOX_H_
#define FLOE_SRC_API_FLOE_SANDBOX_H_

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include "floe.h"

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* ----- Values ----- */

/* A guest's pointer: an offset into its memory, or the number of a function. Zero is null. */
typedef uintptr_t floe_guest_address;

/* The type is FLOE_VOID, FLOE_I32, FLOE_I64, FLOE_F32, FLOE_F64 or FLOE_PTR. The last is the same
 * as the integer of its width, and a call's result has that type instead. */
typedef struct floe_guest_value {
  floe_type type;
  union {
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
    floe_guest_address pointer;
  } as;
} floe_guest_value;

/* ----- How a call can end early ----- */

/* The codes of a guest's exit and of a trap. */
enum { FLOE_CANCELLED = 1, FLOE_ABORTED = 10 };

/* Each gives NULL, or false, for any other error. The strings last as long as the error does. */
const char* floe_error_trap_kind(const floe_error* error); /* Such as "out-of-bounds". */
const char* floe_error_trap_function(const floe_error* error);
bool floe_error_exit_code(const floe_error* error, int* code);

/* A call that the guest was in. The strings are the module's own bytes, so escape them to print. */
typedef struct floe_frame {
  const char* function;
  const char* file; /* Empty, and the numbers 0, where the module doesn't say. */
  uint32_t line;
  uint32_t column;
  bool is_inlined; /* Into the next frame. */
} floe_frame;

/* For a trap, or an import's error as the guest's call returns it. Gives the number of frames,
 * which go outwards from the innermost and last as long as the error. Either pointer may be NULL.
 */
enum { FLOE_MAX_FRAMES = 64 };
size_t floe_error_backtrace(const floe_error* error, const floe_frame** frames, bool* is_truncated);

/* For an import to return. */
floe_error* floe_error_new(int code, const char* message);

/* ----- Compiled code, which several threads may use at once ----- */

typedef struct floe_sandbox floe_sandbox;

enum { FLOE_DEFAULT_MEMORY = 256 << 20, FLOE_DEFAULT_STACK = 8 << 20 };

/* Only a sandbox reads these. */
void floe_options_set_max_memory(floe_options* options, uint64_t bytes);
void floe_options_add_library_export(floe_options* options, const char* name);
void floe_options_clear_library_exports(floe_options* options); /* Even malloc and free. */

floe_error* floe_sandbox_new(const void* bitcode, size_t size, const floe_options* options,
                             floe_sandbox** sandbox);
/* Its instances live on. */
void floe_sandbox_free(floe_sandbox* sandbox);
floe_error* floe_sandbox_lookup(const floe_sandbox* sandbox, const char* name,
                                floe_guest_address* address);
/* `types` has room for FLOE_MAX_GUEST_PARAMS + 1, and receives the result's and the parameters'. */
enum { FLOE_MAX_GUEST_PARAMS = 31 };
floe_error* floe_sandbox_signature(const floe_sandbox* sandbox, floe_guest_address function,
                                   floe_type* types, size_t* num_params);

/* ----- Instances. One thread at a time may use each, and any may interrupt it. ----- */

typedef struct floe_instance floe_instance;
typedef struct floe_instance_options floe_instance_options;

/* `result` already has its type. An error ends the guest's call, which returns it. */
typedef floe_error* (*floe_import)(void* context, floe_instance* caller,
                                   const floe_guest_value* args, floe_guest_value* result);
/* `stream` is 1 for standard output and 2 for standard error. */
typedef void (*floe_guest_writer)(void* context, int stream, const char* text, size_t size);

floe_instance_options* floe_instance_options_new(void);
void floe_instance_options_free(floe_instance_options* options);
void floe_instance_options_set_memory(floe_instance_options* options, uint64_t bytes);
void floe_instance_options_set_stack(floe_instance_options* options, uint64_t bytes);
void floe_instance_options_set_time_limit(floe_instance_options* options, uint64_t nanoseconds);
void floe_instance_options_set_output(floe_instance_options* options, floe_guest_writer output,
                                      void* context);
floe_error* floe_instance_options_grant(floe_instance_options* options, const char* name,
                                        floe_type result, const floe_type* params,
                                        size_t num_params, floe_import function, void* context);

floe_error* floe_instance_new(const floe_sandbox* sandbox, const floe_instance_options* options,
                              floe_instance** instance);
void floe_instance_free(floe_instance* instance);

/* A caller that doesn't want the result may pass NULL for it. */
floe_error* floe_instance_call(floe_instance* instance, const char* name,
                               const floe_guest_value* args, size_t num_args,
                               floe_guest_value* result);
floe_error* floe_instance_call_address(floe_instance* instance, floe_guest_address function,
                                       const floe_guest_value* args, size_t num_args,
                                       floe_guest_value* result);
void floe_instance_interrupt(floe_instance* instance);

/* These check that the bytes lie in the guest's memory, and copy nothing. */
floe_error* floe_instance_view(const floe_instance* instance, floe_guest_address address,
                               size_t size, void** bytes);
floe_error* floe_instance_view_string(const floe_instance* instance, floe_guest_address address,
                                      const char** text, size_t* length);
/* Copies the bytes, and a zero after them, to memory from the guest's malloc. */
floe_error* floe_instance_copy_in(floe_instance* instance, const void* bytes, size_t size,
                                  floe_guest_address* address);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif /* FLOE_SRC_API_FLOE_SANDBOX_H_ */
