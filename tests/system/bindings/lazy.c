/* `deep` cannot be compiled, since its scopes nest too deeply, and only its first call finds that out. */
#include <mirlin-c.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

typedef int (*unary)(int);

static enum { SUBSTITUTE, JUMP, RETRY } plan;
static jmp_buf recovery;

static int negate(int x) { return -x; }

static const void *handle(void *tries, mirlin_error *error) {
    bool is_limit = mirlin_error_kind(error) == MIRLIN_FAILURE_LIMIT;
    mirlin_error_free(error);
    if (plan == JUMP)
        longjmp(recovery, 1);
    if (is_limit && plan == RETRY && ++*(int *)tries < 3)
        return NULL;
    unary substitute = negate;
    const void *address;
    memcpy(&address, &substitute, sizeof address);
    return address;
}

static void define(mirlin_module *module, const char *name, int depth) {
    mirlin_param i32 = mirlin_param_i32();
    mirlin_signature *signature = mirlin_signature_new(&i32, 1, &i32, 1);
    mirlin_builder *b = mirlin_builder_new(mirlin_module_declare_function(module, name, signature, MIRLIN_LINKAGE_EXTERNAL));
    mirlin_source_type number = mirlin_debug_basic_type(module, "int", 4, MIRLIN_ENCODING_SIGNED);
    mirlin_source_scope scope = mirlin_debug_function(module, name, mirlin_debug_file(module, "lazy.src", "."), 1, NULL);
    mirlin_builder_set_debug_function(b, scope);
    mirlin_value x = mirlin_builder_param(b, 0);
    for (int level = 0; level < depth; level++) {
        scope = mirlin_debug_block(module, scope);
        mirlin_builder_set_debug_location(b, mirlin_debug_location(module, scope, 1, 1));
        mirlin_builder_debug_value(b, mirlin_debug_variable(module, scope, "x", 1, number), &x);
        x = mirlin_builder_opaque(b, x);
    }
    mirlin_builder_ret(b, &x, 1);
    mirlin_module_define_function(module, b);
}

static unary find(const mirlin_jit *jit, const char *name) {
    const void *address = mirlin_jit_address(jit, name);
    unary function;
    memcpy(&function, &address, sizeof function);
    return function;
}

int main(void) {
    static int tries;
    mirlin_module *module = mirlin_module_new(mirlin_target_host());
    define(module, "deep", 1100);
    define(module, "sound", 3);
    mirlin_jit *jit = mirlin_jit_new(mirlin_options_new());
    mirlin_jit_set_debugger(jit, true);
    mirlin_jit_set_lazy(jit, handle, &tries);
    mirlin_jit_load(jit, module);

    printf("substituted %d, ", find(jit, "deep")(5));
    plan = JUMP;
    if (setjmp(recovery) == 0)
        find(jit, "deep")(5);
    else
        printf("jumped, ");
    plan = RETRY;
    find(jit, "deep")(5);
    printf("retried %d times, sound %d\n", tries, find(jit, "sound")(7));
}
