// not interpreted: the C library would have to call back into the interpreter.
// Each thread gets its own initialised, aligned copy, and a thread-local access (a hidden
// call when built with -fPIC) preserves the return address and live registers.
#include <pthread.h>
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
#define NI __attribute__((noinline))
#define CHECK(code, got, want) do { if ((u64)(got) != (u64)(want)) return code; } while (0)
static u64 dbits(double x) { union { double f; u64 u; } p = { x }; return p.u; }

_Thread_local u32 counter = 41;
static _Thread_local u8 far[70000];
// Wine aligns a thread's data only as its heap does.
#ifdef _WIN32
#define ALIGNMENT 16
#else
#define ALIGNMENT 64
#endif
static _Thread_local _Alignas(ALIGNMENT) u64 aligned = 0x1122334455667788ull;
_Thread_local double real;
volatile __UINTPTR_TYPE__ address;
NI u32 leaf(void) { return ++counter; }
NI u32 arguments_survive(u32 a, u32 b, u32 c, u32 d) { counter += a; far[69999] += (u8)b; return a + 2 * b + 3 * c + 4 * d + far[69999] + far[a]; }
NI double floats_survive(double x, double y) { double p = x * y; real += p; return real - y + x; }
NI u64 step_aligned(void) { address = (__UINTPTR_TYPE__)&aligned; return address % ALIGNMENT ? 0 : aligned++; }
u64 other[3];
void *worker(void *unused) { other[0] = leaf(); other[1] = arguments_survive(0, 0, 0, 0); other[2] = step_aligned(); return unused; }

int main(void) {
  CHECK(1, leaf(), 42);
  CHECK(2, arguments_survive(1, 2, 3, 4), 32);
  CHECK(3, leaf(), 44);
  CHECK(4, dbits(floats_survive(1.5, 4.0)), 0x400c000000000000ull);
  CHECK(5, step_aligned(), 0x1122334455667788ull);
  pthread_t t;
  if (pthread_create(&t, 0, worker, 0) || pthread_join(t, 0)) return 100;
  CHECK(6, other[0], 42);
  CHECK(7, other[1], 0);
  CHECK(8, other[2], 0x1122334455667788ull);
  CHECK(9, step_aligned(), 0x1122334455667789ull);
  CHECK(10, leaf(), 45);
  return 0;
}
