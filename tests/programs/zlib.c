/* Has zlib compress text at three levels and expand it again. Its argument scales the work. */
#include "input.h"

#include "zlib.h"

int main(int argc, char **argv) {
  uLong size = 20000 * atoi(argv[1]);
  Bytef *text = input_text(size), *packed = malloc(compressBound(size)), *copy = malloc(size);
  for (int level = 1; level <= 7; level += 3) {
    uLong packed_size = compressBound(size), copy_size = size;
    if (compress2(packed, &packed_size, text, size, level) != Z_OK) return 1;
    print_digest(packed, packed_size);
    for (int round = 0; round < 3; round++) {
      if (uncompress(copy, &copy_size, packed, packed_size) != Z_OK) return 1;
      printf("%08lx\n", crc32(0, copy, copy_size));
    }
  }
  return memcmp(text, copy, size) != 0;
}
