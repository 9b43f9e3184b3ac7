// sqrt sets errno for a negative argument, and for no other.

#include <errno.h>
#include <math.h>

static volatile double arguments[] = {4, 0, -0.0, INFINITY, NAN, -1, -INFINITY, 2.25};
static const double kRoots[] = {2, 0, -0.0, INFINITY, NAN, NAN, NAN, 1.5};

static int Differs(double x, double y) {
  return isnan(y) ? !isnan(x) : x != y || !signbit(x) != !signbit(y);
}

__attribute__((noinline)) static double Last(double x) { return sqrt(x); }

int main(void) {
  for (unsigned i = 0; i < sizeof kRoots / sizeof *kRoots; ++i) {
    const double x = arguments[i];
    const int error = x < 0 ? EDOM : 0;
    errno = 0;
    if (Differs(sqrt(x), kRoots[i]) || errno != error) return 1;
    errno = 0;
    if (Differs(sqrtf((float)x), kRoots[i]) || errno != error) return 2;
    errno = 0;
    if (Differs(Last(x), kRoots[i]) || errno != error) return 3;
  }
  return 0;
}
