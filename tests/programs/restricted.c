// Floats, vectors and packed structs, for code that has no vector register or may make no misaligned access.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef RUNTIME
// Soft float's helpers, which take and give bits.
#define HELPER(name, real, bits, op) \
  bits name(bits a, bits b) { union { bits i; real f; } x = {a}, y = {b}; x.f = x.f op y.f; return x.i; }
#define HELPERS(name, op) HELPER(__##name##sf3, float, uint32_t, op) HELPER(__##name##df3, double, uint64_t, op)
HELPERS(add, +) HELPERS(sub, -) HELPERS(mul, *) HELPERS(div, /)
#else
typedef int words __attribute__((vector_size(16)));
struct __attribute__((packed)) odd { char c; short s; long l; double d; words v; __int128 w; };
struct odd all[3];
static uint64_t hash;
#define SEE(value) do { __auto_type seen = value; uint64_t bits = 0; memcpy(&bits, &seen, sizeof seen); hash = hash * 1000003 + bits + (hash >> 40); } while (0)

__attribute__((noinline)) static double mixed(float a, int b, double c) { return a * b - c / 3; }
__attribute__((noinline)) static long summed(int count, ...) {
  va_list list;
  va_start(list, count);
  long sum = 0;
  while (count--) sum = 3 * sum + va_arg(list, long);
  return sum;
}

int main(void) {
  static volatile long inputs[] = {0, 1, -7, 1000003, 0x123456789abcdef, -0x7ffffff00000001};
  for (int i = 0; i < 6; i++) {
    long n = inputs[i];
    double d = n / 7.;
    float f = (float)(unsigned long)n + .3f;
    SEE(mixed(f, i, d)); SEE((long)d); SEE((float)d); SEE((unsigned)(f / 1e11f)); SEE(d < f ? -d : __builtin_fabs(d)); SEE(d == 0);
    volatile struct odd *one = &all[i % 2];
    one->s = n, one->l = n * 3, one->d = d, one->v = (words){n, i, 2, 3} * 5 + 1, one->w = (__int128)n << 40;
    all[2] = all[i % 2];
    one = &all[2];
    SEE(one->s + one->l); SEE(one->d); SEE((one->v >> 1)[i % 4]); SEE((long)(one->w >> 50)); SEE(summed(9, n, 1l, 2l, 3l, 4l, 5l, 6l, 7l, n));
    printf("%llx\n", (unsigned long long)hash);
  }
}
#endif
