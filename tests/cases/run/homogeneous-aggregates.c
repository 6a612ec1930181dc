// Small aggregates and vectors at the edge of the argument registers, named and variadic.
// The file is also split with ONLY_CALLER and ONLY_CALLEE.
// not in halves on Windows: gcc and clang pass a vector of 8 bytes differently.
#include <stdarg.h>
#include <stdio.h>

#ifdef __SIZEOF_INT128__
typedef __int128 Wide;
#else
typedef long long Wide;
#endif
#define HALF (4 * sizeof(Wide))

typedef struct { float a, b, c; } Floats;
typedef struct { double a, b; } Doubles;
typedef struct { long a, b; } Longs;
typedef struct { long a, b, c; } Large;
typedef short Short __attribute__((vector_size(8)));
typedef int Long __attribute__((vector_size(16)));

Floats floats(Floats a, Floats b, Floats c, float d, Doubles e, Short f, Long g, Short h);
Large integers(int a, Wide b, long c, long d, long e, Longs f, int g, Wide h);
double variadic(int count, ...);

#ifndef ONLY_CALLER
Floats floats(Floats a, Floats b, Floats c, float d, Doubles e, Short f, Long g, Short h) {
  return (Floats){a.a + 2 * b.b + 3 * c.c, c.a + 5 * d + 7 * e.b, f[3] + 11 * g[2] + 13 * h[1]};
}

Large integers(int a, Wide b, long c, long d, long e, Longs f, int g, Wide h) {
  return (Large){a + (long)(b >> HALF) + 2 * (long)b, c + 3 * d + 5 * e + 7 * f.a + 11 * f.b, g + (long)(h >> HALF)};
}

double variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) {
    Floats f = va_arg(list, Floats);
    Longs l = va_arg(list, Longs);
    sum = sum * 2 + f.a + 3 * f.c + l.a + 5 * l.b;
  }
  va_end(list);
  return sum;
}
#endif

#ifndef ONLY_CALLEE
int main(void) {
  Floats x = {1, 2, 3}, y = {4, 5, 6};
  Longs l = {7, 8};
  Floats f = floats(x, y, (Floats){7, 8, 9}, 10, (Doubles){11, 12}, (Short){1, 2, 3, 4}, (Long){5, 6, 7, 8}, (Short){9, 10});
  Large i = integers(1, ((Wide)2 << HALF) + 3, 4, 5, 6, l, 9, (Wide)10 << HALF);
  printf("%g %g %g %ld %ld %ld %g\n", f.a, f.b, f.c, i.a, i.b, i.c, variadic(5, x, l, y, l, x, l, y, l, x, l));
}
#endif
