// Under -mno-unaligned-access, a packed field is reached a byte at a time, and has the same value.
// Flags: -mno-unaligned-access
// Text lacks: (?s)\n(sum|fill):((?!\.fnend).)*\t(v?ldr|v?str)[hd]? [^\n]*\[(?!sp|r11|pc)
typedef struct __attribute__((packed)) {
  char pad;
  short half;
  int word;
  long long pair;
  float single;
  double real;
} Packed;

__attribute__((noinline)) void fill(Packed* p, int n) {
  p->half = n, p->word = n * 70000, p->pair = n * 5000000000LL, p->single = n, p->real = n;
}

__attribute__((noinline)) long long sum(Packed* to, const Packed* from) {
  *to = *from;
  const volatile Packed* p = to;
  return p->half + p->word + p->pair + (int)p->single + (int)p->real;
}

int main(void) {
  static Packed a, b;
  fill(&a, -3);
  return sum(&b, &a) != -3 * 5000070003LL;
}
