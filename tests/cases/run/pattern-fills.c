// For macOS, LLVM turns each of these loops into `llvm.experimental.memset.pattern`.
// prints: 0 -4 -4 0
// prints: 0 4660 4660 0
// prints: 0.0 1.5 1.5 0.0
// prints: 0 0
#include <stdio.h>

#define FILL(name, type, value) \
  __attribute__((noinline)) void name(type *to, long count) { \
    for (long i = 0; i < count; i++) to[i] = value; \
  }

FILL(fill_ints, int, -4)
FILL(fill_shorts, short, 0x1234)
FILL(fill_doubles, double, 1.5)

int ints[9], untouched[2];
short shorts[13];
double doubles[5];

int main(void) {
  fill_ints(ints + 1, 7);
  fill_shorts(shorts + 1, 11);
  fill_doubles(doubles + 1, 3);
  fill_ints(untouched, 0);
  printf("%d %d %d %d\n", ints[0], ints[1], ints[7], ints[8]);
  printf("%d %d %d %d\n", shorts[0], shorts[1], shorts[11], shorts[12]);
  printf("%.1f %.1f %.1f %.1f\n", doubles[0], doubles[1], doubles[3], doubles[4]);
  printf("%d %d\n", untouched[0], untouched[1]);
  return 0;
}
