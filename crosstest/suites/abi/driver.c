// Calls each compiler's callees from the other's callers, and prints the shapes that go wrong.
//
// A caller reads its arguments from `in`. The callee writes what it received to `out`, and the
// caller adds the result. The peer on its own gives what is expected.
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  const char* name;
  void (*caller)(void* callee);
  void* callee;
} Shape;

extern const Shape tested_shapes[], peer_shapes[];
_Alignas(64) unsigned char in[4096], out[4096];

static int Agree(const Shape* tested, const Shape* peer) {
  unsigned char expected[sizeof out];
  peer->caller(peer->callee);
  memcpy(expected, out, sizeof out);
  for (int tested_calls = 0; tested_calls < 2; ++tested_calls) {
    memset(out, 0, sizeof out);
    (tested_calls ? tested : peer)->caller((tested_calls ? peer : tested)->callee);
    if (memcmp(expected, out, sizeof out) != 0) return 0;
  }
  return 1;
}

int main(void) {
  // These bytes make no NaN, which a conversion might change.
  for (unsigned i = 0, noise = 1; i < sizeof in; ++i) in[i] = 1 + ((noise *= 69069) >> 16) % 59;
  for (int i = 0; peer_shapes[i].name != NULL; ++i) {
    // A disagreement about memory may well end in a fault.
    if (fork() == 0) _exit(!Agree(&tested_shapes[i], &peer_shapes[i]));
    int status;
    wait(&status);
    if (status != 0) dprintf(STDOUT_FILENO, "%s\n", peer_shapes[i].name);
  }
}
