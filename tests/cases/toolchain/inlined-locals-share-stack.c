// levels: -O2 -O3
// Locals whose lives do not overlap, here those of inlined calls, share stack space: a recursion that fits
// 8 MiB without optimisation still fits with it.
#define NI __attribute__((noinline))
volatile int depth = 10000;
NI int touch(volatile char *p) { return *p = 1; }
static int roomy(void) { char b[400]; return touch(b); }
#define R4 roomy() + roomy() + roomy() + roomy()
NI int descend(int n) { if (!n) return R4 + R4 + R4 + R4; int r = descend(n - 1); depth = n; return r; }
int main(void) { return descend(depth) == 16 ? 0 : 1; }
