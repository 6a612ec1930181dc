// Threads hand plain data over through atomics and a volatile flag, in accessors that are inlined.
// not interpreted: the C library cannot call back into the interpreter.
#include <pthread.h>
#include <sched.h>

static int lock, count, ready, message;
static volatile int done;

static void take(void) { while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE)) sched_yield(); }
static void give(void) { __atomic_store_n(&lock, 0, __ATOMIC_RELEASE); }

static void add(void) {
  for (int i = 0; i < 20000; i++) take(), count++, give();
}

static void *other(void *unused) {
  add();
  message = 42;
  __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
  while (!done) {}
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, other, 0);
  add();
  while (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE)) {}
  int seen = message + count;
  done = 1;
  pthread_join(thread, 0);
  return seen != 40042;
}
