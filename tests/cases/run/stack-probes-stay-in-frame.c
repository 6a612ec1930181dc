// A probe touches nothing below the stack pointer or past the frame, and the stack can be unwound from one that faults.
// flags: -fasynchronous-unwind-tables
// not interpreted: there are no machine frames.
// not by llc: it makes no probes unless it is asked to.
// not on Windows: it needs POSIX's signals.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

#define NOINLINE __attribute__((noinline))
enum { PAGE = 4096, STACK = 5 * PAGE, FITS = 4 * PAGE + 200, TOO_MUCH = 9 * PAGE, BEYOND = 16 * PAGE };
static ucontext_t caller, coroutine;
static sigjmp_buf escape;
static char *guard;
static void (*volatile chosen)(int);
static volatile int size;
static void *way_back;
static struct big { char bytes[TOO_MUCH]; } big;

NOINLINE static void touch(volatile char *lowest) { *lowest = 1; }
NOINLINE static void note(void *address) { way_back = address; }
NOINLINE static void fits(int unused) { volatile char room[FITS]; touch(room); room[1] = 0; }
NOINLINE static void leaf(int at) { volatile char room[TOO_MUCH]; room[at & 1] = 1; }
NOINLINE static void fixed(int unused) { volatile char room[TOO_MUCH]; touch(room); room[1] = 0; }
NOINLINE static void dynamic(int size) { volatile char room[size]; touch(room); room[1] = 0; }
#ifdef __mips__
// There clang would write each word of the struct as an argument.
#define passing dynamic
#else
NOINLINE static void take(struct big copy) { touch(copy.bytes); }
NOINLINE static void passing(int size) { volatile char room[size / PAGE]; take(big); room[0] = 0; }
#endif

NOINLINE static void call_chosen(void) {
  note(__builtin_return_address(0));
  chosen(size);
  note(0);
}

static void start(void) { call_chosen(); note(0); }

static _Unwind_Reason_Code on_frame(struct _Unwind_Context *frame, void *unused) {
  if ((void *)_Unwind_GetIP(frame) == way_back) siglongjmp(escape, 1);
  return _URC_NO_REASON;
}

static void on_fault(int signal, siginfo_t *info, void *context) {
  mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#if defined __x86_64__
  char *stack_pointer = (char *)registers->gregs[REG_RSP];
#elif defined __aarch64__
  char *stack_pointer = (char *)registers->sp;
#else
  char *stack_pointer = (char *)(uintptr_t)registers->gregs[29];
#endif
  char *fault = info->si_addr;
  if (fault < guard || fault >= guard + PAGE) exit(2);
  // A call on x86-64 writes one word below it.
  if (fault < stack_pointer - 8) exit(3);
  _Unwind_Backtrace(on_frame, 0);
  exit(4);
}

static int overflows(void (*function)(int), int bytes) {
  chosen = function;
  size = bytes;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = STACK};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, start, 0);
  if (sigsetjmp(escape, 1)) return 1;
  swapcontext(&caller, &coroutine);
  return 0;
}

int main(void) {
  static char spare[1 << 16];
  guard = (char *)mmap(0, BEYOND + PAGE + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + BEYOND;
  mprotect(guard, PAGE, PROT_NONE);
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  if (overflows(fits, 0) || overflows(dynamic, FITS)) return 1;
  return !(overflows(leaf, 0) && overflows(fixed, 0) && overflows(dynamic, TOO_MUCH) && overflows(passing, TOO_MUCH));
}
