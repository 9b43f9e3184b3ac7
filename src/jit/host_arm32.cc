#ifdef __arm__

#include <dlfcn.h>

#include <cstring>
#include <initializer_list>
#include <map>
#include <mutex>

#include "src/jit/host.h"
#include "src/jit/pages.h"
#include "src/target/arm32/target.h"

extern "C" {
void __gnu_h2f_ieee();
void __gnu_f2h_ieee();
void __gnu_d2h_ieee();

void floe_keep_gate();
}

// The gate is in ip. r4 only keeps the stack aligned.
asm(R"(
  .pushsection .text
  .arm
  .balign 4
  .type floe_keep_gate, %function
floe_keep_gate:
  .fnstart
  .save {r0-r4, lr}
  push {r0-r4, lr}
  .vsave {d0-d7}
  vpush {d0-d7}
  mov r0, ip
  ldr r1, [ip, #4]
  blx r1
  mov ip, r0
  vpop {d0-d7}
  pop {r0-r4, lr}
  bx ip
  .fnend
  .size floe_keep_gate, . - floe_keep_gate
  .popsection
)");

namespace floe::host {
namespace {

constexpr size_t kIndexEntryBytes = 8;

void Write(uint8_t* stub, std::initializer_list<uint32_t> words) {
  std::memcpy(stub, words.begin(), words.size() * sizeof(uint32_t));
}

// The process's, as the unwinder is. It is never destroyed, since threads may outlive main.
struct UnwindIndexes {
  static UnwindIndexes& Get() {
    static auto* const indexes = new UnwindIndexes;
    return *indexes;
  }

  struct Entry {
    uintptr_t start;
    std::span<const uint8_t> index;
  };
  std::mutex mutex;
  std::map<uintptr_t, Entry> by_end;
};

}  // namespace

const Target& target() { return arm32::kTarget; }

uintptr_t GateKeeper() { return AddressOf(floe_keep_gate); }

void WriteJump(uint8_t* stub, uintptr_t destination) {
  Write(stub, {0xe51ff004, destination});  // ldr pc, [pc, #-4]
}

void WriteJumpThrough(uint8_t* stub, const Gate& gate) {
  Write(stub, {0xe59fc000, 0xe59cf000, AddressOf(&gate)});  // ldr ip, [pc]; ldr pc, [ip]
}

void WriteSetArgument(uint8_t* stub, unsigned position, uintptr_t value) {
  Write(stub, {0xe59f0000 | position << 12, 0xea000001, value});  // ldr rN, [pc]; b past the stub
}

void RegisterUnwinding(std::span<const uint8_t> code, std::span<const uint8_t> index) {
  UnwindIndexes& indexes = UnwindIndexes::Get();
  const std::lock_guard guard(indexes.mutex);
  indexes.by_end[AddressOf(code.data()) + code.size()] = {AddressOf(code.data()), index};
}

void ForgetUnwinding(std::span<const uint8_t> code, std::span<const uint8_t> /*index*/) {
  UnwindIndexes& indexes = UnwindIndexes::Get();
  const std::lock_guard guard(indexes.mutex);
  indexes.by_end.erase(AddressOf(code.data()) + code.size());
}

uintptr_t FindStaticRoutine(std::string_view name) {
  if (name == "__gnu_h2f_ieee") return AddressOf(__gnu_h2f_ieee);
  if (name == "__gnu_f2h_ieee") return AddressOf(__gnu_f2h_ieee);
  return name == "__gnu_d2h_ieee" ? AddressOf(__gnu_d2h_ieee) : 0;
}

// ARM's libgcc has no __register_frame. It asks this function for each frame's index instead, so
// this one stands in front of the C library's.
extern "C" [[gnu::visibility("default")]] const void* __gnu_Unwind_Find_exidx(uintptr_t pc,
                                                                              int* count) {
  UnwindIndexes& indexes = UnwindIndexes::Get();
  std::unique_lock lock(indexes.mutex);
  const auto found = indexes.by_end.upper_bound(pc);
  if (found != indexes.by_end.end() && found->second.start <= pc) {
    *count = found->second.index.size() / kIndexEntryBytes;
    return found->second.index.data();
  }
  lock.unlock();
  static const auto next = reinterpret_cast<decltype(&__gnu_Unwind_Find_exidx)>(
      dlsym(RTLD_NEXT, "__gnu_Unwind_Find_exidx"));
  return next(pc, count);
}

}  // namespace floe::host

#endif  // __arm__
