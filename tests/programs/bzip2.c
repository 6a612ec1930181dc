/* Has bzip2 compress text and expand it again. The argument scales the work. */
#include "bzlib.h"
#include "input.h"

int main(int argc, char **argv) {
  unsigned size = 20000 * atoi(argv[1]), packed_size = size + 600, copy_size = size;
  char *text = (char *)input_text(size), *packed = malloc(packed_size), *copy = malloc(size);
  if (BZ2_bzBuffToBuffCompress(packed, &packed_size, text, size, 2, 0, 0) != BZ_OK) return 1;
  print_digest(packed, packed_size);
  if (BZ2_bzBuffToBuffDecompress(copy, &copy_size, packed, packed_size, 0, 0) != BZ_OK) return 1;
  return memcmp(text, copy, size) != 0;
}
