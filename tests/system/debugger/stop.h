// What every program shares. These comments on a line say what the test requires of a frame that is on it:
//
//   shows: NAMES   these variables, or parts of them, are not optimised out
//   break          gdb is asked to stop here too
//   merged         the line may be lost, since the code also serves another
//   tail           the frame may be gone

#include <stdint.h>

// The optimiser may assume nothing of such a function.
#define OPAQUE __attribute__((weak, noinline))
#ifdef __clang__
#define INLINE static inline __attribute__((always_inline))
#define APART [[clang::nomerge]]
#else
#define APART
#define INLINE static
#endif

#ifdef __cplusplus
extern "C" {
#endif
OPAQUE void stop(void) {}
OPAQUE void the_end(void) {}
OPAQUE void escape(void *address) {}
#ifdef __cplusplus
}
#endif

OPAQUE int32_t hide(int32_t x) {
  return x;
}

OPAQUE void bump(int32_t *p) {
  *p += 1001;
}

volatile int32_t seed = 1234567;
volatile int64_t out;
volatile double real_out;
