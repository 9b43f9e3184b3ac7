// Reads all the types first and lays them out afterwards, because with typed pointers a struct
// can be an element of a type that comes before it.

#include "src/input/bitcode/module/type_table.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "src/ir/limits.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::bitcode {
namespace {

using Kind = LlvmType::Kind;

enum class Code : uint64_t {
  kCount = 1,
  kVoid = 2,
  kInteger = 7,
  kTypedPointer = 8,
  kArray = 11,
  kVector = 12,
  kLiteralStruct = 18,
  kStructName = 19,
  kNamedStruct = 20,
  kFunction = 21,
  kPointer = 25,
};

// The types that their code alone describes.
struct SimpleType {
  uint64_t code;
  Type ir;
  const char* refusal = nullptr;
};

constexpr SimpleType kSimpleTypes[] = {
    {10, kF16},
    {3, kF32},
    {4, kF64},
    {13, kF80},
    {14, kF128},
    {5, kVoid, "type label"},
    {6, kVoid, "use of an opaque type"},
    {15, kVoid, "type ppc_fp128"},
    {16, kVoid, "type metadata"},
    {17, kVoid, "type x86_mmx"},
    {22, kVoid, "type token"},
    {23, kVoid, "type bfloat"},
    {24, kVoid, "type x86_amx"},
    {26, kVoid, "target extension type"},
};

// Far below where sums of sizes could wrap.
constexpr uint64_t kMaxTypeBytes = uint64_t{1} << 62;
constexpr char kTooLarge[] = "type of more than 2^62 bytes";

}  // namespace

class TypeReader {
 public:
  TypeReader(TypeTable& table, const Stream& stream, const DataLayout& layout, Module& module,
             FirstError& errors)
      : table_(table),
        stream_(stream),
        layout_(layout),
        module_(module),
        limits_(module.limits),
        errors_(errors) {}

  void Read(const Block& block) {
    // Types point to each other, so the table takes its final size before any is read.
    uint32_t count = 0;
    for (Cursor cursor(stream_, block, errors_); NextType(cursor);) ++count;
    if (count > kMaxAggregateTypes) {
      return errors_.PastLimit("the number of types", kMaxAggregateTypes);
    }
    table_.types_.resize(count);
    Cursor cursor(stream_, block, errors_);
    for (LlvmType& type : table_.types_) {
      if (NextType(cursor)) ReadType(type);
    }
    for (const LlvmType& type : table_.types_) LayOut(type, 0);
  }

 private:
  bool NextType(Cursor& cursor) {
    while (cursor.NextRecord(record_)) {
      const auto code = record_.code<Code>();
      if (code != Code::kCount && code != Code::kStructName) return true;
    }
    return false;
  }

  const LlvmType* TakeType() { return &table_.At(record_.Take(), errors_); }

  void TakeFields(LlvmType& type) {
    type.count = record_.remaining();
    type.fields = module_.arena.NewArray<LlvmType::Field>(type.count);
    for (LlvmType::Field& field : type.fields) field.type = TakeType();
  }

  void ReadType(LlvmType& type) {
    switch (record_.code<Code>()) {
      case Code::kVoid: type.kind = Kind::kVoid; return;
      case Code::kInteger: return ReadInteger(type);
      case Code::kTypedPointer: record_.Take(); [[fallthrough]];
      case Code::kPointer:
        if (record_.TakeOptional() == 0) type.kind = Kind::kPointer;
        type.refusal = "pointer into another address space";
        return;
      case Code::kArray:
      case Code::kVector:
        type.kind = record_.code<Code>() == Code::kArray ? Kind::kArray : Kind::kVector;
        type.count = record_.Take();
        type.element = TakeType();
        if (record_.TakeOptional() != 0) {
          type = {};
          type.refusal = "scalable vector";
        }
        return;
      case Code::kLiteralStruct:
      case Code::kNamedStruct:
        type.kind = Kind::kStruct;
        type.is_packed = record_.Take() != 0;
        return TakeFields(type);
      case Code::kFunction:
        type.kind = Kind::kFunction;
        type.is_variadic = record_.Take() != 0;
        type.element = TakeType();
        return TakeFields(type);
      default: return ReadSimpleType(type);
    }
  }

  // The refusal comes only where the type is used.
  void RefuseAsPast(LlvmType& type, const char* what, uint32_t limit, const char* unit) {
    const std::string text = Concat(what, " of more than ", limit, " ", unit);
    type.refusal = module_.arena.CopyText({text.c_str(), text.size() + 1}).data();
  }

  void ReadInteger(LlvmType& type) {
    const uint64_t bits = record_.Take();
    if (!errors_.Expect(bits != 0, "an integer type has no bits")) return;
    if (bits > limits_.integer_bits)
      return RefuseAsPast(type, "integer", limits_.integer_bits, "bits");
    type.kind = Kind::kScalar;
    type.ir = Type::Int(bits);
  }

  void ReadSimpleType(LlvmType& type) {
    const auto* simple = std::ranges::find(kSimpleTypes, record_.code(), &SimpleType::code);
    if (simple == std::end(kSimpleTypes)) {
      return errors_.UnknownRecord("type", record_.code(), stream_.producer);
    }
    if (simple->ir.is_void()) {
      type.refusal = simple->refusal;
    } else {
      type.kind = Kind::kScalar;
      type.ir = simple->ir;
    }
  }

