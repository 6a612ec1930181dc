// Inline assembly as programs write it. What it prints is compared with llc's build.
#include <stdint.h>
#include <stdio.h>

#define SHOW(value) printf("%s = %llx\n", #value, (unsigned long long)(value))
typedef uint32_t words __attribute__((vector_size(16)));
uint64_t counter = 5;
int from_module(int);
extern const int module_table[];

#ifdef __x86_64__
__asm__(".pushsection .rodata\n.globl module_table\n.p2align 2\nmodule_table:\n"
        ".set n, 0\n.rept 4\n.long n * n + 1\n.set n, n + 1\n.endr\n.popsection\n"
        ".macro twice reg\n add \\reg, \\reg\n.endm\n"
        ".text\n.globl from_module\n.type from_module, @function\nfrom_module:\n.cfi_startproc\n"
        "mov %edi, %eax\n twice %eax\n add counter(%rip), %eax\n ret\n.cfi_endproc\n.size from_module, . - from_module");

static uint64_t swapped(uint64_t a) { __asm__("bswap %0" : "+r"(a)); return a; }
static uint64_t high(uint64_t a, uint64_t b) { uint64_t h; __asm__("mulq %2" : "+a"(a), "=d"(h) : "rm"(b) : "cc"); return h ^ a; }
static int parts(unsigned a) { __asm__("xchg %b0, %h0; rolw $3, %w0" : "+Q"(a)); return a; }
static int below(long a, long b) { int is; __asm__("cmp %2, %1" : "=@ccl"(is) : "r"(a), "r"(b)); return is; }
static long early(long a, long b) { long t; __asm__("lea 1(%1), %0; imul %2, %0; add %1, %0" : "=&r"(t) : "r"(a), "r"(b)); return t; }
static void bump(uint64_t *at) { __asm__ volatile("lock; addq %1, %0" : "+m"(*at) : "i"(7) : "memory"); }
static int looped(int n) { int sum = 0; __asm__("1: add %1, %0\n dec %1\n jnz 1b\n jmp .Lend%=\n ud2\n.Lend%=:" : "+r"(sum), "+r"(n)); return sum; }
static double root(double a) { __asm__("sqrtsd %1, %0" : "=x"(a) : "x"(a)); return a; }
static words turned(words a) { __asm__("pshufd %2, %1, %0" : "=x"(a) : "xm"(a), "n"(0x1b)); return a; }
static long either(long a) { __asm__("{subq $3, %0|sub %0, 3}" : "+r"(a)); return a; }
static long named(long a) { register long r __asm__("r12") = a; __asm__("xor %%ebx, %%ebx; lea 2(%%r12,%%rbx), %0" : "=r"(a) : "r"(r) : "rbx"); return a; }
static void filled(char *to, unsigned long n) { __asm__ volatile("cld; rep stosb" : "+D"(to), "+c"(n) : "a"('x') : "memory"); }
static int intel(int a) { __asm__(".intel_syntax noprefix\n lea eax, [rax + 2*rax + 1]\n.att_syntax" : "+a"(a)); return a; }
static int jumps(int a) {
  __asm__ goto("test %0, %0; jz %l[zero]; js %l[negative]; inc %0" : "+r"(a) : : "cc" : zero, negative);
  return a;
zero: return 100;
negative: return 200 + a;
}
__attribute__((naked)) static int bare(int a) { __asm__("lea 9(%rdi), %eax; ret"); }
#else
__asm__(".pushsection .rodata\n.globl module_table\n.p2align 2\nmodule_table:\n"
        ".irp n, 0, 1, 2, 3\n.word \\n * \\n + 1\n.endr\n.popsection\n"
        ".text\n.globl from_module\n.type from_module, %function\n.p2align 2\nfrom_module:\n.cfi_startproc\n"
        "adrp x1, counter\n ldr w1, [x1, :lo12:counter]\n add w0, w1, w0, lsl #1\n ret\n.cfi_endproc");

static uint64_t swapped(uint64_t a) { __asm__("rev %0, %0" : "+r"(a)); return a; }
static uint64_t high(uint64_t a, uint64_t b) { __asm__("umulh %0, %1, %2" : "=r"(a) : "r"(a), "r"(b)); return a; }
static int parts(unsigned a) { __asm__("ubfx %w0, %w0, #4, #12; orr %x0, %x0, %x1" : "+r"(a) : "rZ"(0l)); return a; }
static int below(long a, long b) { int is; __asm__("cmp %1, %2" : "=@cclt"(is) : "r"(a), "r"(b)); return is; }
static long early(long a, long b) { long t; __asm__("add %0, %1, #1; madd %0, %0, %2, %1" : "=&r"(t) : "r"(a), "r"(b)); return t; }
static void bump(uint64_t *at) {
  uint64_t value; unsigned failed;
  __asm__ volatile("1: ldaxr %0, %2\n add %0, %0, %3\n stlxr %w1, %0, %2\n cbnz %w1, 1b\n dmb ish"
                   : "=&r"(value), "=&r"(failed), "+Q"(*at) : "I"(7) : "memory");
}
static int looped(int n) { int sum = 0; __asm__("1: add %w0, %w0, %w1\n subs %w1, %w1, 1\n b.ne 1b\n b .Lend%=\n brk #1\n.Lend%=:" : "+r"(sum), "+r"(n) : : "cc"); return sum; }
static double root(double a) { __asm__("fsqrt %d0, %d1" : "=w"(a) : "w"(a)); return a; }
static words turned(words a) { __asm__("rev64 %0.4s, %1.4s; ext %0.16b, %0.16b, %0.16b, #8" : "=w"(a) : "w"(a)); return a; }
static long either(long a) { __asm__("sub %0, %0, %1 // a comment" : "+r"(a) : "i"(3)); return a; }
static long named(long a) { register long r __asm__("x20") = a; __asm__("mov x19, #2; add %0, x20, x19" : "=r"(a) : "r"(r) : "x19"); return a; }
static void filled(char *to, unsigned long n) { __asm__ volatile("0: strb %w2, [%0], #1; sub %1, %1, #1; cbnz %1, 0b" : "+&r"(to), "+&r"(n) : "r"('x') : "memory"); }
static int intel(int a) { __asm__(".inst 0xd503201f\n yield\n mov %w0, #0x120000" : "+r"(a)); return a; }
static int jumps(int a) {
  __asm__ goto("cbz %w0, %l[zero]; tbnz %w0, #31, %l[negative]; add %w0, %w0, #1" : "+r"(a) : : : zero, negative);
  return a;
zero: return 100;
negative: return 200 + a;
}
__attribute__((naked)) static int bare(int a) { __asm__("add w0, w0, #9; ret"); }
#endif

int main(void) {
  static volatile const long inputs[] = {0, 1, -7, 0x123456789abcdef};
  for (int i = 0; i < 4; i++) {
    long a = inputs[i], b = inputs[(i + 1) % 4];
    char text[8] = "1234567";
    SHOW(swapped(a)), SHOW(high(a, b)), SHOW(parts(a)), SHOW(below(a, b)), SHOW(early(a, b));
    bump(&counter), filled(text, i + 1), puts(text);
    SHOW(counter), SHOW(looped(i + 1)), SHOW(root(i * 1000.) * 64), SHOW(turned((words){a, b, 3, 4})[3 - i]);
    SHOW(either(a)), SHOW(named(a)), SHOW(intel(a)), SHOW(jumps(a)), SHOW(bare(a)), SHOW(from_module(a)), SHOW(module_table[i]);
  }
}
