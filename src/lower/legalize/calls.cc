// Parameters, arguments and results of illegal types cross a call as legal parts, the same parts
// that llc uses. A result with more parts than the target has registers for goes through a hidden
// pointer.

#include <algorithm>
#include <bit>
#include <optional>

#include "src/ir/limits.h"
#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using Types = llvm::SmallVector<Type, 4>;
using Attributes = llvm::SmallVector<ArgAttributes, 8>;

constexpr size_t kMaxResultParts = 32;  // More than any target has registers for.

// Whether the ABI passes such a vector in one register, just as it is.
bool FillsRegister(const VectorAbi& abi, Type vector) {
  const Type lane = vector.lane();
  const bool has_such_lanes =
      lane.is_int() ? lane.bits() >= 8 && lane.bits() <= 64 && std::has_single_bit(lane.bits())
                    : lane == kF32 || lane == kF64 || (lane == kF16 && abi.has_half_lanes);
  return has_such_lanes && std::has_single_bit(vector.lanes()) && vector.bits() >= abi.min_bits &&
         vector.bits() <= abi.max_bits;
}

// The vector that it is turned into to cross a call, or void if it goes lane by lane. That fills
// one or more registers, by having as many lanes but wider ones, or more of the same.
Type Widened(const VectorAbi& abi, Type vector) {
  const Type lane = vector.lane();
  const uint32_t lanes = vector.lanes();
  if (FillsRegister(abi, vector)) return vector;
  const bool is_padded_anyway = lane == kF16 && abi.min_bits == kVectorBits;
  if ((lanes == 1 && !is_padded_anyway) || lane.bits() > 64) return kVoid;
  const auto if_fills = [&](uint32_t count) {
    const bool fills =
        count * lane.bits() <= abi.max_bits && FillsRegister(abi, Type::VectorOf(lane, count));
    return fills ? Type::VectorOf(lane, count) : kVoid;
  };
  const uint32_t fewest_lanes = std::max(abi.min_bits / lane.bits(), std::bit_ceil(lanes));
  if (!std::has_single_bit(lanes))
    return if_fills(lane.is_int() ? std::bit_ceil(lanes) : fewest_lanes);
  const bool is_odd = lane.bits() < 8 || !std::has_single_bit(lane.bits());
  if (lane.is_int() && (abi.widens_lanes || is_odd)) {
    for (uint32_t bits = std::bit_ceil(lane.bits() + 1); bits <= 64; bits *= 2) {
      if (FillsRegister(abi, IntLanes(vector, bits))) return IntLanes(vector, bits);
    }
  }
  if (vector.bits() < abi.min_bits) return if_fills(fewest_lanes);
  return abi.max_bits == 0 || if_fills(abi.max_bits / lane.bits()).is_void() ? kVoid : vector;
}

Type CarriedAs(Builder& b, Type vector) {
  const Legality& legality = b.legality();
  const Type carried = Widened(legality.vector_abi, vector);
  const uint32_t needed = std::min(carried.bits(), legality.vector_abi.max_bits);
  const uint32_t present = legality.has_wide_registers  ? 2 * kVectorBits
                           : legality.types.Has(kI8x16) ? kVectorBits
                                                        : kF64.bits();
  if (needed <= present) return carried;
  b.Refuse(needed > 2 * kVectorBits
               ? "argument or result of 512 bits, which under -mavx512f goes in a zmm register"
               : "argument or result: the function passes it in a vector register that -mcpu or "
                 "-mattr has taken away");
  return kVoid;
}

// The type whose registers take the bits of floats that the target lacks, or void.
Type SoftFloatPassedAs(Builder& b, Type type) {
  if (type == kF16) return kF32;
  return type == kF128 && b.cfg().abi().passes_f128_as_vector ? kI64x2 : kVoid;
}

// Likewise for a vector that CarriedAs has given.
Type HeldAs(Type carried) {
  if (carried.bits() == kF64.bits()) return kF64;
  return carried.lane() == kF16 ? AsInt(carried) : carried;
}

// The type as which each lane crosses, where a vector goes lane by lane: a register may take a
// vector of just one, and a lone half that no register takes becomes a float.
Type LaneCarriedAs(const Builder& b, Type vector) {
  const VectorAbi& abi = b.legality().vector_abi;
  const Type lane = vector.lane();
  if (vector.lanes() == 1 && lane == kF16 && !abi.has_half_lanes) return kF32;
  return FillsRegister(abi, Type::VectorOf(lane, 1)) ? kF64 : lane;
}

// Keeps a float's value, and the bits of anything else.
Value ConvertTo(Builder& b, Value value, Type to) {
  const Type from = b.TypeOf(value);
  if (from.bits() == to.bits()) return b.Bitcast(value, to);
  return b.Convert(from.bits() < to.bits() ? Op::kFpExt : Op::kFpTrunc, value, to);
}

