// The records of a body. Operands are taken in the order in which they are written, each in its
// own statement, because C++ does not order the arguments of a call.

#include <algorithm>

#include "src/input/bitcode/body/body_reader.h"
#include "src/ir/limits.h"
#include "src/ir/verify/type_rules.h"

namespace floe::bitcode {
namespace {

enum class Code : uint64_t {
  kBinary = 2,
  kCast = 3,
  kExtractElement = 6,
  kInsertElement = 7,
  kShuffle = 8,
  kReturn = 10,
  kBranch = 11,
  kSwitch = 12,
  kInvoke = 13,
  kUnreachable = 15,
  kPhi = 16,
  kAlloca = 19,
  kLoad = 20,
  kVaArg = 23,
  kExtractValue = 26,
  kInsertValue = 27,
  kCompare = 28,
  kSelect = 29,
  kIndirectBranch = 31,
  kSameLocation = 33,
  kCall = 34,
  kLocation = 35,
  kFence = 36,
  kResume = 39,
  kAtomicLoad = 41,
  kGep = 43,
  kStore = 44,
  kAtomicStore = 45,
  kCmpXchg = 46,
  kLandingPad = 47,
  kOperandBundle = 55,
  kUnary = 56,
  kCallBranch = 57,
  kFreeze = 58,
  kAtomicRmw = 59,
  kBlockAddressUsers = 60,  // The debug records follow.
  kLastDebugRecord = 66,
};

constexpr bool IsNoInstruction(Code code) {
  return code == Code::kLocation || code == Code::kSameLocation ||
         (code >= Code::kBlockAddressUsers && code <= Code::kLastDebugRecord);
}

// In instructions, each of which adds a few values for each operand or lane at most.
constexpr uint32_t kSizeCheckPeriod = 256;

// The second is LLVM's "unordered".
constexpr Ordering kOrderings[] = {Ordering::kNotAtomic, Ordering::kRelaxed, Ordering::kRelaxed,
                                   Ordering::kAcquire,   Ordering::kRelease, Ordering::kAcqRel,
                                   Ordering::kSeqCst};

// A cmpxchg has one ordering for success and one for failure. This serves for both.
Ordering Stronger(Ordering success, Ordering failure) {
  if (success == Ordering::kRelease && failure == Ordering::kAcquire) return Ordering::kAcqRel;
  return std::max(success, failure);
}

}  // namespace

void BodyReader::ReadRecords(Cursor& cursor) {
  for (Cursor::Entry entry; (entry = cursor.Next(record_)) != Cursor::Entry::kEnd;) {
    if (entry == Cursor::Entry::kBlock) {
      ReadNestedBlock(cursor.block());
    } else if (record_.code<Code>() == Code::kOperandBundle) {
      has_operand_bundle_ = true;
    } else if (IsNoInstruction(record_.code<Code>())) {
      if (locations_) ReadDebugRecord();
    } else if (errors_.Expect(num_finished_nodes_ < nodes_.size(), "an instruction has no block")) {
      if (locations_) [[unlikely]]
        locations_->BeginInstruction();
      ReadInstruction();
      if (++num_instructions_ % kSizeCheckPeriod == 0) CheckSize();
    }
  }
}

void BodyReader::ReadDebugRecord() {
  switch (record_.code<Code>()) {
    case Code::kLocation: return locations_->ReadLocation(record_);
    case Code::kSameLocation: return locations_->RepeatLocation();
    default: return locations_->ReadRecord(record_, next_number_);
  }
}

[[gnu::always_inline]] inline void BodyReader::ReadInstruction() {
  switch (record_.code<Code>()) {
    case Code::kUnary: {
      const Value operand = TakeValue();
      return Define(Unary(record_.Take(), operand));
    }
    case Code::kBinary: {
      const Value left = TakeValue();
      const Value right = TakeValue(TypeOf(left));
      const uint64_t code = record_.Take();
      return Define(Binary(code, left, right, record_.TakeOptional()));
    }
    case Code::kCompare: {
      const Value left = TakeValue();
      const Value right = TakeValue(TypeOf(left));
      return Define(Compare(record_.Take(), left, right));
    }
    case Code::kCast: {
      const Value operand = TakeValue();
      const Type type = TakeValueType();
      return Define(Cast(record_.Take(), operand, type));
    }
    case Code::kSelect: {
      const Value if_true = TakeValue();
      const Value if_false = TakeValue(TypeOf(if_true));
      return Define(Select(TakeValue(), if_true, if_false));
    }
    case Code::kExtractElement: {
      const Value vector = TakeValue();
      return Define(ExtractLane(vector, TakeValue()));
    }
    case Code::kInsertElement: {
      const Value vector = TakeValue();
      const Value lane = TakeValue(TypeOf(vector).lane());
      return Define(InsertLane(vector, lane, TakeValue()));
    }
    case Code::kShuffle: {
      const Value a = TakeValue();
      const Value b = TakeValue(TypeOf(a));
      return Define(Shuffle(a, b, TakeValueNumber()));
    }
    case Code::kFreeze: return Define(Freeze(TakeValue()));
    case Code::kExtractValue: return ReadExtractValue();
    case Code::kInsertValue: return ReadInsertValue();
    case Code::kGep: return ReadGep();
    case Code::kAlloca: return ReadAlloca();
    case Code::kLoad: return ReadLoad(false);
    case Code::kAtomicLoad: return ReadLoad(true);
    case Code::kStore: return ReadStore(false);
    case Code::kAtomicStore: return ReadStore(true);
    case Code::kAtomicRmw: return ReadAtomicRmw();
    case Code::kCmpXchg: return ReadCmpXchg();
    case Code::kFence:
      Emit({Op::kFence, kVoid, {}, {}, Access{.ordering = TakeOrdering()}});
      return;
    case Code::kCall: return ReadCall();
    case Code::kPhi: return ReadPhi();
    case Code::kBranch: return ReadBranch();
    case Code::kSwitch: return ReadSwitch();
    case Code::kIndirectBranch: return ReadIndirectBranch();
    case Code::kReturn: return ReadReturn();
    case Code::kUnreachable: return Terminate(Op::kUnreachable);
    case Code::kInvoke: return ReadInvoke();
    case Code::kLandingPad: return ReadLandingPad();
    case Code::kResume: return ReadResume();
    case Code::kCallBranch: return errors_.Unsupported("instruction callbr");
    case Code::kVaArg: {
      TakeType();
      const Value list = TakeValue(pointer_type_);
      return Define(Emit({Op::kVaArg, TakeValueType(), list}));
    }
    default: return errors_.UnknownRecord("instruction", record_.code(), tables_.stream.producer);
  }
}

// ----- Aggregates -----

void BodyReader::ReadExtractValue() {
  Value value = TakeValue();
  for (const uint64_t field : record_.TakeRest()) value = ExtractField(value, field);
  Define(value);
}

// Takes the aggregate apart down to the field, and puts each level together again.
void BodyReader::ReadInsertValue() {
  operands_.assign(1, TakeValue());
  Value value = TakeValue();
  const std::span<const uint64_t> path = record_.TakeRest();
  for (size_t i = 0; i + 1 < path.size(); ++i) {
    operands_.push_back(ExtractField(operands_.back(), path[i]));
  }
  for (size_t i = path.size(); i-- > 0;) {
    const Type type = TypeOf(operands_[i]);
    value = Emit({Op::kInsertField, type, operands_[i], Checked(value, FieldType(type, path[i])),
                  static_cast<uint32_t>(path[i])});
  }
  Define(value);
}

// ----- Memory -----

inline void BodyReader::ReadGep() {
  record_.Take();  // Its flags make only this result poison, and equal addresses share one value.
  const LlvmType& source = TakeType();
  operands_.clear();
  do {
    operands_.push_back(TakeValue());
  } while (record_.remaining() != 0);
  Define(Gep(source, operands_));
}

void BodyReader::ReadAlloca() {
  const LlvmType& type = TakeType();
  const Type count_type = TakeValueType();
  Value count = Checked(ValueOf(record_.Take(), count_type), count_type);
  // The alignment lies in two pieces, around three flags.
  const uint64_t flags = record_.Take();
  const uint64_t alignment = (flags & 31) | (flags >> 8 & 7) << 5;
  if (!type.is_sized) return errors_.Unsupported(type.refusal);
  if (record_.TakeOptional() != 0) return errors_.Unsupported("alloca in another address space");
  const uint8_t align_log2 = DecodeAlignment(alignment, type.ir);
  if (align_log2 >= Log2(kMaxFrameBytes)) {
    return errors_.PastLimit("the alignment of a local variable", kMaxFrameBytes / 2);
  }

  count = Resize(count, pointer_type_, Op::kZExt);
  if (InstOf(count).op() == Op::kConst && cfg_->current_node() == NodeId::kEntry) {
    uint64_t size;
    if (__builtin_mul_overflow(InstOf(count).unsigned_value(), type.size, &size) ||
        size > module_.limits.frame_bytes) {
      return errors_.PastLimit("the size of a local variable", module_.limits.frame_bytes);
    }
    const bool is_guarded_array = (type.holds_array || size > type.size) &&
                                  cfg_->attributes().protection != StackProtection::kNone;
    // Even empty objects have addresses of their own.
    return Define(cfg_->AddSlot(
        {std::max<uint32_t>(size, 1), align_log2, is_guarded_array ? Slot::kArray : Slot::kPlain}));
  }
  if (type.size != 1) {
    count = Emit({Op::kMul, pointer_type_, count, cfg_->Const(pointer_type_, type.size)});
  }
  Define(Emit({Op::kAlloca, pointer_type_, count, {}, align_log2}));
}

// One more than its log2, or zero for the ABI's.
inline uint8_t BodyReader::DecodeAlignment(uint64_t field, Type type) {
  if (field - 1 <= 32) [[likely]] {
    return field - 1;
  }
  if (!errors_.Expect(field == 0, "bad alignment")) return 0;
  return type.is_aggregate() ? module_.aggregate(type).align_log2
                             : tables_.layout.AlignmentOf(type).abi;
}

Ordering BodyReader::TakeOrdering() {
  const uint64_t code = record_.Take();
  const bool is_valid = errors_.Expect(code != 0 && code < std::size(kOrderings), "bad ordering");
  return kOrderings[is_valid ? code : 0];
}

inline Access BodyReader::TakeAccess(Type type, bool is_atomic) {
  const uint8_t align_log2 = DecodeAlignment(record_.Take(), type);
  const bool is_volatile = record_.Take() != 0;
  return {align_log2, is_volatile, is_atomic ? TakeOrdering() : Ordering::kNotAtomic};
}

inline void BodyReader::ReadLoad(bool is_atomic) {
  const Value address = TakePointer();
  const Type type = TakeValueType();
  const Value load = cfg_->Append({Op::kLoad, type, address, {}, TakeAccess(type, is_atomic)});
  if (tables_.keeps_hints) accesses_.emplace_back(num_instructions_, load);
  Define(load);
}

inline void BodyReader::ReadStore(bool is_atomic) {
  const Value address = TakePointer();
  const Value value = TakeValue();
  const Value store =
      cfg_->Append({Op::kStore, kVoid, address, value, TakeAccess(TypeOf(value), is_atomic)});
  if (tables_.keeps_hints) accesses_.emplace_back(num_instructions_, store);
}

void BodyReader::ReadAtomicRmw() {
  const Value address = TakePointer();
  const Value value = TakeValue();
  const uint64_t code = record_.Take();
  // RmwOp has LLVM's numbering.
  if (code > IndexOf(RmwOp::kFMinimum)) return errors_.Unsupported("atomicrmw operation");
  Access access = {.is_volatile = record_.Take() != 0, .rmw = static_cast<RmwOp>(code)};
  errors_.Expect(CanUpdate(access.rmw, TypeOf(value)), "an atomicrmw does not suit its type");
  access.ordering = TakeOrdering();
  record_.Take();  // The scope.
  access.align_log2 = DecodeAlignment(record_.Take(), TypeOf(value));
  Define(Emit({Op::kAtomicRmw, TypeOf(value), address, value, access}));
}

void BodyReader::ReadCmpXchg() {
  const Value address = TakePointer();
  const Value expected = TakeValue();
  const Type type = TypeOf(expected);
  const Value operands[] = {address, expected, TakeValue(type)};
  Access access = {.is_volatile = record_.Take() != 0};
  const Ordering success = TakeOrdering();
  record_.Take();  // The scope.
  access.ordering = Stronger(success, TakeOrdering());
  record_.Take();  // Whether it may fail spuriously, which Floe's never does.
  access.align_log2 = DecodeAlignment(record_.Take(), type);
  Define(WithFlag({Op::kCmpXchg, kTuple, {}, cfg_->AddList(operands), access}, type,
                  tables_.types.PairWithFlag(type)));
}

}  // namespace floe::bitcode
