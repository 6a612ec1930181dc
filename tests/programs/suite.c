/* Calls the functions of a property suite. Each case on standard input is five 128-bit numbers in this machine's byte
   order: an index, three inputs and one more. `call` puts the result in place of the index. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

extern void call(char *numbers);

int main(void) {
  /* To exit flushes the output, whose length then tells which case crashed. */
  for (int number = SIGILL; number <= SIGSEGV; number++) signal(number, exit);
  _Alignas(16) char test[5 * 16];
  while (fread(test, sizeof test, 1, stdin) == 1) {
    call(test);
    fwrite(test, 16, 1, stdout);
  }
}
