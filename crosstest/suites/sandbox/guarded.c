// Needs each kind of guard: it accesses memory, calls through a pointer and jumps through a table.
void (*volatile callback)(void);
volatile int cells[8];

int main(int argc, char** argv) {
  switch (argc) {
    case 0: cells[1] = 3; break;
    case 1: cells[2] += 5; break;
    case 2: callback(); break;
    case 3: cells[3] *= 7; break;
    case 4: cells[4] ^= cells[5]; break;
    case 5: cells[6] = argv[1][0]; break;
    case 6: cells[7] <<= 2; break;
    case 7: cells[0] /= 9; break;
  }
  return cells[0];
}
