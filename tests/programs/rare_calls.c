// preserve_most, preserve_none, ms_abi and force_align_arg_pointer. The callees are built apart from `main`, by another compiler.
#include <stdint.h>
#include <stdio.h>

#define MOST __attribute__((preserve_most))
#define NONE __attribute__((preserve_none))
#ifdef __x86_64__
#define MS __attribute__((ms_abi))
#else
#define MS
#endif
typedef unsigned long word;
MOST void slow(word);
MOST word slow_result(word, double);
NONE word step(word, word, word, word, word, word, double, word);
MS double foreign(int, double, word, float, word, double, char);
word realigned(void);
word churn(word);

#ifdef CALLEES
MOST void slow(word a) { churn(a); }
MOST word slow_result(word a, double b) { return churn(a) + (word)b; }
NONE word step(word n, word a, word b, word c, word d, word e, double f, word g) {
  if (!n) return a + 3 * b + 5 * c + 7 * d + 11 * e + (word)f + g;
  __attribute__((musttail)) return step(n - 1, b, c, churn(d), e, g, f + 1, a);
}
MS double foreign(int a, double b, word c, float d, word e, double f, char g) { return churn(a) % 100 + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + g; }
#ifdef __x86_64__
__attribute__((force_align_arg_pointer)) word realigned(void) {
  _Alignas(16) volatile char local[16];
  volatile uintptr_t address = (uintptr_t)local;
  return address % 16 + churn(1) % 1;
}
#endif
#else
// It changes every register that C lets it, and needs an aligned stack.
word churn(word a) {
  volatile uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
  if (frame % 16) __builtin_trap();
#ifdef __x86_64__
  __asm__ volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n mov $-1, %%\\r\n.endr\n.irp n, 6, 7, 8, 9, 10, 15\n xorps %%xmm\\n, %%xmm\\n\n.endr"
                   ::: "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm15");
#else
  __asm__ volatile(".irp n, 9, 10, 11, 12, 13, 14, 15\n mov x\\n, -1\n.endr" ::: "x9", "x10", "x11", "x12", "x13", "x14", "x15");
#endif
  return a * 6364136223846793005 + 1;
}

static volatile word words[20] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59};
static volatile double reals[6] = {1, 2, 3, 4, 5, 6};
#define ACROSS(call) do { \
    word a = words[0], b = words[1], c = words[2], d = words[3], e = words[4], f = words[5], g = words[6], h = words[7], i = words[8]; \
    word j = words[9], k = words[10], l = words[11], m = words[12], n = words[13], o = words[14], p = words[15], q = words[16]; \
    double u = reals[0], v = reals[1], w = reals[2], x = reals[3], y = reals[4], z = reals[5]; \
    word r = (call); \
    r = ((((((((r * a + b) * c + d) * e + f) * g + h) * i + j) * k + l) * m + n) * o + p) * q; \
    printf("%lx %g\n", r, ((r % 4 * u + v) * w + x) * y + z); \
  } while (0)

int main(void) {
  ACROSS((slow(words[0]), words[1]));
  ACROSS(slow_result(4, 2.5));
  ACROSS(step(5, 1, 2, 3, 4, 5, 6, 7));
  ACROSS(foreign(1, 2, 3, 4, 5, 6, 7));
#ifdef __x86_64__
  word left;
  __asm__ volatile("mov %%rsp, %%rbx; and $-16, %%rsp; sub $136, %%rsp; call realigned@PLT; mov %%rbx, %%rsp" : "=a"(left)
                   :: "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory");
  printf("%lu\n", left);
#endif
}
#endif
