// The locals of inlined calls share stack space, whether those calls return or throw. It prints a frame that is too large.
#include <stdio.h>

#define APART __attribute__((noinline))
#define FOUR(code) code code code code

struct Roomy { char bytes[400]; };
static volatile int total;

APART void touch(volatile char *bytes, int throws) {
  total += *bytes = 1;
  if (throws) throw 1;
}

static inline __attribute__((always_inline)) void local(int throws) {
  Roomy roomy;
  touch(roomy.bytes, throws);
}

APART char *depth() { return (char *)__builtin_frame_address(0); }

APART long plain(char *top) {
  FOUR(local(0); local(0);)
  return top - depth();
}

APART long catching(char *top) {
  FOUR(try { local(0); local(1); } catch (int) {})
  return top - depth();
}

int main() {
  long sizes[] = {plain(depth()), catching(depth())};
  for (long size : sizes)
    if (size > 2 * (long)sizeof(Roomy)) printf("a frame of %ld bytes\n", size);
  return total != 16;
}
