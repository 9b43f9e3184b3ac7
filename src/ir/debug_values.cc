#include "src/ir/debug_values.h"

namespace floe {
namespace {

using enum Op;

constexpr int kMaxSalvageDepth = 4;

struct Translation {
  Value Of(Value value, int depth) {
    if (value == kNo<Value> || --budget < 0) return kNo<Value>;
    value = DebugResolve(source, value);
    if (const std::optional<Value> mapped = map(value)) return *mapped;
    const bool is_ghost = DebugInfo::IsGhost(value);
    const Inst old = DebugInstOf(source, value);
    if (!is_ghost && (!IsSalvageable(old) || depth++ > kMaxSalvageDepth)) return kNo<Value>;
    Inst inst = old;
    unsigned num_lost = 0;
    for (unsigned i = 0; i < old.info().num_fixed(); ++i) {
      inst.set_field(i, Of(old.operand(i), depth));
      if (inst.operand(i) == kNo<Value>) ++num_lost;
    }
    if (num_lost > (inst.op() == kFromWords ? 1 : 0)) return kNo<Value>;
    return is_ghost && inst == old && source.debug() == &target ? value : target.AddGhost(inst);
  }

  const Cfg& source;
  DebugInfo& target;
  absl::FunctionRef<std::optional<Value>(Value)> map;
  int budget = kMaxDebugOperations;
};

}  // namespace

bool IsSalvageable(Inst inst) {
  switch (inst.op()) {
    case kConst:
    case kOffset:
    case kIndex: return true;
    case kAdd:
    case kSub:
    case kMul:
    case kSDiv:
    case kSRem:
    case kUDiv:
    case kURem:
    case kAnd:
    case kOr:
    case kXor:
    case kShl:
    case kLShr:
    case kAShr:
    case kICmp:
    case kTrunc:
    case kZExt:
    case kSExt:
    case kFreeze: return inst.type().is_int();
    default: return false;
  }
}

void ForgetStates(Cfg& cfg, uint32_t first) {
  if (cfg.debug() == nullptr) return;
  IdVector<Value, Stamp>& stamps = cfg.debug()->stamps;
  for (uint32_t i = first; i < stamps.size(); ++i) stamps[Value{i}].state = StateId::kRoot;
}

std::pair<Value, int64_t> SplitDebugAddress(const Cfg& cfg, Value address) {
  int64_t offset = 0;
  address = DebugResolve(cfg, address);
  for (int i = 0; i < kMaxDebugOperations && DebugInstOf(cfg, address).op() == kOffset; ++i) {
    const Inst inst = DebugInstOf(cfg, address);
    offset += inst.b<int32_t>();
    address = DebugResolve(cfg, inst.a());
  }
  return {address, offset};
}

Value TranslateDebugValue(const Cfg& source, DebugInfo& target, Value value,
                          absl::FunctionRef<std::optional<Value>(Value)> map) {
  return Translation{source, target, map}.Of(value, 0);
}

}  // namespace floe
