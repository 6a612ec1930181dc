// What a program for macOS expects of its C library, where glibc lacks it or takes its arguments otherwise.
#include <stdarg.h>
#include <stddef.h>

#define WEAK __attribute__((weak))

long __stack_chk_guard = 0x5a5a0a0d1234;
int __cxa_atexit(void (*)(void), void *, void *);
double sin(double), cos(double), pow(double, double);
float sinf(float), cosf(float);

WEAK int atexit(void (*function)(void)) { return __cxa_atexit(function, 0, 0); }
WEAK double __exp10(double power) { return pow(10, power); }
WEAK _Complex double __sincos_stret(double angle) { return __builtin_complex(sin(angle), cos(angle)); }
WEAK _Complex float __sincosf_stret(float angle) { return __builtin_complex(sinf(angle), cosf(angle)); }

WEAK void memset_pattern16(char *to, const char *pattern, size_t size) {
  for (size_t at = 0; at < size; at++)
    to[at] = pattern[at % 16];
}

WEAK void __bzero(char *to, size_t size) { memset_pattern16(to, (char[16]){0}, size); }

#ifdef __x86_64__
__asm__(".globl ____chkstk_darwin; ____chkstk_darwin: ret");

// Apple's take a half as an integer.
float host___extendhfsf2(_Float16);
_Float16 host___truncsfhf2(float);
WEAK float __extendhfsf2(short bits) { return host___extendhfsf2(__builtin_bit_cast(_Float16, bits)); }
WEAK short __truncsfhf2(float value) { return __builtin_bit_cast(short, host___truncsfhf2(value)); }
#else
__asm__(".globl ___chkstk_darwin\n.p2align 2\n___chkstk_darwin: ret");

// Apple's list is a pointer to what AAPCS64 has on the stack once the registers are used up.
struct list {
  void *stack, *integers_end, *floats_end;
  int integers_left, floats_left;
};

#define LISTED(...) __VA_ARGS__
#define FORMATTING(name, parameters, arguments)                                    \
  int host_v##name(LISTED parameters, struct list *);                              \
  WEAK int v##name(LISTED parameters, va_list list) {                              \
    return host_v##name(LISTED arguments, &(struct list){list});                   \
  }                                                                                \
  WEAK int name(LISTED parameters, ...) {                                          \
    va_list list;                                                                  \
    va_start(list, format);                                                        \
    return v##name(LISTED arguments, list);                                        \
  }

FORMATTING(printf, (const char *format), (format))
FORMATTING(fprintf, (void *file, const char *format), (file, format))
FORMATTING(sprintf, (char *out, const char *format), (out, format))
FORMATTING(snprintf, (char *out, size_t size, const char *format), (out, size, format))
#endif
