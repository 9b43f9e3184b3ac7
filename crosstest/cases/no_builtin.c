// Under -fno-builtin, a function named sqrt or bcmp is not the C library's.
// Flags: -fno-builtin

double sqrt(double x);
int bcmp(const void* a, const void* b, __SIZE_TYPE__ size);

#ifdef PEER
double sqrt(double x) { return x + 1; }
int bcmp(const void* a, const void* b, __SIZE_TYPE__ size) { return a == b ? size : 0; }
#else
static volatile double argument = 9;
static int word;

int main(void) { return sqrt(argument) != 10 || bcmp(&word, &word, sizeof word) != sizeof word; }
#endif
