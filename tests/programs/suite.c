/* Calls the functions of a property suite. Each case on standard input is an index, three inputs and one more number. */
#include <stdio.h>

typedef unsigned __int128 Number;
extern Number (*const functions[])(Number, Number, Number);

int main(void) {
  Number test[5];
  while (fread(test, sizeof test, 1, stdin) == 1) {
    Number result = functions[test[0]](test[1], test[2], test[3]);
    fwrite(&result, sizeof result, 1, stdout);
  }
}
