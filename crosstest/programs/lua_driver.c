// Runs a Lua file, with the standard libraries and the global SCALE.
#include <stdio.h>
#include <stdlib.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s SCALE FILE.lua\n", argv[0]);
    return 2;
  }
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  lua_pushinteger(state, atoi(argv[1]));
  lua_setglobal(state, "SCALE");
  if (luaL_dofile(state, argv[2])) {
    fprintf(stderr, "%s\n", lua_tostring(state, -1));
    return 1;
  }
  lua_close(state);
  return 0;
}
