#include "tests/support/interpreter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <string_view>
#include <utility>

#include "src/support/check.h"
#include "tests/support/semantics.h"

namespace floe {
namespace {

using llvm::APInt;
using enum Op;

// A scalar is its bits. Anything else is its members: lanes, fields or results.
struct Datum {
  APInt bits = APInt();
  std::vector<Datum> members = {};
};
using Data = std::vector<Datum>;

// Each object has its own megabyte of addresses, so that an overrun reaches no other.
constexpr uint32_t kObjectShift = 20;
constexpr uint32_t kMaxSteps = 10'000'000;

constexpr std::pair<std::string_view, Op> kLibraryOps[] = {
    {"fmod", kFRem},           {"fma", kFma},         {"floor", kFloor},
    {"ceil", kCeil},           {"trunc", kFTrunc},    {"rint", kRint},
    {"nearbyint", kNearbyInt}, {"round", kRound},     {"roundeven", kRoundEven},
    {"memcpy", kMemCopy},      {"memmove", kMemMove}, {"memset", kMemSet}};

// In the order of RmwOp, as far as each is an operation.
constexpr Op kUpdates[] = {kCopy,   kAdd,  kSub,  kAnd,  kAnd,     kOr,      kXor,
                           kSMax,   kSMin, kUMax, kUMin, kFAdd,    kFSub,    kMaxNum,
                           kMinNum, kCopy, kCopy, kCopy, kUSubSat, kMaximum, kMinimum};

// The bits of a scalar, or of the members side by side with the first lowest.
APInt Packed(const Datum& datum) {
  if (datum.members.empty()) return datum.bits;
  APInt bits = APInt::getZeroWidth();
  for (const Datum& member : datum.members) bits = Packed(member).concat(bits);
  return bits;
}

Datum Pieces(const APInt& bits, uint32_t size) {
  Datum datum;
  for (uint32_t at = 0; at < bits.getBitWidth(); at += size)
    datum.members.push_back({bits.extractBits(size, at)});
  return datum;
}

Datum Unpacked(const APInt& bits, Type type) {
  return type.is_vector() ? Pieces(bits, type.lane_bits()) : Datum{bits};
}

const APInt& LaneOf(const Datum& datum, uint32_t i) {
  return datum.members.empty() ? datum.bits : datum.members[i].bits;
}

Datum Slice(const Data& data, size_t first, size_t count) {
  return {.members = Data(data.begin() + first, data.begin() + first + count)};
}

class Machine {
 public:
  struct Setting {
    const std::deque<Cfg>* callees = nullptr;
    std::span<const RuntimeHelper> helpers = {};
    bool undef_is_zero = false;
  };

  Machine(const Cfg& entry, Setting setting)
      : entry_(entry), word_(entry.pointer_type()), setting_(setting) {}

  Outcome RunOn(std::vector<uint8_t> memory) { return Run({AddressOf(1)}, std::move(memory)); }

  Outcome Run(const Data& arguments, std::vector<uint8_t> memory = {}) {
    objects_ = {{}, std::move(memory)};
    outcome_.result = Call(entry_, arguments).bits.zextOrTrunc(64).getZExtValue();
    outcome_.memory = std::move(objects_[1]);
    return std::move(outcome_);
  }

 private:
  struct Frame {
    const Cfg& cfg;
    Data values;
    Data slots = {};
  };

  // ----- Memory -----

  Datum AddressOf(uint64_t object) const { return {APInt(word_.bits(), object << kObjectShift)}; }

  uint8_t& Byte(uint64_t address) {
    const uint64_t object = address >> kObjectShift, offset = address & LowMask(kObjectShift);
    if (object >= objects_.size() || offset >= objects_[object].size()) {
      outcome_.trapped = true;
      return nowhere_;
    }
    if (object == 1) outcome_.touched[offset] = true;
    return objects_[object][offset];
  }

  template <typename Make>
  Datum EachField(Type type, Make make) {
    const AggregateType& aggregate = entry_.module().aggregate(type);
    Datum datum;
    for (uint32_t i = 0; i < aggregate.num_fields; ++i)
      datum.members.push_back(make(i, aggregate.field_type(i), aggregate.field_offset(i)));
    return datum;
  }

  Datum Load(uint64_t address, Type type) {
    if (type.is_aggregate())
      return EachField(
          type, [&](uint32_t, Type field, uint64_t at) { return Load(address + at, field); });
    APInt bits(8 * type.bytes(), 0);
    for (uint32_t i = 0; i < type.bytes(); ++i) bits.insertBits(Byte(address + i), 8 * i, 8);
    return Unpacked(bits.trunc(type.bits()), type);
  }

