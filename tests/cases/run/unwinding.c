// The unwind tables describe every frame: with saved registers, a dynamic size, and code after an epilogue.
// flags: -fasynchronous-unwind-tables
// not interpreted: there are no machine frames.
#include <stdio.h>
#include <unwind.h>

static _Unwind_Reason_Code count_frame(struct _Unwind_Context *context, void *count) {
  ++*(int *)count;
  return _URC_NO_REASON;
}

__attribute__((noinline)) static int depth(void) {
  int count = 0;
  _Unwind_Backtrace(count_frame, &count);
  return count;
}

static volatile int one = 1;
__attribute__((noinline)) static int dynamic(int n);

__attribute__((noinline)) static int saving(int n) {
  int a = one, b = one, c = one, d = one;
  if (n < 0) return -1;
  return (n ? dynamic(n - 1) : depth()) * a * b + c - d + one - a;
}

static int dynamic(int n) {
  volatile char bytes[n * 1000 + 1];
  bytes[n] = 0;
  return saving(n) + bytes[n];
}

int main(void) {
  int extra = saving(3) - saving(0);
  printf("%d\n", extra);
  return extra != 6;
}
