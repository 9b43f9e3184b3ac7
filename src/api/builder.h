// Makes functions for a Jit, without any bitcode.
//
//   using enum floe::ValueType;
//   floe::ModuleBuilder module;
//   floe::FunctionBuilder f = module.AddFunction("square", {kI32, {kI32}});
//   f.Return(f.Mul(f.Param(0), f.Param(0)));
//   auto added = jit->Add(std::move(module));
//
// No call here fails by itself. The first misuse is remembered, with its function and instruction,
// and Jit::Add returns it; the calls in between do nothing. Running out of memory is treated alike.
// One thread at a time may use a module and its functions.

#ifndef FLOE_SRC_API_BUILDER_H_
#define FLOE_SRC_API_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "builder_types.h"
#include "inline/binding.h"

#pragma GCC visibility push(default)
namespace floe {
inline namespace FLOE_ABI {

// Every function follows the C calling convention. Only one that is called may be variadic.
struct FunctionType {
  ValueType result = ValueType::kVoid;
  std::vector<ValueType> params = {};
  bool is_variadic = false;
};

struct DataDefinition {
  std::string_view bytes = {};  // The first contents, which are copied.
  size_t size = 0;              // If this is more than there are bytes, zeros follow them.
  size_t alignment = 16;
  bool is_writable = false;
  std::vector<DataPointer> pointers = {};
};

// Appends instructions to one function's current block, which at first is its entry. Copies refer
// to the same function.
class FunctionBuilder {
 public:
  // Belongs to no function.
  FunctionBuilder() = default;

  // For calling the function, or taking its address, in its own module.
  SymbolRef symbol() const;
  // The module's first misuse so far.
  absl::Status status() const;
  // kVoid if the value isn't one of this function's.
  ValueType TypeOf(ValueRef value) const;

  // ----- Values that every block may use -----

  ValueRef Param(size_t index);
  // Of an integer type, kBool or kPtr. The number must fit the width, as signed or as unsigned.
  ValueRef Int(ValueType type, int64_t number);
  ValueRef Float(ValueType type, double number);
  ValueRef Pointer(const void* address) {
    return Int(ValueType::kPtr, static_cast<int64_t>(reinterpret_cast<uintptr_t>(address)));
  }
  ValueRef Address(SymbolRef symbol);
  // The address of uninitialised bytes in the function's frame.
  ValueRef StackSlot(size_t size, size_t alignment = 16);

  // ----- Arithmetic -----

  ValueRef Unary(UnaryOp op, ValueRef value);
  ValueRef Binary(BinaryOp op, ValueRef a, ValueRef b);
  ValueRef Add(ValueRef a, ValueRef b) { return Binary(BinaryOp::kAdd, a, b); }
  ValueRef Sub(ValueRef a, ValueRef b) { return Binary(BinaryOp::kSub, a, b); }
  ValueRef Mul(ValueRef a, ValueRef b) { return Binary(BinaryOp::kMul, a, b); }
  ValueRef Div(ValueRef a, ValueRef b) { return Binary(BinaryOp::kDiv, a, b); }
  ValueRef Eq(ValueRef a, ValueRef b) { return Binary(BinaryOp::kEq, a, b); }
  ValueRef Lt(ValueRef a, ValueRef b) { return Binary(BinaryOp::kLt, a, b); }
  ValueRef Select(ValueRef condition, ValueRef if_true, ValueRef if_false);
  // As a cast in C. It is undefined for a float that the integer type can't hold.
  ValueRef Convert(ValueType type, ValueRef value);
  // The same bits, as another type of their width.
  ValueRef Bitcast(ValueType type, ValueRef value);

  // ----- Memory. An address must stay in its object, as in C, but need not be aligned. -----

  ValueRef Offset(ValueRef address, int64_t bytes);
  // address + index * stride, for an index of any integer type.
  ValueRef Index(ValueRef address, ValueRef index, int64_t stride);
  // A bool takes one byte.
  ValueRef Load(ValueType type, ValueRef address, int64_t offset = 0);
  void Store(ValueRef address, ValueRef value, int64_t offset = 0);

  // ----- Variables, which Floe turns into SSA values -----

  // It is zero when the function starts.
  VariableRef NewVariable(ValueType type);
  ValueRef Get(VariableRef variable);
  void Set(VariableRef variable, ValueRef value);

  // ----- Calls. Variadic arguments are promoted as in C. -----

  ValueRef Call(SymbolRef function, absl::Span<const ValueRef> args);
  ValueRef CallIndirect(const FunctionType& type, ValueRef address,
                        absl::Span<const ValueRef> args);

  // ----- Blocks. They may be filled in any order, and left and resumed. -----

  // The name only serves messages. A block that stays empty and unused is ignored.
  BlockRef NewBlock(std::string_view name = {});
  BlockRef CurrentBlock() const;
  void SetBlock(BlockRef block);
  // Where the instructions that follow come from, in whichever block, for GDB and perf. Lines and
  // columns count from 1, and 0 means none. The first call also places the function itself.
  void SetLocation(std::string_view file, uint32_t line, uint32_t column = 0);
  // Goes at the top of the current block. It needs one value from each block that leads there.
  ValueRef Phi(ValueType type);
  void AddIncoming(ValueRef phi, BlockRef from, ValueRef value);

  // ----- Terminators. Each block ends with one, and none may lead to the entry. -----

  void Jump(BlockRef target);
  void Branch(ValueRef condition, BlockRef if_true, BlockRef if_false);
  void Switch(ValueRef value, absl::Span<const SwitchCase> cases, BlockRef otherwise);
  void Return(ValueRef value);
  void Return();
  // Stops the process with a signal.
  void Trap();

 private:
  friend class ModuleBuilder;

  binding::SharedFunction function_;
};

// Functions and data that enter a Jit together, and leave it together.
class ModuleBuilder {
 public:
  ModuleBuilder();
  ModuleBuilder(ModuleBuilder&&) = default;
  ModuleBuilder& operator=(ModuleBuilder&&) = default;

  // Definitions. One with an empty name is private to the module.
  FunctionBuilder AddFunction(std::string_view name, const FunctionType& type);
  SymbolRef AddData(std::string_view name, const DataDefinition& data);

  // Names that the host or another module defines. Declaring one again gives the same symbol.
  SymbolRef DeclareFunction(std::string_view name, const FunctionType& type);
  SymbolRef DeclareData(std::string_view name);

  // The first misuse so far. Jit::Add also checks that each function is whole.
  absl::Status status() const;

 private:
  friend floe_module* ModuleOf(const ModuleBuilder& builder) { return builder.module_.get(); }

  binding::Owner<floe_module, floe_module_free> module_;
};

}  // namespace FLOE_ABI
}  // namespace floe
#pragma GCC visibility pop

#include "inline/builder.h"

#endif  // FLOE_SRC_API_BUILDER_H_
