// gold turns a load from the global offset table into a 32-bit distance, however far that is.
// Flags: -mcmodel=medium
// Link: -fuse-ld=gold
#define HUGE (3L << 30)
static volatile char first[HUGE], second[HUGE];

int main(void) {
  first[1] = 1, second[1] = 2;
  return first[1] + second[1] != 3;
}
