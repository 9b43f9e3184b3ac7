// Under -mcmodel=medium, large variables lie apart from the code, whoever defines them.
// Flags: -mcmodel=medium -fcommon
// Peer: -mcmodel=medium
// Sections has: (?s)(?=.*\.lbss +NOBITS[^\n]* WAl )(?=.*\.ldata )(?=.*\.lrodata )
#define HUGE (3L << 30)
extern volatile char theirs[HUGE];

#ifdef PEER
volatile char theirs[HUGE];
#else
static volatile char first[HUGE], second[HUGE];
volatile char common[HUGE], filled[100000] = {7};
const char fixed[100000] = {9};
volatile int small;

int main(void) {
  first[HUGE - 1] = 1, second[5] = 2, theirs[5] = 3, common[HUGE - 1] = 4;
  const int written = first[HUGE - 1] + second[5] + theirs[5] + common[HUGE - 1];
  return written != 10 || filled[small] != 7 || fixed[small] != 9;
}
#endif
