// Under -fno-builtin, a function named sqrt is not the C library's.
// Flags: -fno-builtin

double sqrt(double x);

#ifdef PEER
double sqrt(double x) { return x + 1; }
#else
static volatile double argument = 9;

int main(void) { return sqrt(argument) != 10; }
#endif
