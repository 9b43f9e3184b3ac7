#include "src/optimize/loops/loop_accesses.h"
#include <algorithm>
#include <utility>
#include "src/analysis/alias.h"

namespace floe {
namespace {

using enum Op;

constexpr size_t kMaxAccesses = 48;
constexpr size_t kMaxChecks = 20;
constexpr int kMaxDepth = 6;
constexpr unsigned kMaxOffsetBits = 24;

// An address as a constant and multiples of other values, in wrapping arithmetic.
class LinearSum {
 public:
  LinearSum(const Cfg& cfg, Value address) : cfg_(&cfg) { Add(address, 1, 0); }

  // None unless it is a small constant.
  std::optional<int64_t> Less(LinearSum other) const {
    for (const auto& [value, scale] : terms_) other.AddTerm(value, -scale);
    const int64_t difference = SignExtend(constant_ - other.constant_, cfg_->pointer_type().bits());
    const bool cancels =
        std::ranges::all_of(other.terms_, [](auto term) { return term.second == 0; });
    return cancels && FitsSigned(difference, kMaxOffsetBits) ? std::optional(difference)
                                                             : std::nullopt;
  }

 private:
  void Add(Value value, uint64_t scale, int depth) {
    const Inst inst = (*cfg_)[value];
    const Op op = inst.op();
    const int64_t number = op == kMul || op == kShl ? cfg_->AsConst(inst.b()).value_or(-1) : -1;
    if (op == kConst) {
      constant_ += scale * inst.signed_value();
    } else if (op == kSymbol || (op == kOffset && depth < 2 * kMaxDepth)) {
      constant_ += scale * inst.b<int32_t>();
      op == kSymbol ? AddTerm(value, scale) : Add(inst.a(), scale, depth + 1);
    } else if (depth < kMaxDepth && (op == kAdd || op == kSub || op == kIndex)) {
      Add(inst.a(), scale, depth + 1);
      Add(inst.b(),
          op == kSub     ? -scale
          : op == kIndex ? scale * inst.c<uint32_t>()
                         : scale,
          depth + 1);
    } else if (depth < kMaxDepth && FitsUnsigned(number, op == kMul ? 32 : 5)) {
      Add(inst.a(), op == kMul ? scale * number : scale << number, depth + 1);
    } else {
      AddTerm(value, scale);
    }
  }

  // The two sides of a branch each have their own extension of an index.
  bool AreSame(Value x, Value y) const {
    const Inst first = (*cfg_)[x], second = (*cfg_)[y];
    const Op op = first.op();
    return x == y || ((op == kSymbol || op == kZExt || op == kSExt) && op == second.op() &&
                      first.a() == second.a());
  }

  void AddTerm(Value value, uint64_t scale) {
    auto* term =
        std::ranges::find_if(terms_, [&](auto known) { return AreSame(known.first, value); });
    if (term == terms_.end()) term = &terms_.emplace_back(value, 0);
    term->second += scale;
  }

  const Cfg* cfg_;
  uint64_t constant_ = 0;
  llvm::SmallVector<std::pair<Value, uint64_t>, 6> terms_;
};

// The distances between their streams at which the two overlap, if `first` is that many turns on.
OverlapCheck OverlapAt(const LoopAccess& first, const LoopAccess& second, int64_t turns) {
  const int64_t start = first.offset + turns * first.stride - second.offset;
  return {first.stream, second.stream, start - second.bytes, start + first.bytes};
}

void Add(OverlapChecks& checks, OverlapCheck check) {
  if (check.first > check.second) check = {check.second, check.first, -check.high, -check.low};
  for (OverlapCheck& known : checks) {
    if (known.first != check.first || known.second != check.second) continue;
    known.low = std::min(known.low, check.low);
    known.high = std::max(known.high, check.high);
    return;
  }
  checks.push_back(check);
}

// The order is lost where the second touches, in one turn, what the first touches in a later one.
bool AddChecks(const Cfg& cfg, const LoopAccess& first, const LoopAccess& second, int64_t lanes,
               OverlapChecks& checks) {
  const int64_t least = first.stores && first.is_interleaved() ? 1 - lanes : 1;
  if (first.stream == second.stream) {
    for (int64_t turns = least; turns < lanes; ++turns) {
      const OverlapCheck overlap = OverlapAt(first, second, turns);
      if (overlap.low < 0 && overlap.high > 0) return false;
    }
    return true;
  }
  MemoryLocation location = Locate(cfg, cfg[first.value]);
  if (first.stores) location.tag = nullptr;  // It may give the memory a new type.
  const MemoryLocation other = Locate(cfg, cfg[second.value]);
  // With one anchor, the answer would hold only within a turn.
  if (!ShareAnchor(cfg, location, other) && !MayAlias(cfg, location, other)) return true;
  const bool keep_pace = first.stride == second.stride;
  Add(checks, OverlapAt(first, second, keep_pace ? least : 0));
  if (keep_pace) Add(checks, OverlapAt(first, second, lanes - 1));
  return checks.size() <= kMaxChecks;
}

}  // namespace

std::optional<LoopAccesses> ListAccesses(const InnerLoop& loop, const Inductions& inductions) {
  const Cfg& cfg = loop.cfg();
  LoopAccesses accesses;
  for (uint32_t place = 0; place < loop.body().size(); ++place) {
    const Value value = loop.body()[place].value;
    const Inst inst = cfg[value];
    if (!inst.is_plain_load_or_store()) continue;
    const std::optional<int64_t> stride = inductions.StrideOf(inst.a());
    if (!stride || accesses.size() == kMaxAccesses) return std::nullopt;
    const Type element = ElementOf(cfg, inst);
    accesses.push_back(
        {value, place, inst.op() == kStore, element, element.bytes(), *stride, inst.a(), 0, 0});
  }
  llvm::SmallVector<std::pair<const LoopAccess*, LinearSum>, 8> streams;
  for (LoopAccess& access : accesses) {
    const LinearSum sum(cfg, access.stream);
    const bool is_known = std::ranges::any_of(streams, [&](const auto& stream) {
      const std::optional<int64_t> offset = sum.Less(stream.second);
      if (!offset || stream.first->stride != access.stride) return false;
      access.stream = stream.first->stream;
      access.offset = *offset;
      return true;
    });
    if (!is_known) streams.emplace_back(&access, sum);
  }
  for (LoopAccess& access : accesses) {
    access.record = access.offset;
    for (const LoopAccess& other : accesses) {
      const int64_t lead = access.offset - other.offset;
      if (other.stream == access.stream && other.stores == access.stores && lead < access.stride &&
          lead % access.bytes == 0 && !loop.body()[other.place].is_conditional &&
          other.element == access.element) {
        access.record = std::min(access.record, other.offset);
      }
    }
  }
  return accesses;
}

std::optional<OverlapChecks> FindOverlapChecks(const Cfg& cfg, std::span<const LoopAccess> accesses,
                                               int64_t lanes) {
  OverlapChecks checks;
  for (size_t i = 0; i < accesses.size(); ++i) {
    for (const LoopAccess& first : accesses.first(i)) {
      if ((first.stores || accesses[i].stores) &&
          !AddChecks(cfg, first, accesses[i], lanes, checks))
        return std::nullopt;
    }
  }
  return checks;
}

}  // namespace floe
