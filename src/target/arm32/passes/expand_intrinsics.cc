#include "src/target/arm32/passes/expand_intrinsics.h"
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include "src/ir/editor.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::arm32 {
namespace {

using Lanes = llvm::SmallVector<uint32_t, 64>;

bool IsNeonVector(Type type) {
  return type.is_vector() && (type.bits() == 64 || type.bits() == 128) && type.lane_bits() >= 8 &&
         type.lane_bits() <= 64;
}

// A load or a store of one to four vectors, such as vld1x2, vld3 or vst4lane.
struct StructureAccess {
  enum class Layout : uint8_t { kConsecutive, kInterleaved, kOneLane, kAllLanes };

  static std::optional<StructureAccess> Named(std::string_view name) {
    StructureAccess access = {.is_store = ConsumePrefix(&name, "vst")};
    if (!access.is_store && !ConsumePrefix(&name, "vld")) return std::nullopt;
    if (ConsumePrefix(&name, "1x")) access.layout = Layout::kConsecutive;
    if (name.empty() || name[0] < '1' || name[0] > '4') return std::nullopt;
    access.count = name[0] - '0';
    name.remove_prefix(1);
    if (ConsumePrefix(&name, "lane")) access.layout = Layout::kOneLane;
    if (!access.is_store && ConsumePrefix(&name, "dup")) access.layout = Layout::kAllLanes;
    return name.empty() ? std::optional(access) : std::nullopt;
  }

  // Where lane `lane` of vector `which` lies in memory, counting in lanes.
  uint32_t Position(uint32_t which, uint32_t lane) const {
    return layout == Layout::kConsecutive ? which * vector.lanes() + lane : lane * count + which;
  }

  bool is_store;
  Layout layout = Layout::kInterleaved;
  uint32_t count = 0;