  // A type that contains itself meets itself unsized, and so stays unsized.
  void LayOut(const LlvmType& entry, uint32_t depth) {
    if (entry.height != 0 || !errors_.ok()) return;
    LlvmType& type = table_.types_[&entry - table_.types_.data()];
    type.height = 1;
    if (type.kind == Kind::kScalar) {
      SetSize(type, type.ir.bytes(), layout_.AlignmentOf(type.ir));
    } else if (type.kind == Kind::kPointer) {
      type.ir = layout_.pointer_type();
      SetSize(type, type.ir.bytes(), layout_.pointer_alignment());
    } else if (type.kind == Kind::kVector) {
      if (LayOutPart(type, *type.element, depth)) LayOutVector(type);
    } else if (type.kind == Kind::kArray) {
      if (LayOutPart(type, *type.element, depth)) LayOutArray(type);
    } else if (type.kind == Kind::kStruct) {
      LayOutStruct(type, depth);
    }
  }

  // Returns whether the part has a size.
  bool LayOutPart(LlvmType& whole, const LlvmType& part, uint32_t depth) {
    if (depth < limits_.nesting) LayOut(part, depth + 1);
    if (std::max<uint32_t>(depth, part.height) >= limits_.nesting) {
      errors_.PastLimit("the nesting of types", limits_.nesting);
    }
    whole.height = std::max<uint32_t>(whole.height, part.height + 1);
    whole.holds_array |= part.holds_array || whole.kind == Kind::kArray;
    if (!part.is_sized) whole.refusal = part.refusal;
    return part.is_sized;
  }

  static void SetSize(LlvmType& type, uint64_t bytes, Alignment alignment) {
    type.is_sized = true;
    type.alignment = alignment;
    type.size = AlignUp(bytes, uint64_t{1} << alignment.abi);
  }

  void LayOutVector(LlvmType& type) {
    const Type lane = type.element->ir;
    if (!errors_.Expect(type.count != 0 && (lane.is_int() || lane.is_float()), "bad vector type")) {
      return;
    }
    if (type.count > limits_.lanes) return RefuseAsPast(type, "vector", limits_.lanes, "lanes");
    if (lane.bits() > kMaxLaneBits) return RefuseAsPast(type, "lane", kMaxLaneBits, "bits");
    type.ir = Type::VectorOf(lane, type.count);
    SetSize(type, type.ir.bytes(), layout_.AlignmentOf(type.ir));
  }

  void LayOutArray(LlvmType& type) {
    const LlvmType& element = *type.element;
    type.refusal = kTooLarge;
    if (element.size != 0 && type.count > kMaxTypeBytes / element.size) return;
    SetSize(type, type.count * element.size, element.alignment);
    Intern(type, {.is_array = true, .element = element.ir, .stride = element.size});
  }

  void LayOutStruct(LlvmType& type, uint32_t depth) {
    Alignment alignment = layout_.least_struct_alignment();
    if (type.is_packed) alignment.abi = 0;
    uint64_t end = 0;
    Vector<AggregateType::Member> members;
    for (LlvmType::Field& field : type.fields) {
      if (!LayOutPart(type, *field.type, depth)) return;
      const uint8_t align_log2 = type.is_packed ? 0 : field.type->alignment.abi;
      alignment.abi = std::max(alignment.abi, align_log2);
      field.offset = AlignUp(end, uint64_t{1} << align_log2);
      end = field.offset + field.type->size;
      members.push_back({field.type->ir, field.offset});
      type.refusal = kTooLarge;
      if (end > kMaxTypeBytes) return;
    }
    alignment.preferred = std::max(alignment.preferred, alignment.abi);
    SetSize(type, end, alignment);
    Intern(type, {.members = members});
    if (!type.is_packed && members.size() == 2 && members[1].type == kI1) {
      table_.pairs_with_flag_[members[0].type.raw()] = type.ir;
    }
  }

  // Types that differ only in names, or in what is a pointer, become one aggregate.
  void Intern(LlvmType& type, AggregateType aggregate) {
    aggregate.align_log2 = type.alignment.abi;
    aggregate.size = type.size;
    aggregate.num_fields = type.count;
    std::vector<uint64_t> key = {aggregate.align_log2, type.size, type.count,
                                 aggregate.element.raw()};
    for (const AggregateType::Member& member : aggregate.members) {
      key.push_back(member.type.raw());
      key.push_back(member.offset);
    }
    Type& interned = aggregates_[std::move(key)];
    if (interned.is_void()) {
      aggregate.members = module_.arena.Copy(aggregate.members);
      interned = Type::Aggregate(module_.aggregates.Add(aggregate));
    }
    type.ir = interned;
  }

  TypeTable& table_;
  const Stream& stream_;
  const DataLayout& layout_;
  Module& module_;
  const Limits& limits_;
  FirstError& errors_;
  Record record_;
  std::map<std::vector<uint64_t>, Type> aggregates_;
};

void TypeTable::Read(const Stream& stream, const Block& block, const DataLayout& layout,
                     Module& module, FirstError& errors) {
  if (!errors.Expect(types_.empty(), "two type tables")) return;
  TypeReader(*this, stream, layout, module, errors).Read(block);
}

Type TypeTable::PairWithFlag(Type type) const {
  const auto pair = pairs_with_flag_.find(type.raw());
  return pair == pairs_with_flag_.end() ? kVoid : pair->second;
}

}  // namespace floe::bitcode
