// Checks 16-byte atomics under contention, without libatomic.
#include <pthread.h>
typedef unsigned __int128 Wide;
#define CX16 __attribute__((target("cx16")))
enum { kRounds = 20000 };
static const Wide kStep = ((Wide)1 << 64) + 1;
Wide counter;
CX16 static void *count(void *unused) {
  for (int i = 0; i < kRounds; i++) __sync_fetch_and_add(&counter, kStep);
  return unused;
}
CX16 int main(void) {
  pthread_t other;
  if (pthread_create(&other, 0, count, 0)) return 1;
  count(0);
  pthread_join(other, 0);
  const Wide total = 2 * kRounds * kStep;
  if (__sync_val_compare_and_swap(&counter, total + 1, 0) != total || counter != total) return 2;
  if (!__sync_bool_compare_and_swap(&counter, total, kStep << 3)) return 3;
  if (__sync_lock_test_and_set(&counter, kStep) != kStep << 3) return 4;
  return __sync_nand_and_fetch(&counter, 3) != ~(Wide)1 ? 5 : 0;
}