  Datum Store(uint64_t address, Type type, const Datum& datum) {
    if (type.is_aggregate()) {
      return EachField(type, [&](uint32_t i, Type field, uint64_t at) {
        return Store(address + at, field, datum.members[i]);
      });
    }
    const APInt bits = Packed(datum).zext(8 * type.bytes());
    for (uint32_t i = 0; i < type.bytes(); ++i)
      Byte(address + i) = bits.extractBitsAsZExtValue(8, 8 * i);
    return {};
  }

  Datum CopyOrFill(Op op, const Data& in) {
    const uint64_t source = in[1].bits.getZExtValue();
    std::vector<uint8_t> bytes(in[2].bits.getZExtValue(), source);
    for (size_t i = 0; i < bytes.size() && op != kMemSet; ++i) bytes[i] = Byte(source + i);
    for (size_t i = 0; i < bytes.size(); ++i) Byte(in[0].bits.getZExtValue() + i) = bytes[i];
    return {};
  }

  Datum Masked(Op op, Type type, const Data& in) {
    Datum result = in[2];
    for (uint32_t i = 0; i < type.lanes(); ++i) {
      if (LaneOf(in[1], i).isZero()) continue;
      const uint64_t address = LaneOf(in[0], i).getZExtValue() +
                               (op == kGather || op == kScatter ? 0 : i * type.lane().bytes());
      Datum& lane = result.members[i];
      lane = op == kMaskedLoad || op == kGather ? Load(address, type.lane())
                                                : Store(address, type.lane(), lane);
    }
    return result;
  }

  Datum CompareExchange(uint64_t address, const APInt& expected, const Datum& desired) {
    const Type type = Type::Int(expected.getBitWidth());
    const Datum old = Load(address, type);
    if (old.bits == expected) Store(address, type, desired);
    return {.members = {old, {APInt(1, old.bits == expected ? 1 : 0)}}};
  }

  Datum Update(RmwOp op, uint64_t address, Type type, const Datum& operand) {
    Datum old = Load(address, type), updated = operand;
    if (op == RmwOp::kUIncWrap) {
      updated.bits = old.bits.uge(operand.bits) ? APInt(type.bits(), 0) : old.bits + 1;
    } else if (op == RmwOp::kUDecWrap) {
      if (!old.bits.isZero() && old.bits.ule(operand.bits)) updated.bits = old.bits - 1;
    } else if (op == RmwOp::kUSubCond) {
      updated.bits = old.bits.uge(operand.bits) ? old.bits - operand.bits : old.bits;
    } else if (op != RmwOp::kXchg) {
      updated = Lanewise(kUpdates[IndexOf(op)], 0, type, {old, operand});
      if (op == RmwOp::kNand) updated.bits.flipAllBits();
    }
    Store(address, type, updated);
    return old;
  }

  // ----- Values -----

  Datum Filled(Type type, bool is_random) {
    if (type.is_aggregate())
      return EachField(type,
                       [&](uint32_t, Type field, uint64_t) { return Filled(field, is_random); });
    return Unpacked(is_random ? RandomBits(random_, type.bits()) : APInt(type.bits(), 0), type);
  }

  Datum Poison(Type type) {
    outcome_.made_poison = true;
    return Filled(type, true);
  }

  Datum Get(Frame& frame, Value value) {
    const Inst inst = frame.cfg[value];
    const Type type = inst.type();
    switch (inst.op()) {
      case kConst: return {APInt(type.bits(), inst.unsigned_value())};
      case kUndef:
      case kZero: return Filled(type, inst.op() == kUndef && !setting_.undef_is_zero);
      case kWords: {
        const auto words = frame.cfg.words(inst);
        const uint32_t size = Cfg::WordsPerLane(type);
        Datum lanes;
        for (size_t i = 0; i < words.size(); i += size)
          lanes.members.push_back({APInt(type.lane_bits(), llvm::ArrayRef(&words[i], size))});
        return type.is_vector() ? lanes : lanes.members[0];
      }
      case kLabel: return {APInt(type.bits(), IndexOf(frame.cfg.labels()[inst.a<LabelId>()].node))};
      case kSlot: return frame.slots[inst.a<uint32_t>()];
      default: return frame.values[IndexOf(value)];
    }
  }

  Datum Lanewise(Op op, uint32_t c, Type type, const Data& in) {
    Datum lanes;
    for (uint32_t i = 0; i < type.lanes(); ++i) {
      std::vector<APInt> operands;
      for (const Datum& datum : in) operands.push_back(LaneOf(datum, i));
      const std::optional<APInt> lane = EvaluateLane(op, c, type.lane_bits(), operands);
      outcome_.trapped |= !lane && IsDivision(op);
      lanes.members.push_back(lane ? Datum{*lane} : Poison(type.lane()));
    }
    return type.is_vector() ? lanes : lanes.members[0];
  }

