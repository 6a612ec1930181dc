// Switches, block moves, vectors in registers, aggregate results and the kinds of data, checked against llc.
#include <stdio.h>
#include <string.h>

typedef int ints __attribute__((vector_size(16)));
typedef struct { float x, y, z; } Point;

__attribute__((common)) int tentative;
#ifdef __APPLE__
__attribute__((section("__DATA,settings")))
#else
__attribute__((section("settings")))
#endif
int placed = 5;
static const char *const names[] = {"zero", "one", "two"};
static long double unused_but_laid_out[] = {1.5L, -2.0L};
static int started;

__attribute__((constructor(300))) static void second(void) { started = started * 10 + 2; }
__attribute__((constructor(200))) static void first(void) { started = started * 10 + 1; }
__attribute__((destructor)) static void last(void) { puts("goodbye"); }

__attribute__((noinline)) ints mix(ints a, ints b) { return __builtin_shufflevector(a * b, a - b, 0, 5, 2, 7); }
__attribute__((noinline)) Point scale(Point p, float by) { return (Point){p.x * by, p.y * by, p.z * by}; }

__attribute__((noinline)) int classify(long long x) {
  switch (x) {
  case -9000000000: return 1;
  case -2 ... 2: return 2;
  case 100: return tentative + 3;
  case 101: return placed;
  case 103: return started;
  case 104: return placed * 2;
  case 107: return -placed;
  case 1LL << 40: return 8;
  default: return 0;
  }
}

#define MOVE(size) (memmove(bytes + 3, bytes + 1, size), memset(bytes + size, size, size / 2), bytes[size + 1]++)

int main(void) {
  long long probes[] = {-9000000000, -3, -2, 2, 3, 99, 100, 101, 102, 103, 104, 107, 108, 1LL << 40, (1LL << 32) + 100};
  for (int i = 0; i < sizeof probes / sizeof *probes; i++) printf("%d ", classify(probes[i]));
  unsigned char bytes[400];
  for (int i = 0; i < sizeof bytes; i++) bytes[i] = i * 7;
  MOVE(1), MOVE(3), MOVE(7), MOVE(13), MOVE(16), MOVE(29), MOVE(64), MOVE(127), MOVE(200);
  unsigned hash = ((volatile unsigned char *)unused_but_laid_out)[7];
  for (int i = 0; i < sizeof bytes; i++) hash = hash * 31 + bytes[i];
  ints v = mix((ints){1, 2, 3, placed}, (ints){5, 6, 7, 8});
  Point p = scale((Point){1, 2, 3}, 1.5f);
  printf("%u %d %d %d %d %g %g %g %s\n", hash, v[0], v[1], v[2], v[3], p.x, p.y, p.z, names[placed % 3]);
}
