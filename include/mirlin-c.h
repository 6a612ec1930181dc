/* mirlin, a compiler back end: machine IR in; an object or callable code out. docs/c.md is the guide.
 *
 * This file is generated from the Rust API. `BLESS=1 cargo test --test system bindings::` rewrites it.
 *
 * Errors. A call that fails returns false, NULL, zero, an id that is all zeros, or -1 for a count. Then
 * mirlin_take_error gives the cause. A null handle, an id that is zeros or belongs to another module, and a string that
 * is not UTF-8 are all errors. No call panics, unwinds or aborts because of its arguments.
 *
 * A builder keeps its first mistake for mirlin_module_define_function to report, so its calls need no checks. A handle
 * that a call was to change in place is spoiled if that call fails: each later use of it is the same error.
 *
 * Ownership. Each call states its own. A handle is a pointer, which its caller frees once. An id is a struct that is
 * copied freely; compare two with their `_eq` function. To borrow is to read during the call and keep nothing, so handles
 * may be freed in any order. Code and data last as long as their JIT, unless their module is freed sooner.
 *
 * Lists. An argument is a pointer and a count. For a result the caller gives room for `capacity` entries; the call fills
 * as many as fit, and returns how many there are. An optional argument is a pointer that may be NULL.
 *
 * Threads. Any number may read one handle, through const pointers. A call that changes it must be the only one.
 */

#ifndef MIRLIN_C_H
#define MIRLIN_C_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What went wrong, and where: a place in a file, or a pass, function and instruction. */
typedef struct mirlin_error mirlin_error;

/* The class of an `mirlin_error`, for a program to act on. The message has the details. */
typedef enum mirlin_failure {
    /* Text or an object cannot be read. */
    MIRLIN_FAILURE_PARSE,
    /* A function, an option or a call breaks a rule. The caller has made a mistake. */
    MIRLIN_FAILURE_INVALID,
    /* The input is well formed, but asks for something that mirlin or the target cannot do. */
    MIRLIN_FAILURE_UNSUPPORTED,
    /* The input is past a limit of size or nesting. */
    MIRLIN_FAILURE_LIMIT,
    /* A name is not defined, is defined twice, or is still in use. */
    MIRLIN_FAILURE_SYMBOL,
    /* The program that was being run has stopped, by a trap or by undefined behaviour. */
    MIRLIN_FAILURE_RUN,
    /* The system has refused memory or a file, or the linker has failed. */
    MIRLIN_FAILURE_SYSTEM,
    /* mirlin is at fault. */
    MIRLIN_FAILURE_BUG,
} mirlin_failure;

/* Why and where compiled code stopped. */
typedef struct mirlin_trap_info { uint64_t opaque[2]; } mirlin_trap_info;

/* A machine to compile for. */
typedef struct mirlin_target { uint64_t opaque[7]; } mirlin_target;

/* The type of a generic value: a scalar of any width, a pointer, or a vector of either.
 *
 * As in LLVM's MIR, a scalar is only bits. The opcode says whether they are an integer or a float. A constructor
 * given a size past `mirlin_type_max_bits` makes a type that the verifier rejects. */
typedef struct mirlin_type { uint64_t opaque[2]; } mirlin_type;

/* One parameter or result: a `mirlin_type`, and how it is passed. */
typedef struct mirlin_param { uint64_t opaque[5]; } mirlin_param;

/* The parameters and results of a function or a call. */
typedef struct mirlin_signature mirlin_signature;

/* A type as C lays it out in memory. `mirlin_target_aggregate` makes a parameter or result of one.
 *
 * A size past 1 GiB, or an alignment that is not a power of two, is an error in the function that uses it. */
typedef struct mirlin_shape mirlin_shape;

/* A module as text, with the name that errors give for its file. */
typedef struct mirlin_text mirlin_text;

/* Functions and data that are compiled together. All that it holds has passed the verifier. It displays as MIR text. */
typedef struct mirlin_module mirlin_module;

/* A name in a `mirlin_module`. */
typedef struct mirlin_symbol { uint64_t opaque[2]; } mirlin_symbol;

/* A declared function: what is needed to call it or to build its body. */
typedef struct mirlin_function mirlin_function;

/* The contents of a data object, given in order. Nothing is put between them. */
typedef struct mirlin_data mirlin_data;

/* Who can see a symbol, and what happens when several objects define it. */
typedef enum mirlin_linkage {
    /* Visible to other objects, or defined by one. */
    MIRLIN_LINKAGE_EXTERNAL,
    /* Local to this module. */
    MIRLIN_LINKAGE_INTERNAL,
    /* Local to this module, and left out of the object's symbol table. */
    MIRLIN_LINKAGE_PRIVATE,
    /* Gives way to another definition. If nothing defines it, its address is null. */
    MIRLIN_LINKAGE_WEAK,
    /* Zero-filled data that merges with other definitions. */
    MIRLIN_LINKAGE_COMMON,
} mirlin_linkage;

/* Who can see an external symbol once it is linked. */
typedef enum mirlin_visibility {
    /* Other libraries can, and may interpose it. */
    MIRLIN_VISIBILITY_DEFAULT,
    /* Only its own executable or library can. */
    MIRLIN_VISIBILITY_HIDDEN,
    /* Other libraries can, but its own always uses this definition. */
    MIRLIN_VISIBILITY_PROTECTED,
} mirlin_visibility;

/* How a symbol crosses the edge of a DLL. Only Windows makes anything of it. */
typedef enum mirlin_dll_storage {
    /* It does not, or the linker sees to that. */
    MIRLIN_DLL_STORAGE_NONE,
    /* A DLL defines it, so code takes its address from the import table. */
    MIRLIN_DLL_STORAGE_IMPORT,
    /* The DLL or executable that defines it exports it. */
    MIRLIN_DLL_STORAGE_EXPORT,
} mirlin_dll_storage;

/* What is known of the other definitions of a weak symbol. */
typedef enum mirlin_copies {
    /* Nothing. */
    MIRLIN_COPIES_MAY_DIFFER,
    /* They all mean the same, so this one may be inlined. */
    MIRLIN_COPIES_WEAK_ODR,
    /* Also, each module that uses the symbol has one, so this one may be dropped. */
    MIRLIN_COPIES_LINK_ONCE_ODR,
} mirlin_copies;

/* What a front end asks of the inliner, which runs at `-O3`. */
typedef enum mirlin_inlining {
    /* Inline the function where it is small, or has one caller. */
    MIRLIN_INLINING_AUTO,
    /* Never inline it, or assume anything of its body. */
    MIRLIN_INLINING_NEVER,
    /* Inline it even if it is somewhat larger. */
    MIRLIN_INLINING_HINT,
    /* Inline it whatever its size, wherever that is possible. */
    MIRLIN_INLINING_ALWAYS,
} mirlin_inlining;

/* What a front end promises of every call of a function. Only `-O3` makes use of it. */
typedef enum mirlin_purity {
    /* Nothing. */
    MIRLIN_PURITY_IMPURE,
    /* It returns, and does nothing on the way but read memory (GCC's `pure`). */
    MIRLIN_PURITY_READ_ONLY,
    /* It returns what its arguments alone decide, and does nothing else (GCC's `const`). */
    MIRLIN_PURITY_PURE,
    /* It is the C library's function of its name, so an instruction may do its work. */
    MIRLIN_PURITY_BUILTIN,
} mirlin_purity;

/* What the linker may merge a constant with. Its address then need not be its own. */
typedef enum mirlin_mergeable {
    MIRLIN_MERGEABLE_NO,
    /* Constants with the same bytes. */
    MIRLIN_MERGEABLE_CONSTANT,
    /* Strings that end with the same characters, of 8, 16 or 32 bits. */
    MIRLIN_MERGEABLE_STRING,
    MIRLIN_MERGEABLE_STRING16,
    MIRLIN_MERGEABLE_STRING32,
} mirlin_mergeable;

/* How code finds thread-local data. Each model assumes more than the one before, and is quicker. */
typedef enum mirlin_thread_model {
    MIRLIN_THREAD_MODEL_GENERAL_DYNAMIC,
    MIRLIN_THREAD_MODEL_LOCAL_DYNAMIC,
    MIRLIN_THREAD_MODEL_INITIAL_EXEC,
    MIRLIN_THREAD_MODEL_LOCAL_EXEC,
} mirlin_thread_model;

/* Builds the body of a function, appending to one block at a time. It starts in the entry block.
 *
 * A `mirlin_value` can be used wherever its definition has surely run. To merge values, set a `mirlin_variable` on
 * each path.
 *
 * A scalar is only bits, and each method says what it takes them for. Arithmetic works lane by lane on vectors.
 * *Poison* is a result that has no meaning. It spreads to whatever is computed from it, and to branch on it, or to
 * use it as an address or a divisor, is undefined behaviour.
 *
 * No method fails: a mistake, such as a wrong type or a block with no end, is reported by
 * `mirlin_module_define_function`. */
typedef struct mirlin_builder mirlin_builder;

/* A value in one function. */
typedef struct mirlin_value { uint64_t opaque[3]; } mirlin_value;

/* A register of one function that may be written many times. mirlin places the PHIs that this calls for. */
typedef struct mirlin_variable { uint64_t opaque[4]; } mirlin_variable;

/* A basic block of one function. */
typedef struct mirlin_block { uint64_t opaque[3]; } mirlin_block;

/* How a load or store touches memory. */
typedef struct mirlin_access { uint64_t opaque[4]; } mirlin_access;

/* The ordering of an atomic access, as in C++. */
typedef enum mirlin_ordering {
    /* Indivisible, and nothing more, as Java's plain fields are. */
    MIRLIN_ORDERING_UNORDERED,
    /* All threads also agree on the order of the accesses to this place. */
    MIRLIN_ORDERING_RELAXED,
    /* No later access of the thread comes before it. */
    MIRLIN_ORDERING_ACQUIRE,
    /* No earlier access of the thread comes after it. */
    MIRLIN_ORDERING_RELEASE,
    /* Both of those. */
    MIRLIN_ORDERING_ACQ_REL,
    /* All threads also agree on the order of all such accesses. */
    MIRLIN_ORDERING_SEQ_CST,
} mirlin_ordering;

/* How to compare integers or pointers. `U` is unsigned and `S` is signed. */
typedef enum mirlin_int_predicate {
    MIRLIN_INT_PREDICATE_EQ,
    MIRLIN_INT_PREDICATE_NE,
    MIRLIN_INT_PREDICATE_UGT,
    MIRLIN_INT_PREDICATE_UGE,
    MIRLIN_INT_PREDICATE_ULT,
    MIRLIN_INT_PREDICATE_ULE,
    MIRLIN_INT_PREDICATE_SGT,
    MIRLIN_INT_PREDICATE_SGE,
    MIRLIN_INT_PREDICATE_SLT,
    MIRLIN_INT_PREDICATE_SLE,
} mirlin_int_predicate;

/* How to compare floats. If an operand is a NaN, `O` predicates are false and `U` predicates true. */
typedef enum mirlin_float_predicate {
    MIRLIN_FLOAT_PREDICATE_FALSE,
    MIRLIN_FLOAT_PREDICATE_OEQ,
    MIRLIN_FLOAT_PREDICATE_OGT,
    MIRLIN_FLOAT_PREDICATE_OGE,
    MIRLIN_FLOAT_PREDICATE_OLT,
    MIRLIN_FLOAT_PREDICATE_OLE,
    MIRLIN_FLOAT_PREDICATE_ONE,
    MIRLIN_FLOAT_PREDICATE_ORD,
    MIRLIN_FLOAT_PREDICATE_UNO,
    MIRLIN_FLOAT_PREDICATE_UEQ,
    MIRLIN_FLOAT_PREDICATE_UGT,
    MIRLIN_FLOAT_PREDICATE_UGE,
    MIRLIN_FLOAT_PREDICATE_ULT,
    MIRLIN_FLOAT_PREDICATE_ULE,
    MIRLIN_FLOAT_PREDICATE_UNE,
    MIRLIN_FLOAT_PREDICATE_TRUE,
} mirlin_float_predicate;

/* A protection that the processor enforces, where all of a program has it. Older processors run the code as it is. */
typedef enum mirlin_hardening {
    /* An indirect call or jump can reach only a marked place: IBT on x86-64, and BTI on AArch64. */
    MIRLIN_HARDENING_BRANCH_TARGETS,
    /* The code runs with a second stack of return addresses: SHSTK on x86-64, and GCS on AArch64. */
    MIRLIN_HARDENING_SHADOW_STACK,
    /* On AArch64, a return address is signed while it is on the stack. */
    MIRLIN_HARDENING_SIGNED_RETURNS,
    /* The same, even where it stays in its register. */
    MIRLIN_HARDENING_ALL_SIGNED_RETURNS,
} mirlin_hardening;

/* The syntax of inline assembly. */
typedef enum mirlin_dialect {
    /* That of the GNU assembler, which on x86-64 is AT&T's. */
    MIRLIN_DIALECT_GNU,
    /* On x86-64, Intel's. */
    MIRLIN_DIALECT_INTEL,
} mirlin_dialect;

/* Which frames get a guard between their buffers and their return address. */
typedef enum mirlin_protector {
    MIRLIN_PROTECTOR_NONE,
    /* Those with a large array of characters, or with a dynamic allocation. */
    MIRLIN_PROTECTOR_BASIC,
    /* Also those with any array, or with an object whose address escapes. */
    MIRLIN_PROTECTOR_STRONG,
    MIRLIN_PROTECTOR_ALL,
} mirlin_protector;

/* What a stack object is to the protector. Later ones lie nearer the return address. */
typedef enum mirlin_buffer {
    /* Nothing can overrun it. */
    MIRLIN_BUFFER_NONE,
    /* Its address escapes. */
    MIRLIN_BUFFER_ADDRESS_TAKEN,
    /* It is or holds an array, of fewer bytes than the front end's threshold. */
    MIRLIN_BUFFER_SMALL,
    /* It is or holds a larger array. */
    MIRLIN_BUFFER_LARGE,
    /* A large array of characters. */
    MIRLIN_BUFFER_CHARACTERS,
    /* The secret word that the protector adds. */
    MIRLIN_BUFFER_GUARD,
} mirlin_buffer;

/* What a landing pad is for. A type is a symbol that the personality function understands, such as a `type_info`. */
typedef struct mirlin_clause mirlin_clause;

/* An opcode as a front end names it. `mirlin::opcodes` has a constant for each. */
typedef struct mirlin_opcode { uint64_t opaque[4]; } mirlin_opcode;

/* An operand for `mirlin_builder_instruction`. The commonest kinds convert into it with `into`. */
typedef struct mirlin_operand { uint64_t opaque[7]; } mirlin_operand;

/* A target's physical register, from `mirlin_target_register`. */
typedef struct mirlin_register { uint64_t opaque[4]; } mirlin_register;

