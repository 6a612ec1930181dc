/* Each kind of argument and result, each part of the API, and each misuse. It must leak nothing. */
#include <mirlin-c.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (void)printf("line %d: %s\n", __LINE__, #condition))
#define FAILS(call, kind, part) ((void)(call), failed(__LINE__, MIRLIN_FAILURE_##kind, part))

static bool has(char *text, const char *part) {
    bool found = text && strstr(text, part);
    if (!found)
        printf("'%s' is not in '%s'\n", part, text ? text : "");
    mirlin_free(text);
    return found;
}

static void failed(int line, mirlin_failure kind, const char *part) {
    mirlin_error *error = mirlin_take_error();
    if (!error || mirlin_error_kind(error) != kind || !has(mirlin_error_to_string(error), part))
        printf("line %d did not fail as it should\n", line);
    mirlin_error_free(error);
}

static int call(const void *address, int argument) {
    int (*function)(int);
    memcpy(&function, &address, sizeof function);
    return function(argument);
}

static mirlin_module *parse(const char *source) {
    mirlin_text *text = mirlin_text_new("in.ll", source, strlen(source));
    mirlin_module *module = mirlin_module_parse(text);
    mirlin_text_free(text);
    return module;
}

static mirlin_function *declare(mirlin_module *module, const char *name) {
    mirlin_param i32 = mirlin_param_i32();
    mirlin_signature *signature = mirlin_signature_new(&i32, 1, &i32, 1);
    mirlin_function *function = mirlin_module_declare_function(module, name, signature, MIRLIN_LINKAGE_EXTERNAL);
    mirlin_signature_free(signature);
    return function;
}

static const void *resolve(void *context, const char *name) { return strcmp(name, "outside") ? NULL : context; }

/* choose(x) is table[1] if x is 1, traps if it is 2, and is otherwise add(x) + 1, with debug information. */
static void define_choose(mirlin_module *module) {
    mirlin_data *data = mirlin_data_constant(4);
    CHECK(mirlin_data_bytes(data, "abcd", 4) && mirlin_data_int(data, mirlin_type_s32(), -5));
    mirlin_symbol table = mirlin_module_anonymous_data(module, data);
    mirlin_data_free(data);

    mirlin_source_file file = mirlin_debug_file(module, "choose.src", ".");
    mirlin_source_type number = mirlin_debug_basic_type(module, "int", 4, MIRLIN_ENCODING_SIGNED);
    mirlin_field field = {"member", number, 0};
    CHECK(mirlin_debug_set_fields(module, mirlin_debug_struct_type(module, "box", 4), &field, 1));
    mirlin_source_scope scope = mirlin_debug_function(module, "choose", file, 1, &number);

    mirlin_function *add = mirlin_module_find_function(module, "add");
    mirlin_function *choose = declare(module, "choose");
    mirlin_builder *b = mirlin_builder_new(choose);
    mirlin_builder_set_debug_function(b, scope);
    mirlin_builder_set_debug_location(b, mirlin_debug_location(module, scope, 2, 1));
    mirlin_case cases[] = {{1, mirlin_builder_new_block(b)}, {2, mirlin_builder_new_block(b)}};
    mirlin_block otherwise = mirlin_builder_new_block(b);
    mirlin_value x = mirlin_builder_param(b, 0), result;
    mirlin_builder_switch(b, x, cases, 2, otherwise);
    CHECK(has(mirlin_builder_to_text(b, module), "G_SWITCH %0, %bb.3, i32 1, %bb.1"));

    mirlin_builder_switch_to(b, cases[0].target);
    mirlin_value place = mirlin_builder_offset(b, mirlin_builder_address_of(b, table), 4);
    result = mirlin_builder_load(b, mirlin_type_s32(), place, mirlin_access_natural());
    mirlin_builder_ret(b, &result, 1);
    mirlin_builder_switch_to(b, cases[1].target);
    mirlin_builder_set_source_location(b, 77);
    mirlin_builder_trap(b, 9);
    mirlin_builder_switch_to(b, otherwise);
    CHECK(mirlin_builder_call(b, add, &x, 1, &result, 1) == 1);
    result = mirlin_builder_sadd_overflow(b, result, mirlin_builder_int(b, mirlin_type_s32(), 1)).first;
    mirlin_builder_ret(b, &result, 1);
    CHECK(mirlin_module_define_function(module, b));
    mirlin_function_free(add);
    mirlin_function_free(choose);
}

