/* Builds Euclid's algorithm, runs it in the JIT, and writes it as an object.
 *
 *   cc gcd.c $(pkg-config --cflags --libs mirlin) -o gcd && ./gcd gcd.o
 */
#include <mirlin-c.h>
#include <stdio.h>
#include <string.h>

static bool report(mirlin_error *error) {
    char *text = mirlin_error_to_string(error);
    fprintf(stderr, "error: %s\n", text);
    mirlin_free(text);
    mirlin_error_free(error);
    return false;
}

/* while (y != 0) { x, y = y, x % y; } return x; */
static bool define_gcd(mirlin_module *module) {
    mirlin_param params[] = {mirlin_param_i64(), mirlin_param_i64()};
    mirlin_signature *signature = mirlin_signature_new(params, 2, params, 1);
    mirlin_function *function = mirlin_module_declare_function(module, "gcd", signature, MIRLIN_LINKAGE_EXTERNAL);
    mirlin_builder *b = mirlin_builder_new(function);
    mirlin_signature_free(signature);
    mirlin_function_free(function);

    /* None of these calls needs a check: the builder keeps its first mistake. */
    mirlin_variable x = mirlin_builder_variable(b, "x", mirlin_type_s64());
    mirlin_variable y = mirlin_builder_variable(b, "y", mirlin_type_s64());
    mirlin_block test = mirlin_builder_new_block(b);
    mirlin_block step = mirlin_builder_new_block(b);
    mirlin_block done = mirlin_builder_new_block(b);
    mirlin_builder_set(b, x, mirlin_builder_param(b, 0));
    mirlin_builder_set(b, y, mirlin_builder_param(b, 1));
    mirlin_builder_jump(b, test);

    mirlin_builder_switch_to(b, test);
    mirlin_value dividend = mirlin_builder_get(b, x);
    mirlin_value divisor = mirlin_builder_get(b, y);
    mirlin_builder_branch_nonzero(b, divisor, step, done);

    mirlin_builder_switch_to(b, step);
    mirlin_builder_set(b, x, divisor);
    mirlin_builder_set(b, y, mirlin_builder_urem(b, dividend, divisor));
    mirlin_builder_jump(b, test);

    mirlin_builder_switch_to(b, done);
    mirlin_builder_ret(b, &dividend, 1);
    return mirlin_module_define_function(module, b);
}

static bool run(const mirlin_module *module, const mirlin_options *options) {
    mirlin_jit *jit = mirlin_jit_new(options);
    mirlin_jit_load(jit, module);
    mirlin_error *error = mirlin_take_error();
    const void *address = error ? NULL : mirlin_jit_address(jit, "gcd");
    if (address) {
        long (*gcd)(long, long);
        memcpy(&gcd, &address, sizeof gcd);
        printf("gcd(1071, 462) = %ld\n", gcd(1071, 462));
    } else {
        report(error ? error : mirlin_take_error());
    }
    mirlin_jit_free(jit);
    return address != NULL;
}

static bool write_object(const mirlin_module *module, const mirlin_options *options, const char *path) {
    mirlin_compiler *compiler = mirlin_compiler_new(options);
    size_t size;
    uint8_t *object = mirlin_compiler_compile(compiler, module, MIRLIN_FORMAT_OBJECT, &size);
    mirlin_compiler_free(compiler);
    if (!object)
        return report(mirlin_take_error());
    FILE *file = fopen(path, "wb");
    bool is_written = file && fwrite(object, 1, size, file) == size;
    if ((file && fclose(file) != 0) || !is_written) {
        perror(path);
        is_written = false;
    }
    mirlin_free(object);
    return is_written;
}

int main(int count, char **args) {
    if (count != 2) {
        fputs("usage: gcd OBJECT\n", stderr);
        return 2;
    }
    mirlin_module *module = mirlin_module_new(mirlin_target_host());
    mirlin_options *options = mirlin_options_new();
    bool is_defined = define_gcd(module) || report(mirlin_take_error());
    bool is_done = is_defined && run(module, options) && write_object(module, options, args[1]);
    mirlin_options_free(options);
    mirlin_module_free(module);
    return is_done ? 0 : 1;
}