/* A target's register class, from `mirlin_target_register_class`. */
typedef struct mirlin_register_class { uint64_t opaque[4]; } mirlin_register_class;

/* A register file. */
typedef enum mirlin_register_bank {
    /* Integers and pointers. */
    MIRLIN_REGISTER_BANK_GENERAL,
    /* Floats and vectors. */
    MIRLIN_REGISTER_BANK_FLOAT,
} mirlin_register_bank;

/* A target's set of preserved registers, from `mirlin_target_register_mask`. */
typedef struct mirlin_register_mask { uint64_t opaque[4]; } mirlin_register_mask;

/* A target's sub-register index, from `mirlin_target_sub_register`. */
typedef struct mirlin_sub_register { uint64_t opaque[4]; } mirlin_sub_register;

/* An object in one function's frame, from `mirlin_builder_new_stack_object`. */
typedef struct mirlin_stack_object { uint64_t opaque[3]; } mirlin_stack_object;

/* How far through the pipeline a function is. A property that is not set is inferred from the instructions. */
typedef enum mirlin_property {
    /* It uses only the generic opcodes and types that the target has. */
    MIRLIN_PROPERTY_LEGALIZED,
    /* Every virtual register has a bank or a class. */
    MIRLIN_PROPERTY_REG_BANK_SELECTED,
    /* It has no generic instructions. */
    MIRLIN_PROPERTY_SELECTED,
    /* It has no virtual registers. */
    MIRLIN_PROPERTY_NO_V_REGS,
    /* It has its prologue and epilogues. */
    MIRLIN_PROPERTY_FRAME_LOWERED,
    /* No virtual register has two definitions. This one is not inferred: it holds unless it is declared not to, as
     * `mirlin_builder_variable` does. A register may then have several, if all are `COPY`. */
    MIRLIN_PROPERTY_SSA,
} mirlin_property;

/* A source file. */
typedef struct mirlin_source_file { uint64_t opaque[2]; } mirlin_source_file;

/* A type of the source language. */
typedef struct mirlin_source_type { uint64_t opaque[2]; } mirlin_source_type;

/* A function or a block of the source, perhaps as it is inlined at one call. */
typedef struct mirlin_source_scope { uint64_t opaque[3]; } mirlin_source_scope;

/* A parameter or local variable of the source, or some bytes of one. */
typedef struct mirlin_source_variable { uint64_t opaque[4]; } mirlin_source_variable;

/* A line and column in a scope. */
typedef struct mirlin_source_location { uint64_t opaque[2]; } mirlin_source_location;

/* How a debugger shows the bytes of a basic type. */
typedef enum mirlin_encoding {
    /* As true or false. */
    MIRLIN_ENCODING_BOOLEAN,
    /* As a character, and a pointer to it as a string. */
    MIRLIN_ENCODING_CHARACTER,
    /* As a float. */
    MIRLIN_ENCODING_FLOAT,
    /* As a signed integer. */
    MIRLIN_ENCODING_SIGNED,
    /* As an unsigned integer. */
    MIRLIN_ENCODING_UNSIGNED,
} mirlin_encoding;

/* Links an assignment in the source to the stores that carry it out, wherever those end up. */
typedef struct mirlin_assignment { uint64_t opaque[3]; } mirlin_assignment;

/* Where the variables of one function are, in its generic MIR. It displays as `-print-var-locs` prints it. */
typedef struct mirlin_variable_locations mirlin_variable_locations;

/* The options of a `mirlin_compiler` or `mirlin_jit`. Start from the default, and set fields.
 *
 * A start or stop point is the name of a pass, or `NAME,N` for its Nth instance. `mirlin_compiler_passes` lists the
 * names. */
typedef struct mirlin_options mirlin_options;

/* How hard to work on the code. */
typedef enum mirlin_opt_level {
    /* Compile as quickly as possible. On x86-64 and AArch64 that is the quick tier, which has no passes. */
    MIRLIN_OPT_LEVEL_O0,
    /* Combine instructions, divide by constants without dividing, make tail calls, allocate registers with care, and
     * lay out blocks. */
    MIRLIN_OPT_LEVEL_O2,
    /* Optimise the generic MIR first, for a front end that does not: promote stack slots, inline, propagate
     * constants, and remove what is redundant. */
    MIRLIN_OPT_LEVEL_O3,
} mirlin_opt_level;

/* What an object may be linked into. */
typedef enum mirlin_relocation_model {
    /* A shared library or any executable. */
    MIRLIN_RELOCATION_MODEL_PIC,
    /* An executable only, so that nothing the module defines can be interposed. */
    MIRLIN_RELOCATION_MODEL_STATIC,
} mirlin_relocation_model;

/* What a `mirlin_compiler` writes. */
typedef enum mirlin_format {
    /* A relocatable object: ELF, Mach-O or COFF, by the target's system. */
    MIRLIN_FORMAT_OBJECT,
    /* Assembly text. */
    MIRLIN_FORMAT_ASSEMBLY,
    /* MIR text. */
    MIRLIN_FORMAT_MIR,
} mirlin_format;

/* A record of functions after every pass, which displays as one self-contained HTML page.
 *
 * Clones share the record. Give one to a `mirlin_compiler` or a `mirlin_jit` in `mirlin_options_set_view_passes`. If
 * a pass fails, the record has the passes before it. */
typedef struct mirlin_pass_view mirlin_pass_view;

/* How many functions took each route, where the quick tier was asked for. */
typedef struct mirlin_tiers { uint64_t opaque[5]; } mirlin_tiers;

/* Compiles modules. It has its own options and buffers; compilers share nothing, and an error leaves both the
 * compiler and the module fit for further use. */
typedef struct mirlin_compiler mirlin_compiler;

/* A module as `mirlin_compiler_compile_for_jit` made it. Any thread may make one, and any `mirlin_jit` may load it
 * later, as often as it likes. */
typedef struct mirlin_compiled mirlin_compiled;

/* Links objects with the C library into an executable. */
typedef struct mirlin_linker mirlin_linker;

/* Compiles modules into this process. Their code and data last until they are freed, or it is dropped.
 *
 * A symbol that a module does not define is looked for among those given to `mirlin_jit_define_symbol`, then in the
 * loaded modules, then by the resolver, then in the process and its runtime libraries. Each setting applies to the
 * modules that are loaded after it is made. */
typedef struct mirlin_jit mirlin_jit;

/* A module that a `mirlin_jit` has loaded. Dropping this frees nothing: see `mirlin_jit_free_module`. */
typedef struct mirlin_loaded { uint64_t opaque[2]; } mirlin_loaded;

/* The traps and the stack maps of some code, by address.
 *
 * `mirlin_jit_tables` gives those of the JIT. For a linked program, make empty tables and add its sections. Clones
 * share their entries, and any thread may use one. A lookup allocates nothing, and waits only for a thread that is
 * adding or removing code, so the handler of a fault in compiled code may make one. */
typedef struct mirlin_tables mirlin_tables;

/* Where the live references are in a frame, while one of its calls runs. */
typedef struct mirlin_frame_map mirlin_frame_map;

/* Runs the generic functions of a module, slowly and for any target. Undefined behaviour is an error that names the
 * instruction. */
typedef struct mirlin_interpreter mirlin_interpreter;

typedef struct mirlin_case { int64_t value; mirlin_block target; } mirlin_case;
typedef struct mirlin_enumerator { const char *name; int64_t value; } mirlin_enumerator;
typedef struct mirlin_field { const char *name; mirlin_source_type type; uint64_t offset; } mirlin_field;
typedef struct mirlin_timing { char *pass; double seconds; } mirlin_timing;
typedef struct mirlin_value_pair { mirlin_value first; mirlin_value second; } mirlin_value_pair;
typedef struct mirlin_bytes { const void *data; size_t size; } mirlin_bytes;

/* Gives the address of one of the host's symbols, or NULL. It must return, and must not use the JIT that calls it. */
typedef const void *(*mirlin_resolver)(void *context, const char *name);

/* Takes the error of a function that could not be compiled on its first call, and must free it. It runs on the calling
 * thread. It gives a function to call this once instead, with the same arguments, or NULL to try again. It may also leave
 * by longjmp. */
typedef const void *(*mirlin_lazy_handler)(void *context, mirlin_error *error);

/* The error of this thread's last call, or NULL if that succeeded. Calls that only free do not count.
 *
 * Ownership: free the result with mirlin_error_free. */
mirlin_error *mirlin_take_error(void);

/* Frees a string or bytes that a call returned. Either has a NUL after its end.
 *
 * Ownership: takes `memory`, which may be NULL. */
void mirlin_free(void *memory);

/* Verifies a function's body and adds it. After an error the module is as it was, and mirlin_error_function_text has the
 * body.
 *
 * Ownership: takes `builder`, whether or not it succeeds. */
bool mirlin_module_define_function(mirlin_module *self, mirlin_builder *builder);

/* ---- mirlin_error ---- */

/* An error that has only a message. Its kind is `MIRLIN_FAILURE_INVALID`.
 *
 * Ownership: only borrows; free the result with mirlin_error_free. */
mirlin_error *mirlin_error_new(const char *message);

/* The class of the error.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_failure mirlin_error_kind(const mirlin_error *self);

/* The cause, without the place.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_error_message(const mirlin_error *self);

/* The pass that failed.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_error_pass(const mirlin_error *self);

/* The name of the function at fault.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_error_function(const mirlin_error *self);

/* The instruction at fault, as MIR text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_error_instruction(const mirlin_error *self);

/* The whole of a function that `mirlin_module_define_function` has refused, as MIR text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_error_function_text(const mirlin_error *self);

/* The trap that stopped the interpreter, if it has a code.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_error_trap(const mirlin_error *self, mirlin_trap_info *result);

/* The line in the input text, counted from 1, or 0 if the error has no place there.
 *
 * Ownership: only borrows; nothing to free. */
size_t mirlin_error_line(const mirlin_error *self);

/* The column in that line, counted from 1, or 0.
 *
 * Ownership: only borrows; nothing to free. */
size_t mirlin_error_column(const mirlin_error *self);

/* It as text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_error_to_string(const mirlin_error *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_error_free(mirlin_error *self);

/* ---- mirlin_trap_info ---- */

/* The front end's own code.
 *
 * Ownership: only borrows; nothing to free. */
uint8_t mirlin_trap_info_code(mirlin_trap_info self);

/* The front end's number for the source location, or else the line in its debug information, or else zero.
 *
 * Ownership: only borrows; nothing to free. */
uint32_t mirlin_trap_info_location(mirlin_trap_info self);

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_trap_info_eq(mirlin_trap_info self, mirlin_trap_info other);

/* ---- mirlin_target ---- */

/* The target that a triple such as `x86_64-linux-gnu`, `arm64-apple-macos14` or `x86_64-pc-windows-msvc` names. The
 * architecture alone means Linux.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_target mirlin_target_from_triple(const char *triple);

/* The machine that this process runs on.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_target mirlin_target_host(void);

/* Every target that this build has. Each architecture is a Cargo feature.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_target_all(mirlin_target *results, size_t capacity);

/* The same target with features added or removed, by a list such as `+popcnt`, as `-mattr` takes it. One that the
 * code does not use changes nothing. `docs/support.md` lists those that it does.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_target mirlin_target_with_features(mirlin_target self, const char *list);

/* The same target with exactly the features of a processor, such as `x86-64-v3` or `native`, as `-mcpu` takes it. An
 * unknown one has the baseline. Without this an object has the baseline, and the JIT has this machine's features.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_target mirlin_target_with_processor(mirlin_target self, const char *name);

/* The target's triple, without any version of its system.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_target_triple(mirlin_target self);

/* The type of a pointer.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_target_pointer(mirlin_target self);

/* The integer type that is as wide as a pointer.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_target_word(mirlin_target self);

/* C's `long double`: x87's 80 bits on x86-64, 128 bits on AArch64, and a `double` on MIPS, on Apple's arm64 and with
 * MSVC.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_target_long_double(mirlin_target self);

/* A parameter or result that is a struct, union or array by value, passed as this target's C compiler would.
 *
 * Its `mirlin_value` is a pointer to the bytes. A callee has its own copy of a parameter. A call's result is in the
 * caller's frame, and lasts until that same call runs again or the caller returns.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_target_aggregate(mirlin_target self, const mirlin_shape *shape);

/* The shape of a scalar or vector, as this target's C compiler lays it out.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_target_shape(mirlin_target self, mirlin_param value);

/* The opcode that has this name in MIR text. In Rust, each is also a constant of the module `opcodes`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_opcode mirlin_target_opcode(mirlin_target self, const char *name);

/* The physical register that LLVM calls `name`, such as `$w0` or `w0`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_register mirlin_target_register(mirlin_target self, const char *name);

/* The register class that LLVM calls `name`, such as `gpr32`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_register_class mirlin_target_register_class(mirlin_target self, const char *name);

/* The sub-register index that LLVM calls `name`, such as `sub_32`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_sub_register mirlin_target_sub_register(mirlin_target self, const char *name);

/* The set of preserved registers that LLVM calls `name`, such as `csr_64`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_register_mask mirlin_target_register_mask(mirlin_target self, const char *name);

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_target_eq(mirlin_target self, mirlin_target other);

/* ---- mirlin_type ---- */

/* The size of the largest scalar or vector, in bits.
 *
 * Ownership: only borrows; nothing to free. */
uint32_t mirlin_type_max_bits(void);

/* One bit: the result of a comparison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_s1(void);

/* 8 bits.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_s8(void);

/* 16 bits.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_s16(void);

/* 32 bits.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_s32(void);

/* 64 bits.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_s64(void);

/* 128 bits.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_s128(void);

/* A scalar of `bits` bits.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_scalar(uint32_t bits);

/* A vector of `lanes` scalars or pointers.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_vector(uint32_t lanes, mirlin_type element);

/* The size of the whole value in bits.
 *
 * Ownership: only borrows; nothing to free. */
uint32_t mirlin_type_bits(mirlin_type self);

/* The number of bytes that a store of this type writes.
 *
 * Ownership: only borrows; nothing to free. */
uint32_t mirlin_type_bytes(mirlin_type self);

/* The number of lanes; 1 for a scalar or pointer.
 *
 * Ownership: only borrows; nothing to free. */
uint32_t mirlin_type_lanes(mirlin_type self);

/* The type of one lane; a scalar or pointer is its own element.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_element(mirlin_type self);

/* This type with each lane replaced by `element`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_type_with_element(mirlin_type self, mirlin_type element);

/* Whether this is neither a pointer nor a vector.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_type_is_scalar(mirlin_type self);

/* Whether this is a single pointer.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_type_is_pointer(mirlin_type self);

/* Whether this is a vector.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_type_is_vector(mirlin_type self);

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_type_eq(mirlin_type self, mirlin_type other);

/* It as text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_type_to_string(mirlin_type self);

/* ---- mirlin_param ---- */

