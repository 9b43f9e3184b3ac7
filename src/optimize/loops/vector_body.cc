// One counter numbers the turns, and every address is a multiple of it. Vectors are as long as the
// plan says, and the legaliser splits them into registers.

#include "src/optimize/loops/vector_body.h"
#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>
#include "src/optimize/loops/vector_cost.h"

namespace floe {
namespace {

using enum Op;
using Numbers = llvm::SmallVector<uint32_t, 64>;

constexpr Value kAllLanes = kNo<Value>;  // As a mask.

class VectorLoopWriter {
 public:
  VectorLoopWriter(Editor& editor, const InnerLoop& loop, const Inductions& inductions,
                   const VectorPlan& plan, MainLoop& main, uint32_t lanes)
      : e_(editor),
        cfg_(loop.cfg()),
        loop_(loop),
        body_(loop.body()),
        inductions_(inductions),
        plan_(plan),
        main_(main),
        lanes_(lanes),
        vectors_(body_.size(), kNo<Value>) {}

  void Run(Value turns) {
    const NodeId header = cfg_.AddNode();
    const NodeId after = cfg_.AddNode();
    const Type word = cfg_.pointer_type();
    SpreadInvariants();
    Values values = {cfg_.Zero(word)};
    llvm::SmallVector<uint32_t, 8> carried;  // The places of those after the first.
    for (uint32_t place = 0; place < body_.size(); ++place) {
      const int64_t stride = inductions_.StrideOf(body_[place].value).value_or(0);
      if (!IsReduction(place) && (stride == 0 || !plan_.roles[place].is_vector)) continue;
      carried.push_back(place);
      values.push_back(stride != 0 ? FirstLanes(body_[place].value, stride) : Identity(place));
    }
    e_.Jump({header, cfg_.AddList(values)});

    e_.Start(header);
    turn_ = e_.Append({kPhi, word});
    for (const uint32_t place : carried)
      vectors_[place] = e_.Append({kPhi, VectorOf(cfg_.type(body_[place].value))});
    WriteBody();
    values = {e_.Add(turn_, lanes_)};
    for (const uint32_t place : carried) values.push_back(NextLanes(place));
    const Value goes_on = e_.Compare(IntPredicate::kNe, values[0], turns);
    e_.Branch(goes_on, {header, cfg_.AddList(values)}, {after});

    e_.Start(after);
    const Value last_turn = e_.Sub(turns, 1);
    main_.Leave(
        [&](Value value) {
          return inductions_.StrideOf(value) ? main_.At(value, last_turn) : Total(value);
        },
        plan_.spares_last_turn);
  }

 private:
  Type VectorOf(Type lane) const { return Type::VectorOf(lane, lanes_); }

  // ----- Invariants, counters and reductions -----

  Value Spread(Value scalar) {
    const Type type = VectorOf(cfg_.type(scalar));
    const std::optional<int64_t> number = cfg_.AsConst(scalar);
    return number ? cfg_.Splat(type, *number) : e_.Splat(scalar, type);
  }

  void SpreadInvariants() {
    const auto spread = [this](Value operand) {
      if (inductions_.StrideOf(operand) == 0 &&
          std::ranges::count(spread_, operand, &Pair::first) == 0)
        spread_.push_back({operand, Spread(main_.First(operand))});
    };
    for (uint32_t place = loop_.num_phis(); place < body_.size(); ++place) {
      const Value value = body_[place].value;
      const Inst inst = cfg_[value];
      if (!plan_.roles[place].is_vector || inductions_.StrideOf(value) || inst.op() == kLoad)
        continue;
      if (inst.op() == kPhi) {
        std::ranges::for_each(loop_.InputsOf(place), spread);
      } else {
        inst.op() == kStore ? spread(inst.b()) : cfg_.ForEachOperand(inst, spread);
      }
    }
    for (const NodeId node : loop_.nodes()) {
      if (loop_.BranchesInside(node)) spread(cfg_[cfg_.terminator(node)].a());
    }
  }

  Value Vector(Value value) const {
    if (inductions_.StrideOf(value) != 0) return vectors_[*loop_.PlaceOf(value)];
    return std::ranges::find(spread_, value, &Pair::first)->second;
  }

  bool IsReduction(uint32_t place) const { return plan_.roles[place].reduction == place; }

  Value FirstLanes(Value value, int64_t stride) {
    const Type type = cfg_.type(value);
    llvm::SmallVector<uint64_t, 32> offsets;
    for (uint32_t lane = 0; lane < lanes_; ++lane) {
      const int64_t turn = plan_.runs_backwards ? lanes_ - 1 - lane : lane;
      offsets.push_back(turn * stride & LowMask(type.bits()));
    }
    const Value all = Spread(main_.First(value));
    return e_.Add(all, cfg_.Words(VectorOf(type), offsets));
  }

  Value NextLanes(uint32_t place) {
    if (IsReduction(place)) return Vector(loop_.Argument(loop_.back_edge(), place));
    const int64_t step = *inductions_.StrideOf(body_[place].value) * lanes_;
    return e_.Add(vectors_[place], cfg_.Splat(cfg_.type(vectors_[place]), step));
  }

