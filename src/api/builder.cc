// The C API's builder. src/input/builder does all the checking.

#include <cstddef>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

#include "src/api/builder_access.h"
#include "src/api/errors_access.h"
#include "src/input/builder/build.h"

namespace {

namespace builder = floe::builder;
using builder::FunctionDraft;
using builder::ModuleDraft;
using floe::ValueRef;
using floe::ValueType;
using floe::api::DraftOf;
using floe::api::IsMade;
using floe::api::TextOf;
using floe::api::ViewOf;

static_assert(FLOE_PTR == static_cast<int>(ValueType::kPtr));
static_assert(FLOE_BYTE_SWAP == static_cast<int>(floe::UnaryOp::kByteSwap));
static_assert(FLOE_MUL_OVERFLOWS == static_cast<int>(floe::BinaryOp::kMulOverflows));
static_assert(offsetof(floe_switch_case, target) == offsetof(floe::SwitchCase, target));
static_assert(offsetof(floe_data_pointer, target) == offsetof(floe::DataPointer, target));

FunctionDraft& DraftOf(const floe_function* f) {
  return *reinterpret_cast<FunctionDraft*>(const_cast<floe_function*>(f));
}

// Runs the body of a call that changes a module. Gives zero unless that runs to its end.
template <typename Body, typename Result = std::invoke_result_t<Body>>
Result IfOpen(ModuleDraft& module, Body body) {
  try {
    if (module.is_open()) return body();
  } catch (const std::bad_alloc&) {
    module.FailForMemory();
  }
  return Result();
}

template <typename Body, typename Result = std::invoke_result_t<Body, ModuleDraft&>>
Result Change(floe_module* module, Body body) {
  if (!IsMade(module)) return Result();
  return IfOpen(DraftOf(module), [&] { return body(DraftOf(module)); });
}

template <typename Body, typename Result = std::invoke_result_t<Body, FunctionDraft&>>
Result Change(floe_function* f, Body body) {
  if (f == nullptr) return Result();
  return IfOpen(DraftOf(f).module(), [&] { return body(DraftOf(f)); });
}

template <typename Handle, typename... Params>
Handle Build(floe_function* f, Handle (*build)(FunctionDraft&, Params...),
             std::type_identity_t<Params>... args) {
  return Change(f, [&](FunctionDraft& draft) { return build(draft, args...); });
}

// A null array reads as zeros, which the builder refuses where it needs a handle or a type.
template <typename T, typename Item>
std::span<const T> ListOf(ModuleDraft& module, const Item* items, size_t count) {
  static_assert(sizeof(T) == sizeof(Item));
  if (items == nullptr) return module.arena().NewArray<T>(count);
  return {reinterpret_cast<const T*>(items), count};
}

template <typename Pair, typename First>
std::vector<Pair> PairsOf(const First* firsts, const uint64_t* handles, size_t count) {
  std::vector<Pair> pairs(count);
  for (size_t i = 0; i < count; ++i) {
    pairs[i] = {firsts != nullptr ? firsts[i] : 0, handles != nullptr ? handles[i] : 0};
  }
  return pairs;
}

builder::FunctionTypeView TypeOf(ModuleDraft& module, const floe_function_type& type) {
  return {ValueType{type.result}, ListOf<ValueType>(module, type.params, type.num_params),
          type.is_variadic};
}

}  // namespace

// ----- Modules -----

floe_module* floe_module_new() {
  ModuleDraft* draft = floe::api::NewOrUnmade<ModuleDraft>();
  if (!IsMade(draft)) return floe::api::Unmade<floe_module>();
  return floe_module_retain(reinterpret_cast<floe_module*>(draft));
}

floe_module* floe_module_retain(floe_module* module) {
  if (IsMade(module)) DraftOf(module).Retain();
  return module;
}

void floe_module_free(floe_module* module) {
  if (IsMade(module)) DraftOf(module).Release();
}

floe_error* floe_module_status(const floe_module* module) {
  if (module == nullptr) return floe::api::CheckArguments(__func__, {{"module", false}});
  if (!IsMade(module)) return floe::api::OutOfMemory();
  return floe::api::AtEdge([&] { return floe::api::ToError(DraftOf(module).status()); });
}

floe_function* floe_module_add_function(floe_module* module, const char* name, floe_type result,
                                        const floe_type* params, size_t num_params) {
  return floe_module_add_function_n(module, TextOf(name), {result, params, num_params, false});
}

