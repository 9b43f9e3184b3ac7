// gdb: break walk
// gdb: continue
// gdb: backtrace
// gdb: print *list->next
// shows: {key = 2, color = kBlue, small = -3, wide = 1000, {as_float = 1.5, as_bits = 1069547520}
// gdb: ptype struct node
// gdb: ptype walk
// gdb: ptype sum
// gdb: next
// gdb: next
// gdb: next
// gdb: step
// gdb: backtrace
// shows: twice (x=1) at
// gdb: finish
// gdb: break stop
// gdb: continue
// gdb: up
// gdb: print squares
// shows: = {0, 1, 4}
// gdb: print *rows
// gdb: print sizeof *rows
// gdb: print total
// shows: = 77
// gdb: print calls
// gdb: print grid
// gdb: info address per_thread
// gdb natively: print per_thread
// shows natively: = 42
// gdb: print *operation
// gdb: print motto
// shows: = "floe"
// gdb: print lanes
// gdb: print (enum color)-1
// gdb: continue
// gdb: backtrace
// shows: far_frame (seed=5 '\005') at
// gdb: up 2
// gdb: info locals

enum color { kRed = -1, kGreen, kBlue = 7 };
typedef int lanes_t __attribute__((vector_size(16)));

struct node {
  int key;
  enum color color;
  int small : 3;
  unsigned wide : 13;
  union {
    float as_float;
    unsigned as_bits;
  };
  const struct node* next;
};

static char motto[] = "floe";
short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
_Thread_local int before_it = 1;
_Thread_local long long per_thread = 41;
lanes_t lanes = {1, 2, 3, 4};

void stop(void) {}

static int twice(int x) { return 2 * x; }
int (*operation)(int) = twice;

int sum(int count, ...) { return count; }

int walk(const struct node* list, int count) {
  static int calls = 10;
  int total = 0;
  ++calls;
  for (; list != 0; list = list->next) {
    total += twice(list->key);
  }
  {
    int total = 77;
    int squares[count];
    for (int i = 0; i < count; ++i) squares[i] = i * i;
    const int(*rows)[count] = &squares;
    stop();
  }
  return total;
}

int far_frame(char seed) {
  volatile char pages[20000];
  pages[0] = seed;
  stop();
  return pages[0];
}

int main(void) {
  struct node second = {2, kBlue, -3, 1000, {1.5F}, 0};
  struct node first = {1, kRed, 1, 1, {0}, &second};
  per_thread += operation(1) - 1;
  int total = walk(&first, 3);
  return total + far_frame(5) - sum(11, motto);
}
