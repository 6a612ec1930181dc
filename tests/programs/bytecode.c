// A stack machine with tagged values and calls, of the kind that a scripting language has. It sieves primes, sums
// a series of floats and calls a recursive function. The argument is how many times.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum Op { PUSH, FLOAT, LOAD, STORE, GET, SET, ADD, SUB, MUL, DIV, LESS, JUMP, UNLESS, CALL, RETURN };
enum Tag { INTEGER, REAL };

typedef struct { enum Tag tag; union { int64_t integer; double real; }; } Value;
typedef struct { uint8_t op; int32_t operand; } Instruction;
typedef struct { const Instruction *next; Value *locals; } Frame;

enum { LOCALS = 4, ARRAY = 20000, DEPTH = 64 };

typedef struct {
    Value stack[DEPTH * (LOCALS + 4)];
    Frame frames[DEPTH];
    Value array[ARRAY];
} Machine;

static void fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static Value integer(int64_t number) { return (Value){.tag = INTEGER, .integer = number}; }
static Value real(double number) { return (Value){.tag = REAL, .real = number}; }
static double as_real(Value value) { return value.tag == REAL ? value.real : (double)value.integer; }
static int are_integers(const Value *pair) { return pair[0].tag == INTEGER && pair[1].tag == INTEGER; }

static Value *element(Machine *machine, Value index) {
    if (index.tag != INTEGER || (uint64_t)index.integer >= ARRAY) fail("bad index");
    return &machine->array[index.integer];
}

#define ARITHMETIC(checked, operator) { \
        int64_t exact; \
        top--; \
        if (are_integers(top - 1) && !checked(top[-1].integer, top[0].integer, &exact)) top[-1].integer = exact; \
        else top[-1] = real(as_real(top[-1]) operator as_real(top[0])); \
        break; \
    }

static Value run(Machine *machine, const Instruction *code, int64_t argument) {
    const Instruction *next = code;
    Frame *frame = machine->frames;
    Value *locals = machine->stack, *top = locals + LOCALS;
    locals[0] = integer(argument);
    for (;;) {
        Instruction now = *next++;
        switch (now.op) {
        case PUSH: *top++ = integer(now.operand); break;
        case FLOAT: *top++ = real(now.operand); break;
        case LOAD: *top++ = locals[now.operand]; break;
        case STORE: locals[now.operand] = *--top; break;
        case GET: top[-1] = *element(machine, top[-1]); break;
        case SET: top -= 2; *element(machine, top[0]) = top[1]; break;
        case ADD: ARITHMETIC(__builtin_add_overflow, +)
        case SUB: ARITHMETIC(__builtin_sub_overflow, -)
        case MUL: ARITHMETIC(__builtin_mul_overflow, *)
        case DIV: top--; top[-1] = real(as_real(top[-1]) / as_real(top[0])); break;
        case LESS:
            top--;
            top[-1] = integer(are_integers(top - 1) ? top[-1].integer < top[0].integer : as_real(top[-1]) < as_real(top[0]));
            break;
        case JUMP: next = code + now.operand; break;
        case UNLESS: if (!(--top)->integer) next = code + now.operand; break;
        case CALL:
            if (frame == machine->frames + DEPTH - 1) fail("too deep");
            *frame++ = (Frame){next, locals};
            locals = top - 1;
            top = locals + LOCALS;
            next = code + now.operand;
            break;
        case RETURN:
            if (frame == machine->frames) return top[-1];
            locals[0] = top[-1];
            top = locals + 1;
            frame--;
            next = frame->next;
            locals = frame->locals;
            break;
        default: fail("bad instruction");
        }
    }
}

static const Instruction fibonacci[] = {
    {LOAD, 0}, {PUSH, 2}, {LESS}, {UNLESS, 6}, {LOAD, 0}, {RETURN},
    {LOAD, 0}, {PUSH, 1}, {SUB}, {CALL, 0}, {LOAD, 0}, {PUSH, 2}, {SUB}, {CALL, 0}, {ADD}, {RETURN},
};

// The sum of the reciprocals of the squares.
static const Instruction series[] = {
    {FLOAT, 0}, {STORE, 1},
    {PUSH, 0}, {LOAD, 0}, {LESS}, {UNLESS, 19},
    {LOAD, 1}, {PUSH, 1}, {LOAD, 0}, {LOAD, 0}, {MUL}, {DIV}, {ADD}, {STORE, 1},
    {LOAD, 0}, {PUSH, 1}, {SUB}, {STORE, 0}, {JUMP, 2},
    {LOAD, 1}, {RETURN},
};

// The number of primes below the argument. The array holds zeros.
static const Instruction sieve[] = {
    {PUSH, 2}, {STORE, 1}, {PUSH, 0}, {STORE, 3},
    {LOAD, 1}, {LOAD, 0}, {LESS}, {UNLESS, 38},
    {LOAD, 1}, {GET}, {PUSH, 1}, {LESS}, {UNLESS, 33},
    {LOAD, 3}, {PUSH, 1}, {ADD}, {STORE, 3}, {LOAD, 1}, {LOAD, 1}, {MUL}, {STORE, 2},
    {LOAD, 2}, {LOAD, 0}, {LESS}, {UNLESS, 33},
    {LOAD, 2}, {PUSH, 1}, {SET}, {LOAD, 2}, {LOAD, 1}, {ADD}, {STORE, 2}, {JUMP, 21},
    {LOAD, 1}, {PUSH, 1}, {ADD}, {STORE, 1}, {JUMP, 4},
    {LOAD, 3}, {RETURN},
};

int main(int count, char **arguments) {
    for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; round--) {
        Machine *machine = calloc(1, sizeof *machine);
        if (!machine) fail("no memory");
        double primes = as_real(run(machine, sieve, ARRAY));
        double sum = as_real(run(machine, series, 20000));
        double number = as_real(run(machine, fibonacci, 21));
        if (round == 1) printf("%.0f %.6f %.0f\n", primes, sum, number);
        free(machine);
    }
}
