// The NEON intrinsics that are ordinary operations under another name: the loads and stores, and a
// few more. The others go to the selector.

#include <optional>

#include "src/input/bitcode/body/body_reader.h"
#include "src/support/strings.h"

namespace floe::bitcode {
namespace {

constexpr uint32_t kMaxVectors = 4;

bool IsNeonVector(Type type) {
  return type.is_vector() && (type.bits() == 64 || type.bits() == 128) && type.lane_bits() >= 8 &&
         type.lane_bits() <= 64;
}

}  // namespace

// What a name such as vld1x2, vld3 or vst4lane says.
struct BodyReader::NeonAccess {
  enum class Layout : uint8_t { kConsecutive, kInterleaved, kOneLane, kAllLanes };

  static std::optional<NeonAccess> Named(std::string_view name) {
    NeonAccess access = {.is_store = ConsumePrefix(&name, "vst")};
    if (!access.is_store && !ConsumePrefix(&name, "vld")) return std::nullopt;
    if (ConsumePrefix(&name, "1x")) access.layout = Layout::kConsecutive;
    if (name.empty() || name[0] < '1' || name[0] > '0' + int{kMaxVectors}) return std::nullopt;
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
  Type vector = kVoid;
};

// `name` is what follows "llvm.arm.neon.", and the arguments are in operands_. None if it is not
// one of these, or has the wrong type.
std::optional<Value> BodyReader::LowerNeon(std::string_view name, Type type) {
  name = name.substr(0, name.find('.'));
  if (const std::optional<NeonAccess> access = NeonAccess::Named(name)) {
    return LowerNeonAccess(*access, type);
  }
  if (operands_.size() < 2 || !IsNeonVector(type) || !type.lane().is_int()) return std::nullopt;
  if (name == "vshiftins") return ShiftAndInsert(type);
  // The instructions for these hold their count, which the selector wants as a number.
  if (name.find("shiftn") != name.npos || name == "vqshiftsu") {
    if (const std::optional<int64_t> count = ShiftCount(operands_.back())) {
      operands_.back() = cfg_->Const(kI32, name == "vqshiftsu" ? *count : -*count);
    }
    return std::nullopt;
  }
  const Type narrow = type.WithLane(Type::Int(type.lane_bits() / 2));
  if (name != "vmullu" && name != "vmulls") return std::nullopt;
  const Op extension = name == "vmullu" ? Op::kZExt : Op::kSExt;
  const Value left = Emit({extension, type, Checked(operands_[0], narrow)});
  return Emit({Op::kMul, type, left, Emit({extension, type, Checked(operands_[1], narrow)})});
}

// The arguments are the address, the old or stored vectors if any, a lane's number if any, and
// perhaps an alignment.
std::optional<Value> BodyReader::LowerNeonAccess(NeonAccess access, Type type) {
  const bool has_lane = access.layout == NeonAccess::Layout::kOneLane;
  const uint32_t num_given = access.is_store || has_lane ? access.count : 0;
  if (operands_.size() < 1 + num_given + (has_lane ? 1 : 0) || access.is_store != type.is_void())
    return std::nullopt;
  const bool has_fields = type.is_aggregate() && module_.aggregate(type).num_fields == access.count;
  access.vector = access.is_store ? TypeOf(operands_[1]) : has_fields ? FieldType(type, 0) : type;
  if (!IsNeonVector(access.vector) || (!access.is_store && has_fields != (access.count > 1)))
    return std::nullopt;

  const Value address = Checked(operands_[0], pointer_type_);
  Vector<Value> vectors;
  for (uint32_t i = 1; i <= num_given; ++i) vectors.push_back(Checked(operands_[i], access.vector));
  if (has_lane || access.layout == NeonAccess::Layout::kAllLanes) {
    AccessLanes(access, address, has_lane ? operands_[1 + num_given] : kNo<Value>, vectors);
  } else if (access.is_store) {
    Emit({Op::kStore, kVoid, address, JoinVectors(access, vectors), Access{}});
  } else {
    LoadVectors(access, address, vectors);
  }
  if (!has_fields) return vectors[0];
  for (uint32_t i = 0; i < access.count; ++i) vectors[i] = Checked(vectors[i], FieldType(type, i));
  return Emit({Op::kBuild, type, {}, cfg_->AddList(vectors)});
}

// One lane for each vector lies in memory. Without a lane's number, it fills the vector.
void BodyReader::AccessLanes(const NeonAccess& access, Value address, Value lane,
                             Vector<Value>& vectors) {
  const Type type = access.vector.lane();
  for (uint32_t i = 0; i < access.count; ++i) {
    const Value place = AddOffset(address, uint64_t{i} * type.bytes());
    if (access.is_store) {
      Emit({Op::kStore, kVoid, place, ExtractLane(vectors[i], lane), Access{}});
    } else if (const Value loaded = Emit({Op::kLoad, type, place, {}, Access{}});
               lane == kNo<Value>) {
      vectors.push_back(Emit({Op::kSplat, access.vector, loaded}));
    } else {
      vectors[i] = InsertLane(vectors[i], loaded, lane);
    }
  }
}

void BodyReader::LoadVectors(const NeonAccess& access, Value address, Vector<Value>& vectors) {
  const Type whole = Type::VectorOf(access.vector.lane(), access.count * access.vector.lanes());
  const Value all = Emit({Op::kLoad, whole, address, {}, Access{}});
  for (uint32_t which = 0; which < access.count; ++which) {
    lanes_.clear();
    for (uint32_t i = 0; i < access.vector.lanes(); ++i)
      lanes_.push_back(access.Position(which, i));
    vectors.push_back(access.count == 1 ? all : PickLanes(all, all));
  }
}

// One vector with all their lanes, as memory is to hold them.
Value BodyReader::JoinVectors(const NeonAccess& access, std::span<const Value> vectors) {
  if (access.count == 1) return vectors[0];
  const uint32_t lanes = access.vector.lanes();
  Value low = vectors[0];
  Value high = vectors[1];
  if (access.count > 2) {
    lanes_.clear();
    for (uint32_t i = 0; i < 2 * lanes; ++i) lanes_.push_back(i);
    low = PickLanes(low, high);
    high = PickLanes(vectors[2], vectors.back());
  }
  lanes_.resize(size_t{access.count} * lanes);
  for (uint32_t i = 0; i < lanes_.size(); ++i) lanes_[access.Position(i / lanes, i % lanes)] = i;
  return PickLanes(low, high);
}

// From a constant with equal lanes. It is negative for a shift to the right.
std::optional<int64_t> BodyReader::ShiftCount(Value counts) const {
  const Inst inst = InstOf(counts);
  if (!IsNeonVector(inst.type())) return std::nullopt;
  if (inst.op() == Op::kZero) return 0;
  if (inst.op() != Op::kWords) return std::nullopt;
  return static_cast<int8_t>(cfg_->words(inst)[0]);
}

// The second operand is shifted, and the first fills the gap.
std::optional<Value> BodyReader::ShiftAndInsert(Type type) {
  const std::optional<int64_t> known = ShiftCount(operands_.back());
  if (!known.has_value()) return std::nullopt;
  const int64_t count = *known;
  const uint32_t bits = type.lane_bits();
  const Value filler = Checked(operands_[0], type);
  if (count <= -int64_t{bits} || count >= bits) return filler;

  const auto in_all_lanes = [&](uint64_t lane) {
    words_.assign(type.lanes(), lane & LowMask(bits));
    return cfg_->Words(type, words_);
  };
  const Value shifted = Emit({count < 0 ? Op::kLShr : Op::kShl, type, Checked(operands_[1], type),
                              in_all_lanes(count < 0 ? -count : count)});
  const Value gap = in_all_lanes(count < 0 ? ~LowMask(bits + count) : LowMask(count));
  return Emit({Op::kOr, type, shifted, Emit({Op::kAnd, type, filler, gap})});
}

}  // namespace floe::bitcode
