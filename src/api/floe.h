/* Floe's C API: translating bitcode, the JIT, and the builder. It is C99, and keeps its binary
 * interface. The C++ headers beside it say more of what each call means.
 *
 * A call that can fail returns a floe_error*, which is NULL on success and which the caller
 * otherwise frees. It writes its results only on success. The builder's calls return none:
 * floe_jit_add_module reports their first misuse.
 *
 * What a _new call makes, the matching _free call frees. Strings end with a zero byte, and are
 * copied.
 *
 * Freeing NULL does nothing, NULL options are the defaults, and a NULL string is empty. Any other
 * NULL in place of an object or of a place for a result is an error, never a crash.
 *
 * Running out of memory is an error too, with the code FLOE_RESOURCE_EXHAUSTED. If the call can't
 * return one, as a _new call or a setter of options can't, then its object keeps the error, and
 * gives it to any call that would use the object. */

#ifndef FLOE_SRC_API_FLOE_H_
#define FLOE_SRC_API_FLOE_H_

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.1.0". */
const char* floe_version(void);

/* ----- Errors ----- */

typedef struct floe_error floe_error;

/* The usual codes. All are numbered as Abseil's and gRPC's status codes are. */
enum {
  FLOE_OK = 0,
  FLOE_UNKNOWN = 2,
  FLOE_INVALID_ARGUMENT = 3,
  FLOE_NOT_FOUND = 5,
  FLOE_ALREADY_EXISTS = 6,
  FLOE_RESOURCE_EXHAUSTED = 8,
  FLOE_FAILED_PRECONDITION = 9,
  FLOE_UNIMPLEMENTED = 12,
  FLOE_INTERNAL = 13
};

/* For NULL, these give FLOE_OK and "". The message lasts as long as the error does. */
int floe_error_code(const floe_error* error);
const char* floe_error_message(const floe_error* error);
void floe_error_free(floe_error* error);

/* ----- Options: see options.h and jit.h. A call that takes them copies them. ----- */

typedef struct floe_options floe_options;

/* Receives text, which need not end with a zero byte. */
typedef void (*floe_writer)(void* context, const char* text, size_t size);
/* Receives a file. Returning false says that memory has run out. */
typedef bool (*floe_saver)(void* context, const char* name, const char* contents, size_t size);
/* May return a function to call instead. Floe frees the error. */
typedef void* (*floe_lazy_failure_handler)(void* context, const char* function,
                                           const floe_error* error);

floe_options* floe_options_new(void);
void floe_options_free(floe_options* options);
void floe_options_set_optimize(floe_options* options, bool optimize);
void floe_options_set_threads(floe_options* options, unsigned threads);
void floe_options_add_flag(floe_options* options, const char* flag);
void floe_options_set_log(floe_options* options, floe_writer log, void* context);
void floe_options_set_save(floe_options* options, floe_saver save, void* context);
/* Only a JIT reads these. */
void floe_options_set_lazy(floe_options* options, bool lazy);
void floe_options_set_search_process(floe_options* options, bool search_process);
void floe_options_set_gdb(floe_options* options, bool gdb);
void floe_options_set_perf(floe_options* options, bool perf);
void floe_options_set_argv(floe_options* options, char** argv); /* It is not copied. */
void floe_options_set_lazy_failure_handler(floe_options* options, floe_lazy_failure_handler handler,
                                           void* context);

/* ----- Translating: see translate.h ----- */

typedef int floe_format;
enum { FLOE_OBJECT, FLOE_ASSEMBLY };

/* Hands the file to `write`, piece by piece. On failure, nothing has been written, unless memory
 * has run out. */
floe_error* floe_translate(const void* bitcode, size_t size, floe_format format,
                           const floe_options* options, floe_writer write, void* context);

/* ----- The builder: see builder.h ----- */

typedef struct floe_module floe_module;
/* It belongs to its module, and lasts until floe_module_free. */
typedef struct floe_function floe_function;

/* Handles. Zero names nothing, and is what a call gives after a misuse, as is a NULL function. */
typedef uint64_t floe_value;
typedef uint64_t floe_block;
typedef uint64_t floe_variable;
typedef uint64_t floe_symbol;

/* clang-format off */
typedef int floe_type;
enum {
  FLOE_VOID, FLOE_BOOL, FLOE_I8, FLOE_U8, FLOE_I16, FLOE_U16, FLOE_I32, FLOE_U32, FLOE_I64,
  FLOE_U64, FLOE_F32, FLOE_F64, FLOE_PTR
};

typedef int floe_unary_op;
enum {
  FLOE_NEG, FLOE_NOT, FLOE_ABS, FLOE_SQRT, FLOE_FLOOR, FLOE_CEIL, FLOE_LEADING_ZEROS,
  FLOE_TRAILING_ZEROS, FLOE_POP_COUNT, FLOE_BYTE_SWAP
};

typedef int floe_binary_op;
enum {
  FLOE_ADD, FLOE_SUB, FLOE_MUL, FLOE_DIV, FLOE_REM, FLOE_MIN, FLOE_MAX, FLOE_AND, FLOE_OR, FLOE_XOR,
  FLOE_SHL, FLOE_SHR, FLOE_EQ, FLOE_NE, FLOE_LT, FLOE_LE, FLOE_GT, FLOE_GE, FLOE_ADD_OVERFLOWS,
  FLOE_SUB_OVERFLOWS, FLOE_MUL_OVERFLOWS
};
/* clang-format on */