static void use(void) {
    static int outside = 40;
    mirlin_module *module = parse("@outside = external global i32\n"
                                  "define i32 @add(i32 %x) { %o = load i32, ptr @outside  %s = add i32 %x, %o  ret i32 %s }");
    define_choose(module);
    mirlin_symbol symbol;
    CHECK(mirlin_module_find_symbol(module, "add", &symbol) && has(mirlin_module_name_of(module, symbol), "add"));
    CHECK(!mirlin_module_find_symbol(module, "nothing", &symbol) && !mirlin_take_error());
    CHECK(mirlin_module_functions(module, NULL, 0) == 2);

    mirlin_interpreter *interpreter = mirlin_interpreter_new(module);
    uint64_t argument = 1, result;
    CHECK(mirlin_interpreter_call(interpreter, "choose", &argument, 1, &result, 1) == 1 && (int32_t)result == -5);
    argument = 2;
    CHECK(mirlin_interpreter_call(interpreter, "choose", &argument, 1, &result, 1) == -1);
    mirlin_error *error = mirlin_take_error();
    mirlin_trap_info trap;
    CHECK(mirlin_error_trap(error, &trap) && mirlin_trap_info_code(trap) == 9 && mirlin_trap_info_location(trap) == 77);
    mirlin_error_free(error);
    mirlin_interpreter_free(interpreter);

    mirlin_options *options = mirlin_options_new();
    mirlin_pass_view *view = mirlin_pass_view_new();
    const char *shown = "choose";
    CHECK(mirlin_options_set_verify(options, true) && mirlin_options_set_time_passes(options, true));
    CHECK(mirlin_options_set_view_passes(options, view) && mirlin_options_set_filter_print_funcs(options, &shown, 1));
    mirlin_compiler *compiler = mirlin_compiler_new(options);
    size_t size;
    CHECK(has((char *)mirlin_compiler_compile(compiler, module, MIRLIN_FORMAT_ASSEMBLY, &size), "choose:"));
    CHECK(has(mirlin_pass_view_to_string(view), "title=\"choose\""));
    mirlin_timing timing;
    CHECK(mirlin_compiler_timings(compiler, &timing, 1) > 5);
    mirlin_free(timing.pass);
    uint8_t *object = mirlin_compiler_compile(compiler, module, MIRLIN_FORMAT_OBJECT, &size);
    mirlin_compiled *compiled = mirlin_compiler_compile_for_jit(compiler, module);

    mirlin_jit *jit = mirlin_jit_new(options);
    FAILS(mirlin_jit_load(jit, module), SYMBOL, "unresolved symbol(s): 'outside'");
    mirlin_jit_set_resolver(jit, resolve, &outside);
    for (int route = 0; route < 3; route++) {
        mirlin_loaded loaded = route == 0   ? mirlin_jit_load(jit, module)
                               : route == 1 ? mirlin_jit_load_compiled(jit, compiled)
                                            : mirlin_jit_load_object(jit, object, size);
        const void *choose = mirlin_jit_address_in(jit, loaded, "choose");
        CHECK(call(choose, 1) == -5 && call(choose, 3) == 44);
        CHECK(mirlin_jit_free_module(jit, loaded));
        FAILS(mirlin_jit_free_module(jit, loaded), INVALID, "freed already");
    }
    mirlin_module_free(module);
    mirlin_options_free(options);
    mirlin_pass_view_free(view);
    mirlin_compiler_free(compiler);
    mirlin_compiled_free(compiled);
    mirlin_free(object);
    mirlin_jit_free(jit);
}

