// Cold paths, a threaded interpreter, and tight loops that have constants and read values which outlast calls.
#include <stdio.h>

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define ALL(X) EACH(X) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) \
  X(30) X(31) X(32) X(33) X(34) X(35) X(36) X(37) X(38) X(39) X(40) X(41) X(42) X(43)

static volatile unsigned state = 7;
static unsigned table[16];

__attribute__((noinline)) static unsigned next(void) { return state = state * 1103515245 + 12345; }

__attribute__((noinline)) static unsigned crowded(int rounds) {
#define DECLARE(n) unsigned v##n = next();
  ALL(DECLARE)
  unsigned sum = 0;
  double scale = 1;
  for (int i = 0; i < rounds; i++) {
    sum = (sum ^ v1) * 0x9e3779b9 + (v2 >> (i & 7)) + table[(sum + v3) & 15];
    scale = scale > 100.5 ? 0.25 : scale * 1.75;
    if (__builtin_expect(sum % 64 == 0, 0)) table[i & 15] = next() + v4;
  }
#define USE(n) sum = sum * 31 + (next() < v##n ? v##n : v##n & 0xff);
  ALL(USE)
  return sum + (unsigned)scale;
}

__attribute__((noinline)) static unsigned interpret(const unsigned char *code) {
  static void *const operations[] = {&&stop, &&add, &&mix, &&call};
  unsigned a = 1, b = 2;
  goto *operations[*code++];
add:
  a += b;
  goto *operations[*code++];
mix:
  b = b * 33 ^ a;
  goto *operations[*code++];
call:
  a ^= next();
  goto *operations[*code++];
stop:
  return a - b;
}

int main(void) {
  static unsigned char code[200];
  for (int i = 0; i < 199; i++) code[i] = 1 + (next() >> 16) % 3;
  unsigned first = crowded(500 + code[0]);
  printf("%u %u\n", first, interpret(code));
}
