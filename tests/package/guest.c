// The bitcode that whole_api.cc translates, adds to a JIT and runs in the sandbox.

int ask_the_host_a_question(int number);
int puts(const char* text);
void exit(int code);

int relay(int number) { return ask_the_host_a_question(number) + 1; }
int divide_a_hundred_by(int number) { return 100 / number; }

void leave(void) {
  puts("a line that is too long for a short string");
  exit(-7);
}
