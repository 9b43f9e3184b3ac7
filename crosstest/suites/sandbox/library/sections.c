// The arrays of constructors and destructors, and the bounds of named sections.
#include "check.h"

#define IN(name) __attribute__((used, section(name)))
// Without the alignment, a longer array would leave a gap before it.
#define ARRAY_IN(name) IN(name) __attribute__((aligned(sizeof(void*))))
#define SAYS(name) \
  static void name(void) { puts(#name); }
#define ENTRY(name, section) \
  SAYS(name)                 \
  IN(section) static void (*name##Entry)(void) = name

static void Arguments(int count, char** arguments, char** environment) {
  printf("%d argument, then %p and %d\n", count, arguments[count], environment != NULL);
}
SAYS(First)
SAYS(Second)

IN(".init_array") static void (*arguments_entry)(int, char**, char**) = Arguments;
ENTRY(Init300, ".init_array.00300");
ENTRY(Init200, ".init_array.200");
ENTRY(Preinit, ".preinit_array");
ARRAY_IN(".init_array.00400") static void (*pair[])(void) = {First, Second};
ARRAY_IN(".ctors.65035") static void (*older_pair[])(void) = {First, Second};
ENTRY(Fini200, ".fini_array.00200");
ENTRY(Fini, ".fini_array");
ENTRY(Dtors500, ".dtors.65035");
ARRAY_IN(".fini_array.00400") static void (*last_pair[])(void) = {First, Second};

__attribute__((constructor(250))) SAYS(Constructor250);
__attribute__((constructor)) SAYS(Constructor);
__attribute__((destructor(250))) SAYS(Destructor250);
__attribute__((destructor)) SAYS(Destructor);

IN("numbers") static int one = 1;
IN("letters") static const char letter = 'a';
int between = 100;
IN("numbers") static int none[0];
IN("numbers") static int more[] = {2, 3};
IN("letters") static const char others[] = {'b', 'c'};
IN("special") static int Inside(void) { return 1; }
static int Outside(void) { return 2; }

extern int __start_numbers[], __stop_numbers[];
extern const char __start_letters[], __stop_letters[], __start_special[], __stop_special[];
extern char __start_absent[] __attribute__((weak));
extern void (*__preinit_array_start[])(void), (*__preinit_array_end[])(void);

static int IsSpecial(int (*volatile function)(void)) {
  return (uintptr_t)function >= (uintptr_t)__start_special &&
         (uintptr_t)function < (uintptr_t)__stop_special;
}

int main(void) {
  for (const int* at = __start_numbers; at != __stop_numbers; ++at) printf("%d ", *at);
  printf("%.*s\n", (int)(__stop_letters - __start_letters), __start_letters);
  printf("%d %d %d\n", IsSpecial(Inside), IsSpecial(Outside), __start_absent == NULL);
  for (void (**at)(void) = __preinit_array_start; at != __preinit_array_end; ++at) (*at)();
  return 0;
}
