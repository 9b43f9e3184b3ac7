// So little that compiling it takes only the compiler's start-up.
int Sum(const int* numbers, int count) { return count > 0 ? numbers[0] + numbers[count - 1] : 0; }
