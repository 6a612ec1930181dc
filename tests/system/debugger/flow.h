// Joins: loops, and code that is hoisted out of branches or shared between them.

OPAQUE void loops(int32_t x, int32_t turns) {
  int32_t a = x;
  int32_t b = -5;
  int64_t sum = 1;
  double half = x;
  for (int32_t i = 0; i < turns; i++) {
    int32_t old = a;
    stop(); // shows: a b i sum half
    a = b;
    b = hide(old + i);
    sum = sum * 100003 + a;
    half /= 2;
  }
  stop();
  out = a + b + sum;
  real_out = half;
}

OPAQUE void shadows(int32_t x) {
  int32_t name = hide(x);
  {
    int32_t name = hide(-x);
    stop(); // shows: name
    out = name;
  }
  stop(); // shows: name
  out = name;
}

OPAQUE void same_heads(int32_t x, int32_t y) {
  int32_t which = 0;
  if (x & 1) {
    which = 1;
    out = hide(y);
    stop(); // merged
    real_out = 1;
  } else {
    which = 2;
    bump(&counter);
    stop(); // merged
    out = y;
  }
  out = which;
}

// These calls are kept apart in the IR, and so are left for the back end to merge.
INLINE void same_tails(int32_t x) {
  int32_t which = 0;
  if (x & 1) {
    which = 10;
    real_out = 1;
    APART stop(); // merged
    APART stop(); // merged
    APART stop(); // merged
  } else {
    which = 11;
    bump(&counter);
    APART stop(); // merged
    APART stop(); // merged
    APART stop(); // merged
  }
  out = 0;
}

OPAQUE void flow(int32_t x) {
  loops(x, 3);
  shadows(x);
  for (int32_t i = 0; i < hide(2); i++) {
    same_heads(i, x);
    same_tails(i);
  }
  out = 0;
}
