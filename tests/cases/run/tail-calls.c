// Guaranteed tail calls run in constant stack at every level, with arguments on the stack too.
// not by llc on MIPS: it makes no tail calls there, and aborts.
// not interpreted: it keeps a frame for every call.
#include <stdio.h>

#define PARAMS long n, long a, long b, long c, long d, long e, long f, long g, long h, long i, double x
static long odd(PARAMS);
static long (*volatile indirect)(PARAMS) = odd;

__attribute__((noinline)) static long even(PARAMS) {
  if (n == 0) return a + 2 * b + 3 * f + 5 * h + 7 * i + (long)x;
  __attribute__((musttail)) return indirect(n - 1, i, a, b, c, d, e, f, g, h, x + 1);
}

static long odd(PARAMS) { __attribute__((musttail)) return even(n - 1, a, b, c, d, e, f, g, i, h + 1, x); }

int main(void) { printf("%ld\n", even(4000000, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5)); }
