/* Reads lines of a function's name and the bytes of its buffer in hexadecimal. Calls each, and prints the buffer or
   "trap". It is linked with --wrap=main, since a file may have a function of that name. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static char name[64], digits[8192];
static _Alignas(16) unsigned char buffer[sizeof digits / 2];
static sigjmp_buf resume;

static void on_trap(int signal) {
    siglongjmp(resume, 1);
}

static int digit(char c) {
    return c <= '9' ? c - '0' : c - 'a' + 10;
}

int __wrap_main(void) {
    static const int signals[] = {SIGILL, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_trap}, NULL);
    while (scanf("%63s %8191s", name, digits) == 2) {
        for (size_t i = 0; digits[i]; i += 2)
            buffer[i / 2] = digit(digits[i]) << 4 | digit(digits[i + 1]);
        if (sigsetjmp(resume, 1)) {
            puts("trap");
            continue;
        }
        ((void (*)(void *))dlsym(RTLD_DEFAULT, name))(buffer);
        for (size_t i = 0; digits[i]; i++)
            digits[i] = "0123456789abcdef"[buffer[i / 2] >> (i % 2 ? 0 : 4) & 15];
        puts(digits);
    }
    return 0;
}
