// Turns the constants that define globals into bytes and fixups.

#include <algorithm>
#include <cstring>
#include <string>

#include "src/input/bitcode/module/constant_folder.h"
#include "src/input/bitcode/module/module_tables.h"
#include "src/input/bitcode/stream/bit_reader.h"
#include "src/support/bits.h"

namespace floe::bitcode {
namespace {

using Kind = Constant::Kind;

constexpr char kWrongType[] = "an initialiser has the wrong type";

// LLVM writes a blockaddress with no abbreviation, so its record always opens with the same bits.
// Looking for those at every position takes a fraction of the time that decoding the block would.
bool MayHoldBlockAddress(const Stream& stream, const Block& constants) {
  constexpr uint32_t kIdWidth = 4, kUnabbreviated = 3, kCode = 21, kNumOperands = 3;
  constexpr uint32_t kOpening = kUnabbreviated | (kCode | kNumOperands << 6) << kIdWidth;
  constexpr uint32_t kOpeningBits = kIdWidth + 12;
  constexpr uint32_t kStride = BitReader::kWindowBits - kOpeningBits + 1;
  if (constants.id_width != kIdWidth || !stream.producer.starts_with("LLVM")) return true;
  for (uint64_t position = constants.begin; position < constants.end; position += kStride) {
    const uint64_t window = BitReader(stream.bytes, position).Peek();
    uint64_t starts = LowMask(kStride);
#pragma GCC unroll 16
    for (uint32_t i = 0; i < kOpeningBits; ++i) {
      starts &= ((kOpening >> i & 1) != 0 ? window : ~window) >> i;
    }
    if (starts != 0) return true;
  }
  return false;
}

class InitializerReader {
 public:
  InitializerReader(Module& module, ModuleTables& tables, FirstError& errors)
      : module_(module), tables_(tables), errors_(errors), folder_(module, tables, errors) {}

  void Read() {
    for (const Symbol& symbol : tables_.symbols) {
      if (symbol.definition == Symbol::kNoDefinition || !errors_.ok()) continue;
      symbol_ = &symbol;
      folder_.set_subject(symbol.name);
      if (symbol.global == kNo<GlobalId>) {
        if (symbol.name == "llvm.global_ctors") ReadStructors(module_.constructors);
        if (symbol.name == "llvm.global_dtors") ReadStructors(module_.destructors);
        if (symbol.name == "llvm.used") ReadUsed(/*by_linker=*/true);
        if (symbol.name == "llvm.compiler.used") ReadUsed(/*by_linker=*/false);
      } else if (global().kind == GlobalKind::kVariable) {
        ReadVariable();
      } else {
        ReadAlias();
      }
    }
    ShortenAliases();
    LabelForeignBlocks();
  }

  InlineData ReadInlineData(const Symbol& function, uint32_t number) {
    folder_.set_subject(function.name);
    const Constant* constant = tables_.constants.Find(number);
    LlvmType pointer;
    pointer.ir = module_.pointer_type;
    pointer.size = pointer.ir.bytes();
    pointer.is_sized = true;
    const LlvmType& type = constant != nullptr ? *constant->type : pointer;
    if (!type.is_sized) errors_.Unsupported(type.refusal);
    BytesAt(0, type.size);
    if (errors_.ok()) Write(number, type, 0, 0);
    return {module_.arena.Copy(bytes_), module_.arena.Copy(fixups_)};
  }

 private:
  // Making a label moves the globals, so no reference to one is kept.
  Global& global() { return module_.globals[symbol_->global]; }

  bool IsDefinedFunction(GlobalId id) const {
    return id != kNo<GlobalId> && module_.globals[id].function != nullptr;
  }

  // Bodies are read in any order, so a block that another function names needs its label now.
  void LabelForeignBlocks() {
    Record record;
    ConstantPool constants;
    for (uint32_t function = 0; function < tables_.symbols.size(); ++function) {
      if (!IsDefinedFunction(tables_.symbols[function].global)) continue;
      // A body's constants, if it has any, directly follow its count of blocks.
      Cursor cursor(tables_.stream, tables_.symbols[function].body, errors_);
      if (cursor.Next(record) != Cursor::Entry::kRecord ||
          cursor.Next(record) != Cursor::Entry::kBlock ||
          cursor.block().id != BlockId::kConstants ||
          !MayHoldBlockAddress(tables_.stream, cursor.block())) {
        continue;
      }
      constants.Reset(0);
      constants.Read(tables_.stream, cursor.block(), tables_.types, record, errors_);
      for (uint32_t i = 0; i < constants.end() && errors_.ok(); ++i) {
        const Constant& constant = *constants.Find(i);
        if (constant.kind == Kind::kBlockAddress && constant.operands[0] != function)
          folder_.LabelOf(constant);
      }
    }
  }

