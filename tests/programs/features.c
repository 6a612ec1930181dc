// Each operation that some feature of x86-64 has an instruction for, on seeded values. It prints a hash of the results.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint8_t u8x16 __attribute__((vector_size(16)));
typedef int8_t i8x16 __attribute__((vector_size(16)));
typedef uint16_t u16x8 __attribute__((vector_size(16)));
typedef int16_t i16x8 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef uint64_t u64x2 __attribute__((vector_size(16)));
typedef int64_t i64x2 __attribute__((vector_size(16)));
typedef float f32x4 __attribute__((vector_size(16)));
typedef double f64x2 __attribute__((vector_size(16)));

static uint64_t state = 88172645463325252u, hash;

static uint64_t next(void) {
  state ^= state << 13, state ^= state >> 7, state ^= state << 17;
  return state;
}

// Some words are zero, and some have long runs of zeros.
static void bits(void *to, size_t size) {
  uint64_t words[2];
  for (int i = 0; i < 2; i++) {
    uint64_t choice = next();
    words[i] = choice % 8 == 0 ? 0 : choice % 8 < 4 ? next() >> (choice >> 8 & 63) << (choice >> 16 & 63) : next();
  }
  memcpy(to, words, size);
}

// Many are whole numbers or halfway between two.
static double real(void) {
  double number = (double)(next() % 2001) - 1000;
  return number / (next() % 2 ? 4 : 7);
}

static void floats(void *to, size_t size) {
  for (size_t i = 0; i < size / sizeof(float); i++) ((float *)to)[i] = (float)real();
}

static void doubles(void *to, size_t size) {
  for (size_t i = 0; i < size / sizeof(double); i++) ((double *)to)[i] = real();
}

#define E(name) __builtin_elementwise_##name
#define WORDS(X, T, S, N)                                                                                       \
  X(popcount_##N, T, bits, __builtin_popcountg(a)) X(clz_##N, T, bits, __builtin_clzg(a, N))                    \
  X(ctz_##N, T, bits, __builtin_ctzg(a, N)) X(andn_##N, T, bits, (~a & b) + (c & ~b))                           \
  X(lowest_##N, T, bits, a & (a - 1)) X(shl_##N, T, bits, a << (b % N)) X(shr_##N, T, bits, a >> (b % N))       \
  X(sar_##N, T, bits, (S)a >> (b % N)) X(rotate_##N, T, bits, (a << 7 | a >> (N - 7)) + (a >> 9 | a << (N - 9)) + a)
#define LANES(X, T)                                                                                             \
  X(min_##T, T, bits, E(min)(a, b)) X(max_##T, T, bits, E(max)(a, b)) X(mul_##T, T, bits, a * b)                \
  X(equal_##T, T, bits, (T)(a == b)) X(less_##T, T, bits, (T)(a < b))                                           \
  X(right_##T, T, bits, a >> (b & (8 * sizeof a[0] - 1)))
#define SIGNED(X, T) X(abs_##T, T, bits, E(abs)(a | 1))
#define REALS(X, T, fill)                                                                                       \
  X(floor_##T, T, fill, E(floor)(a)) X(ceil_##T, T, fill, E(ceil)(a)) X(trunc_##T, T, fill, E(trunc)(a))        \
  X(rint_##T, T, fill, E(rint)(a)) X(nearby_##T, T, fill, E(nearbyint)(a)) X(even_##T, T, fill, E(roundeven)(a)) \
  X(fma_##T, T, fill, E(fma)(a, b, c))
#define ALL(X)                                                                                                  \
  WORDS(X, uint32_t, int32_t, 32) WORDS(X, uint64_t, int64_t, 64)                                               \
  LANES(X, u8x16) LANES(X, u16x8) LANES(X, u32x4) LANES(X, u64x2)                                               \
  X(min_i8, i8x16, bits, E(min)(a, b) ^ E(max)(a, c)) X(min_i32, i32x4, bits, E(min)(a, b) ^ E(max)(a, c))      \
  X(less_i64, i64x2, bits, a < b) X(right_i32, i32x4, bits, a >> (b & 31))                                      \
  X(left_u32, u32x4, bits, a << (b & 31)) X(left_u64, u64x2, bits, a << (b & 63))                               \
  SIGNED(X, i8x16) SIGNED(X, i16x8) SIGNED(X, i32x4)                                                            \
  X(reverse, u8x16, bits, __builtin_shufflevector(a, a, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))  \
  X(mix, u16x8, bits, __builtin_shufflevector(a, b, 9, 0, 3, 15, 2, 2, 8, 7))                                   \
  X(window, u16x8, bits, __builtin_shufflevector(a, b, 3, 4, 5, 6, 7, 8, 9, 10))                                \
  X(turn, u16x8, bits, __builtin_shufflevector(b, b, 5, 6, 7, 0, 1, 2, 3, 4))                                   \
  REALS(X, float, floats) REALS(X, double, doubles) REALS(X, f32x4, floats) REALS(X, f64x2, doubles)

#define DEFINE(name, T, fill, expression) \
  __attribute__((noinline)) T do_##name(T a, T b, T c) { return expression; }
ALL(DEFINE)

#define TRY(name, T, fill, expression)                                                 \
  hash = 0;                                                                            \
  for (int i = 0; i < 300; i++) {                                                      \
    T inputs[3];                                                                       \
    for (int j = 0; j < 3; j++) fill(&inputs[j], sizeof(T));                           \
    T result = do_##name(inputs[0], inputs[1], inputs[2]);                             \
    for (size_t j = 0; j < sizeof(T); j++) hash = hash * 31 + ((uint8_t *)&result)[j]; \
  }                                                                                    \
  printf(#name " %llx\n", (unsigned long long)hash);

int main(void) { ALL(TRY) }
