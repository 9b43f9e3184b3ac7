// Checks that values which are live across __builtin_setjmp are intact after __builtin_longjmp.
#define NI __attribute__((noinline))

static void *builtin_buffer[5];
static volatile long source;
NI static long next(void) { return source++; }
NI static void builtin_leave(void) { __builtin_longjmp(builtin_buffer, 1); }
#define TEN(M) M(0) M(1) M(2) M(3) M(4) M(5) M(6) M(7) M(8) M(9)
#define EARLY(i) const long early##i = next();
#define LATE(i) const long late##i = next();
#define IS_INTACT(i) &&early##i == i
#define USE(i) source += late##i;
// The early values are dead on the path that jumps, so the late ones could take their places.
NI static int intact_after_builtin_longjmp(void) {
  TEN(EARLY)
  if (__builtin_setjmp(builtin_buffer)) return 1 TEN(IS_INTACT);
  TEN(LATE)
  next();
  TEN(USE)
  builtin_leave();
  return 0;
}

int main(void) { return !intact_after_builtin_longjmp(); }
