// Empty templates, which hide values from the optimiser. Each value must come through unchanged.

typedef int Vector __attribute__((vector_size(16)));
typedef struct {
  long a[9];
} Large;
typedef struct {
  char a[3];
} Odd;

#define CHECK(holds) \
  if (!(holds)) return __LINE__

#define HIDE(Type, constraint, value)     \
  {                                       \
    Type x = value;                       \
    __asm__ volatile("" : constraint(x)); \
    CHECK(x == (Type)(value));            \
  }
#define HIDE_NUMBERS(constraint)                  \
  HIDE(_Bool, constraint, 1)                      \
  HIDE(signed char, constraint, -3)               \
  HIDE(unsigned short, constraint, 65000)         \
  HIDE(int, constraint, -70000)                   \
  HIDE(long long, constraint, 0x123456789abcdef0) \
  HIDE(float, constraint, 1.5f)                   \
  HIDE(double, constraint, -2.25)

static volatile int one = 1;
static int global;

static int numbers(void) {
  HIDE_NUMBERS("+r")
  HIDE_NUMBERS("+&r")
  HIDE_NUMBERS("+m")
  HIDE_NUMBERS("+g")
  HIDE_NUMBERS("+rm")
  return 0;
}

static int composites(void) {
  Large large = {{1, 2, 3, 4, 5, 6, 7, 8, 9}};
  Odd odd = {{1, 2, 3}};
  Vector vector = {1, 2, 3, one};
  __asm__("" : "+m"(large), "+m"(odd), "+m"(vector));
  CHECK(large.a[8] == 9 && odd.a[2] == 3 && vector[1] == 2 && vector[3] == 1);
  return 0;
}

static int ties(void) {
  int a, b, seven = 7 * one;
  long long c;
  __asm__("" : "=r"(a), "=r"(b), "=r"(c) : "1"(seven), "0"(9), "2"(-5LL));
  CHECK(a == 9 && b == 7 && c == -5 && seven == 7);
  __asm__("" : "=r"(a), "=r"(b) : "0"(seven), "1"(seven));
  CHECK(a == 7 && b == 7);
  __asm__("" : "=g"(global) : "0"(a + 1));
  CHECK(global == 8);
  // The store is as wide as the output, not as its input.
  char bytes[4] = {1, 2, 3, 4};
  __asm__("" : "=g"(bytes[0]) : "0"(0x7f7f7f00 + seven));
  CHECK(bytes[0] == 7 && bytes[1] == 2);
  __asm__("" : "+r,m"(a) : : "memory");
  __asm__("" : "+m,r"(b) : : "memory", "cc");
  CHECK(a == 7 && b == 7);
  return 0;
}

static int more_operands_than_registers(void) {
  int v[14];
  for (int i = 0; i < 14; ++i) v[i] = i * one;
#define SEVEN(c, i) \
  c(v[i]), c(v[i + 1]), c(v[i + 2]), c(v[i + 3]), c(v[i + 4]), c(v[i + 5]), c(v[i + 6])
  __asm__ volatile("" : : SEVEN("g", 0), SEVEN("g", 7), SEVEN("X", 0), "i"(5), "n"(6));
  __asm__ volatile("" : SEVEN("+g", 0), SEVEN("+m", 7));
  for (int i = 0; i < 14; ++i) CHECK(v[i] == i);
  return 0;
}

static int padding(void) {
  int sum = 0;
  for (int i = 0; i < 10 * one; ++i) {
    __asm__ volatile(".p2align 5\n\tnop /* pads */\n\t.p2align 4,,7");
    __asm__ volatile("/* %0 */" : : "r"(sum));
    sum += i;
  }
  CHECK(sum == 45);
  return 0;
}

__asm__("/* Only a comment. */\n");

int main(void) {
  return numbers() || composites() || ties() || more_operands_than_registers() || padding();
}
