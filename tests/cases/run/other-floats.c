// long double, _Float16 and __float128 as arguments and results, in registers and on the stack.
// not by llc on Windows: it expects libgcc to return an fp128 in a register.
// not in halves on Windows: gcc and clang pass a _Float16 differently.
#include <stdarg.h>

#if defined __x86_64__ && defined __SIZEOF_FLOAT128__
typedef __float128 Quad;
#else
typedef long double Quad;
#endif
#ifdef __mips__
typedef float Half;
#elif defined __x86_64__
typedef _Float16 Half;
#else
typedef __fp16 Half;
#endif
typedef struct { Half part[3]; } Halves;
typedef struct { long double only; } Boxed;
#define NINE(T) T a, T b, T c, T d, T e, T f, T g, T h, T i
#define SUM (a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i)

long double longs(int n, NINE(long double));
Quad quads(NINE(Quad));
Half halves(NINE(Half), Halves more);
_Complex long double swapped(_Complex long double z);
Boxed boxed(Boxed in, int n, ...);

#ifndef ONLY_CALLER
long double longs(int n, NINE(long double)) { return SUM / n; }
Quad quads(NINE(Quad)) { return -SUM; }
Half halves(NINE(Half), Halves more) { return SUM - more.part[0] * more.part[1] / more.part[2]; }
_Complex long double swapped(_Complex long double z) { return __builtin_complex(__imag__ z, __real__ z); }
Boxed boxed(Boxed in, int n, ...) {
  va_list list;
  va_start(list, n);
  while (n--) in.only -= va_arg(list, int), in.only /= va_arg(list, long double);
  va_end(list);
  return in;
}
#endif

#ifndef ONLY_CALLEE
__attribute__((noinline)) static void drops_result(void) { longs(1, 1, 2, 3, 4, 5, 6, 7, 8, 9); }

int main(void) {
  for (int round = 0; round < 10; round++) drops_result();
  volatile long double epsilon = __LDBL_EPSILON__;
  if (longs(2, 1, 2, 3, 4, 5, 6, 7, 8, 9) != 142.5L) return 1;
  if (longs(1, 1 + epsilon, 0, 0, 0, 0, 0, 0, 0, 0) - 1 != epsilon) return 2;
  if (quads(1, 2, 3, 4, 5, 6, 7, 8, 9) != -285) return 3;
  if (halves(1, 2, 3, 4, 5, 6, 7, 8, 9, (Halves){{3, 5, 2}}) != 277.5) return 4;
  _Complex long double z = swapped(__builtin_complex(1.5L, -epsilon));
  if (__real__ z != -epsilon || __imag__ z != 1.5L) return 5;
  return boxed((Boxed){50}, 2, 2, 4.0L, 3, 0.5L).only != 18;
}
#endif
