// The start of the driver for llc.rs.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#ifdef _WIN32
#define sigjmp_buf jmp_buf
#define sigsetjmp(buffer, mask) 0
#define siglongjmp(buffer, value) _exit(value)
#define SIGBUS SIGSEGV
void _exit(int);
#endif

// The number of a value that did not arrive: 1 for the result, and from 2 for the arguments.
int wrong;
static sigjmp_buf crashed;

static void on_fault(int signal) { siglongjmp(crashed, 1); }

static void check(const char *route, void (*caller)(void (*)()), void (*callee)(), const char *signature) {
  signal(SIGSEGV, on_fault);
  signal(SIGBUS, on_fault);
  wrong = 0;
  if (sigsetjmp(crashed, 1)) {
    printf("%s crashes: %s\n", route, signature);
  } else {
    caller(callee);
    if (wrong) printf("%s loses value %d: %s\n", route, wrong - 1, signature);
  }
  fflush(stdout);
}

#define CHECK(n, signature)                                                                       \
  {                                                                                               \
    void our_caller##n(), our_callee##n(), our_relay##n(), their_caller##n(), their_callee##n();  \
    check("llc alone", their_caller##n, their_callee##n, signature);                              \
    check("our caller", our_caller##n, their_callee##n, signature);                               \
    check("our callee", their_caller##n, our_callee##n, signature);                               \
    check("our relay", their_caller##n, our_relay##n, signature);                                 \
  }
