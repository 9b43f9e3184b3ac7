// Code for an executable finds its own thread-local variables at fixed offsets, and those of other
// objects through the global offset table.
// Flags: -fPIE

#ifdef PEER
__thread long long theirs[2] = {3, 4};
extern __thread int ours;
int read_ours(void) { return ours; }
#else
#include <pthread.h>

extern __thread long long theirs[2];
__thread int ours = 1;
static __thread volatile char zeros[5000];
int read_ours(void);

static void* check(void* unused) {
  if (ours != 1 || theirs[1] != 4 || zeros[4999] != 0) return &ours;
  ours = theirs[1] = zeros[4999] = 7;
  return read_ours() == 7 ? unused : &ours;
}

int main(void) {
  pthread_t thread;
  void* failure = check(0);
  if (failure) return 1;
  pthread_create(&thread, 0, check, 0);
  pthread_join(thread, &failure);
  return failure != 0;
}
#endif
