// Calls each function of a table on seeded bytes, and prints a hash of what it writes.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

extern const struct { const char *name; void (*run)(void *to, const void *from); } table[];

static uint64_t state = 88172645463325252u;

static uint64_t next(void) {
  state ^= state << 13, state ^= state >> 7, state ^= state << 17;
  return state;
}

// Among them are zeros, small amounts, and floats of ordinary size.
static uint64_t word(unsigned kind) {
  float pair[2] = {(float)(next() % 2001) / 4 - 250, (float)(next() % 2001) / 7};
  double single = pair[0];
  uint64_t bits = next();
  if (kind < 2) memcpy(&bits, kind ? (void *)pair : (void *)&single, sizeof bits);
  return kind == 2 ? bits % 40 : kind == 3 ? bits % 2 << 35 : bits;
}

int main(void) {
  for (int row = 0; table[row].name; row++) {
    uint64_t hash = 0;
    for (int i = 0; i < 200; i++) {
      _Alignas(32) uint64_t from[16], to[4] = {0};
      for (int j = 0; j < 16; j += 2) {
        unsigned kind = next() % 6;
        from[j] = word(kind), from[j + 1] = word(kind);
      }
      table[row].run(to, from);
      for (int j = 0; j < 4; j++) hash = hash * 1000003 + to[j] + (hash >> 40);
    }
    printf("%s %llx\n", table[row].name, (unsigned long long)hash);
  }
}
