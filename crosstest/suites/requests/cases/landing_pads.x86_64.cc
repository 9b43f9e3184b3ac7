// The unwinder jumps to a landing pad, so under -fcf-protection that is marked too.
// Flags: -fcf-protection
// Text has: (?s)\nmain:.*endbr64.*endbr64.*__cxa_begin_catch
[[gnu::noinline]] void Throw() { throw 1; }

int main() {
  try {
    Throw();
  } catch (int) {
    return 0;
  }
  return 1;
}
