// Small loops over arrays, for a vectoriser. Every float is a small whole number, so it does not matter whether products are fused.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT 2048
#define KERNEL(name, ...) __attribute__((noinline)) static void name(int n) { for (int i = 0; i < n; i++) { __VA_ARGS__; } }
float x[COUNT], y[COUNT], z[COUNT];
double u[COUNT], v[COUNT];
uint8_t a[4 * COUNT], b[4 * COUNT], c[4 * COUNT];
int16_t s[COUNT], t[COUNT];
int32_t p[COUNT], q[COUNT];
uint64_t words[COUNT], total;

KERNEL(axpy, z[i] = 3 * x[i] + y[i])
KERNEL(polynomial, v[i] = fma(fma(u[i], 2, 3), u[i], 5))
KERNEL(clamp, y[i] = x[i] > 100 ? 100 : x[i] < 7 ? 7 : x[i])
KERNEL(widen, u[i] = x[i] + (double)p[i])
KERNEL(blend, c[i] = (a[i] * 77 + b[i] * 179) >> 8)
KERNEL(grey, c[i] = (a[4 * i] + 2 * a[4 * i + 1] + a[4 * i + 2]) >> 2)
KERNEL(product, q[i] = s[i] * t[i] + (p[i] >> 3))
KERNEL(saturate, int sum = p[i] + q[i]; t[i] = sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum)
KERNEL(reverse, b[i] = a[n - 1 - i])
KERNEL(mix, words[i] = (words[i] ^ words[i] >> 29) + (uint32_t)words[i] * (words[i] >> 32))

__attribute__((noinline)) static unsigned sums(int n) {
  unsigned distance = 0, matches = 0, bits = 0;
  for (int i = 0; i < n; i++) distance += abs(a[i] - b[i]);
  for (int i = 0; i < n; i++) matches += p[i] > q[i];
  for (int i = 0; i < n; i++) bits += __builtin_popcountll(words[i]);
  return distance + matches + bits;
}

int main(int count, char **arguments) {
  static volatile int n = COUNT;
  for (int i = 0; i < 4 * COUNT; i++) a[i] = i * 37 >> 2, b[i] = i * 11;
  for (int i = 0; i < COUNT; i++) x[i] = i % 200, s[i] = i * 31, p[i] = i * 17 - 9000, words[i] = i * 0x9e3779b97f4a7c15u;
  for (int round = 0; round < 1000 * atoi(arguments[1]); round++) {
    axpy(n), polynomial(n), clamp(n), widen(n), blend(n), grey(n), product(n), saturate(n), reverse(n), mix(n);
    int i = round % COUNT;
    total = total * 31 + sums(n) + (uint64_t)(z[i] + v[i]) + c[i] + t[i];
  }
  printf("%llx\n", (unsigned long long)total);
}
