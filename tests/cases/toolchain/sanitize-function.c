// only: x86_64 aarch64, for which clang makes this check
// flags: -fsanitize=function -fsanitize-trap=function
// The check reads the signature that !func_sanitize puts before each function.
#include <signal.h>
#include <unistd.h>
static void caught(int s) { _exit(0); }
int f(int x) { return x; }
int main(void) {
  signal(SIGILL, caught);
  signal(SIGTRAP, caught);
  long (*volatile p)(long) = (long (*)(long))f;
  p(1);
  return 1;
}
