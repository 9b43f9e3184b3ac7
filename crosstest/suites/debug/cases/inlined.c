// A store just past an array, below inlined calls. Each line on the way names its function.

static int* volatile escaped;

__attribute__((noinline)) void reach(volatile int* items, int i) {
  items[i] = 1;  // reach
}

static inline __attribute__((always_inline)) void inner(int* items, int i) {
  reach(items, i + 1);  // inner
  escaped = items;
}

static inline void middle(int* items, int i) {
  inner(items, 2 * i);  // middle
  escaped = items + 1;
}

int unused(int x) { return x * x; }

int main(int argc, char** argv) {
  int items[3];
  middle(items, argc);  // main
  return 0;
}
