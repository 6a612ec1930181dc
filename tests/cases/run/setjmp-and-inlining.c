// What is set before a longjmp is there after it, also when the code between is inlined and its stores look dead.
#include <setjmp.h>

static jmp_buf env;
static int shared, depth;

static void leave(int code) { longjmp(env, code); }
static void set_and_leave(volatile int *place, int value) {
  *place = value;
  shared = value + 1;
  leave(value);
}

static int catches(int value) {
  volatile int local = 0;
  int fixed = value * 3;
  shared = 0;
  if (setjmp(env)) return fixed + local + shared;
  set_and_leave(&local, value);
  local = shared = -1;
  return -1;
}

static int repeats(void) {
  volatile int sum = 0;
  depth = 0;
  setjmp(env);
  sum += ++depth;
  for (int i = 0; i < 3; i++)
    if (depth + i == 4 && i) leave(1);
  if (depth < 2) leave(1);
  return sum;
}

int main(void) {
  int total = 0;
  for (int i = 1; i < 4; i++) total += catches(i);
  return total != 33 ? 1 : repeats() != 10 ? 2 : 0;
}
