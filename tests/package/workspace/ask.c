#include <stdio.h>

int answer(int six);

int main(void) { printf("%d\n", answer(6)); }