  // ----- Variables -----

  void ReadVariable() {
    const Constant* constant = tables_.constants.Find(symbol_->definition);
    if (constant != nullptr && constant->kind == Kind::kData && constant->type == symbol_->type) {
      global().contents = constant->bytes;
    } else {
      bytes_.clear();
      fixups_.clear();
      Write(symbol_->definition, *symbol_->type, 0, 0);
      global().contents = module_.arena.Copy(bytes_);
      global().fixups = module_.arena.Copy(fixups_);
    }
    // Only a plain variable that is all zero takes no room in an object.
    const Global& variable = global();
    const bool is_stored =
        !variable.contents.empty() || variable.is_constant || !variable.section.empty();
    if (is_stored && HasRoomFor(variable.size)) total_bytes_ += variable.size;
  }

  bool HasRoomFor(uint64_t size) {
    const uint32_t limit = module_.limits.data_bytes;
    if (total_bytes_ + size > limit) errors_.PastLimit("the size of the initialised data", limit);
    return errors_.ok();
  }

  // Empty if the contents would be too large.
  std::span<uint8_t> BytesAt(uint64_t offset, uint64_t size) {
    if (!HasRoomFor(offset + size)) return {};
    if (offset + size > bytes_.size()) bytes_.resize(offset + size);
    return std::span(bytes_).subspan(offset, size);
  }

  void WriteBytes(const void* source, uint64_t offset, uint64_t size) {
    const std::span<uint8_t> bytes = BytesAt(offset, size);
    if (!bytes.empty()) std::memcpy(bytes.data(), source, size);
  }

  void Write(uint64_t number, const LlvmType& type, uint64_t offset, uint32_t depth) {
    if (!folder_.Step(depth) || type.size == 0) return;
    const Constant* constant = tables_.constants.Find(number);
    if (!errors_.Expect(folder_.TypeOf(number) == type.ir, kWrongType)) return;
    switch (constant != nullptr ? constant->kind : Kind::kSame) {
      case Kind::kZero:
      case Kind::kUndef: return;
      case Kind::kData: return WriteBytes(constant->bytes.data(), offset, constant->bytes.size());
      case Kind::kAggregate:
        if (type.ir.is_aggregate()) return WriteAggregate(*constant, offset, depth + 1);
        [[fallthrough]];
      default:
        if (type.ir.is_aggregate()) folder_.Refuse();
        for (uint32_t i = 0; i < type.ir.lanes() && errors_.ok(); ++i)
          WriteLane(number, type.ir, i, offset, depth);
    }
  }

  // Writes one lane of the value at `offset`. Lanes are packed bit by bit.
  void WriteLane(uint64_t number, Type type, uint32_t lane, uint64_t offset, uint32_t depth) {
    const uint32_t width = type.lane_bits();
    const Constant* constant = tables_.constants.Find(number);
    if (constant != nullptr && constant->kind == Kind::kAggregate) {
      number = constant->operands[lane];
      if (!errors_.Expect(folder_.TypeOf(number) == type.lane(), kWrongType)) return;
      constant = tables_.constants.Find(number);
    }
    words_.resize(std::max((width + 63) / 64, 2U));
    if (constant == nullptr || !ReadLane(*constant, 0, words_)) {
      const Address address = folder_.Fold(number, lane, depth);
      if (!address.is_number()) return WriteAddress(address, width, offset + lane * width / 8);
      words_[0] = address.low_word();
      words_[1] = absl::Int128High64(address.addend);
    }
    if (!folder_.Step(depth)) return;
    if (width % 8 == 0) return WriteBytes(words_.data(), offset + lane * width / 8, width / 8);
    const std::span<uint8_t> bytes = BytesAt(offset, type.bytes());
    for (uint32_t i = 0, to = lane * width; i < width && !bytes.empty(); ++i, ++to) {
      bytes[to / 8] |= (words_[i / 64] >> i % 64 & 1) << to % 8;
    }
  }

