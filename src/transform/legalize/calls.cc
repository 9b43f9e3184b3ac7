// Parameters, arguments and results of illegal types cross a call as legal parts, the same parts
// that llc uses. A result with more parts than the target has registers for goes through a hidden
// pointer.

#include <algorithm>
#include <bit>
#include <optional>

#include "src/ir/limits.h"
#include "src/transform/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using Types = llvm::SmallVector<Type, 4>;
using Attributes = llvm::SmallVector<ArgAttributes, 8>;

constexpr size_t kMaxExtendedResults = 2;  // x86_fp80 has registers of its own.
constexpr size_t kMaxResultParts = 32;     // More than any target has registers for.

// The type as which a vector crosses a call, or void if it goes lane by lane.
Type CarriedAs(const Builder& b, Type vector) {
  const Form form = b.FormOf(vector);
  const bool splits_evenly = std::has_single_bit(vector.lanes());
  if (form == Form::kLegal || form == Form::kRegisters)
    return splits_evenly || vector.bits() < kVectorBits ? vector : kVoid;
  // Odd integer lanes are widened until they fill one register.
  if (!splits_evenly || vector.lanes() == 1 || !vector.lane().is_int()) return kVoid;
  const Type filled = IntLanes(vector, kVectorBits / vector.lanes());
  return filled.lane_bits() > vector.lane_bits() && b.legality().types.Has(filled) ? filled : kVoid;
}

// The type whose registers take the bits of a short vector, or of floats that the target lacks, or
// void if there is none.
Type StandInFor(const Builder& b, Type type) {
  if (type.is_vector() && type.bits() == 64 && b.legality().passes_short_vectors_as_f64)
    return kF64;
  if (type == kF16) return kF32;
  if (type == kF128 && b.word() == kI64) return kI64x2;
  const bool fills_lanes =
      type.lane() == kF16 && type.lanes() > 1 && b.legality().types.Has(kI16x8);
  return fills_lanes ? AsInt(type) : kVoid;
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
  if (const Type stand_in = StandInFor(b, type); !stand_in.is_void())
    return Send(b, Recast(b, value, stand_in), parts);
  const Type carried = type.is_vector() ? CarriedAs(b, type) : type;
  if (carried.is_void()) {
    for (uint32_t i = 0; i < type.lanes(); ++i) Send(b, b.Lane(value, i), parts);
  } else {
    b.Flatten(carried == type ? value : b.AnyExt(value, carried), parts);
  }
}

