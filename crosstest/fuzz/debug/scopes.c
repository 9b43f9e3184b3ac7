// A seed with blocks, inlining, pieces of variables and a global that is split.
struct pair {
  long first, second;
};
static struct pair kept;
_Thread_local int counter;
void use(long);

static inline long sum(struct pair pair) { return pair.first + pair.second; }

long run(int count, ...) {
  static const int step = 3;
  char sized[count];
  for (int i = 0; i < count; i += step) {
    struct pair pair = {i, kept.first++};
    use(sum(pair) + (long)sized);
  }
done:
  return kept.second += ++counter;
}
