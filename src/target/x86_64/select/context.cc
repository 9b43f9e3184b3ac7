#include "src/target/x86_64/select/context.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "src/support/bits.h"

namespace floe::x86_64 {

void Context::Start(Cfg& cfg, Features features, MachineCfg& code) {
  features_ = features;
  pool_constants_.Clear();
  zero_vectors_.fill(kNo<VReg>);
  scratch_slot_ = kNo<SlotId>;
  code.Reset(cfg, features_.has(kAvx) ? kAvxRegisterFile : kRegisterFile, kFormTable);
  is_far_ = cfg.module().flags.is_far && policy().is_for_linker();
  StartFunction(cfg, code, Log2(kStackAlignment));
}

Memory Context::ScratchSlot() {
  if (scratch_slot_ == kNo<SlotId>) scratch_slot_ = cfg().slots().Add({16, 4});
  return Memory::At(Anchor::kSlot, IndexOf(scratch_slot_), 0, MemorySpace::kFrame);
}

VReg Context::IntConstant(uint64_t bits, unsigned size) {
  return NewConstant(NewGpr(size), {.opcode = kMovRI,
                                    .size = static_cast<uint8_t>(size),
                                    .immediate = static_cast<int64_t>(bits)});
}

VReg Context::XmmConstant(PoolEntry entry) {
  const auto size = static_cast<uint8_t>(entry.size);
  const std::span<const uint64_t> words(entry.words, std::max(entry.size, kXmmBytes) / 8);
  if (std::ranges::count(words, 0) == std::ssize(words)) {
    VReg unshared = kNo<VReg>;
    VReg& zero = size < kXmmBytes ? unshared : zero_vectors_[Log2(size / kXmmBytes)];
    if (zero == kNo<VReg>) zero = NewConstant(NewXmm(size), {.opcode = kXorpsSelfR, .size = size});
    return zero;
  }
  if (std::ranges::count(words, ~uint64_t{0}) == std::ssize(words) &&
      (size <= kXmmBytes || features_.has(kAvx2))) {
    return NewConstant(NewXmm(size), {.opcode = kPcmpeqdSelfR, .size = size});
  }
  const PoolId id = code().AddToPool(entry);
  if (IndexOf(id) == pool_constants_.size()) {
    const Opcode load = size == 4 ? kMovssRM : size == 8 ? kMovsdRM : kMovapsRM;
    const Address address = Memory::At(Anchor::kPool, IndexOf(id), 0, MemorySpace::kPool).address;
    pool_constants_.Add(
        NewConstant(NewXmm(size), {.opcode = load, .size = size, .address = address}));
  }
  return pool_constants_[id];
}

VReg Context::AddressConstant(const Memory& memory) {
  return NewConstant(NewGpr(8), {.opcode = kLeaRM, .size = 8, .address = memory.address});
}

}  // namespace floe::x86_64
