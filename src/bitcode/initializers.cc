// Turns the constants that define globals into bytes and fixups.
//
// Constants may be shared, so a small file can describe a huge tree. All walks draw on one budget.

#include <algorithm>
#include <cstring>
#include <string>

#include "src/bitcode/bit_reader.h"
#include "src/bitcode/module_tables.h"
#include "src/bitcode/opcodes.h"
#include "src/ir/limits.h"
#include "src/support/bits.h"

namespace floe::bitcode {
namespace {

using Kind = Constant::Kind;

// LLVM writes a blockaddress with no abbreviation, so its record always opens with the same bits.
// Looking for those at every position takes a fraction of the time that decoding the block would.
bool MayHoldBlockAddress(const Stream& stream, const Block& constants) {
  constexpr uint32_t kIdWidth = 4, kUnabbreviated = 3, kCode = 21, kNumOperands = 3;
  constexpr uint32_t kOpening = kUnabbreviated | (kCode | kNumOperands << 6) << kIdWidth;
  constexpr uint32_t kOpeningBits = kIdWidth + 12;
  constexpr uint32_t kStride = BitReader::kWindowBits - kOpeningBits + 1;
  if (constants.id_width != kIdWidth) return true;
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

// What a relocation can express: target - base + addend, where either symbol may be missing.
struct Address {
  bool is_number() const { return target == kNo<GlobalId> && base == kNo<GlobalId>; }

  GlobalId target = kNo<GlobalId>;
  GlobalId base = kNo<GlobalId>;
  uint64_t addend = 0;
  uint32_t bits = 64;  // The narrowest type that the symbols passed through.
};

class InitializerReader {
 public:
  InitializerReader(Module& module, ModuleTables& tables, FirstError& errors)
      : module_(module),
        tables_(tables),
        errors_(errors),
        max_steps_(std::min(kMaxSharedConstants, module.limits.data_bytes) +
                   uint64_t{8} * tables.stream.bytes.size()) {}

  void Read() {
    for (const Symbol& symbol : tables_.symbols) {
      if (symbol.definition == Symbol::kNoDefinition || !errors_.ok()) continue;
      symbol_ = &symbol;
      if (symbol.global == kNo<GlobalId>) {
        if (symbol.name == "llvm.global_ctors") ReadStructors(module_.constructors);
        if (symbol.name == "llvm.global_dtors") ReadStructors(module_.destructors);
        if (symbol.name == "llvm.used") ReadRetained();
      } else if (global().kind == GlobalKind::kVariable) {
        ReadVariable();
      } else {
        ReadAlias();
      }
    }
    ShortenAliases();
    LabelForeignBlocks();
  }

 private:
  // Making a label moves the globals, so no reference to one is kept.
  Global& global() { return module_.globals[symbol_->global]; }

  bool Step(uint32_t depth) {
    const uint32_t max_depth = module_.limits.nesting;
    if (depth > max_depth) errors_.PastLimit("the nesting of constants", max_depth);
    if (++steps_ > max_steps_) errors_.PastLimit("the number of initial values", max_steps_);
    return errors_.ok();
  }

  Address Refuse() {
    errors_.Unsupported("constant expression, which no relocation can express, in", symbol_->name);
    return {};
  }

  // ----- Addresses -----

  Address Evaluate(uint64_t number, uint32_t depth) {
    if (!Step(depth)) return {};
    if (number < tables_.symbols.size()) {
      const GlobalId target = tables_.symbols[number].global;
      if (target == kNo<GlobalId>) return Refuse();
      return {.target = target, .bits = module_.pointer_type.bits()};
    }
    const Constant* constant = tables_.constants.Find(number);
    if (!errors_.Expect(constant != nullptr, "bad constant number")) return {};
    const Type type = constant->type->ir;
    if (!type.is_int() || type.bits() > 64) return Refuse();
    Address address = EvaluateExpression(*constant, depth + 1);
    address.addend = SignExtend(address.addend, type.bits());
    address.bits = std::min(address.bits, type.bits());
    return address;
  }

  Address EvaluateExpression(const Constant& constant, uint32_t depth) {
    switch (constant.kind) {
      case Kind::kZero:
      case Kind::kUndef:
      case Kind::kNumber: return {.addend = constant.number};
      case Kind::kSame: return Evaluate(constant.operands[0], depth);
      case Kind::kBlockAddress: return {.target = LabelOf(constant)};
      case Kind::kCast: return EvaluateCast(constant, depth);
      case Kind::kBinary: return EvaluateSum(constant, depth);
      case Kind::kGep: return EvaluateGep(constant, depth);
      default: return Refuse();
    }
  }

  Address EvaluateCast(const Constant& cast, uint32_t depth) {
    const auto code = static_cast<CastCode>(cast.number);
    if (code > CastCode::kZExt && code < CastCode::kPtrToInt) return Refuse();
    Address address = Evaluate(cast.operands[0], depth);
    if (address.is_number()) return {.addend = address.addend & LowMask(address.bits)};
    return address;
  }

  Address EvaluateSum(const Constant& sum, uint32_t depth) {
    const auto code = static_cast<BinaryCode>(sum.number);
    if (code != BinaryCode::kAdd && code != BinaryCode::kSub) return Refuse();
    Address left = Evaluate(sum.operands[0], depth);
    Address right = Evaluate(sum.operands[1], depth);
    if (code == BinaryCode::kSub) {
      std::swap(right.target, right.base);
      right.addend = -right.addend;
    }
    if (left.target == right.base) left.target = right.base = kNo<GlobalId>;
    if (std::max(left.target, right.target) != kNo<GlobalId> ||
        std::max(left.base, right.base) != kNo<GlobalId>) {
      return Refuse();
    }
    return {std::min(left.target, right.target), std::min(left.base, right.base),
            left.addend + right.addend, std::min(left.bits, right.bits)};
  }

  Address EvaluateGep(const Constant& gep, uint32_t depth) {
    Address address = Evaluate(gep.operands[0], depth);
    GepStep step = StepOver(tables_.types.At(gep.number, errors_), errors_);
    for (size_t i = 1; i < gep.operands.size(); ++i) {
      const Address index = Evaluate(gep.operands[i], depth);
      if (!index.is_number()) return Refuse();
      if (i > 1) step = StepInto(*step.type, index.addend, errors_);
      address.addend += step.offset + index.addend * step.stride;
    }
    return address;
  }

  bool IsDefinedFunction(GlobalId id) const {
    return id != kNo<GlobalId> && module_.globals[id].function != nullptr;
  }

  GlobalId LabelOf(const Constant& address) {
    const uint64_t number = address.operands[0];
    const GlobalId function =
        number < tables_.symbols.size() ? tables_.symbols[number].global : kNo<GlobalId>;
    if (!errors_.Expect(IsDefinedFunction(function), "bad blockaddress")) return kNo<GlobalId>;
    const auto [entry, is_new] = tables_.labels.try_emplace({function, address.number});
    if (is_new) {
      Global label;
      label.kind = GlobalKind::kLabel;
      label.linkage = Linkage::kPrivate;
      label.is_defined = label.is_dso_local = true;
      label.target = function;
      entry->second = module_.globals.Add(label);
    }
    return entry->second;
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
          LabelOf(constant);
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
    if (!Step(depth) || type.size == 0) return;
    const Constant* constant = tables_.constants.Find(number);
    const Type actual = constant != nullptr ? constant->type->ir : module_.pointer_type;
    if (!errors_.Expect(actual == type.ir, "an initialiser has the wrong type")) return;
    switch (constant != nullptr ? constant->kind : Kind::kSame) {
      case Kind::kZero:
      case Kind::kUndef: return;
      case Kind::kData: return WriteBytes(constant->bytes.data(), offset, constant->bytes.size());
      case Kind::kNumber:
      case Kind::kWide:
        for (uint32_t i = 0; i < type.ir.lanes(); ++i) WriteLane(*constant, type.ir, i, offset);
        return;
      case Kind::kAggregate: return WriteAggregate(*constant, offset, depth + 1);
      default: return WriteAddress(Evaluate(number, depth), type.ir, offset);
    }
  }

  // Writes a number as one lane of the value at `offset`. Lanes are packed bit by bit.
  void WriteLane(const Constant& number, Type type, uint32_t lane, uint64_t offset) {
    const uint32_t width = type.lane_bits();
    words_.resize((width + 63) / 64);
    if (!ReadLane(number, 0, words_)) Refuse();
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
      } else if (type.kind == LlvmType::Kind::kArray) {
        Write(part, *type.element, offset + i * type.element->size, depth);
      } else if (type.ir.lane_bits() % 8 == 0) {
        Write(part, *type.element, offset + i * type.ir.lane_bits() / 8, depth);
      } else if (const Constant* lane = tables_.constants.Find(part); lane != nullptr) {
        if (Step(depth)) WriteLane(*lane, type.ir, i, offset);
      } else {
        Refuse();
      }
    }
  }

