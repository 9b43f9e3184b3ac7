// Checks that an x87 result is popped only where the call returns, and that the long doubles that
// live across a throw survive it.
#define NI __attribute__((noinline))
NI long double Third(int n) {
  if (n % 2 != 0) throw n;
  return n / 3.0L;
}
int main() {
  volatile int rounds = 40;
  long double total = 0;
  for (int n = 0; n < 3 * rounds; n += 3) {
    try {
      Third(n + n);
      total += Third(n);
    } catch (int thrown) {
      const int third = thrown / 3;
      total += third;
    }
  }
  return total != 780;
}
