// C's half of semantics.peb. It reads the bools as bytes, to see that each is exactly 1.
struct Complex { double re, im; };
struct Mixed { unsigned char flag, other; double x; const char *name; struct { int a, b; } pair; };

struct Complex conjugate(struct Complex);

struct Mixed turn(struct Mixed mixed, struct Complex by) {
  by = conjugate(by);
  return (struct Mixed){mixed.flag != 1, mixed.other == 1, mixed.x * by.re + by.im, mixed.name + 1,
                        {mixed.pair.a + mixed.pair.b, 0}};
}