  // A symbol that was widened keeps its own width, and the bytes above it stay zero.
  void WriteAddress(const Address& address, Type type, uint64_t offset) {
    if (!errors_.ok()) return;
    if (address.is_number()) {
      const uint64_t bits = address.addend & LowMask(type.bits());
      return WriteBytes(&bits, offset, type.bytes());
    }
    const bool is_difference = address.base != kNo<GlobalId>;
    if (address.target == kNo<GlobalId> || address.bits < 8 || !std::has_single_bit(address.bits) ||
        (is_difference && address.bits != type.bits())) {
      Refuse();
      return;
    }
    BytesAt(offset, type.bytes());
    fixups_.push_back({.offset = offset,
                       .addend = static_cast<int64_t>(address.addend),
                       .target = address.target,
                       .base = address.base,
                       .size = static_cast<uint8_t>(address.bits / 8)});
  }

  // ----- Other globals -----

  void ReadAlias() {
    const Address address = Evaluate(symbol_->definition, 0);
    if (address.target == kNo<GlobalId> || address.base != kNo<GlobalId>) Refuse();
    global().target = address.target;
    global().target_offset = static_cast<int64_t>(address.addend);
  }

  // Afterwards no alias names another, and so none is part of a cycle.
  void ShortenAliases() {
    for (Global& alias : module_.globals) {
      if (alias.kind != GlobalKind::kAlias) continue;
      for (uint32_t depth = 0; Step(depth); ++depth) {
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

  void ReadRetained() {
    for (const uint64_t number : Elements()) {
      // The list may also name what is not emitted.
      if (number < tables_.symbols.size() && tables_.symbols[number].global == kNo<GlobalId>)
        continue;
      const GlobalId id = Evaluate(number, 0).target;
      if (id != kNo<GlobalId>) module_.globals[id].is_retained = true;
    }
  }

  // An array of {priority, function, key}.
  void ReadStructors(Vector<Structor>& structors) {
    for (const uint64_t number : Elements()) {
      const Constant* entry = tables_.constants.Find(number);
      if (entry == nullptr || entry->kind != Kind::kAggregate || entry->operands.size() != 3)
        continue;
      const Structor structor = {
          .function = Evaluate(entry->operands[1], 0).target,
          .priority = static_cast<uint32_t>(Evaluate(entry->operands[0], 0).addend),
          .key = Evaluate(entry->operands[2], 0).target};
      if (structor.function != kNo<GlobalId>) structors.push_back(structor);
    }
  }

  Module& module_;
  ModuleTables& tables_;
  FirstError& errors_;
  const uint64_t max_steps_;
  uint64_t steps_ = 0;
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

}  // namespace floe::bitcode
