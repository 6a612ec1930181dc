/* Has BLAKE3 hash text, whole and in short pieces. The argument scales the work. */
#include "blake3.h"
#include "blake3_impl.h"
#include "input.h"

/* Its dispatcher asks the processor what it has, in assembly, unless it is told that this is no x86. */
#ifndef __AVX2__
#undef IS_X86
#endif
#include "blake3_dispatch.c"

int main(int argc, char **argv) {
  enum { SIZE = 1 << 16 };
  unsigned char *text = input_text(SIZE);
  for (int round = 12 * atoi(argv[1]); round > 0; round--) {
    blake3_hasher hasher;
    blake3_hasher_init(&hasher);
    blake3_hasher_update(&hasher, text, SIZE);
    for (int length = 1; length < 200; length++) blake3_hasher_update(&hasher, text + length, length);
    blake3_hasher_finalize(&hasher, text, 256);
  }
  print_digest(text, 256);
}