  void WriteAggregate(const Constant& aggregate, uint64_t offset, uint32_t depth) {
    const LlvmType& type = *aggregate.type;
    for (uint32_t i = 0; i < type.count && errors_.ok(); ++i) {
      const uint64_t part = aggregate.operands[i];
      if (type.kind == LlvmType::Kind::kStruct) {
        Write(part, *type.fields[i].type, offset + type.fields[i].offset, depth);
      } else {
        Write(part, *type.element, offset + i * type.element->size, depth);
      }
    }
  }

  // A symbol that was widened keeps its own width, and the bytes above it stay zero.
  void WriteAddress(const Address& address, uint32_t width, uint64_t offset) {
    const bool is_difference = address.base != kNo<GlobalId>;
    if (address.target == kNo<GlobalId> || address.bits < 8 || !std::has_single_bit(address.bits) ||
        width % 8 != 0 || address.is_wide_sum || (is_difference && address.bits != width)) {
      folder_.Refuse();
      return;
    }
    BytesAt(offset, width / 8);
    fixups_.push_back({.offset = offset,
                       .addend = static_cast<int64_t>(address.low_word()),
                       .target = address.target,
                       .base = address.base,
                       .size = static_cast<uint8_t>(address.bits / 8)});
  }

  // ----- Other globals -----

  void ReadAlias() {
    const Address address = folder_.Fold(symbol_->definition);
    if (address.target == kNo<GlobalId> || address.base != kNo<GlobalId>) folder_.Refuse();
    global().target = address.target;
    global().target_offset = static_cast<int64_t>(address.low_word());
  }

  // Afterwards no alias names another, and so none is part of a cycle.
  void ShortenAliases() {
    for (Global& alias : module_.globals) {
      if (alias.kind != GlobalKind::kAlias) continue;
      for (uint32_t depth = 0; folder_.Step(depth); ++depth) {
        if (!errors_.Expect(alias.target != kNo<GlobalId>, "an alias names nothing")) return;
        const Global& next = module_.globals[alias.target];
        if (next.kind != GlobalKind::kAlias) break;
        alias.target_offset += static_cast<uint64_t>(next.target_offset);
        alias.target = next.target;
      }
    }
  }

  // Those of the current global, which is an array.
  std::span<const uint64_t> Elements() const {
    const Constant* list = tables_.constants.Find(symbol_->definition);
    if (list == nullptr || list->kind != Kind::kAggregate) return {};
    return list->operands;
  }

  void ReadUsed(bool by_linker) {
    for (const uint64_t number : Elements()) {
      // The list may also name what is not emitted.
      if (number < tables_.symbols.size() && tables_.symbols[number].global == kNo<GlobalId>)
        continue;
      const GlobalId id = folder_.Fold(number).target;
      if (id == kNo<GlobalId>) continue;
      module_.globals[id].is_discardable = false;
      module_.globals[id].is_retained |= by_linker;
    }
  }

  // An array of {priority, function, key}.
  void ReadStructors(Vector<Structor>& structors) {
    for (const uint64_t number : Elements()) {
      const Constant* entry = tables_.constants.Find(number);
      if (entry == nullptr || entry->kind != Kind::kAggregate || entry->operands.size() != 3)
        continue;
      const Structor structor = {
          .function = folder_.Fold(entry->operands[1]).target,
          .priority = static_cast<uint32_t>(folder_.Fold(entry->operands[0]).low_word()),
          .key = folder_.Fold(entry->operands[2]).target};
      if (structor.function != kNo<GlobalId>) structors.push_back(structor);
    }
  }

  Module& module_;
  ModuleTables& tables_;
  FirstError& errors_;
  ConstantFolder folder_;
  uint64_t total_bytes_ = 0;

  const Symbol* symbol_ = nullptr;
  Vector<uint8_t> bytes_;
  Vector<DataFixup> fixups_;
  Vector<uint64_t> words_;
};

}  // namespace

void ReadInitializers(Module& module, ModuleTables& tables, FirstError& errors) {
  InitializerReader(module, tables, errors).Read();
}

InlineData ReadInlineData(Module& module, ModuleTables& tables, const Symbol& function,
                          uint32_t number, FirstError& errors) {
  return InitializerReader(module, tables, errors).ReadInlineData(function, number);
}

}  // namespace floe::bitcode
