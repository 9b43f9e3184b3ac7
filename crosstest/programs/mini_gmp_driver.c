// Takes powers, roots, common divisors and decimal digits of long integers.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "corpus.h"
#include "mini-gmp.h"

static void Report(const mpz_t number) {
  char* digits = mpz_get_str(NULL, 10, number);
  printf("%zu digits, %08x\n", strlen(digits), Hash(digits, strlen(digits)));
  free(digits);
}

int main(int, char** argv) {
  mpz_t base, power, modulus, result;
  mpz_init(base);
  mpz_init(power);
  mpz_init(modulus);
  mpz_init(result);
  for (int round = 1; round <= atoi(argv[1]); ++round) {
    mpz_set_ui(base, 1000003 + 2 * round);
    mpz_pow_ui(power, base, 300);
    mpz_sqrt(result, power);
    Report(result);
    mpz_ui_pow_ui(modulus, 2, 700 + round % 16 * 40);
    mpz_sub_ui(modulus, modulus, round);
    mpz_powm(result, base, result, modulus);
    Report(result);
    mpz_gcd(result, power, modulus);
    Report(result);
  }
}