floe_module* floe_module_new(void);
void floe_module_free(floe_module* module);
/* The first misuse so far. */
floe_error* floe_module_status(const floe_module* module);
floe_function* floe_module_add_function(floe_module* module, const char* name, floe_type result,
                                        const floe_type* params, size_t num_params);
/* The data has `size` bytes, which are zero if `bytes` is NULL. At each of the offsets goes the
 * address of the matching target. */
floe_symbol floe_module_add_data(floe_module* module, const char* name, const void* bytes,
                                 size_t size, size_t alignment, bool is_writable,
                                 const size_t* offsets, const floe_symbol* targets,
                                 size_t num_pointers);
floe_symbol floe_module_declare_function(floe_module* module, const char* name, floe_type result,
                                         const floe_type* params, size_t num_params,
                                         bool is_variadic);
floe_symbol floe_module_declare_data(floe_module* module, const char* name);

floe_symbol floe_function_symbol(const floe_function* f);
floe_type floe_type_of(const floe_function* f, floe_value value);

floe_value floe_param(floe_function* f, size_t index);
floe_value floe_int(floe_function* f, floe_type type, int64_t number);
floe_value floe_float(floe_function* f, floe_type type, double number);
floe_value floe_pointer(floe_function* f, const void* address);
floe_value floe_address(floe_function* f, floe_symbol symbol);
floe_value floe_stack_slot(floe_function* f, size_t size, size_t alignment);

floe_value floe_unary(floe_function* f, floe_unary_op op, floe_value value);
floe_value floe_binary(floe_function* f, floe_binary_op op, floe_value a, floe_value b);
floe_value floe_select(floe_function* f, floe_value condition, floe_value if_true,
                       floe_value if_false);
floe_value floe_convert(floe_function* f, floe_type type, floe_value value);
floe_value floe_bitcast(floe_function* f, floe_type type, floe_value value);

floe_value floe_offset(floe_function* f, floe_value address, int64_t bytes);
floe_value floe_index(floe_function* f, floe_value address, floe_value index, int64_t stride);
floe_value floe_load(floe_function* f, floe_type type, floe_value address, int64_t offset);
void floe_store(floe_function* f, floe_value address, floe_value value, int64_t offset);

floe_variable floe_new_variable(floe_function* f, floe_type type);
floe_value floe_get(floe_function* f, floe_variable variable);
void floe_set(floe_function* f, floe_variable variable, floe_value value);

floe_value floe_call(floe_function* f, floe_symbol function, const floe_value* args,
                     size_t num_args);
floe_value floe_call_indirect(floe_function* f, floe_type result, const floe_type* params,
                              size_t num_params, bool is_variadic, floe_value address,
                              const floe_value* args, size_t num_args);

floe_block floe_new_block(floe_function* f, const char* name);
floe_block floe_current_block(const floe_function* f);
void floe_set_block(floe_function* f, floe_block block);
void floe_set_location(floe_function* f, const char* file, uint32_t line, uint32_t column);
floe_value floe_phi(floe_function* f, floe_type type);
void floe_add_incoming(floe_function* f, floe_value phi, floe_block from, floe_value value);

void floe_jump(floe_function* f, floe_block target);
void floe_branch(floe_function* f, floe_value condition, floe_block if_true, floe_block if_false);
void floe_switch(floe_function* f, floe_value value, const int64_t* cases,
                 const floe_block* targets, size_t num_cases, floe_block otherwise);
void floe_return(floe_function* f, floe_value value);
void floe_return_void(floe_function* f);
void floe_trap(floe_function* f);

/* ----- The JIT: see jit.h ----- */

typedef struct floe_jit floe_jit;
/* Names what one call added to a JIT. A caller that will never remove it may pass NULL for it. */
typedef uint64_t floe_handle;
/* Cast it to the function's true type. */
typedef void (*floe_code)(void);

floe_error* floe_jit_new(const floe_options* options, floe_jit** jit);
void floe_jit_free(floe_jit* jit);
floe_error* floe_jit_define(floe_jit* jit, const char* name, const void* address);
floe_error* floe_jit_define_function(floe_jit* jit, const char* name, floe_code function);
floe_error* floe_jit_load(floe_jit* jit, const char* library);
floe_error* floe_jit_add_bitcode(floe_jit* jit, const void* bitcode, size_t size,
                                 floe_handle* handle);
/* For modules that refer to each other. Their names, which may be NULL, open their messages. */
floe_error* floe_jit_add_bitcode_group(floe_jit* jit, const char* const* names,
                                       const void* const* bitcodes, const size_t* sizes,
                                       size_t count, floe_handle* handle);
/* Empties the module, even if it fails. The caller still frees it. */
floe_error* floe_jit_add_module(floe_jit* jit, floe_module* module, floe_handle* handle);
floe_error* floe_jit_lookup(const floe_jit* jit, const char* name, void** result);
floe_error* floe_jit_function(const floe_jit* jit, const char* name, floe_code* result);
floe_error* floe_jit_remove(floe_jit* jit, floe_handle handle);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif /* FLOE_SRC_API_FLOE_H_ */
