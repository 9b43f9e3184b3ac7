// #pragma clang section places each definition by the kind of storage that it needs.
// Sections has: (?s)(?=.*my_bss +NOBITS)(?=.*my_text +PROGBITS[^\n]* AX )
#pragma clang section text = "my_text" data = "my_data" bss = "my_bss"
#pragma clang section rodata = "my_rodata" relro = "my_relro"
int changes = 1, zeros[1000];
const int number = 2;
const int* const address = &number;
_Thread_local int own = 3;
__attribute__((section("my_choice"))) int chosen = 4;
int function(void) { return own; }
#pragma clang section text = "" data = "" bss = "" rodata = "" relro = ""

extern char __start_my_text[], __start_my_data[], __start_my_bss[], __start_my_rodata[],
    __start_my_relro[], __start_my_choice[];
const void* volatile places[][2] = {{function, __start_my_text},  {&changes, __start_my_data},
                                    {zeros, __start_my_bss},      {&number, __start_my_rodata},
                                    {&address, __start_my_relro}, {&chosen, __start_my_choice}};

int main(void) {
  int wrong = function() != 3;
  for (int i = 0; i < 6; ++i) wrong |= (places[i][0] != places[i][1]) << (i + 1);
  return wrong;
}