// Adds undefined lanes, or drops the last; or does the same to the bits of each lane.
Value Reshape(Builder& b, Value vector, Type to) {
  const Type from = b.TypeOf(vector);
  if (from.lanes() == to.lanes())
    return from == to                ? vector
           : from.bits() < to.bits() ? b.AnyExt(vector, to)
                                     : b.Trunc(vector, to);
  llvm::SmallVector<uint32_t, 32> lanes;
  for (uint32_t i = 0; i < to.lanes(); ++i) lanes.push_back(i < from.lanes() ? i : kAnyLane);
  return b.Shuffle(vector, vector, lanes);
}

// Adds zeros above the value's bits, or drops the highest.
Value Recast(Builder& b, Value value, Type to) {
  const Type from = b.TypeOf(value);
  if (from.bits() != to.bits()) value = b.Resize(b.Bitcast(value, AsInt(from)), AsInt(to));
  return b.Bitcast(value, to);
}

uint64_t NumFields(Builder& b, Type type) {
  const AggregateType& aggregate = b.aggregate(type);
  if (aggregate.size > uint64_t{kMaxArguments} * kI8x16.bytes())
    b.Refuse("argument: an aggregate this large must be passed by address");
  return aggregate.size == 0 || !b.status().ok() ? 0 : aggregate.num_fields;
}

void Send(Builder& b, Value value, Values& parts) {
  const Type type = b.TypeOf(value);
  if (type.is_aggregate()) {
    for (uint32_t i = 0, count = NumFields(b, type); i < count; ++i)
      Send(b, b.Emit({Op::kExtractField, b.aggregate(type).field_type(i), value, {}, i}), parts);
    return;
  }
  if (const Type passed_as = SoftFloatPassedAs(b, type); !passed_as.is_void())
    return Send(b, Recast(b, value, passed_as), parts);
  if (!type.is_vector()) return b.Flatten(value, parts);
  const Type carried = CarriedAs(b, type);
  if (carried.is_void()) {
    for (uint32_t i = 0; i < type.lanes(); ++i)
      Send(b, ConvertTo(b, b.Lane(value, i), LaneCarriedAs(b, type)), parts);
  } else {
    b.Flatten(b.Bitcast(Reshape(b, value, carried), HeldAs(carried)), parts);
  }
}

Value Receive(Builder& b, Type type, absl::FunctionRef<Value(Type)> next_part) {
  Values members;
  if (type.is_aggregate()) {
    for (uint32_t i = 0, count = NumFields(b, type); i < count; ++i)
      members.push_back(Receive(b, b.aggregate(type).field_type(i), next_part));
    return members.empty() ? b.cfg().Undef(type) : b.EmitList(Op::kBuild, type, members);
  }
  if (const Type passed_as = SoftFloatPassedAs(b, type); !passed_as.is_void())
    return Recast(b, Receive(b, passed_as, next_part), type);
  if (!type.is_vector()) return b.Assemble(type, next_part);
  const Type carried = CarriedAs(b, type);
  if (carried.is_void()) {
    for (uint32_t i = 0; i < type.lanes(); ++i)
      members.push_back(ConvertTo(b, Receive(b, LaneCarriedAs(b, type), next_part), type.lane()));
    return b.EmitList(Op::kBuild, type, members);
  }
  return Reshape(b, b.Bitcast(b.Assemble(HeldAs(carried), next_part), carried), type);
}

// Fills an odd integer's parts as its zeroext or signext attribute promises.
Value Extended(Builder& b, Value value, Extension extension) {
  const Type type = b.TypeOf(value);
  if (extension == Extension::kNone || !type.is_int()) return value;
  return b.Convert(extension == Extension::kSign ? Op::kSExt : Op::kZExt, value, b.Container(type));
}

Types PartsOf(Builder& b, Type type) {
  Types parts;
  Receive(b, type, [&](Type part) {
    parts.push_back(part);
    return b.cfg().Undef(part);
  });
  return parts;
}

bool PairsParts(const Builder& b) { return b.legality().vector_abi.max_bits > kVectorBits; }

// Visits each part with the scalar or vector that it is of, and with its position in that. The
// parts are numbered from `first`, and the result is the number after the last.
uint32_t ForEachPart(
    Builder& b, Type type, uint32_t first,
    absl::FunctionRef<void(uint32_t number, Type whole, uint32_t position)> visit) {
  if (type.is_aggregate()) {
    for (uint32_t i = 0, count = NumFields(b, type); i < count; ++i)
      first = ForEachPart(b, b.aggregate(type).field_type(i), first, visit);
    return first;
  }
  const uint32_t count = PartsOf(b, type).size();
  for (uint32_t i = 0; i < count; ++i) visit(first + i, type, i);
  return first + count;
}

