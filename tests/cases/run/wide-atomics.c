// Atomics that are wider than a pointer, or not aligned.
// not interpreted: it starts threads.
#include <pthread.h>
#include <stdlib.h>

#ifdef __SIZEOF_INT128__
typedef __int128 Wide;
#else
typedef long long Wide;
#endif
#define STEP (((Wide)1 << 4 * sizeof(Wide)) - 1)

static Wide total, highest = -1;
static struct __attribute__((packed)) { char pad; int count; } odd;

static void *work(void *unused) {
  for (int i = 0; i < 2000; i++) {
    Wide seen = __atomic_add_fetch(&total, STEP, __ATOMIC_RELAXED);
    __atomic_fetch_max(&highest, seen, __ATOMIC_ACQ_REL);
    __atomic_fetch_sub(&odd.count, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&total, __ATOMIC_ACQUIRE) % STEP) abort();
  }
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, work, 0);
  work(0);
  pthread_join(other, 0);
  Wide expected = 5;
  if (__atomic_compare_exchange_n(&total, &expected, 0, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) return 1;
  if (expected != 4000 * STEP || highest != expected || odd.count != -4000) return 2;
  __atomic_store_n(&total, -STEP, __ATOMIC_RELEASE);
  return __atomic_exchange_n(&total, 7, __ATOMIC_SEQ_CST) != -STEP || total != 7;
}
