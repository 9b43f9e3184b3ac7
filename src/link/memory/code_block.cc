#include "src/link/memory/code_block.h"

#include <algorithm>
#include <cstring>
#include "src/code/bytes.h"
#include "src/ir/symbol.h"
#include "src/link/unwind_tables.h"
#include "src/support/bits.h"
#include "src/support/check.h"
#include "src/support/strings.h"

namespace floe {

namespace {

using Base = Relocation::Base;

}  // namespace

// ----- Layout -----

CodeBlock::CodeBlock(const ElfTarget& target, const ModuleSymbols& module,
                     std::span<const FunctionCode> functions)
    : target_(target), module_(module), functions_(functions), layouts_(functions.size()) {
  if (functions.empty()) return;
  const size_t count = functions.size();
  contents_.chunks.reserve(3 * count + 1);
  for (size_t i = 0; i < count; ++i) {
    CountSlots(functions[i].code);
    layouts_[i].code = contents_.AppendCode(functions[i]);
  }
  code_end_ = contents_.size;
  for (size_t i = 0; i < count; ++i) layouts_[i].data = Append(functions[i].data);

  UnwindTables unwind_tables(target, arena_);
  for (size_t i = 0; i < count; ++i) {
    layouts_[i].unwind = unwind_tables.Add(functions[i]);
    layouts_[i].unwind_entry = Append(layouts_[i].unwind.entry);
  }
  Append(unwind_tables.terminator());
  index_start_ = layouts_[0].unwind_entry;
  index_end_ = contents_.size;
  for (Layout& layout : layouts_) layout.unwind_table = Append(layout.unwind.table);
  contents_.Append({}, 0, Log2(target.stub_size));
}

void CodeBlock::CountSlots(const FunctionCode::Part& part) {
  for (const Relocation& item : part.relocations) {
    const Operand operand = target_.relocation_type(item.kind).operand;
    const bool may_need_slot = operand != Operand::kAddress && operand != Operand::kNone;
    if (may_need_slot || item.base == Base::kPointerToSymbol) ++max_num_slots_;
  }
}

uint64_t CodeBlock::Append(const FunctionCode::Part& part) {
  CountSlots(part);
  return contents_.Append(part);
}

// ----- Linking -----

absl::Status CodeBlock::Link(uint8_t* memory, const SymbolResolver& resolver) {
  memory_ = memory;
  slots_end_ = contents_.size;
  std::fill_n(memory, code_end_, target_.code_fill);
  for (const SectionContents::Chunk& chunk : contents_.chunks) {
    std::ranges::copy(chunk.bytes, memory + chunk.offset);
  }
  for (size_t i = 0; i < functions_.size(); ++i) {
    const FunctionCode& function = functions_[i];
    const auto& [code, data, unwind_entry, unwind_table, unwind] = layouts_[i];
    absl::Status status = Relocate(i, function.code, code, function.helpers, resolver);
    status.Update(Relocate(i, function.prefix, code - function.prefix.bytes.size(), {}, resolver));
    status.Update(Relocate(i, function.data, data, function.helpers, resolver));
    status.Update(Relocate(i, unwind.entry, unwind_entry, unwind.helpers, resolver));
    status.Update(Relocate(i, unwind.table, unwind_table, unwind.helpers, resolver));
    if (status.ok()) continue;
    return {status.code(), Concat("in function ", Quoted(name_of(i)), ": ", status.message())};
  }
  return absl::OkStatus();
}

absl::Status CodeBlock::Relocate(size_t i, const FunctionCode::Part& part, uint64_t start,
                                 std::span<const std::string_view> helpers,
                                 const SymbolResolver& resolver) {
  for (const Relocation& item : part.relocations) {
    const RelocationType type = target_.relocation_type(item.kind);
    if (type.operand == Operand::kNone) continue;
    uintptr_t symbol = 0;
    std::string_view name = name_of(i);
    if (item.base == Base::kCode) {
      symbol = address_of(i);
    } else if (item.base == Base::kData) {
      symbol = AddressOf(memory_ + layouts_[i].data);
    } else if (item.base == Base::kUnwindTable) {
      symbol = AddressOf(memory_ + layouts_[i].unwind_table);
    } else if (IsHelper(item.symbol)) {
      name = helpers[HelperIndex(item.symbol)];
      const absl::StatusOr<uintptr_t> helper = resolver.helper(name);
      if (!helper.ok()) return helper.status();
      symbol = *helper;
    } else {
      name = module_.globals[GlobalOf(item.symbol)].name;
      symbol = resolver.global(GlobalOf(item.symbol), type.operand == Operand::kCallee);
    }
    if (item.base == Base::kPointerToSymbol) symbol = SlotFor(Operand::kGotEntry, symbol);
    if (!Apply(type, memory_ + start + item.offset, symbol, item.addend)) {
      return absl::OutOfRangeError(
          Concat("the module is too large for its code to reach ", Quoted(name)));
    }
  }
  return absl::OkStatus();
}

bool CodeBlock::Apply(const RelocationType& type, uint8_t* field, uintptr_t symbol,
                      int32_t addend) {
  const auto refer_to = [&](uintptr_t operand) {
    return type.apply(field, uint64_t{operand} + addend, AddressOf(field));
  };
  switch (type.operand) {
    case Operand::kAddress: return refer_to(symbol);
    case Operand::kCallee: return refer_to(symbol) || refer_to(SlotFor(type.operand, symbol));
    case Operand::kGotEntry:
    case Operand::kTlsIndex: return refer_to(SlotFor(type.operand, symbol));
    default: Bug("code for memory has a relocation for the system's linker");
  }
}

uintptr_t CodeBlock::SlotFor(Operand operand, uintptr_t symbol) {
  uint8_t* slot = memory_ + slots_end_;
  const auto [known, is_new] =
      (operand == Operand::kCallee ? stubs_ : got_entries_).try_emplace(symbol, AddressOf(slot));
  if (!is_new) return known->second;
  slots_end_ += target_.stub_size;
  if (operand == Operand::kCallee) {
    target_.write_stub(slot, symbol);
  } else if (operand == Operand::kTlsIndex) {
    std::memcpy(slot, PointerTo<void>(symbol), size_t{2} * target_.abi->pointer_bytes);
  } else {
    StoreNumber(slot, symbol, target_.abi->pointer_bytes);
  }
  return known->second;
}

}  // namespace floe
