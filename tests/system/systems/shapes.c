// Frames of each shape: with every register saved, large, aligned, of a dynamic size, and of a rare convention.
#include <stdarg.h>

#define OPAQUE __attribute__((noinline))
#define EACH(do) do(0) do(1) do(2) do(3) do(4) do(5) do(6) do(7) do(8) do(9) do(10) do(11)
#define TAKE(n) long long integer##n = integer(0); double real##n = real();
#define ADD(n) + integer##n * real##n

void *volatile seen;
OPAQUE long long integer(void *pointer) { return (seen = pointer) != 0; }
OPAQUE double real(void) { return seen != &seen; }

OPAQUE double crowded(void) { EACH(TAKE) return real() EACH(ADD); }

OPAQUE double crowded_and_large(void) {
  char large[700000];
  EACH(TAKE) return integer(large) EACH(ADD);
}

OPAQUE double crowded_and_aligned(void) {
  _Alignas(256) char aligned[5000];
  EACH(TAKE) return integer(aligned) EACH(ADD);
}

OPAQUE double crowded_and_dynamic(int size) {
  char dynamic[size];
  EACH(TAKE) return integer(dynamic) EACH(ADD);
}

OPAQUE double variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  return count ? real() + va_arg(list, double) + integer(0) : 0;
}

OPAQUE __attribute__((preserve_most)) void rare(void) { integer(0); }

int main(void) {
  rare();
  return crowded() + crowded_and_large() + crowded_and_aligned() + crowded_and_dynamic(9) + variadic(1, 1.0) != 6;
}
