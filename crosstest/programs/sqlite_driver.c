// Runs a file of SQL against an in-memory database, and prints every row of every result.
// The SQL reads its size from the function scale().
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

static void Scale(sqlite3_context* context, int count, sqlite3_value** values) {
  sqlite3_result_int(context, *(const int*)sqlite3_user_data(context));
}

static int PrintRow(void* unused, int count, char** values, char** names) {
  for (int i = 0; i < count; ++i) {
    printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
  }
  return 0;
}

int main(int argc, char** argv) {
  FILE* file = argc == 3 ? fopen(argv[2], "r") : NULL;
  char* sql = NULL;
  size_t capacity = 0;
  if (!file || getdelim(&sql, &capacity, '\0', file) < 0) {
    fprintf(stderr, "usage: %s SCALE FILE.sql\n", argv[0]);
    return 2;
  }
  int scale = atoi(argv[1]);
  sqlite3* db;
  if (sqlite3_open(":memory:", &db) != SQLITE_OK ||
      sqlite3_create_function(db, "scale", 0, SQLITE_UTF8 | SQLITE_DETERMINISTIC, &scale, Scale,
                              NULL, NULL) != SQLITE_OK ||
      sqlite3_exec(db, sql, PrintRow, NULL, NULL) != SQLITE_OK) {
    fprintf(stderr, "%s\n", sqlite3_errmsg(db));
    return 1;
  }
  free(sql);
  fclose(file);
  return sqlite3_close(db);
}