// Whether that part shares a register with the next.
bool IsLowerHalf(Builder& b, Type whole, uint32_t position) {
  return position % 2 == 0 && PairsParts(b) && whole.is_vector() &&
         CarriedAs(b, whole).bits() > kVectorBits;
}

// Adds the attributes of an argument that has become `count` parts.
void Describe(Builder& b, ArgAttributes first, Type type, uint32_t count, Attributes& attributes) {
  if (count == 0) return;
  if (!b.legality().CrossesCallsWhole(type)) {
    first.whole = type;
    first.num_parts = count;
    first.align_log2 = std::max(first.align_log2, b.AlignedFor(type).align_log2);
  }
  const uint32_t start = attributes.size();
  attributes.push_back(first);
  attributes.append(count - 1, kPlainArg);
  if (attributes.size() > kMaxArguments) b.Refuse("call: its arguments have too many parts");
  if (count == 1 || !PairsParts(b)) return;
  ForEachPart(b, type, start, [&](uint32_t i, Type whole, uint32_t position) {
    attributes[i].is_lower_half = IsLowerHalf(b, whole, position);
  });
}

// The registers that a result takes.
struct Results {
  Types parts;
  uint32_t lower_halves = 0;
  Types lanes = {};  // Of what each part stands for, if there are several parts.
};

// Floats go in the integer registers too, and those of two words in an even pair.
bool FitsBaseConvention(Builder& b, const Types& parts) {
  const uint32_t word = b.word().bytes();
  uint32_t bytes = 0;
  for (const Type part : parts)
    bytes = AlignUp(bytes, part.bytes() > word ? 2 * word : word) + std::max(part.bytes(), word);
  return bytes <= b.cfg().abi().results.integers * word;
}

// As in llc, a float or a double that finds no register of its own becomes an x86_fp80, if it can.
// An fp128 has the same few registers, and a half has those of the vectors.
bool FitInRegisters(Builder& b, Results& results) {
  const ResultRegisters& registers = b.cfg().abi().results;
  uint32_t integers = 0, extended = 0, floats = 0, float_bytes = 0;
  for (uint32_t i = 0; i < results.parts.size(); ++i) {
    Type& part = results.parts[i];
    if (floats >= registers.scalar_floats && !part.is_int()) {
      if (results.lanes[i] == kF128) return false;
      if (part.is_float() && results.lanes[i] != kF16) part = kF80;
    }
    if (part.is_int() || part == kF80) {
      ++(part.is_int() ? integers : extended);
    } else {
      floats += 1 - (results.lower_halves >> i & 1);
      float_bytes += part.bytes();
    }
  }
  return integers <= registers.integers &&
         extended <= (b.legality().types.Has(kF80) ? registers.x87 : 0) &&
         floats <= registers.floats && float_bytes <= registers.float_bytes;
}

// None if the result goes through memory.
std::optional<Results> ResultsOf(Builder& b, Type type, const Signature& signature) {
  if (type.is_void()) return Results();
  if (b.FormOf(type) == Form::kMemory) return std::nullopt;
  Results results = {PartsOf(b, type)};
  const Types& parts = results.parts;
  if (parts.size() > kMaxResultParts) return std::nullopt;
  if (parts.size() > 1) {
    ForEachPart(b, type, 0, [&](uint32_t i, Type whole, uint32_t position) {
      results.lower_halves |= uint32_t{IsLowerHalf(b, whole, position)} << i;
      results.lanes.push_back(whole.lane());
    });
  }
  const bool is_base =
      b.cfg().abi().has_base_convention &&
      (signature.is_variadic || signature.convention == CallingConvention::kArmBase);
  if (is_base ? FitsBaseConvention(b, parts) : FitInRegisters(b, results)) return results;
  return std::nullopt;
}

// Records the parts in the signature, and returns the result's new type.
Type SetResults(Builder& b, Signature& signature, const Results& results) {
  if (results.parts.size() == 1) return results.parts[0];
  signature.result_extension = Extension::kNone;
  signature.result_parts = b.cfg().arena().Copy(results.parts);
  signature.lower_halves = results.lower_halves;
  return results.parts.empty() ? kVoid : kTuple;
}

// The callee may store a vector there with its widest aligned instructions.
Value SlotForResult(Builder& b, Type type) {
  const Value slot = b.SlotFor(type);
  const VectorAbi& abi = b.legality().vector_abi;
  if (type.is_vector() && abi.max_bits != 0 && !abi.is_private)
    b.cfg().slots()[b.cfg()[slot].a<SlotId>()].align_log2 = Log2(abi.max_bits / 8);
  return slot;
}

