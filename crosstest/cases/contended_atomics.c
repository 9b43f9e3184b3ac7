// Checks that atomic updates of 1 to 8 bytes lose nothing when threads contend, that an update
// leaves its neighbours alone, and that 8 bytes are never seen half written.
#include <pthread.h>
#include <stdint.h>

enum { kThreads = 4, kRounds = 20001 };
static const uint64_t kBothHalves = 0x100000001;

static struct {
  uint8_t byte, neighbour;
  uint16_t half;
  uint32_t word;
  uint64_t added, swapped;
} shared = {.neighbour = 0x5a};

static void* Contend(void* torn) {
  for (int round = 0; round < kRounds; ++round) {
    __atomic_fetch_add(&shared.byte, 1, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&shared.half, 3, __ATOMIC_ACQ_REL);
    __atomic_fetch_add(&shared.word, 5, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&shared.added, 0xffffffff, __ATOMIC_RELEASE);
    uint64_t old = __atomic_load_n(&shared.swapped, __ATOMIC_ACQUIRE);
    do {
      if (old >> 32 != (uint32_t)old) *(int*)torn = 1;
    } while (!__atomic_compare_exchange_n(&shared.swapped, &old, old + kBothHalves, 0,
                                          __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  }
  return 0;
}

int main(void) {
  pthread_t threads[kThreads];
  int torn[kThreads] = {0};
  for (int i = 0; i < kThreads; ++i) {
    if (pthread_create(&threads[i], 0, Contend, &torn[i]) != 0) return 1;
  }
  for (int i = 0; i < kThreads; ++i) {
    if (pthread_join(threads[i], 0) != 0 || torn[i]) return 2;
  }
  const uint64_t total = kThreads * kRounds;
  if (shared.byte != (uint8_t)total || shared.neighbour != 0x5a) return 3;
  if (shared.half != (uint16_t)(-3 * total) || shared.word != 5 * total) return 4;
  return shared.added == total * 0xffffffff && shared.swapped == total * kBothHalves ? 0 : 5;
}
