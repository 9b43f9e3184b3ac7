// The C API's builder. The C++ builder does all the checking.

#include <type_traits>
#include <vector>

#include "src/api/c_access.h"

namespace {

using floe::FunctionBuilder;
using floe::ValueRef;
using floe::ValueType;
using floe::c_api::ViewOf;

static_assert(FLOE_PTR == static_cast<int>(ValueType::kPtr));
static_assert(FLOE_BYTE_SWAP == static_cast<int>(floe::UnaryOp::kByteSwap));
static_assert(FLOE_MUL_OVERFLOWS == static_cast<int>(floe::BinaryOp::kMulOverflows));

// A null array reads as zeros, which the builder refuses where it needs a handle or a type.
template <typename T>
T ItemOf(const T* items, size_t index) {
  return items != nullptr ? items[index] : 0;
}

template <typename To, typename From>
std::vector<To> ListOf(const From* items, size_t count) {
  std::vector<To> list(count);
  for (size_t i = 0; i < count; ++i) list[i] = To{ItemOf(items, i)};
  return list;
}

floe::FunctionType TypeOf(floe_type result, const floe_type* params, size_t num_params,
                          bool is_variadic) {
  return {ValueType{result}, ListOf<ValueType>(params, num_params), is_variadic};
}

// Calls one of FunctionBuilder's methods, and gives its handle's id if it has one.
template <typename Handle, typename... Params>
auto Build(floe_function* f, Handle (FunctionBuilder::*method)(Params...),
           std::type_identity_t<Params>... args) {
  if constexpr (std::is_void_v<Handle>) {
    if (f != nullptr) (f->builder.*method)(args...);
  } else {
    return f != nullptr ? (f->builder.*method)(args...).id : 0;
  }
}

}  // namespace

// ----- Modules -----

floe_module* floe_module_new() { return new floe_module(); }
void floe_module_free(floe_module* module) { delete module; }

floe_error* floe_module_status(const floe_module* module) {
  floe_error* error = floe::c_api::CheckArguments(__func__, {{"module", module != nullptr}});
  return error != nullptr ? error : floe::c_api::ToError(module->builder.status());
}

floe_function* floe_module_add_function(floe_module* module, const char* name, floe_type result,
                                        const floe_type* params, size_t num_params) {
  if (module == nullptr) return nullptr;
  const floe::FunctionType type = TypeOf(result, params, num_params, /*is_variadic=*/false);
  module->functions.push_back({module->builder.AddFunction(ViewOf(name), type)});
  return &module->functions.back();
}

floe_symbol floe_module_add_data(floe_module* module, const char* name, const void* bytes,
                                 size_t size, size_t alignment, bool is_writable,
                                 const size_t* offsets, const floe_symbol* targets,
                                 size_t num_pointers) {
  if (module == nullptr) return 0;
  floe::DataDefinition data = {ViewOf(bytes, size), size, alignment, is_writable};
  for (size_t i = 0; i < num_pointers; ++i) {
    data.pointers.push_back({ItemOf(offsets, i), {ItemOf(targets, i)}});
  }
  return module->builder.AddData(ViewOf(name), data).id;
}

floe_symbol floe_module_declare_function(floe_module* module, const char* name, floe_type result,
                                         const floe_type* params, size_t num_params,
                                         bool is_variadic) {
  if (module == nullptr) return 0;
  const floe::FunctionType type = TypeOf(result, params, num_params, is_variadic);
  return module->builder.DeclareFunction(ViewOf(name), type).id;
}

floe_symbol floe_module_declare_data(floe_module* module, const char* name) {
  return module != nullptr ? module->builder.DeclareData(ViewOf(name)).id : 0;
}

// ----- Questions -----

floe_symbol floe_function_symbol(const floe_function* f) {
  return f != nullptr ? f->builder.symbol().id : 0;
}

floe_type floe_type_of(const floe_function* f, floe_value value) {
  return static_cast<floe_type>(f != nullptr ? f->builder.TypeOf({value}) : ValueType::kVoid);
}

floe_block floe_current_block(const floe_function* f) {
  return f != nullptr ? f->builder.CurrentBlock().id : 0;
}

// ----- Values -----

floe_value floe_param(floe_function* f, size_t index) {
  return Build(f, &FunctionBuilder::Param, index);
}

floe_value floe_int(floe_function* f, floe_type type, int64_t number) {
  return Build(f, &FunctionBuilder::Int, ValueType{type}, number);
}

floe_value floe_float(floe_function* f, floe_type type, double number) {
  return Build(f, &FunctionBuilder::Float, ValueType{type}, number);
}

floe_value floe_pointer(floe_function* f, const void* address) {
  return Build(f, &FunctionBuilder::Pointer, address);
}