floe_function* floe_module_add_function_n(floe_module* module, floe_text name,
                                          floe_function_type type) {
  return Change(module, [&](ModuleDraft& draft) {
    return reinterpret_cast<floe_function*>(draft.AddFunction(ViewOf(name), TypeOf(draft, type)));
  });
}

floe_symbol floe_module_add_data(floe_module* module, const char* name, const void* bytes,
                                 size_t size, size_t alignment, bool is_writable,
                                 const size_t* offsets, const floe_symbol* targets,
                                 size_t num_pointers) {
  return Change(module, [&](ModuleDraft&) {
    const auto pointers = PairsOf<floe_data_pointer>(offsets, targets, num_pointers);
    return floe_module_add_data_n(module, TextOf(name), TextOf(ViewOf(bytes, size)), size,
                                  alignment, is_writable, pointers.data(), num_pointers);
  });
}

floe_symbol floe_module_add_data_n(floe_module* module, floe_text name, floe_text bytes,
                                   size_t size, size_t alignment, bool is_writable,
                                   const floe_data_pointer* pointers, size_t num_pointers) {
  return Change(module, [&](ModuleDraft& draft) {
    const builder::DataView data = {ViewOf(bytes), size, alignment, is_writable,
                                    ListOf<floe::DataPointer>(draft, pointers, num_pointers)};
    return draft.RefOf(draft.AddData(ViewOf(name), data)).id;
  });
}

floe_symbol floe_module_declare_function(floe_module* module, const char* name, floe_type result,
                                         const floe_type* params, size_t num_params,
                                         bool is_variadic) {
  return floe_module_declare_function_n(module, TextOf(name),
                                        {result, params, num_params, is_variadic});
}

floe_symbol floe_module_declare_function_n(floe_module* module, floe_text name,
                                           floe_function_type type) {
  return Change(module, [&](ModuleDraft& draft) {
    return draft.RefOf(draft.DeclareFunction(ViewOf(name), TypeOf(draft, type))).id;
  });
}

floe_symbol floe_module_declare_data(floe_module* module, const char* name) {
  return floe_module_declare_data_n(module, TextOf(name));
}

floe_symbol floe_module_declare_data_n(floe_module* module, floe_text name) {
  return Change(
      module, [&](ModuleDraft& draft) { return draft.RefOf(draft.DeclareData(ViewOf(name))).id; });
}

// ----- Questions -----

floe_symbol floe_function_symbol(const floe_function* f) {
  return f != nullptr ? DraftOf(f).module().RefOf(DraftOf(f).cfg().function()).id : 0;
}

floe_type floe_type_of(const floe_function* f, floe_value value) {
  return static_cast<floe_type>(f != nullptr ? DraftOf(f).TypeOf({value}) : ValueType::kVoid);
}

floe_block floe_current_block(const floe_function* f) {
  return f != nullptr ? DraftOf(f).current_block().id : 0;
}

// ----- Values -----

floe_value floe_param(floe_function* f, size_t index) {
  return Build(f, builder::BuildParam, index).id;
}

floe_value floe_int(floe_function* f, floe_type type, int64_t number) {
  return Build(f, builder::BuildInt, ValueType{type}, number).id;
}

floe_value floe_float(floe_function* f, floe_type type, double number) {
  return Build(f, builder::BuildFloat, ValueType{type}, number).id;
}

floe_value floe_pointer(floe_function* f, const void* address) {
  return floe_int(f, FLOE_PTR, static_cast<int64_t>(reinterpret_cast<uintptr_t>(address)));
}

floe_value floe_address(floe_function* f, floe_symbol symbol) {
  return Build(f, builder::BuildAddress, {symbol}).id;
}

floe_value floe_stack_slot(floe_function* f, size_t size, size_t alignment) {
  return Build(f, builder::BuildStackSlot, size, alignment).id;
}

floe_value floe_unary(floe_function* f, floe_unary_op op, floe_value value) {
  return Build(f, builder::BuildUnary, floe::UnaryOp{op}, {value}).id;
}

floe_value floe_binary(floe_function* f, floe_binary_op op, floe_value a, floe_value b) {
  return Build(f, builder::BuildBinary, floe::BinaryOp{op}, {a}, {b}).id;
}

floe_value floe_select(floe_function* f, floe_value condition, floe_value if_true,
                       floe_value if_false) {
  return Build(f, builder::BuildSelect, {condition}, {if_true}, {if_false}).id;
}

floe_value floe_convert(floe_function* f, floe_type type, floe_value value) {
  return Build(f, builder::BuildConvert, ValueType{type}, {value}).id;
}

