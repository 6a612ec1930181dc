// The start of the C side of tests/system/interop.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef float floats2 __attribute__((vector_size(8)));
typedef float floats4 __attribute__((vector_size(16)));
typedef float floats8 __attribute__((vector_size(32)));
typedef struct { int value, offset, size; } Scalar;

_Alignas(64) unsigned char sent[14][512], got[14][512];
static unsigned char original[14][512];

static void refill(void) {
  for (size_t i = 0; i < sizeof sent; i++) ((unsigned char *)sent)[i] = rand();
  memcpy(original, sent, sizeof sent);
  memset(got, 0, sizeof got);
}

static void check(const char *name, const Scalar *s) {
  if (memcmp(original, sent, sizeof sent)) printf("%s changed its caller's values\n", name);
  for (; s->size; s++) {
    if (!memcmp(&sent[s->value][s->offset], &got[s->value][s->offset], s->size)) continue;
    printf("%s: value %d differs at byte %d\n", name, s->value, s->offset);
    break;
  }
  fflush(stdout);
  refill();
}