  Datum Select(const Data& in) {
    if (in[0].members.empty()) return in[in[0].bits.isZero() ? 2 : 1];
    Datum result;
    for (uint32_t i = 0; i < in[0].members.size(); ++i) {
      const APInt mask = LaneOf(in[0], i).sext(LaneOf(in[1], i).getBitWidth());
      result.members.push_back({(LaneOf(in[1], i) & mask) | (LaneOf(in[2], i) & ~mask)});
    }
    return result;
  }

  Datum OnWords(Inst inst, const Data& in) {
    Datum x, y;
    for (size_t i = 0; i < in.size(); ++i) (i % 2 == 0 ? x : y).members.push_back(in[i]);
    const APInt left = Packed(x), right = Packed(y);
    const uint32_t word = word_.bits();
    switch (inst.op()) {
      case kAddWide: return Pieces(left + right, word);
      case kSubWide: return Pieces(left - right, word);
      case kSMulWide: return Pieces(left.sext(2 * word) * right.sext(2 * word), word);
      case kUMulWide: return Pieces(left.zext(2 * word) * right.zext(2 * word), word);
      default: return Lanewise(kICmp, inst.c<uint32_t>(), kI1, {{left}, {right}});
    }
  }

  Datum MoveLanes(const Cfg& cfg, Inst inst, const Data& in) {
    const Type type = inst.type();
    const auto c = inst.c<uint32_t>();
    Data lanes = in[0].members;
    if (in.size() == 2) lanes.insert(lanes.end(), in[1].members.begin(), in[1].members.end());
    const auto half = [&](Op op) {
      return Lanewise(op, 0, type, {Slice(lanes, c * type.lanes(), type.lanes())});
    };
    const auto pair = [&](Op op) { return Lanewise(op, 0, type, {{.members = lanes}}); };
    Datum result;
    switch (inst.op()) {
      case kExtractLane:
        return in[1].bits.ult(lanes.size()) ? lanes[in[1].bits.getZExtValue()] : Poison(type);
      case kInsertLane:
        if (in[2].bits.uge(lanes.size())) return Poison(type);
        lanes[in[2].bits.getZExtValue()] = in[1];
        return {.members = lanes};
      case kShuffle:
        for (const uint32_t i : cfg.numbers(inst.c<NumberList>()))
          result.members.push_back(i == kAnyLane ? Filled(type.lane(), true) : lanes[i]);
        return result;
      case kReduce:
        result = lanes[0];
        for (size_t i = 1; i < lanes.size(); ++i)
          result = Lanewise(inst.c<Op>(), 0, type, {result, lanes[i]});
        return result;
      case kZExtHalf: return half(kZExt);
      case kSExtHalf: return half(kSExt);
      case kFpExtHalf: return half(kFpExt);
      case kSiToFpHalf: return half(kSiToFp);
      case kFpTruncPair: return pair(kFpTrunc);
      case kFpToSiPair: return pair(kFpToSi);
      case kNarrow:
        // A selector may saturate where it is told that the lanes are a mask's.
        for (Datum& lane : lanes)
          lane.bits = c == 1 ? lane.bits.truncSSat(type.lane_bits()) : lane.bits;
        return pair(kTrunc);
      default:
        result.bits = APInt(32, 0);
        for (size_t i = 0; i < lanes.size(); ++i)
          result.bits.setBitVal(i, lanes[i].bits.isNegative());
        return result;
    }
  }

  // Only the sum of the lanes is defined, so a random part of each term moves to the first lane.
  Datum Summed(Op op, Type type, const Data& in) {
    Data lanes(type.lanes(), {APInt(32, 0)});
    for (uint32_t i = 0; i < in[0].members.size(); ++i) {
      const APInt &x = LaneOf(in[0], i), &y = LaneOf(in[1], i);
      const APInt moved = RandomBits(random_, 32);
      lanes[0].bits += moved;
      lanes[i % lanes.size()].bits +=
          (op == kSumProducts ? x.sext(32) * y.sext(32) : (x.zext(32) - y.zext(32)).abs()) - moved;
    }
    return {.members = lanes};
  }

  // ----- Calls -----

  Datum InWords(const APInt& bits) const {
    const uint32_t word = word_.bits();
    return bits.getBitWidth() > word ? Pieces(bits, word) : Datum{bits};
  }

