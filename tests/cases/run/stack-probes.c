// A large frame must touch the guard below its stack, and not the memory beyond that.
// not interpreted: there are no machine frames.
// not by llc: it makes no probes unless it is asked to.
// not on Windows: it needs POSIX's signals.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STACK = 512 << 10, BEYOND = 2 << 20 };
static sigjmp_buf escape;
static char *guard, *fault;

static void on_fault(int signal, siginfo_t *info, void *context) {
  fault = info->si_addr;
  siglongjmp(escape, 1);
}

__attribute__((noinline)) static void touch(volatile char *lowest) { *lowest = 1; }
__attribute__((noinline)) static void fixed(int unused) { char room[2 * STACK]; touch(room); __asm__("" :: "r"(room)); }
__attribute__((noinline)) static void dynamic(int size) { char room[size]; touch(room); __asm__("" :: "r"(room)); }

static void *overflow(void *function) {
  static char spare[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  if (!sigsetjmp(escape, 1)) ((void (*)(int))function)(2 * STACK), exit(1);
  if (fault < guard || fault >= guard + getpagesize()) exit(2);
  return 0;
}

int main(void) {
  guard = (char *)mmap(0, BEYOND + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + BEYOND;
  mprotect(guard, getpagesize(), PROT_NONE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  for (int round = 0; round < 2; round++) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, guard, STACK);
    if (pthread_create(&thread, &attributes, overflow, round ? fixed : dynamic)) return 3;
    pthread_join(thread, 0);
  }
  return 0;
}
