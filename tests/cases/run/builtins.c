// Empty inline assembly, the addresses of frames, and the intrinsics that call the C library.
// not interpreted: there are no machine frames.
// not by llc on Windows: its code for __builtin_longjmp loses a value.
#include <math.h>

#define CHECK(condition) if (!(condition)) return __LINE__

__attribute__((noinline)) static char *where_from(void) { __asm__ volatile(""); return __builtin_return_address(0); }
__attribute__((noinline)) static char *frame(void) { return __builtin_frame_address(0); }

#ifdef __x86_64__
static void *buffer[5];
__attribute__((noinline)) static void jump(void) { __asm__ volatile("" ::"r"(1), "r"(2)); __builtin_longjmp(buffer, 1); }
__attribute__((noinline)) static int survives(int kept) { return __builtin_setjmp(buffer) ? kept : (jump(), 0); }
#else
static int survives(int kept) { return kept; }
#endif

int main(void) {
  long long wide = -5, copy;
  double real = 2.5;
  int in_memory = 9, other;
  __asm__("" : "=r"(copy) : "0"(wide));
  __asm__ volatile("" : "+r"(in_memory), "+m"(real) : "r"(&wide) : "memory");
  __asm__ volatile("/* %0 */" : "=g"(other) : "0"(in_memory));
  struct { int low, guard; } narrow = {0, 1};
  __asm__ volatile("" : "=g"(narrow.low) : "0"((long)-2));
  CHECK(narrow.low == -2 && narrow.guard == 1);
  CHECK(copy == -5 && real == 2.5 && in_memory == 9 && other == 9);

  char *first = where_from(), *second = where_from();
  CHECK(first > (char *)main && second > first && second - first < 100);
  CHECK(frame() < (char *)__builtin_frame_address(0));

  volatile double x = 6.5, nan = NAN;
  volatile int three = 3;
  double whole;
  CHECK(survives(three) + three == 6);
  CHECK(__builtin_powi(x, three) == 274.625 && __builtin_powil(x, -three) < 0.004L);
  CHECK(__builtin_frexp(x, &other) == 0.8125 && other == 3);
  CHECK(__builtin_modf(-x, &whole) == -0.5 && whole == -6);
  CHECK(__builtin_elementwise_ldexp((float)x, three) == 52);
  CHECK(fabs(__builtin_elementwise_atan2(x, x) - M_PI_4) < 1e-15);
#ifndef _WIN32
  CHECK(__builtin_elementwise_exp10(three - 1.0) == 100);
#endif
  CHECK(__builtin_elementwise_minimumnum(nan, x) == x && signbit(__builtin_elementwise_minimumnum(x - x, -0.0)));
  return 0;
}
