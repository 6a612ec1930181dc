// A DLL, and with PROGRAM its user.
#ifdef PROGRAM
#define SHARED __declspec(dllimport)
#else
#define SHARED __declspec(dllexport)
#endif

struct triple { long long a, b, c; };

SHARED extern int counter, table[4];
SHARED struct triple advance(double step, int (*weigh)(int));
SHARED int *address_of_counter(void);

#ifdef PROGRAM
int printf(const char *, ...);

static int twice(int number) { return 2 * number; }

int main(void) {
  struct triple (*volatile indirect)(double, int (*)(int)) = advance;
  counter += table[2];
  struct triple first = advance(2, twice), second = indirect(3, twice);
  printf("%lld %lld %lld %d\n", first.a, second.b, second.c, address_of_counter() == &counter);
}
#else
int counter = 10, table[4] = {1, 2, 3, 4}, hidden = 100;

struct triple advance(double step, int (*weigh)(int)) {
  counter += step;
  return (struct triple){counter, weigh(counter), hidden++};
}

int *address_of_counter(void) { return &counter; }
#endif
