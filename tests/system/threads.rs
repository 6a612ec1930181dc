//! An object depends on nothing but its input and flags.

use mirlin::*;
use support::programs::LUA;
use support::*;

#[test]
fn threads_paths_and_surroundings_change_no_byte() {
    for (machine, level) in [
        (&X86_64, "-O2"),
        (&X86_64, "-O0"),
        (&X86_64, "-O3"),
        (&AARCH64, "-O0"),
        (&AARCH64, "-O2"),
        (&MIPS, "-O2"),
    ] {
        let (ir, folder) = (LUA.debug_ir(machine, level), scratch());
        let [copy, first, second] =
            ["another name.ll", "first.o", "second.o"].map(|name| folder.path().join(name));
        std::fs::copy(&ir, &copy).unwrap();
        run(tool(command_path()).args([level, "-filetype=obj", "-o"]).arg(&first).arg(ir));
        run(tool(command_path())
            .args([level, "-filetype=obj", "-threads=3", "-o"])
            .arg(&second)
            .arg(copy)
            .env("TZ", "Asia/Tokyo")
            .current_dir(folder.path()));
        assert!(
            std::fs::read(first).unwrap() == std::fs::read(second).unwrap(),
            "{} {level}",
            machine.triple
        );
    }
}

fn compiler(threads: usize) -> Compiler {
    let mut options = checked(OptLevel::O2);
    options.threads = threads;
    Compiler::new(options).unwrap()
}

fn functions(body: impl Fn(u32) -> String) -> String {
    (0..200)
        .map(|index| format!("define i32 @f{index}(i32 %a) {{\n%r = {}\nret i32 %r\n}}\n", body(index)))
        .collect()
}

#[test]
fn a_module_gives_the_same_in_every_format_and_from_a_used_compiler() {
    let text = functions(|index| format!("sdiv i32 %a, {}", index + 1));
    let (module, mut several) = (Module::parse(&Text::llvm_ir("f.ll", &text)).unwrap(), compiler(usize::MAX));
    for format in [Format::Object, Format::Assembly, Format::Mir] {
        assert!(several.compile(&module, format).unwrap() == compiler(1).compile(&module, format).unwrap());
    }
}

#[test]
fn the_error_is_that_of_the_first_bad_function() {
    let text = functions(|index| format!("{} i32 %a, 1", if index < 70 { "add" } else { "odd" }));
    for threads in [0, 2, 8, 8, 8] {
        let error =
            compiler(threads).compile_text(&Text::llvm_ir("f.ll", &text), Format::Object).unwrap_err();
        assert!(error.to_string().contains("f.ll:282:"), "{error}");
    }
}

#[test]
fn the_optimiser_gives_the_same_on_any_number_of_threads() {
    // Each of these takes in two copies of the one before, until the inliner may copy no more.
    let doubling = |chain: usize| {
        let link = |n: usize| {
            format!(
                "define i32 @c{chain}.{}(i32 %a) alwaysinline {{\n%b = call i32 @c{chain}.{n}(i32 %a)\n%c = call i32 @c{chain}.{n}(i32 %b)\nret i32 %c\n}}\n",
                n + 1
            )
        };
        format!("declare i32 @c{chain}.0(i32)\n") + &(0..15).map(link).collect::<String>()
    };
    let lua = std::fs::read_to_string(LUA.ir(&X86_64, "-O3")).unwrap();
    for text in [lua, (0..6).map(doubling).collect()] {
        let [one, several] = [1, 3].map(|threads| {
            let mut options = Options::default();
            options.opt_level = OptLevel::O3;
            options.threads = threads;
            options.stop_after = Some("assignment-tracking".into());
            Compiler::new(options).unwrap().compile_text(&Text::llvm_ir("f.ll", &text), Format::Mir).unwrap()
        });
        assert!(one == several);
    }
}

/// Each function needs every register, and differs from the one before in one thing that decides which there are.
#[test]
fn a_function_does_not_get_the_registers_of_the_last() {
    let loads: String = (0..40).map(|n| format!("%v{n} = load volatile i32, ptr %p\n")).collect();
    let stores: String = (0..40).map(|n| format!("store volatile i32 %v{n}, ptr %p\n")).collect();
    let mut used = compiler(1);
    for (machine, attributes) in [
        (&X86_64, ""),
        (&X86_64, r#""frame-pointer"="all""#),
        (&X86_64, ""),
        (&WINDOWS_GNU, ""),
        (&AARCH64, ""),
        (&AARCH64, r#""target-features"="+reserve-x20""#),
        (&AARCH64, ""),
        (&MIPS, ""),
    ] {
        let ir = format!("define void @f(ptr %p) {attributes} {{\n{loads}{stores}ret void\n}}");
        let text = Text::llvm_ir("in.ll", &ir).for_target(machine.target());
        let [found, expected] = [&mut used, &mut compiler(1)]
            .map(|compiler| compiler.compile_text(&text, Format::Object).unwrap());
        assert!(found == expected, "{} {attributes}", machine.triple);
    }
}