floe_value floe_bitcast(floe_function* f, floe_type type, floe_value value) {
  return Build(f, builder::BuildBitcast, ValueType{type}, {value}).id;
}

// ----- Memory and variables -----

floe_value floe_offset(floe_function* f, floe_value address, int64_t bytes) {
  return Build(f, builder::BuildOffset, {address}, bytes).id;
}

floe_value floe_index(floe_function* f, floe_value address, floe_value index, int64_t stride) {
  return Build(f, builder::BuildIndex, {address}, {index}, stride).id;
}

floe_value floe_load(floe_function* f, floe_type type, floe_value address, int64_t offset) {
  return Build(f, builder::BuildLoad, ValueType{type}, {address}, offset).id;
}

void floe_store(floe_function* f, floe_value address, floe_value value, int64_t offset) {
  Build(f, builder::BuildStore, {address}, {value}, offset);
}

floe_variable floe_new_variable(floe_function* f, floe_type type) {
  return Build(f, builder::BuildNewVariable, ValueType{type}).id;
}

floe_value floe_get(floe_function* f, floe_variable variable) {
  return Build(f, builder::BuildGet, {variable}).id;
}

void floe_set(floe_function* f, floe_variable variable, floe_value value) {
  Build(f, builder::BuildSet, {variable}, {value});
}

// ----- Calls -----

floe_value floe_call(floe_function* f, floe_symbol function, const floe_value* args,
                     size_t num_args) {
  return Change(f, [&](FunctionDraft& draft) {
    return BuildCall(draft, {function}, ListOf<ValueRef>(draft.module(), args, num_args)).id;
  });
}

floe_value floe_call_indirect(floe_function* f, floe_type result, const floe_type* params,
                              size_t num_params, bool is_variadic, floe_value address,
                              const floe_value* args, size_t num_args) {
  return Change(f, [&](FunctionDraft& draft) {
    return BuildCallIndirect(draft,
                             TypeOf(draft.module(), {result, params, num_params, is_variadic}),
                             {address}, ListOf<ValueRef>(draft.module(), args, num_args))
        .id;
  });
}

// ----- Blocks -----

floe_block floe_new_block(floe_function* f, const char* name) {
  return floe_new_block_n(f, TextOf(name));
}

floe_block floe_new_block_n(floe_function* f, floe_text name) {
  return Build(f, builder::BuildNewBlock, ViewOf(name)).id;
}

void floe_set_location(floe_function* f, const char* file, uint32_t line, uint32_t column) {
  floe_set_location_n(f, TextOf(file), line, column);
}

void floe_set_location_n(floe_function* f, floe_text file, uint32_t line, uint32_t column) {
  Build(f, builder::BuildSetLocation, ViewOf(file), line, column);
}

void floe_set_block(floe_function* f, floe_block block) {
  Build(f, builder::BuildSetBlock, {block});
}

floe_value floe_phi(floe_function* f, floe_type type) {
  return Build(f, builder::BuildPhi, ValueType{type}).id;
}

void floe_add_incoming(floe_function* f, floe_value phi, floe_block from, floe_value value) {
  Build(f, builder::BuildAddIncoming, {phi}, {from}, {value});
}

void floe_jump(floe_function* f, floe_block target) { Build(f, builder::BuildJump, {target}); }

void floe_branch(floe_function* f, floe_value condition, floe_block if_true, floe_block if_false) {
  Build(f, builder::BuildBranch, {condition}, {if_true}, {if_false});
}

void floe_switch(floe_function* f, floe_value value, const int64_t* cases,
                 const floe_block* targets, size_t num_cases, floe_block otherwise) {
  Change(f, [&](FunctionDraft&) {
    const auto pairs = PairsOf<floe_switch_case>(cases, targets, num_cases);
    floe_switch_n(f, value, pairs.data(), num_cases, otherwise);
  });
}

void floe_switch_n(floe_function* f, floe_value value, const floe_switch_case* cases,
                   size_t num_cases, floe_block otherwise) {
  Change(f, [&](FunctionDraft& draft) {
    BuildSwitch(draft, {value}, ListOf<floe::SwitchCase>(draft.module(), cases, num_cases),
                {otherwise});
  });
}

void floe_return(floe_function* f, floe_value value) { Build(f, builder::BuildReturn, {value}); }

void floe_return_void(floe_function* f) { Build(f, builder::BuildReturnVoid); }

void floe_trap(floe_function* f) { Build(f, builder::BuildTrap); }