  // From the call.
  Type vector = kVoid;
  Value address = kNo<Value>;
  Values vectors = {};  // Those that are stored, or that get one new lane.
  Value lane_number = kNo<Value>;
};

// The type of each of the `count` vectors in a load's result, or void if they are not that.
Type LoadedVector(const Module& module, Type result, uint32_t count) {
  if (count == 1) return result;
  if (!result.is_aggregate() || module.aggregate(result).num_fields != count) return kVoid;
  const AggregateType& fields = module.aggregate(result);
  for (uint32_t i = 1; i < count; ++i) {
    if (fields.field_type(i) != fields.field_type(0)) return kVoid;
  }
  return fields.field_type(0);
}

// The arguments are the address, the vectors if any, a lane's number if any, and perhaps an
// alignment. Returns whether they and the result have the right types.
bool BindOperands(const Cfg& cfg, std::span<const Value> args, Type result,
                  StructureAccess& access) {
  const bool has_lane = access.layout == StructureAccess::Layout::kOneLane;
  const uint32_t num_given = access.is_store || has_lane ? access.count : 0;
  if (args.size() < 1 + num_given + (has_lane ? 1 : 0) || access.is_store != result.is_void())
    return false;
  access.vector =
      access.is_store ? cfg.type(args[1]) : LoadedVector(cfg.module(), result, access.count);
  access.address = args[0];
  access.vectors.append(args.begin() + 1, args.begin() + 1 + num_given);
  if (has_lane) access.lane_number = args[1 + num_given];
  return IsNeonVector(access.vector) && cfg.type(access.address) == cfg.pointer_type() &&
         (!has_lane || cfg.type(access.lane_number).is_int()) &&
         std::ranges::all_of(access.vectors,
                             [&](Value it) { return cfg.type(it) == access.vector; });
}

// Memory holds one lane for each vector. Without a lane's number, that fills the vector.
void AccessLanes(Editor& e, StructureAccess& access) {
  const Type type = access.vector.lane();
  for (uint32_t i = 0; i < access.count; ++i) {
    const Value place = e.Offset(access.address, uint64_t{i} * type.bytes());
    if (access.is_store) {
      e.Store(e.Emit({Op::kExtractLane, type, access.vectors[i], access.lane_number}), place, {});
    } else if (const Value lane = e.Load(type, place, {}); access.lane_number == kNo<Value>) {
      access.vectors.push_back(e.Splat(lane, access.vector));
    } else {
      access.vectors[i] =
          e.Emit({Op::kInsertLane, access.vector, access.vectors[i], lane, access.lane_number});
    }
  }
}

void LoadVectors(Editor& e, StructureAccess& access) {
  Lanes lanes(access.vector.lanes());
  const Type whole = Type::VectorOf(access.vector.lane(), access.count * lanes.size());
  const Value all = e.Load(whole, access.address, {});
  for (uint32_t which = 0; which < access.count; ++which) {
    for (uint32_t i = 0; i < lanes.size(); ++i) lanes[i] = access.Position(which, i);
    access.vectors.push_back(access.count == 1 ? all : e.Shuffle(all, all, lanes));
  }
}

// One vector with all their lanes, as memory is to hold them.
Value JoinVectors(Editor& e, const StructureAccess& access) {
  const Values& vectors = access.vectors;
  if (access.count == 1) return vectors[0];
  const uint32_t each = access.vector.lanes();
  Value low = vectors[0];
  Value high = vectors[1];
  if (access.count > 2) {
    Lanes both(size_t{2} * each);
    std::iota(both.begin(), both.end(), 0);
    low = e.Shuffle(low, high, both);
    high = e.Shuffle(vectors[2], vectors.back(), both);
  }
  Lanes lanes(size_t{access.count} * each);
  for (uint32_t i = 0; i < lanes.size(); ++i) lanes[access.Position(i / each, i % each)] = i;
  return e.Shuffle(low, high, lanes);
}

void ExpandAccess(Editor& e, StructureAccess& access, Type result) {
  using enum StructureAccess::Layout;
  if (access.layout == kOneLane || access.layout == kAllLanes) {
    AccessLanes(e, access);
  } else if (access.is_store) {
    e.Store(JoinVectors(e, access), access.address, {});
  } else {
    LoadVectors(e, access);
  }
  if (access.is_store) return e.Remove();
  e.Replace(access.count == 1 ? access.vectors[0] : e.EmitList(Op::kBuild, result, access.vectors));
}

// From a constant with equal lanes. It is negative for a shift to the right.
std::optional<int64_t> ShiftCount(const Cfg& cfg, Value counts) {
  const Inst inst = cfg[counts];
  if (!IsNeonVector(inst.type())) return std::nullopt;
  if (inst.op() == Op::kZero) return 0;
  if (inst.op() != Op::kWords) return std::nullopt;
  return static_cast<int8_t>(cfg.words(inst)[0]);
}

// `filler` supplies the bits that the shift leaves empty.
Value ShiftAndInsert(Editor& e, Value filler, Value shifted, int64_t count) {
  const Type type = e.TypeOf(filler);
  const uint32_t bits = type.lane_bits();
  if (count <= -int64_t{bits} || count >= int64_t{bits}) return filler;
  const auto in_all_lanes = [&](uint64_t lane) {
    return e.cfg().Words(type, llvm::SmallVector<uint64_t, 16>(type.lanes(), lane & LowMask(bits)));
  };
  shifted = count < 0 ? e.LShr(shifted, in_all_lanes(-count)) : e.Shl(shifted, in_all_lanes(count));
  const Value gap = in_all_lanes(count < 0 ? ~LowMask(bits + count) : LowMask(count));
  return e.Or(shifted, e.And(filler, gap));
}

// `name` is what stands between "llvm.arm.neon." and the types.
void ExpandCall(Editor& e, Inst call, std::string_view name) {
  Cfg& cfg = e.cfg();
  const Type type = call.type();
  const Values args = e.ListOf(call);
  if (std::optional<StructureAccess> access = StructureAccess::Named(name)) {
    if (BindOperands(cfg, args, type, *access)) ExpandAccess(e, *access, type);
    return;
  }
  if (args.size() < 2 || !IsNeonVector(type) || !type.lane().is_int()) return;
  const auto both_are = [&](Type it) { return cfg.type(args[0]) == it && cfg.type(args[1]) == it; };
  if (name == "vmullu" || name == "vmulls") {
    if (!both_are(IntLanes(type, type.lane_bits() / 2))) return;
    const Op extension = name == "vmullu" ? Op::kZExt : Op::kSExt;
    const Value left = e.Convert(extension, args[0], type);
    return e.Replace(e.Mul(left, e.Convert(extension, args[1], type)));
  }
  const std::optional<int64_t> count = ShiftCount(cfg, args.back());
  if (!count.has_value()) return;
  if (name == "vshiftins") {
    if (both_are(type)) e.Replace(ShiftAndInsert(e, args[0], args[1], *count));
  } else if (name == "vqshiftsu" || name.find("shiftn") != std::string_view::npos) {
    // The instructions for these hold their count, which the selector wants as a number.
    const Value number = cfg.Const(kI32, name == "vqshiftsu" ? *count : -*count);
    cfg.list(call.list()).back() = number;
  }
}

}  // namespace

void ExpandIntrinsics(Cfg& cfg) {
  Editor e(cfg);
  for (const NodeId node : cfg.nodes()) {
    for (const Value value : e.Walk(node)) {
      const Inst inst = cfg[value];
      if (inst.op() == Op::kExtractField) {
        // One of the vectors of a load.
        const Inst whole = cfg[cfg.Resolve(inst.a())];
        if (whole.op() == Op::kBuild) e.Replace(cfg.list(whole.list())[inst.c<uint32_t>()]);
      } else if (const Builtin* callee =
                     inst.op() == Op::kCall ? cfg.BuiltinCalled(inst) : nullptr) {
        std::string_view name = callee->text;
        if (callee->kind == Builtin::Kind::kIntrinsic && ConsumePrefix(&name, "llvm.arm.neon."))
          ExpandCall(e, inst, name.substr(0, name.find('.')));
      }
    }
  }
  cfg.RemoveCopies();
}

}  // namespace floe::arm32
