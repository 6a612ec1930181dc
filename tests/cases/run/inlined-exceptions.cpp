// Throws, handlers and clean-ups in small functions, so that they are inlined into one another.
// links: -lstdc++
// not interpreted: the C++ library cannot unwind the interpreter's frames.
// prints: b a 1:3
// prints: b a c 2:4
// prints: b a d 3:5
// prints: b a 0:7
#include <stdio.h>

struct Note {
  char name;
  ~Note() { printf("%c ", name); }
};
struct Pair { int first, second; };

static inline void fail(int kind) {
  if (kind == 1) throw 1;
  if (kind == 2) throw 2.0;
  if (kind == 3) throw 'x';
}

static inline void guarded(int kind, Pair &pair) {
  Note outer{'a'};
  pair.first = kind + 2;
  Note inner{'b'};
  fail(kind);
  pair.first = 7;
}

static inline int translates(int kind, Pair &pair) {
  try {
    guarded(kind, pair);
  } catch (double) {
    Note note{'c'};
    throw 2;
  }
  return 0;
}

static inline int absorbs(int kind, Pair &pair) {
  try {
    return translates(kind, pair);
  } catch (char) {
    Note note{'d'};
    return 3;
  }
}

int main() {
  for (int kind = 1; kind <= 4; kind++) {
    Pair pair = {0, -1};
    try {
      pair.second = absorbs(kind, pair);
    } catch (int number) {
      pair.second = number;
    }
    printf("%d:%d\n", pair.second, pair.first);
  }
}
