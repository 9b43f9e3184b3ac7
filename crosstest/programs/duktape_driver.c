// Runs a JavaScript file, with the globals SCALE and print.
#include <stdio.h>
#include <stdlib.h>

#include "duktape.h"

static duk_ret_t Print(duk_context* context) {
  puts(duk_to_string(context, 0));
  return 0;
}

int main(int argc, char** argv) {
  FILE* file = argc == 3 ? fopen(argv[2], "r") : NULL;
  char* script = NULL;
  size_t capacity = 0;
  if (!file || getdelim(&script, &capacity, '\0', file) < 0) {
    fprintf(stderr, "usage: %s SCALE FILE.js\n", argv[0]);
    return 2;
  }
  duk_context* context = duk_create_heap_default();
  duk_push_int(context, atoi(argv[1]));
  duk_put_global_string(context, "SCALE");
  duk_push_c_function(context, Print, 1);
  duk_put_global_string(context, "print");
  if (duk_peval_string(context, script) != 0) {
    fprintf(stderr, "%s\n", duk_safe_to_stacktrace(context, -1));
    return 1;
  }
  duk_destroy_heap(context);
  free(script);
  return fclose(file);
}
