// Runs entry(context, 0), entry(context, 1) and so on in a stack of 64 KiB, and prints the result or the trap of each.
// Its collector moves every object at every allocation, and spoils the old copy.
#define _GNU_SOURCE
#include <mirlin.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

enum { STACK = 64 << 10, LIMIT = 70000, HEAP = 1 << 16 };

// The limit is too far in for a short offset.
static struct { char before[LIMIT]; char *limit; } context;
int64_t entry(void *context, int which);

struct node {
  union { struct node *to; int64_t room; } children[2];
  int64_t values[2];
  struct node *moved;
};

static struct mirlin_index maps;
// It is used as a ring, so that a stale pointer finds no object for a long time.
static struct node heap[HEAP];
static unsigned start, end;

static void move(void **root, void *data) {
  // A tagged word is a number if its low bits are 1, and two past a node if they are 2.
  uintptr_t tag = (uintptr_t)*root & 3;
  struct node *old = (struct node *)((uintptr_t)*root - tag);
  if (!old || tag == 1)
    return;
  if (((unsigned)(old - heap) - start) % HEAP >= *(unsigned *)data - start)
    abort();
  if (!old->moved) {
    heap[end % HEAP] = *old;
    old->moved = &heap[end++ % HEAP];
  }
  *root = (char *)old->moved + tag;
}

void *collect_and_allocate(void *frame) {
  unsigned old_end = end;
  mirlin_visit_roots(&maps, frame, move, &old_end);
  for (unsigned scan = old_end; scan != end; scan++)
    for (int side = 0; side < 2; side++)
      move((void **)&heap[scan % HEAP].children[side].to, &old_end);
  for (; start != old_end; start++)
    memset(&heap[start % HEAP], 0x5a, sizeof *heap);
  return memset(&heap[end++ % HEAP], 0, sizeof *heap);
}

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                 struct _Unwind_Exception *exception, struct _Unwind_Context *frame, void *data) {
  return _URC_NO_REASON;
}

// Unwinds to the nearest landing pad.
void unwind(void) {
  static struct _Unwind_Exception exception;
  _Unwind_ForcedUnwind(&exception, go_on, NULL);
  abort();
}

static const struct mirlin_trap *volatile trap;
static int which;
static int64_t result;

static void run(void) { result = entry(&context, which); }

#ifdef _WIN32
#include <windows.h>

__asm__(".globl __gcc_personality_v0; __gcc_personality_v0: jmp __gcc_personality_seh0");

static CONTEXT recovery;
static volatile int has_faulted;

static LONG on_fault(EXCEPTION_POINTERS *exception) {
  if (exception->ExceptionRecord->ExceptionCode < STATUS_ACCESS_VIOLATION)
    return EXCEPTION_CONTINUE_SEARCH;
  trap = mirlin_find_trap(mirlin_fault_address(exception->ContextRecord));
  has_faulted = 1;
  *exception->ContextRecord = recovery;
  return EXCEPTION_CONTINUE_EXECUTION;
}

static int prepare(void) { return !AddVectoredExceptionHandler(1, on_fault); }

// A fault is handled on the same stack, so there must be room below the limit.
static int completes(void) {
  context.limit = (char *)__builtin_frame_address(0) - STACK;
  has_faulted = 0;
  RtlCaptureContext(&recovery);
  if (!has_faulted)
    run();
  return !has_faulted;
}
#else
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

static sigjmp_buf recovery;

static void on_fault(int signal, siginfo_t *info, void *machine) {
  trap = mirlin_find_trap(mirlin_fault_address(machine));
  siglongjmp(recovery, 1);
}

static int prepare(void) {
  static char for_signals[1 << 17];
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  // Nothing is spare, so a function that touches the stack below the limit faults without a code.
  context.limit = (char *)mmap(NULL, 3 * STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + STACK;
  return mprotect(context.limit, STACK, PROT_READ | PROT_WRITE) ||
         sigaltstack(&(stack_t){.ss_sp = for_signals, .ss_size = sizeof for_signals}, NULL) ||
         sigaction(SIGSEGV, &action, NULL) || sigaction(SIGILL, &action, NULL) || sigaction(SIGTRAP, &action, NULL);
}

static int completes(void) {
  static ucontext_t outer, inner;
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = context.limit, .ss_size = STACK};
  inner.uc_link = &outer;
  makecontext(&inner, run, 0);
  if (sigsetjmp(recovery, 1))
    return 0;
  return !swapcontext(&outer, &inner);
}
#endif

int main(int count, char **args) {
  if (mirlin_make_index(&maps) || prepare())
    return 1;
  for (which = 0; which < atoi(args[1]); which++) {
    if (completes())
      printf("%lld\n", (long long)result);
    else if (trap)
      printf("trap %u at %u\n", trap->code, trap->location);
    else
      puts("fault");
  }
}