/* C's `_Bool`, as the result of a comparison is.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_bool(void);

/* C's `signed char`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_i8(void);

/* C's `unsigned char`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_u8(void);

/* C's `short`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_i16(void);

/* C's `unsigned short`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_u16(void);

/* C's `int`, signed or not.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_i32(void);

/* C's `long long`, signed or not.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_i64(void);

/* C's `_Float16`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_f16(void);

/* C's `float`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_f32(void);

/* C's `double`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_f64(void);

/* An integer or a pointer, or a vector of them.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_int(mirlin_type ty);

/* A float, or a vector of floats.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_float(mirlin_type ty);

/* Zero-extends a narrow integer, as C does for `bool` and unsigned types.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_zero_extended(mirlin_param self);

/* Sign-extends a narrow integer, as C does for signed types.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_sign_extended(mirlin_param self);

/* Promises that whatever memory is reached through this pointer, and is written during the call, is then reached in
 * no other way (C's `restrict`, LLVM's `noalias`). It counts only in a function's own signature, at `-O3`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_unaliased(mirlin_param self);

/* Passes a copy of the `size` bytes that this pointer points to, on the stack (LLVM's `byval`).
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_by_value(mirlin_param self, uint32_t size, uint32_t align);

/* Marks this integer as the last bytes of a struct, which lie where a load of the whole register would put them
 * (LLVM's `inreg`).
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_fragment(mirlin_param self);

/* Marks this as the first of `members` like parameters that form an array, aligned to `align` bytes. AArch64 keeps
 * them together.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_first_of_block(mirlin_param self, uint32_t members, uint32_t align);

/* Marks this as the field at `offset` of a struct that is passed or returned field by field, as in LLVM IR.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_member_at(mirlin_param self, uint32_t offset);

/* Whether it is a float, or a vector of floats.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_param_is_float(mirlin_param self);

/* The type of the value that stands for it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_param_value_type(mirlin_param self);

/* Marks this pointer as the place for a result that is returned in memory (LLVM's `sret`).
 *
 * Ownership: only borrows; nothing to free. */
mirlin_param mirlin_param_struct_return(mirlin_param self);

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_param_eq(mirlin_param self, mirlin_param other);

/* It as text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_param_to_string(mirlin_param self);

/* ---- mirlin_signature ---- */

/* A signature in the platform's C convention. There may be any number of results.
 *
 * Ownership: only borrows; free the result with mirlin_signature_free. */
mirlin_signature *mirlin_signature_new(
    const mirlin_param *params,
    size_t params_count,
    const mirlin_param *results,
    size_t results_count);

/* The parameters. For a variadic call, the extra arguments are among them.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_signature_params(const mirlin_signature *self, mirlin_param *results, size_t capacity);

/* The results.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_signature_results(const mirlin_signature *self, mirlin_param *results, size_t capacity);

/* Whether there is a `...` after the parameters.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_signature_is_variadic(const mirlin_signature *self);

/* Changes to LLVM's `fastcc`, for calls within one program. It places values as C does.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_signature_fast_convention(mirlin_signature *self);

/* Changes to clang's `preserve_most`, for a slow path: the callee keeps nearly every integer register. MIPS lacks
 * it.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_signature_preserve_most_convention(mirlin_signature *self);

/* Changes to clang's `preserve_none`, for an interpreter's tail calls: the callee keeps only the frame pointer. Each
 * value must be a scalar that gets a register. MIPS lacks it.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_signature_preserve_none_convention(mirlin_signature *self);

/* Changes to Microsoft's convention for x86-64, C's `ms_abi`. Each value must be a scalar of up to 64 bits.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_signature_windows_convention(mirlin_signature *self);

/* Changes to the tail convention, in which a tail call works whatever the arguments of the caller and the callee. It
 * is not variadic, and is not for C to call.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_signature_tail_convention(mirlin_signature *self);

/* Adds `...` after the parameters. For a call, `extra` describes the arguments passed there.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_signature_variadic(mirlin_signature *self, const mirlin_param *extra, size_t extra_count);

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_signature_eq(const mirlin_signature *self, const mirlin_signature *other);

/* It as text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_signature_to_string(const mirlin_signature *self);

/* A copy.
 *
 * Ownership: only borrows; free the result with mirlin_signature_free. */
