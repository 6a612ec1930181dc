// Each way to reach code indirectly, and each reader of a return address.
#include <csetjmp>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <unwind.h>

#define APART __attribute__((noinline))

static int twice(int x) { return 2 * x; }
int (*volatile onward)(int) = twice;
APART int by_tail_call(int x) { [[clang::musttail]] return onward(x + 1); }
APART int by_pointer(int x) { return onward(x) + 1; }

APART int by_table(int x) {
  switch (x) {
    case 0: return onward(3) + 1;
    case 1: return onward(5) * 3;
    case 2: return onward(7) - 9;
    case 3: return onward(9) ^ 5;
    case 4: return onward(x) | 64;
    case 5: return onward(11) << 2;
    default: return 0;
  }
}

APART int by_label(const char *code) {
  static const void *const steps[] = {&&stop, &&add, &&dual};
  int total = 1;
  goto *steps[*code++ - '0'];
add:
  total += 5;
  goto *steps[*code++ - '0'];
dual:
  total *= 2;
  goto *steps[*code++ - '0'];
stop:
  return total;
}

static std::jmp_buf buffer;
APART void leap() { std::longjmp(buffer, 7); }
APART int by_longjmp() {
  if (setjmp(buffer)) return 7;
  leap();
  return 0;
}

struct Noisy {
  ~Noisy() { std::puts("unwound"); }
};
// The call that throws comes after an epilogue.
APART int fail(int depth) {
  if (depth > 5) return onward(depth);
  if (depth == 0) throw std::runtime_error("thrown");
  Noisy noisy;
  return fail(depth - 1) + 1;
}
APART int between(int depth) {
  if (__builtin_expect(depth > 5, 1)) return onward(depth) + 1;
  return fail(depth) + 2;
}

APART unsigned long caller() { return (unsigned long)__builtin_return_address(0); }

static _Unwind_Reason_Code count(_Unwind_Context *, void *frames) {
  ++*(int *)frames;
  return _URC_NO_REASON;
}

int main() {
  std::printf("%d %d %d %d\n", by_tail_call(1), by_pointer(2), by_label("12210"), by_longjmp());
  for (int x = 0; x < 7; x++) std::printf("%d\n", by_table(x));
  try {
    between(2);
  } catch (const std::exception &error) {
    std::puts(error.what());
  }
  int frames = 0;
  _Unwind_Backtrace(count, &frames);
  std::printf("%d %d\n", caller() - (unsigned long)&main < 4096, frames > 2);
}
