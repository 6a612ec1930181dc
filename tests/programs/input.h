/* Repeatable input for the programs that take a size, and a digest of their output. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t input_state = 1;

static uint32_t input_random(void) {
  input_state = input_state * 1664525 + 1013904223;
  return input_state >> 8;
}

/* Words from a vocabulary of 4,096, of which some are far more common than others. */
static unsigned char *input_text(size_t size) {
  unsigned char *text = (unsigned char *)malloc(size + 16);
  for (size_t at = 0; at < size;) {
    uint32_t word = (input_random() % 4096 >> input_random() % 10) * 2654435761u | 1;
    for (word >>= word % 24; word; word /= 26) text[at++] = 'a' + word % 26;
    text[at++] = input_random() % 12 ? ' ' : '\n';
  }
  return text;
}

static void print_digest(const void *bytes, size_t size) {
  uint32_t digest = 0;
  for (size_t at = 0; at < size; at += 1 + at / 64) digest = digest * 31 + ((const unsigned char *)bytes)[at];
  printf("%zu bytes, %08x\n", size, digest);
}
