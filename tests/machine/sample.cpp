// Has each thing that the text form of machine code must carry.

extern "C" {
int Opaque(int, ...);
int Jump(void*) __attribute__((returns_twice));
extern int odd_name asm("an \"odd\" name");
}
extern thread_local int far_local;
static thread_local int near_local;

struct Big {
  long long words[20];
};
struct Guard {
  ~Guard();
};
Big Pass(Big);

int Symbols(int x) { return Opaque(odd_name, "text", far_local, near_local += x, 1.25); }

int Table(int x, int* p) {
  switch (x) {
    case 0: return p[1];
    case 1: return Opaque(x) + 1;
    case 2: return p[x] * 3;
    case 3: return *p / x;
    case 5: return *p >> p[2];
    case 6: __builtin_trap();
    default: return __builtin_expect(x > 100, 0) ? Opaque(7) : 0;
  }
}

int Interpret(const unsigned char* code) {
  static const void* const kLabels[] = {&&add, &&twice, &&stop};
  int value = 0;
add:
  ++value;
  goto* kLabels[*code++];
twice:
  value = Opaque(value, &&stop);
  goto* kLabels[*code++];
stop:
  return value;
}

int Catch(int x) {
  try {
    const Guard guard;
    return Opaque(x) + Opaque(x + 1);
  } catch (int thrown) {
    return thrown + x;
  } catch (...) {
    return x;
  }
}

long long Frames(int n, Big big, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, big);
  alignas(64) char aligned[64];
  if (Jump(aligned) != 0) Opaque(n, __builtin_alloca(n), list);
  const long long divisor = __builtin_va_arg(list, long long);
  __builtin_va_end(list);
  return Pass(big).words[n] / divisor;
}

int Spills(volatile int* p, int n) {
  int sums[20] = {};
  for (int i = 0; i < n; ++i) {
#pragma unroll
    for (int& sum : sums) sum += Opaque(*p);
  }
  int all = 0;
#pragma unroll
  for (const int sum : sums) all = all * 31 + sum;
  return all;
}

void Vectors(float* __restrict out, const short* in, int n) {
  for (int i = 0; i < n; ++i) out[i] = in[i] > 3 ? in[i] * 0.75F : out[i] + 2;
}

long double Wide(long double x, unsigned long long y) { return x * y + __builtin_fmod(x, 3); }

long long Atomics(int* p, long long* q) {
  return __atomic_fetch_nand(p, 6, __ATOMIC_SEQ_CST) + __atomic_exchange_n(q, 1, __ATOMIC_ACQUIRE);
}

int Assembly(int x, int y) {
#ifdef __arm__
  asm("nop\n nop" : "+r"(x) : "r"(y) : "r4");
#else
  asm("bswap %0\n nop" : "+r"(x) : "r"(y) : "rbx");
#endif
  asm("" : "+r"(y));
  return x + y;
}
