// -ffixed-r9 leaves r9 to the program, even under -mcpu and with too few other registers.
// Flags: -ffixed-r9
// Floe: -mcpu=cortex-a15
int with_r9(int (*function)(void)), r9_changed(void);

#ifdef PEER
__asm__(
    ".text; .arm; .globl with_r9, r9_changed\n"
    ".type with_r9, %function; .type r9_changed, %function\n"
    "with_r9: push {r9, lr}; mov r9, #55; blx r0; pop {r9, pc}\n"
    "r9_changed: sub r0, r9, #55; bx lr");
#else
volatile int v[10];

static int crowded(void) {
  const int a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], f = v[5], g = v[6], h = v[7],
            i = v[8];
  const int result = r9_changed();
  v[0] = i, v[1] = h, v[2] = g, v[3] = f, v[4] = e, v[5] = d, v[6] = c, v[7] = b, v[8] = a;
  return result != 0;
}

int main(void) { return with_r9(crowded); }
#endif
