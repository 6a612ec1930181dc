// A thread-local variable that is made on first use, and with USER a function that has many values live as it is.
extern "C" int printf(const char *, ...);
extern thread_local int made;

#ifdef USER
#define EACH(do) do(0) do(1) do(2) do(3) do(4) do(5) do(6) do(7) do(8) do(9) do(10) do(11)
#define TAKE(n) long integer##n = one + n; double real##n = one + n;
#define COUNT(n) + (integer##n == one + n) + (real##n == one + n)
volatile long one = 1;

int main() {
  EACH(TAKE)
  one = made / 6;
  printf("%d\n", 0 EACH(COUNT));
}
#else
thread_local int made = printf("%d %g ", 1, 2.5);
#endif
