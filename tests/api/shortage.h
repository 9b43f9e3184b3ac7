// Makes each allocation of some work fail in turn.

#ifndef FLOE_TESTS_API_SHORTAGE_H_
#define FLOE_TESTS_API_SHORTAGE_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace floe {

class Shortage {
 public:
  // Runs `test` with the first allocation failing, then the second, until there are no more. It
  // does so twice: with only that allocation failing, and with all that follow it failing too.
  static void TryEach(absl::FunctionRef<void(Shortage&)> test);

  // Only the allocations of `work` count, and can fail.
  template <typename Work>
  auto During(Work work) {
    const Scope scope(*this);
    return work();
  }

  bool has_struck() const { return count_ > first_; }
  // Counts an allocation, and says whether it fails.
  bool Strikes() { return is_lasting_ ? count_++ >= first_ : count_++ == first_; }

 private:
  struct Scope {
    explicit Scope(Shortage& shortage);
    ~Scope();
  };

  Shortage(uint32_t first, bool is_lasting) : first_(first), is_lasting_(is_lasting) {}

  const uint32_t first_;
  const bool is_lasting_;
  uint32_t count_ = 0;
};

}  // namespace floe

#endif  // FLOE_TESTS_API_SHORTAGE_H_
