/* What __builtin_object_size and its dynamic form give once they are inlined. It prints each line that is wrong. */
#include <stdio.h>
#include <stdlib.h>

#define INLINE static inline __attribute__((always_inline))
#define UNKNOWN ((size_t)-1)
#define CHECK(size, expected) \
  if ((size) != (expected)) printf("line %d: %zu\n", __LINE__, size)

INLINE size_t most(void *p) { return __builtin_object_size(p, 0); }
INLINE size_t least(void *p) { return __builtin_object_size(p, 2); }
INLINE size_t dynamic(void *p) { return __builtin_dynamic_object_size(p, 0); }
INLINE char *choose(int first, char *a, char *b) { return first ? a : b; }
INLINE size_t most_of_choice(int first, char *a, char *b) { return most(choose(first, a, b)); }

char global[24];
_Thread_local char own[12];
__attribute__((weak)) char replaceable[16];
volatile int one = 1, five = 5;
char *volatile hidden = global;
struct record { char text[100]; };

__attribute__((noinline, alloc_size(2, 3))) void *allocate(int kind, unsigned size, unsigned count) {
  return calloc(size, count + kind);
}

/* MIPS passes this one in pieces, and the others by its address. */
__attribute__((noinline)) size_t by_value(struct record record) { return most(record.text + 1); }

int main(void) {
  char small[8], large[40], sized[five];
  CHECK(most(small), 8);
  CHECK(most(large + 15), 25);
  CHECK(most(large + 40), 0);
  CHECK(most(global + 4), 20);
  CHECK(least(global + 4), 20);
  CHECK(most(own + 2), 10);
  CHECK(most("abc"), 4);
  CHECK(most(replaceable), UNKNOWN);
  CHECK(most(hidden), UNKNOWN);
  CHECK(least(hidden), 0);
  CHECK(dynamic(hidden), UNKNOWN);
  CHECK(most(0), UNKNOWN);
  size_t passed = by_value((struct record){0});
  CHECK(passed == 99 || passed == UNKNOWN, 1);

  CHECK(most(choose(one, small, large)), 40);
  CHECK(least(choose(one, large, small) + 2), 6);
  CHECK(most(choose(one, small, hidden)), UNKNOWN);
  CHECK(most_of_choice(1, small, large), 8);
  CHECK(dynamic(choose(one, small, large) + five), 3);
  CHECK(dynamic(choose(!one, small, large) + five), 35);

  CHECK(most(malloc(30)), 30);
  CHECK(most(calloc(6, 7)), 42);
  CHECK(most(realloc(malloc(1), 9)), 9);
  CHECK(most(allocate(0, 3, 4)), 12);
  CHECK(most(malloc(five)), UNKNOWN);
  CHECK(dynamic(malloc(five) + 1), 4);
  CHECK(dynamic(allocate(0, five, five)), 25);
  CHECK(dynamic(sized), 5);
  CHECK(dynamic(small + 2 * five), 0);
  CHECK(dynamic(small - five), 0);

  char *cursor = large;
  for (int step = 0; step < five; step++) {
    CHECK(dynamic(cursor), 40 - 3 * step);
    cursor += 3;
  }
}