  // A reduction's start is taken in after the loop. Where it does no harm to take a number in
  // twice, that start is the lanes' too.
  Value Identity(uint32_t phi) {
    const Type type = VectorOf(cfg_.type(body_[phi].value));
    switch (plan_.reductions[phi]) {
      case kAdd:
      case kXor: return cfg_.Zero(type);
      case kMul: return cfg_.Splat(type, 1);
      case kFAdd: return cfg_.Splat(type, uint64_t{1} << (type.lane_bits() - 1));  // -0.0
      case kFMul:
        return cfg_.Splat(type, type.lane() == kF32 ? std::bit_cast<uint32_t>(1.0F)
                                                    : std::bit_cast<uint64_t>(1.0));
      default: return Spread(main_.starts()[phi]);
    }
  }

  Value Total(Value next) {
    const uint32_t phi = plan_.roles[*loop_.PlaceOf(next)].reduction;
    const Op op = plan_.reductions[phi];
    return e_.Binary(op, e_.Append({kReduce, cfg_.type(next), Vector(next), {}, op}),
                     main_.starts()[phi]);
  }

  // ----- The body -----

  void WriteBody() {
    const LoopAccess* access = plan_.accesses.begin();
    for (uint32_t place = loop_.num_phis(); place < body_.size(); ++place) {
      const Value value = body_[place].value;
      const Inst inst = cfg_[value];
      if (plan_.roles[place].is_vector && !inductions_.StrideOf(value)) {
        e_.StampLike(value);
        if (inst.op() == kStore) {
          Store(*access);
        } else {
          vectors_[place] = inst.op() == kLoad  ? Load(*access)
                            : inst.op() == kPhi ? Blend(place)
                                                : Widen(inst);
        }
      }
      if (inst.is_plain_load_or_store()) ++access;
    }
    e_.StampLike(cfg_.terminator(loop_.nodes().back()));
  }

  // A partial sum may wrap where the whole did not, so no flag is kept.
  Value Widen(Inst inst) {
    if (IsShiftAndAdd(cfg_, inst)) {
      const int64_t factor = *cfg_.AsConst(inst.b());
      const Value x = Vector(inst.a());
      const Value shifted = e_.Shl(x, cfg_.Splat(cfg_.type(x), Log2(factor + 1)));
      return e_.Binary(factor % 4 == 3 ? kSub : kAdd, shifted, x);
    }
    inst.set_type(VectorOf(inst.type()));
    if (HasIntFlags(inst.op())) inst.set_field(2, 0U);
    return e_.Append(MapOperands(cfg_, inst, [this](Value operand) { return Vector(operand); }));
  }

  // The lanes whose turns take the edge. None takes an exit.
  Value MaskOf(EdgeId edge) {
    const NodeId from = cfg_.edge(edge).from;
    const Value reaching = MaskOf(loop_.IndexOfNode(from));
    if (!loop_.BranchesInside(from)) return reaching;
    Value taking = Vector(cfg_[cfg_.terminator(from)].a());
    if (edge != cfg_.edges(from)[0]) taking = e_.Not(taking);
    return reaching == kAllLanes ? taking : e_.And(reaching, taking);
  }

  Value MaskOf(uint32_t node) {
    while (masks_.size() <= node) {
      Value mask = kAllLanes;
      if (loop_.IsConditional(masks_.size())) {
        for (const EdgeId edge : loop_.in_edges(loop_.nodes()[masks_.size()]))
          mask = mask == kAllLanes ? MaskOf(edge) : e_.Or(mask, MaskOf(edge));
      }
      masks_.push_back(mask);
    }
    return masks_[node];
  }

  Value Blend(uint32_t place) {
    const std::span<const EdgeId> edges = loop_.in_edges(loop_.nodes()[body_[place].node]);
    const Values inputs = loop_.InputsOf(place);
    // One edge needs no mask. Best is one whose mask would be a negation.
    const auto is_negated = [this](EdgeId edge) {
      const NodeId from = cfg_.edge(edge).from;
      if (cfg_.edges(from).size() == 1 && loop_.in_edges(from).size() == 1)
        edge = loop_.in_edges(from)[0];
      return edge != cfg_.edges(cfg_.edge(edge).from)[0];
    };
    const size_t spared = (std::ranges::find_if(edges, is_negated) - edges.begin()) % edges.size();
    Value result = Vector(inputs[spared]);
    for (size_t i = 0; i < edges.size(); ++i) {
      if (inputs[i] != inputs[spared])
        result = e_.Select(MaskOf(edges[i]), Vector(inputs[i]), result);
    }
    return result;
  }

  // ----- Memory -----

  // The lowest of all lanes.
  Value AddressOf(const LoopAccess& access) {
    const int64_t back = access.stride < 0 ? (lanes_ - 1) * access.stride : 0;
    return e_.Offset(main_.At(access.stream, turn_), access.record + back);
  }

  // A record's other fields have other tags, and what may not run may claim too much alignment.
  Access AccessOf(const LoopAccess& access) const {
    const Access given = cfg_[access.value].access();
    if (body_[access.place].is_conditional) return {};
    return access.is_interleaved() ? AtOffset(given, access.bytes).WithAliasTag(0) : given;
  }

