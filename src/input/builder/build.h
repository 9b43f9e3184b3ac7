// The calls that make a function. FunctionBuilder, in src/api/builder.h, says what each does.

#ifndef FLOE_SRC_INPUT_BUILDER_BUILD_H_
#define FLOE_SRC_INPUT_BUILDER_BUILD_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "src/input/builder/builder_types.h"
#include "src/input/builder/function_draft.h"

namespace floe::builder {

// ----- Constants, memory and variables -----

ValueRef BuildParam(FunctionDraft& draft, size_t index);
ValueRef BuildInt(FunctionDraft& draft, ValueType type, int64_t number);
ValueRef BuildFloat(FunctionDraft& draft, ValueType type, double number);
ValueRef BuildAddress(FunctionDraft& draft, SymbolRef symbol);
ValueRef BuildStackSlot(FunctionDraft& draft, size_t size, size_t alignment);
ValueRef BuildOffset(FunctionDraft& draft, ValueRef address, int64_t bytes);
ValueRef BuildIndex(FunctionDraft& draft, ValueRef address, ValueRef index, int64_t stride);
ValueRef BuildLoad(FunctionDraft& draft, ValueType type, ValueRef address, int64_t offset);
void BuildStore(FunctionDraft& draft, ValueRef address, ValueRef value, int64_t offset);
VariableRef BuildNewVariable(FunctionDraft& draft, ValueType type);
ValueRef BuildGet(FunctionDraft& draft, VariableRef variable);
void BuildSet(FunctionDraft& draft, VariableRef variable, ValueRef value);

// ----- Arithmetic -----

ValueRef BuildUnary(FunctionDraft& draft, UnaryOp op, ValueRef value);
ValueRef BuildBinary(FunctionDraft& draft, BinaryOp op, ValueRef a, ValueRef b);
ValueRef BuildSelect(FunctionDraft& draft, ValueRef condition, ValueRef if_true, ValueRef if_false);
ValueRef BuildConvert(FunctionDraft& draft, ValueType type, ValueRef value);
ValueRef BuildBitcast(FunctionDraft& draft, ValueType type, ValueRef value);

// ----- Calls, blocks and terminators -----

ValueRef BuildCall(FunctionDraft& draft, SymbolRef function, std::span<const ValueRef> args);
ValueRef BuildCallIndirect(FunctionDraft& draft, const FunctionTypeView& type, ValueRef address,
                           std::span<const ValueRef> args);
BlockRef BuildNewBlock(FunctionDraft& draft, std::string_view name);
void BuildSetBlock(FunctionDraft& draft, BlockRef block);
void BuildSetLocation(FunctionDraft& draft, std::string_view file, uint32_t line, uint32_t column);
ValueRef BuildPhi(FunctionDraft& draft, ValueType type);
void BuildAddIncoming(FunctionDraft& draft, ValueRef phi, BlockRef from, ValueRef value);
void BuildJump(FunctionDraft& draft, BlockRef target);
void BuildBranch(FunctionDraft& draft, ValueRef condition, BlockRef if_true, BlockRef if_false);
void BuildSwitch(FunctionDraft& draft, ValueRef value, std::span<const SwitchCase> cases,
                 BlockRef otherwise);
void BuildReturn(FunctionDraft& draft, ValueRef value);
void BuildReturnVoid(FunctionDraft& draft);
void BuildTrap(FunctionDraft& draft);

}  // namespace floe::builder

#endif  // FLOE_SRC_INPUT_BUILDER_BUILD_H_
