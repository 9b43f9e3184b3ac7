#include "src/machine/select/context.h"

#include "absl/strings/str_cat.h"
#include "src/ir/limits.h"
#include "src/ir/text/text.h"

namespace floe {

absl::Status CannotSelect(const Cfg& cfg, Inst inst) {
  const Type type =
      inst.type().is_void() && inst.info().num_fixed() > 0 ? cfg.type(inst.a()) : inst.type();
  return absl::UnimplementedError(absl::StrCat(
      "unsupported operation ", std::string(OpName(inst.op())), " on ", PrintType(type)));
}

absl::Status TooManyStackArguments() {
  return absl::ResourceExhaustedError(
      absl::StrCat("the stack arguments are past the limit of ", kMaxFrameBytes / 2, " bytes"));
}

absl::Status CannotJump() {
  return absl::UnimplementedError(
      "unsupported musttail call: its arguments can't take the place of the caller's");
}

PoolEntry PackWords(const Cfg& cfg, Inst words) {
  PoolEntry entry = {{}, std::max(words.type().bytes(), 16U)};
  unsigned bit = 0;
  for (const uint64_t lane : cfg.words(words)) {
    entry.words[bit / 64] |= lane << (bit % 64);
    bit += std::min(words.type().lane_bits(), 64U);
  }
  return entry;
}

std::optional<uint64_t> UniformLaneOf(const Cfg& cfg, Value vector) {
  const Inst inst = cfg[vector];
  if (inst.op() == Op::kZero) return 0;
  if (inst.op() == Op::kSplat && cfg[inst.a()].op() == Op::kConst)
    return cfg[inst.a()].unsigned_value();
  if (inst.op() != Op::kWords) return std::nullopt;
  const std::span<const uint64_t> lanes = cfg.words(inst);
  if (std::ranges::count(lanes, lanes[0]) != std::ssize(lanes)) return std::nullopt;
  return lanes[0];
}

}  // namespace floe
