// Handlers within handlers, and values that they share with their function. With no library, it can be built for MSVC too.
// links: -lstdc++
// not interpreted: the C++ runtime unwinds machine frames.
// prints: ~2 caught 7 ~1 | ~3 inner 1 ~4 outer 2.5 | again 5 ~5 base 5 | 0:1 1:13 2:16 3:28 4:31 | copy ~10 got 10 ~10 ~9 | 55 21 7.0 | 4 3 2 1 0 bottom | 4950
extern "C" int printf(const char *, ...);

struct Noisy {
  int number;
  Noisy(int number) : number(number) {}
  Noisy(const Noisy &other) : number(other.number + 1) { printf("copy "); }
  ~Noisy() { printf("~%d ", number); }
};

struct Base { int code; };
struct Other { long long other = 0; };
struct Derived : Other, Base {};

static volatile int one = 1;

template <class T> [[gnu::noinline]] static void fail(T value) {
  if (one)
    throw value;
}

[[gnu::noinline]] static void in_order() {
  Noisy first(1);
  try {
    Noisy second(2);
    fail(7);
  } catch (double) {
    printf("wrong ");
  } catch (int number) {
    printf("caught %d ", number);
  }
}

[[gnu::noinline]] static void thrown_from_a_handler() {
  try {
    try {
      Noisy third(3);
      fail('a');
    } catch (...) {
      Noisy fourth(4);
      try {
        fail(1);
      } catch (const int &number) {
        printf("inner %d ", number);
      }
      fail(2.5);
    }
  } catch (double number) {
    printf("outer %.1f ", number);
  }
}

[[gnu::noinline]] static void thrown_again() {
  try {
    Derived derived;
    derived.code = 5;
    fail(derived);
  } catch (Derived &derived) {
    Noisy fifth(derived.code);
    printf("again %d ", derived.code);
    throw;
  }
}

[[gnu::noinline]] static void in_a_loop() {
  int sum = 0;
  for (int round = 0; round < 5; round++) {
    try {
      sum += one;
      if (round % 2)
        fail(round);
      sum += round ? 2 : 0;
    } catch (int) {
      sum += 11;
    }
    printf("%d:%d ", round, sum);
  }
}

[[gnu::noinline]] static void by_value() {
  try {
    throw Noisy(9);
  } catch (Noisy copy) {
    struct Last {
      int number;
      ~Last() { printf("~%d ", number); }
    };
    Last{copy.number};
    printf("got %d ", copy.number);
  }
}

// The parameters are in both banks and on the stack, and one local is aligned beyond the stack.
[[gnu::noinline]] static double many(int a, double b, int c, int d, int e, int f, double g) {
  alignas(64) volatile int aligned[4] = {a, c, d, e};
  int stage = 0;
  try {
    stage = a + c;
    if (one > 1)
      fail(0);
    stage += d + e + f;
    fail(0);
  } catch (int) {
    printf("%d %d ", aligned[0] + aligned[3] + 48 + (int)((unsigned long long)aligned % 64), stage);
    return b + g;
  }
  return 0;
}

[[gnu::noinline]] static void deeper(int depth) {
  try {
    fail(depth);
  } catch (int number) {
    printf("%d ", number);
    depth ? deeper(depth - 1) : fail("bottom");
  }
}

[[gnu::noinline]] static int dynamic(int count) {
  int *numbers = (int *)__builtin_alloca(count * sizeof(int)), sum = 0;
  for (int at = 0; at < count; at++) {
    try {
      fail(at);
    } catch (int number) {
      numbers[at] = number;
    }
  }
  while (count--)
    sum += numbers[count];
  return sum;
}

int main() {
  in_order();
  printf("| ");
  thrown_from_a_handler();
  printf("| ");
  try {
    thrown_again();
  } catch (Base &base) {
    printf("base %d | ", base.code);
  }
  in_a_loop();
  printf("| ");
  by_value();
  printf("| ");
  printf("%.1f | ", many(one, 3 * one, 2 + one, 4 * one, 6 * one, 7 * one, 4.0 * one));
  try {
    deeper(4);
  } catch (const char *word) {
    printf("%s | ", word);
  }
  printf("%d\n", dynamic(100 * one));
}