// The results of the musttail call that has just been lowered, if one has.
Values ForwardedResults(const Builder& b) {
  const Cfg& cfg = b.cfg();
  if (cfg.result_type().is_void()) return {};
  const auto body = b.before();
  const auto call = std::find_if(body.rbegin(), body.rend(),
                                 [&](Value value) { return cfg[value].op() != Op::kResult; });
  if (call == body.rend() || cfg[*call].op() != Op::kCall ||
      cfg.call_site(cfg[*call]).tail != TailKind::kMust || cfg.type(*call) != cfg.result_type() ||
      !std::ranges::equal(cfg.call_site(cfg[*call]).signature.result_parts,
                          cfg.signature().result_parts)) {
    return {};
  }
  return cfg.type(*call) == kTuple ? Values(call.base(), body.end()) : Values{*call};
}

constexpr ArgAttributes kHiddenResult = {.is_sret = true};

}  // namespace

void LowerSignature(Builder& b) {
  Cfg& cfg = b.cfg();
  const auto is_legal = [&](Type type) { return b.legality().CrossesCallsWhole(type); };
  const Values params(cfg.params().begin(), cfg.params().end());
  if (is_legal(cfg.result_type()) &&
      std::ranges::all_of(params, is_legal, [&](Value param) { return cfg.type(param); })) {
    return;
  }

  Signature& signature = cfg.signature();
  const std::optional<Results> results = ResultsOf(b, cfg.result_type(), signature);
  cfg.set_result_type(SetResults(b, signature, results.value_or(Results())));
  cfg.ClearParams();
  Attributes attributes;
  if (!results) {
    b.set_result_address(cfg.AddParam(cfg.pointer_type()));
    attributes.push_back(kHiddenResult);
  }
  for (uint32_t i = 0; i < params.size(); ++i) {
    const Type type = cfg.type(params[i]);
    cfg.Replace(params[i], Receive(b, type, [&](Type part) { return cfg.AddParam(part); }));
    Describe(b, signature.arg(i), type, cfg.params().size() - attributes.size(), attributes);
  }
  signature.args = cfg.arena().Copy(attributes);
}

Value LowerCall(Builder& b, Inst inst) {
  Cfg& cfg = b.cfg();
  CallSite site = cfg.call_site(inst);
  const Type type = inst.type();
  const std::optional<Results> results = ResultsOf(b, type, site.signature);
  // A call that must be the last thing done writes straight to the function's own result.
  const bool forwards = site.tail == TailKind::kMust && b.result_address() != kNo<Value>;

  Values parts;
  Attributes attributes;
  if (!results) {
    parts.push_back(forwards ? b.result_address() : SlotForResult(b, type));
    attributes.push_back(kHiddenResult);
    if (!forwards) site.tail = TailKind::kNone;
  }
  const Values arguments = b.ListOf(inst);
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    const ArgAttributes& original = site.signature.arg(i);
    Send(b, Extended(b, arguments[i], original.extension), parts);
    Describe(b, original, b.TypeOf(arguments[i]), parts.size() - attributes.size(), attributes);
  }
  site.signature.args = cfg.arena().Copy(attributes);
  const Type returned = SetResults(b, site.signature, results.value_or(Results()));
  cfg.call_site(inst) = site;
  const Value call = b.Append({Op::kCall, returned, inst.a(), cfg.AddList(parts), inst.c()});

  if (type.is_void()) return kNo<Value>;
  if (!results) {
    if (forwards) return cfg.Undef(type);
    if (b.FormOf(type) == Form::kMemory) return b.Join(type, {{parts[0]}});
    return b.Load(type, parts[0], b.AlignedFor(type));
  }
  Values values;
  for (const Type part : results->parts) {
    const uint32_t i = values.size();
    values.push_back(returned == kTuple ? b.Append({Op::kResult, part, call, i}) : call);
  }
  if (site.tail == TailKind::kMust && !b.legality().CrossesCallsWhole(type)) return cfg.Undef(type);
  const Value* next = values.begin();
  return Receive(b, type, [&](Type part) { return ConvertTo(b, *next++, part); });
}

Value LowerReturn(Builder& b, Inst inst) {
  const Value value = b.cfg().list(inst.list())[0];
  Values parts;
  if (b.result_address() != kNo<Value>) {
    b.Store(value, b.result_address(), {});
  } else if (parts = ForwardedResults(b); parts.empty()) {
    Send(b, Extended(b, value, b.cfg().signature().result_extension), parts);
    const std::span<const Type> types = b.cfg().signature().result_parts;
    for (size_t i = 0; i < std::min(types.size(), parts.size()); ++i)
      parts[i] = ConvertTo(b, parts[i], types[i]);
  }
  return b.Append({Op::kReturn, kVoid, {}, b.cfg().AddList(parts)});
}

}  // namespace floe::legalize
