// The guest that main.cc measures.

int echo(int x);

int add(int x) {
  static int total;
  return total += x;
}

void call_host(int count) {
  while (count-- > 0) echo(count);
}