Value Receive(Builder& b, Type type, llvm::function_ref<Value(Type)> next_part) {
  Values members;
  if (type.is_aggregate()) {
    for (uint32_t i = 0, count = NumFields(b, type); i < count; ++i)
      members.push_back(Receive(b, b.aggregate(type).field_type(i), next_part));
    return members.empty() ? b.cfg().Undef(type) : b.EmitList(Op::kBuild, type, members);
  }
  if (const Type stand_in = StandInFor(b, type); !stand_in.is_void())
    return Recast(b, Receive(b, stand_in, next_part), type);
  const Type carried = type.is_vector() ? CarriedAs(b, type) : type;
  if (carried.is_void()) {
    for (uint32_t i = 0; i < type.lanes(); ++i)
      members.push_back(Receive(b, type.lane(), next_part));
    return b.EmitList(Op::kBuild, type, members);
  }
  const Value value = b.Assemble(carried, next_part);
  return carried == type ? value : b.Trunc(value, type);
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

// Visits the parts that share a register with the next. They are numbered from `first`, and the
// result is the number after the last.
uint32_t ForEachLowerHalf(Builder& b, Type type, uint32_t first,
                          llvm::function_ref<void(uint32_t)> visit) {
  if (type.is_aggregate()) {
    for (uint32_t i = 0, count = NumFields(b, type); i < count; ++i)
      first = ForEachLowerHalf(b, b.aggregate(type).field_type(i), first, visit);
    return first;
  }
  const uint32_t count = PartsOf(b, type).size();
  if (type.is_vector() && count % 2 == 0 && type.bits() == kVectorBits * count &&
      type.lane_bits() < kVectorBits) {
    for (uint32_t i = 0; i < count; i += 2) visit(first + i);
  }
  return first + count;
}

// Adds the attributes of an argument that has become `count` parts.
void Describe(Builder& b, ArgAttributes first, Type type, uint32_t count, Attributes& attributes) {
  if (count == 0) return;
  if (b.FormOf(type) != Form::kLegal) {
    first.whole = type;
    first.num_parts = count;
    first.align_log2 = b.AlignedFor(type).align_log2;
  }
  const uint32_t start = attributes.size();
  attributes.push_back(first);
  attributes.append(count - 1, kPlainArg);
  if (attributes.size() > kMaxArguments) b.Refuse("call: its arguments have too many parts");
  if (count > 1 && b.legality().pairs_vector_parts)
    ForEachLowerHalf(b, type, start, [&](uint32_t i) { attributes[i].is_lower_half = true; });
}

// The registers that a result takes.
struct Results {
  Types parts;
  uint32_t lower_halves = 0;
};

// None if the result goes through memory.
std::optional<Results> ResultsOf(Builder& b, Type type) {
  if (type.is_void()) return Results();
  if (b.FormOf(type) == Form::kMemory) return std::nullopt;
  Results results = {PartsOf(b, type)};
  const Types& parts = results.parts;
  if (parts.size() > 1 && parts.size() <= kMaxResultParts && b.legality().pairs_vector_parts)
    ForEachLowerHalf(b, type, 0, [&](uint32_t i) { results.lower_halves |= 1U << i; });
  const size_t integers = std::ranges::count_if(parts, &Type::is_int);
  const size_t extended = std::ranges::count(parts, kF80);
  const size_t floats = parts.size() - integers - extended - std::popcount(results.lower_halves);
  if (integers > b.legality().max_integer_results || extended > kMaxExtendedResults ||
      floats > b.legality().max_float_results) {
    return std::nullopt;
  }
  return results;
}

// Records the parts in the signature, and returns the result's new type.
Type SetResults(Builder& b, Signature& signature, const Results& results) {
  if (results.parts.size() == 1) return results.parts[0];
  signature.result_extension = Extension::kNone;
  signature.result_parts = b.cfg().arena().Copy(results.parts);
  signature.lower_halves = results.lower_halves;
  return results.parts.empty() ? kVoid : kTuple;
}

constexpr ArgAttributes kHiddenResult = {.is_sret = true};

}  // namespace

void LowerSignature(Builder& b) {
  Cfg& cfg = b.cfg();
  const auto is_legal = [&](Type type) { return b.legality().types.Has(type); };
  const Values params(cfg.params().begin(), cfg.params().end());
  if (is_legal(cfg.result_type()) &&
      std::ranges::all_of(params, is_legal, [&](Value param) { return cfg.type(param); })) {
    return;
  }

  Signature& signature = cfg.signature();
  const std::optional<Results> results = ResultsOf(b, cfg.result_type());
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
  const std::optional<Results> results = ResultsOf(b, type);
  // A call that must be the last thing done writes straight to the function's own result.
  const bool forwards = site.tail == TailKind::kMust && b.result_address() != kNoValue;

  Values parts;
  Attributes attributes;
  if (!results) {
    parts.push_back(forwards ? b.result_address() : b.SlotFor(type));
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
  const Value call = cfg.Append({Op::kCall, returned, inst.a(), cfg.AddList(parts), inst.c()});

  if (type.is_void()) return kNoValue;
  if (!results) {
    if (forwards) return cfg.Undef(type);
    if (b.FormOf(type) == Form::kMemory) return b.Join(type, {parts[0]});
    return b.Load(type, parts[0], b.AlignedFor(type));
  }
  Values values;
  for (const Type part : results->parts) {
    const uint32_t i = values.size();
    values.push_back(returned == kTuple ? cfg.Append({Op::kResult, part, call, i}) : call);
  }
  const Value* next = values.begin();
  return Receive(b, type, [&](Type) { return *next++; });
}

Value LowerReturn(Builder& b, Inst inst) {
  const Value value = b.cfg().list(inst.list())[0];
  Values parts;
  if (b.result_address() != kNoValue) {
    b.Store(value, b.result_address(), {});
  } else {
    Send(b, Extended(b, value, b.cfg().signature().result_extension), parts);
  }
  return b.cfg().Append({Op::kReturn, kVoid, {}, b.cfg().AddList(parts)});
}

}  // namespace floe::legalize
