// Vectors of 256 bits in calls. The callees are built apart from `main`, by another compiler.
#include <stdarg.h>
#include <stdio.h>

typedef int wide __attribute__((vector_size(32)));
typedef float narrow __attribute__((vector_size(16)));
struct one { wide only; };
wide many(wide, int, narrow, wide, wide, wide, wide, wide, wide, wide, long, double, wide);
struct one wrapped(struct one);
wide extra(int, ...);
wide back(wide (*)(wide), wide);

#ifdef CALLEES
wide many(wide a, int b, narrow c, wide d, wide e, wide f, wide g, wide h, wide i, wide j, long k, double l, wide m) {
  return a + b + (int)c[3] + 2 * d + 3 * e + 5 * f + 7 * g + 11 * h + 13 * i + 17 * j + (int)k + (int)l + 19 * m;
}
struct one wrapped(struct one a) { return (struct one){-a.only}; }
wide extra(int count, ...) {
  va_list list;
  va_start(list, count);
  wide sum = {0};
  while (count--) sum = 3 * sum + va_arg(list, wide) + (int)va_arg(list, double);
  return sum;
}
wide back(wide (*next)(wide), wide a) { return next(a + 1) * next(a) - a; }
#else
static wide show(wide a) {
  for (int i = 0; i < 8; i++) printf("%d ", a[i]);
  return a ^ 5;
}
int main(int count, char **arguments) {
  wide a = (wide){1, 2, 3, 4, 5, 6, 7, 8} * count, b = a * a;
  show(many(a, 1, (narrow){1, 2, 3, 4}, b, a + 1, b + 2, a + 3, b + 4, a + 5, b + 6, 7, 8, a - b));
  show(wrapped((struct one){b}).only), show(extra(2, a, 1., b, 2.)), show(back(show, a));
}
#endif