  Value Slice(Value x, Value y, uint32_t count, int64_t first, int64_t step) {
    Numbers lanes;
    for (uint32_t i = 0; i < count; ++i) lanes.push_back(first + i * step);
    return e_.Shuffle(x, y, lanes);
  }
  // From the lanes' order to memory's, or back.
  Value Ordered(const LoopAccess& access, Value x) {
    return (access.stride < 0) == plan_.runs_backwards ? x : Slice(x, x, lanes_, lanes_ - 1, -1);
  }

  Value Load(const LoopAccess& access) {
    const Value address = AddressOf(access);
    const Type type = VectorOf(access.element);
    if (access.stride == 0) return Spread(e_.Load(access.element, address, AccessOf(access)));
    if (plan_.roles[access.place].is_masked) {
      const Value mask = MaskOf(body_[access.place].node);
      return e_.EmitList(kMaskedLoad, type, {{address, mask, cfg_.Zero(type)}}, Access());
    }
    if (!access.is_interleaved()) return Ordered(access, e_.Load(type, address, AccessOf(access)));
    // The simplifier makes one load of a record's.
    const uint32_t count = access.stride / access.bytes;
    const Value records =
        e_.Load(Type::VectorOf(access.element, count * lanes_), address, AccessOf(access));
    return Slice(records, records, lanes_, access.field(), count);
  }

  void Store(const LoopAccess& access) {
    if (access.is_interleaved()) return StoreField(access);
    const auto mask_of = [this](const LoopAccess& store) {
      return MaskOf(body_[store.place].node);
    };
    const auto value_of = [this](const LoopAccess& store) { return Vector(cfg_[store.value].b()); };
    const Value address = AddressOf(access);
    Value value = value_of(access);
    if (plan_.roles[access.place].is_masked) {
      const Value mask = mask_of(access);
      e_.EmitList(kMaskedStore, kVoid, {{address, mask, value}}, Access());
      return;
    }
    if (body_[access.place].is_conditional) {
      std::span<const LoopAccess> stores = AlternativesOf(access);
      if (!stores.empty() && &stores.back() != &access) return;
      if (stores.empty()) {
        value = Ordered(access, e_.Load(cfg_.type(value), address, Access()));
        stores = {&access, 1};
      } else {
        value = value_of(stores.front());
        stores = stores.subspan(1);
      }
      for (const LoopAccess& store : stores)
        value = e_.Select(mask_of(store), value_of(store), value);
    }
    e_.Store(Ordered(access, value), address, AccessOf(access));
  }

  // All the stores to its address, if they can be one: each is conditional, and nothing is between.
  std::span<const LoopAccess> AlternativesOf(const LoopAccess& access) const {
    const auto is_same = [&](const LoopAccess& other) {
      return other.stores && other.stream == access.stream && other.offset == access.offset;
    };
    const std::span<const LoopAccess> stores(std::ranges::find_if(plan_.accesses, is_same),
                                             std::ranges::count_if(plan_.accesses, is_same));
    const bool are_alike = std::ranges::all_of(stores, [&](const LoopAccess& other) {
      return is_same(other) && other.element == access.element && body_[other.place].is_conditional;
    });
    return are_alike ? stores : std::span<const LoopAccess>();
  }

  // The last of a record's stores does them all.
  void StoreField(const LoopAccess& access) {
    const uint32_t count = access.stride / access.bytes;
    Values fields(4, Vector(cfg_[access.value].b()));
    for (const LoopAccess& other : plan_.accesses) {
      if (!other.SharesRecord(access)) continue;
      if (other.place > access.place) return;
      fields[other.field()] = Vector(cfg_[other.value].b());
    }
    for (uint32_t i = 0; i < 2 && count > 2; ++i)
      fields[i] = Slice(fields[2 * i], fields[2 * i + 1], 2 * lanes_, 0, 1);
    Numbers lanes;
    for (uint32_t i = 0; i < count * lanes_; ++i) lanes.push_back(i % count * lanes_ + i / count);
    const Value records = e_.Shuffle(fields[0], fields[1], lanes);
    e_.Store(records, AddressOf(access), AccessOf(access));
  }

  Editor& e_;
  Cfg& cfg_;
  const InnerLoop& loop_;
  std::span<const InnerLoop::Step> body_;
  const Inductions& inductions_;
  const VectorPlan& plan_;
  MainLoop& main_;
  uint32_t lanes_;
  Value turn_ = kNo<Value>;            // Of the first lane.
  Values vectors_;                     // For each step of the body.
  Values masks_;                       // For each node so far.
  llvm::SmallVector<Pair, 8> spread_;  // Each invariant, and its vector.
};

}  // namespace

void WriteVectorLoop(Editor& editor, const InnerLoop& loop, const Inductions& inductions,
                     const VectorPlan& plan, MainLoop& main, uint32_t lanes, Value turns) {
  VectorLoopWriter(editor, loop, inductions, plan, main, lanes).Run(turns);
}

}  // namespace floe
