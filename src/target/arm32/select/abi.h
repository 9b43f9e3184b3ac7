// Where the AAPCS puts arguments and results. Callers and callees share this.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_ABI_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_ABI_H_

#include <cstdint>
#include <span>

#include "src/ir/attributes.h"
#include "src/ir/cfg.h"
#include "src/support/id.h"
#include "src/target/arm32/isa/registers.h"

namespace floe::arm32 {

inline constexpr int32_t kCoreArgBytes = 16;

// A VFP register or, without one, an offset among the stack arguments. r0 to r3 count as the four
// words below those, so that an argument which is split between them is still one run of bytes.
struct ArgLocation {
  bool starts_in_core() const { return offset < 0; }

  Reg vfp = kNo<Reg>;
  int32_t offset = 0;
};

constexpr Reg CoreRegisterAt(int32_t offset) { return R((offset + kCoreArgBytes) / 4); }

// Hands out locations, to one argument or result after another.
class ArgAssigner {
 public:
  ArgAssigner() = default;
  // Variadic functions follow the base standard, which has no VFP registers.
  explicit ArgAssigner(const Signature& signature)
      : uses_vfp_(!signature.is_variadic && signature.convention == CallingConvention::kC) {}

  // For a part of a result, or an argument that has no attributes.
  ArgLocation Next(Type type);
  void AssignAll(const Cfg& cfg, std::span<const Value> arguments, const Signature& signature,
                 Vector<ArgLocation>& locations);

  bool uses_vfp() const { return uses_vfp_; }
  uint64_t stack_bytes() const { return stack_bytes_; }
  // Where one more word would go.
  int32_t next_offset() const { return core_ < 0 ? core_ : static_cast<int32_t>(stack_bytes_); }

 private:
  ArgLocation InVfp(Type member, uint32_t count, unsigned align_log2);
  ArgLocation InCore(uint64_t size, unsigned align_log2);
  ArgLocation OnStack(uint64_t size, unsigned align_log2);

  bool uses_vfp_ = true;
  uint32_t free_singles_ = 0xffff;
  int32_t core_ = -kCoreArgBytes;
  uint64_t stack_bytes_ = 0;
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_ABI_H_
