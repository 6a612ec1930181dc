// Values of each width, in registers, in pieces and in spill slots.

enum colour { RED = -3, GREEN = 70000, BLUE };

OPAQUE void narrow(int8_t tiny, uint8_t byte, int16_t half, uint16_t word, _Bool flag) {
  int8_t sum = tiny + byte;
  int16_t product = half * 77;
  uint16_t shifted = word >> 3;
  _Bool less = half < tiny;
  int32_t widened = tiny;
  int8_t constant = -100;
  enum colour colour = flag ? RED : GREEN;
  stop(); // shows: flag sum product shifted constant
  out = tiny + byte + half + word + flag;
  out = sum + product + shifted + less + colour;
}

OPAQUE void wide(int32_t x, int64_t given) {
  int64_t negative = given * -977;
  uint64_t constant = 0xfedcba9876543210;
  int64_t extended = -x;
  __int128 huge = (__int128)negative * 0x123456789abcd;
  __int128 minus_two = -2;
  int32_t low = negative;
  stop(); // shows: negative constant huge minus_two
  out = negative;
  out = huge >> 64;
  out = huge;
  out = extended;
}

OPAQUE void reals(double first, float second, int32_t x, double last) {
  double quotient = first / 3;
  float single = second * 1.1f;
  double constant = -2.5e100;
  float small = 0.1f;
  real_out = quotient + last; // break, shows: quotient single last
  stop(); // shows: quotient single constant small last
  real_out = quotient;
  real_out = single;
  real_out = last;
}

// On MIPS these come in integer registers.
OPAQUE void reals_after_an_integer(int32_t x, float single, double pair) {
  out = x; // break, shows: single
  stop(); // shows: single pair
  real_out = single;
  real_out = pair;
}

#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11)
#define MAKE(n)                                                                                    \
  int32_t i##n = seed * (n + 2);                                                                   \
  int16_t h##n = seed * (n + 50);                                                                  \
  double d##n = seed / (n + 1.5);                                                                  \
  float f##n = seed / (n + 2.5f);
#define USE(n) out = i##n, out = h##n, real_out = d##n, real_out = f##n;

OPAQUE void pressure(void) {
  EACH(MAKE)
  int64_t both = seed * -123456789LL;
  stop(); // shows: i0 i5 i11 d0 d5 d11 f0 f5 f11 both
  EACH(USE)
  out = both;
  stop();
  out = 0;
}

OPAQUE void on_the_stack(int32_t a, int32_t b, int32_t c, int32_t d, int32_t e, int32_t f, int32_t g,
                         int32_t h, int8_t i, int64_t j, int16_t k) {
  stop(); // shows: a h i j k
  out = a + h + i + j + k;
}

OPAQUE void scalars(int32_t x) {
  narrow(x, x >> 3, x, x >> 1, x & 1);
  wide(x, x * 1000003LL);
  reals(x, x / 7, x, -0.375);
  reals_after_an_integer(x, 2.75f, x / 9.0);
  pressure();
  on_the_stack(x, 2, 3, 4, 5, 6, 7, -x, -9, x * -99999LL, -11);
  out = 0;
}
