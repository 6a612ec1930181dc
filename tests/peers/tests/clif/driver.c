/* Calls each function of the table `functions` with each row of `inputs`, and prints the result or "trap". */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

extern uint64_t (*const functions[])(uint64_t, uint64_t, uint64_t);
static const uint64_t inputs[][3] = {INPUTS};

_Alignas(16) unsigned char memory[64];
_Alignas(16) _Thread_local unsigned char local[64];

/* C reads the registers that carry these, so the extensions and the convention show in the result. */
double host(int sign_extended, unsigned zero_extended, float f, uint64_t wide, double d) {
    return sign_extended + 3.0 * zero_extended + (f < d) + (double)(wide >> 40);
}

static sigjmp_buf resume;

static void on_trap(int signal) {
    siglongjmp(resume, 1);
}

int main(void) {
    static const int signals[] = {SIGNALS};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_trap}, NULL);
    for (volatile size_t f = 0; functions[f]; f++) {
        for (volatile size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
            for (size_t byte = 0; byte < sizeof memory; byte++)
                local[byte] = ~(memory[byte] = 37 * byte);
            if (sigsetjmp(resume, 1))
                puts("trap");
            else
                printf("%llx\n", (unsigned long long)functions[f](inputs[i][0], inputs[i][1], inputs[i][2]));
        }
    }
}
