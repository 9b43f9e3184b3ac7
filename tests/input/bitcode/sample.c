// A little of all that C compilers emit. It needs no headers, so any target can compile it.

typedef int Lanes __attribute__((vector_size(16)));
struct Big {
  long words[9];
  struct Big* next;
};

int print(const char* format, ...);
_Noreturn void fail(void);

static const char* const kNames[] = {"zero", "one", "two", "three"};
struct Big ring = {{1, 2, 3}, &ring};
_Thread_local int counts[4];
_Atomic long long total;

const char* name(unsigned i) { return kNames[i & 3]; }

long sum(struct Big big, int n) {
  long copy[n + 1], result = 0;
  for (int i = 0; i < n; ++i) copy[i] = big.words[i] * ring.words[2];
  for (int i = 0; i < n; ++i) result += copy[i] >> i;
  return result;
}

struct Big doubled(const struct Big* big) {
  struct Big result = *big;
  if (__builtin_expect(__builtin_mul_overflow(big->words[0], 2, &result.words[0]), 0)) fail();
  return result;
}

int interpret(const unsigned char* code) {
  static const void* const kSteps[] = {&&add, &&twice, &&stop};
  int value = 0;
  goto* kSteps[*code++];
add:
  value += *code++;
  goto* kSteps[*code++];
twice:
  value *= 2;
  goto* kSteps[*code++];
stop:
  return value;
}

void report(int kind, long double x) {
  long long expected = kind;
  switch (kind) {
    case 1: print("%Lf", x * 1.5L); break;
    case 70: ++counts[2]; break;
    case -5: __c11_atomic_compare_exchange_strong(&total, &expected, 1, 5, 2); break;
    default: total += kind;
  }
}

Lanes mix(Lanes a, int b) { return __builtin_shufflevector(a + b, a, 7, 1, -1, 4); }
