// The definitions of builder.h, which includes this.

#ifndef FLOE_SRC_API_INLINE_BUILDER_H_
#define FLOE_SRC_API_INLINE_BUILDER_H_

#include "binding.h"

namespace floe {
inline namespace FLOE_ABI {
namespace binding {

// The library reads the items as the C++ types that they are.
template <typename T, typename Items>
const T* ArrayOf(const Items& items) {
  static_assert(sizeof(T) == sizeof(*items.data()));
  return reinterpret_cast<const T*>(items.data());
}

inline floe_function_type TypeOf(const FunctionType& type) {
  return {static_cast<floe_type>(type.result), ArrayOf<floe_type>(type.params), type.params.size(),
          type.is_variadic};
}

}  // namespace binding

// ----- Modules -----

inline ModuleBuilder::ModuleBuilder() : module_(floe_module_new()) {}

inline FunctionBuilder ModuleBuilder::AddFunction(std::string_view name, const FunctionType& type) {
  FunctionBuilder f;
  f.function_ = {module_.get(), floe_module_add_function_n(module_.get(), binding::TextOf(name),
                                                           binding::TypeOf(type))};
  return f;
}

inline SymbolRef ModuleBuilder::AddData(std::string_view name, const DataDefinition& data) {
  return {floe_module_add_data_n(
      module_.get(), binding::TextOf(name), binding::TextOf(data.bytes), data.size, data.alignment,
      data.is_writable, binding::ArrayOf<floe_data_pointer>(data.pointers), data.pointers.size())};
}

inline SymbolRef ModuleBuilder::DeclareFunction(std::string_view name, const FunctionType& type) {
  return {
      floe_module_declare_function_n(module_.get(), binding::TextOf(name), binding::TypeOf(type))};
}

inline SymbolRef ModuleBuilder::DeclareData(std::string_view name) {
  return {floe_module_declare_data_n(module_.get(), binding::TextOf(name))};
}

inline absl::Status ModuleBuilder::status() const {
  if (module_ == nullptr) return binding::MovedModule();
  return binding::Take(floe_module_status(module_.get()));
}

// ----- Functions -----

inline absl::Status FunctionBuilder::status() const {
  if (const floe_module* module = function_.module())
    return binding::Take(floe_module_status(module));
  return binding::Failure(FLOE_FAILED_PRECONDITION, "the builder belongs to no function");
}

inline SymbolRef FunctionBuilder::symbol() const { return {floe_function_symbol(function_.get())}; }

inline ValueType FunctionBuilder::TypeOf(ValueRef value) const {
  return ValueType{floe_type_of(function_.get(), value.id)};
}

inline ValueRef FunctionBuilder::Param(size_t index) {
  return {floe_param(function_.get(), index)};
}

inline ValueRef FunctionBuilder::Int(ValueType type, int64_t number) {
  return {floe_int(function_.get(), static_cast<floe_type>(type), number)};
}

inline ValueRef FunctionBuilder::Float(ValueType type, double number) {
  return {floe_float(function_.get(), static_cast<floe_type>(type), number)};
}

inline ValueRef FunctionBuilder::Address(SymbolRef symbol) {
  return {floe_address(function_.get(), symbol.id)};
}

inline ValueRef FunctionBuilder::StackSlot(size_t size, size_t alignment) {
  return {floe_stack_slot(function_.get(), size, alignment)};
}

inline ValueRef FunctionBuilder::Unary(UnaryOp op, ValueRef value) {
  return {floe_unary(function_.get(), static_cast<floe_unary_op>(op), value.id)};
}

inline ValueRef FunctionBuilder::Binary(BinaryOp op, ValueRef a, ValueRef b) {
  return {floe_binary(function_.get(), static_cast<floe_binary_op>(op), a.id, b.id)};
}

inline ValueRef FunctionBuilder::Select(ValueRef condition, ValueRef if_true, ValueRef if_false) {
  return {floe_select(function_.get(), condition.id, if_true.id, if_false.id)};
}

inline ValueRef FunctionBuilder::Convert(ValueType type, ValueRef value) {
  return {floe_convert(function_.get(), static_cast<floe_type>(type), value.id)};
}

inline ValueRef FunctionBuilder::Bitcast(ValueType type, ValueRef value) {
  return {floe_bitcast(function_.get(), static_cast<floe_type>(type), value.id)};
}

inline ValueRef FunctionBuilder::Offset(ValueRef address, int64_t bytes) {
  return {floe_offset(function_.get(), address.id, bytes)};
}

inline ValueRef FunctionBuilder::Index(ValueRef address, ValueRef index, int64_t stride) {
  return {floe_index(function_.get(), address.id, index.id, stride)};
}

inline ValueRef FunctionBuilder::Load(ValueType type, ValueRef address, int64_t offset) {
  return {floe_load(function_.get(), static_cast<floe_type>(type), address.id, offset)};
}

inline void FunctionBuilder::Store(ValueRef address, ValueRef value, int64_t offset) {
  floe_store(function_.get(), address.id, value.id, offset);
}

inline VariableRef FunctionBuilder::NewVariable(ValueType type) {
  return {floe_new_variable(function_.get(), static_cast<floe_type>(type))};
}

inline ValueRef FunctionBuilder::Get(VariableRef variable) {
  return {floe_get(function_.get(), variable.id)};
}

inline void FunctionBuilder::Set(VariableRef variable, ValueRef value) {
  floe_set(function_.get(), variable.id, value.id);
}

inline ValueRef FunctionBuilder::Call(SymbolRef function, absl::Span<const ValueRef> args) {
  return {floe_call(function_.get(), function.id, binding::ArrayOf<floe_value>(args), args.size())};
}

inline ValueRef FunctionBuilder::CallIndirect(const FunctionType& type, ValueRef address,
                                              absl::Span<const ValueRef> args) {
  return {floe_call_indirect(function_.get(), static_cast<floe_type>(type.result),
                             binding::ArrayOf<floe_type>(type.params), type.params.size(),
                             type.is_variadic, address.id, binding::ArrayOf<floe_value>(args),
                             args.size())};
}

inline BlockRef FunctionBuilder::NewBlock(std::string_view name) {
  return {floe_new_block_n(function_.get(), binding::TextOf(name))};
}

inline BlockRef FunctionBuilder::CurrentBlock() const {
  return {floe_current_block(function_.get())};
}

inline void FunctionBuilder::SetBlock(BlockRef block) { floe_set_block(function_.get(), block.id); }

inline void FunctionBuilder::SetLocation(std::string_view file, uint32_t line, uint32_t column) {
  floe_set_location_n(function_.get(), binding::TextOf(file), line, column);
}

inline ValueRef FunctionBuilder::Phi(ValueType type) {
  return {floe_phi(function_.get(), static_cast<floe_type>(type))};
}

inline void FunctionBuilder::AddIncoming(ValueRef phi, BlockRef from, ValueRef value) {
  floe_add_incoming(function_.get(), phi.id, from.id, value.id);
}

inline void FunctionBuilder::Jump(BlockRef target) { floe_jump(function_.get(), target.id); }

inline void FunctionBuilder::Branch(ValueRef condition, BlockRef if_true, BlockRef if_false) {
  floe_branch(function_.get(), condition.id, if_true.id, if_false.id);
}

inline void FunctionBuilder::Switch(ValueRef value, absl::Span<const SwitchCase> cases,
                                    BlockRef otherwise) {
  floe_switch_n(function_.get(), value.id, binding::ArrayOf<floe_switch_case>(cases), cases.size(),
                otherwise.id);
}

inline void FunctionBuilder::Return(ValueRef value) { floe_return(function_.get(), value.id); }

inline void FunctionBuilder::Return() { floe_return_void(function_.get()); }

inline void FunctionBuilder::Trap() { floe_trap(function_.get()); }

}  // namespace FLOE_ABI
}  // namespace floe

#endif  // FLOE_SRC_API_INLINE_BUILDER_H_
