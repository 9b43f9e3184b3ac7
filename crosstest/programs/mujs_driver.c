// Runs a JavaScript file, with the globals SCALE and print.
#include <stdio.h>
#include <stdlib.h>

#include "mujs.h"

// As much of Duktape's extensions as the workload needs.
static const char kPrelude[] =
    "function Float64Array(n) { var a = []; while (n--) a.push(0); return a; }"
    "function DataView() { this.getUint8 = Number; }"
    "var CBOR = {encode: JSON.stringify, decode: JSON.parse};"
    "String.prototype.repeat = function(n) { return new Array(n + 1).join(this); };";

static void Print(js_State* state) {
  puts(js_tostring(state, 1));
  js_pushundefined(state);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s SCALE FILE.js\n", argv[0]);
    return 2;
  }
  js_State* state = js_newstate(NULL, NULL, 0);
  js_pushnumber(state, atoi(argv[1]));
  js_setglobal(state, "SCALE");
  js_newcfunction(state, Print, "print", 1);
  js_setglobal(state, "print");
  const int status = js_dostring(state, kPrelude) || js_dofile(state, argv[2]);
  js_freestate(state);
  return status;
}
