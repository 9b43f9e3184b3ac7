// Takes powers, roots, common divisors and decimal digits of long integers.
#include <stdio.h>
#include <stdlib.h>

#include "corpus.h"
#include "tommath.h"

static void Check(mp_err error) {
  if (error != MP_OKAY) exit(1);
}

static void Report(const mp_int* number) {
  char digits[4000];
  size_t size;
  Check(mp_to_radix(number, digits, sizeof digits, &size, 10));
  printf("%zu digits, %08x\n", size - 1, Hash(digits, size));
}

int main(int, char** argv) {
  mp_int base, power, modulus, result;
  Check(mp_init_multi(&base, &power, &modulus, &result, NULL));
  for (int round = 1; round <= atoi(argv[1]); ++round) {
    mp_set_u32(&base, 1000003 + 2 * round);
    Check(mp_expt_u32(&base, 500, &power));
    Check(mp_sqrt(&power, &result));
    Report(&result);
    Check(mp_2expt(&modulus, 700 + round % 16 * 40));
    Check(mp_sub_d(&modulus, round, &modulus));
    Check(mp_exptmod(&base, &result, &modulus, &result));
    Report(&result);
    Check(mp_gcd(&power, &modulus, &result));
    Report(&result);
  }
}
