/* What a binding for another language needs beyond floe.h and floe_sandbox.h, whose conventions it
 * follows. Floe's C++ headers are such a binding.
 *
 * A call that ends in _n is its namesake there, for strings that have a size in place of a final
 * zero, and for arrays of structs in place of pairs of arrays. */

#ifndef FLOE_SRC_API_FLOE_BINDING_H_
#define FLOE_SRC_API_FLOE_BINDING_H_

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include "floe.h"
#include "floe_sandbox.h"

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_text {
  const char* data;
  size_t size;
} floe_text;

typedef struct floe_function_type {
  floe_type result;
  const floe_type* params;
  size_t num_params;
  bool is_variadic;
} floe_function_type;

/* ----- Errors and options ----- */

typedef void* (*floe_lazy_failure_handler_n)(void* context, floe_text function,
                                             const floe_error* error);

floe_text floe_error_message_n(const floe_error* error);
void floe_options_add_flag_n(floe_options* options, floe_text flag);
void floe_options_set_lazy_failure_handler_n(floe_options* options,
                                             floe_lazy_failure_handler_n handler, void* context);
void floe_options_add_library_export_n(floe_options* options, floe_text name);

/* ----- The builder ----- */

typedef struct floe_data_pointer {
  size_t offset;
  floe_symbol target;
} floe_data_pointer;

typedef struct floe_switch_case {
  int64_t value;
  floe_block target;
} floe_switch_case;

/* The module and its functions then last for one more floe_module_free. Returns the module. */
floe_module* floe_module_retain(floe_module* module);
floe_function* floe_module_add_function_n(floe_module* module, floe_text name,
                                          floe_function_type type);
/* If `size` is more than there are bytes, zeros follow them. */
floe_symbol floe_module_add_data_n(floe_module* module, floe_text name, floe_text bytes,
                                   size_t size, size_t alignment, bool is_writable,
                                   const floe_data_pointer* pointers, size_t num_pointers);
floe_symbol floe_module_declare_function_n(floe_module* module, floe_text name,
                                           floe_function_type type);
floe_symbol floe_module_declare_data_n(floe_module* module, floe_text name);
floe_block floe_new_block_n(floe_function* f, floe_text name);
void floe_set_location_n(floe_function* f, floe_text file, uint32_t line, uint32_t column);
void floe_switch_n(floe_function* f, floe_value value, const floe_switch_case* cases,
                   size_t num_cases, floe_block otherwise);

/* ----- The JIT ----- */

typedef struct floe_named_bitcode {
  floe_text name;
  floe_text bytes;
} floe_named_bitcode;

floe_error* floe_jit_define_n(floe_jit* jit, floe_text name, const void* address);
floe_error* floe_jit_load_n(floe_jit* jit, floe_text library);
floe_error* floe_jit_add_bitcode_group_n(floe_jit* jit, const floe_named_bitcode* modules,
                                         size_t count, floe_handle* handle);
floe_error* floe_jit_lookup_n(const floe_jit* jit, floe_text name, void** result);

/* ----- The sandbox ----- */

/* Kinds of trap have the numbers of sandbox.h's TrapKind. Any other number is "unknown". */
const char* floe_trap_name(int kind);
/* False for an error that is no trap. */
bool floe_error_trap(const floe_error* error, int* kind, floe_text* function);

floe_error* floe_sandbox_lookup_n(const floe_sandbox* sandbox, floe_text name,
                                  floe_guest_address* address);
/* For a tool that audits the machine code. The bytes are those that run, and last as long as the
 * sandbox does. The constants are the literals and jump tables that lie apart from the code. */
typedef void (*floe_code_visitor)(void* context, floe_text function, floe_text bytes);
void floe_sandbox_visit_code(const floe_sandbox* sandbox, floe_code_visitor visit, void* context);
floe_text floe_sandbox_constants(const floe_sandbox* sandbox);

/* A NULL function, or a type that can't cross, is refused only by a guest that declares it. */
floe_error* floe_instance_options_grant_n(floe_instance_options* options, floe_text name,
                                          floe_function_type type, floe_import function,
                                          void* context);
floe_error* floe_instance_call_n(floe_instance* instance, floe_text name,
                                 const floe_guest_value* args, size_t num_args,
                                 floe_guest_value* result);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif /* FLOE_SRC_API_FLOE_BINDING_H_ */