floe_value floe_address(floe_function* f, floe_symbol symbol) {
  return Build(f, &FunctionBuilder::Address, {symbol});
}

floe_value floe_stack_slot(floe_function* f, size_t size, size_t alignment) {
  return Build(f, &FunctionBuilder::StackSlot, size, alignment);
}

floe_value floe_unary(floe_function* f, floe_unary_op op, floe_value value) {
  return Build(f, &FunctionBuilder::Unary, floe::UnaryOp{op}, {value});
}

floe_value floe_binary(floe_function* f, floe_binary_op op, floe_value a, floe_value b) {
  return Build(f, &FunctionBuilder::Binary, floe::BinaryOp{op}, {a}, {b});
}

floe_value floe_select(floe_function* f, floe_value condition, floe_value if_true,
                       floe_value if_false) {
  return Build(f, &FunctionBuilder::Select, {condition}, {if_true}, {if_false});
}

floe_value floe_convert(floe_function* f, floe_type type, floe_value value) {
  return Build(f, &FunctionBuilder::Convert, ValueType{type}, {value});
}

floe_value floe_bitcast(floe_function* f, floe_type type, floe_value value) {
  return Build(f, &FunctionBuilder::Bitcast, ValueType{type}, {value});
}

// ----- Memory and variables -----

floe_value floe_offset(floe_function* f, floe_value address, int64_t bytes) {
  return Build(f, &FunctionBuilder::Offset, {address}, bytes);
}

floe_value floe_index(floe_function* f, floe_value address, floe_value index, int64_t stride) {
  return Build(f, &FunctionBuilder::Index, {address}, {index}, stride);
}

floe_value floe_load(floe_function* f, floe_type type, floe_value address, int64_t offset) {
  return Build(f, &FunctionBuilder::Load, ValueType{type}, {address}, offset);
}

void floe_store(floe_function* f, floe_value address, floe_value value, int64_t offset) {
  Build(f, &FunctionBuilder::Store, {address}, {value}, offset);
}

floe_variable floe_new_variable(floe_function* f, floe_type type) {
  return Build(f, &FunctionBuilder::NewVariable, ValueType{type});
}

floe_value floe_get(floe_function* f, floe_variable variable) {
  return Build(f, &FunctionBuilder::Get, {variable});
}

void floe_set(floe_function* f, floe_variable variable, floe_value value) {
  Build(f, &FunctionBuilder::Set, {variable}, {value});
}

// ----- Calls -----

floe_value floe_call(floe_function* f, floe_symbol function, const floe_value* args,
                     size_t num_args) {
  return Build(f, &FunctionBuilder::Call, {function}, ListOf<ValueRef>(args, num_args));
}

floe_value floe_call_indirect(floe_function* f, floe_type result, const floe_type* params,
                              size_t num_params, bool is_variadic, floe_value address,
                              const floe_value* args, size_t num_args) {
  return Build(f, &FunctionBuilder::CallIndirect, TypeOf(result, params, num_params, is_variadic),
               {address}, ListOf<ValueRef>(args, num_args));
}

// ----- Blocks -----

floe_block floe_new_block(floe_function* f, const char* name) {
  return Build(f, &FunctionBuilder::NewBlock, ViewOf(name));
}

void floe_set_block(floe_function* f, floe_block block) {
  Build(f, &FunctionBuilder::SetBlock, {block});
}

floe_value floe_phi(floe_function* f, floe_type type) {
  return Build(f, &FunctionBuilder::Phi, ValueType{type});
}

void floe_add_incoming(floe_function* f, floe_value phi, floe_block from, floe_value value) {
  Build(f, &FunctionBuilder::AddIncoming, {phi}, {from}, {value});
}

void floe_jump(floe_function* f, floe_block target) { Build(f, &FunctionBuilder::Jump, {target}); }

void floe_branch(floe_function* f, floe_value condition, floe_block if_true, floe_block if_false) {
  Build(f, &FunctionBuilder::Branch, {condition}, {if_true}, {if_false});
}

void floe_switch(floe_function* f, floe_value value, const int64_t* cases,
                 const floe_block* targets, size_t num_cases, floe_block otherwise) {
  std::vector<floe::SwitchCase> list(num_cases);
  for (size_t i = 0; i < num_cases; ++i) list[i] = {ItemOf(cases, i), {ItemOf(targets, i)}};
  Build(f, &FunctionBuilder::Switch, {value}, list, {otherwise});
}

void floe_return(floe_function* f, floe_value value) {
  if (f != nullptr) f->builder.Return({value});
}

void floe_return_void(floe_function* f) {
  if (f != nullptr) f->builder.Return();
}

void floe_trap(floe_function* f) { Build(f, &FunctionBuilder::Trap); }
