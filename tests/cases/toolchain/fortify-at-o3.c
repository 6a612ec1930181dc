// flags: -D_FORTIFY_SOURCE=2
// levels: -O3
// The size of the buffer is known once the wrapper is inlined, so the overflow aborts.
#include <signal.h>
#include <string.h>
#include <unistd.h>
char buffer[8], after[64];
static void caught(int signal) { _exit(0); }
int main(void) {
  volatile size_t length = 24;
  signal(SIGABRT, caught);
  memset(buffer, 'A', length);
  return 1;
}