mirlin_signature *mirlin_signature_clone(const mirlin_signature *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_signature_free(mirlin_signature *self);

/* ---- mirlin_shape ---- */

/* An integer or a pointer, or a vector of them. Its size is rounded up to a power of two. A vector is aligned to
 * that, and a scalar to that or to 16 bytes, whichever is less.
 *
 * AArch64 and macOS align no vector to more than 16 bytes, so for a longer one use `mirlin_target_shape`. It is an
 * error to pass an aggregate there whose layout depends on the difference.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_shape_int(mirlin_type ty);

/* A float of 16, 32, 64, 80 or 128 bits, or a vector of floats; the verifier refuses another scalar.
 * `mirlin_target_long_double` says which is `long double`. On MIPS, clang aligns a 128-bit vector as this does, but
 * gcc to 8 bytes.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_shape_float(mirlin_type ty);

/* C's `_Complex` of a float: the real part, and then the imaginary one.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_shape_complex(mirlin_type part);

/* A struct: each field follows the last, at a multiple of its alignment.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_shape_structure(const mirlin_shape *const *fields, size_t fields_count);

/* A struct with no padding, aligned to one byte.
 *
 * MSVC does not pack a struct that has an `aligned` field, so it is an error to pass one that holds such there.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_shape_packed(const mirlin_shape *const *fields, size_t fields_count);

/* A union: every member is at the start.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_shape_union(const mirlin_shape *const *members, size_t members_count);

/* An array. By value, it travels as a struct that holds it does.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_shape_array(const mirlin_shape *element, uint64_t count);

/* This type as a field with `_Alignas(align)`.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_shape_aligned(mirlin_shape *self, uint64_t align);

/* C's `sizeof`.
 *
 * Ownership: only borrows; nothing to free. */
uint64_t mirlin_shape_size(const mirlin_shape *self);

/* C's `_Alignof`.
 *
 * Ownership: only borrows; nothing to free. */
uint64_t mirlin_shape_align(const mirlin_shape *self);

/* The offset of each field of a struct or union.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_shape_offsets(const mirlin_shape *self, uint64_t *results, size_t capacity);

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_shape_eq(const mirlin_shape *self, const mirlin_shape *other);

/* A copy.
 *
 * Ownership: only borrows; free the result with mirlin_shape_free. */
mirlin_shape *mirlin_shape_clone(const mirlin_shape *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_shape_free(mirlin_shape *self);

/* ---- mirlin_text ---- */

/* LLVM IR or MIR in UTF-8, or LLVM bitcode, by how it begins. It needs no NUL at its end.
 *
 * Ownership: only borrows; free the result with mirlin_text_free. */
mirlin_text *mirlin_text_new(const char *name, const void *bytes, size_t bytes_size);

/* Chooses the target. Without this it is the one that the text names, or else the host.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_text_for_target(mirlin_text *self, mirlin_target target);

/* Names a processor and a list of features such as `+avx2,-fma`, as `-mcpu` and `-mattr` do. Either may be empty.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_text_for_processor(mirlin_text *self, const char *processor, const char *features);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_text_free(mirlin_text *self);

/* ---- mirlin_module ---- */

/* An empty module.
 *
 * Ownership: only borrows; free the result with mirlin_module_free. */
mirlin_module *mirlin_module_new(mirlin_target target);

/* The target that the module is for.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_target mirlin_module_target(const mirlin_module *self);

/* Keeps one register for the runtime's context in every function, whether it is defined already or later: r15, x21
 * or `$s7`. No function allocates, saves or restores it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_reserve_context(mirlin_module *self);

/* Gives every call in every function a stack map, so that a collector can walk the stack and find the references.
 * Each function then has a frame pointer.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_enable_stack_maps(mirlin_module *self);

/* One function of the module, as MIR text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_module_function_text(const mirlin_module *self, const char *name);

/* The PHIs that a function's variables become, each with its input from each predecessor. It is what
 * `mirlin_options_set_trace_phi` prints.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_module_trace_phis(const mirlin_module *self, const char *name);

/* Takes away a function's body, as after an error that names it. The function stays declared: give it another body
 * through the result, or leave it to the linker.
 *
 * Ownership: only borrows; free the result with mirlin_function_free. */
mirlin_function *mirlin_module_remove_function(mirlin_module *self, const char *name);

/* Runs assignment tracking on a copy of a function that has debug information.
 *
 * Ownership: only borrows; free the result with mirlin_variable_locations_free. */
mirlin_variable_locations *mirlin_module_variable_locations(const mirlin_module *self, const char *function);

/* Gives a data object its contents. After an error the module is as it was.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_define_data(mirlin_module *self, mirlin_symbol symbol, const mirlin_data *contents);

/* Defines a private data object that needs no name.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_symbol mirlin_module_anonymous_data(mirlin_module *self, const mirlin_data *contents);

/* A constant of these bytes and then a zero, as C's string literals are. Equal strings have the same id, and the
 * linker may merge them with those of other objects.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_symbol mirlin_module_string(mirlin_module *self, const void *bytes, size_t bytes_size);

/* Defines `name` as the place `offset` bytes into `target`, which the module must define too. With an offset of
 * zero, an alias of a function can be found and called.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_symbol mirlin_module_define_alias(
    mirlin_module *self,
    const char *name,
    mirlin_linkage linkage,
    mirlin_symbol target,
    int64_t offset);

/* Defines `name` as the function whose address `resolver` returns when the program is loaded: GNU's `ifunc`. The
 * module must define the resolver. Only objects can have one.
 *
 * Ownership: only borrows; free the result with mirlin_function_free. */
mirlin_function *mirlin_module_define_indirect_function(
    mirlin_module *self,
    const char *name,
    const mirlin_signature *signature,
    mirlin_linkage linkage,
    const mirlin_function *resolver);

/* Says who can see a symbol once it is linked.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_visibility(mirlin_module *self, mirlin_symbol symbol, mirlin_visibility visibility);

/* Says that a DLL defines a symbol, or that the one which it is linked into exports it. Other systems than Windows
 * ignore it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_dll_storage(mirlin_module *self, mirlin_symbol symbol, mirlin_dll_storage storage);

/* Has the object give the linker an option, such as `-lz` or `/DEFAULTLIB:ws2_32`, with its argument if that is a
 * word of its own. Only macOS and Windows have a place for it; to write an ELF object is then an error.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_add_linker_option(mirlin_module *self, const char *option, const char *value);

/* Chooses between CodeView and DWARF on Windows. Without this, MSVC's flavour has the first and MinGW's the second.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_code_view(mirlin_module *self, bool is_used);

/* Promises that a symbol ends up in the same executable or library and is not interposed, so code reaches it
 * directly.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_dso_local(mirlin_module *self, mirlin_symbol symbol);

/* Puts a definition in the section of this name.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_section(mirlin_module *self, mirlin_symbol symbol, const char *name);

/* Puts a definition in a group, of which the linker keeps one copy from all its objects. Its linkage is usually
 * weak.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_comdat(mirlin_module *self, mirlin_symbol symbol, const char *group);

/* Says what is known of the other definitions of a weak symbol, which decides whether it may be inlined or dropped.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_copies(mirlin_module *self, mirlin_symbol symbol, mirlin_copies copies);

/* Aligns a function or data object to at least this many bytes, which is a power of two. Of a declaration it is a
 * promise.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_alignment(mirlin_module *self, mirlin_symbol symbol, uint64_t bytes);

/* Makes the linker keep or drop `data` together with `other`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_associate(mirlin_module *self, mirlin_symbol data, mirlin_symbol other);

/* Says that something outside the program may write `data` before it starts, so no pass relies on its contents.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_externally_initialized(mirlin_module *self, mirlin_symbol data);

/* Puts bytes just before a function's code, where a program can read them from its address.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_prefix(
    mirlin_module *self,
    const mirlin_function *function,
    const void *bytes,
    size_t bytes_size);

/* Makes any call of a function that is left after optimisation an error with this message.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_forbid_calls(mirlin_module *self, const mirlin_function *function, const char *message);

/* Says that a function returns a new object, whose size is the parameter `size`, times the parameter `count` if
 * there is one. `mirlin_builder_object_size` uses that.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_allocation_size(
    mirlin_module *self,
    const mirlin_function *function,
    uint32_t size,
    const uint32_t *count);

/* Says what every call of a function may do. It is undefined behaviour if one does more.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_purity(mirlin_module *self, const mirlin_function *function, mirlin_purity purity);

/* Tells the inliner, which runs at `MIRLIN_OPT_LEVEL_O3`, how to treat a function.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_inlining(mirlin_module *self, const mirlin_function *function, mirlin_inlining inlining);

/* Keeps a definition that nothing refers to, through the optimiser. The linker may still drop it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_mark_used(mirlin_module *self, mirlin_symbol symbol);

/* Keeps a definition that nothing refers to, through the optimiser and the linker's `--gc-sections`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_retain(mirlin_module *self, mirlin_symbol symbol);

/* Says that another library may replace a definition by one that means something else, so no pass relies on it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_allow_interposition(mirlin_module *self, mirlin_symbol symbol);

/* Lets the linker merge constant data with its equals in other objects. Its address then need not be its own.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_mergeable(mirlin_module *self, mirlin_symbol data, mirlin_mergeable kind);

/* Lets code reach thread-local data by a quicker model than the general one.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_set_thread_model(mirlin_module *self, mirlin_symbol data, mirlin_thread_model model);

/* Lets data lie more than 2 GiB from the code, as the medium and large code models do. Every module that uses it
 * must say so.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_mark_large(mirlin_module *self, mirlin_symbol data);

/* Calls a function through the global offset table, and not the procedure linkage table.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_call_without_plt(mirlin_module *self, const mirlin_function *function);

/* Does so for the helpers that compiled code calls by itself, such as `memcpy`, unless the module declares them.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_call_helpers_without_plt(mirlin_module *self);

/* Gives every function a protection, and says so in the object. To compile fails if the target lacks it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_harden(mirlin_module *self, mirlin_hardening hardening);

/* Adds lines of assembly outside any function. They may define functions and data, which the module then declares by
 * their names. `docs/assembly.md` says what they may have.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_add_assembly(mirlin_module *self, const char *text);

/* Makes a function, which has no parameters or results, run before `main` or when a `mirlin_jit` loads the module.
 * Lower priorities run earlier. C's default is 65535, and its runtime reserves those up to 100.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_add_constructor(mirlin_module *self, const mirlin_function *function, uint16_t priority);

/* Makes a function, which has no parameters or results, run at exit or when a `mirlin_jit` frees the module. Lower
 * priorities run later.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_add_destructor(mirlin_module *self, const mirlin_function *function, uint16_t priority);

/* Adds a constructor, or with `at_exit` a destructor. One that has a `key` is for that data, and does not run if the
 * linker drops the data's comdat for another copy.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_add_initializer(
    mirlin_module *self,
    const mirlin_function *function,
    uint16_t priority,
    bool at_exit,
    const mirlin_symbol *key);

/* Declares a function. If it is never defined, the linker or the JIT's host must provide it. To declare a name again
 * gives the same id, and is an error unless the declarations agree.
 *
 * Ownership: only borrows; free the result with mirlin_function_free. */
mirlin_function *mirlin_module_declare_function(
    mirlin_module *self,
    const char *name,
    const mirlin_signature *signature,
    mirlin_linkage linkage);

/* Declares a data object, or gives its id again. If it is never defined, the linker or the JIT's host must provide
 * it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_symbol mirlin_module_declare_data(mirlin_module *self, const char *name, mirlin_linkage linkage);

/* Declares a data object of which each thread has its own copy, or gives its id again.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_symbol mirlin_module_declare_thread_local(mirlin_module *self, const char *name, mirlin_linkage linkage);

/* Declares a new name for the address of a block, which `mirlin_builder_label_block` must give to one.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_symbol mirlin_module_declare_label(mirlin_module *self);

/* The function, data object or alias of this name, in a module that was built or read.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_find_symbol(const mirlin_module *self, const char *name, mirlin_symbol *result);

/* The function of this name, in a module that was built or read. MIR text gives no signature to one that it only
 * declares, so that is found only after `mirlin_module_declare_function`.
 *
 * Ownership: only borrows; free the result with mirlin_function_free. */
mirlin_function *mirlin_module_find_function(const mirlin_module *self, const char *name);

/* Every function that `mirlin_module_find_function` finds.
 *
 * Ownership: only borrows; free each result with mirlin_function_free. */
ptrdiff_t mirlin_module_functions(const mirlin_module *self, mirlin_function **results, size_t capacity);

/* The name of a symbol.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_module_name_of(const mirlin_module *self, mirlin_symbol symbol);

/* Whether the module has a symbol's definition.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_module_is_defined(const mirlin_module *self, mirlin_symbol symbol);

/* Reads a module from text.
 *
 * Ownership: only borrows; free the result with mirlin_module_free. */
mirlin_module *mirlin_module_parse(const mirlin_text *text);

/* It as text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_module_to_string(const mirlin_module *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_module_free(mirlin_module *self);

/* ---- mirlin_symbol ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_symbol_eq(mirlin_symbol self, mirlin_symbol other);

/* ---- mirlin_function ---- */

/* The function's name, for taking its address.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_symbol mirlin_function_symbol(const mirlin_function *self);

/* The target of the module that declares it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_target mirlin_function_target(const mirlin_function *self);

/* The signature that it was declared with.
 *
 * Ownership: only borrows; free the result with mirlin_signature_free. */
mirlin_signature *mirlin_function_signature(const mirlin_function *self);

/* A copy.
 *
 * Ownership: only borrows; free the result with mirlin_function_free. */
mirlin_function *mirlin_function_clone(const mirlin_function *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_function_free(mirlin_function *self);

/* ---- mirlin_data ---- */

/* Empty data that the program only reads, aligned to `align` bytes.
 *
 * Ownership: only borrows; free the result with mirlin_data_free. */
mirlin_data *mirlin_data_constant(uint64_t align);

/* Empty data that the program may write, aligned to `align` bytes.
 *
 * Ownership: only borrows; free the result with mirlin_data_free. */
mirlin_data *mirlin_data_variable(uint64_t align);

/* Appends bytes.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_bytes(mirlin_data *self, const void *bytes, size_t bytes_size);

/* Appends zero bytes.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_zeros(mirlin_data *self, uint64_t count);

/* Appends an integer in the target's byte order, truncated or sign-extended to the bytes of `ty`.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_int(mirlin_data *self, mirlin_type ty, int64_t value);

/* Appends a 32-bit float in the target's byte order.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_f32(mirlin_data *self, float value);

/* Appends a 64-bit float in the target's byte order.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_f64(mirlin_data *self, double value);

/* Appends a pointer to `offset` bytes past `symbol`.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_address(mirlin_data *self, mirlin_symbol symbol, int64_t offset);

/* Appends such an address as an integer of 32 or 64 bits. The linker refuses one that does not fit.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_address_as(mirlin_data *self, mirlin_type ty, mirlin_symbol symbol, int64_t offset);

/* Appends the signed 32-bit distance from this very field to `offset` bytes past `symbol`. It needs no work when the
 * program is loaded, but the symbol must end up in the same executable or library.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_relative(mirlin_data *self, mirlin_symbol symbol, int64_t offset);

/* Appends `symbol - base + offset` as an integer of 32 or 64 bits. `base` is this data object, or lies in the same
 * section as `symbol`, as two labels of a function do.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_data_difference(
    mirlin_data *self,
    mirlin_type ty,
    mirlin_symbol symbol,
    mirlin_symbol base,
    int64_t offset);

/* A copy.
 *
 * Ownership: only borrows; free the result with mirlin_data_free. */
mirlin_data *mirlin_data_clone(const mirlin_data *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_data_free(mirlin_data *self);

/* ---- mirlin_builder ---- */

/* Starts the body of `function`.
 *
 * Ownership: only borrows; free the result with mirlin_builder_free. */
mirlin_builder *mirlin_builder_new(const mirlin_function *function);

/* Starts a body in LLVM's style, which takes its parameters from physical registers itself, and in which a block may
 * fall through to the next. Fill it with `mirlin_builder_instruction`.
 *
 * Ownership: only borrows; free the result with mirlin_builder_free. */
mirlin_builder *mirlin_builder_raw(const mirlin_function *function);

/* The type of a value.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_type mirlin_builder_type_of(mirlin_builder *self, mirlin_value value);

/* A parameter, counted from 0.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_param(mirlin_builder *self, size_t index);

/* Stores `value`, and gives what was there. As every atomic update does, it takes one indivisible step, which is
 * sequentially consistent unless the access has another ordering.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_exchange(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Adds `value` in memory, wrapping, and gives what was there.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_add(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Subtracts `value` in memory, wrapping, and gives what was there.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_sub(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores `old & value`, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_and(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores `old & value` with every bit flipped, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_nand(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores `old | value`, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_or(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores `old ^ value`, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_xor(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores the lesser of signed `old` and `value`, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_smin(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores the greater of signed `old` and `value`, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_smax(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores the lesser of unsigned `old` and `value`, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_umin(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores the greater of unsigned `old` and `value`, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_umax(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores unsigned `old - value`, or zero if `value` is greater, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_usub_sat(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores unsigned `old - value`, or `old` if `value` is greater, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_usub_if_enough(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores `old + 1`, or zero if unsigned `old` is at least `value`, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_increment_wrapping(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores `old - 1`, or `value` if unsigned `old` is zero or greater than that, and gives `old`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_decrement_wrapping(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Adds a float in memory, and gives what was there.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_fadd(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Subtracts a float in memory, and gives what was there.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_fsub(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores the lesser float, or the other if one is a NaN, and gives what was there.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_fmin_num(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores the greater float, or the other if one is a NaN, and gives what was there.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_fmax_num(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores the lesser float, or a NaN if either is one, and gives what was there.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_fminimum(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores the greater float, or a NaN if either is one, and gives what was there.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_atomic_fmaximum(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value value,
    mirlin_access access);

/* Stores `new` if memory holds `expected`, and gives what was there. It never fails spuriously, so it has stored
 * just if that equals `expected`. The ordering holds in both cases.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_compare_exchange(
    mirlin_builder *self,
    mirlin_value address,
    mirlin_value expected,
    mirlin_value new_,
    mirlin_access access);

/* Orders this thread's accesses as other threads see them, as C's `atomic_thread_fence` does.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_fence(mirlin_builder *self, mirlin_ordering ordering);

/* Orders this thread's accesses as its own signal handlers see them. It is no code.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_signal_fence(mirlin_builder *self, mirlin_ordering ordering);

/* Calls a function, and gives its results. It is undefined behaviour if its definition has another signature.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_builder_call(
    mirlin_builder *self,
    const mirlin_function *callee,
    const mirlin_value *args,
    size_t args_count,
    mirlin_value *results,
    size_t capacity);

/* Calls a variadic function. `extra` describes the arguments that follow the fixed ones.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_builder_call_variadic(
    mirlin_builder *self,
    const mirlin_function *callee,
    const mirlin_param *extra,
    size_t extra_count,
    const mirlin_value *args,
    size_t args_count,
    mirlin_value *results,
    size_t capacity);

/* Calls the function at an address.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_builder_call_indirect(
    mirlin_builder *self,
    mirlin_value address,
    const mirlin_signature *signature,
    const mirlin_value *args,
    size_t args_count,
    mirlin_value *results,
    size_t capacity);

/* Ends the block by returning what `callee` returns, with a jump in place of the call at every level. Unless both
 * have the tail convention, the callee's arguments must need no more stack than this function's own.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_tail_call(
    mirlin_builder *self,
    const mirlin_function *callee,
    const mirlin_value *args,
    size_t args_count);

/* A tail call of the function at an address.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_tail_call_indirect(
    mirlin_builder *self,
    mirlin_value address,
    const mirlin_signature *signature,
    const mirlin_value *args,
    size_t args_count);

/* Directly after a call: promises that the callee does not touch this function's frame. If its results are then
 * returned, `-O2` makes it a jump where it can. Unlike `mirlin_builder_tail_call`, it otherwise stays a call.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_allow_tail_call(mirlin_builder *self);

/* Directly after a call: says that it never returns but may unwind, so the stack protector checks its guard first.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_mark_throwing(mirlin_builder *self);

/* C's `__builtin_setjmp`, on x86-64 only. The buffer has five words, of which the first must hold the frame address
 * and the third the saved stack. The 32-bit result is 0, and then 1 after each `mirlin_builder_long_jump`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_set_jump(mirlin_builder *self, mirlin_value buffer);

/* C's `__builtin_longjmp`, on x86-64 only. It ends the block. The function that set the buffer must not have
 * returned.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_long_jump(mirlin_builder *self, mirlin_value buffer);

/* Declares that this function calls one that can return twice. The C library's, such as `setjmp`, are known by name.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_calls_returns_twice(mirlin_builder *self);

/* In a variadic function: a pointer to a new `va_list`, at the first of the extra arguments. It needs no `va_end`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_va_start(mirlin_builder *self);

/* A pointer to a new `va_list` that is as far on as `list`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_va_copy(mirlin_builder *self, mirlin_value list);

/* Takes the next argument from a list. `param` must be as the caller passed it: C passes a `float` as a `double`,
 * and a narrow integer as an `int`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_va_arg(mirlin_builder *self, mirlin_value list, mirlin_param param);

/* The pointer to pass for a parameter that C declares as `va_list`, as that of `vprintf`. The callee uses the list
 * up.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_va_list_argument(mirlin_builder *self, mirlin_value list);

/* Makes a block. Blocks are laid out in the order in which they are first switched to.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_block mirlin_builder_new_block(mirlin_builder *self);

/* Says that the current block rarely runs. At `-O2` it goes out of the way, and has the last claim on registers.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_mark_cold(mirlin_builder *self);

/* The block that is being appended to.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_block mirlin_builder_current_block(const mirlin_builder *self);

/* Whether the current block has its end: a jump, a branch or a return.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_is_ended(const mirlin_builder *self);

/* Appends to `block` from now on.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_switch_to(mirlin_builder *self, mirlin_block block);

/* A variable. It holds nothing until it is set, and to read it before then, on any path, is a mistake. `name` is for
 * messages.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_variable mirlin_builder_variable(mirlin_builder *self, const char *name, mirlin_type ty);

/* Copies `value` into a variable.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_set(mirlin_builder *self, mirlin_variable variable, mirlin_value value);

/* What a variable holds now. Setting it later does not change this value.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_get(mirlin_builder *self, mirlin_variable variable);

/* A value that depends on the edge by which the current block is entered, for a front end that has SSA form. Give it
 * one input for each predecessor with `mirlin_builder_add_incoming`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_phi(mirlin_builder *self, mirlin_type ty);

/* Makes `phi` be `value` when its block is entered from `predecessor`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_add_incoming(mirlin_builder *self, mirlin_value phi, mirlin_value value, mirlin_block predecessor);

/* Ends the block with a jump.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_jump(mirlin_builder *self, mirlin_block target);

/* Ends the block with a jump to `yes` if `condition`, which has one bit, is set, or else to `no`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_branch(mirlin_builder *self, mirlin_value condition, mirlin_block yes, mirlin_block no);

/* Ends the block with a jump to `yes` if an integer or pointer of any width is not zero, or else to `no`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_branch_nonzero(mirlin_builder *self, mirlin_value value, mirlin_block yes, mirlin_block no);

/* Ends the block with a jump to entry `index` of `targets`. An index past the last is undefined behaviour, so most
 * front ends want `mirlin_builder_switch`, which makes a table where that pays.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_jump_by_index(
    mirlin_builder *self,
    mirlin_value index,
    const mirlin_block *targets,
    size_t targets_count);

/* Makes `label`, from `mirlin_module_declare_label`, the address of a block. Code takes it with
 * `mirlin_builder_address_of`, and data with `mirlin_data_address`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_label_block(mirlin_builder *self, mirlin_block block, mirlin_symbol label);

/* Ends the block with a jump to the address of a block. It is undefined behaviour unless that is one of `targets`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_jump_indirect(
    mirlin_builder *self,
    mirlin_value address,
    const mirlin_block *targets,
    size_t targets_count);

/* Ends the block with a jump to the case that equals `value`, or else to `default`. The cases must differ.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_switch(
    mirlin_builder *self,
    mirlin_value value,
    const mirlin_case *cases,
    size_t cases_count,
    mirlin_block default_);

/* Makes every switch of the function a tree of comparisons, never an indirect jump.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_avoid_jump_tables(mirlin_builder *self);

/* Ends the block by returning `results`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_ret(mirlin_builder *self, const mirlin_value *results, size_t results_count);

/* Ends a block whose end is never reached. To reach it is undefined behaviour.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_unreachable(mirlin_builder *self);

/* Marks the instructions that follow with a number of the front end's choice, which their traps report. Zero is no
 * mark. Without debug information it stays with every instruction through every pass, and shows in errors too.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_set_source_location(mirlin_builder *self, uint32_t location);

/* Says which function of the source this is. It comes before any other debug information for the body.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_set_debug_function(mirlin_builder *self, mirlin_source_scope function);

/* Gives the instructions and records that follow a place in the source.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_set_debug_location(mirlin_builder *self, mirlin_source_location location);

/* Says that the source's variable is `kept`: it is assigned wherever that is set. The record goes in an open block.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_debug_variable(mirlin_builder *self, mirlin_source_variable variable, mirlin_variable kept);

/* Says that a variable is at `address` for its whole life.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_debug_declare(mirlin_builder *self, mirlin_source_variable variable, mirlin_value address);

/* Says that from here on a variable equals `value`, or with NULL that it is unknown.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_debug_value(mirlin_builder *self, mirlin_source_variable variable, const mirlin_value *value);

/* A new id, for a front end that removes or moves the stores to a variable's home.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_assignment mirlin_builder_new_assignment(mirlin_builder *self);

/* Says that here the source assigns `value` to a variable whose home is at `address`. The home is current wherever
 * the last store to it belongs to the variable's last assignment.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_debug_assign(
    mirlin_builder *self,
    mirlin_source_variable variable,
    const mirlin_value *value,
    mirlin_assignment assignment,
    mirlin_value address);

/* Makes the store, copy or fill that was just appended part of an assignment.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_tag_store(mirlin_builder *self, mirlin_assignment assignment);

/* Makes the coming of a stack object an assignment. From its record on, the object is the variable's home.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_tag_stack_object(mirlin_builder *self, mirlin_value address, mirlin_assignment assignment);

/* Directly after a call of any kind: makes it go to `pad` if it unwinds and one of `clauses` applies. The first that
 * does decides. The builder goes on in a new block, where the call has returned.
 *
 * A function has one personality function, such as C++'s `__gxx_personality_v0`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_unwind_to(
    mirlin_builder *self,
    mirlin_block pad,
    const mirlin_function *personality,
    const mirlin_clause *const *clauses,
    size_t clauses_count);

/* In a block that only unwinding leads to: the pointer to the exception, and the 32-bit selector of the clause.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value_pair mirlin_builder_landing_pad(mirlin_builder *self);

/* The selector that a landing pad of this function gets for `mirlin_clause_catch` of `ty`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_selector(mirlin_builder *self, const mirlin_symbol *ty);

/* Ends the block by letting an exception go on to the caller.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_resume(mirlin_builder *self, mirlin_value exception);

/* What has been built so far, as MIR text. `module` is the one that declares the function.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_builder_to_text(const mirlin_builder *self, const mirlin_module *module);

/* `a + b`, on floats. As all their arithmetic does, it rounds to nearest, and the bits of a NaN that it makes are
 * not specified.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fadd(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a - b`, on floats.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fsub(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a * b`, on floats. It is never fused with an addition.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fmul(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a / b`, on floats. A zero divisor gives an infinity or a NaN, and never a trap.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fdiv(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The remainder of `a / b` on floats, which has the sign of `a`. It calls the maths library's `fmod`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_frem(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a` to the power of `b`. It calls the maths library's `pow`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fpow(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The lesser float. If one is a NaN, it is the other. Of two zeros it may be either.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fmin_num(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The greater float. If one is a NaN, it is the other. Of two zeros it may be either.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fmax_num(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The lesser float, or a NaN if either is one. `-0.0` is less than `0.0`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fminimum(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The greater float, or a NaN if either is one. `0.0` is greater than `-0.0`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fmaximum(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a` with the sign of `b`. No other bit changes, even of a NaN.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fcopysign(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a + b` on floats, with the flag `reassoc`: `-O3` may regroup a loop's sum, which changes its rounding.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fadd_reassoc(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a - b` on floats, with the flag `reassoc`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fsub_reassoc(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a * b` on floats, with the flag `reassoc`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fmul_reassoc(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a * b + c`, rounded once. Where the target has no such instruction, it calls the maths library.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fma(mirlin_builder *self, mirlin_value a, mirlin_value b, mirlin_value c);

/* A float with its sign flipped. Unlike `0.0 - a`, this makes `-0.0` of `0.0`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fneg(mirlin_builder *self, mirlin_value a);

/* A float with its sign cleared. No other bit changes, even of a NaN.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fabs(mirlin_builder *self, mirlin_value a);

/* The square root. A number below zero gives a NaN, and `-0.0` stays as it is.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fsqrt(mirlin_builder *self, mirlin_value a);

/* The whole number at or below a float. As in every rounding, a zero result keeps the sign, and an infinity stays.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ffloor(mirlin_builder *self, mirlin_value a);

/* The whole number at or above a float.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fceil(mirlin_builder *self, mirlin_value a);

/* A float without its fraction.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ftrunc(mirlin_builder *self, mirlin_value a);

/* The nearest whole number. A half goes away from zero.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fround(mirlin_builder *self, mirlin_value a);

/* The nearest whole number. A half goes to the even one.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fround_even(mirlin_builder *self, mirlin_value a);

/* A whole number by the current rounding mode, as C's `rint`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_frint(mirlin_builder *self, mirlin_value a);

/* A whole number by the current rounding mode, as C's `nearbyint`, which raises no inexact flag.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fnearbyint(mirlin_builder *self, mirlin_value a);

/* e to the power of `a`. It calls the maths library's `exp`, and is as accurate as that.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fexp(mirlin_builder *self, mirlin_value a);

/* Two to the power of `a`. It calls the maths library's `exp2`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fexp2(mirlin_builder *self, mirlin_value a);

/* The natural logarithm. It calls the maths library's `log`, so zero gives minus infinity, and less a NaN.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_flog(mirlin_builder *self, mirlin_value a);

/* The logarithm to base two. It calls the maths library's `log2`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_flog2(mirlin_builder *self, mirlin_value a);

/* The logarithm to base ten. It calls the maths library's `log10`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_flog10(mirlin_builder *self, mirlin_value a);

/* The sine of an angle in radians. It calls the maths library's `sin`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fsin(mirlin_builder *self, mirlin_value a);

/* The cosine of an angle in radians. It calls the maths library's `cos`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fcos(mirlin_builder *self, mirlin_value a);

/* The tangent of an angle in radians. It calls the maths library's `tan`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ftan(mirlin_builder *self, mirlin_value a);

/* A float rounded to a narrower one. One that is too large becomes an infinity.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fptrunc(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A float as a wider one, exactly.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fpext(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A float as a signed integer, toward zero. A NaN, or a number that does not fit, gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fptosi(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A float as an unsigned integer, toward zero. A NaN, or a number that does not fit, gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fptoui(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A float as a signed integer, toward zero, or the nearest that the type holds. A NaN gives zero.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fptosi_sat(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A float as an unsigned integer, toward zero, or the nearest that the type holds. A NaN gives zero.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fptoui_sat(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A signed integer as the nearest float.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sitofp(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* An unsigned integer as the nearest float.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_uitofp(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* Compares floats. The result has one bit for each lane. The two zeros are equal, and a NaN is unordered, even with
 * itself.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_fcmp(
    mirlin_builder *self,
    mirlin_float_predicate predicate,
    mirlin_value a,
    mirlin_value b);

/* Whether a float is in one of some classes. From the lowest, the bits of `classes` stand for a signalling NaN, a
 * quiet NaN, the negative infinity, normal, subnormal and zero, and the positive zero, subnormal, normal and
 * infinity.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_is_float_class(mirlin_builder *self, mirlin_value a, uint16_t classes);

/* The address of `size` new bytes in the function's frame. It can be used in any block. The bytes may be anything at
 * first.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_stack_object(mirlin_builder *self, uint64_t size, uint64_t align);

/* As `mirlin_builder_stack_object`, for an array that a program might overrun. Every `mirlin_protector` guards it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_stack_buffer(mirlin_builder *self, uint64_t size, uint64_t align);

/* As `mirlin_builder_stack_object`, and says what the object is to the `mirlin_protector`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_stack_object_of_kind(
    mirlin_builder *self,
    uint64_t size,
    uint64_t align,
    mirlin_buffer kind);

/* The address of `size` new bytes on the stack, which last until the function returns or the stack is restored. The
 * size is unsigned.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_dynamic_stack_object(mirlin_builder *self, mirlin_value size, uint32_t align);

/* Begins the life of a stack object. An object that has such a start holds nothing before it, and may share its
 * place with others whose lives are apart from its own.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_start_lifetime(mirlin_builder *self, mirlin_value object);

/* Ends the life of a stack object, until its next start.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_end_lifetime(mirlin_builder *self, mirlin_value object);

/* The stack pointer, for `mirlin_builder_restore_stack`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_save_stack(mirlin_builder *self);

/* Frees the dynamic stack objects that were made since this function saved the stack.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_restore_stack(mirlin_builder *self, mirlin_value saved);

/* The frame pointer of the caller that is `depth` calls up, where 0 is this function. Each frame on the way must
 * have a frame pointer. On MIPS the depth must be 0.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_frame_address_at(mirlin_builder *self, uint8_t depth);

/* Where the function that is `depth` calls up returns to, as for `mirlin_builder_frame_address_at`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_return_address(mirlin_builder *self, uint8_t depth);

/* Gives the function a frame pointer, whatever the options say.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_keep_frame_pointer(mirlin_builder *self);

/* Adds or removes features of the processor for this function alone, by a list such as `+avx2,-fma`. That changes
 * its instructions, and never how it is called. Call it only where the processor has what is added.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_choose_features(mirlin_builder *self, const char *list);

/* Makes the prologue save every callee-saved register, so that a conservative collector finds them in the frame.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_save_all_registers(mirlin_builder *self);

/* Leaves out the prologue. The body must be inline assembly that finds its own arguments and returns by itself.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_make_naked(mirlin_builder *self);

/* Lets the function be called with a stack that is aligned only to a word.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_realign_stack(mirlin_builder *self);

/* Keeps copies and fills of memory out of the vector registers.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_forbid_implicit_floats(mirlin_builder *self);

/* Asks for the stack protector, which calls the C library's `__stack_chk_fail` if a buffer was overrun.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_protect_stack(mirlin_builder *self, mirlin_protector strength);

/* Promises that nothing unwinds through the function, so that an object needs no unwind table for it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_omit_unwind_table(mirlin_builder *self);

/* `a + b`, wrapping.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_add(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a - b`, wrapping.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sub(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a * b`, wrapping.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_mul(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The upper half of the signed product of twice the width.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_smul_high(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The upper half of the unsigned product of twice the width.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_umul_high(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Signed `a / b`, toward zero. To divide by zero, or the least number by -1, is undefined behaviour.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sdiv(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Unsigned `a / b`. To divide by zero is undefined behaviour.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_udiv(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The signed remainder, which has the sign of `a`. To divide by zero, or the least number by -1, is undefined
 * behaviour.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_srem(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The unsigned remainder. To divide by zero is undefined behaviour.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_urem(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a & b`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_and(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a | b`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_or(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a ^ b`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_xor(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a << b`. The amount is unsigned, and of any width. A shift by the width of `a` or more gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_shl(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a >> b`, filling with zeros. A shift by the width or more gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_lshr(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a >> b`, filling with the sign. A shift by the width or more gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ashr(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a` rotated left by `b`, which is taken modulo the width.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_rotl(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a` rotated right by `b`, which is taken modulo the width.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_rotr(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The lesser of two signed numbers.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_smin(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The greater of two signed numbers.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_smax(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The lesser of two unsigned numbers.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_umin(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The greater of two unsigned numbers.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_umax(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Signed `a + b`, or the nearest number that the type holds.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sadd_sat(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Unsigned `a + b`, or all ones if that is too large.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_uadd_sat(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Signed `a - b`, or the nearest number that the type holds.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ssub_sat(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Unsigned `a - b`, or zero if `b` is greater.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_usub_sat(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Signed `a << b`, or the nearest number that the type holds. A shift by the width or more gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sshl_sat(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Unsigned `a << b`, or all ones if a bit is lost. A shift by the width or more gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ushl_sat(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a + b`, with the flag `nsw`: a signed overflow gives poison, which lets `-O3` widen an index.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_add_nsw(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a - b`, with the flag `nsw`: a signed overflow gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sub_nsw(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a * b`, with the flag `nsw`: a signed overflow gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_mul_nsw(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a << b`, with the flag `nsw`: a signed overflow gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_shl_nsw(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a + b`, with the flag `nuw`: an unsigned overflow gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_add_nuw(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a - b`, with the flag `nuw`: an unsigned overflow gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sub_nuw(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a * b`, with the flag `nuw`: an unsigned overflow gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_mul_nuw(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a << b`, with the flag `nuw`: an unsigned overflow gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_shl_nuw(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a + b`, wrapping. The number is truncated or sign-extended to each lane of `a`, as in every `_imm` method.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_add_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `a - b`, wrapping, where `b` is a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sub_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `a * b`, wrapping, where `b` is a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_mul_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_sdiv` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sdiv_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_udiv` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_udiv_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_srem` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_srem_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_urem` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_urem_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `a & b`, where `b` is a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_and_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `a | b`, where `b` is a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_or_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `a ^ b`, where `b` is a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_xor_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_shl` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_shl_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_lshr` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_lshr_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_ashr` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ashr_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_rotl` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_rotl_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `mirlin_builder_rotr` by a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_rotr_imm(mirlin_builder *self, mirlin_value a, int64_t b);

/* `a + b`, wrapping, and one bit that is set if the signed sum does not fit.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value_pair mirlin_builder_sadd_overflow(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a + b`, wrapping, and one bit that is the carry.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value_pair mirlin_builder_uadd_overflow(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a - b`, wrapping, and one bit that is set if the signed difference does not fit.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value_pair mirlin_builder_ssub_overflow(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a - b`, wrapping, and one bit that is the borrow.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value_pair mirlin_builder_usub_overflow(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a * b`, wrapping, and one bit that is set if the signed product does not fit.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value_pair mirlin_builder_smul_overflow(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* `a * b`, wrapping, and one bit that is set if the unsigned product does not fit.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value_pair mirlin_builder_umul_overflow(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The upper half of the two joined and shifted left. The amount is taken modulo the width of one, so zero gives
 * `high`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_funnel_shl(mirlin_builder *self, mirlin_value high, mirlin_value low, mirlin_value amount);

/* The lower half of the two joined and shifted right. The amount is taken modulo the width of one, so zero gives
 * `low`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_funnel_shr(mirlin_builder *self, mirlin_value high, mirlin_value low, mirlin_value amount);

/* The magnitude of a signed number. The least number stays as it is.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_abs(mirlin_builder *self, mirlin_value a);

/* `a` with its bytes in reverse order. Its width must be whole bytes.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_swap_bytes(mirlin_builder *self, mirlin_value a);

/* `a` with its bits in reverse order.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reverse_bits(mirlin_builder *self, mirlin_value a);

/* The number of bits that are set.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_count_ones(mirlin_builder *self, mirlin_value a);

/* The number of zeros above the highest bit that is set. Zero gives the width.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_leading_zeros(mirlin_builder *self, mirlin_value a);

/* The number of zeros below the lowest bit that is set. Zero gives the width.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_trailing_zeros(mirlin_builder *self, mirlin_value a);

/* The number of zeros above the highest bit that is set. Zero gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_leading_zeros_of_nonzero(mirlin_builder *self, mirlin_value a);

/* The number of zeros below the lowest bit that is set. Zero gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_trailing_zeros_of_nonzero(mirlin_builder *self, mirlin_value a);

/* -1, 0 or 1, as signed `a` is less than, equal to or greater than `b`. The result has at least two bits.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_scmp(mirlin_builder *self, mirlin_type to, mirlin_value a, mirlin_value b);

/* -1, 0 or 1, as unsigned `a` is less than, equal to or greater than `b`. The result has at least two bits.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ucmp(mirlin_builder *self, mirlin_type to, mirlin_value a, mirlin_value b);

/* `0 - a`, wrapping.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_neg(mirlin_builder *self, mirlin_value a);

/* `a` with every bit flipped. Of a condition, that is its opposite.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_not(mirlin_builder *self, mirlin_value a);

/* Compares integers or pointers. The result has one bit for each lane.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_icmp(mirlin_builder *self, mirlin_int_predicate predicate, mirlin_value a, mirlin_value b);

/* Compares an integer or a pointer with a number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_icmp_imm(mirlin_builder *self, mirlin_int_predicate predicate, mirlin_value a, int64_t b);

/* A generic virtual register, for an instruction to define.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_new_value(mirlin_builder *self, mirlin_type ty);

/* A generic virtual register that has its bank, for an instruction to define.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_new_value_in_bank(mirlin_builder *self, mirlin_type ty, mirlin_register_bank bank);

/* A virtual register of a class, for an instruction to define.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_new_value_in(mirlin_builder *self, mirlin_register_class class_);

/* `size` new bytes in the frame, for instructions to name.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_stack_object mirlin_builder_new_stack_object(mirlin_builder *self, uint64_t size, uint64_t align);

/* The `size` bytes that the caller has put `offset` bytes from the first stack argument, for instructions to name.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_stack_object mirlin_builder_new_fixed_stack_object(mirlin_builder *self, uint64_t size, int64_t offset);

/* Declares that the function's own instructions move the stack pointer, so that its frame is found from another
 * register.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_moves_stack_pointer(mirlin_builder *self);

/* On MIPS: lets the instruction that was just appended be encoded in the delay slot of the branch that follows it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_allow_in_delay_slot(mirlin_builder *self);

/* The address `offset` bytes past a symbol, or the part of it that the target's `flags` name, such as
 * `aarch64-page`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_symbol_operand(
    mirlin_builder *self,
    mirlin_symbol symbol,
    int32_t offset,
    const char *const *flags,
    size_t flags_count);

/* The address of these bytes in the constant pool. They are padded and aligned to a power of two.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_constant_operand(mirlin_builder *self, const void *bytes, size_t bytes_size);

/* A table of branch targets. One indirect branch must name it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_jump_table_operand(
    mirlin_builder *self,
    const mirlin_block *targets,
    size_t targets_count);

/* After the operands of a target's instruction: its fault is a trap with `code`, at the source location that is set
 * now.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_trap_operand(mirlin_builder *self, uint8_t code);

/* After the operands of a target's call: the stack objects that hold references.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_stack_map_operand(
    mirlin_builder *self,
    const mirlin_stack_object *objects,
    size_t objects_count);

/* After the operands of a target's tail call: the bytes of stack arguments that the callee pops.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_pops_operand(mirlin_builder *self, uint32_t bytes);

/* For `CFI_INSTRUCTION`: the canonical frame address is now a register plus an offset.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_frame_base_operand(mirlin_builder *self, mirlin_register register_, int32_t offset);

/* For `CFI_INSTRUCTION`: the caller's value of a register is at an offset from the canonical frame address.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_saved_register_operand(mirlin_builder *self, mirlin_register register_, int32_t offset);

/* For `CFI_INSTRUCTION`: the directives from here to the end of the block are undone as control leaves it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_remember_state_operand(mirlin_builder *self);

/* For `CFI_INSTRUCTION` on AArch64: the return address is now signed if it was not, and the other way round.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_builder_flip_signature_operand(mirlin_builder *self);

/* Declares whether the function has a property. The verifier checks that it does.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_set_property(mirlin_builder *self, mirlin_property property, bool holds);

/* Appends any instruction, with its operands in LLVM's order. The implicit registers that every instance of the
 * opcode has need not be given.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_instruction(
    mirlin_builder *self,
    mirlin_opcode opcode,
    const mirlin_operand *results,
    size_t results_count,
    const mirlin_operand *inputs,
    size_t inputs_count);

/* Reads an integer of the narrower type `stored`, and widens it with zeros.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_zext_load(
    mirlin_builder *self,
    mirlin_type ty,
    mirlin_type stored,
    mirlin_value address,
    mirlin_access access);

/* Reads an integer of the narrower type `stored`, and widens it with its sign.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sext_load(
    mirlin_builder *self,
    mirlin_type ty,
    mirlin_type stored,
    mirlin_value address,
    mirlin_access access);

/* Copies `size` bytes. The two places may overlap. With a size of zero, the pointers may be anything.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_copy_bytes(
    mirlin_builder *self,
    mirlin_value to,
    mirlin_value from,
    mirlin_value size,
    mirlin_access access);

/* Copies `size` bytes. It is undefined behaviour if the two places overlap in part.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_copy_disjoint_bytes(
    mirlin_builder *self,
    mirlin_value to,
    mirlin_value from,
    mirlin_value size,
    mirlin_access access);

/* Copies `size` bytes between places that do not overlap, and never calls the C library for it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_copy_bytes_inline(
    mirlin_builder *self,
    mirlin_value to,
    mirlin_value from,
    mirlin_value size,
    mirlin_access access);

/* Sets `size` bytes to the 8-bit value `byte`. With a size of zero, the pointer may be anything.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_fill_bytes(
    mirlin_builder *self,
    mirlin_value to,
    mirlin_value byte,
    mirlin_value size,
    mirlin_access access);

/* Sets `size` bytes to the 8-bit value `byte`, and never calls the C library for it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_fill_bytes_inline(
    mirlin_builder *self,
    mirlin_value to,
    mirlin_value byte,
    mirlin_value size,
    mirlin_access access);

/* Reads a `ty` from memory. An address that is not aligned as `access` says is undefined behaviour.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_load(mirlin_builder *self, mirlin_type ty, mirlin_value address, mirlin_access access);

/* Writes `value` to memory. An integer is zero-extended to whole bytes, so one bit is stored as C's `_Bool` is.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_store(mirlin_builder *self, mirlin_value value, mirlin_value address, mirlin_access access);

/* Hints that data, or else code, at `address` will soon be read or written. It never faults. `locality` runs from 0,
 * for one use, to 3, for keeping it in every cache.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_prefetch(
    mirlin_builder *self,
    mirlin_value address,
    bool for_write,
    uint8_t locality,
    bool is_data);

/* The pointer from which the system finds this thread's data.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_thread_pointer(mirlin_builder *self);

/* The C library's secret word, which the stack protector puts in a frame.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_stack_guard(mirlin_builder *self);

/* Stops in a debugger, which can go on from here. With none, the process gets `SIGTRAP`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_breakpoint(mirlin_builder *self);

/* Tells the processor that this is a loop that waits for another thread.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_spin_hint(mirlin_builder *self);

/* The rounding mode in 32 bits, as C's `FLT_ROUNDS`: 0 toward zero, 1 to nearest, 2 upward and 3 downward.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_rounding_mode(mirlin_builder *self);

/* Sets the rounding mode, as `mirlin_builder_rounding_mode` numbers it. Passes still take arithmetic to round to
 * nearest, so they may fold it, or move it past this.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_set_rounding_mode(mirlin_builder *self, mirlin_value mode);

/* The processor's 64-bit count of cycles or ticks. Its rate and its start depend on the machine.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_cycle_counter(mirlin_builder *self);

/* The result of one of the target's intrinsics, by LLVM's name, such as `llvm.x86.sse2.pmadd.wd`. An input that is
 * an immediate must be a constant, and a byte is given as 32 bits. The processor must have the instruction, whatever
 * features were chosen. `docs/support.md` says which there are.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_intrinsic(
    mirlin_builder *self,
    const char *name,
    const mirlin_value *inputs,
    size_t inputs_count);

/* Inline assembly, with a template and constraints as LLVM has them, such as `bswap $0` and `=r,0`. There is a
 * result, of the type given, for each output that is not marked `*`. If there are labels, written `!i`, one more of
 * 32 bits says which was jumped to, from 1, or is 0; branch on that. It always runs, and in order with every access
 * of memory. `docs/assembly.md` says what the text may have.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_builder_assembly(
    mirlin_builder *self,
    const char *text,
    const char *constraints,
    mirlin_dialect dialect,
    const mirlin_value *inputs,
    size_t inputs_count,
    const mirlin_type *types,
    size_t types_count,
    mirlin_value *results,
    size_t capacity);

/* The word in a register that is never allocated, such as the stack pointer. Any other is refused.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_read_register(mirlin_builder *self, mirlin_register register_);

/* Ends the block with a trap. `mirlin_tables_trap` gives `code`, and the source location that is set now.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_trap(mirlin_builder *self, uint8_t code);

/* Ends the block with a trap that has no code, and is in no table, as C's `__builtin_trap` does.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_abort(mirlin_builder *self);

/* Traps if `condition`, which has one bit, is set. The builder goes on in a new block.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_trap_if(mirlin_builder *self, mirlin_value condition, uint8_t code);

/* Signed `a / b`, with a trap if `b` is zero, and another if the least number is divided by -1. After any checked
 * division, the builder may be in a new block.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_checked_sdiv(
    mirlin_builder *self,
    mirlin_value a,
    mirlin_value b,
    uint8_t by_zero,
    uint8_t overflow);

/* Unsigned `a / b`, with a trap if `b` is zero.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_checked_udiv(mirlin_builder *self, mirlin_value a, mirlin_value b, uint8_t by_zero);

/* The signed remainder, with a trap if `b` is zero. That of the least number by -1 is zero.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_checked_srem(mirlin_builder *self, mirlin_value a, mirlin_value b, uint8_t by_zero);

/* The unsigned remainder, with a trap if `b` is zero.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_checked_urem(mirlin_builder *self, mirlin_value a, mirlin_value b, uint8_t by_zero);

/* A float as a signed integer, toward zero, with one trap for a NaN and another for a number that does not fit. The
 * builder goes on in a new block.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_checked_fptosi(
    mirlin_builder *self,
    mirlin_type to,
    mirlin_value a,
    uint8_t not_a_number,
    uint8_t overflow);

/* As `mirlin_builder_checked_fptosi`, for an unsigned integer. A number above -1 and below 0 gives 0.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_checked_fptoui(
    mirlin_builder *self,
    mirlin_type to,
    mirlin_value a,
    uint8_t not_a_number,
    uint8_t overflow);

/* Makes the function trap with `code` before its frame would reach below a limit that is any number of loads away.
 * The chain starts from a parameter, or with NULL from the context register. Each step loads the word at an offset
 * from the value so far. With no steps, the start itself is the limit.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_set_stack_limit_chain(
    mirlin_builder *self,
    const uint32_t *param,
    const int32_t *offsets,
    size_t offsets_count,
    uint8_t code);

/* The pointer in the context register. That needs `mirlin_module_reserve_context`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_context(mirlin_builder *self);

/* Puts a pointer in the context register, where it stays after this function returns. C expects the register to be
 * preserved, so a function that C calls must put the old value back.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_set_context(mirlin_builder *self, mirlin_value pointer);

/* Says that a collector may change `reference` during any call. It is a pointer, or a tagged integer as wide as one.
 * Mark each reference where it comes from: a parameter, a load or a call. Copies, variables, PHIs, selects, and the
 * pointers and offsets that are made of it follow from that. It needs `mirlin_module_enable_stack_maps`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_mark_reference(mirlin_builder *self, mirlin_value reference);

/* Directly before a call: adds the first word of each of these stack objects to its stack map. It is for a front end
 * that keeps its references in memory itself.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_stack_map(mirlin_builder *self, const mirlin_value *objects, size_t objects_count);

/* The function's frame pointer, from which `mirlin_tables_visit_roots` finds the references of its callers.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_frame_address(mirlin_builder *self);

/* The low bits of `a`. The result is narrower.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_trunc(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A signed integer as the nearest that a narrower signed one can be.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_trunc_sat(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A signed integer as the nearest that a narrower unsigned one can be.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_trunc_sat_to_unsigned(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* An unsigned integer as the nearest that a narrower one can be.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_trunc_sat_unsigned(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* `a` widened with zeros.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_zext(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* `a` widened with its sign, so one set bit gives -1.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sext(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* `a` widened with bits that may be anything.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_anyext(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* A pointer as an integer, truncated or widened with zeros.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ptr_to_int(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* An integer as a pointer, truncated or widened with zeros.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_int_to_ptr(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* The bits of `a` as a vector or scalar of the same size, as a store and a load would give them. So the order of
 * lanes follows the target's byte order.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_bitcast(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* `a`, or if that is poison, some value that is the same for all its uses.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_freeze(mirlin_builder *self, mirlin_value a);

/* `a`, in such a way that no pass can tell. It is computed even if nothing uses the result.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_opaque(mirlin_builder *self, mirlin_value a);

/* The pointer `a` moved by `b` bytes. `b` is as wide as a pointer. It must not lead from one object into another.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ptr_add(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* The pointer `a` without the bits that are clear in `b`, which is as wide as a pointer.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_ptr_mask(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* Any generic instruction whose operands are all values, by its name in MIR text, for a front end that reads such
 * names. `types` has that of each result. Each opcode also has a method of its own.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_builder_generic(
    mirlin_builder *self,
    const char *name,
    const mirlin_type *types,
    size_t types_count,
    const mirlin_value *inputs,
    size_t inputs_count,
    mirlin_value *results,
    size_t capacity);

/* An integer or pointer constant: `value`, truncated or sign-extended to `ty`, or to each lane of it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_int(mirlin_builder *self, mirlin_type ty, int64_t value);

/* An integer constant of any width, from its 64-bit words, the lowest first. It is truncated or widened with zeros.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_int_bits(mirlin_builder *self, mirlin_type ty, const uint64_t *words, size_t words_count);

/* A float constant of any format, from the 64-bit words of its bits, the lowest first.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_float_bits(mirlin_builder *self, mirlin_type ty, const uint64_t *words, size_t words_count);

/* A 32-bit float constant.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_f32(mirlin_builder *self, float value);

/* A 64-bit float constant.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_f64(mirlin_builder *self, double value);

/* The float constant that is nearest to `value` in any format, or a vector that has it in each lane.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_float(mirlin_builder *self, mirlin_type ty, double value);

/* A value that may be anything. Unlike poison, it is some number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_undefined(mirlin_builder *self, mirlin_type ty);

/* An integer at any width: as it is, truncated, or widened with zeros.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_resize_unsigned(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* An integer at any width: as it is, truncated, or widened with its sign.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_resize_signed(mirlin_builder *self, mirlin_type to, mirlin_value a);

/* The low `bits` bits of `a`, widened with their sign to the type of `a`. They are at least one, and not all.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_sext_in_register(mirlin_builder *self, mirlin_value a, uint32_t bits);

/* The integer that is made of these parts, which have one width. The lowest comes first, in either byte order.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_merge(mirlin_builder *self, const mirlin_value *parts, size_t parts_count);

/* The equal parts of an integer, the lowest first, or the lanes of a vector. Each has the type `part`.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_builder_unmerge(
    mirlin_builder *self,
    mirlin_type part,
    mirlin_value whole,
    mirlin_value *results,
    size_t capacity);

/* `yes` if `condition` is set, or else `no`. It has one bit, or one for each lane. The value that is not chosen may
 * be poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_select(mirlin_builder *self, mirlin_value condition, mirlin_value yes, mirlin_value no);

/* The address of a function, a data object or a label. For thread-local data it is that of this thread's copy. A
 * weak symbol that nothing defines gives null.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_address_of(mirlin_builder *self, mirlin_symbol symbol);

/* The address `bytes` bytes from `pointer`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_offset(mirlin_builder *self, mirlin_value pointer, int64_t bytes);

/* One bit, which is set if `-O3` finds that `a` is a constant. At other levels it is clear.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_is_constant(mirlin_builder *self, mirlin_value a);

/* A bound on the bytes from `pointer` to the end of its object, which only `-O3` looks for. If nothing is known, a
 * `lower` bound is zero and an upper one is all ones. A `dynamic` answer may be computed at run time. Null has no
 * bytes, unless `null_is_unknown`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_object_size(
    mirlin_builder *self,
    mirlin_value pointer,
    bool lower,
    bool null_is_unknown,
    bool dynamic);

/* Uses `a` here, with no code. So it is computed, and a reference stays live until this point.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_builder_keep_alive(mirlin_builder *self, mirlin_value a);

/* The sum of the lanes, wrapping.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_add(mirlin_builder *self, mirlin_value vector);

/* The product of the lanes, wrapping.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_mul(mirlin_builder *self, mirlin_value vector);

/* The bits that every lane has. Of a comparison, whether it holds in all lanes.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_and(mirlin_builder *self, mirlin_value vector);

/* The bits that any lane has. Of a comparison, whether it holds in any lane.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_or(mirlin_builder *self, mirlin_value vector);

/* The bits that an odd number of lanes have.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_xor(mirlin_builder *self, mirlin_value vector);

/* The least signed lane.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_smin(mirlin_builder *self, mirlin_value vector);

/* The greatest signed lane.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_smax(mirlin_builder *self, mirlin_value vector);

/* The least unsigned lane.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_umin(mirlin_builder *self, mirlin_value vector);

/* The greatest unsigned lane.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_umax(mirlin_builder *self, mirlin_value vector);

/* The least float. It is a NaN only if every lane is.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_fmin_num(mirlin_builder *self, mirlin_value vector);

/* The greatest float. It is a NaN only if every lane is.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_fmax_num(mirlin_builder *self, mirlin_value vector);

/* The least float, or a NaN if any lane is one. `-0.0` is less than `0.0`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_fminimum(mirlin_builder *self, mirlin_value vector);

/* The greatest float, or a NaN if any lane is one. `0.0` is greater than `-0.0`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_fmaximum(mirlin_builder *self, mirlin_value vector);

/* `start` plus each lane in turn from the first, rounded at each step.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_fadd(mirlin_builder *self, mirlin_value start, mirlin_value vector);

/* `start` times each lane in turn from the first, rounded at each step.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_reduce_fmul(mirlin_builder *self, mirlin_value start, mirlin_value vector);

/* A vector of these lanes, which have one type. In memory, the first is at the lowest address.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_vector(mirlin_builder *self, const mirlin_value *lanes, size_t lanes_count);

/* A vector that has `value` in each of its lanes.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_splat(mirlin_builder *self, uint32_t lanes, mirlin_value value);

/* One lane of a vector. The index is unsigned, and one past the last lane gives poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_extract_lane(mirlin_builder *self, mirlin_value vector, mirlin_value index);

/* The lane of a vector that has this number.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_extract_lane_imm(mirlin_builder *self, mirlin_value vector, uint32_t index);

/* A vector with one lane replaced. The index is unsigned, and one past the last lane makes every lane poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_insert_lane(
    mirlin_builder *self,
    mirlin_value vector,
    mirlin_value value,
    mirlin_value index);

/* A vector with the lane that has this number replaced.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_insert_lane_imm(
    mirlin_builder *self,
    mirlin_value vector,
    mirlin_value value,
    uint32_t index);

/* For each byte of `indices`, the byte of `table` that it numbers, or zero if there is none.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_swizzle(mirlin_builder *self, mirlin_value table, mirlin_value indices);

/* The top bit of each lane, with the first lane's lowest, in an integer that has room for them.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_lane_mask(mirlin_builder *self, mirlin_type to, mirlin_value vector);

/* Multiplies signed lanes exactly, and adds each two neighbours in a lane of twice the width, wrapping.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_dot_product(mirlin_builder *self, mirlin_value a, mirlin_value b);

/* A vector of the lanes that `mask` numbers, counting through those of `a` and then those of `b`. It may have
 * another length than they do. An entry of all ones leaves its lane poison.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_value mirlin_builder_shuffle(
    mirlin_builder *self,
    mirlin_value a,
    mirlin_value b,
    const uint32_t *mask,
    size_t mask_count);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_builder_free(mirlin_builder *self);

/* ---- mirlin_value ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_value_eq(mirlin_value self, mirlin_value other);

/* ---- mirlin_variable ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_variable_eq(mirlin_variable self, mirlin_variable other);

/* ---- mirlin_block ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_block_eq(mirlin_block self, mirlin_block other);

/* ---- mirlin_access ---- */

/* An access whose address is a multiple of `bytes`, which is a power of two.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_access mirlin_access_aligned(uint64_t bytes);

/* An access whose address is a multiple of its size, once that is rounded up to a power of two.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_access mirlin_access_natural(void);

/* Makes the access happen exactly once, in its place.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_access mirlin_access_volatile(mirlin_access self);

/* Makes a fault of this load or store a trap with `code`. It then happens exactly once, in its place: when it traps,
 * every earlier store has been made, and no later one.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_access mirlin_access_trapping(mirlin_access self, uint8_t code);

/* Promises that no access of another class touches the same bytes, as with the types of C. Class 0, the default, may
 * meet any. Only `-O3` makes use of it, and not for an access that is volatile, trapping or atomic.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_access mirlin_access_of_class(mirlin_access self, uint8_t class_);

/* Makes the access indivisible, and orders it with others. It must be of a scalar of a power of two bytes. One that
 * is wider than a pointer, or is not aligned to its size, may call `libatomic`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_access mirlin_access_atomic(mirlin_access self, mirlin_ordering ordering);

/* ---- mirlin_clause ---- */

/* It runs for any exception that passes, with the selector 0, and then resumes it.
 *
 * Ownership: only borrows; free the result with mirlin_clause_free. */
mirlin_clause *mirlin_clause_cleanup(void);

/* It catches this type, or with NULL any. `mirlin_builder_selector` gives the selector.
 *
 * Ownership: only borrows; free the result with mirlin_clause_free. */
mirlin_clause *mirlin_clause_catch(const mirlin_symbol *value);

/* It catches whatever has none of these types, with a negative selector.
 *
 * Ownership: only borrows; free the result with mirlin_clause_free. */
mirlin_clause *mirlin_clause_filter(const mirlin_symbol *value, size_t value_count);

/* A copy.
 *
 * Ownership: only borrows; free the result with mirlin_clause_free. */
mirlin_clause *mirlin_clause_clone(const mirlin_clause *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_clause_free(mirlin_clause *self);

/* ---- mirlin_opcode ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_opcode_eq(mirlin_opcode self, mirlin_opcode other);

/* ---- mirlin_operand ---- */

/* A virtual register.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_value(mirlin_value value);

/* The low part of a virtual register.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_part(mirlin_value value, mirlin_sub_register detail);

/* A physical register.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_register(mirlin_register value);

/* `$noreg`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_no_register(void);

/* An integer. For `G_CONSTANT` and `G_FCONSTANT`, the bits sign-extended from the type's width.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_immediate(int64_t value);

/* A branch target, or a PHI's predecessor.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_block(mirlin_block value);

/* A function or data object.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_symbol(mirlin_symbol value);

/* A stack object, as the base of an address.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_stack(mirlin_stack_object value);

/* The predicate of a `G_ICMP`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_int_predicate(mirlin_int_predicate value);

/* The predicate of a `G_FCMP`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_float_predicate(mirlin_float_predicate value);

/* The last operand of `SUBREG_TO_REG` or `INSERT_SUBREG`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_sub_register(mirlin_sub_register value);

/* The registers that a call preserves.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_mask(mirlin_register_mask value);

/* A register that the instruction reads beside those in its row of the table, such as an argument.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_implicit_use(mirlin_register value);

/* A register that the instruction writes beside those in its row of the table, such as a call's result.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_implicit_def(mirlin_register value);

/* What a generic load reads.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_load(mirlin_type value, mirlin_access detail);

/* What a generic store writes.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_operand mirlin_operand_store(mirlin_type value, mirlin_access detail);

/* ---- mirlin_register ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_register_eq(mirlin_register self, mirlin_register other);

/* ---- mirlin_register_class ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_register_class_eq(mirlin_register_class self, mirlin_register_class other);

/* ---- mirlin_register_mask ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_register_mask_eq(mirlin_register_mask self, mirlin_register_mask other);

/* ---- mirlin_sub_register ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_sub_register_eq(mirlin_sub_register self, mirlin_sub_register other);

/* ---- mirlin_stack_object ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_stack_object_eq(mirlin_stack_object self, mirlin_stack_object other);

/* ---- mirlin_debug ---- */

/* Writes DWARF 4, for readers that lack 5.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_debug_use_dwarf_4(mirlin_module *self);

/* A file. A `name` that is not absolute is taken from `directory`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_file mirlin_debug_file(mirlin_module *self, const char *name, const char *directory);

/* Names the main file, the compiler, and the language by its `DW_LANG_` number. Without this they are the first
 * file, mirlin, and C. Only the first call counts.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_debug_unit(mirlin_module *self, mirlin_source_file file, const char *producer, uint16_t language);

/* A number, a character or a truth value.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_type mirlin_debug_basic_type(
    mirlin_module *self,
    const char *name,
    uint64_t size,
    mirlin_encoding encoding);

/* A pointer to a type, or to anything.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_type mirlin_debug_pointer_type(mirlin_module *self, const mirlin_source_type *to);

/* Another name for a type.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_type mirlin_debug_alias_type(mirlin_module *self, const char *name, mirlin_source_type ty);

/* An array.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_type mirlin_debug_array_type(mirlin_module *self, mirlin_source_type element, uint64_t count);

/* An integer type whose values have names.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_type mirlin_debug_enum_type(
    mirlin_module *self,
    const char *name,
    mirlin_source_type base,
    const mirlin_enumerator *values,
    size_t values_count);

/* A struct. Its fields come later, from `mirlin_debug_set_fields`, so that they can point to it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_type mirlin_debug_struct_type(mirlin_module *self, const char *name, uint64_t size);

/* A union. Its members come from `mirlin_debug_set_fields`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_type mirlin_debug_union_type(mirlin_module *self, const char *name, uint64_t size);

/* Gives a struct or union the name, type and offset of each field.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_debug_set_fields(
    mirlin_module *self,
    mirlin_source_type whole,
    const mirlin_field *fields,
    size_t fields_count);

/* A function. Give it to `mirlin_builder_set_debug_function`.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_scope mirlin_debug_function(
    mirlin_module *self,
    const char *name,
    mirlin_source_file file,
    uint32_t line,
    const mirlin_source_type *result);

/* A block within a scope. Its variables can be seen wherever the code has a location in it.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_scope mirlin_debug_block(mirlin_module *self, mirlin_source_scope parent);

/* A scope of a callee, as it is inlined at `call`. Give each call a location of its own.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_scope mirlin_debug_inlined(mirlin_module *self, mirlin_source_scope scope, mirlin_source_location call);

/* A new location. Lines and columns count from 1; a zero is none.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_location mirlin_debug_location(
    mirlin_module *self,
    mirlin_source_scope scope,
    uint32_t line,
    uint32_t column);

/* A local variable. One serves for all the calls at which its function is inlined.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_variable mirlin_debug_variable(
    mirlin_module *self,
    mirlin_source_scope scope,
    const char *name,
    uint32_t line,
    mirlin_source_type ty);

/* A parameter of a function, counted from 0.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_variable mirlin_debug_parameter(
    mirlin_module *self,
    mirlin_source_scope function,
    uint32_t index,
    const char *name,
    uint32_t line,
    mirlin_source_type ty);

/* Describes a data object of the module.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_debug_global(
    mirlin_module *self,
    mirlin_symbol symbol,
    const char *name,
    mirlin_source_file file,
    uint32_t line,
    mirlin_source_type ty);

/* ---- mirlin_source_file ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_source_file_eq(mirlin_source_file self, mirlin_source_file other);

/* ---- mirlin_source_type ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_source_type_eq(mirlin_source_type self, mirlin_source_type other);

/* ---- mirlin_source_scope ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_source_scope_eq(mirlin_source_scope self, mirlin_source_scope other);

/* ---- mirlin_source_variable ---- */

/* The `size` bytes that start `offset` bytes into the variable, such as a field that is kept in a register.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_source_variable mirlin_source_variable_fragment(mirlin_source_variable self, uint64_t offset, uint64_t size);

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_source_variable_eq(mirlin_source_variable self, mirlin_source_variable other);

/* ---- mirlin_source_location ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_source_location_eq(mirlin_source_location self, mirlin_source_location other);

/* ---- mirlin_assignment ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_assignment_eq(mirlin_assignment self, mirlin_assignment other);

/* ---- mirlin_variable_locations ---- */

/* The function's name.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_variable_locations_function(const mirlin_variable_locations *self);

/* It as text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_variable_locations_to_string(const mirlin_variable_locations *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_variable_locations_free(mirlin_variable_locations *self);

/* ---- mirlin_options ---- */

/* The tier.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_opt_level(mirlin_options *self, mirlin_opt_level value);

/* What an object may be linked into. The JIT ignores it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_relocation_model(mirlin_options *self, mirlin_relocation_model value);

/* Put each function in a section of its own.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_function_sections(mirlin_options *self, bool value);

/* Put each data object in a section of its own.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_data_sections(mirlin_options *self, bool value);

/* Keep a frame pointer in every function.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_frame_pointer(mirlin_options *self, bool value);

/* On MIPS, expand every direct branch as if it were out of range. Other targets ignore it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_force_mips_long_branch(mirlin_options *self, bool value);

/* At `O0`, take every function through the staged passes instead of the quick tier, as `-global-isel` does. To
 * start, stop, print or view passes implies this.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_staged(mirlin_options *self, bool value);

/* The number of threads that share a module's functions; 0 means 1. The output does not depend on it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_threads(mirlin_options *self, size_t value);

/* Skip the passes before this one.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_start_before(mirlin_options *self, const char *value);

/* Skip the passes up to and including this one.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_start_after(mirlin_options *self, const char *value);

/* Stop before this pass. The output is then MIR text.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_stop_before(mirlin_options *self, const char *value);

/* Stop after this pass. The output is then MIR text.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_stop_after(mirlin_options *self, const char *value);

/* Print each PHI that is made from edge copies to standard error, with its input from each predecessor.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_trace_phi(mirlin_options *self, bool value);

/* Print where assignment tracking puts each variable to standard error, as `mirlin_variable_locations` displays.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_print_var_locs(mirlin_options *self, bool value);

/* At `O3`, print a line to standard error for each call that is not inlined and each innermost loop that is not
 * vectorised, with the reason.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_explain_missed(mirlin_options *self, bool value);

/* Run the verifier after each pass, and regalloc2's checker. Input is verified in any case.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_verify(mirlin_options *self, bool value);

/* Print each function to standard error after each pass.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_print_after_all(mirlin_options *self, bool value);

/* Record each function after each pass here, for an HTML page.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_view_passes(mirlin_options *self, const mirlin_pass_view *value);

/* Print or record only the functions with these names. Empty means all.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_filter_print_funcs(mirlin_options *self, const char *const *value, size_t value_count);

/* Measure each pass, for `mirlin_compiler_timings`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_options_set_time_passes(mirlin_options *self, bool value);

/* The default options.
 *
 * Ownership: only borrows; free the result with mirlin_options_free. */
mirlin_options *mirlin_options_new(void);

/* A copy.
 *
 * Ownership: only borrows; free the result with mirlin_options_free. */
mirlin_options *mirlin_options_clone(const mirlin_options *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_options_free(mirlin_options *self);

/* ---- mirlin_pass_view ---- */

/* An empty record.
 *
 * Ownership: only borrows; free the result with mirlin_pass_view_free. */
mirlin_pass_view *mirlin_pass_view_new(void);

/* It as text.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
char *mirlin_pass_view_to_string(const mirlin_pass_view *self);

/* A copy.
 *
 * Ownership: only borrows; free the result with mirlin_pass_view_free. */
mirlin_pass_view *mirlin_pass_view_clone(const mirlin_pass_view *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_pass_view_free(mirlin_pass_view *self);

/* ---- mirlin_tiers ---- */

/* Those that the quick tier took as they were.
 *
 * Ownership: only borrows; nothing to free. */
size_t mirlin_tiers_quick(mirlin_tiers self);

/* Those that went through the legalizer first.
 *
 * Ownership: only borrows; nothing to free. */
size_t mirlin_tiers_legalized(mirlin_tiers self);

/* Those that went through the staged passes instead.
 *
 * Ownership: only borrows; nothing to free. */
size_t mirlin_tiers_staged(mirlin_tiers self);

/* ---- mirlin_compiler ---- */

/* Fails if the options name an unknown pass, or start and stop points that make no sense together.
 *
 * Ownership: only borrows; free the result with mirlin_compiler_free. */
mirlin_compiler *mirlin_compiler_new(const mirlin_options *options);

/* The names of the passes, in the order in which they first run.
 *
 * Ownership: only borrows; free each result with mirlin_free. */
ptrdiff_t mirlin_compiler_passes(char **results, size_t capacity);

/* The time spent so far in each pass, in the `quick` tier, and on `output`. Empty unless
 * `mirlin_options_set_time_passes` is set.
 *
 * Ownership: only borrows; free each result with mirlin_free. */
ptrdiff_t mirlin_compiler_timings(const mirlin_compiler *self, mirlin_timing *results, size_t capacity);

/* The routes that functions have taken so far, if the quick tier was asked for and `mirlin_options_set_time_passes`
 * is set.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_compiler_tiers(const mirlin_compiler *self, mirlin_tiers *result);

/* Compiles a module. With a stop point among the options, the output is MIR text whatever `format` says.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
uint8_t *mirlin_compiler_compile(
    mirlin_compiler *self,
    const mirlin_module *module,
    mirlin_format format,
    size_t *size);

/* Compiles a module for this process, without a `mirlin_jit`. Its symbols are bound when it is loaded.
 *
 * Ownership: only borrows; free the result with mirlin_compiled_free. */
mirlin_compiled *mirlin_compiler_compile_for_jit(mirlin_compiler *self, const mirlin_module *module);

/* Whether `-O3` keeps `mirlin_compiler_compile_for_jit`'s exported functions from assuming anything of each other,
 * so that they can be loaded as redefinable. The other levels never assume it.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_compiler_set_redefinable(mirlin_compiler *self, bool redefinable);

/* Compiles text as `mirlin_compiler_compile` would its module. LLVM IR is read one function at a time, which takes
 * less time and memory.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
uint8_t *mirlin_compiler_compile_text(
    mirlin_compiler *self,
    const mirlin_text *text,
    mirlin_format format,
    size_t *size);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_compiler_free(mirlin_compiler *self);

/* ---- mirlin_compiled ---- */

/* The names of the functions that have code.
 *
 * Ownership: only borrows; free each result with mirlin_free. */
ptrdiff_t mirlin_compiled_functions(const mirlin_compiled *self, char **results, size_t capacity);

/* The machine code of a function. The fields that refer to addresses are zero until it is loaded.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
uint8_t *mirlin_compiled_code(const mirlin_compiled *self, const char *name, size_t *size);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_compiled_free(mirlin_compiled *self);

/* ---- mirlin_linker ---- */

/* Links with the system's own driver if `target` is the host: `cc`, MinGW's `gcc` or Microsoft's `cl`. Otherwise
 * that is the target's gcc, such as `aarch64-linux-gnu-gcc` or `x86_64-w64-mingw32-gcc`, or for macOS and MSVC
 * `clang` with LLVM's linker.
 *
 * Ownership: only borrows; free the result with mirlin_linker_free. */
mirlin_linker *mirlin_linker_new(mirlin_target target);

/* Links with another driver that takes gcc's flags, such as `g++` or `clang`; or with `cl` or `clang-cl`.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_linker_driver(mirlin_linker *self, const char *program);

/* Says what the objects were compiled for. The default is position-independent code.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_linker_relocation_model(mirlin_linker *self, mirlin_relocation_model model);

/* Adds one argument after the objects: a library, another file or a flag. No shell sees it.
 *
 * Ownership: only borrows; changes `self` in place. */
bool mirlin_linker_arg(mirlin_linker *self, const char *arg);

/* Returns the bytes of the executable. If the driver fails, the error has what it printed.
 *
 * Ownership: only borrows; free the result with mirlin_free. */
uint8_t *mirlin_linker_link(const mirlin_linker *self, const mirlin_bytes *objects, size_t objects_count, size_t *size);

/* A copy.
 *
 * Ownership: only borrows; free the result with mirlin_linker_free. */
mirlin_linker *mirlin_linker_clone(const mirlin_linker *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_linker_free(mirlin_linker *self);

/* ---- mirlin_jit ---- */

/* Fails where `mirlin_compiler_new` does.
 *
 * Ownership: only borrows; free the result with mirlin_jit_free. */
mirlin_jit *mirlin_jit_new(const mirlin_options *options);

/* Gives a name to a function or data of the host. A module that is loaded later cannot take the name.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_define_symbol(mirlin_jit *self, const char *name, const void *address);

/* Whether a module's exported functions can be replaced, and replace those that could be. To redefine a function,
 * load a module that defines it with the same signature. Its address stays the same, and every call that starts
 * after that, on any thread, reaches the new code. The old module stays until it is freed.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_set_redefinable(mirlin_jit *self, bool redefinable);

/* Whether code is registered with gdb, which then shows its frames by name and can break on its functions. Only
 * Linux has that: elsewhere each load is then an error.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_set_debugger(mirlin_jit *self, bool register_);

/* Whether functions are listed in `/tmp/perf-PID.map`, where `perf` finds their names. Only Linux has that:
 * elsewhere each load is then an error.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_set_perf_map(mirlin_jit *self, bool write);

/* Lets modules have constructors, which `mirlin_jit_load` runs, and destructors, which run when the module is freed
 * or the process exits. Without this, such a module is refused.
 *
 * They run with all the rights of this process.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_allow_constructors(mirlin_jit *self);

/* Compiles and loads a module. A symbol that cannot be found is an error now, before anything runs, and so is a
 * second strong definition of a name that is not redefinable. After an error, every name stands for what it did
 * before.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_loaded mirlin_jit_load(mirlin_jit *self, const mirlin_module *module);

/* Loads what was compiled elsewhere, as `mirlin_jit_load` would its module. Nothing in it is lazy.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_loaded mirlin_jit_load_compiled(mirlin_jit *self, const mirlin_compiled *compiled);

/* Loads an object that mirlin wrote for this machine, with `MIRLIN_RELOCATION_MODEL_PIC`. It is an error if a byte
 * of it has changed since, or if functions are to be redefinable. It reads only ELF, so on macOS and Windows it is
 * always an error.
 *
 * Ownership: only borrows; nothing to free. */
mirlin_loaded mirlin_jit_load_object(mirlin_jit *self, const void *object, size_t object_size);

/* The address of a function or data that a loaded module defines with a linkage that is not local; for thread-local
 * data, that of this thread's copy. To call a function, transmute this to the `extern "C" fn` type that matches its
 * signature, or `extern "C-unwind" fn` if anything may unwind out of it.
 *
 * Ownership: only borrows; nothing to free. */
const void *mirlin_jit_address(const mirlin_jit *self, const char *name);

/* The address of one module's own definition, whatever other modules define. It may be internal, so many modules can
 * use one name. A redefined function still has its old code here. `-O3` drops an internal function that nothing
 * needs, unless it is marked as used; so must a private symbol be.
 *
 * Ownership: only borrows; nothing to free. */
const void *mirlin_jit_address_in(const mirlin_jit *self, mirlin_loaded module, const char *name);

/* The loaded module whose definition `mirlin_jit_address` gives for a name.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_exporter(const mirlin_jit *self, const char *name, mirlin_loaded *result);

/* The traps and stack maps of all that is loaded. They follow later loads, lazy functions and frees.
 *
 * Ownership: only borrows; free the result with mirlin_tables_free. */
mirlin_tables *mirlin_jit_tables(const mirlin_jit *self);

/* Runs a module's destructors, forgets its names and gives back its memory. This is refused while another module
 * uses one of those names. No thread may be in its code, or use its addresses afterwards. This thread runs the
 * destructors of its thread-local objects, for all the threads that have any.
 *
 * If a destructor calls a lazy function that cannot be compiled, the module is freed all the same, and that is the
 * error.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_free_module(mirlin_jit *self, mirlin_loaded module);

/* Frees all of these modules or none. They may use each other, as they can after a redefinition.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_free_together(mirlin_jit *self, const mirlin_loaded *modules, size_t modules_count);

/* Sets a function that finds the host's symbols by name. It is called only while a module is being loaded, on that
 * thread.
 *
 * Ownership: keeps the callback and its context; nothing to free. */
bool mirlin_jit_set_resolver(mirlin_jit *self, mirlin_resolver resolver, void *context);

/* Makes each function of the modules that are loaded from now on compile on its first call, on the thread that makes
 * it. `mirlin_jit_load` still reports what is wrong with a module. But a first call can run out of memory, and then
 * `handler` gets the error, so that nothing unwinds.
 *
 * Ownership: keeps the callback and its context; nothing to free. */
bool mirlin_jit_set_lazy(mirlin_jit *self, mirlin_lazy_handler handler, void *context);

/* Makes the modules that are loaded from now on compile at once, as they do at first.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_jit_set_eager(mirlin_jit *self);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_jit_free(mirlin_jit *self);

/* ---- mirlin_loaded ---- */

/* Whether the two are the same.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_loaded_eq(mirlin_loaded self, mirlin_loaded other);

/* ---- mirlin_tables ---- */

/* Adds the section `mirlin_traps` of a linked program, whose `bytes` lie at `address`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_tables_add_traps(
    const mirlin_tables *self,
    mirlin_target target,
    const void *bytes,
    size_t bytes_size,
    uint64_t address);

/* Adds the section `mirlin_stack_maps` of a linked program, whose `bytes` lie at `address`.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_tables_add_stack_maps(
    const mirlin_tables *self,
    mirlin_target target,
    const void *bytes,
    size_t bytes_size,
    uint64_t address);

/* What a fault of the instruction at `address` means, if the front end gave it a code.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_tables_trap(const mirlin_tables *self, uint64_t address, mirlin_trap_info *result);

/* The map of the call that returns to an address. Every call in a function that has stack maps has one.
 *
 * Ownership: only borrows; free the result with mirlin_frame_map_free. */
mirlin_frame_map *mirlin_tables_stack_map(const mirlin_tables *self, uint64_t return_address);

/* Empty tables, to which the sections of a linked program can be added.
 *
 * Ownership: only borrows; free the result with mirlin_tables_free. */
mirlin_tables *mirlin_tables_new(void);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_tables_free(mirlin_tables *self);

/* ---- mirlin_frame_map ---- */

/* The distance in bytes from the frame pointer to each slot.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_frame_map_offsets(const mirlin_frame_map *self, int32_t *results, size_t capacity);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_frame_map_free(mirlin_frame_map *self);

/* ---- mirlin_interpreter ---- */

/* An interpreter for a copy of a module. The program has checked memory of its own, and can call nothing outside.
 *
 * Ownership: only borrows; free the result with mirlin_interpreter_free. */
mirlin_interpreter *mirlin_interpreter_new(const mirlin_module *module);

/* Makes it an error to run more than `instructions` further instructions.
 *
 * Ownership: only borrows; nothing to free. */
bool mirlin_interpreter_set_limit(mirlin_interpreter *self, uint64_t instructions);

/* Calls a function. Each argument and result is the low 64 bits of its value, and a result that is poison or needs
 * more is an error. Data keeps its contents from one call to the next.
 *
 * Ownership: only borrows; nothing to free. */
ptrdiff_t mirlin_interpreter_call(
    mirlin_interpreter *self,
    const char *name,
    const uint64_t *args,
    size_t args_count,
    uint64_t *results,
    size_t capacity);

/* Ownership: takes `self`, which may be NULL. */
void mirlin_interpreter_free(mirlin_interpreter *self);

#ifdef __cplusplus
}
#endif

#endif
