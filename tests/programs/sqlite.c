/* SQLite, with a main that runs each line of the file named by its argument, and prints rows and errors. */
#define SQLITE_ENABLE_MATH_FUNCTIONS
#define SQLITE_OMIT_LOAD_EXTENSION
#include "sqlite3.c"

static int print_row(void *unused, int count, char **values, char **names) {
  for (int i = 0; i < count; i++) printf("%s%s", i ? "|" : "", values[i] ? values[i] : "NULL");
  return putchar('\n') == EOF;
}

int main(int argc, char **argv) {
  static char line[4096];
  sqlite3 *db;
  FILE *script = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!script || sqlite3_open(":memory:", &db) != SQLITE_OK) return 2;
  while (fgets(line, sizeof line, script)) {
    char *message;
    int code = sqlite3_exec(db, line, print_row, NULL, &message);
    if (code != SQLITE_OK) printf("error %d: %s\n", code, message);
    sqlite3_free(message);
  }
  return sqlite3_close(db);
}