  // These take the size, and then each value by its address.
  Datum CallGenericLibatomic(std::string_view name, const Data& in) {
    const auto word = [&](size_t i) { return in[i].bits.getZExtValue(); };
    const Type type = Type::Int(8 * word(0));
    if (name == "__atomic_load") return Store(word(2), type, Load(word(1), type));
    if (name == "__atomic_store") return Store(word(1), type, Load(word(2), type));
    const Datum results = CompareExchange(word(1), Load(word(2), type).bits, Load(word(3), type));
    Store(word(2), type, results.members[0]);
    return results.members[1];
  }

  Datum CallLibatomic(std::string_view name, const Data& in) {
    if (!name.ends_with("_16")) return CallGenericLibatomic(name, in);
    const uint64_t address = in[0].bits.getZExtValue();
    const Type type = kI128;
    const uint32_t words = type.bits() / word_.bits();
    if (name.starts_with("__atomic_load")) return InWords(Load(address, type).bits);
    if (name.starts_with("__atomic_store")) return Store(address, type, Slice(in, 1, words));
    const uint64_t expected = in[1].bits.getZExtValue();
    const Datum results = CompareExchange(address, Load(expected, type).bits, Slice(in, 2, words));
    Store(expected, type, results.members[0]);
    return results.members[1];
  }

  Datum CallHelper(std::string_view name, Type type, const Data& in) {
    if (name.starts_with("__atomic")) return CallLibatomic(name, in);
    for (const RuntimeHelper& helper : setting_.helpers) {
      if (name != helper.name) continue;
      const Data operands = Pieces(Packed({.members = in}), helper.operand.bits()).members;
      const Datum result = Lanewise(helper.op, 0, helper.result, operands);
      return helper.result.is_int() ? InWords(result.bits) : result;
    }
    if (type == kF32) name.remove_suffix(1);
    for (const auto& [routine, op] : kLibraryOps) {
      if (name == routine) return HasAccess(op) ? CopyOrFill(op, in) : Lanewise(op, 0, type, in);
    }
    Bug("the interpreter lacks this helper");
  }

  Datum Call(const Cfg& cfg, const Data& arguments) {
    Frame frame = {cfg, Data(cfg.values().size())};
    Check(arguments.size() == cfg.params().size(), "a call has the wrong number of arguments");
    for (size_t i = 0; i < arguments.size(); ++i)
      frame.values[IndexOf(cfg.params()[i])] = arguments[i];
    for (const Slot& slot : cfg.slots()) {
      frame.slots.push_back(AddressOf(objects_.size()));
      objects_.emplace_back(slot.size);
      if (!setting_.undef_is_zero) std::ranges::generate(objects_.back(), std::ref(random_));
    }

    for (NodeId node = NodeId::kEntry;;) {
      const auto body = cfg.body(node);
      outcome_.steps += body.size();
      for (size_t i = cfg.phis(node).size(); i + 1 < body.size(); ++i)
        frame.values[IndexOf(body[i])] = Execute(cfg, cfg[body[i]], OperandsOf(frame, body[i]));
      const Data in = OperandsOf(frame, body.back());
      const Op op = cfg[body.back()].op();
      if (op == kReturn) return in.size() == 1 ? in[0] : Datum{.members = in};

      const size_t taken = TakenEdge(cfg, node, in);
      if (taken >= cfg.edges(node).size() || outcome_.steps > kMaxSteps) {
        outcome_.trapped = true;
        return {};
      }
      outcome_.num_branches += op == kJump ? 0 : 1;
      const Edge& edge = cfg.edge(cfg.edges(node)[taken]);
      Data args;
      for (const Value arg : cfg.list(edge.args)) args.push_back(Get(frame, arg));
      node = edge.to;
      for (size_t i = 0; i < args.size(); ++i) frame.values[IndexOf(cfg.phis(node)[i])] = args[i];
    }
  }

  // Past the node's last edge, if there is none to take.
  static size_t TakenEdge(const Cfg& cfg, NodeId node, const Data& in) {
    const Inst inst = cfg[cfg.terminator(node)];
    const auto edges = cfg.edges(node);
    switch (inst.op()) {
      case kBranch: return in[0].bits.isZero() ? 1 : 0;
      case kSwitch:
        for (size_t i = 1; i < in.size(); ++i) {
          if (in[i].bits == in[0].bits) return i;
        }
        return 0;
      case kJumpTable: {
        const auto table = cfg.numbers(inst.c<NumberList>());
        return in[0].bits.ult(table.size()) ? table[in[0].bits.getZExtValue()] : edges.size();
      }
      case kIndirectJump:
        for (size_t i = 0; i < edges.size(); ++i) {
          if (in[0].bits == IndexOf(cfg.edge(edges[i]).to)) return i;
        }
        return edges.size();
      default: return 0;
    }
  }

