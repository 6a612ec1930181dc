// Frames that the stack protector guards at some strengths and not at others. `main` overruns the one that it is told.
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))
APART void fill(volatile void *start, int count) {
  while (count--)
    ((volatile char *)start)[count] = 'A';
}

APART int characters(int n) { char b[16]; fill(b, n); return b[0]; }
APART int few_characters(int n) { char b[4]; fill(b, n); return b[0]; }
APART int integers(int n) { int b[4]; fill(b, n); return b[0]; }
APART int nested(int n) { struct { int a; char b[12]; } s; fill(&s, n); return s.a; }
APART int escaped(int n) { int a; fill(&a, n); return a; }
APART int dynamic(int n) { char *b = alloca(n); fill(b, n); return b[0]; }
APART int plain(int n) { volatile int a = n; return a; }
APART int ends_in_a_call(int n) { { char b[16]; fill(b, n); } return plain(n); }
APART int two_returns(int n) { char b[16]; fill(b, n); if (n > 1) return plain(b[0]) + 1; return 0; }
APART __attribute__((no_stack_protector)) int excused(int n) { char b[16]; fill(b, n); return b[0]; }

// A scalar lies below the buffer, where an overrun cannot change it before the check.
APART int scalar_is_below(int n) {
  volatile int before = n;
  char b[16];
  volatile int after = n;
  fill(b, 16 + n);
  if (before != n || after != n)
    _exit(2);
  return b[0];
}

__attribute__((no_stack_protector)) static void caught(int signal) { _exit(0); }

int main(int count, char **words) {
  int (*all[])(int) = {characters, nested, ends_in_a_call, two_returns, scalar_is_below};
  if (count == 1)
    return characters(16) + nested(1) * 0 + ends_in_a_call(16) + two_returns(16) + dynamic(9) != 3 * 'A' + 17;
  signal(SIGABRT, caught);
  all[atoi(words[1])](40);
  return 1;
}
