// Small loops of the kinds that numeric JITs, query engines and safe languages emit, each a program of its own.
// `loops NAME ROUNDS` runs one, and prints a digest of what it made. `loops` alone lists them.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 2000
#define SIDE 44
#define EACH for (int i = 0; i < n; i++)
#define APART __attribute__((noinline))

// What a safe language makes of an index, and of an addition.
typedef struct { int64_t *items; size_t length; } Slice;
static inline int64_t *at(Slice slice, size_t index) {
  if (index >= slice.length) abort();
  return slice.items + index;
}
static inline int64_t add(int64_t a, int64_t b) {
  if (__builtin_add_overflow(a, b, &a)) abort();
  return a;
}

APART void axpy(float *z, const float *x, const float *y, float a, int n) { EACH z[i] = a * x[i] + y[i]; }
APART void horner(double *v, const double *u, int n) { EACH v[i] = ((u[i] * 2 + 3) * u[i] + 5) * u[i] + 7; }
APART void stencil(float *y, const float *x, int n) { for (int i = 1; i < n - 1; i++) y[i] = (x[i - 1] + x[i] + x[i + 1]) / 4; }
APART void convert(double *u, const float *x, const int32_t *p, int n) { EACH u[i] = x[i] + (double)p[i]; }
APART void clamp(float *y, const float *x, int n) {
  EACH {
    if (x[i] > 100) y[i] = 100;
    else y[i] = x[i] < 7 ? 7 : x[i];
  }
}
APART float dot(const float *x, const float *y, int n) {
#pragma clang fp reassociate(on) contract(off)
  float sum = 0;
  EACH sum += x[i] * y[i];
  return sum;
}
APART double dot_in_order(const double *u, const double *v, int n) {
  double sum = 0;
  EACH sum += u[i] * v[i];
  return sum;
}
APART void multiply(double *c, const double *a, const double *b, int n) {
  EACH for (int k = 0; k < n; k++) {
    double factor = a[i * n + k];
    for (int j = 0; j < n; j++) c[i * n + j] += factor * b[k * n + j];
  }
}
APART int32_t sum(const int32_t *p, int n) {
  int32_t total = 0;
  EACH total += p[i];
  return total;
}
APART int32_t largest(const int32_t *p, int n) {
  int32_t best = INT32_MIN;
  EACH if (p[i] > best) best = p[i];
  return best;
}
APART int64_t sum_where(const int64_t *prices, const int32_t *dates, int32_t from, int32_t to, int n) {
  int64_t total = 0;
  EACH {
    int64_t price = prices[i];
    if (dates[i] >= from && dates[i] < to) total += price;
  }
  return total;
}
APART int count_lines(const uint8_t *text, int n) {
  int count = 0;
  EACH count += text[i] == '\n';
  return count;
}
APART int filter(int32_t *rows, const int32_t *p, int32_t bound, int n) {
  int count = 0;
  EACH {
    rows[count] = i;
    count += p[i] < bound;
  }
  return count;
}
APART void blend(uint8_t *c, const uint8_t *a, const uint8_t *b, int n) { EACH c[i] = (a[i] * 77 + b[i] * 179) >> 8; }
APART void upper(uint8_t *to, const uint8_t *from, int n) { EACH to[i] = from[i] >= 'a' && from[i] <= 'z' ? from[i] - 32 : from[i]; }
APART void reverse(int32_t *q, const int32_t *p, int n) { EACH q[i] = p[n - 1 - i]; }
APART void histogram(int32_t *counts, const uint8_t *a, int n) { EACH counts[a[i]]++; }
APART void gather(int32_t *q, const int32_t *p, const uint8_t *a, int n) { EACH q[i] = p[a[i]]; }
APART void prefix(int32_t *q, const int32_t *p, int n) {
  int32_t total = 0;
  EACH q[i] = total += p[i];
}
APART void add_slices(Slice to, Slice a, Slice b, size_t n) { for (size_t i = 0; i < n; i++) *at(to, i) = *at(a, i) + *at(b, i); }
APART int64_t sum_checked(Slice a, size_t n) {
  int64_t total = 0;
  for (size_t i = 0; i < n; i++) total = add(total, *at(a, i));
  return total;
}

// Every float is a small whole number or a quarter, so no order of sums, and no fusing, changes a result.
struct {
  float x[COUNT], y[COUNT], z[COUNT];
  double u[COUNT], v[COUNT], w[COUNT];
  int64_t k[COUNT], l[COUNT], m[COUNT];
  int32_t p[COUNT], q[COUNT];
  uint8_t a[COUNT], b[COUNT], c[COUNT];
  int64_t total;
} d;
static volatile int n = COUNT, side = SIDE;
#define SLICE(items) ((Slice){items, n})

#define KERNELS(X) \
  X(axpy, axpy(d.z, d.x, d.y, 3, n)) \
  X(horner, horner(d.v, d.u, n)) \
  X(stencil, stencil(d.y, d.x, n)) \
  X(convert, convert(d.u, d.x, d.p, n)) \
  X(clamp, clamp(d.y, d.x, n)) \
  X(dot, d.total += dot(d.x, d.y, n)) \
  X(dot_in_order, d.total += dot_in_order(d.u, d.v, n)) \
  X(multiply, if (round % 32 == 0) multiply(d.w, d.u, d.v, side)) \
  X(sum, d.total += sum(d.p, n)) \
  X(largest, d.total += largest(d.p, n)) \
  X(sum_where, d.total += sum_where(d.k, d.p, -2000, 3000, n)) \
  X(count_lines, d.total += count_lines(d.a, n)) \
  X(filter, d.total += filter(d.q, d.p, 1000, n)) \
  X(blend, blend(d.c, d.a, d.b, n)) \
  X(upper, upper(d.c, d.a, n)) \
  X(reverse, reverse(d.q, d.p, n)) \
  X(histogram, histogram(d.q, d.a, n)) \
  X(gather, gather(d.q, d.p, d.a, n)) \
  X(prefix, prefix(d.q, d.p, n)) \
  X(add_slices, add_slices(SLICE(d.m), SLICE(d.k), SLICE(d.l), n)) \
  X(sum_checked, d.total += sum_checked(SLICE(d.k), n))

int main(int count, char **arguments) {
#define NAME(name, call) puts(#name);
  if (count < 3) {
    KERNELS(NAME)
    return 0;
  }
  for (int i = 0; i < COUNT; i++) {
    unsigned mixed = i * 2654435761u >> 12;
    d.x[i] = mixed % 200, d.y[i] = i % 5, d.u[i] = mixed % 30, d.v[i] = i % 7;
    d.k[i] = mixed, d.l[i] = i, d.p[i] = mixed % 18000 - 9000, d.a[i] = mixed, d.b[i] = i * 11;
  }
  int rounds = atoi(arguments[2]);
#define RUN(name, call) \
  if (strcmp(arguments[1], #name) == 0) \
    for (int round = 0; round < rounds; round++) { call; }
  KERNELS(RUN)
  uint64_t digest = 0;
  for (size_t i = 0; i < sizeof d; i++) digest = digest * 31 + ((uint8_t *)&d)[i];
  printf("%llx\n", (unsigned long long)digest);
}
