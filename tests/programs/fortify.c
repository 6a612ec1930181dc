/* Each of glibc's checked functions aborts on an overflow, and on nothing less. It prints those that do otherwise. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sigjmp_buf caught;
static char global[8];
static char *volatile sink;
static volatile size_t eight = 8;

static void on_abort(int number) { siglongjmp(caught, number); }

/* A string that takes `size` bytes. */
static const char *text(size_t size) { return "0123456789" + 11 - size; }

#define CASES(X) \
  X(memcpy_to_stack, char b[8]; memcpy(b, text(size), size); sink = b) \
  X(memmove_at_offset, char b[12]; memmove(b + 4, text(size), size); sink = b) \
  X(memset_of_global, memset(global, 1, size)) \
  X(strcpy_to_stack, char b[8]; strcpy(b, text(size)); sink = b) \
  X(strncpy_to_heap, char *b = malloc(8); strncpy(b, "a", size); sink = b) \
  X(strcat_to_stack, char b[8] = ""; strcat(b, text(size)); sink = b) \
  X(sprintf_to_stack, char b[8]; sprintf(b, "%s", text(size)); sink = b) \
  X(snprintf_to_global, snprintf(global, size, "%d", 1)) \
  DYNAMIC_CASES(X)

#if __USE_FORTIFY_LEVEL > 2
#define DYNAMIC_CASES(X) \
  X(memset_of_heap, char *b = malloc(eight); memset(b, 1, size); sink = b) \
  X(strcpy_to_array, char b[eight]; strcpy(b, text(size)); sink = b)
#else
#define DYNAMIC_CASES(X)
#endif

#define DEFINE(name, ...) static void name(size_t size) { __VA_ARGS__; }
CASES(DEFINE)

static void check(const char *name, void (*write)(size_t)) {
  if (sigsetjmp(caught, 1)) return (void)printf("%s aborts too soon\n", name);
  write(eight);
  if (sigsetjmp(caught, 1)) return;
  write(eight + 1);
  printf("%s overflows\n", name);
}

int main(void) {
  signal(SIGABRT, on_abort);
#define CHECK(name, ...) check(#name, name);
  CASES(CHECK)
}