static void build_selected(void) {
    mirlin_target target = mirlin_target_from_triple("aarch64-linux-gnu");
    mirlin_module *module = mirlin_module_new(target);
    mirlin_function *twice = declare(module, "twice");
    mirlin_builder *b = mirlin_builder_raw(twice);
    mirlin_register w0 = mirlin_target_register(target, "w0");
    mirlin_operand both[] = {mirlin_operand_register(w0), mirlin_operand_register(w0)};
    mirlin_operand used = mirlin_operand_implicit_use(w0);
    mirlin_builder_instruction(b, mirlin_target_opcode(target, "ADDWrr"), both, 1, both, 2);
    mirlin_builder_instruction(b, mirlin_target_opcode(target, "RET_ReallyLR"), NULL, 0, &used, 1);
    CHECK(mirlin_module_define_function(module, b));
    CHECK(has(mirlin_module_function_text(module, "twice"), "$w0 = ADDWrr $w0, $w0"));
    mirlin_function_free(twice);
    mirlin_module_free(module);
}

static void misuse(void) {
    CHECK(!parse("define void @f() {\n  nothing\n}"));
    mirlin_error *error = mirlin_take_error();
    CHECK(!mirlin_take_error() && mirlin_error_line(error) == 2 && mirlin_error_column(error) == 3);
    mirlin_error_free(error);
    FAILS(parse("; \xff"), PARSE, "not text in UTF-8");

    mirlin_module *module = mirlin_module_new(mirlin_target_host()), *other = mirlin_module_new(mirlin_target_host());
    mirlin_function *f = declare(module, "f"), *g = declare(other, "g");
    FAILS(declare(NULL, "f"), INVALID, "mirlin_module_declare_function: 'self' is null");
    FAILS(declare(module, NULL), INVALID, "'name' is null");
    FAILS(declare(module, "\xff"), INVALID, "'name' is not UTF-8");
    FAILS(mirlin_module_declare_data(module, "d", (mirlin_linkage)99), INVALID, "99, which is not a mirlin_linkage");
    FAILS(mirlin_module_mark_used(module, mirlin_function_symbol(g)), INVALID, "another module");
    FAILS(mirlin_module_define_function(other, mirlin_builder_new(f)), INVALID, "another module");
    FAILS(mirlin_module_define_function(NULL, mirlin_builder_new(f)), INVALID, "'self' is null");
    FAILS(mirlin_signature_new(NULL, 1, NULL, 0), INVALID, "'params' is null");

    mirlin_builder *stranger = mirlin_builder_new(g), *b = mirlin_builder_new(f);
    mirlin_value foreign = mirlin_builder_param(stranger, 0), zeros = {{0}};
    mirlin_builder_ret(b, &foreign, 1);
    CHECK(!mirlin_module_define_function(module, b));
    error = mirlin_take_error();
    CHECK(has(mirlin_error_message(error), "of another builder") && has(mirlin_error_function_text(error), "G_RETURN"));
    mirlin_error_free(error);

    /* A call that failed cannot just be missing from the function. */
    b = mirlin_builder_new(f);
    mirlin_value x = mirlin_builder_param(b, 0);
    FAILS(mirlin_builder_keep_alive(b, zeros), INVALID, "'a' is not a mirlin_value");
    mirlin_builder_ret(b, &x, 1);
    FAILS(mirlin_module_define_function(module, b), INVALID, "mirlin_builder_keep_alive: 'a' is not a mirlin_value");
    mirlin_data *data = mirlin_data_constant(1);
    CHECK(!mirlin_data_bytes(data, NULL, 3));
    FAILS(mirlin_module_anonymous_data(module, data), INVALID, "'contents' is spoiled: mirlin_data_bytes: 'bytes' is null");

    mirlin_data_free(data);
    mirlin_builder_free(stranger);
    mirlin_function_free(f);
    mirlin_function_free(g);
    mirlin_module_free(module);
    mirlin_module_free(other);
}

int main(void) {
    use();
    build_selected();
    misuse();
    puts("finished");
}