  Data OperandsOf(Frame& frame, Value value) {
    Data operands;
    frame.cfg.ForEachOperand(frame.cfg[value],
                             [&](Value operand) { operands.push_back(Get(frame, operand)); });
    return operands;
  }

  Datum Execute(const Cfg& cfg, Inst inst, Data in) {
    const Op op = inst.op();
    const Type type = inst.type();
    const auto address = [&] { return in[0].bits.getZExtValue(); };
    if (ChecksOverflow(op)) {
      const Type operand = cfg.type(inst.a());
      const Op plain = !ChecksSumOverflow(op)                       ? kMul
                       : op == kSSubOverflow || op == kUSubOverflow ? kSub
                                                                    : kAdd;
      return {
          .members = {Lanewise(plain, 0, operand, in), Lanewise(op, 0, operand.WithLane(kI1), in)}};
    }
    switch (op) {
      case kAddWide:
      case kSubWide:
      case kCmpWide:
      case kSMulWide:
      case kUMulWide: return OnWords(inst, in);
      case kExtractLane:
      case kInsertLane:
      case kShuffle:
      case kReduce:
      case kZExtHalf:
      case kSExtHalf:
      case kNarrow:
      case kFpExtHalf:
      case kSiToFpHalf:
      case kFpTruncPair:
      case kFpToSiPair:
      case kSignBits: return MoveLanes(cfg, inst, in);
      case kMemCopy:
      case kMemMove:
      case kMemSet: return CopyOrFill(op, in);
      case kMaskedLoad:
      case kMaskedStore:
      case kGather:
      case kScatter: return Masked(op, cfg.type(cfg.list(inst.list())[2]), in);
      case kFreeze: return in[0];
      case kResult: return in[0].members[inst.b<uint32_t>()];
      case kSelect: return Select(in);
      case kBitcast: return Unpacked(Packed(in[0]), type);
      case kBuild: return {.members = in};
      case kExtractField: return in[0].members[inst.c<uint32_t>()];
      case kInsertField: in[0].members[inst.c<uint32_t>()] = in[1]; return in[0];
      case kSplat: return {.members = Data(type.lanes(), in[0])};
      case kSumDistances:
      case kSumProducts: return Summed(op, type, in);
      case kOffset: return {in[0].bits + inst.b<int32_t>()};
      case kIndex: return {in[0].bits + in[1].bits * inst.c<uint32_t>()};
      case kLoad: return Load(address(), type);
      case kStore: return Store(address(), cfg.type(inst.b()), in[1]);
      case kAtomicRmw: return Update(inst.access().rmw, address(), type, in[1]);
      case kCmpXchg: return CompareExchange(address(), in[1].bits, in[2]);
      case kCall: {
        const Inst callee = cfg[inst.a()];
        in.erase(in.begin());
        if (callee.op() == kHelper) return CallHelper(cfg.helper_name(callee), type, in);
        Check(setting_.callees != nullptr, "a function that is evaluated alone makes a call");
        return Call(*std::ranges::find(*setting_.callees, callee.a<GlobalId>(), &Cfg::function),
                    in);
      }
      default: return Lanewise(op, inst.c<uint32_t>(), type, in);
    }
  }

  const Cfg& entry_;
  const Type word_;
  const Setting setting_;
  Outcome outcome_;
  std::vector<std::vector<uint8_t>> objects_;  // Nothing, the test's memory, and then slots.
  uint8_t nowhere_ = 0;
  std::mt19937_64 random_;
};

}  // namespace

APInt RandomBits(std::mt19937_64& random, uint32_t bits) {
  std::vector<uint64_t> words((bits + 63) / 64);
  std::ranges::generate(words, std::ref(random));
  return {bits, words};
}

Outcome Interpret(const TextModule& module, std::vector<uint8_t> memory,
                  std::span<const RuntimeHelper> helpers) {
  return Machine(module.functions.back(), {.callees = &module.functions, .helpers = helpers})
      .RunOn(std::move(memory));
}

Outcome Evaluate(const Cfg& cfg, uint64_t argument) {
  Data arguments;
  for (const Value param : cfg.params())
    arguments.push_back({APInt(64, argument).zextOrTrunc(cfg.type(param).bits())});
  Outcome outcome = Machine(cfg, {.undef_is_zero = true}).Run(arguments);
  EXPECT_FALSE(outcome.trapped) << "given " << argument;
  EXPECT_FALSE(outcome.made_poison) << "given " << argument;
  return outcome;
}

}  // namespace floe
