// The part of Microsoft's runtime that is linked into a program, for one whose other parts are Wine's.
typedef void (*Action)(void);

int main(int, char **), _setmode(int, int), _configure_narrow_argv(int), *__p___argc(void), _crt_atexit(Action);
char ***__p___argv(void);
_Noreturn void exit(int), abort(void);

#define IN(name) __attribute__((section(name), used))
IN(".CRT$XCA") static const Action constructors[1];
IN(".CRT$XCZ") static const Action constructors_end[1];
IN(".CRT$XTA") static const Action destructors[1];
IN(".CRT$XTZ") static const Action destructors_end[1];
IN(".tls") char _tls_start;
IN(".tls$ZZZ") char _tls_end;

int _tls_index, _fltused;
const struct {
  void *start, *end, *index, *callbacks, *rest;
} _tls_used = {&_tls_start, &_tls_end, &_tls_index};
unsigned long long __security_cookie = 0x5a5a0a0d1234;
void *const type_info_table[1] __asm__("??_7type_info@@6B@");

// Both keep every register.
__asm__(".globl __chkstk; __chkstk: jmp ___chkstk_ms\n"
        ".globl __security_check_cookie; __security_check_cookie: cmp __security_cookie(%rip), %rcx; jne abort; ret");

void __std_terminate(void) { abort(); }

void __mingw_raise_matherr(void) {}

int atexit(Action action) { return _crt_atexit(action); }

void *CreateThread(void *, unsigned long long, void *(*)(void *), void *, unsigned, void *);
unsigned WaitForSingleObject(void *, unsigned);

int pthread_create(void **thread, void *attributes, void *(*start)(void *), void *argument) {
  return !(*thread = CreateThread(0, 0, start, argument, 0, 0));
}

int SwitchToThread(void);

int sched_yield(void) { return SwitchToThread(), 0; }

int pthread_join(void *thread, void **result) { return result || WaitForSingleObject(thread, -1); }

static void run(const Action *volatile next, const Action *volatile end) {
  for (; next != end; next++)
    if (*next)
      (*next)();
}

static void finish(void) { run(destructors, destructors_end); }

void mainCRTStartup(void) {
  _configure_narrow_argv(1);
  _setmode(1, 0x8000);
  atexit(finish);
  run(constructors, constructors_end);
  exit(main(*__p___argc(), *__p___argv()));
}
